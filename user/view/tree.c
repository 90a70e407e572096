// SPDX-License-Identifier: GPL-2.0
/*
 * The call tree.
 *
 * Each task, and each kind of interrupt that hits it, fills a block of its own,
 * which is printed when its outermost call ends. So a call is never broken up by
 * what ran meanwhile, unless it grows too long to hold back. A duration stands
 * on the line that ends the call, so a finished line changes only by being folded.
 * For that, outermost calls that have ended are held until another block has some,
 * or for longer while they repeat.
 */
#include "base/terminal.h"
#include "base/units.h"
#include "view/instant.h"
#include "view/outputs.h"
#include "view/repeats.h"
#include "view/value.h"
#include "view/view.h"
#include "view/words.h"

#define DURATION_WIDTH 12
#define MAX_INDENT 128
#define MAX_BLOCK_SIZE (4U << 20)
#define MAX_HELD_SIZE (64U << 20)
#define MAX_HOLDERS 64
#define MAX_QUIET (100 * NSEC_PER_MSEC) /* after which a loop is taken to be over */
#define MAX_FOLD_NAMES 4

struct origin {
	u64 time;
	u32 cpu;
};

struct block {
	struct text lines;
	struct origin origin;
	struct text call; /* the last entry, while it may yet turn out to be a leaf */
	unsigned int call_depth;
	struct repeats repeats;

	/* So much of the lines is of outermost calls that have ended. The rest has its own origin. */
	size_t ended;
	struct origin rest;
	struct fbtrace_task task; /* as it was then */
	const struct thread *thread;
	enum fbtrace_context context;
};

struct thread_blocks {
	struct block blocks[FBTRACE_CONTEXTS];
	enum fbtrace_context last_context;
};

struct tree {
	struct viewer viewer;
	bool folds;
	u64 nr_unique;
	size_t held;
	VEC(struct block *) holders; /* of ended calls, the earliest first */
	struct map threads; /* that have blocks, by number */

	/* What the last heading said. */
	u64 thread;
	enum fbtrace_context context;
	struct fbtrace_task task;
};

static void begin_line(struct block *block, unsigned int depth, const struct step *end)
{
	struct text *lines = &block->lines;

	if (end && (end->timed || end->so_far))
		text_add_duration(lines, end->timed ? end->duration : end->so_far, DURATION_WIDTH);
	else
		text_add_spaces(lines, DURATION_WIDTH);
	text_add(lines, " | ");
	text_add_spaces(lines, 2 * (size_t)(depth < MAX_INDENT ? depth : MAX_INDENT));
}

static void move_call_to_line(struct block *block)
{
	text_add_bytes(&block->lines, block->call.data, block->call.length);
	block->call.length = 0;
}

/* Something happened inside the last entry, so it is no leaf. */
static void open_call(struct block *block)
{
	if (!block->call.length)
		return;
	begin_line(block, block->call_depth, NULL);
	move_call_to_line(block);
	text_add(&block->lines, " {\n");
}

static void add_heading(struct tree *tree, const struct block *block)
{
	struct text *out = &tree->viewer.out;

	if (tree->thread == block->thread->number && tree->context == block->context &&
	    !memcmp(tree->task.comm, block->task.comm, sizeof(tree->task.comm)))
		return;
	if (tree->thread)
		text_add_char(out, '\n');
	tree->thread = block->thread->number;
	tree->context = block->context;
	tree->task = block->task;

	text_add_colour(out, COLOUR_HEADING);
	if (block->context != FBTRACE_CONTEXT_TASK)
		text_addf(out, "%s, interrupting ", context_name(block->context));
	text_add_task(out, &block->task);
	text_add_colour(out, COLOUR_NORMAL);
	text_addf(out, " on CPU %u at ", block->origin.cpu);
	text_add_timestamp(out, block->origin.time, 0);
	text_add_char(out, '\n');
}

static void print_lines(struct tree *tree, struct block *block, size_t length)
{
	struct text *lines = &block->lines;

	if (!length)
		return;
	add_heading(tree, block);
	text_add_bytes(&tree->viewer.out, lines->data, length);
	text_flush_if_long(&tree->viewer.out, stdout);
	repeats_set_printed(&block->repeats, block->repeats.printed + length);
	tree->held -= length;
	lines->length -= length;
	memmove(lines->data, lines->data + length, lines->length);
	block->origin = block->rest;
	block->rest = (struct origin){};
	block->ended = 0;
	/* There may be thousands of threads, each with one long call in its past. */
	if (!lines->length && lines->capacity > BUFSIZ)
		text_free(lines);
}

/* Prints the ended calls of all but those that may be in a loop at @now, and of @also. */
static void release_holders(struct tree *tree, u64 now, const struct block *also,
			    const struct block *except)
{
	size_t kept = 0, count = tree->holders.count;

	for (size_t i = 0; i < count; i++) {
		struct block *block = tree->holders.items[i];
		bool may_go_on = now - block->thread->last_time < MAX_QUIET &&
				 count - i < MAX_HOLDERS && repeats_goes_on(&block->repeats);

		if (block == except || (block != also && may_go_on))
			tree->holders.items[kept++] = block;
		else
			print_lines(tree, block, block->ended);
	}
	tree->holders.count = kept;
}

static void print_block(struct tree *tree, struct block *block)
{
	if (!block->lines.length)
		return;
	release_holders(tree, block->thread->last_time, block, NULL);
	block->task = block->thread->task;
	print_lines(tree, block, block->lines.length);
}

static void hold_ended(struct tree *tree, struct block *block)
{
	if (tree->holders.count > !!block->ended)
		release_holders(tree, block->thread->last_time, NULL, block);
	if (!block->ended)
		*vec_add(&tree->holders) = block;
	block->ended = block->lines.length;
	block->rest = (struct origin){};
	block->task = block->thread->task;
}

/* Leaves a mark in the interrupted call, whose duration includes the interrupt. */
static void mark_interrupt(struct tree *tree, struct thread_blocks *own, const struct step *step)
{
	enum fbtrace_context hit = own->last_context;
	struct block *block = &own->blocks[hit];
	size_t before = block->lines.length;

	own->last_context = step->context;
	if (hit >= step->context || !step->thread->depths[hit])
		return;
	open_call(block);
	begin_line(block, step->thread->depths[hit], NULL);
	text_add_colour(&block->lines, COLOUR_FAINT);
	text_addf(&block->lines, "[%s]", context_name(step->context));
	text_add_colour(&block->lines, COLOUR_NORMAL);
	text_add_char(&block->lines, '\n');
	tree->held += block->lines.length - before;
}

static void add_entry(struct block *block, const struct step *step)
{
	text_add(&block->call, step->function->label);
	text_add_arguments(&block->call, step->event);
	block->call_depth = step->depth;
	if (step->kind == STEP_LONE_ENTRY) {
		begin_line(block, step->depth, NULL);
		move_call_to_line(block);
		text_add_char(&block->lines, '\n');
	}
}

static void add_end(struct block *block, const struct step *step)
{
	struct text *lines = &block->lines;
	bool leaf = block->call.length;

	begin_line(block, step->depth, step);
	if (leaf)
		move_call_to_line(block);
	else
		text_add_char(lines, '}');
	if (step->kind == STEP_RETURN)
		text_add_result(lines, step->event);
	if (!leaf || (step->timed && (step->costs->asleep || step->costs->waiting))) {
		text_add_colour(lines, COLOUR_FAINT);
		if (!leaf) {
			text_add(lines, "  /* ");
			text_add(lines, step->function->label);
			text_add(lines, " */");
		}
		text_add_time_off_cpu(lines, step);
		text_add_colour(lines, COLOUR_NORMAL);
	}
	if (step->kind == STEP_ABANDON)
		text_add_mark(lines, abandon_mark(step->reason));
	else if (ends_at_jump(step->event))
		text_add(lines, "  (tail call)");
	text_add_char(lines, '\n');
}

static void add_lone_return(struct block *block, const struct step *step)
{
	struct text *lines = &block->lines;

	begin_line(block, step->depth, step);
	text_add(lines, step->function->label);
	if (step->event->entry_time)
		text_add_arguments(lines, step->event);
	else
		text_add(lines, "(...)");
	text_add_result(lines, step->event);
	if (lone_return_mark(step))
		text_add_mark(lines, lone_return_mark(step));
	text_add_char(lines, '\n');
}

static void add_remark(struct block *block, const struct step *step)
{
	struct text *lines = &block->lines;

	begin_line(block, step->depth, NULL);
	if (step->kind == STEP_PAUSE) {
		text_add_char(lines, '[');
		text_add_pause(lines, step->pause);
		text_add_char(lines, ']');
	} else {
		text_add_instant(lines, step->event);
	}
	text_add_char(lines, '\n');
}

static bool has_outputs(const struct step *step)
{
	return step->event && fields_find(event_outputs(step->event), FBTRACE_FIELD_OUTPUT);
}

static void add_outputs(const struct tree *tree, struct block *block, const struct step *step)
{
	struct block margin = {};

	if (!has_outputs(step))
		return;
	open_call(block);
	begin_line(&margin, step->depth + 1, NULL);
	text_add_outputs(&block->lines, tree->viewer.trace, step->event,
			 text_string(&margin.lines));
	text_free(&margin.lines);
}

static void add_fold(struct block *block, const struct item *fold, unsigned int depth)
{
	struct text *lines = &block->lines;
	unsigned int names = 0;

	lines->length = fold->start - block->repeats.printed;
	begin_line(block, depth, &(struct step){ .so_far = fold->time });
	text_add_colour(lines, COLOUR_FAINT);
	text_add(lines, "...");
	for (const struct item *item = fold - fold->period; item < fold; item++) {
		if (item->function && names++ <= MAX_FOLD_NAMES) {
			text_add(lines, names > 1 ? ", " : " ");
			text_add(lines, names > MAX_FOLD_NAMES ? "..." : item->function->label);
		}
	}
	text_add(lines, names ? ": " : " ");
	text_add_unsigned(lines, fold->repeats);
	text_add(lines, " more times");
	if (fold->follows_pattern) {
		text_add(lines, ", ");
		text_add_unsigned(lines, fold->repeats + 1);
		text_add(lines, " in all");
	}
	text_add_colour(lines, COLOUR_NORMAL);
	text_add_char(lines, '\n');
}

static u64 pause_shape(const struct pause *pause)
{
	const struct fbtrace_task *waker = &pause->waker;

	return shape_add(~(u64)pause->state, !pause->has_waker ? 0 :
					     waker->context    ? ~(u64)waker->context :
								 waker->key);
}

/* What a clause put out, and what is out of the ordinary, is like nothing else. */
static u64 shape_of(struct tree *tree, const struct step *step)
{
	if (step->kind == STEP_PAUSE && !step->pause->open)
		return pause_shape(step->pause);
	if (step->kind == STEP_ABANDON && step->reason == ABANDON_UNWOUND)
		return shape_add(~0ULL, 0);
	if (!step->event || step->event->kind > EVENT_RETURN || has_outputs(step))
		return shape_add(~0ULL, ++tree->nr_unique);
	if (step->kind == STEP_RETURN)
		return result_shape(step->event);
	return shape_add(arguments_shape(step->event),
			 step->kind == STEP_LONE_RETURN ? result_shape(step->event) : 0);
}

/* The step's own text begins at @start. */
static void fold_step(struct tree *tree, struct block *block, const struct step *step, u64 start)
{
	bool closes = step->kind == STEP_RETURN || step->kind == STEP_ABANDON;
	struct item item = closes ? repeats_leave(&block->repeats) :
				    (struct item){ .start = start };
	const struct item *fold;

	item.shape = shape_add(item.shape, shape_of(tree, step));
	item.function = step->function;
	item.time = step->kind == STEP_PAUSE ? step->pause->end - step->pause->start :
		    step->timed		     ? step->duration :
					       0;
	if (step->kind == STEP_ENTER) {
		repeats_enter(&block->repeats, item.shape, start);
		return;
	}
	/* To be preempted is no doing of the call's, unless that makes it slow. */
	if (step->kind == STEP_PAUSE && step->pause->state == FBTRACE_TASK_RUNNABLE && step->depth)
		return;
	fold = repeats_add(&block->repeats, item);
	if (fold)
		add_fold(block, fold, step->depth);
}

static struct thread_blocks *blocks_of(struct tree *tree, struct thread *thread)
{
	if (!thread->view) {
		thread->view = xzalloc(sizeof(struct thread_blocks));
		map_set(&tree->threads, thread->number, thread);
	}
	return thread->view;
}

/* Longer lines are counted as held. */
static size_t size_of(const struct thread_blocks *own)
{
	size_t size = 0;

	for (size_t i = 0; i < ARRAY_SIZE(own->blocks); i++) {
		const struct block *block = &own->blocks[i];

		size += block->call.capacity + repeats_size(&block->repeats) +
			(block->lines.capacity < BUFSIZ ? block->lines.capacity : BUFSIZ);
	}
	return size;
}

static size_t capacity_of(const struct block *block)
{
	return block->call.capacity + block->lines.capacity + repeats_size(&block->repeats);
}

static void begin_step(struct tree *tree, struct block *block, const struct step *step)
{
	const struct thread *thread = step->thread;
	struct origin *origin;

	block->thread = thread;
	block->context = step->context;
	if (block->ended &&
	    memcmp(block->task.comm, thread->task.comm, sizeof(thread->task.comm)) != 0)
		release_holders(tree, thread->last_time, block, NULL);
	origin = block->ended ? &block->rest : &block->origin;
	if (!origin->time)
		*origin = (struct origin){ thread->last_time, thread->cpu };
}

static void add_step(struct tree *tree, const struct step *step)
{
	struct thread *thread = step->thread;
	struct thread_blocks *own = blocks_of(tree, thread);
	struct block *block = &own->blocks[step->context];
	size_t capacity = capacity_of(block), before;
	u64 start;

	begin_step(tree, block, step);
	mark_interrupt(tree, own, step);
	before = block->lines.length;
	if (step->kind != STEP_RETURN && step->kind != STEP_ABANDON)
		open_call(block);
	start = block->repeats.printed + block->lines.length;
	if (step->kind == STEP_ENTER || step->kind == STEP_LONE_ENTRY)
		add_entry(block, step);
	else if (step->kind == STEP_LONE_RETURN)
		add_lone_return(block, step);
	else if (step->kind == STEP_PAUSE || step->kind == STEP_INSTANT)
		add_remark(block, step);
	else
		add_end(block, step);
	add_outputs(tree, block, step);
	if (tree->folds)
		fold_step(tree, block, step, start);
	tree->held += block->lines.length - before;

	if (tree->folds && !thread->depths[step->context])
		hold_ended(tree, block);
	if (block->lines.length > MAX_BLOCK_SIZE && block->ended)
		release_holders(tree, thread->last_time, block, NULL);
	else if ((!tree->folds && !thread->depths[step->context]) ||
		 block->lines.length > MAX_BLOCK_SIZE || tree->held > MAX_HELD_SIZE)
		print_block(tree, block);
	if (capacity != capacity_of(block))
		thread_set_view_size(thread, size_of(own));
}

static void free_blocks(struct tree *tree, const struct thread *thread)
{
	struct thread_blocks *own = thread->view;

	for (size_t i = 0; own && i < ARRAY_SIZE(own->blocks); i++) {
		print_block(tree, &own->blocks[i]);
		text_free(&own->blocks[i].lines);
		text_free(&own->blocks[i].call);
		repeats_free(&own->blocks[i].repeats);
	}
	free(own);
	map_remove(&tree->threads, thread->number);
	if (!tree->threads.count) {
		map_free(&tree->threads);
		free(tree->holders.items);
		memset(&tree->holders, 0, sizeof(tree->holders));
	}
}

static void add_loss(struct tree *tree, const struct event *lost)
{
	release_holders(tree, ~0ULL, NULL, NULL);
	if (tree->thread)
		text_add_char(&tree->viewer.out, '\n');
	text_add_loss(&tree->viewer.out, lost);
	text_add(&tree->viewer.out, " at ");
	text_add_timestamp(&tree->viewer.out, lost->time, 0);
	text_add_char(&tree->viewer.out, '\n');
	text_flush_if_long(&tree->viewer.out, stdout);
	tree->thread = ~0ULL;
}

static bool visit(void *data, const struct step *step)
{
	if (step->kind == STEP_LOST)
		add_loss(data, step->event);
	else if (step->kind == STEP_THREAD_END)
		free_blocks(data, step->thread);
	else
		add_step(data, step);
	return !ferror_unlocked(stdout);
}

/* Live, a call that sleeps must not hold back what has happened in it. */
static void hurry(struct viewer *viewer)
{
	struct tree *tree = (struct tree *)viewer;

	release_holders(tree, ~0ULL, NULL, NULL);
	map_for_each(entry, &tree->threads) {
		const struct thread *thread = entry->value;

		for (enum fbtrace_context context = 0; context < FBTRACE_CONTEXTS; context++) {
			struct block *block =
				&((struct thread_blocks *)thread->view)->blocks[context];
			size_t before = block->lines.length;

			open_call(block);
			tree->held += block->lines.length - before;
			print_block(tree, block);
		}
	}
}

struct viewer *tree_viewer(struct trace *trace, bool folds)
{
	struct tree *tree = xzalloc(sizeof(*tree));

	tree->viewer = (struct viewer){ .trace = trace, .visit = visit, .hurry = hurry };
	tree->folds = folds;
	return &tree->viewer;
}
