// SPDX-License-Identifier: GPL-2.0
/* Times the module's fast path and ring writer on this CPU, with a reader on another. */
#include <asm/prctl.h>
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/lane.h"
#include "fire/layout.h"

#define RING_WORDS (2U << 20)
#define CALLS 5000000
#define ROUNDS 9
#define ARGS 4

#define READER_PAUSE_US 500

#define ENTRY_TAG FBTRACE_TAG(FBTRACE_FIRST_SITE, 1 + ARGS + 1)
#define RETURN_TAG FBTRACE_TAG(FBTRACE_FIRST_SITE + 1, 2)

typedef long function(long a, long b);
function unprobed, two_clock_reads, probed;
extern char probed_after_nop[];
void slow_entry(long a);
void slow_return(long result);

/* The module's structures, as far as layout.h describes them. */
void *fbt_entry_table[FBT_TABLE_SIZE];
char return_site[SITE_SIZE] __attribute__((aligned(8)));
static char function_state[2 * SITE_SIZE] __attribute__((aligned(8)));
static char enablings[2][64] __attribute__((aligned(8)));

static struct per_cpu {
	long current;
	int preempt_count, busy;
	long hits;
	union {
		char state[CPU_HEAD];
		long align;
	};
	struct fbt_lane lane;
} cpu __attribute__((aligned(64)));

static struct fbtrace_lane_control control __attribute__((aligned(128)));
static __u64 ring[RING_WORDS];
static __u64 lost;
static struct {
	bool stopping;
	__u64 events;
} reader __attribute__((aligned(128)));

#define SET(bytes, offset, type, value) memcpy((bytes) + (offset), &(type){ value }, sizeof(type))

static void set_up_probe(void)
{
	char *boundary = function_state + SITE_SIZE;

	fbt_entry_table[((size_t)probed_after_nop & FBT_TABLE_MASK) / sizeof(void *)] =
		function_state;
	SET(function_state, SITE_RESUME, void *, probed_after_nop);
	SET(boundary, BOUNDARY_ENTRY + PROBE_SOLE, void *, enablings[0]);
	SET(boundary, BOUNDARY_RETURN + PROBE_SOLE, void *, enablings[1]);
	SET(return_site, SITE_BOUNDARY, void *, boundary);
	for (int i = 0; i < 2; i++) {
		SET(enablings[i], ENABLING_PLAIN_CPUS, size_t, offsetof(struct per_cpu, state));
		SET(enablings[i], ENABLING_HITS, size_t, offsetof(struct per_cpu, hits));
		SET(enablings[i], ENABLING_TAG, __u32, i ? RETURN_TAG : ENTRY_TAG);
		SET(enablings[i], ENABLING_NR_VALUES, __u8, ARGS);
	}
	fbt_lane_init(&cpu.lane, &control, ring, RING_WORDS);
	if (syscall(SYS_arch_prctl, ARCH_SET_GS, &cpu))
		err(1, "arch_prctl");
}

static void write_slowly(__u32 tag, long value)
{
	__u64 now = __builtin_ia32_rdtsc(), values[1 + ARGS] = { value };

	if (fbt_lane_prepare(&cpu.lane, now, 0)) {
		fbt_lane_write(&cpu.lane, now, &(struct fbt_record){ tag, 1 + ARGS, values });
		fbt_lane_wake_due(&cpu.lane);
	} else {
		fbt_lane_lose(&cpu.lane, now, 1);
		lost++;
	}
}

void slow_entry(long a)
{
	write_slowly(ENTRY_TAG, a);
}

void slow_return(long result)
{
	write_slowly(RETURN_TAG, result);
}

static void pin(int nth)
{
	static cpu_set_t allowed;
	cpu_set_t chosen;
	int number = 0;

	if (!CPU_COUNT(&allowed) &&
	    (sched_getaffinity(0, sizeof(allowed), &allowed) || CPU_COUNT(&allowed) < 2))
		errx(1, "this needs two CPUs");
	while (!CPU_ISSET(number, &allowed) || nth--)
		number++;
	CPU_ZERO(&chosen);
	CPU_SET(number, &chosen);
	sched_setaffinity(0, sizeof(chosen), &chosen);
}

static void drain(void)
{
	__u64 head = smp_load_acquire(&control.head), tail = control.tail;

	while (tail != head) {
		__u32 tag = ring[tail % RING_WORDS];

		reader.events += FBTRACE_TAG_ID(tag) >= FBTRACE_FIRST_SITE;
		tail += tag ? FBTRACE_TAG_WORDS(tag) : RING_WORDS - tail % RING_WORDS;
	}
	smp_store_release(&control.tail, tail);
}

static void *read_ring(void *unused)
{
	pin(1);
	while (!smp_load_acquire(&reader.stopping)) {
		drain();
		usleep(READER_PAUSE_US);
	}
	drain();
	return NULL;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double median_ns(function *volatile call)
{
	double times[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		struct timespec start, end;

		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
		for (long i = 0; i < CALLS; i++) {
			if (call(i, 1) != i + 1)
				errx(1, "the probed function's result is wrong");
		}
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
		times[round] = ((double)(end.tv_sec - start.tv_sec) * 1e9 +
				(double)(end.tv_nsec - start.tv_nsec)) /
			       CALLS;
	}
	qsort(times, ROUNDS, sizeof(*times), by_value);
	return times[ROUNDS / 2];
}

int main(void)
{
	double plain, clock_reads, traced;
	pthread_t thread;

	pin(0);
	set_up_probe();
	if (pthread_create(&thread, NULL, read_ring, NULL))
		errx(1, "cannot start the reader");
	plain = median_ns(unprobed);
	clock_reads = median_ns(two_clock_reads);
	traced = median_ns(probed);
	smp_store_release(&reader.stopping, true);
	pthread_join(thread, NULL);
	if (reader.events + lost != 2ULL * CALLS * ROUNDS)
		errx(1, "the reader found %llu events, and %llu were lost", reader.events, lost);

	printf("Nanoseconds added to one call (native, in a user program)\n\n"
	       "  Entry and return by the fast path   %5.1f\n"
	       "  Two reads of the TSC alone          %5.1f\n\n"
	       "The median of %d rounds of %d calls, with %d arguments, into a ring of %zu MiB that\n"
	       "another core reads; %.2f%% of the events were lost. It leaves out cli and sti.\n",
	       traced - plain, clock_reads - plain, ROUNDS, CALLS, ARGS, sizeof(ring) >> 20,
	       100.0 * (double)lost / (2.0 * CALLS * ROUNDS));
	return 0;
}
