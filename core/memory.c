// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/memory.h"
#include "core/strings.h"
#include "core/variables.h"

static u8 *within(const struct fbt_area *area, u64 offset, u64 size)
{
	return area->base && offset <= area->size && size <= area->size - offset ?
		       area->base + offset :
		       NULL;
}

/* Returns NULL unless all of it is in the area. */
static u8 *locate(const struct fbt_memory *memory, enum fbtrace_area area, u64 place, u64 size)
{
	const struct fbt_area *globals = &memory->areas[FBTRACE_AREA_GLOBALS];
	const struct fbt_area *scratch = &memory->areas[FBTRACE_AREA_SCRATCH];

	if (area != FBTRACE_AREA_POINTER)
		return within(&memory->areas[area], place, size);
	return within(scratch, place - (unsigned long)scratch->base, size) ?:
		       within(globals, place - (unsigned long)globals->base, size);
}

/* Only these are done in one step. A locked access across two cache lines would trap. */
static unsigned int whole_size(const u8 *place, unsigned int size)
{
	return (unsigned long)place & (size - 1) ? 0 : size;
}

static u64 get(const u8 *place, unsigned int size)
{
	u64 value = 0;

	switch (whole_size(place, size)) {
	case sizeof(u64):
		return READ_ONCE(*(const u64 *)place);
	case sizeof(u32):
		return READ_ONCE(*(const u32 *)place);
	case sizeof(u16):
		return READ_ONCE(*(const u16 *)place);
	default:
		while (size--)
			value = value << 8 | READ_ONCE(place[size]);
		return value;
	}
}

static void set(u8 *place, unsigned int size, u64 value)
{
	switch (whole_size(place, size)) {
	case sizeof(u64):
		WRITE_ONCE(*(u64 *)place, value);
		break;
	case sizeof(u32):
		WRITE_ONCE(*(u32 *)place, value);
		break;
	case sizeof(u16):
		WRITE_ONCE(*(u16 *)place, value);
		break;
	default:
		for (; size--; place++, value >>= 8)
			WRITE_ONCE(*place, value);
	}
}

static u64 increase(u8 *place, unsigned int size, u64 amount)
{
	u64 old;

	switch (whole_size(place, size)) {
	case sizeof(u64):
		return fbt_fetch_add((u64 *)place, amount);
	case sizeof(u32):
		return fbt_fetch_add((u32 *)place, (u32)amount);
	case sizeof(u16):
		return fbt_fetch_add((u16 *)place, (u16)amount);
	case sizeof(u8):
		return fbt_fetch_add(place, (u8)amount);
	default:
		old = get(place, size);
		set(place, size, old + amount);
		return old;
	}
}

/* By way of the scratch, so that a source that cannot be read leaves the place as it was. */
static enum fbtrace_fault copy(struct fbt_machine *machine, u8 *place, const u64 *source, u32 size,
			       bool is_string)
{
	char *room = fbt_scratch_room(&machine->memory, size);
	int length = size;

	if (!room)
		return FBTRACE_FAULT_NO_SCRATCH;
	if (!fbt_afford(&machine->memory, size))
		return FBTRACE_FAULT_TOO_MUCH_WORK;
	if (is_string)
		length = fbt_read_string(source, room, size);
	else if (size && !fbt_firing_read(room, source[0], size))
		length = -1;
	machine->fault_address = source[0];
	if (length < 0)
		return FBTRACE_FAULT_ADDRESS;
	/* A pointer may lead into the room itself. */
	__builtin_memmove(place, room, length);
	__builtin_memset(place + length, 0, size - length);
	return FBTRACE_FAULT_NONE;
}

static noinline enum fbtrace_fault use_place(struct fbt_machine *machine,
					     const struct fbtrace_insn *insn)
{
	enum fbtrace_area area = FBTRACE_ACCESS_AREA(insn->b);
	u64 *dst = &machine->registers[insn->dst], offset = machine->registers[insn->a] + insn->imm;
	u64 size = insn->op == FBTRACE_OP_COPY	      ? dst[1] :
		   insn->op == FBTRACE_OP_COPY_STRING ? dst[2] :
							FBTRACE_ACCESS_SIZE(insn->b);
	u8 *place = locate(&machine->memory, area, offset, size);

	if (!place && area == FBTRACE_AREA_FOUND && !machine->memory.areas[area].base) {
		if (insn->op == FBTRACE_OP_ADDRESS)
			*dst = (unsigned long)machine->memory.zeroes;
		else if (insn->op == FBTRACE_OP_GET || insn->op == FBTRACE_OP_INCREASE)
			*dst = 0;
		return FBTRACE_FAULT_NONE;
	}
	if (!place) {
		machine->fault_address = offset;
		return area == FBTRACE_AREA_POINTER ? FBTRACE_FAULT_ADDRESS : FBTRACE_FAULT_BOUNDS;
	}

	if (insn->op == FBTRACE_OP_GET)
		*dst = get(place, size);
	else if (insn->op == FBTRACE_OP_SET)
		set(place, size, *dst);
	else if (insn->op == FBTRACE_OP_INCREASE)
		*dst = increase(place, size, *dst);
	else if (insn->op == FBTRACE_OP_ADDRESS)
		*dst = (unsigned long)place;
	else
		return copy(machine, place, dst, size, insn->op == FBTRACE_OP_COPY_STRING);
	return FBTRACE_FAULT_NONE;
}

/* The most words that one of a variable's keys can take: a length, and then the bytes. */
#define MAX_KEY_WORDS (1 + FBTRACE_MAX_STRING / sizeof(u64))

/* Adds them to the key, in the room of the scratch. */
static enum fbtrace_fault add_keys(struct fbt_machine *machine, const struct fbtrace_insn *insn,
				   u64 *key, unsigned int *words)
{
	u32 strings = FBTRACE_DYNAMIC_STRINGS(insn->imm), i;
	const u64 *next = &machine->registers[insn->a];

	for (i = 0; i < insn->dst; i++, strings >>= 1) {
		char *bytes = (char *)&key[*words + 1];
		int length;

		if (!fbt_scratch_room(&machine->memory,
				      (*words + (strings & 1 ? MAX_KEY_WORDS : 1)) * sizeof(u64)))
			return FBTRACE_FAULT_NO_SCRATCH;
		if (!(strings & 1)) {
			key[(*words)++] = *next++;
			continue;
		}
		machine->fault_address = next[0];
		length = fbt_read_string(next, bytes, FBTRACE_MAX_STRING);
		if (length < 0)
			return FBTRACE_FAULT_ADDRESS;
		if (!fbt_afford(&machine->memory, length))
			return FBTRACE_FAULT_TOO_MUCH_WORK;
		key[*words] = length;
		while (length % sizeof(u64))
			bytes[length++] = '\0';
		*words += 1 + length / sizeof(u64);
		next += 2;
	}
	return FBTRACE_FAULT_NONE;
}

static inline void set_found(struct fbt_firing *firing, struct fbt_memory *memory,
			     struct fbt_variable *variable, bool creates)
{
	memory->areas[FBTRACE_AREA_FOUND] = (struct fbt_area){};
	if (variable)
		memory->areas[FBTRACE_AREA_FOUND] =
			(struct fbt_area){ (u8 *)fbt_value_of(variable),
					   variable->value_words * sizeof(u64) };
	else if (creates)
		fbt_firing_fault(firing, FBTRACE_FAULT_NO_VARIABLE);
}

static noinline enum fbtrace_fault look_up_own(struct fbt_firing *firing,
					       struct fbt_machine *machine,
					       const struct fbtrace_insn *insn)
{
	struct fbt_memory *memory = fbt_memory_of(firing, machine);
	bool creates = insn->b & FBTRACE_FIND_CREATES;

	if (!memory->variables)
		return FBTRACE_FAULT_NO_SCRATCH;
	memory->own = fbt_task_variable(memory->variables, FBTRACE_DYNAMIC_TASK, memory->task,
					creates ? FBTRACE_DYNAMIC_WORDS(insn->imm) : 0);
	memory->has_claimed_own = creates;
	set_found(firing, memory, memory->own, creates);
	return FBTRACE_FAULT_NONE;
}

/* Most clauses that use it do so several times. */
enum fbtrace_fault fbt_memory_find_own(struct fbt_firing *firing, struct fbt_machine *machine,
				       const struct fbtrace_insn *insn)
{
	struct fbt_memory *memory = &machine->memory;

	if (!machine->has_memory || !memory->own ||
	    (insn->b & FBTRACE_FIND_CREATES && !memory->has_claimed_own))
		return look_up_own(firing, machine, insn);
	set_found(firing, memory, memory->own, false);
	return FBTRACE_FAULT_NONE;
}

static noinline enum fbtrace_fault find(struct fbt_firing *firing, struct fbt_machine *machine,
					const struct fbtrace_insn *insn)
{
	struct fbt_memory *memory = &machine->memory;
	u64 *key = (u64 *)fbt_scratch_room(memory, 3 * sizeof(u64));
	bool creates = insn->b & FBTRACE_FIND_CREATES, is_ownerless = false;
	struct fbt_variable *variable = NULL;
	enum fbtrace_fault fault;
	unsigned int words = 1;

	if (!key || !memory->variables)
		return FBTRACE_FAULT_NO_SCRATCH;
	key[0] = FBTRACE_DYNAMIC_ID(insn->imm);
	if (insn->b & FBTRACE_FIND_IN_TASK) {
		key[0] |= FBT_KEY_IS_OWNED;
		key[words++] = memory->task;
		key[words] = fbt_task_serial(memory->variables, memory->task, creates);
		is_ownerless = !key[words++];
	}
	fault = add_keys(machine, insn, key, &words);
	if (fault)
		return fault;

	if (!is_ownerless)
		variable = creates ? fbt_variable_claim(memory->variables, key, words,
							FBTRACE_DYNAMIC_WORDS(insn->imm)) :
				     fbt_variable_find(memory->variables, key, words);
	set_found(firing, memory, variable, creates);
	return FBTRACE_FAULT_NONE;
}

static noinline enum fbtrace_fault clear_locals(struct fbt_memory *memory, u32 size)
{
	u8 *locals = within(&memory->areas[FBTRACE_AREA_SCRATCH], 0, size);

	if (!locals)
		return FBTRACE_FAULT_NO_SCRATCH;
	if (!fbt_afford(memory, size))
		return FBTRACE_FAULT_TOO_MUCH_WORK;
	__builtin_memset(locals, 0, size);
	memory->scratch_used = 0;
	memory->rest_of_tokens = NULL;
	fbt_scratch_keep(memory, size);
	return FBTRACE_FAULT_NONE;
}

enum fbtrace_fault fbt_memory_step(struct fbt_firing *firing, struct fbt_machine *machine,
				   const struct fbtrace_insn *insn)
{
	struct fbt_memory *memory = fbt_memory_of(firing, machine);

	if (insn->op == FBTRACE_OP_FIND)
		return insn->dst ? find(firing, machine, insn) :
				   fbt_memory_find_own(firing, machine, insn);
	if (insn->op == FBTRACE_OP_LOCALS)
		return clear_locals(memory, insn->imm);
	return use_place(machine, insn);
}
