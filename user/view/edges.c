// SPDX-License-Identifier: GPL-2.0
/* Branch counts beside each function's code, and then the calls from each call site. */
#include "base/json.h"
#include "base/terminal.h"
#include "view/blocks.h"
#include "view/branch_choice.h"
#include "view/call_edges.h"
#include "view/file_line.h"
#include "view/view.h"
#include "view/words.h"

#define COUNT_WIDTH 11
#define CODE_WIDTH 36
#define MAX_IDLE_NAMES 8

struct page {
	struct trace *trace;
	struct line_table *lines;
	struct text out;
	bool has_section;
	int offset_width;
	struct text line; /* of the source, as last shown */
};

static void begin_section(struct page *page)
{
	if (page->has_section)
		text_add_char(&page->out, '\n');
	page->has_section = true;
}

static void add_column(struct text *text, const char *word)
{
	text_addf(text, " %*s", COUNT_WIDTH, word);
}

static void add_count(struct text *text, u64 count)
{
	if (count == UNKNOWN_COUNT)
		add_column(text, "?");
	else
		text_addf(text, " %*llu", COUNT_WIDTH, count);
}

static void pad_from(struct text *text, size_t start, size_t width)
{
	if (text->length - start < width)
		text_add_spaces(text, width - (text->length - start));
}

static void add_site_counts(struct text *text, const struct branch_probe *probe,
			    const struct branch *branch)
{
	bool counted = branch_is_counted(probe, branch);

	if (branch)
		add_count(text, counted ? branch->count.taken : UNKNOWN_COUNT);
	else
		add_column(text, "");
	if (branch && branch->kind == FBTRACE_INNER_CONDITIONAL)
		add_count(text, counted ? branch->count.not_taken : UNKNOWN_COUNT);
	else
		add_column(text, "");
}

static void add_reason(struct text *text, const struct branch *branch)
{
	char mark[128];

	if (!branch || branch->engine)
		return;
	snprintf(mark, sizeof(mark), "not counted: %s", skip_text(branch->skip));
	text_add_mark(text, mark);
}

static struct site site_at(const struct flow *flow, s32 offset)
{
	return (struct site){ .function = flow->probe->function, .offset = offset };
}

/* Only where it changes. @start is where the instruction's text begins. */
static void add_file_line(struct page *page, struct site site, size_t start)
{
	struct text line = {};

	if (text_add_file_line(&line, page->lines, &site) &&
	    strcmp(text_string(&line), text_string(&page->line)) != 0) {
		pad_from(&page->out, start, CODE_WIDTH);
		text_add(&page->out, text_string(&line));
	}
	text_free(&page->line);
	page->line = line;
}

static void add_target(struct page *page, u64 count, const char *name)
{
	add_column(&page->out, "");
	add_count(&page->out, count);
	text_add_spaces(&page->out, COUNT_WIDTH + page->offset_width + 7);
	text_add(&page->out, "to ");
	text_add_printable(&page->out, name, strlen(name));
	text_add_char(&page->out, '\n');
}

static void add_targets(struct page *page, const struct branch *branch)
{
	if (!branch || !branch->targets.list.count)
		return;
	vec_for_each(target, &branch->targets.list)
		add_target(page, target->count, target->name);
	if (branch_count_elsewhere(branch))
		add_target(page, branch_count_elsewhere(branch), "places that were not kept");
}

static void add_block(struct page *page, const struct flow *flow, const struct block *block)
{
	struct text *text = &page->out;

	page->line.length = 0;
	for (const struct instruction *at = block->first; at <= block->last; at++) {
		size_t start;

		if (!block->runs)
			text_add_colour(text, COLOUR_FAINT);
		if (at == block->first && block->runs)
			add_count(text, block->runs);
		else
			add_column(text, at == block->first ? "never" : "");
		add_site_counts(text, flow->probe, at->branch);
		text_add(text, "  ");
		start = text->length;
		text_add_offset(text, at->offset);
		pad_from(text, start, page->offset_width + 2);
		start = text->length;
		text_add_instruction(text, flow, at);
		add_file_line(page, site_at(flow, at->offset), start);
		if (!block->runs)
			text_add_colour(text, COLOUR_NORMAL);
		add_reason(text, at->branch);
		text_add_char(text, '\n');
		add_targets(page, at->branch);
		text_flush_if_long(text, stdout);
	}
}

static void add_title(struct text *text, const struct flow *flow)
{
	size_t sites = flow->probe->branches.count, skipped = 0, traps = 0, never = 0;

	vec_for_each(branch, &flow->probe->branches) {
		skipped += !branch->engine;
		traps += branch->engine && branch->engine != FBTRACE_ENGINE_JUMP;
	}
	flow_for_each_block(block, flow)
		never += !block->runs;
	text_add_colour(text, COLOUR_HEADING);
	text_add(text, flow->probe->function->label);
	text_add_colour(text, COLOUR_NORMAL);
	text_addf(text, ": %zu site%s, %zu by jump, %zu by trap", sites, plural(sites),
		  sites - skipped - traps, traps);
	if (skipped)
		text_addf(text, ", %zu not counted", skipped);
	if (!flow->probe->has_counts)
		text_add(text, "; no counts were saved");
	else if (sites > skipped)
		text_addf(text, "; %zu of %zu block%s never ran", never, flow->nr_blocks,
			  plural(flow->nr_blocks));
	text_add_char(text, '\n');
}

static int offset_width(const struct flow *flow)
{
	u64 bits = 0xfff;

	vec_for_each(instruction, &flow->instructions)
		bits |= llabs(instruction->offset);
	return snprintf(NULL, 0, "+%#llx", bits);
}

static void add_function(struct page *page, const struct branch_probe *probe)
{
	struct flow flow = flow_build(page->trace, probe);
	struct text *text = &page->out;

	begin_section(page);
	add_title(text, &flow);
	page->offset_width = offset_width(&flow);
	text_addf(text, " %*s %*s %*s  %-*s  instruction\n", COUNT_WIDTH, "runs", COUNT_WIDTH,
		  "taken", COUNT_WIDTH, "not taken", page->offset_width, "offset");
	flow_for_each_block(block, &flow) {
		if (block != flow.blocks)
			text_add(text, block->is_cold && block->first->starts_part ?
					       "\n  cold part:\n" :
					       "\n");
		add_block(page, &flow, block);
	}
	vec_for_each(branch, &probe->branches) {
		if (flow_find(&flow, branch->offset))
			continue;
		add_column(text, "");
		add_site_counts(text, probe, branch);
		text_add(text, "  ");
		text_add_offset(text, branch->offset);
		text_add_mark(text, "outside the code in the trace");
		text_add_char(text, '\n');
	}
	flow_free(&flow);
}

static void add_uncounted(struct text *text, const struct branch_probe *probe)
{
	bool any = false;

	vec_for_each(branch, &probe->branches) {
		if (branch->engine)
			continue;
		if (any)
			text_add(text, ", ");
		else
			text_addf(text, "  not counted in %s: ", probe->function->label);
		any = true;
		text_add_offset(text, branch->offset);
		text_addf(text, " (%s)", skip_name(branch->skip));
	}
	if (any)
		text_add_char(text, '\n');
	text_flush_if_long(text, stdout);
}

static void sum_up(struct page *page, const char *what, const branch_probe_list *probes)
{
	size_t count = probes->count;
	struct text *text = &page->out;

	if (!count)
		return;
	begin_section(page);
	text_addf(text, "%s in %zu function%s: ", what, count, plural(count));
	for (size_t i = 0; i < count && i < MAX_IDLE_NAMES; i++)
		text_addf(text, "%s%s", i ? ", " : "", probes->items[i]->function->label);
	text_add(text, count > MAX_IDLE_NAMES ? ", ...\n" : "\n");
	vec_for_each(probe, probes)
		add_uncounted(text, *probe);
}

static void add_functions(struct page *page, const struct branch_choice *choice)
{
	vec_for_each(probe, &choice->shown)
		add_function(page, *probe);
	sum_up(page, "No counted site ran", &choice->idle);
	sum_up(page, "There was nothing to count", &choice->blind);
	if (choice->shown.count < choice->kept.count)
		text_add(&page->out, "-f FUNCTION shows the code of one.\n");
}

static void json_count(struct text *text, const char *key, bool counted, u64 count)
{
	json_key(text, key);
	if (counted)
		text_add_unsigned(text, count);
	else
		text_add(text, "null");
}

static void json_targets(struct text *text, const struct branch *branch)
{
	json_key(text, "targets");
	text_add_char(text, '[');
	vec_for_each(target, &branch->targets.list) {
		if (target != branch->targets.list.items)
			text_add_char(text, ',');
		json_begin(text);
		json_string(text, "to", target->name);
		json_unsigned(text, "count", target->count);
		text_add_char(text, '}');
	}
	text_add_char(text, ']');
}

static void json_site(struct page *page, const struct flow *flow, const struct branch *branch)
{
	const struct instruction *instruction = flow_find(flow, branch->offset);
	bool counted = branch_is_counted(flow->probe, branch);
	struct site site = site_at(flow, branch->offset);
	struct text *text = &page->out, words = {};

	json_begin(text);
	json_string(text, "kind", site_kind_name(branch->kind));
	json_function(text, site.function);
	json_signed(text, "offset", branch->offset);
	json_address(text, "addr", site.function->addr + branch->offset);
	json_count(text, "taken", counted, branch->count.taken);
	json_count(text, "not_taken", counted, branch->count.not_taken);
	json_string(text, "engine", branch->engine ? engine_name(branch->engine) : "none");
	if (!counted)
		json_string(text, "reason", branch->engine ? "not-saved" : skip_name(branch->skip));
	if (flow_target(flow, branch))
		json_signed(text, "target", flow_target(flow, branch)->offset);
	if (branch->target) {
		text_add_destination(&words, flow, branch);
		json_string(text, "destination", text_string(&words));
	}
	if (counted && site.function->provider == FBTRACE_PROVIDER_USER &&
	    (branch->kind == FBTRACE_INNER_JUMP_INDIRECT ||
	     branch->kind == FBTRACE_INNER_CALL_INDIRECT))
		json_targets(text, branch);
	if (instruction) {
		words.length = 0;
		text_add_instruction(&words, flow, instruction);
		json_string(text, "code", text_string(&words));
		json_signed(text, "block", instruction->block->first->offset);
		json_bool(text, "cold", instruction->block->is_cold);
	}
	json_file_line(text, page->lines, &site);
	json_end_line(text);
	text_flush_if_long(text, stdout);
	text_free(&words);
}

static void json_functions(struct page *page, const struct branch_choice *choice)
{
	vec_for_each(probe, &choice->kept) {
		struct flow flow = flow_build(page->trace, *probe);

		vec_for_each(branch, &(*probe)->branches)
			json_site(page, &flow, branch);
		flow_free(&flow);
	}
}

static void add_call_edge(struct text *text, const struct call_edge *edge)
{
	add_count(text, edge->calls);
	text_add(text, "  ");
	text_add_printable(text, edge->site, strlen(edge->site));
	text_addf(text, " -> %s%s\n", edge->ends.callee->label,
		  edge->is_tail ? "  (tail call)" : "");
}

static void json_call_edge(struct text *text, const struct call_edge *edge)
{
	json_begin(text);
	json_string(text, "kind", "caller");
	json_function(text, edge->ends.callee);
	json_key(text, "caller");
	text_add_json(text, edge->site, edge->caller_length);
	if (edge->is_tail)
		json_bool(text, "tail", true);
	else
		json_string(text, "call_site", edge->site);
	json_unsigned(text, "calls", edge->calls);
	json_end_line(text);
}

static void add_call_edges(struct page *page, const struct call_edges *edges, bool json)
{
	if (edges->list.count && !json) {
		begin_section(page);
		add_column(&page->out, "calls");
		text_add(&page->out, "  call site -> function\n");
	}
	vec_for_each(edge, &edges->list) {
		(json ? json_call_edge : add_call_edge)(&page->out, *edge);
		text_flush_if_long(&page->out, stdout);
	}
}

static void show(struct page *page, const struct branch_choice *choice,
		 const struct call_edges *edges, bool json)
{
	(json ? json_functions : add_functions)(page, choice);
	add_call_edges(page, edges, json);
	text_flush(&page->out, stdout);
	text_free(&page->out);
	text_free(&page->line);
}

void view_edges(struct trace *trace, struct line_table *lines, bool json)
{
	struct page page = { .trace = trace, .lines = lines };
	struct call_edges edges = { .trace = trace };
	struct branch_choice choice = branch_choice_make(trace);

	call_edges_gather(&edges);
	if (edges.lost)
		warning("%s lost %llu event%s, so call sites may have made more calls than are shown",
			trace->name, edges.lost, plural(edges.lost));
	if (!choice.kept.count && !edges.list.count)
		note("%s has no edges%s; they come from FUNCTION:branch, and from entries recorded without --no-args",
		     trace->name, trace->filter ? " that the filter keeps" : "");

	output_begin();
	show(&page, &choice, &edges, json);
	branch_choice_free(&choice);
	call_edges_free(&edges);
}

void view_branch_counts(struct trace *trace, bool json)
{
	struct page page = { .trace = trace, .lines = line_table_open(trace, NULL, 0) };
	struct branch_choice choice = branch_choice_make(trace);

	show(&page, &choice, &(struct call_edges){}, json);
	branch_choice_free(&choice);
	line_table_close(page.lines);
}
