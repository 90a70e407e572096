// SPDX-License-Identifier: GPL-2.0
#include "browse/callers.h"

static void count_call(struct caller *caller, const struct step *step)
{
	if (step->kind == STEP_LONE_ENTRY)
		caller->lone_entries++;
	else if (step->kind == STEP_LONE_RETURN && step->event->kind == EVENT_RETURN &&
		 step->function->points != FBTRACE_BOTH_POINTS && !step->entry_filtered)
		caller->lone_returns++;
	else
		caller->paired += step->timed;
}

void callers_add(struct callers *callers, const struct function *function, const struct step *step,
		 u64 position)
{
	const struct function *callee = step->function->original;
	u64 key = (function ? function->index + 1ULL : 0) << 32 | callee->index;
	struct caller *caller = map_get(&callers->by_pair, key);

	if (!caller) {
		caller = xzalloc(sizeof(*caller));
		*caller = (struct caller){ function, callee, .slowest = position };
		map_set(&callers->by_pair, key, caller);
	}
	count_call(caller, step);
	if (!step->timed)
		return;
	caller->total += step->costs->total.time;
	if (!caller->timed || caller->max < step->duration) {
		caller->timed = true;
		caller->max = step->duration;
		caller->slowest = position;
	}
}

void callers_free(struct callers *callers)
{
	map_for_each(entry, &callers->by_pair)
		free(entry->value);
	map_free(&callers->by_pair);
}

u64 caller_calls(const struct caller *caller)
{
	return caller->paired + (caller->lone_entries > caller->lone_returns ?
					 caller->lone_entries :
					 caller->lone_returns);
}

static int descending(u64 a, u64 b)
{
	return (a < b) - (a > b);
}

static int by_time(const void *a, const void *b)
{
	const struct caller *x = *(struct caller *const *)a, *y = *(struct caller *const *)b;

	if (x->total != y->total)
		return descending(x->total, y->total);
	return descending(caller_calls(x), caller_calls(y)) ?: descending(y->slowest, x->slowest);
}

struct caller_list callers_of(const struct callers *callers, const char *label)
{
	struct caller_list list = {};

	map_for_each(entry, &callers->by_pair) {
		const struct caller *caller = entry->value;

		if (!strcmp(caller->callee->label, label))
			*vec_add(&list.all) = caller;
	}
	vec_sort(&list.all, by_time);
	return list;
}

const struct caller *callers_slowest(const struct callers *callers, const char *label)
{
	struct caller_list list = callers_of(callers, label);
	const struct caller *slowest = NULL;

	vec_for_each(caller, &list.all) {
		if (!slowest || (*caller)->max + (*caller)->timed > slowest->max + slowest->timed)
			slowest = *caller;
	}
	free(list.all.items);
	return slowest;
}
