// SPDX-License-Identifier: GPL-2.0
/*
 * usage: caller work|tsc THREADS ROUNDS [CALLS_A_SECOND]
 * Prints the nanoseconds that one call takes: the median round of the slowest thread.
 * At a given rate, the threads start each round together and sleep after it.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define CALLS 10000
#define MAX_THREADS 2
#define UNTRACED __attribute__((no_instrument_function))

#ifdef XRAY_FDR
int __xray_log_select_mode(const char *mode);
int __xray_log_init_mode(const char *mode, const char *options);
int __xray_patch(void);
#endif

long work(long first, long second);

static long (*volatile callee)(long first, long second) = work;
static long rounds, rate;
static double start;

long work(long first, long second)
{
	return first * 3 + second;
}

UNTRACED static long read_tsc_twice(long first, long second)
{
	unsigned long long first_read = __builtin_ia32_rdtsc();

	return (long)(__builtin_ia32_rdtsc() - first_read);
}

UNTRACED static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

UNTRACED static void sleep_until(double ns)
{
	struct timespec time = { (long)ns / 1000000000, (long)ns % 1000000000 };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

UNTRACED static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

UNTRACED static void *measure(void *median)
{
	double *times = calloc(rounds, sizeof(*times));

	for (long round = 0; round < rounds; round++) {
		if (rate)
			sleep_until(start + 1e9 * CALLS * (double)round / (double)rate);
		times[round] = -now();
		for (long i = 0; i < CALLS; i++)
			callee(i, round);
		times[round] += now();
	}
	qsort(times, rounds, sizeof(*times), by_value);
	*(double *)median = times[rounds / 2] / CALLS;
	free(times);
	return NULL;
}

UNTRACED int main(int argc, char **argv)
{
	long count = strtol(argv[2], NULL, 10);
	double medians[MAX_THREADS], slowest = 0;
	pthread_t threads[MAX_THREADS];

#ifdef XRAY_FDR
	__xray_log_select_mode("xray-fdr");
	__xray_log_init_mode("xray-fdr", "func_duration_threshold_us=0");
	__xray_patch();
#endif
	callee = argv[1][0] == 't' ? read_tsc_twice : work;
	rounds = strtol(argv[3], NULL, 10);
	rate = argc > 4 ? strtol(argv[4], NULL, 10) : 0;
	start = now();
	for (long i = 0; i < count && i < MAX_THREADS; i++)
		pthread_create(&threads[i], NULL, measure, &medians[i]);
	for (long i = 0; i < count && i < MAX_THREADS; i++) {
		pthread_join(threads[i], NULL);
		slowest = medians[i] > slowest ? medians[i] : slowest;
	}
	printf("%f\n", slowest);
	return 0;
}
