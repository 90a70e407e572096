// SPDX-License-Identifier: GPL-2.0
/*
 * The call tree.
 *
 * Each task, and each kind of interrupt that hits it, fills a block of its own,
 * which is printed when its outermost call ends. So a call is never broken up by
 * what ran meanwhile, unless it grows too long to hold back. A duration stands
 * on the line that ends the call, so no finished line ever changes.
 */
#include "base/terminal.h"
#include "base/units.h"
#include "view/instant.h"
#include "view/outputs.h"
#include "view/value.h"
#include "view/view.h"
#include "view/words.h"

#define DURATION_WIDTH 12
#define MAX_INDENT 128
#define MAX_BLOCK_SIZE (4U << 20)
#define MAX_HELD_SIZE (64U << 20)

struct block {
	struct text lines;
	u64 start;
	u32 cpu;
	struct text call; /* the last entry, while it may yet turn out to be a leaf */
	unsigned int call_depth;
};

struct thread_blocks {
	struct block blocks[FBTRACE_CONTEXTS];
	enum fbtrace_context last_context;
};

struct tree {
	struct viewer viewer;
	size_t held;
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

static void add_heading(struct tree *tree, const struct thread *thread,
			enum fbtrace_context context, const struct block *block)
{
	struct text *out = &tree->viewer.out;

	if (tree->thread == thread->number && tree->context == context &&
	    !memcmp(tree->task.comm, thread->task.comm, sizeof(tree->task.comm)))
		return;
	if (tree->thread)
		text_add_char(out, '\n');
	tree->thread = thread->number;
	tree->context = context;
	tree->task = thread->task;

	text_add_colour(out, COLOUR_HEADING);
	if (context != FBTRACE_CONTEXT_TASK)
		text_addf(out, "%s, interrupting ", context_name(context));
	text_add_task(out, &thread->task);
	text_add_colour(out, COLOUR_NORMAL);
	text_addf(out, " on CPU %u at ", block->cpu);
	text_add_timestamp(out, block->start, 0);
	text_add_char(out, '\n');
}

static void print_block(struct tree *tree, const struct thread *thread,
			enum fbtrace_context context)
{
	struct block *block = &((struct thread_blocks *)thread->view)->blocks[context];

	if (!block->lines.length)
		return;
	add_heading(tree, thread, context, block);
	text_add_bytes(&tree->viewer.out, block->lines.data, block->lines.length);
	text_flush_if_long(&tree->viewer.out, stdout);
	tree->held -= block->lines.length;
	block->lines.length = 0;
	block->start = 0;
	/* There may be thousands of threads, each with one long call in its past. */
	if (block->lines.capacity > BUFSIZ)
		text_free(&block->lines);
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
	open_call(block);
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
	if (!leaf) {
		text_add_colour(lines, COLOUR_FAINT);
		text_add(lines, "  /* ");
		text_add(lines, step->function->label);
		text_add(lines, " */");
		text_add_time_off_cpu(lines, step);
		text_add_colour(lines, COLOUR_NORMAL);
	}
	if (step->kind == STEP_ABANDON)
		text_add_mark(lines, abandon_mark(step->reason));
	text_add_char(lines, '\n');
}

static void add_lone_return(struct block *block, const struct step *step)
{
	struct text *lines = &block->lines;

	open_call(block);
	begin_line(block, step->depth, step);
	text_add(lines, step->function->label);
	if (step->event->entry_time)
		text_add_arguments(lines, step->event);
	else
		text_add(lines, "(...)");
	text_add_result(lines, step->event);
	if (step->event->kind == EVENT_MISSED)
		text_add_mark(lines, abandon_mark(ABANDON_MISSED));
	else if (step_is_open(step))
		text_add_mark(lines, abandon_mark(ABANDON_OPEN));
	else if (step->entry_filtered)
		text_add_mark(lines, "began outside the filter");
	else if (step->function->points == FBTRACE_BOTH_POINTS)
		text_add_mark(lines, "unmatched return");
	text_add_char(lines, '\n');
}

static void add_remark(struct block *block, const struct step *step)
{
	struct text *lines = &block->lines;

	open_call(block);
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

static void add_outputs(const struct tree *tree, struct block *block, const struct step *step)
{
	struct block margin = {};

	if (!step->event || !fields_find(event_outputs(step->event), FBTRACE_FIELD_OUTPUT))
		return;
	open_call(block);
	begin_line(&margin, step->depth + 1, NULL);
	text_add_outputs(&block->lines, tree->viewer.trace, step->event,
			 text_string(&margin.lines));
	text_free(&margin.lines);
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

		size += block->call.capacity +
			(block->lines.capacity < BUFSIZ ? block->lines.capacity : BUFSIZ);
	}
	return size;
}

static void add_step(struct tree *tree, const struct step *step)
{
	struct thread *thread = step->thread;
	struct thread_blocks *own = blocks_of(tree, thread);
	struct block *block = &own->blocks[step->context];
	size_t capacity = block->call.capacity + block->lines.capacity, before;

	mark_interrupt(tree, own, step);
	before = block->lines.length;
	if (!block->start) {
		block->start = thread->last_time;
		block->cpu = thread->cpu;
	}
	if (step->kind == STEP_ENTER || step->kind == STEP_LONE_ENTRY)
		add_entry(block, step);
	else if (step->kind == STEP_LONE_RETURN)
		add_lone_return(block, step);
	else if (step->kind == STEP_PAUSE || step->kind == STEP_INSTANT)
		add_remark(block, step);
	else
		add_end(block, step);
	add_outputs(tree, block, step);
	tree->held += block->lines.length - before;

	if (!thread->depths[step->context] || block->lines.length > MAX_BLOCK_SIZE ||
	    tree->held > MAX_HELD_SIZE)
		print_block(tree, thread, step->context);
	if (capacity != block->call.capacity + block->lines.capacity)
		thread_set_view_size(thread, size_of(own));
}

static void free_blocks(struct tree *tree, const struct thread *thread)
{
	struct thread_blocks *own = thread->view;

	map_remove(&tree->threads, thread->number);
	if (!tree->threads.count)
		map_free(&tree->threads);
	for (size_t i = 0; own && i < ARRAY_SIZE(own->blocks); i++) {
		text_free(&own->blocks[i].lines);
		text_free(&own->blocks[i].call);
	}
	free(own);
}

static void add_loss(struct tree *tree, const struct event *lost)
{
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

	map_for_each(entry, &tree->threads) {
		const struct thread *thread = entry->value;

		for (enum fbtrace_context context = 0; context < FBTRACE_CONTEXTS; context++) {
			struct block *block =
				&((struct thread_blocks *)thread->view)->blocks[context];
			size_t before = block->lines.length;

			open_call(block);
			tree->held += block->lines.length - before;
			print_block(tree, thread, context);
		}
	}
}

struct viewer *tree_viewer(struct trace *trace)
{
	struct tree *tree = xzalloc(sizeof(*tree));

	tree->viewer = (struct viewer){ .trace = trace, .visit = visit, .hurry = hurry };
	return &tree->viewer;
}
