// SPDX-License-Identifier: GPL-2.0
/* Control flow within functions, weighted by the counts of branch probes. */
#include "export/dot.h"
#include "export/escape.h"
#include "view/blocks.h"
#include "view/branch_choice.h"
#include "view/words.h"

/* Of a block's instructions. Graphviz refuses a string of over 16 KiB. */
#define MAX_LINES 24
#define MAX_LINE_LENGTH 100

struct drawing {
	struct text *text;
	struct flow flow;
	size_t number;
	u64 most_runs;
};

static double heat(const struct drawing *drawing, u64 count)
{
	return count < drawing->most_runs ? (double)count / (double)drawing->most_runs : count != 0;
}

static void add_name(const struct drawing *drawing, const struct block *block)
{
	text_addf(drawing->text, "b%zu_%td", drawing->number, block - drawing->flow.blocks);
}

static void add_line(const struct drawing *drawing, const struct instruction *instruction)
{
	struct text line = {}, printable = {};

	text_add_instruction(&line, &drawing->flow, instruction);
	if (instruction->branch && !instruction->branch->engine)
		text_addf(&line, "  [not counted: %s]", skip_name(instruction->branch->skip));
	/* The cut may be within a character. */
	text_add_printable(&printable, line.data,
			   line.length < MAX_LINE_LENGTH ? line.length : MAX_LINE_LENGTH);
	text_add_dot(drawing->text, text_string(&printable));
	text_add(drawing->text, "\\l");
	text_free(&printable);
	text_free(&line);
}

static void add_block(const struct drawing *drawing, const struct block *block)
{
	struct text *text = drawing->text;

	text_add(text, "\t\t");
	add_name(drawing, block);
	text_add(text, " [label=\"");
	text_add_offset(text, block->first->offset);
	text_add(text, block->is_cold ? " (cold): " : ": ");
	if (block->runs == UNKNOWN_COUNT)
		text_add(text, "runs unknown\\l");
	else if (block->runs)
		text_addf(text, "%llu run%s\\l", block->runs, plural(block->runs));
	else
		text_add(text, "never ran\\l");
	for (const struct instruction *at = block->first; at <= block->last; at++) {
		if (at - block->first < MAX_LINES || at == block->last)
			add_line(drawing, at);
		else if (at - block->first == MAX_LINES)
			text_add(text, "...\\l");
	}

	text_addf(text, "\", offset=%d", block->first->offset);
	if (block->runs == UNKNOWN_COUNT)
		text_add(text, ", fillcolor=white");
	else if (block->runs)
		text_addf(text, ", runs=%llu, fillcolor=\"0.07 %.2f 1\"", block->runs,
			  0.06 + 0.7 * heat(drawing, block->runs));
	else
		text_add(text, ", runs=0, fillcolor=gray95, color=gray60, fontcolor=gray45");
	text_add(text, "];\n");
}

static void add_way(const struct drawing *drawing, const struct block *from, const struct way *way)
{
	struct text *text = drawing->text;

	if (!way->to)
		return;
	text_add(text, "\t\t");
	add_name(drawing, from);
	text_add(text, " -> ");
	add_name(drawing, way->to);
	text_addf(text, " [arrowhead=%s", way == &from->ways[WAY_ONWARD] ? "empty" : "normal");
	if (way->count == UNKNOWN_COUNT)
		text_add(text, ", label=\" ?\", style=dashed];\n");
	else
		text_addf(text, ", label=\" %llu\", count=%llu, penwidth=%.1f%s];\n", way->count,
			  way->count, 1 + 5 * heat(drawing, way->count),
			  way->count ? "" : ", color=gray75");
}

static void add_ways(const struct drawing *drawing, const struct block *from)
{
	const struct branch *branch = from->last->branch;

	add_way(drawing, from, &from->ways[WAY_TAKEN]);
	add_way(drawing, from, &from->ways[WAY_ONWARD]);
	if (!branch)
		return;
	vec_for_each(target, &branch->targets.list) {
		const struct instruction *to = flow_indirect_target(&drawing->flow, branch, target);

		if (to)
			add_way(drawing, from, &(struct way){ to->block, target->count });
	}
}

static void add_flow(struct sink *out, struct drawing drawing)
{
	flow_for_each_block(block, &drawing.flow) {
		if (block->runs != UNKNOWN_COUNT && block->runs > drawing.most_runs)
			drawing.most_runs = block->runs;
	}
	text_addf(drawing.text, "\tsubgraph cluster_%zu {\n\t\tlabel=\"", drawing.number);
	text_add_dot(drawing.text, drawing.flow.probe->function->label);
	text_add(drawing.text, "\";\n\t\tfontname=Helvetica;\n\t\tcolor=gray60;\n"
			       "\t\tnode [style=filled, fontname=Courier, fontsize=9];\n");
	flow_for_each_block(block, &drawing.flow) {
		add_block(&drawing, block);
		sink_flush_if_long(out);
	}
	flow_for_each_block(block, &drawing.flow) {
		add_ways(&drawing, block);
		sink_flush_if_long(out);
	}
	text_add(drawing.text, "\t}\n");
	flow_free(&drawing.flow);
}

void dot_add_flows(struct sink *out, struct trace *trace)
{
	struct branch_choice choice = branch_choice_make(trace);
	size_t number = 0, left_out = choice.idle.count + choice.blind.count;

	vec_for_each(probe, &choice.shown)
		add_flow(out, (struct drawing){ .text = &out->text,
						.flow = flow_build(trace, *probe),
						.number = number++ });
	if (left_out)
		note("left out the control flow of %zu function%s in which no counted site ran; -f draws one",
		     left_out, plural(left_out));
	branch_choice_free(&choice);
}
