// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>

static volatile long ticks;
static volatile sig_atomic_t last_signal;
static char *page;

OPAQUE void on_tick(int signal)
{
	COUNT();
	ticks = step(ticks);
}

static void handle(int signal, void (*handler)(int), int flags)
{
	CHECK(!sigaction(signal, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags },
			 NULL));
}

OPAQUE long spin(long number)
{
	COUNT();
	for (volatile int i = 0; i < 3000; i++)
		;
	return number;
}

SCENE(timer)
{
	char above[1 << 16];
	static char below[1 << 16];

	handle(SIGALRM, on_tick, SA_ONSTACK | SA_RESTART);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 100 }, { 0, 100 } }, NULL);
	for (long round = 1; round <= 3; round++) {
		while (ticks < 300 * round)
			spin(round);
		sigaltstack(&(stack_t){ round == 1 ? below : above, round == 3 ? SS_DISABLE : 0,
					1 << 16 },
			    NULL);
	}
	signal(SIGALRM, SIG_IGN);
}

OPAQUE void on_fault(int signal)
{
	COUNT();
	last_signal = signal;
	if (signal == SIGSEGV)
		mprotect(page, 4096, PROT_READ);
}

OPAQUE char peek(const volatile char *where)
{
	return *where;
}

OPAQUE void trap(void)
{
	COUNT();
	asm volatile("int3");
}

SCENE(faults)
{
	page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	handle(SIGTRAP, on_fault, 0);
	handle(SIGSEGV, on_fault, 0);
	trap();
	CHECK(last_signal == SIGTRAP && !peek(page) && last_signal == SIGSEGV);
}

SCENE(terminal)
{
	sigset_t none, both;

	sigemptyset(&none);
	sigemptyset(&both);
	sigaddset(&both, SIGINT);
	sigaddset(&both, SIGCONT);
	sigprocmask(SIG_BLOCK, &both, NULL);
	handle(SIGINT, on_fault, 0);
	handle(SIGCONT, on_fault, 0);
	for (puts("ready"); last_signal != SIGINT; printf("got %d\n", last_signal))
		sigsuspend(&none);
	step(0);
	exit(3);
}
