// SPDX-License-Identifier: GPL-2.0
/* Goes by .eh_frame, and by frame pointers through code that has none, as a JIT compiler's. */
#include <dwarf.h>

#include "process/unwind.h"

#define MAX_OPERANDS 16

/* As DWARF numbers them. */
enum {
	RBX = 3,
	RBP = 6,
	RSP = 7,
	R12 = 12,
	RIP = RETURN_ADDRESS_COLUMN
};

#define CALLEE_SAVED (1U << RBX | 1U << RBP | 0xfU << R12)

struct registers {
	u64 values[FBTRACE_SAMPLE_REGISTERS];
	u32 known; /* a bit for each */
	bool was_interrupted; /* so RIP is no return address */
};

struct evaluation {
	const struct fbtrace_field *sample;
	const struct registers *registers;
	u64 cfa;
	u64 operands[MAX_OPERANDS];
	size_t count;
	bool is_value; /* and not the address of one */
};

enum outcome {
	FOUND_CALLER,
	OUTERMOST,
	STUCK
};

static bool read_word(const struct fbtrace_field *field, u64 addr, u64 *word)
{
	const struct fbtrace_sample *sample = (const void *)field->data;
	const u8 *copy = (const u8 *)sample->words, *end = (const u8 *)sample + field->size;

	if (sample->size >= sizeof(*word) && addr - sample->start <= sample->size - sizeof(*word)) {
		memcpy(word, copy + (addr - sample->start), sizeof(*word));
		return true;
	}
	for (const struct fbtrace_link *link = (const void *)(copy + sample->size);
	     (const u8 *)(link + 1) <= end; link++) {
		if (addr == link->addr || addr == link->addr + sizeof(*word)) {
			*word = link->words[addr != link->addr];
			return true;
		}
	}
	return false;
}

static bool push(struct evaluation *state, u64 value)
{
	if (state->count == MAX_OPERANDS)
		return false;
	state->operands[state->count++] = value;
	return true;
}

static bool push_register(struct evaluation *state, u64 number, u64 offset)
{
	return number < FBTRACE_SAMPLE_REGISTERS && state->registers->known & 1U << number &&
	       push(state, state->registers->values[number] + offset);
}

static bool combine(struct evaluation *state, u8 atom)
{
	u64 *left, right;

	if (state->count < 2)
		return false;
	right = state->operands[--state->count];
	left = &state->operands[state->count - 1];
	if (atom == DW_OP_plus)
		*left += right;
	else if (atom == DW_OP_and)
		*left &= right;
	else if (atom == DW_OP_shl)
		*left <<= right % 64;
	else if (atom == DW_OP_ge)
		*left = (s64)*left >= (s64)right;
	else
		return false;
	return true;
}

/* Knows what compilers, linkers and signal frames use. */
static bool operate(struct evaluation *state, const Dwarf_Op *op)
{
	u64 *top = state->count ? &state->operands[state->count - 1] : NULL;

	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(state, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push(state, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(state, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(state, op->number, op->number2);
	case DW_OP_regx:
		state->is_value = true;
		return push_register(state, op->number, 0);
	case DW_OP_call_frame_cfa:
		return push(state, state->cfa);
	case DW_OP_stack_value:
		state->is_value = true;
		return true;
	case DW_OP_plus_uconst:
		return push(state, op->number) && combine(state, DW_OP_plus);
	case DW_OP_deref:
		return top && read_word(state->sample, *top, top);
	default:
		return combine(state, op->atom);
	}
}

static bool evaluate(struct evaluation *state, const struct rule *rule, u64 *result)
{
	state->count = 0;
	state->is_value = false;
	for (size_t i = 0; i < rule->count; i++) {
		if (!operate(state, &rule->ops[i]))
			return false;
	}
	*result = state->count ? state->operands[state->count - 1] : 0;
	return state->count;
}

static enum outcome follow_rules(const struct fbtrace_field *sample,
				 const struct frame_rules *rules, const struct registers *own,
				 struct registers *caller)
{
	const struct rule *rule = rules->registers;
	struct evaluation state;

	state.sample = sample;
	state.registers = own;
	state.cfa = 0;
	if (!(rules->ruled & 1U << RIP))
		return OUTERMOST;
	if (!evaluate(&state, &rules->cfa, &state.cfa))
		return STUCK;
	*caller = *own;
	caller->known &= CALLEE_SAVED & ~rules->ruled;
	caller->was_interrupted = rules->is_signal;

	for (u32 rest = rules->ruled; rest; rest &= rest - 1) {
		u64 *value = &caller->values[__builtin_ctz(rest)];

		if (evaluate(&state, rule++, value) &&
		    (state.is_value || read_word(sample, *value, value)))
			caller->known |= rest & -rest;
	}
	caller->values[RSP] = state.cfa;
	caller->known |= 1U << RSP;
	return caller->known & 1U << RIP ? FOUND_CALLER : STUCK;
}

static enum outcome follow_frame_pointer(const struct fbtrace_field *sample,
					 const struct registers *own, struct registers *caller)
{
	u64 frame = own->values[RBP];

	*caller = (struct registers){ .values[RSP] = frame + 2 * sizeof(u64),
				      .known = 1U << RBP | 1U << RSP | 1U << RIP };
	if (!(own->known & 1U << RBP))
		return STUCK;
	if (!frame)
		return OUTERMOST;
	return frame >= own->values[RSP] && read_word(sample, frame, &caller->values[RBP]) &&
			       read_word(sample, frame + sizeof(u64), &caller->values[RIP]) ?
		       FOUND_CALLER :
		       STUCK;
}

size_t unwind_sample(const struct unwinding *unwinding, u64 *addresses, size_t capacity,
		     bool *is_cut)
{
	const struct fbtrace_sample *sample = (const void *)unwinding->sample->data;
	struct registers own = { .known = ~0U, .was_interrupted = true }, caller;
	enum outcome outcome = FOUND_CALLER;
	size_t count = 0;

	memcpy(own.values, sample->registers, sizeof(own.values));
	for (; outcome == FOUND_CALLER && count < capacity; own = caller) {
		struct user_code code = user_symbols_code(unwinding->symbols, unwinding->pid,
							  unwinding->time,
							  own.values[RIP] - !own.was_interrupted);

		/* What is not code was no return address. */
		if (count && !code.file)
			break;
		addresses[count++] = own.values[RIP];
		outcome = code.rules ? follow_rules(unwinding->sample, code.rules, &own, &caller) :
				       follow_frame_pointer(unwinding->sample, &own, &caller);
	}
	*is_cut = outcome != OUTERMOST;
	return count;
}
