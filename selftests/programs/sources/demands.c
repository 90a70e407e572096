// SPDX-License-Identifier: GPL-2.0
/* Programs that want for themselves what the agent uses. */
#include "scene.h"
#include <asm/prctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static volatile long turns;

/* With its branches counted, this loop lies wholly in a stub. */
static void *spin(void *data)
{
	while (turns >= 0)
		__atomic_fetch_add(&turns, 1, __ATOMIC_RELAXED);
	return NULL;
}

SCENE(limits_itself)
{
	static void *volatile memory;

	start_thread(spin, NULL);
	while (turns < 1000)
		usleep(100);
	CHECK(!setrlimit(RLIMIT_AS, &(struct rlimit){ 256 << 20, 256 << 20 }));
	memory = malloc(128 << 20);
	CHECK(memory);
}

SCENE(locks_itself)
{
	printf("%d\n", mlockall(MCL_CURRENT));
}

SCENE(takes_gs)
{
	static long own[64] = { 42 };
	long first;

	CHECK(!syscall(SYS_arch_prctl, ARCH_SET_GS, own));
	free(malloc(1));
	CHECK(!syscall(SYS_arch_prctl, ARCH_GET_GS, &first));
	printf("%ld %ld\n", *(long *)first, own[1]);
}

void switch_stacks(void **from, void *to);
asm(".text; .p2align 4; .type switch_stacks, @function; switch_stacks: .cfi_startproc\n"
    "	.irp r, rbx, rbp, r12, r13, r14, r15; push %\\r; .endr\n"
    "	mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "	.irp r, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr\n"
    "	ret; .cfi_endproc; .size switch_stacks, . - switch_stacks; .p2align 4\n");

static void *scheduler, *fibers[2];
static long current;

OPAQUE long pause_fiber(long which)
{
	COUNT();
	switch_stacks(&fibers[which], scheduler);
	return which;
}

static void run_fiber(void)
{
	for (long which = current;;)
		CHECK(pause_fiber(which) == which);
}

SCENE(green_threads)
{
	static void *stacks[2][8192] __attribute__((aligned(16)));

	for (int i = 0; i < 2; i++) {
		stacks[i][8190] = run_fiber;
		fibers[i] = &stacks[i][8190 - 6];
	}
	for (int turn = 0; turn < 8; turn++) {
		current = turn % 2;
		switch_stacks(&scheduler, fibers[current]);
	}
}

static void clean_up(long **count)
{
	++**count;
}

static void *poll_forever(void *data)
{
	long *count __attribute__((cleanup(clean_up))) = data;

	for (;;)
		usleep(0);
	return count;
}

/* Around the system call, the C library lets the thread be cancelled at any instruction. */
SCENE(cancels_often)
{
	long count = 0;

	for (int i = 0; i < 1000; i++) {
		pthread_t thread = start_thread(poll_forever, &count);

		usleep(i % 100);
		CHECK(!pthread_cancel(thread) && join(thread) == PTHREAD_CANCELED);
	}
	printf("%ld\n", count);
}

OPAQUE long descend(long level)
{
	volatile char room[4096];

	room[0] = 1;
	return level ? descend(level - 1) + room[0] : 0;
}

SCENE(goes_deep)
{
	printf("%ld\n", step(descend(1000)));
}
