// SPDX-License-Identifier: GPL-2.0
#include "browse/index.h"
#include "browse/line.h"
#include "view/outputs.h"

#define MAX_DRAFTS_SIZE (32U << 20)

/* The heading or an open call, and what is known of its callees. */
struct level {
	const struct function *function;
	u64 opening;
	struct run_finder finder;
};

struct open_strand {
	struct draft draft;
	VEC(struct level) levels; /* none until it has begun */
	struct fbtrace_task task;
	u64 losses_seen;
	size_t size; /* of the draft, as last counted */
};

struct thread_strands {
	struct open_strand strands[FBTRACE_CONTEXTS];
	enum fbtrace_context last_context;
};

struct indexer {
	struct index *index;
	struct map threads; /* by number */
	size_t drafts_size;

	struct open_strand losses;
	u64 nr_losses;
	struct node last_loss_head;
	struct loss last_loss;
};

static struct level *innermost(const struct open_strand *strand)
{
	return &strand->levels.items[strand->levels.count - 1];
}

static void push_level(struct open_strand *strand, const struct function *function, u64 opening)
{
	struct level *level = vec_add(&strand->levels);

	level->function = function;
	level->opening = opening;
	memset(&level->finder, 0, offsetof(struct run_finder, recent));
}

static void break_run(struct indexer *indexer, struct open_strand *strand)
{
	runs_break(&indexer->index->runs, &innermost(strand)->finder);
}

static u64 commit(struct indexer *indexer, struct open_strand *strand, const struct node *head)
{
	indexer->drafts_size += strand->draft.nodes.capacity - strand->size;
	strand->size = strand->draft.nodes.capacity;
	return store_commit(indexer->index->store, &strand->draft, head);
}

static void flush(struct indexer *indexer, struct open_strand *strand)
{
	store_flush(indexer->index->store, &strand->draft);
	indexer->drafts_size -= strand->size;
	strand->size = 0;
}

/* Adds a node that has no step, inside the innermost call. */
static void add_remark(struct indexer *indexer, struct open_strand *strand, struct node head,
		       const void *data, size_t size)
{
	head.depth = strand->levels.count;
	node_save(&strand->draft.nodes, head, data, size);
	commit(indexer, strand, &head);
	if (head.kind == NODE_INTERRUPT)
		innermost(strand)->finder.interrupts++;
	else if (head.kind != NODE_HEADING)
		break_run(indexer, strand);
}

static void end_strand(struct indexer *indexer, struct open_strand *strand)
{
	if (strand->levels.count)
		break_run(indexer, strand);
	flush(indexer, strand);
	free(strand->levels.items);
	*strand = (struct open_strand){};
}

static NOINLINE void begin_strand(struct indexer *indexer, struct open_strand *strand,
				  struct node head, const struct heading *heading)
{
	end_strand(indexer, strand);
	store_begin_strand(indexer->index->store, &strand->draft);
	strand->task = heading->task;
	strand->losses_seen = indexer->nr_losses;
	head.kind = NODE_HEADING;
	add_remark(indexer, strand, head, heading, sizeof(*heading));
	push_level(strand, NULL, NOWHERE);
}

static struct node head_of(const struct step *step, enum node_kind kind)
{
	return (struct node){ .kind = kind,
			      .time = step->thread->last_time,
			      .cpu = step->thread->cpu };
}

/* A task that has taken another name gets another heading, once it is outside of any call. */
static bool needs_heading(const struct open_strand *strand, const struct fbtrace_task *task)
{
	return !strand->levels.count ||
	       (strand->levels.count == 1 &&
		memcmp(strand->task.comm, task->comm, sizeof(task->comm)) != 0);
}

static NOINLINE void mark_interrupt(struct indexer *indexer, struct thread_strands *own,
				    const struct step *step)
{
	struct interrupt interrupt = { own->strands[step->context].draft.next, step->context };
	struct open_strand *hit = &own->strands[own->last_context];

	if (own->last_context < step->context && hit->levels.count > 1)
		add_remark(indexer, hit, head_of(step, NODE_INTERRUPT), &interrupt,
			   sizeof(interrupt));
	own->last_context = step->context;
}

/* Returns the step's strand, with all that comes before the step in it. */
static struct open_strand *prepare_strand(struct indexer *indexer, const struct step *step)
{
	struct thread *thread = step->thread;
	struct thread_strands *own = thread->view;
	struct open_strand *strand;

	if (!own) {
		own = thread->view = xzalloc(sizeof(*own));
		map_set(&indexer->threads, thread->number, own);
	}
	strand = &own->strands[step->context];
	if (needs_heading(strand, &thread->task))
		begin_strand(indexer, strand, head_of(step, NODE_HEADING),
			     &(struct heading){ thread->task, step->context });
	/* Lost events may be anyone's. The calls that they cut off come first, as in report. */
	if (strand->losses_seen != indexer->nr_losses && step->kind != STEP_ABANDON) {
		strand->losses_seen = indexer->nr_losses;
		add_remark(indexer, strand, indexer->last_loss_head, &indexer->last_loss,
			   sizeof(indexer->last_loss));
	}
	if (own->last_context != step->context)
		mark_interrupt(indexer, own, step);
	return strand;
}

static u64 add_node(struct indexer *indexer, struct open_strand *strand, const struct step *step,
		    bool failed)
{
	return commit(indexer, strand,
		      node_save_step(&strand->draft.nodes, step, strand->levels.count, failed));
}

/* One that the tree marks must stay in sight. */
static bool may_fold(const struct step *step)
{
	if (step->kind == STEP_LONE_RETURN)
		return step->event->kind == EVENT_RETURN && !step->entry_filtered &&
		       step->function->points != FBTRACE_BOTH_POINTS;
	return step->kind != STEP_ABANDON;
}

/* Takes the last step of a call, which may be its only one. */
static void end_call(struct indexer *indexer, struct open_strand *strand, const struct step *step)
{
	struct run call = { .first = strand->draft.next, .error = step_error(step) };
	struct index *index = indexer->index;

	if (node_kind_of(step) == NODE_CLOSING) {
		break_run(indexer, strand);
		call.first = innermost(strand)->opening;
		strand->levels.count--;
	}
	call.last = add_node(indexer, strand, step, call.error);
	call.depth = strand->levels.count;
	call.timed = step->timed;
	call.time = step->timed ? step->duration : 0;
	callers_add(&index->callers, innermost(strand)->function, step, call.first);
	if (may_fold(step))
		runs_add_call(&index->runs, &innermost(strand)->finder, step->function->original,
			      &call);
	else
		break_run(indexer, strand);
}

/* They are saved as text, since how many lines they make must be known. */
static NOINLINE void add_outputs(struct indexer *indexer, struct open_strand *strand,
				 const struct step *step)
{
	struct text all = {}, line = {};

	text_add_outputs(&all, indexer->index->trace, step->event, "");
	text_string(&all);
	for (char *rest = all.data; rest && *rest; line.length = 0) {
		/* Those of an entry are inside its call, and the others are indented to match. */
		text_add(&line, step->kind == STEP_ENTER ? "" : "  ");
		text_add_untabbed(&line, strsep(&rest, "\n"));
		text_add_char(&line, '\0');
		add_remark(indexer, strand, head_of(step, NODE_OUTPUT), line.data, line.length);
	}
	text_free(&all);
	text_free(&line);
}

static void add_step(struct indexer *indexer, const struct step *step)
{
	struct open_strand *strand = prepare_strand(indexer, step);

	if (step->kind == STEP_ENTER) {
		push_level(strand, step->function->original,
			   add_node(indexer, strand, step, false));
	} else if (step->kind == STEP_PAUSE) {
		struct node head = { .kind = NODE_PAUSE,
				     .time = step->pause->start,
				     .cpu = step->pause->cpu };

		add_remark(indexer, strand, head, step->pause, sizeof(*step->pause));
	} else if (step->kind == STEP_INSTANT) {
		add_node(indexer, strand, step, false);
		break_run(indexer, strand);
	} else {
		end_call(indexer, strand, step);
	}
	if (step->event && fields_find(event_outputs(step->event), FBTRACE_FIELD_OUTPUT))
		add_outputs(indexer, strand, step);
}

static void add_loss(struct indexer *indexer, const struct event *lost)
{
	struct node head = { .kind = NODE_LOSS, .time = lost->time, .cpu = lost->cpu };

	if (!indexer->nr_losses++)
		begin_strand(indexer, &indexer->losses, head,
			     &(struct heading){ .of_losses = true });
	indexer->last_loss_head = head;
	indexer->last_loss = (struct loss){ lost->lost, lost->lost_until, lost->lane };
	add_remark(indexer, &indexer->losses, head, &indexer->last_loss, sizeof(struct loss));
}

static void end_thread(struct indexer *indexer, const struct thread *thread)
{
	struct thread_strands *own = thread->view;

	if (!own)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(own->strands); i++)
		end_strand(indexer, &own->strands[i]);
	map_remove(&indexer->threads, thread->number);
	free(own);
}

/* Thousands of threads cannot each keep a page that is nearly full. */
static NOINLINE void flush_all(struct indexer *indexer)
{
	map_for_each(entry, &indexer->threads) {
		struct thread_strands *own = entry->value;

		for (size_t i = 0; i < ARRAY_SIZE(own->strands); i++)
			flush(indexer, &own->strands[i]);
	}
}

static bool visit(void *data, const struct step *step)
{
	struct indexer *indexer = data;

	if (step->kind == STEP_LOST)
		add_loss(indexer, step->event);
	else if (step->kind == STEP_THREAD_END)
		end_thread(indexer, step->thread);
	else if (step->kind != STEP_PAUSE || step->depth)
		add_step(indexer, step);
	if (indexer->drafts_size > MAX_DRAFTS_SIZE)
		flush_all(indexer);
	return !store_has_failed(indexer->index->store);
}

int index_build(struct index *index, struct trace *trace)
{
	struct indexer indexer = { .index = index };

	*index = (struct index){ .trace = trace, .store = store_open() };
	if (!index->store)
		return -1;
	index->profile = profile_gather_with(trace, visit, &indexer);
	end_strand(&indexer, &indexer.losses);
	map_free(&indexer.threads);
	runs_finish(&index->runs);
	if (store_finish(index->store))
		return -1;
	if (store_last(index->store) != NOWHERE)
		return 0;
	if (trace->filter)
		return fail("the filters keep no event of %s", trace->name);
	return fail("%s has no events; 'fbtrace report' shows any aggregations", trace->name);
}

void index_free(struct index *index)
{
	if (index->store)
		store_close(index->store);
	if (index->profile)
		profile_free(index->profile);
	callers_free(&index->callers);
	free(index->runs.list.items);
}
