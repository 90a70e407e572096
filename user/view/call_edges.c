// SPDX-License-Identifier: GPL-2.0
#include "view/call_edges.h"
#include "view/field.h"

static struct call_edge *add_edge(struct call_edges *edges, const struct call_ends *ends)
{
	struct call_edge *edge = xzalloc(sizeof(*edge));

	edge->ends = *ends;
	edge->is_tail = ends->tail_caller ||
			(ends->name && ends->name->place.is_return == IS_TAIL_CALLER);
	snprintf(edge->address, sizeof(edge->address), "%#llx", ends->addr);
	if (ends->tail_caller)
		edge->site = ends->tail_caller->name;
	else
		edge->site = ends->name ? ends->name->text : edge->address;
	edge->caller_length = strcspn(edge->site, "+");
	map_set_name(&edges->by_ends, (const char *)&edge->ends, sizeof(*ends), edge);
	*vec_add(&edges->list) = edge;
	return edge;
}

void call_edges_count(struct call_edges *edges, const struct step *step,
		      const struct function *around)
{
	struct call_ends ends = { .callee = step->function };
	struct call_edge *edge;
	struct moment moment;

	if ((step->kind != STEP_ENTER && step->kind != STEP_LONE_ENTRY) || step->hidden ||
	    !step->event->call_site)
		return;
	ends.addr = step->event->call_site;
	moment = (struct moment){ edges->trace, step->event->time };
	ends.name = name_at(moment, tail_caller_place(ends.addr, step->function->addr)) ?:
			    name_at(moment, event_caller(step->event));
	/* A program's calls have one name in every process, but not one address. */
	if (step->function->provider && ends.name) {
		ends.addr = 0;
		ends.name = map_add_name(&edges->by_text, ends.name->text, strlen(ends.name->text),
					 (void *)ends.name) ?: ends.name;
	}
	if (around && ends.name && !strcmp(ends.name->text, AFTER_TAIL_CALL) &&
	    function_may_jump_to(around, step->function))
		ends.tail_caller = around;

	edge = map_get_name(&edges->by_ends, (const char *)&ends, sizeof(ends));
	if (!edge && edges->list.count == MAX_CALL_EDGES)
		edges->left_out++;
	else
		(edge ?: add_edge(edges, &ends))->calls++;
}

static int by_calls(const void *a, const void *b)
{
	const struct call_edge *x = *(struct call_edge *const *)a,
			       *y = *(struct call_edge *const *)b;

	if (x->calls != y->calls)
		return x->calls < y->calls ? 1 : -1;
	return strcmp(x->site, y->site) ?: (int)(x->ends.callee->index - y->ends.callee->index);
}

void call_edges_end(struct call_edges *edges)
{
	vec_sort(&edges->list, by_calls);
	if (edges->left_out)
		warning("there are more than %u pairs of call site and function; %llu calls are left out",
			MAX_CALL_EDGES, edges->left_out);
}

struct open_calls {
	VEC(const struct function *) list;
};

static bool visit(void *data, const struct step *step)
{
	struct call_edges *edges = data;
	struct open_calls *open;

	if (step->kind == STEP_LOST) {
		edges->lost += step->hidden ? 0 : step->event->lost;
		return true;
	}
	if (!step->thread->view)
		step->thread->view = xzalloc(sizeof(*open));
	open = step->thread->view;

	call_edges_count(edges, step,
			 open->list.count ? open->list.items[open->list.count - 1] : NULL);
	if (step->kind == STEP_ENTER) {
		*vec_add(&open->list) = step->function;
	} else if (step->kind == STEP_RETURN || step->kind == STEP_ABANDON) {
		open->list.count--;
	} else if (step->kind == STEP_THREAD_END) {
		free(open->list.items);
		free(open);
	}
	return true;
}

/* The function that made a tail call may be one that the filter leaves out. */
void call_edges_gather(struct call_edges *edges)
{
	calls_walk_all(edges->trace, visit, edges);
	call_edges_end(edges);
}

void call_edges_free(struct call_edges *edges)
{
	vec_free_all(&edges->list);
	map_free(&edges->by_ends);
	map_free(&edges->by_text);
}
