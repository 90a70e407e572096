// SPDX-License-Identifier: GPL-2.0
/*
 * usage: loop getppid|read CALLS ROUNDS
 *
 * At each SIGUSR1, times ROUNDS rounds of CALLS system calls and prints the
 * nanoseconds of the best. It starts before the tracer and outlives it, and
 * waits for a signal rather than for input, so that a tracer sees it call the
 * probed function exactly CALLS * ROUNDS times.
 */
#include <err.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SETTLE_SECONDS 2

static long syscall_number(const char *name)
{
	if (!strcmp(name, "getppid"))
		return SYS_getppid;
	if (!strcmp(name, "read"))
		return SYS_read;
	errx(2, "no loop for the system call '%s'", name);
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static long best_round(long number, long calls, long rounds)
{
	long best = LONG_MAX;

	while (rounds--) {
		long start = now(), elapsed;

		/* A bad descriptor, for a call that takes one, makes it return at once. */
		for (long i = 0; i < calls; i++)
			syscall(number, -1L, 0L, 0L);
		elapsed = now() - start;
		if (elapsed < best)
			best = elapsed;
	}
	return best;
}

int main(int argc, char **argv)
{
	long number, calls, rounds;
	sigset_t go;

	if (argc != 4)
		errx(2, "usage: loop getppid|read CALLS ROUNDS");
	number = syscall_number(argv[1]);
	calls = strtol(argv[2], NULL, 10);
	rounds = strtol(argv[3], NULL, 10);
	if (calls < 1 || rounds < 1)
		errx(2, "CALLS and ROUNDS must be positive");

	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	sigprocmask(SIG_BLOCK, &go, NULL);
	setlinebuf(stdout);
	puts("ready");
	for (;;) {
		if (sigwaitinfo(&go, NULL) < 0)
			continue;
		/* Arming leaves deferred work, which would be counted as ours. */
		sleep(SETTLE_SECONDS);
		printf("%ld\n", best_round(number, calls, rounds));
	}
}
