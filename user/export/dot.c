// SPDX-License-Identifier: GPL-2.0
/* The call graph, for Graphviz, beside the control flow of any functions with branch probes. */
#include "base/units.h"
#include "export/dot.h"
#include "export/escape.h"

struct sums {
	u64 returns, timed, unfinished;
	u64 lone_entries, lone_returns;
	u64 time;
};

struct vertex {
	struct sums sums;
	u64 self;
};

struct edge {
	u32 from, to;
	struct sums sums;
};

struct caller {
	u32 vertex;
	enum fbtrace_context context;
};

struct callers {
	VEC(struct caller) open;
};

struct graph {
	struct vertex *vertices;
	bool *used; /* for each of them */
	struct map edges;
	struct call_edges call_sites;
	u64 time, lost, calls_with_no_edge;
};

static void count(struct sums *sums, const struct step *step, u64 time)
{
	sums->returns += step->kind == STEP_RETURN;
	sums->lone_entries += step->kind == STEP_LONE_ENTRY;
	sums->lone_returns += step->kind == STEP_LONE_RETURN;
	sums->unfinished += step->kind == STEP_ABANDON;
	sums->timed += step->timed;
	sums->time += time;
}

static void count_edge(struct graph *graph, u32 from, u32 to, const struct step *step)
{
	u64 key = (u64)from << 32 | to;
	struct edge *edge = map_get(&graph->edges, key);

	if (!edge && graph->edges.count == MAX_CALL_EDGES) {
		graph->calls_with_no_edge++;
		return;
	}
	if (!edge) {
		edge = xzalloc(sizeof(*edge));
		*edge = (struct edge){ .from = from, .to = to };
		map_set(&graph->edges, key, edge);
		graph->used[from] = true;
	}
	count(&edge->sums, step, step->duration);
}

static void count_call(struct graph *graph, const struct callers *callers, const struct step *step)
{
	const struct caller *caller =
		callers->open.count ? &callers->open.items[callers->open.count - 1] : NULL;
	u32 number = FIRST_FUNCTION + step->function->index;
	struct vertex *vertex = &graph->vertices[number];

	graph->used[number] = true;
	count(&vertex->sums, step, step->timed ? step->costs->total.time : 0);
	if (step->timed) {
		vertex->self += step->costs->shown_self;
		graph->time += step->costs->shown_self;
	}
	if (caller && caller->context == step->context)
		count_edge(graph, caller->vertex, number, step);
	else if (step->context != FBTRACE_CONTEXT_TASK)
		count_edge(graph, step->context, number, step);
}

/* The other end of such a call may have been counted as unfinished. */
static bool is_unmatched(const struct step *step)
{
	return step->kind == STEP_LONE_RETURN && !step->timed &&
	       (step->function->points == FBTRACE_BOTH_POINTS || step->entry_filtered ||
		step->event->kind == EVENT_MISSED);
}

static bool visit(void *data, const struct step *step)
{
	struct graph *graph = data;
	struct callers *callers;

	if (step->kind == STEP_LOST) {
		graph->lost += step->event->lost;
		return true;
	}
	if (!step->thread->view)
		step->thread->view = xzalloc(sizeof(*callers));
	callers = step->thread->view;

	call_edges_count(&graph->call_sites, step, NULL);
	if (step->kind == STEP_ENTER) {
		*vec_add(&callers->open) =
			(struct caller){ FIRST_FUNCTION + step->function->index, step->context };
	} else if (step->kind == STEP_RETURN || step->kind == STEP_ABANDON) {
		callers->open.count--;
		count_call(graph, callers, step);
	} else if (step->kind == STEP_LONE_ENTRY || step->kind == STEP_LONE_RETURN) {
		if (!is_unmatched(step))
			count_call(graph, callers, step);
	} else if (step->kind == STEP_THREAD_END) {
		free(callers->open.items);
		free(callers);
	}
	return true;
}

static double share(const struct graph *graph, u64 time)
{
	return time < graph->time ? (double)time / (double)graph->time : time != 0;
}

/* Ends a label, and repeats its figures exactly in attributes, for programs. */
static void add_sums(struct text *text, const struct sums *sums, const u64 *self)
{
	/* Some of the lone entries and returns may be the two ends of one call. */
	u64 calls = sums->returns + (sums->lone_entries > sums->lone_returns ? sums->lone_entries :
									       sums->lone_returns);

	text_addf(text, "%llu call%s", calls, plural(calls));
	if (sums->unfinished)
		text_addf(text, ", %llu unfinished", sums->unfinished);
	if (sums->timed) {
		text_add(text, "\\n");
		text_add_duration(text, sums->time, 0);
	}
	if (sums->timed && self) {
		text_add(text, ", self ");
		text_add_duration(text, *self, 0);
	}
	text_addf(text, "\", calls=%llu, total_ns=%llu", calls, sums->time);
	if (self)
		text_addf(text, ", self_ns=%llu", *self);
}

static void add_vertex(struct text *text, const struct graph *graph, const struct trace *trace,
		       u32 number)
{
	const struct vertex *vertex = &graph->vertices[number];

	text_addf(text, "\tn%u [label=\"", number);
	if (number < FIRST_FUNCTION) {
		text_addf(text, "[%s]\", shape=ellipse, fillcolor=gray90];\n",
			  context_name(number));
		return;
	}
	text_add_dot(text, trace->catalog.functions.items[number - FIRST_FUNCTION]->label);
	text_add(text, "\\n");
	add_sums(text, &vertex->sums, &vertex->self);
	text_addf(text, ", fillcolor=\"0.07 %.2f 1\"];\n", 0.06 + 0.7 * share(graph, vertex->self));
}

static int by_ends(const void *a, const void *b)
{
	const struct edge *x = *(struct edge *const *)a, *y = *(struct edge *const *)b;

	return x->from != y->from ? (int)(x->from - y->from) : (int)(x->to - y->to);
}

/* Frees them too. */
static void add_edges(struct sink *out, struct graph *graph)
{
	VEC(struct edge *) edges = {};

	map_for_each(entry, &graph->edges)
		*vec_add(&edges) = entry->value;
	vec_sort(&edges, by_ends);
	vec_for_each(item, &edges) {
		struct edge *edge = *item;

		text_addf(&out->text, "\tn%u -> n%u [label=\" ", edge->from, edge->to);
		add_sums(&out->text, &edge->sums, NULL);
		text_addf(&out->text, ", penwidth=%.1f];\n", 1 + 5 * share(graph, edge->sums.time));
		sink_flush_if_long(out);
		free(edge);
	}
	free(edges.items);
	map_free(&graph->edges);
}

static int write_dot(struct export_job *job)
{
	size_t nr_vertices = FIRST_FUNCTION + job->trace->catalog.functions.count;
	struct graph graph = {
		.vertices = xzalloc(nr_vertices * sizeof(struct vertex)),
		.used = xzalloc(nr_vertices * sizeof(bool)),
		.call_sites.trace = job->trace,
	};
	struct text *text = &job->out.text;

	calls_walk(job->trace, visit, &graph);
	call_edges_end(&graph.call_sites);
	export_warn_of_losses(job->trace, graph.lost);
	if (graph.calls_with_no_edge)
		warning("there are more than %u edges; %llu calls are counted only in their functions",
			MAX_CALL_EDGES, graph.calls_with_no_edge);

	text_add(text,
		 "digraph calls {\n"
		 "\tnode [shape=box, style=\"filled,rounded\", fontname=Helvetica, fontsize=11];\n"
		 "\tedge [color=gray40, fontname=Helvetica, fontsize=9];\n");
	if (graph.lost)
		text_addf(text, "\tlabel=\"%llu event%s lost\";\n\tfontname=Helvetica;\n",
			  graph.lost, plural(graph.lost));
	for (u32 number = 0; number < nr_vertices; number++) {
		if (graph.used[number])
			add_vertex(text, &graph, job->trace, number);
		sink_flush_if_long(&job->out);
	}
	add_edges(&job->out, &graph);
	dot_add_callers(&job->out, &graph.call_sites, graph.used + FIRST_FUNCTION);
	dot_add_flows(&job->out, job->trace);
	text_add(text, "}\n");
	call_edges_free(&graph.call_sites);
	free(graph.vertices);
	free(graph.used);
	return 0;
}

const struct export_format export_dot = { .name = "dot", .write = write_dot };
