// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/machine.h"
#include "core/strings.h"

static inline enum fbtrace_fault put_integer(struct fbt_machine *machine, u64 value, u8 flags,
					     u16 size)
{
	struct fbtrace_field *field =
		fbt_field_start(machine, FBTRACE_FIELD_INTEGER, sizeof(value));

	if (!field)
		return FBTRACE_FAULT_OUTPUT_FULL;
	field->flags = flags;
	field->index = size;
	field->data[0] = value;
	fbt_field_finish(machine, field, sizeof(value));
	return FBTRACE_FAULT_NONE;
}

static enum fbtrace_fault put_operand(struct fbt_firing *firing, struct fbt_machine *machine,
				      const u64 *string, u32 limit)
{
	const struct fbtrace_field *field =
		fbt_put_string(machine, FBTRACE_FIELD_STRING, string[0], string[1], limit);

	/* The action goes on, so that the gap in its output shows. */
	if (field && field->flags & FBTRACE_FIELD_UNREADABLE)
		fbt_firing_fault(firing, FBTRACE_FAULT_ADDRESS);
	return field ? FBTRACE_FAULT_NONE : FBTRACE_FAULT_OUTPUT_FULL;
}

static enum fbtrace_fault put_text(struct fbt_machine *machine, const char *text, u64 bound)
{
	struct fbtrace_field *field;
	u32 length = 0, i;

	while (length < bound && text[length])
		length++;
	field = fbt_field_start(machine, FBTRACE_FIELD_STRING, length);
	if (!field)
		return FBTRACE_FAULT_OUTPUT_FULL;
	for (i = 0; i < length; i++)
		((char *)field->data)[i] = text[i];
	fbt_field_finish(machine, field, length);
	return FBTRACE_FAULT_NONE;
}

/* The power of two at or below the value's magnitude, with its sign. */
static u64 quantize(__int128 value)
{
	u64 magnitude = (u64)(value < 0 ? -value : value);
	u64 power = magnitude ? 1ULL << (63 - __builtin_clzll(magnitude)) : 0;

	return value < 0 ? -power : power;
}

enum fbtrace_fault fbt_put_update(struct fbt_machine *machine, unsigned int words,
				  enum fbtrace_aggregation function, __int128 value)
{
	struct fbtrace_field *field =
		fbt_field_start(machine, FBTRACE_FIELD_UPDATE, sizeof(struct fbtrace_update));

	if (!field)
		return FBTRACE_FAULT_OUTPUT_FULL;
	field->flags = value < 0 ? FBTRACE_FIELD_SIGNED : 0;
	field->index = words;
	*(struct fbtrace_update *)field->data = (struct fbtrace_update){ (u64)value, function };
	fbt_field_finish(machine, field, sizeof(struct fbtrace_update));
	return FBTRACE_FAULT_NONE;
}

static enum fbtrace_fault aggregate(struct fbt_firing *firing, struct fbt_machine *machine,
				    enum fbtrace_aggregation function, __int128 value)
{
	enum fbtrace_fault fault;

	if (function == FBTRACE_AGGREGATE_QUANTIZE &&
	    put_integer(machine, quantize(value), value < 0 ? FBTRACE_FIELD_SIGNED : 0,
			sizeof(u64)))
		return FBTRACE_FAULT_OUTPUT_FULL;
	if (machine->holds) {
		fault = fbt_put_update(machine, machine->length - machine->mark, function, value);
		machine->mark = fault ? machine->mark : machine->length;
		return fault;
	}
	fault = fbt_firing_aggregate(firing, machine, machine->length - machine->mark, function,
				     value);
	machine->length = machine->mark;
	return fault;
}

void fbt_machine_release(struct fbt_firing *firing, struct fbt_machine *machine)
{
	u32 at = 0, end = machine->length, next;

	for (machine->length = 0; at < end; at = next) {
		const struct fbtrace_field *field = (const void *)&machine->output[at];
		const struct fbtrace_update *update = (const void *)field->data;
		u32 key = machine->length - field->index;
		enum fbtrace_fault fault = FBTRACE_FAULT_NONE;

		next = at + FBTRACE_FIELD_WORDS(field->size);
		if (field->kind != FBTRACE_FIELD_UPDATE) {
			while (at < next)
				machine->output[machine->length++] = machine->output[at++];
			continue;
		}
		if (firing)
			fault = fbt_firing_aggregate(
				firing, machine, field->index, update->function,
				fbtrace_widen(update->value, field->flags & FBTRACE_FIELD_SIGNED));
		if (fault)
			fbt_firing_fault(firing, fault);
		machine->length = key;
	}
}

/* Dividing the lowest number by -1 would trap, so work on the magnitudes. */
static u64 divide(unsigned int op, u64 a, u64 b)
{
	bool is_signed = op == FBTRACE_OP_DIVIDE_SIGNED || op == FBTRACE_OP_REMAINDER_SIGNED;
	bool a_negative = is_signed && (s64)a < 0, b_negative = is_signed && (s64)b < 0;
	u64 x = a_negative ? -a : a, y = b_negative ? -b : b;

	if (op == FBTRACE_OP_DIVIDE || op == FBTRACE_OP_DIVIDE_SIGNED)
		return a_negative != b_negative ? -(x / y) : x / y;
	return a_negative ? -(x % y) : x % y;
}

static enum fbtrace_fault calculate(unsigned int op, u64 a, u64 b, u64 *result)
{
	switch (op) {
	case FBTRACE_OP_ADD:
		*result = a + b;
		break;
	case FBTRACE_OP_SUBTRACT:
		*result = a - b;
		break;
	case FBTRACE_OP_MULTIPLY:
		*result = a * b;
		break;
	case FBTRACE_OP_AND:
		*result = a & b;
		break;
	case FBTRACE_OP_OR:
		*result = a | b;
		break;
	case FBTRACE_OP_XOR:
		*result = a ^ b;
		break;
	case FBTRACE_OP_SHIFT_LEFT:
		*result = a << b % 64;
		break;
	case FBTRACE_OP_SHIFT_RIGHT:
		*result = a >> b % 64;
		break;
	case FBTRACE_OP_SHIFT_RIGHT_SIGNED:
		*result = (s64)a >> b % 64;
		break;
	case FBTRACE_OP_EQUAL:
		*result = a == b;
		break;
	case FBTRACE_OP_NOT_EQUAL:
		*result = a != b;
		break;
	case FBTRACE_OP_LESS:
		*result = a < b;
		break;
	case FBTRACE_OP_LESS_SIGNED:
		*result = (s64)a < (s64)b;
		break;
	case FBTRACE_OP_LESS_EQUAL:
		*result = a <= b;
		break;
	case FBTRACE_OP_LESS_EQUAL_SIGNED:
		*result = (s64)a <= (s64)b;
		break;
	default:
		if (!b)
			return FBTRACE_FAULT_DIVISION;
		*result = divide(op, a, b);
	}
	return FBTRACE_FAULT_NONE;
}

/* Runs an instruction that does not change the flow. */
static enum fbtrace_fault step(struct fbt_firing *firing, struct fbt_machine *machine,
			       const struct fbtrace_insn *insn)
{
	u64 *dst = &machine->registers[insn->dst], a = machine->registers[insn->a], loaded = 0;
	const char *name;

	switch (insn->op) {
	case FBTRACE_OP_RECORD:
		machine->record = true;
		break;
	case FBTRACE_OP_SNAPSHOT:
		machine->snapshot = true;
		break;
	case FBTRACE_OP_EXIT:
		machine->exit_status = machine->exits ? machine->exit_status : (u8)a;
		machine->exits = true;
		break;
	case FBTRACE_OP_CONSTANT:
		*dst = (s64)insn->imm;
		break;
	case FBTRACE_OP_CONSTANT_HIGH:
		*dst = (u32)*dst | (u64)insn->imm << 32;
		break;
	case FBTRACE_OP_VARIABLE:
		return fbt_firing_variable(firing, insn->imm, dst);
	case FBTRACE_OP_ARGUMENT:
		return fbt_firing_argument(firing, insn->imm, dst);
	case FBTRACE_OP_LOAD:
		if (!fbt_firing_read(&loaded, a + insn->imm, insn->b))
			return FBTRACE_FAULT_ADDRESS;
		*dst = loaded;
		break;
	case FBTRACE_OP_EXTRACT:
		*dst = a << (64 - insn->b - insn->imm) >> (64 - insn->imm);
		break;
	case FBTRACE_OP_EXTRACT_SIGNED:
		*dst = (s64)(a << (64 - insn->b - insn->imm)) >> (64 - insn->imm);
		break;
	case FBTRACE_OP_ADD ... FBTRACE_OP_LESS_EQUAL_SIGNED:
		return calculate(insn->op, a, machine->registers[insn->b], dst);
	case FBTRACE_OP_PUT_INTEGER:
		return put_integer(machine, a, insn->b, insn->imm);
	case FBTRACE_OP_LITERAL:
		dst[0] = (unsigned long)fbt_firing_literal(firing, insn->imm);
		dst[1] = FBTRACE_MAX_STRING;
		break;
	case FBTRACE_OP_NAME:
		dst[0] = (unsigned long)fbt_firing_name(firing, insn->imm, &dst[1]);
		break;
	case FBTRACE_OP_SAME_STRINGS:
		return fbt_same_strings(&machine->registers[insn->a], &machine->registers[insn->b],
					dst);
	case FBTRACE_OP_PUT_STRING:
		return put_operand(firing, machine, &machine->registers[insn->a], insn->imm);
	case FBTRACE_OP_PUT_LITERAL:
		return put_text(machine, fbt_firing_literal(firing, insn->imm), FBTRACE_MAX_STRING);
	case FBTRACE_OP_PUT_NAME:
		name = fbt_firing_name(firing, insn->imm, &loaded);
		return put_text(machine, name, loaded);
	case FBTRACE_OP_AGGREGATE:
		return aggregate(firing, machine, insn->b, fbtrace_widen(a, insn->imm));
	default:
		return fbt_firing_put(firing, machine, insn);
	}
	return FBTRACE_FAULT_NONE;
}

/* Depends on the code alone. Returns the last instruction to skip, or NULL to end the run. */
static const struct fbtrace_insn *end_of_action(const struct fbtrace_insn *start,
						const struct fbtrace_insn *insn)
{
	const struct fbtrace_insn *action = insn;

	while (action > start && action->op != FBTRACE_OP_ACTION)
		action--;
	if (action->op != FBTRACE_OP_ACTION || action + action->imm < insn)
		return NULL;
	return action + action->imm;
}

void fbt_machine_run(struct fbt_firing *firing, struct fbt_machine *machine,
		     const struct fbtrace_insn *start)
{
	const struct fbtrace_insn *insn = start;

	machine->mark = machine->length;
	for (;; insn++) {
		if (insn->op > FBTRACE_OP_JUMP_IF_ZERO) {
			enum fbtrace_fault fault = step(firing, machine, insn);

			if (!fault)
				continue;
			fbt_firing_fault(firing, fault);
			machine->length = machine->mark;
			insn = end_of_action(start, insn);
			if (!insn)
				return;
		} else if (insn->op == FBTRACE_OP_END) {
			return;
		} else if (insn->op == FBTRACE_OP_ACTION) {
			machine->mark = machine->length;
		} else if (insn->op == FBTRACE_OP_JUMP || !machine->registers[insn->a]) {
			insn += insn->imm;
		}
	}
}
