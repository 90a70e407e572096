// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/machine.h"
#include "core/buckets.h"
#include "core/memory.h"
#include "core/strings.h"
#include "core/subroutines.h"

/* No fault, but an instruction that changes the flow and is too rare to test for first. */
#define DETOUR FBTRACE_FAULTS

static inline enum fbtrace_fault put_integer(struct fbt_machine *machine, u64 value, u8 flags,
					     u16 size)
{
	struct fbtrace_field *field = (struct fbtrace_field *)&machine->output[machine->length];

	if (machine->length > FBTRACE_MAX_OUTPUT_WORDS - FBTRACE_FIELD_WORDS(sizeof(value)))
		return FBTRACE_FAULT_OUTPUT_FULL;
	machine->length += FBTRACE_FIELD_WORDS(sizeof(value));
	*field = (struct fbtrace_field){ FBTRACE_FIELD_INTEGER, flags, size, sizeof(value) };
	field->data[0] = value;
	return FBTRACE_FAULT_NONE;
}

static enum fbtrace_fault put_operand(struct fbt_firing *firing, struct fbt_machine *machine,
				      const struct fbtrace_insn *insn)
{
	const u64 *string = &machine->registers[insn->a];
	const struct fbtrace_field *field =
		fbt_put_string(machine, FBTRACE_FIELD_STRING, string[0], string[1], insn->imm);

	if (!field)
		return FBTRACE_FAULT_OUTPUT_FULL;
	if (!(field->flags & FBTRACE_FIELD_UNREADABLE))
		return FBTRACE_FAULT_NONE;
	machine->fault_address = string[0];
	if (insn->b)
		return FBTRACE_FAULT_ADDRESS;
	/* The action goes on, so that the gap in its output shows. */
	fbt_firing_fault(firing, FBTRACE_FAULT_ADDRESS);
	return FBTRACE_FAULT_NONE;
}

static enum fbtrace_fault put_bytes(struct fbt_machine *machine, const u64 *bytes, u32 most)
{
	u32 size = bytes[1] < most ? bytes[1] : most;
	struct fbtrace_field *field = fbt_field_start(machine, FBTRACE_FIELD_BYTES, size);

	if (!field)
		return FBTRACE_FAULT_OUTPUT_FULL;
	machine->fault_address = bytes[0];
	if (size && !fbt_firing_read(field->data, bytes[0], size))
		return FBTRACE_FAULT_ADDRESS;
	fbt_field_finish(machine, field, size);
	return FBTRACE_FAULT_NONE;
}

static noinline enum fbtrace_fault put_text(struct fbt_machine *machine, const char *text,
					    u64 bound, u8 flags)
{
	struct fbtrace_field *field = fbt_field_start(machine, FBTRACE_FIELD_STRING, 0);
	size_t most, length;

	if (!field)
		return FBTRACE_FAULT_OUTPUT_FULL;
	most = bound < fbt_field_room(machine) ? bound : fbt_field_room(machine);
	for (length = 0; length < most && text[length]; length++)
		((char *)field->data)[length] = text[length];
	if (length == most && length < bound && text[length])
		return FBTRACE_FAULT_OUTPUT_FULL;
	field->flags = flags;
	fbt_field_finish(machine, field, length);
	return FBTRACE_FAULT_NONE;
}

static enum fbtrace_fault put_name(struct fbt_firing *firing, struct fbt_machine *machine,
				   const struct fbtrace_insn *insn)
{
	u64 bound;
	const char *name = fbt_firing_name(firing, insn->imm, &bound);

	return put_text(machine, name, bound, 0);
}

/* The commonest key of all, so it goes a word at a time. */
enum fbtrace_fault fbt_put_task_name(struct fbt_machine *machine, const char *name)
{
	struct fbtrace_field *field =
		fbt_field_start(machine, FBTRACE_FIELD_STRING, FBTRACE_TASK_NAME_SIZE);

	if (unlikely(!field))
		return put_text(machine, name, FBTRACE_TASK_NAME_SIZE, 0);
	__builtin_memcpy(field->data, name, FBTRACE_TASK_NAME_SIZE);
	fbt_field_finish(machine, field,
			 fbt_string_length((char *)field->data, FBTRACE_TASK_NAME_SIZE));
	return FBTRACE_FAULT_NONE;
}

static enum fbtrace_fault get_variable(struct fbt_firing *firing, struct fbt_machine *machine,
				       const struct fbtrace_insn *insn)
{
	return fbt_firing_variable(firing, insn->imm, &machine->registers[insn->dst]);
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

enum fbtrace_fault fbt_machine_update(struct fbt_firing *firing, struct fbt_machine *machine,
				      const struct fbtrace_insn *insn)
{
	__int128 value = fbtrace_widen(machine->registers[insn->a], insn->imm);
	enum fbtrace_aggregation function = insn->b;
	enum fbtrace_fault fault;

	if (machine->holds) {
		fault = fbt_put_update(machine, machine->length - machine->key, function, value);
		machine->key = machine->length;
		return fault;
	}
	fault = fbt_firing_aggregate(firing, machine, machine->length - machine->key, function,
				     value);
	machine->length = machine->key;
	/* It is no mistake of the program's, which goes on. */
	if (fault == FBTRACE_FAULT_TABLE_FULL) {
		fbt_firing_fault(firing, fault);
		return FBTRACE_FAULT_NONE;
	}
	return fault;
}

static enum fbtrace_fault quantize(struct fbt_firing *firing, struct fbt_machine *machine,
				   const struct fbtrace_insn *insn)
{
	u64 value = machine->registers[insn->a];
	bool is_negative = insn->imm && (s64)value < 0;
	u64 power = fbt_power_below(is_negative ? -value : value);

	if (put_integer(machine, is_negative ? -power : power,
			is_negative ? FBTRACE_FIELD_SIGNED : 0, sizeof(u64)))
		return FBTRACE_FAULT_OUTPUT_FULL;
	return fbt_firing_update(firing, machine, insn);
}

static enum fbtrace_fault aggregate(struct fbt_firing *firing, struct fbt_machine *machine,
				    const struct fbtrace_insn *insn)
{
	if (insn->b == FBTRACE_AGGREGATE_QUANTIZE)
		return quantize(firing, machine, insn);
	if (insn->b == FBTRACE_AGGREGATE_STDDEV)
		return put_integer(machine, 0, 0, sizeof(u64)) ?:
			       fbt_machine_update(firing, machine, insn);
	return fbt_firing_update(firing, machine, insn);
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
	machine->key = machine->mark = machine->length;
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

static enum fbtrace_fault compare(struct fbt_firing *firing, struct fbt_machine *machine,
				  const struct fbtrace_insn *insn)
{
	u64 *same = &machine->registers[insn->dst];
	enum fbtrace_fault fault = fbt_compare_strings(&machine->registers[insn->a],
						       &machine->registers[insn->b], same);

	*same = !*same;
	return fault;
}

/* Runs an instruction that does not change the flow. */
static enum fbtrace_fault step(struct fbt_firing *firing, struct fbt_machine *machine,
			       const struct fbtrace_insn *insn)
{
	u64 *dst = &machine->registers[insn->dst], a = machine->registers[insn->a], loaded = 0;

	switch (insn->op) {
	case FBTRACE_OP_RECORD:
		machine->record = true;
		break;
	case FBTRACE_OP_SNAPSHOT:
		machine->snapshot = true;
		break;
	case FBTRACE_OP_EXIT:
		machine->exit_status = (u8)a;
		machine->exits = true;
		break;
	case FBTRACE_OP_CONSTANT:
		*dst = (s64)insn->imm;
		break;
	case FBTRACE_OP_CONSTANT_HIGH:
		*dst = (u32)*dst | (u64)insn->imm << 32;
		break;
	case FBTRACE_OP_VARIABLE:
		return get_variable(firing, machine, insn);
	case FBTRACE_OP_ARGUMENT:
		return fbt_firing_argument(firing, insn->imm, dst);
	case FBTRACE_OP_LOAD:
		if (!fbt_firing_read(&loaded, a + insn->imm, insn->b)) {
			machine->fault_address = a + insn->imm;
			return FBTRACE_FAULT_ADDRESS;
		}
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
		return compare(firing, machine, insn);
	case FBTRACE_OP_PUT_STRING:
		return put_operand(firing, machine, insn);
	case FBTRACE_OP_PUT_LITERAL:
		return put_text(machine, fbt_firing_literal(firing, insn->imm), FBTRACE_MAX_STRING,
				FBTRACE_FIELD_LITERAL);
	case FBTRACE_OP_PUT_NAME:
		return put_name(firing, machine, insn);
	case FBTRACE_OP_AGGREGATE:
		return aggregate(firing, machine, insn);
	case FBTRACE_OP_PUT_BYTES:
		return put_bytes(machine, &machine->registers[insn->a], insn->imm);
	case FBTRACE_OP_HANDLER:
	case FBTRACE_OP_RESUME:
	case FBTRACE_OP_STOP:
		return DETOUR;
	case FBTRACE_OP_FAULT:
		dst[0] = machine->fault;
		dst[1] = machine->fault == FBTRACE_FAULT_ADDRESS ? machine->fault_address : 0;
		break;
	case FBTRACE_OP_BOUND:
		return a < (u64)insn->imm ? FBTRACE_FAULT_NONE : FBTRACE_FAULT_BOUNDS;
	case FBTRACE_OP_ADDRESS ... FBTRACE_OP_FIND:
		return fbt_memory_step(firing, machine, insn);
	case FBTRACE_OP_CALL:
		return fbt_subroutine_call(firing, machine, insn);
	case FBTRACE_OP_PUT_OUTPUT:
		machine->key = machine->length;
		return fbt_firing_put(firing, machine, insn);
	default:
		return fbt_firing_put(firing, machine, insn);
	}
	return FBTRACE_FAULT_NONE;
}

/* Those that everyday clauses have are spared the switch. */
fbt_step_fn *fbt_machine_step_for(const struct fbtrace_insn *insn)
{
	switch (insn->op) {
	case FBTRACE_OP_VARIABLE:
		return get_variable;
	case FBTRACE_OP_PUT_STRING:
		return put_operand;
	case FBTRACE_OP_PUT_NAME:
		return put_name;
	case FBTRACE_OP_SAME_STRINGS:
		return compare;
	case FBTRACE_OP_AGGREGATE:
		return insn->b < FBTRACE_AGGREGATE_QUANTIZE  ? fbt_firing_update :
		       insn->b == FBTRACE_AGGREGATE_QUANTIZE ? quantize :
							       aggregate;
	case FBTRACE_OP_ADDRESS ... FBTRACE_OP_LOCALS:
		return fbt_memory_step;
	case FBTRACE_OP_FIND:
		return insn->dst ? fbt_memory_step : fbt_memory_find_own;
	case FBTRACE_OP_CALL:
		return fbt_subroutine_call;
	default:
		return step;
	}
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

/* These two return as that does. A handler's own faults do not lead to it again. */
static const struct fbtrace_insn *recover(struct fbt_machine *machine,
					  const struct fbtrace_insn *start,
					  const struct fbtrace_insn *insn, enum fbtrace_fault fault)
{
	const struct fbtrace_insn *target = end_of_action(start, insn);

	machine->key = machine->length = machine->mark;
	machine->record &= !machine->undoes_record;
	if (!target || !machine->has_handler || machine->resume ||
	    machine->nr_handled++ >= FBTRACE_MAX_HANDLED)
		return target;
	/* These two do not say where. */
	if (insn->op == FBTRACE_OP_ARGUMENT || insn->op == FBTRACE_OP_SAME_STRINGS)
		machine->fault_address = 0;
	machine->fault = fault;
	machine->resume = target;
	return machine->handler;
}

static const struct fbtrace_insn *take_detour(struct fbt_machine *machine,
					      const struct fbtrace_insn *insn)
{
	const struct fbtrace_insn *resume = machine->resume;

	if (insn->op == FBTRACE_OP_STOP)
		return machine->exits ? NULL : insn;
	if (insn->op == FBTRACE_OP_RESUME) {
		machine->resume = NULL;
		return machine->has_handler ? resume : NULL;
	}
	/* A second would start the count again. */
	if (machine->has_handler)
		return NULL;
	machine->has_handler = true;
	machine->handler = insn;
	machine->resume = NULL;
	machine->nr_handled = 0;
	return insn + insn->imm;
}

/* After an instruction whose step did not return 0. Returns as the two above do. */
static const struct fbtrace_insn *divert(struct fbt_firing *firing, struct fbt_machine *machine,
					 const struct fbtrace_insn *start,
					 const struct fbtrace_insn *insn, enum fbtrace_fault fault)
{
	if (fault == DETOUR)
		return take_detour(machine, insn);
	fbt_firing_fault(firing, fault);
	return recover(machine, start, insn, fault);
}

static void run_from(struct fbt_firing *firing, struct fbt_machine *machine,
		     const struct fbtrace_insn *start, const struct fbtrace_insn *insn)
{
	for (;; insn++) {
		if (insn->op > FBTRACE_OP_JUMP_IF_ZERO) {
			enum fbtrace_fault fault = step(firing, machine, insn);

			if (fault && !(insn = divert(firing, machine, start, insn, fault)))
				return;
		} else if (insn->op == FBTRACE_OP_END) {
			return;
		} else if (insn->op == FBTRACE_OP_ACTION) {
			machine->key = machine->mark = machine->length;
			machine->undoes_record = insn->b && !machine->record;
		} else if (insn->op == FBTRACE_OP_JUMP || !machine->registers[insn->a]) {
			insn += insn->imm;
		}
	}
}

void fbt_machine_run(struct fbt_firing *firing, struct fbt_machine *machine,
		     const struct fbtrace_insn *start)
{
	run_from(firing, machine, start, start);
}

void fbt_machine_take_over(struct fbt_machine *machine, const struct fbtrace_insn *insn,
			   enum fbtrace_fault fault, const struct fbtrace_insn *start)
{
	insn = divert(machine->firing, machine, start, insn, fault);
	if (insn)
		run_from(machine->firing, machine, start, insn + 1);
}
