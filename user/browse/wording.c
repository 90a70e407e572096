// SPDX-License-Identifier: GPL-2.0
#include "browse/wording.h"
#include "base/terminal.h"
#include "base/units.h"
#include "trace/errnos.h"
#include "view/instant.h"
#include "view/value.h"
#include "view/words.h"

void text_add_strand(struct text *text, struct index *index, u64 position)
{
	const struct heading *heading = node_data(store_node(index->store, heading_of(position)));

	if (heading->of_losses) {
		text_add(text, "lost events");
		return;
	}
	if (heading->context != FBTRACE_CONTEXT_TASK)
		text_addf(text, "%s, interrupting ", context_name(heading->context));
	text_add_task(text, &heading->task);
}

static void add_moment(struct text *text, struct index *index, u64 position)
{
	const struct node *node = store_node(index->store, position);
	u64 time = node->time;

	text_addf(text, " on CPU %u at ", node->cpu);
	if (node->kind == NODE_CLOSING && node->is_plain)
		time += store_node(index->store, store_other_end(index->store, position))->time;
	text_add_timestamp(text, time, 0);
}

void text_add_whereabouts(struct text *text, struct index *index, u64 position)
{
	text_add_strand(text, index, position);
	add_moment(text, index, position);
}

static void add_heading(struct text *text, struct index *index, u64 position)
{
	const struct heading *heading = node_data(store_node(index->store, position));
	u64 failures = store_count_failures(index->store, position);

	text_add_colour(text, heading->of_losses ? COLOUR_TROUBLE : COLOUR_HEADING);
	text_add_strand(text, index, position);
	text_add_colour(text, COLOUR_NORMAL);
	if (!heading->of_losses)
		add_moment(text, index, position);
	if (failures)
		text_addf(text, "  (%llu failed call%s)", failures, plural(failures));
}

static void add_arguments(struct line *line, const struct event *event)
{
	line->spare = line->text.length + strlen("(");
	text_add_arguments(&line->text, event);
	line->spare_end = line->text.length - strlen(")");
}

enum closing_style {
	CLOSING_OF_LEAF,
	CLOSING_FOLDED,
	CLOSING_ALONE,
};

static void add_closing(struct text *text, const struct index *index, const struct node *node,
			enum closing_style style)
{
	struct saved_step saved;

	node_load_step(node, index->trace, &saved);
	if (style != CLOSING_OF_LEAF)
		text_add(text, style == CLOSING_FOLDED ? " {...}" : "}");
	if (saved.step.kind == STEP_RETURN)
		text_add_result(text, saved.step.event);
	if (style != CLOSING_OF_LEAF) {
		text_add_colour(text, COLOUR_FAINT);
		if (style == CLOSING_ALONE) {
			text_add(text, "  /* ");
			text_add(text, saved.step.function->label);
			text_add(text, " */");
		}
		text_add_time_off_cpu(text, &saved.step);
		text_add_colour(text, COLOUR_NORMAL);
	}
	if (saved.step.kind == STEP_ABANDON)
		text_add_mark(text, abandon_mark(saved.step.reason));
}

/* Of an opening or a single node. */
static void add_step(struct line *line, const struct index *index, const struct node *node)
{
	struct text *text = &line->text;
	struct saved_step saved;
	const char *mark;

	node_load_step(node, index->trace, &saved);
	if (saved.step.kind == STEP_INSTANT) {
		text_add_instant(text, &saved.event);
		return;
	}
	text_add(text, saved.step.function->label);
	if (saved.step.kind != STEP_LONE_RETURN || saved.event.entry_time)
		add_arguments(line, &saved.event);
	else
		text_add(text, "(...)");
	if (saved.step.kind != STEP_LONE_RETURN)
		return;
	text_add_result(text, &saved.event);
	mark = lone_return_mark(&saved.step);
	if (mark)
		text_add_mark(text, mark);
}

static void add_rest_of_call(struct text *text, struct index *index, u64 opening, bool is_closed)
{
	const struct node *next = store_node(index->store, opening + 1);

	if (next->kind == NODE_CLOSING)
		add_closing(text, index, next, CLOSING_OF_LEAF);
	else if (is_closed)
		add_closing(text, index,
			    store_node(index->store, store_other_end(index->store, opening)),
			    CLOSING_FOLDED);
	else
		text_add(text, " {");
}

static void add_loss(struct text *text, const struct node *node)
{
	const struct loss *loss = node_data(node);

	text_add_loss(text, &(struct event){ .time = node->time,
					     .cpu = node->cpu,
					     .lane = loss->lane,
					     .lost = loss->count,
					     .lost_until = loss->until });
	text_add(text, " at ");
	text_add_timestamp(text, node->time, 0);
}

void line_add_node(struct line *line, struct index *index, u64 position, bool is_closed)
{
	const struct node *node = store_node(index->store, position);
	const struct interrupt *interrupt = node_data(node);
	struct text *text = &line->text;

	switch ((enum node_kind)node->kind) {
	case NODE_OPENING:
		add_step(line, index, node);
		add_rest_of_call(text, index, position, is_closed);
		break;
	case NODE_CLOSING:
		add_closing(text, index, node, CLOSING_ALONE);
		break;
	case NODE_SINGLE:
		add_step(line, index, node);
		break;
	case NODE_HEADING:
		add_heading(text, index, position);
		break;
	case NODE_PAUSE:
		text_add_char(text, '[');
		text_add_pause(text, node_data(node));
		text_add_char(text, ']');
		break;
	case NODE_INTERRUPT:
		text_add_colour(text, COLOUR_FAINT);
		text_addf(text, "[%s]", context_name(interrupt->context));
		text_add_colour(text, COLOUR_NORMAL);
		break;
	case NODE_LOSS:
		add_loss(text, node);
		break;
	case NODE_OUTPUT:
		text_add(text, node_data(node));
		break;
	}
}

static void add_run_functions(struct text *text, struct index *index, const struct run *run)
{
	u64 position = run->first;

	for (unsigned int i = 0; i < run->period; i++) {
		while (store_node(index->store, position)->kind == NODE_INTERRUPT)
			position++;
		text_add(text, i ? ", " : "");
		text_add(text, store_node(index->store, position)->site->function->label);
		position = store_other_end(index->store, position) + 1;
	}
}

void line_add_run(struct line *line, struct index *index, const struct run *run)
{
	struct text *text = &line->text;

	text_add_colour(text, COLOUR_HEADING);
	text_addf(text, "%llu calls", run->calls);
	text_add_colour(text, COLOUR_NORMAL);
	text_add(text, " of ");
	line->spare = text->length;
	add_run_functions(text, index, run);
	line->spare_end = text->length;
	text_add(text, run->period > 1 ? " in turn" : "");
	if (run->error) {
		text_add(text, ", each = ");
		text_add_colour(text, COLOUR_TROUBLE);
		text_addf(text, "-%s", errno_name(-run->error));
		text_add_colour(text, COLOUR_NORMAL);
	}
	if (run->interrupts) {
		text_add_colour(text, COLOUR_FAINT);
		text_addf(text, "  [%u interrupt%s between]", run->interrupts,
			  plural(run->interrupts));
		text_add_colour(text, COLOUR_NORMAL);
	}
}
