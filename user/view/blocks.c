// SPDX-License-Identifier: GPL-2.0
/*
 * The probe's list of sites says where control may turn; the disassembler adds
 * only the returns. A block ran as often as the first counted site in it. One
 * that has none ran as often as control came to it, if every way there is known.
 */
#include <stdint.h>

#include "view/blocks.h"
#include "view/field.h"
#include "view/words.h"

/* Half a megabyte of code, which is several times any function of a kernel. */
#define MAX_INSTRUCTIONS 131072

static bool is_jump(const struct branch *branch)
{
	return branch && branch->kind >= FBTRACE_INNER_CONDITIONAL &&
	       branch->kind <= FBTRACE_INNER_JUMP_INDIRECT;
}

static s64 target_offset(const struct flow *flow, const struct branch *branch)
{
	return (s64)(branch->target - flow->probe->function->addr);
}

struct instruction *flow_find(const struct flow *flow, s64 offset)
{
	return map_get(&flow->by_offset, offset);
}

struct instruction *flow_target(const struct flow *flow, const struct branch *branch)
{
	return branch->target ? flow_find(flow, target_offset(flow, branch)) : NULL;
}

struct instruction *flow_indirect_target(const struct flow *flow, const struct branch *branch,
					 const struct branch_target *target)
{
	return is_jump(branch) ? flow_find(flow, target->offset) : NULL;
}

/* No instruction may run into a site, so a byte that the disassembler lacks spoils little. */
static size_t room_at(const struct map *sites, s64 offset, size_t left)
{
	const size_t longest = 15;
	size_t room = 1;

	while (room < left && room < longest && !map_get(sites, offset + room))
		room++;
	return room;
}

static void decode_part(struct flow *flow, const struct code_part *part, const struct map *sites)
{
	for (s64 at = 0; at < part->size && part->offset + at <= INT32_MAX &&
			 flow->instructions.count < MAX_INSTRUCTIONS;) {
		struct instruction *instruction = vec_add(&flow->instructions);
		s64 offset = part->offset + at;

		*instruction = (struct instruction){
			.offset = (s32)offset,
			.code = disassemble(part->bytes + at,
					    room_at(sites, offset, part->size - at),
					    flow->probe->function->addr + offset),
			.branch = map_get(sites, offset),
			.starts_part = !at,
		};
		at += instruction->code.length;
	}
}

static void decode(struct flow *flow)
{
	struct map sites = {};

	vec_for_each(branch, &flow->probe->branches)
		map_set(&sites, (s64)branch->offset, branch);
	vec_for_each(part, &flow->probe->parts)
		decode_part(flow, part, &sites);
	map_free(&sites);

	vec_for_each(instruction, &flow->instructions)
		map_set(&flow->by_offset, (s64)instruction->offset, instruction);
	vec_for_each(branch, &flow->probe->branches) {
		if (is_jump(branch) && flow_target(flow, branch))
			flow_target(flow, branch)->is_target = true;
		vec_for_each(target, &branch->targets.list) {
			if (flow_indirect_target(flow, branch, target))
				flow_indirect_target(flow, branch, target)->is_target = true;
		}
	}
}

/* A jump that is no site goes to the return thunk. */
static bool goes_on(const struct instruction *instruction)
{
	if (instruction->branch)
		return !is_jump(instruction->branch) ||
		       instruction->branch->kind == FBTRACE_INNER_CONDITIONAL;
	return instruction->code.class != CODE_RETURN && instruction->code.class != CODE_JUMP;
}

static void split(struct flow *flow)
{
	struct block *block = NULL;
	bool reached = false;
	size_t parts = 0;

	flow->blocks = xzalloc((flow->instructions.count + 1) * sizeof(*flow->blocks));
	vec_for_each(instruction, &flow->instructions) {
		bool leads = instruction->starts_part || instruction->is_target;

		parts += instruction->starts_part;
		if (!reached && !leads && !instruction->branch &&
		    instruction->code.class == CODE_FILLER)
			continue;
		if (!reached || leads || is_jump(block->last->branch)) {
			if (reached && !instruction->starts_part)
				block->ways[WAY_ONWARD].to = block + 1;
			block = &flow->blocks[flow->nr_blocks++];
			block->first = instruction;
			block->is_cold = parts > 1;
		}
		block->last = instruction;
		instruction->block = block;
		reached = goes_on(instruction);
	}
}

static void link_blocks(struct flow *flow)
{
	flow_for_each_block(block, flow) {
		const struct branch *branch = block->last->branch;

		if (is_jump(branch) && flow_target(flow, branch))
			block->ways[WAY_TAKEN].to = flow_target(flow, branch)->block;
		for (struct way *way = block->ways; way < block->ways + WAYS; way++) {
			way->count = UNKNOWN_COUNT;
			if (way->to)
				way->to->unsettled = ++way->to->ways_in;
		}
		block->runs = UNKNOWN_COUNT;
	}
}

static u64 add_counts(u64 a, u64 b)
{
	return a > UNKNOWN_COUNT - b ? UNKNOWN_COUNT : a + b;
}

static u64 site_runs(const struct branch *branch)
{
	return add_counts(branch->count.taken, branch->count.not_taken);
}

static void count_ways_out(const struct flow *flow, struct block *block)
{
	const struct branch *last = block->last->branch;
	u64 passed = block->runs;

	for (const struct instruction *at = block->first; at <= block->last; at++) {
		if (branch_is_counted(flow->probe, at->branch))
			passed = site_runs(at->branch);
		else if (at->code.class == CODE_UNDECODABLE && passed)
			passed = UNKNOWN_COUNT;
	}
	if (!last || last->kind != FBTRACE_INNER_CONDITIONAL || !passed) {
		block->ways[WAY_TAKEN].count = block->ways[WAY_ONWARD].count = passed;
	} else if (branch_is_counted(flow->probe, last)) {
		block->ways[WAY_TAKEN].count = last->count.taken;
		block->ways[WAY_ONWARD].count = last->count.not_taken;
	}
}

static u64 own_count(const struct flow *flow, const struct block *block)
{
	for (const struct instruction *at = block->first; at <= block->last; at++) {
		if (branch_is_counted(flow->probe, at->branch))
			return site_runs(at->branch);
	}
	return UNKNOWN_COUNT;
}

/* An indirect jump is a tail call, unless some code has no other way in: then it may lead anywhere. */
static bool may_have_jump_table(const struct flow *flow)
{
	bool has_orphan = false, jumps = false;

	flow_for_each_block(block, flow) {
		const struct branch *branch = block->last->branch;

		has_orphan |= block != flow->blocks && !block->ways_in;
		jumps |=
			branch && branch->kind == FBTRACE_INNER_JUMP_INDIRECT &&
			branch->skip != FBTRACE_SKIP_STATIC_CALL &&
			(!branch_is_counted(flow->probe, branch) || branch_count_elsewhere(branch));
	}
	return has_orphan && jumps;
}

static void add_indirect_inflow(struct flow *flow)
{
	vec_for_each(branch, &flow->probe->branches) {
		vec_for_each(target, &branch->targets.list) {
			const struct instruction *to = flow_indirect_target(flow, branch, target);

			if (to)
				to->block->inflow = add_counts(to->block->inflow, target->count);
		}
	}
}

static void count_blocks(struct flow *flow)
{
	bool trusts_inflow = !may_have_jump_table(flow);
	VEC(struct block *) known = {};

	add_indirect_inflow(flow);
	flow_for_each_block(block, flow) {
		block->runs = own_count(flow, block);
		if (block->runs == UNKNOWN_COUNT && trusts_inflow && block->inflow &&
		    !block->ways_in && block != flow->blocks)
			block->runs = block->inflow;
		if (block->runs != UNKNOWN_COUNT)
			*vec_add(&known) = block;
	}
	while (known.count) {
		struct block *block = known.items[--known.count];

		count_ways_out(flow, block);
		for (struct way *way = block->ways; way < block->ways + WAYS; way++) {
			struct block *to = way->to;

			/* The first block is entered by calls too. */
			if (!trusts_inflow || !to || to == flow->blocks ||
			    to->runs != UNKNOWN_COUNT)
				continue;
			to->inflow = add_counts(to->inflow, way->count);
			if (!--to->unsettled && to->inflow != UNKNOWN_COUNT) {
				to->runs = to->inflow;
				*vec_add(&known) = to;
			}
		}
	}
	free(known.items);
}

struct flow flow_build(struct trace *trace, const struct branch_probe *probe)
{
	struct flow flow = { .trace = trace, .probe = probe };

	decode(&flow);
	split(&flow);
	link_blocks(&flow);
	count_blocks(&flow);
	return flow;
}

void flow_free(struct flow *flow)
{
	free(flow->instructions.items);
	free(flow->blocks);
	map_free(&flow->by_offset);
}

void text_add_destination(struct text *text, const struct flow *flow, const struct branch *branch)
{
	const struct name *name = name_at((struct moment){ flow->trace, LATEST },
					  (struct place){ .addr = branch->target });
	const struct instruction *target = flow_target(flow, branch);

	if (target) {
		text_add(text, flow->probe->function->name);
		if (target->offset)
			text_add_offset(text, target->offset);
	} else if (branch->destination) {
		text_add(text, branch->destination);
	} else if (name) {
		const char *plus = strrchr(name->text, '+');

		text_add(text, name->text);
		if (plus && !strcmp(plus, "+0x0"))
			text->length -= strlen(plus);
	} else {
		text_add_hex(text, branch->target);
	}
}

static void add_target(struct text *text, const struct flow *flow, const struct branch *branch)
{
	struct text name = {};

	if (is_jump(branch) && flow_target(flow, branch)) {
		text_add_offset(text, flow_target(flow, branch)->offset);
		return;
	}
	text_add_destination(&name, flow, branch);
	text_add_printable(text, name.data, name.length);
	text_free(&name);
}

void text_add_instruction(struct text *text, const struct flow *flow,
			  const struct instruction *instruction)
{
	const struct branch *branch = instruction->branch;
	const char *code = instruction->code.text, *operand = strrchr(code, ' ');
	bool is_direct = operand && !strncmp(operand, " 0x", 3) && !strchr(operand, '(');

	if (!branch) {
		text_add(text,
			 instruction->code.class == CODE_JUMP && !flow->probe->function->provider ?
				 "jmp <return thunk>" :
				 code);
	} else if (is_direct && instruction->code.class != CODE_UNDECODABLE) {
		text_add_bytes(text, code, operand + 1 - code);
		if (branch->target)
			add_target(text, flow, branch);
		else
			text_add(text, branch->skip == FBTRACE_SKIP_STATIC_CALL ?
					       "<static call>" :
					       "<indirect thunk>");
	} else if (branch->target && instruction->code.class == CODE_FILLER) {
		text_add(text, "nop, or jmp ");
		add_target(text, flow, branch);
	} else {
		text_add(text, code);
	}
}
