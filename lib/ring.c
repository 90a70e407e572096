// SPDX-License-Identifier: GPL-2.0 OR MIT
/* It runs between any two instructions of a call, so it uses no library and no vector register. */
#include <errno.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/ring.h"

/* Rings of threads that have ended are kept, until there are so many in all. */
#define KEPT_RINGS 64
#define CPU_MASK 0xfff

bool fbtrace_is_on;
unsigned int fbtrace_ring_bits;
struct self_ring *fbtrace_rings;

static __thread struct self_ring *own __attribute__((tls_model("initial-exec")));

static long system_call(long number, long a, long b, long c, long d)
{
	register long r10 asm("r10") = d, r8 asm("r8") = -1, r9 asm("r9") = 0;

	asm volatile("syscall"
		     : "+a"(number)
		     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
		     : "rcx", "r11", "memory");
	return number;
}

static struct self_ring *inherit_ring(int pid, int tid)
{
	struct self_ring *first = __atomic_load_n(&fbtrace_rings, __ATOMIC_ACQUIRE), *ring;
	int count = 0;

	for (ring = first; ring; ring = ring->next)
		count++;
	for (ring = first; ring && count >= KEPT_RINGS; ring = ring->next) {
		int last = __atomic_load_n(&ring->tid, __ATOMIC_RELAXED);

		if (system_call(SYS_tgkill, pid, last, 0, 0) == -ESRCH &&
		    __atomic_compare_exchange_n(&ring->tid, &last, tid, false, __ATOMIC_ACQUIRE,
						__ATOMIC_RELAXED))
			return ring;
	}
	return NULL;
}

static struct self_ring *add_ring(int tid)
{
	long size =
		(long)(sizeof(struct self_ring) + (sizeof(struct self_event) << fbtrace_ring_bits));
	long memory =
		system_call(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
	struct self_ring *ring = (struct self_ring *)memory;

	if (memory < 0)
		return NULL;
	ring->tid = tid;
	while (!__atomic_compare_exchange_n(&fbtrace_rings, &ring->next, ring, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
	return ring;
}

static __attribute__((noinline)) struct self_ring *take_ring(void)
{
	int pid = (int)system_call(SYS_getpid, 0, 0, 0, 0),
	    tid = (int)system_call(SYS_gettid, 0, 0, 0, 0);
	struct self_ring *ring = inherit_ring(pid, tid) ?: add_ring(tid);

	if (ring) {
		__atomic_store_n(&ring->first, ring->head, __ATOMIC_RELEASE);
		ring->pid = pid;
		system_call(SYS_prctl, PR_GET_NAME, (long)ring->name, 0, 0);
	}
	return own = ring;
}

void fbtrace_leave_ring(void)
{
	own = NULL;
}

void fbtrace_record(uintptr_t addr, uintptr_t sp, uint64_t value, enum self_kind kind)
{
	struct self_ring *ring = own ?: take_ring();
	volatile struct self_event *event;
	uint64_t index = 1;
	unsigned int cpu;

	if (!ring)
		return;
	/* One instruction, as a signal handler may record too. */
	asm volatile("xaddq %0, %1" : "+r"(index), "+m"(ring->head) : : "memory");
	event = &ring->events[index & ((1ULL << fbtrace_ring_bits) - 1)];
	event->ticks = __builtin_ia32_rdtscp(&cpu);
	event->value = value;
	event->place = addr | (uint64_t)(cpu & CPU_MASK) << SELF_ADDRESS_BITS |
		       (uint64_t)kind << SELF_KIND_SHIFT;
	event->sp = sp | self_lap(index);
}
