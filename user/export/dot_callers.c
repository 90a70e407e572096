// SPDX-License-Identifier: GPL-2.0
/* The callers that only their call sites tell of. */
#include "export/dot.h"
#include "export/escape.h"

/* A function may have other names, and its cold part has another address. */
struct probed {
	struct map by_addr, by_symbol;
};

struct call {
	const char *caller;
	size_t length;
	const struct function *drawn; /* the caller, if it has a vertex */
	u32 callee;
	u64 count;
};

static size_t length_without_cold(const struct call_edge *edge)
{
	const char *cold = memmem(edge->site, edge->caller_length, ".cold", strlen(".cold"));

	return cold ? (size_t)(cold - edge->site) : edge->caller_length;
}

static const struct function *find_caller(const struct probed *probed, const struct call_edge *edge)
{
	size_t length = length_without_cold(edge);

	if (edge->site[length] != '+')
		return map_get_name(&probed->by_symbol, edge->site, length);
	return map_get(&probed->by_addr, edge->ends.addr - strtoull(edge->site + length, NULL, 16));
}

static int by_caller(const struct call *x, const struct call *y)
{
	if (x->drawn != y->drawn)
		return (x->drawn ? (int)x->drawn->index : -1) -
		       (y->drawn ? (int)y->drawn->index : -1);
	return x->length != y->length ? (int)(x->length - y->length) :
					memcmp(x->caller, y->caller, x->length);
}

static int by_ends(const void *a, const void *b)
{
	const struct call *x = a, *y = b;

	return by_caller(x, y) ?: (int)(x->callee - y->callee);
}

static void add_caller(struct text *text, const struct call *call, size_t number)
{
	struct text name = {};

	text_add_printable(&name, call->caller, call->length);
	text_addf(text, "\tc%zu [label=\"", number);
	text_add_dot(text, text_string(&name));
	text_add(text, "\", style=\"dashed,rounded\", probed=false];\n");
	text_free(&name);
}

/* One arrow stands for all of a caller's sites. */
static void add_calls(struct sink *out, struct call *calls, size_t count)
{
	size_t callers = 0;

	qsort(calls, count, sizeof(*calls), by_ends);
	for (struct call *call = calls; call < calls + count; call++) {
		if (!call->drawn && (call == calls || by_caller(call - 1, call)))
			add_caller(&out->text, call, ++callers);
		if (call + 1 < calls + count && !by_ends(call, call + 1)) {
			call[1].count += call->count;
			continue;
		}
		if (call->drawn)
			text_addf(&out->text, "\tn%u", FIRST_FUNCTION + call->drawn->index);
		else
			text_addf(&out->text, "\tc%zu", callers);
		text_addf(&out->text,
			  " -> n%u [label=\" %llu call%s\", calls=%llu, style=dashed];\n",
			  FIRST_FUNCTION + call->callee, call->count, plural(call->count),
			  call->count);
		sink_flush_if_long(out);
	}
}

void dot_add_callers(struct sink *out, const struct call_edges *edges, const bool *is_drawn)
{
	struct probed probed = {};
	VEC(struct call) calls = {};

	vec_for_each(entry, &edges->trace->catalog.functions) {
		struct function *function = *entry;

		map_set(&probed.by_addr, function->addr, function);
		map_set_name(&probed.by_symbol, function->symbol, strlen(function->symbol),
			     function);
	}
	vec_for_each(entry, &edges->list) {
		const struct call_edge *edge = *entry;
		const struct function *caller = find_caller(&probed, edge);

		/* Nesting has drawn the calls of a function that has both ends probed. */
		if ((caller && caller->points == FBTRACE_BOTH_POINTS) ||
		    !strcmp(edge->site, AFTER_TAIL_CALL))
			continue;
		*vec_add(&calls) = (struct call){
			.caller = edge->site,
			.length = length_without_cold(edge),
			.drawn = caller && is_drawn[caller->index] ? caller : NULL,
			.callee = edge->ends.callee->index,
			.count = edge->calls,
		};
	}
	if (calls.count)
		add_calls(out, calls.items, calls.count);
	free(calls.items);
	map_free(&probed.by_addr);
	map_free(&probed.by_symbol);
}
