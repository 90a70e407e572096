// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <time.h>

#include <fbtrace/self.h>

#include "lib/nops.h"
#include "lib/save.h"
#include "lib/sleds.h"

#define DEFAULT_SIZE (1UL << 20)
#define LEAST_SIZE (1UL << 12)
#define MAX_SIZE (1UL << 30)

static struct self_time started;

static struct self_time read_clocks(void)
{
	struct timespec now;
	unsigned int cpu;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (struct self_time){ __builtin_ia32_rdtscp(&cpu),
				   now.tv_sec * 1000000000ULL + now.tv_nsec };
}

static void lock_text(void)
{
	while (!fbtrace_text_try_lock())
		sched_yield();
}

static bool set_patches(bool on)
{
	fbtrace_sleds_init();
	return fbtrace_sleds_patch(0, on) && fbtrace_nops_patch(on);
}

static int start(size_t size)
{
	size_t current = sizeof(struct self_event) << fbtrace_ring_bits;

	if (fbtrace_is_on)
		return -EALREADY;
	if (size && (fbtrace_ring_bits ? size != current :
					 size < LEAST_SIZE || size > MAX_SIZE || size & (size - 1)))
		return -EINVAL;
	if (!set_patches(true)) {
		set_patches(false);
		return -EACCES;
	}
	if (!fbtrace_ring_bits) {
		fbtrace_ring_bits =
			__builtin_ctzl((size ?: DEFAULT_SIZE) / sizeof(struct self_event));
		pthread_atfork(NULL, NULL, fbtrace_leave_ring);
	}
	started = read_clocks();
	__atomic_store_n(&fbtrace_is_on, true, __ATOMIC_RELEASE);
	return 0;
}

int fbtrace_self_start(size_t ring_size)
{
	int result;

	lock_text();
	result = start(ring_size);
	fbtrace_text_unlock();
	return result;
}

int fbtrace_self_stop(void)
{
	bool is_done;

	lock_text();
	is_done = !__atomic_exchange_n(&fbtrace_is_on, false, __ATOMIC_RELAXED) ||
		  set_patches(false);
	fbtrace_text_unlock();
	return is_done ? 0 : -EACCES;
}

int fbtrace_self_save(const char *path)
{
	struct snapshot snapshot = { started, read_clocks() };
	int result = fbtrace_snapshot_take(&snapshot) ?: fbtrace_snapshot_write(&snapshot, path);

	fbtrace_snapshot_free(&snapshot);
	return result;
}
