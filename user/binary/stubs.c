// SPDX-License-Identifier: GPL-2.0
#include "binary/stubs.h"
#include "binary/counters.h"
#include "lib/sled_bytes.h"

#define CALL 0xe8
#define JUMP 0xe9
#define SHORT_JUMP 0xeb
#define SHORT_JUMP_IF 0x70
#define NOP 0x90
/* What the reg field of its ModRM byte makes of the opcode 0xff. */
#define OPERATION_MASK (7 << 3)
#define OPERATION_JUMP (4 << 3)
#define OPERATION_PUSH (6 << 3)
#define NOTRACK_PREFIX 0x3e
#define BND_PREFIX 0xf2

struct assembler {
	struct stubs *stubs;
	const struct plan *plan;
	const struct move *moves; /* of the function at hand */
	const struct spot *spots;
	u32 nr_moves, nr_spots;
	struct map by_address;
	u32 *copies; /* where branches to each of those go */
	bool is_unwinder, is_final;
};

#define PUT(a, ...)                                                    \
	text_add_bytes(&(a)->stubs->code, (const u8[]){ __VA_ARGS__ }, \
		       sizeof((const u8[]){ __VA_ARGS__ }))

static u32 here(const struct assembler *a)
{
	return a->stubs->code.length;
}

static void put_word(struct assembler *a, u32 word)
{
	text_add_bytes(&a->stubs->code, &word, sizeof(word));
}

static u32 offset_in_code(const struct assembler *a, u64 addr)
{
	return addr - a->plan->survey->binary->code_start;
}

static void note_origin(struct assembler *a, u64 addr)
{
	origins_add(&a->stubs->origins, here(a), offset_in_code(a, addr));
}

static void note_push(struct assembler *a, int bytes)
{
	origins_push(&a->stubs->origins, here(a), bytes);
}

/* These two end an instruction. */
static void put_distance_in_stubs(struct assembler *a, u32 offset)
{
	put_word(a, offset - (here(a) + sizeof(u32)));
}

static void put_distance(struct assembler *a, u64 addr)
{
	*vec_add(&a->stubs->distances) = here(a);
	put_distance_in_stubs(a, addr);
}

static void put_branch_target(struct assembler *a, u64 addr)
{
	const struct move *move = map_get(&a->by_address, addr);

	if (!move || move->is_in_call) {
		put_distance(a, addr);
		return;
	}
	if (a->is_final && a->copies[move - a->moves] <= here(a))
		*vec_add(&a->stubs->loops) = (struct loop){ addr, here(a), a->is_unwinder };
	put_distance_in_stubs(a, a->copies[move - a->moves]);
}

static void put_stack_move(struct assembler *a, s32 distance)
{
	PUT(a, 0x48, 0x8d, 0xa4, 0x24); /* lea distance(%rsp), %rsp */
	put_word(a, distance);
	note_push(a, -distance);
}

/* Returns where its ModRM byte has gone. */
static u8 *put_copy(struct assembler *a, const struct insn *insn, u32 skipped)
{
	u32 start = here(a) - skipped, distance;

	text_add_bytes(&a->stubs->code, binary_code(a->plan->survey->binary, insn->addr) + skipped,
		       insn->length - skipped);
	if (insn->relative_at) {
		distance = insn->target - here(a);
		memcpy(a->stubs->code.data + start + insn->relative_at, &distance,
		       sizeof(distance));
		*vec_add(&a->stubs->distances) = start + insn->relative_at;
	}
	return (u8 *)a->stubs->code.data + start + insn->modrm_at;
}

/* Does something else with the operand of an indirect branch. */
static void put_as(struct assembler *a, const struct insn *insn, u8 operation)
{
	const u8 *bytes = binary_code(a->plan->survey->binary, insn->addr);
	u32 skipped = 0;
	u8 *modrm;

	while (operation == OPERATION_PUSH &&
	       (bytes[skipped] == NOTRACK_PREFIX || bytes[skipped] == BND_PREFIX))
		skipped++;
	modrm = put_copy(a, insn, skipped);
	*modrm = (*modrm & ~OPERATION_MASK) | operation;
	if (operation == OPERATION_PUSH)
		note_push(a, sizeof(u64));
}

/* The target, or any word, has been pushed. */
static void put_trampoline_call(struct assembler *a, u32 tag, u8 trampoline, u64 site)
{
	PUT(a, 0x68); /* push $tag */
	put_word(a, tag);
	note_push(a, sizeof(u64));
	PUT(a, 0xff, 0x15); /* call *trampoline(%rip) */
	put_distance_in_stubs(a, trampoline * sizeof(u64));
	if (trampoline == AGENT_SLOW || trampoline == AGENT_COUNT_TARGET) {
		PUT(a, 0x0f, 0x1f, 0x05); /* nopl site(%rip) */
		put_distance(a, site);
	}
	put_stack_move(a, AGENT_STUB_FRAME);
}

static void put_event(struct assembler *a, const struct spot *spot, const struct insn *insn)
{
	bool has_target = spot->kind == SPOT_TAIL_SLOT || spot->kind == SPOT_TAIL_INDIRECT;
	bool chains = spot->kind == SPOT_TAIL && plan_sees_return(a->plan, spot->target);

	put_stack_move(a, has_target ? -AGENT_RED_ZONE : (s32)sizeof(u64) - AGENT_STUB_FRAME);
	if (spot->kind == SPOT_TAIL_INDIRECT) {
		put_as(a, insn, OPERATION_PUSH);
	} else if (has_target) {
		PUT(a, 0xff, 0x35); /* push target(%rip) */
		put_distance(a, spot->target);
		note_push(a, sizeof(u64));
	}
	if (spot->kind == SPOT_TAIL_IMPORT && a->is_final)
		*vec_add(&a->stubs->imports) =
			(struct import){ xstrdup(spot->import), here(a) + 1 };
	put_trampoline_call(a, spot->tag | (chains ? AGENT_CHAINS : 0), spot->trampoline,
			    spot->shown_addr);
}

static u32 branch_number(const struct assembler *a, const struct move *move)
{
	return a->plan->branch_base + move->branch - 1;
}

static void put_counter(struct assembler *a, const struct move *move, bool is_taken)
{
	const struct insn *insn = &move->insn;

	if (move->branch)
		counter_assemble(&a->stubs->code, &a->stubs->origins, a->plan->survey,
				 2 * branch_number(a, move) + !is_taken,
				 insn->kind != INSN_CONDITIONAL ? insn->addr :
				 is_taken			? insn->target :
								  insn_end(insn));
}

/* A call is about to overwrite the word below the stack pointer, so its operand can go there first. */
static void put_count_of_target(struct assembler *a, const struct move *move)
{
	if (move->insn.uses_sp) {
		put_as(a, &move->insn, OPERATION_PUSH);
		put_stack_move(a, (s32)sizeof(u64) - AGENT_RED_ZONE);
		PUT(a, 0xff, 0x74, 0x24, AGENT_RED_ZONE - sizeof(u64)); /* push 120(%rsp) */
		note_push(a, sizeof(u64));
	} else {
		put_stack_move(a, -AGENT_RED_ZONE);
		put_as(a, &move->insn, OPERATION_PUSH);
	}
	put_trampoline_call(a, FBTRACE_TAG(branch_number(a, move), 0) | AGENT_TARGET,
			    AGENT_COUNT_TARGET, move->insn.addr);
}

enum moment {
	INSTEAD, /* of the function, if the agent leaves a result */
	ON_ENTRY,
	BEFORE,
	ON_EXIT,
	AFTER
};

static enum moment moment_of(const struct spot *spot)
{
	if (spot->kind == SPOT_HOOK && FBTRACE_TAG_ID(spot->tag) == AGENT_HOOK_UNWINDER)
		return INSTEAD;
	if (spot->kind == SPOT_ENTRY)
		return ON_ENTRY;
	return spot_is_exit(spot) ? ON_EXIT : spot->comes_after ? AFTER : BEFORE;
}

static const struct spot *put_events(struct assembler *a, const struct insn *insn,
				     enum moment moment)
{
	const struct spot *last = NULL;

	for (const struct spot *spot = a->spots; spot < a->spots + a->nr_spots; spot++) {
		if (spot->addr == insn->addr && moment_of(spot) == moment)
			put_event(a, last = spot, insn);
	}
	return last;
}

/* The event is only for a branch that is taken. */
static void put_conditional(struct assembler *a, const struct move *move)
{
	const struct insn *insn = &move->insn;
	u32 start = here(a);

	PUT(a, SHORT_JUMP_IF + (insn->condition ^ 1), 0);
	put_counter(a, move, true);
	if (put_events(a, insn, ON_EXIT) || move->branch) {
		PUT(a, JUMP);
		put_branch_target(a, insn->target);
		a->stubs->code.data[start + 1] = (char)(here(a) - start - SHORT_JUMP_SIZE);
		put_counter(a, move, false);
		return;
	}
	a->stubs->code.length = start;
	PUT(a, 0x0f, 0x80 + insn->condition);
	put_branch_target(a, insn->target);
}

/* The CPU has seen the call already, with this very return address. */
static void put_call(struct assembler *a, const struct insn *insn)
{
	for (int i = 0; i < 2; i++) {
		PUT(a, 0x50); /* push %rax */
		note_push(a, sizeof(u64));
	}
	PUT(a, 0x48, 0x8d, 0x05); /* lea end(%rip), %rax */
	put_distance(a, insn_end(insn));
	PUT(a, 0x48, 0x89, 0x44, 0x24, 0x08, 0x58); /* mov %rax, 8(%rsp); pop %rax */
	note_push(a, -(int)sizeof(u64));
	if (insn->kind == INSN_CALL_INDIRECT) {
		put_as(a, insn, OPERATION_JUMP);
		return;
	}
	PUT(a, JUMP);
	put_distance(a, insn->target);
}

/* Its first two bytes are changed by one store, so they are aligned. */
static void put_sled(struct assembler *a, const struct insn *insn)
{
	if (here(a) % 2)
		PUT(a, NOP);
	text_add_bytes(&a->stubs->code, XRAY_COPY_MARK, XRAY_COPY_MARK_SIZE);
	put_copy(a, insn, 0);
}

static void put_insn(struct assembler *a, const struct move *move)
{
	const struct insn *insn = &move->insn;

	if (insn->kind == INSN_CONDITIONAL) {
		put_conditional(a, move);
		return;
	}
	if (move->branch && (insn->kind == INSN_CALL_INDIRECT ||
			     (insn->kind == INSN_JUMP_INDIRECT && !insn->uses_sp)))
		put_count_of_target(a, move);
	else
		put_counter(a, move, true);

	put_events(a, insn, ON_EXIT);
	if (move->stays) {
		PUT(a, JUMP);
		put_distance(a, insn->addr);
	} else if (insn->kind == INSN_JUMP) {
		PUT(a, JUMP);
		put_branch_target(a, insn->target);
	} else if (insn_is_call(insn)) {
		put_call(a, insn);
	} else if (insn->is_sled) {
		put_sled(a, insn);
	} else if (insn->kind != INSN_NOP) {
		put_copy(a, insn, 0);
	}
}

static struct patch *add_patch(struct assembler *a, u64 addr, u8 size)
{
	const struct binary *binary = a->plan->survey->binary;
	struct patch *patch = vec_add(&a->stubs->patches);

	*patch = (struct patch){ addr, size, .is_unwinders = a->is_unwinder };
	memcpy(patch->before, binary_code(binary, addr), size);
	memset(patch->after, NOP, size);
	return patch;
}

/* It ends the patch. */
static void add_branch_patch(struct assembler *a, u64 addr, u8 size, u8 opcode)
{
	struct patch *patch = add_patch(a, addr, size);
	u32 distance = here(a) - (addr + size);

	patch->distance_at = size - sizeof(distance);
	patch->after[patch->distance_at - 1] = opcode;
	memcpy(&patch->after[patch->distance_at], &distance, sizeof(distance));
}

static void add_patches(struct assembler *a, const struct move *head)
{
	const struct move *call = head;
	u64 addr = head->insn.addr;
	struct patch *patch;

	if (head->is_in_call) {
		while (!insn_is_call(&call->insn))
			call++;
		add_branch_patch(a, addr, insn_end(&call->insn) - addr, CALL);
		return;
	}
	add_branch_patch(a, head->hole ?: addr, JUMP_SIZE, JUMP);
	if (!head->hole)
		return;
	a->stubs->patches.items[a->stubs->patches.count - 1].hole_stub = here(a);
	patch = add_patch(a, addr, SHORT_JUMP_SIZE);
	patch->after[0] = SHORT_JUMP;
	patch->after[1] = head->hole - (addr + SHORT_JUMP_SIZE);
}

static void put_move(struct assembler *a, u32 index)
{
	const struct move *move = &a->moves[index],
			  *next = index + 1 < a->nr_moves ? move + 1 : NULL;
	const struct insn *insn = &move->insn;

	if (a->is_final && move->is_head)
		add_patches(a, move);
	else if (a->is_final && !move->stays)
		*vec_add(&a->stubs->detours) = (struct detour){ insn->addr, here(a) };
	note_origin(a, insn->addr);
	if (move->is_head && move->is_in_call) {
		note_push(a, sizeof(u64));
		put_stack_move(a, sizeof(u64));
	}
	if (put_events(a, insn, INSTEAD))
		PUT(a, 0x48, 0x85, 0xc0, 0x74, 0x01, 0xc3); /* test %rax, %rax; jz 1f; ret; 1: */
	put_events(a, insn, ON_ENTRY);
	a->copies[index] = here(a);
	put_events(a, insn, BEFORE);
	put_insn(a, move);
	note_origin(a, insn_end(insn));
	put_events(a, insn, AFTER);
	if (!insn_goes_on(insn) || insn_is_call(insn) ||
	    (next && next->insn.addr == insn_end(insn) && !(next->is_head && next->is_in_call)))
		return;
	PUT(a, JUMP);
	put_distance(a, insn_end(insn));
}

/* The first pass finds where the copies lie, for the branches of the second. */
static void put_function(struct assembler *a, const struct wish *wish)
{
	size_t start = here(a), nr_distances = a->stubs->distances.count,
	       nr_origins = a->stubs->origins.list.count;

	a->moves = a->plan->moves.list.items + wish->first_move;
	a->nr_moves = wish->nr_moves;
	a->spots = a->plan->spots.list.items + wish->first_spot;
	a->nr_spots = wish->nr_spots;
	a->is_unwinder = false;
	for (u32 i = 0; i < a->nr_spots; i++)
		a->is_unwinder |= moment_of(&a->spots[i]) == INSTEAD;
	a->copies = xzalloc(a->nr_moves * sizeof(u32));
	for (u32 i = 0; i < a->nr_moves; i++)
		map_set(&a->by_address, a->moves[i].insn.addr, (void *)&a->moves[i]);
	for (int is_final = false; is_final <= true; is_final++) {
		a->stubs->code.length = start;
		a->stubs->distances.count = nr_distances;
		a->stubs->origins.list.count = nr_origins;
		a->is_final = is_final;
		for (u32 i = 0; i < a->nr_moves; i++)
			put_move(a, i);
	}
	map_free(&a->by_address);
	free(a->copies);
}

/* Patches and detours both start with it. */
static int by_address(const void *a, const void *b)
{
	u64 x = *(const u64 *)a, y = *(const u64 *)b;

	return (x > y) - (x < y);
}

void stubs_assemble(struct stubs *stubs, const struct plan *plan,
		    const u64 trampolines[AGENT_TRAMPOLINES])
{
	struct assembler a = { stubs, plan };

	text_add_bytes(&stubs->code, trampolines, AGENT_TRAMPOLINES * sizeof(u64));
	vec_for_each(wish, &plan->wishes) {
		if ((*wish)->nr_moves)
			put_function(&a, *wish);
	}
	vec_sort(&stubs->patches, by_address);
	vec_sort(&stubs->detours, by_address);
}

const struct patch *stubs_patch_at(const struct stubs *stubs, u64 addr)
{
	return stubs->patches.count ? bsearch(&addr, stubs->patches.items, stubs->patches.count,
					      sizeof(struct patch), by_address) :
				      NULL;
}

const struct detour *stubs_detour_at(const struct stubs *stubs, u64 addr)
{
	return stubs->detours.count ? bsearch(&addr, stubs->detours.items, stubs->detours.count,
					      sizeof(struct detour), by_address) :
				      NULL;
}

static void add_to_word(u8 *bytes, u32 amount)
{
	u32 word;

	memcpy(&word, bytes, sizeof(word));
	word += amount;
	memcpy(bytes, &word, sizeof(word));
}

void stubs_fit(const struct stubs *stubs, u8 *code, s64 distance)
{
	memcpy(code, stubs->code.data, stubs->code.length);
	vec_for_each(at, &stubs->distances)
		add_to_word(code + *at, distance);
}

void patch_fit(const struct patch *patch, u8 *bytes, s64 distance)
{
	memcpy(bytes, patch->after, patch->size);
	if (patch->distance_at)
		add_to_word(bytes + patch->distance_at, -distance);
}

void stubs_free(struct stubs *stubs)
{
	vec_for_each(import, &stubs->imports)
		free(import->name);
	text_free(&stubs->code);
	free(stubs->distances.items);
	free(stubs->imports.items);
	free(stubs->patches.items);
	free(stubs->detours.items);
	free(stubs->loops.items);
	free(stubs->origins.list.items);
}
