// SPDX-License-Identifier: GPL-2.0
/*
 * LLVM's sample profile, as text, from the counts of branch probes. A line of source has the
 * count of its busiest instruction, and lines go by their distance from the function's first.
 */
#include "export/export.h"
#include "trace/line_table.h"
#include "view/blocks.h"
#include "view/branch_choice.h"

/* A function, a line in it, a function that was inlined there, or one that the line has called. */
struct node {
	enum {
		LINE,
		INLINED,
		CALLEE
	} kind;
	u32 line, discriminator;
	char *name;
	u64 count;
	VEC(struct node *) children;
};

static struct node *child_of(struct node *parent, struct node wanted)
{
	struct node *child;

	vec_for_each(entry, &parent->children) {
		child = *entry;
		if (child->kind == wanted.kind && child->line == wanted.line &&
		    child->discriminator == wanted.discriminator &&
		    !strcmp(child->name, wanted.name))
			return child;
	}
	child = *vec_add(&parent->children) = xzalloc(sizeof(*child));
	*child = wanted;
	child->name = xstrdup(wanted.name);
	return child;
}

/* The format has no quoting. */
static bool is_plain_name(const char *name, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (name[i] <= ' ' || name[i] == ':' || name[i] == 0x7f)
			return false;
	}
	return length && !strchr("#[!0123456789", *name);
}

static void add_callee(struct node *line, const struct flow *flow, const char *place, u64 count)
{
	const char *plus = strrchr(place, '+');
	size_t length = plus && !strcmp(plus, "+0x0") ? (size_t)(plus - place) : strlen(place);
	const struct function *probed = map_get_name(&flow->trace->catalog.by_label, place, length);
	char *symbol = probed ? xstrdup(probed->symbol) : xstrndup(place, length);

	if (count && is_plain_name(symbol, strlen(symbol)) && !strchr(symbol, '+'))
		child_of(line, (struct node){ CALLEE, .name = symbol })->count += count;
	free(symbol);
}

static void add_callees(struct node *line, const struct flow *flow, const struct branch *branch)
{
	if (!branch || !branch->engine || branch->kind == FBTRACE_INNER_CONDITIONAL ||
	    (branch->kind == FBTRACE_INNER_JUMP && flow_target(flow, branch)))
		return;
	if (branch->destination)
		add_callee(line, flow, branch->destination, branch->count.taken);
	vec_for_each(target, &branch->targets.list)
		add_callee(line, flow, target->name, target->count);
}

/* LLVM packs three numbers into a discriminator, and a profile goes by the first. */
static u32 base_of(u32 discriminator)
{
	if (discriminator & 1)
		return 0;
	return (discriminator >> 1 & 0x1f) |
	       (discriminator & 0x40 ? discriminator >> 2 & 0xfe0 : 0);
}

static void add_instruction(struct node *node, struct line_table *lines, const struct flow *flow,
			    const struct instruction *instruction)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t count = line_table_frames(lines, flow->probe->function, instruction->offset, frames);

	for (size_t i = 0; i < count; i++) {
		bool is_last = i + 1 == count;

		if (!is_last &&
		    !is_plain_name(frames[i + 1].function, strlen(frames[i + 1].function)))
			return;
		node = child_of(node,
				(struct node){ is_last ? LINE : INLINED,
					       (frames[i].line - frames[i].first_line) & 0xffff,
					       base_of(frames[i].discriminator),
					       is_last ? "" : (char *)frames[i + 1].function });
	}
	if (!count)
		return;
	node->count = node->count > instruction->block->runs ? node->count :
							       instruction->block->runs;
	add_callees(node, flow, instruction->branch);
}

static u64 total_of(const struct node *node)
{
	u64 total = 0;

	vec_for_each(child, &node->children)
		total += (*child)->kind == LINE ? (*child)->count : total_of(*child);
	return total;
}

static int by_place(const void *a, const void *b)
{
	const struct node *x = *(struct node *const *)a, *y = *(struct node *const *)b;

	return (int)(x->kind - y->kind)				  ?:
		       (int)(x->line - y->line)			  ?:
		       (int)(x->discriminator - y->discriminator) ?:
								    strcmp(x->name, y->name);
}

static void write_body(struct text *text, struct node *function, size_t depth)
{
	vec_sort(&function->children, by_place);
	vec_for_each(entry, &function->children) {
		struct node *node = *entry;

		text_add_spaces(text, depth);
		text_addf(text, node->discriminator ? "%u.%u: " : "%u: ", node->line,
			  node->discriminator);
		if (node->kind == INLINED) {
			text_addf(text, "%s:%llu\n", node->name, total_of(node));
			write_body(text, node, depth + 1);
			continue;
		}
		text_add_unsigned(text, node->count);
		vec_for_each(callee, &node->children)
			text_addf(text, " %s:%llu", (*callee)->name, (*callee)->count);
		text_add_char(text, '\n');
	}
}

static void free_children(struct node *node)
{
	vec_for_each(child, &node->children) {
		free_children(*child);
		free((*child)->name);
	}
	vec_free_all(&node->children);
}

/* Returns false if none of its lines is known. */
static bool write_function(struct export_job *job, struct line_table *lines,
			   const struct branch_probe *probe)
{
	const char *symbol = probe->function->symbol;
	struct flow flow = flow_build(job->trace, probe);
	struct node root = {};
	bool any;

	vec_for_each(instruction, &flow.instructions) {
		if (instruction->block && instruction->block->runs != UNKNOWN_COUNT)
			add_instruction(&root, lines, &flow, instruction);
	}
	any = root.children.count && is_plain_name(symbol, strlen(symbol));
	if (any) {
		text_addf(&job->out.text, "%s:%llu:%llu\n", symbol, total_of(&root),
			  flow.blocks->runs == UNKNOWN_COUNT ? 0 : flow.blocks->runs);
		write_body(&job->out.text, &root, 1);
		sink_flush_if_long(&job->out);
	}
	free_children(&root);
	flow_free(&flow);
	return any;
}

static int write_samples(struct export_job *job)
{
	struct line_table *lines = line_table_open(job->trace, NULL, 0);
	struct branch_choice choice = branch_choice_make(job->trace);
	size_t count = choice.shown.count, written = 0;

	vec_for_each(probe, &choice.shown)
		written += write_function(job, lines, *probe);
	branch_choice_free(&choice);
	line_table_close(lines);
	if (!count)
		return fail("%s has no branch that ran; record with -p 'user:*:branch'",
			    job->trace->name);
	if (!written)
		return fail(
			"no source lines were found; the program must be built with -g, and still be where it ran");
	if (written < count)
		note("left out %zu of %zu functions, which have no source lines", count - written,
		     count);
	return 0;
}

const struct export_format export_samples = {
	.name = "llvm-sample",
	.write = write_samples,
};
