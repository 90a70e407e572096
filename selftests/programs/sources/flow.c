// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

static jmp_buf place;
static sigjmp_buf signal_place;
static pthread_barrier_t barrier;

OPAQUE void clean_up(void *level)
{
	COUNT();
	printf("cleaned %ld\n", (long)level);
}

OPAQUE long sink(long level, void (*bottom)(void))
{
	COUNT();
	pthread_cleanup_push(clean_up, (void *)level);
	if (level)
		sink(level - 1, bottom);
	else
		bottom();
	pthread_cleanup_pop(0);
	return level;
}

static void exit_thread(void)
{
	pthread_exit((void *)7);
}

static void await_cancel(void)
{
	pthread_barrier_wait(&barrier);
	for (;;)
		pause();
}

static void *sink_to(void *bottom)
{
	return (void *)sink(3, bottom);
}

SCENE(thread_ends)
{
	pthread_t thread;

	CHECK(join(start_thread(sink_to, exit_thread)) == (void *)7);
	pthread_barrier_init(&barrier, NULL, 2);
	thread = start_thread(sink_to, await_cancel);
	pthread_barrier_wait(&barrier);
	CHECK(!pthread_cancel(thread) && join(thread) == PTHREAD_CANCELED);
}

OPAQUE void leap(int signal)
{
	COUNT();
	if (signal)
		siglongjmp(signal_place, 1);
	longjmp(place, 1);
}

OPAQUE long dive(long level, int signal)
{
	COUNT();
	if (level)
		return step(dive(level - 1, signal));
	if (signal)
		raise(signal);
	else
		leap(0);
	return 0;
}

OPAQUE long jump_twice(void)
{
	COUNT();
	if (!setjmp(place))
		dive(2, 0);
	step(1);
	signal(SIGUSR1, leap);
	if (!sigsetjmp(signal_place, 1))
		dive(2, SIGUSR1);
	return step(2) + 1;
}

SCENE(jumps)
{
	printf("%ld\n", jump_twice());
}

static ucontext_t scheduler, routines[2];

OPAQUE long yield(long which)
{
	COUNT();
	swapcontext(&routines[which], &scheduler);
	return which;
}

OPAQUE long routine(long which)
{
	COUNT();
	for (int i = 0; i < 3; i++)
		printf("%ld\n", step(yield(which)));
	return which + 10;
}

OPAQUE void *resume(void *which)
{
	COUNT();
	swapcontext(&scheduler, &routines[(long)which]);
	return which;
}

SCENE(coroutines)
{
	static char stacks[2][1 << 16];

	for (long i = 0; i < 2; i++) {
		getcontext(&routines[i]);
		routines[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(*stacks) };
		routines[i].uc_link = &scheduler;
		makecontext(&routines[i], (void (*)(void))routine, 1, i);
	}
	for (int round = 0; round < 4; round++) {
		resume(NULL);
		if (round == 2)
			join(start_thread(resume, (void *)1));
		else
			resume((void *)1);
	}
}

OPAQUE long look_back(void)
{
	void *frames[3];
	int count = backtrace(frames, 3);

	COUNT();
	for (int i = 0; i < count; i++)
		printf("%td\n", (char *)frames[i] - (char *)main);
	CHECK(frames[1] == __builtin_return_address(0));
	if (arguments[2])
		abort();
	return count;
}

OPAQUE long middle(void)
{
	COUNT();
	return look_back() + 1;
}

OPAQUE long outer(void)
{
	COUNT();
	return middle() + 1;
}

SCENE(callers)
{
	printf("%ld\n", outer());
}

OPAQUE long recurse(long level)
{
	COUNT();
	return level ? step(recurse(level - 1)) : 0;
}

SCENE(deep)
{
	printf("%ld\n", recurse(100000));
}

static void *recurse_a_little(void *data)
{
	return (void *)recurse(100);
}

OPAQUE __attribute__((noreturn)) void finish(int status)
{
	COUNT();
	exit(status);
}

SCENE(small_stack)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	CHECK(!pthread_attr_setstacksize(&attributes, 16384));
	CHECK(!pthread_create(&thread, &attributes, recurse_a_little, NULL));
	finish((int)(long)join(thread));
}
