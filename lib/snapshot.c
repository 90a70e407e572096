// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/nops.h"
#include "lib/snapshot.h"

struct open_call {
	uintptr_t function, sp;
};

struct pairing {
	struct snapshot *snapshot;
	struct saved_event last;
	struct open_call *calls;
	size_t depth;
};

/* Each of a thread's events gets a time of its own, so that sorting keeps their order. */
static void add_event(struct pairing *pairing, uintptr_t function, enum self_kind kind)
{
	pairing->last.function = function;
	pairing->last.kind = kind;
	pairing->snapshot->events[pairing->snapshot->count++] = pairing->last;
	pairing->last.ticks++;
}

static uintptr_t function_at(const struct snapshot *snapshot, uintptr_t addr)
{
	const struct self_symbol *symbol =
		fbtrace_symbol_at(fbtrace_file_at(snapshot->files, addr), addr);

	return symbol ? symbol->addr : 0;
}

/* Both ends of a call have one stack pointer, and any call below that has been left. */
static void take_event(struct pairing *pairing, const struct self_event *event)
{
	uintptr_t addr = event->place & SELF_ADDRESS_MASK, sp = event->sp & SELF_ADDRESS_MASK,
		  function;
	enum self_kind kind = event->place >> SELF_KIND_SHIFT;

	pairing->last.ticks = event->ticks > pairing->last.ticks ? event->ticks :
								   pairing->last.ticks;
	pairing->last.cpu = event->place << (64 - SELF_KIND_SHIFT) >>
			    (64 - SELF_KIND_SHIFT + SELF_ADDRESS_BITS);
	pairing->last.value = event->value;
	while (pairing->depth && pairing->calls[pairing->depth - 1].sp < sp + (kind == SELF_ENTRY))
		add_event(pairing, pairing->calls[--pairing->depth].function, SELF_UNWOUND);
	if (kind == SELF_ENTRY) {
		if (!fbtrace_file_at(pairing->snapshot->files, addr))
			addr = fbtrace_nops_original(addr) ?: addr;
		function = function_at(pairing->snapshot, addr) ?: addr;
		pairing->calls[pairing->depth++] = (struct open_call){ function, sp };
	} else if (pairing->depth && pairing->calls[pairing->depth - 1].sp == sp) {
		function = pairing->calls[--pairing->depth].function;
	} else {
		function = function_at(pairing->snapshot, addr);
	}
	if (function)
		add_event(pairing, function, kind);
}

/* Its thread goes on meanwhile, so what that may have reached by the end of the copy is left out. */
static bool take_ring(struct pairing *pairing, const struct self_ring *ring,
		      struct self_event *copy)
{
	struct snapshot *snapshot = pairing->snapshot;
	uint64_t size = 1ULL << fbtrace_ring_bits,
		 head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE), index;
	struct saved_event *events;

	memcpy(copy, ring->events, (head < size ? head : size) * sizeof(*copy));
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	index = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	index = index > ring->first + size ? index - size : ring->first;
	if (index >= head)
		return true;
	events = reallocarray(snapshot->events, snapshot->count + 2 * (head - index),
			      sizeof(*events));
	if (!events)
		return false;
	snapshot->events = events;
	pairing->last = (struct saved_event){ .ring = ring };
	for (pairing->depth = 0; index < head; index++) {
		const struct self_event *event = &copy[index % size];

		if ((event->sp & ~SELF_ADDRESS_MASK) == self_lap(index) &&
		    event->ticks >= snapshot->start.ticks && event->ticks <= snapshot->end.ticks)
			take_event(pairing, event);
	}
	return true;
}

static int by_cpu_and_time(const void *a, const void *b)
{
	const struct saved_event *x = a, *y = b;

	return x->cpu != y->cpu ? x->cpu - y->cpu : (x->ticks > y->ticks) - (x->ticks < y->ticks);
}

static int by_value(const void *a, const void *b)
{
	return (*(const uintptr_t *)a > *(const uintptr_t *)b) -
	       (*(const uintptr_t *)a < *(const uintptr_t *)b);
}

static bool list_functions(struct snapshot *snapshot)
{
	uintptr_t *all = snapshot->functions = calloc(snapshot->count, sizeof(*all));

	if (!all)
		return false;
	for (size_t i = 0; i < snapshot->count; i++)
		all[i] = snapshot->events[i].function;
	qsort(all, snapshot->count, sizeof(*all), by_value);
	for (size_t i = 0; i < snapshot->count; i++) {
		if (!i || all[i] != all[snapshot->nr_functions - 1])
			all[snapshot->nr_functions++] = all[i];
	}
	return true;
}

int fbtrace_snapshot_take(struct snapshot *snapshot)
{
	struct pairing pairing = { snapshot, .calls = calloc(1ULL << fbtrace_ring_bits,
							     sizeof(struct open_call)) };
	struct self_event *copy = calloc(1ULL << fbtrace_ring_bits, sizeof(*copy));
	const struct self_ring *ring = __atomic_load_n(&fbtrace_rings, __ATOMIC_ACQUIRE);
	bool has_room = copy && pairing.calls;

	snapshot->files = fbtrace_files_read();
	for (; has_room && ring; ring = ring->next)
		has_room = take_ring(&pairing, ring, copy);
	free(copy);
	free(pairing.calls);
	if (!has_room || !snapshot->count)
		return has_room ? -ENODATA : -ENOMEM;
	qsort(snapshot->events, snapshot->count, sizeof(*snapshot->events), by_cpu_and_time);
	return list_functions(snapshot) ? 0 : -ENOMEM;
}

size_t fbtrace_snapshot_index(const struct snapshot *snapshot, uintptr_t function)
{
	return (uintptr_t *)bsearch(&function, snapshot->functions, snapshot->nr_functions,
				    sizeof(function), by_value) -
	       snapshot->functions;
}

void fbtrace_snapshot_free(struct snapshot *snapshot)
{
	fbtrace_files_free(snapshot->files);
	free(snapshot->events);
	free(snapshot->functions);
}
