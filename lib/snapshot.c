// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/nops.h"
#include "lib/snapshot.h"

#define MAX_CONTEXTS 512
/* A call that is this far below another is taken to be on another stack. */
#define MAX_DISTANCE (64 << 10)
#define NO_END SIZE_MAX

struct open_call {
	uintptr_t function, sp;
	size_t end; /* the number of the event that returns from it */
	uint16_t context;
};

/* Its arrays have room for a ring. */
struct pairing {
	struct snapshot *snapshot;
	struct saved_event last;
	struct self_event *events;
	size_t count;
	size_t *order, *ends;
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

static uintptr_t sp_of(const struct self_event *event)
{
	return event->sp & SELF_ADDRESS_MASK;
}

static enum self_kind kind_of(const struct self_event *event)
{
	return event->place >> SELF_KIND_SHIFT;
}

static int by_sp_and_number(const void *a, const void *b, void *events)
{
	size_t i = *(const size_t *)a, j = *(const size_t *)b;
	uintptr_t x = sp_of((struct self_event *)events + i),
		  y = sp_of((struct self_event *)events + j);

	return x != y ? (x > y) - (x < y) : (i > j) - (i < j);
}

/* Both ends of a call have one stack pointer, and no event between them has that. */
static void find_ends(struct pairing *pairing)
{
	const struct self_event *events = pairing->events;
	size_t *order = pairing->order;

	for (size_t i = 0; i < pairing->count; i++) {
		order[i] = i;
		pairing->ends[i] = NO_END;
	}
	qsort_r(order, pairing->count, sizeof(*order), by_sp_and_number, pairing->events);
	for (size_t i = 1; i < pairing->count; i++) {
		if (sp_of(&events[order[i - 1]]) == sp_of(&events[order[i]]) &&
		    kind_of(&events[order[i]]) != SELF_ENTRY)
			pairing->ends[order[i - 1]] = order[i];
	}
}

static void close_call(struct pairing *pairing, struct open_call *call, enum self_kind kind)
{
	pairing->last.context = call->context;
	add_event(pairing, call->function, kind);
	memmove(call, call + 1, (pairing->calls + --pairing->depth - call) * sizeof(*call));
}

/* Ends the innermost calls of the context that never return, and lie from @low up to @high. */
static void unwind(struct pairing *pairing, uint16_t context, uintptr_t low, uintptr_t high)
{
	for (size_t i = pairing->depth; i--;) {
		struct open_call *call = &pairing->calls[i];

		if (call->context != context)
			continue;
		if (call->end != NO_END || call->sp < low || call->sp > high)
			return;
		close_call(pairing, call, SELF_UNWOUND);
	}
}

static bool nests(const struct pairing *pairing, uint16_t context, size_t end)
{
	for (size_t i = pairing->depth; end != NO_END && i--;) {
		if (pairing->calls[i].context == context && pairing->calls[i].end != NO_END)
			return pairing->calls[i].end > end;
	}
	return true;
}

static void take_entry(struct pairing *pairing, uintptr_t addr, uintptr_t sp, size_t end)
{
	uint16_t context = pairing->last.context;
	uintptr_t low = sp - MAX_DISTANCE;

	for (size_t i = pairing->depth;
	     i-- && pairing->calls[i].end == NO_END && pairing->calls[i].sp <= sp;)
		low = pairing->calls[i].sp == sp ? 0 : low;
	unwind(pairing, context, low, sp);
	for (uint16_t other = 0; other < MAX_CONTEXTS && !nests(pairing, context, end); other++)
		context = other;

	if (!fbtrace_file_at(pairing->snapshot->files, addr))
		addr = fbtrace_nops_original(addr) ?: addr;
	addr = function_at(pairing->snapshot, addr) ?: addr;
	pairing->calls[pairing->depth++] = (struct open_call){ addr, sp, end, context };
	pairing->last.context = context;
	add_event(pairing, addr, SELF_ENTRY);
}

static void take_exit(struct pairing *pairing, uintptr_t addr, size_t number, enum self_kind kind)
{
	for (size_t i = pairing->depth; i--;) {
		if (pairing->calls[i].end == number) {
			unwind(pairing, pairing->calls[i].context, 0, UINTPTR_MAX);
			close_call(pairing, &pairing->calls[i], kind);
			return;
		}
	}
	if (function_at(pairing->snapshot, addr))
		add_event(pairing, function_at(pairing->snapshot, addr), kind);
}

static void take_event(struct pairing *pairing, size_t number)
{
	const struct self_event *event = &pairing->events[number];
	uintptr_t addr = event->place & SELF_ADDRESS_MASK;

	pairing->last.ticks = event->ticks > pairing->last.ticks ? event->ticks :
								   pairing->last.ticks;
	pairing->last.cpu = event->place << (64 - SELF_KIND_SHIFT) >>
			    (64 - SELF_KIND_SHIFT + SELF_ADDRESS_BITS);
	pairing->last.value = event->value;
	if (kind_of(event) == SELF_ENTRY)
		take_entry(pairing, addr, sp_of(event), pairing->ends[number]);
	else
		take_exit(pairing, addr, number, kind_of(event));
}

/* Its thread goes on meanwhile, so what that may have reached by the end of the copy is left out. */
static void copy_ring(struct pairing *pairing, const struct self_ring *ring,
		      struct self_event *copy)
{
	const struct snapshot *snapshot = pairing->snapshot;
	uint64_t size = 1ULL << fbtrace_ring_bits,
		 head = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE), index;

	memcpy(copy, ring->events, (head < size ? head : size) * sizeof(*copy));
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	index = __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE);
	index = index > ring->first + size ? index - size : ring->first;
	for (pairing->count = 0; index < head; index++) {
		const struct self_event *event = &copy[index % size];

		if ((event->sp & ~SELF_ADDRESS_MASK) == self_lap(index) &&
		    event->ticks >= snapshot->start.ticks && event->ticks <= snapshot->end.ticks)
			pairing->events[pairing->count++] = *event;
	}
}

static bool take_ring(struct pairing *pairing, const struct self_ring *ring,
		      struct self_event *copy)
{
	struct snapshot *snapshot = pairing->snapshot;
	struct saved_event *events;

	copy_ring(pairing, ring, copy);
	events = reallocarray(snapshot->events, snapshot->count + 2 * pairing->count + 1,
			      sizeof(*events));
	if (!events)
		return false;
	snapshot->events = events;

	find_ends(pairing);
	pairing->last = (struct saved_event){ .ring = ring };
	pairing->depth = 0;
	for (size_t i = 0; i < pairing->count; i++)
		take_event(pairing, i);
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
	size_t size = 1ULL << fbtrace_ring_bits;
	struct self_event *copy = calloc(2 * size, sizeof(*copy));
	size_t *numbers = calloc(2 * size, sizeof(*numbers));
	struct pairing pairing = { snapshot, .events = copy, .order = numbers,
				   .ends = numbers ? numbers + size : NULL,
				   .calls = calloc(size, sizeof(struct open_call)) };
	const struct self_ring *ring = __atomic_load_n(&fbtrace_rings, __ATOMIC_ACQUIRE);
	bool has_room = copy && numbers && pairing.calls;

	snapshot->files = fbtrace_files_read();
	for (; has_room && ring; ring = ring->next)
		has_room = take_ring(&pairing, ring, copy + size);
	free(copy);
	free(numbers);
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
