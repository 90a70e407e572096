// SPDX-License-Identifier: GPL-2.0
#include "scene.h"
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>
#include <fbtrace/self.h>

static jmp_buf place;

OPAQUE long give_up(long number)
{
	if (number == 2)
		longjmp(place, 1);
	return step(number) + 1;
}

OPAQUE double weigh(double weight)
{
	return weight * 2;
}

OPAQUE long request(long number)
{
	CHECK(weigh(1.25) == 2.5);
	if (!setjmp(place))
		give_up(number);
	return step(10 * number) + 1;
}

SCENE(plain)
{
	printf("%ld\n", request(1));
	printf("%ld\n", request(2));
}

SCENE(saves)
{
	CHECK(fbtrace_self_save("out.trace") == -ENODATA);
	CHECK(fbtrace_self_start(5000) == -EINVAL);
	request(0);
	CHECK(!fbtrace_self_start(0));
	CHECK(fbtrace_self_start(0) == -EALREADY);
	request(1);
	request(2);
	CHECK(fbtrace_self_save("none/out.trace") == -ENOENT);
	CHECK(!fbtrace_self_stop());
	request(3);
	CHECK(!fbtrace_self_save("out.trace"));
}

static volatile int stops;
static pthread_barrier_t barrier;

static void *spin(void *data)
{
	long number = 0;

	while (number < 1000)
		number = step(number);
	pthread_barrier_wait(&barrier);
	while (!stops)
		number = step(number);
	return NULL;
}

/* The rings are overwritten while they are saved, and the code is patched while it runs. */
SCENE(wraps)
{
	pthread_t threads[2];

	pthread_barrier_init(&barrier, NULL, 3);
	CHECK(!fbtrace_self_start(1 << 20));
	for (int i = 0; i < 2; i++)
		threads[i] = start_thread(spin, NULL);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < 20; i++)
		CHECK(!fbtrace_self_stop() && !fbtrace_self_start(0));
	do
		usleep(20000);
	while (fbtrace_self_save("out.trace") == -ENODATA);
	stops = 1;
	for (int i = 0; i < 2; i++)
		join(threads[i]);
}

static ucontext_t scheduler, coroutine;

OPAQUE long jumps_away(long number)
{
	return step(number + 20);
}

OPAQUE void on_signal(int signal)
{
	CHECK(weigh(signal) > 0);
}

OPAQUE long raises(void)
{
	return raise(SIGUSR1) + 5;
}

OPAQUE long yields(void)
{
	return swapcontext(&coroutine, &scheduler) + 7;
}

OPAQUE long resumes(void)
{
	return swapcontext(&scheduler, &coroutine) + 9;
}

SCENE(other_stacks)
{
	char signal_stack[1 << 16], own_stack[1 << 16];

	CHECK(!sigaltstack(&(stack_t){ signal_stack, 0, sizeof(signal_stack) }, NULL));
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ own_stack, 0, sizeof(own_stack) };
	coroutine.uc_link = &scheduler;
	makecontext(&coroutine, (void (*)(void))yields, 0);

	CHECK(!fbtrace_self_start(0));
	CHECK(jumps_away(1) + raises() + resumes() + resumes() == 45);
	CHECK(!fbtrace_self_save("out.trace"));
}

static void *start_and_stop(void *data)
{
	while (!stops)
		CHECK(!fbtrace_self_start(0) && !fbtrace_self_stop());
	return NULL;
}

SCENE(forks)
{
	pthread_t thread = start_thread(start_and_stop, NULL);

	for (int i = 0; i < 20; i++) {
		pid_t child = fork();

		if (!child)
			_exit(fbtrace_self_stop());
		await(child);
	}
	stops = 1;
	join(thread);
}
