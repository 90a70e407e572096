/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The verifier and the interpreter of <fbtrace/program.h>.
 *
 * The verifier proves what the interpreter takes for granted: that operands are
 * in range and that every run reaches an END. Whatever depends on values, such
 * as addresses and the room in the output, is checked as it happens.
 *
 * This also compiles on the host. The includer supplies struct fbt_firing and
 * the functions that are declared here and not defined.
 */
#ifndef FBT_FIRE_MACHINE_H
#define FBT_FIRE_MACHINE_H

#include <fbtrace/field.h>
#include <fbtrace/row.h>

/* Divides a page, so that a string that ends at the edge of one is read whole. */
#define FBT_STRING_STEP 32

struct fbt_firing;

struct fbt_machine {
	__u64 registers[FBTRACE_REGISTERS];
	bool holds; /* so updates stay in the output, for fbt_machine_release */
	bool record;
	bool snapshot;
	bool exits;
	__u8 exit_status;
	__u32 length; /* of the output */
	__u32 mark; /* its length at the last ACTION */
	__u64 output[FBTRACE_MAX_OUTPUT_WORDS];
};

enum fbtrace_fault fbt_firing_variable(struct fbt_firing *firing, enum fbtrace_variable variable,
				       __u64 *value);
enum fbtrace_fault fbt_firing_argument(struct fbt_firing *firing, unsigned int word, __u64 *value);
bool fbt_firing_read(void *to, __u64 addr, unsigned int size);
/* These give a string that is safe to read up to its NUL or its bound. */
const char *fbt_firing_literal(struct fbt_firing *firing, __u32 offset);
const char *fbt_firing_name(struct fbt_firing *firing, enum fbtrace_name name, __u64 *bound);
/* Runs PUT_OUTPUT and the two that put stacks. */
enum fbtrace_fault fbt_firing_put(struct fbt_firing *firing, struct fbt_machine *machine,
				  const struct fbtrace_insn *insn);
/* The key is the last @words of the output, which the caller then takes off. */
enum fbtrace_fault fbt_firing_aggregate(struct fbt_firing *firing, struct fbt_machine *machine,
					unsigned int words, enum fbtrace_aggregation function,
					__int128 value);
void fbt_firing_fault(struct fbt_firing *firing, enum fbtrace_fault fault);

static inline bool fbt_in_range(__s32 value, __s32 min, __s32 max)
{
	return value >= min && value <= max;
}

static inline bool fbt_is_pair(__u8 first)
{
	return first < FBTRACE_REGISTERS - 1;
}

/* @ahead instructions follow this one, up to and with the next END. */
static inline bool fbt_insn_is_valid(const struct fbtrace_insn *insn, __u32 ahead,
				     __u32 literals_size)
{
	if (insn->dst >= FBTRACE_REGISTERS || insn->a >= FBTRACE_REGISTERS)
		return false;

	switch (insn->op) {
	case FBTRACE_OP_ACTION:
	case FBTRACE_OP_JUMP:
	case FBTRACE_OP_JUMP_IF_ZERO:
		return (__u32)insn->imm < ahead;
	case FBTRACE_OP_VARIABLE:
		return fbt_in_range(insn->imm, 0, FBTRACE_VARIABLES - 1);
	case FBTRACE_OP_ARGUMENT:
		return fbt_in_range(insn->imm, 0, FBTRACE_MAX_ARG_WORDS - 1);
	case FBTRACE_OP_LOAD:
		return fbt_in_range(insn->b, 1, sizeof(__u64));
	case FBTRACE_OP_EXTRACT:
	case FBTRACE_OP_EXTRACT_SIGNED:
		return fbt_in_range(insn->imm, 1, 64 - insn->b);
	case FBTRACE_OP_PUT_OUTPUT:
		return fbt_in_range(insn->imm, 0, 0xffff);
	case FBTRACE_OP_PUT_INTEGER:
		return fbt_in_range(insn->imm, 1, sizeof(__u64));
	case FBTRACE_OP_SAME_STRINGS:
		return fbt_is_pair(insn->a) && fbt_is_pair(insn->b);
	case FBTRACE_OP_PUT_STRING:
		return fbt_is_pair(insn->a) && fbt_in_range(insn->imm, 1, FBTRACE_MAX_STRING);
	case FBTRACE_OP_LITERAL:
	case FBTRACE_OP_PUT_LITERAL:
		return fbt_is_pair(insn->dst) && (__u32)insn->imm < literals_size;
	case FBTRACE_OP_NAME:
	case FBTRACE_OP_PUT_NAME:
		return fbt_is_pair(insn->dst) && fbt_in_range(insn->imm, 0, FBTRACE_NAMES - 1);
	case FBTRACE_OP_PUT_STACK:
	case FBTRACE_OP_PUT_USER_STACK:
		return fbt_in_range(insn->imm, 1, FBTRACE_MAX_FRAMES);
	case FBTRACE_OP_AGGREGATE:
		return insn->b < FBTRACE_AGGREGATIONS;
	default:
		return insn->op < FBTRACE_OPS && insn->b < FBTRACE_REGISTERS;
	}
}

/* If this passes, a run may start at any instruction. */
static inline bool fbt_machine_verify(const struct fbtrace_insn *code, __u32 count,
				      const char *literals, __u32 literals_size)
{
	__u32 ahead = 0;

	if (count > FBTRACE_MAX_CODE || (count && code[count - 1].op != FBTRACE_OP_END) ||
	    (literals_size && literals[literals_size - 1]))
		return false;
	while (count--) {
		ahead = code[count].op == FBTRACE_OP_END ? 0 : ahead + 1;
		if (ahead >= FBTRACE_MAX_RUN ||
		    !fbt_insn_is_valid(&code[count], ahead, literals_size))
			return false;
	}
	return true;
}

static inline void fbt_machine_reset(struct fbt_machine *machine)
{
	machine->holds = machine->record = machine->snapshot = machine->exits = false;
	machine->length = 0;
}

/*
 * Starts a field with room for @capacity bytes, or returns NULL. It is not part
 * of the output until fbt_field_finish.
 */
static inline struct fbtrace_field *fbt_field_start(struct fbt_machine *machine,
						    enum fbtrace_field_kind kind, __u32 capacity)
{
	struct fbtrace_field *field = (struct fbtrace_field *)&machine->output[machine->length];

	if (machine->length + FBTRACE_FIELD_WORDS(capacity) > FBTRACE_MAX_OUTPUT_WORDS)
		return NULL;
	*field = (struct fbtrace_field){ .kind = kind };
	return field;
}

static inline void fbt_field_finish(struct fbt_machine *machine, struct fbtrace_field *field,
				    __u32 size)
{
	/* Keys are compared by whole words. */
	if (size % sizeof(__u64))
		field->data[size / sizeof(__u64)] &= (1ULL << size % sizeof(__u64) * 8) - 1;
	field->size = size;
	machine->length += FBTRACE_FIELD_WORDS(size);
}

static inline enum fbtrace_fault fbt_put_integer(struct fbt_machine *machine, __u64 value,
						 __u8 flags, __u16 size)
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

/* Reads a string of unknown memory, a piece at a time. */
struct fbt_reader {
	__u64 addr; /* of the next byte */
	__u64 left; /* before the bound */
	unsigned int at, size;
	char piece[FBT_STRING_STEP];
};

#define FBT_UNREADABLE (-1)

static inline void fbt_reader_start(struct fbt_reader *reader, __u64 addr, __u64 bound)
{
	reader->addr = addr;
	reader->left = bound;
	reader->at = reader->size = 0;
}

/* Returns the next byte, 0 at the end, or FBT_UNREADABLE. */
static inline int fbt_reader_next(struct fbt_reader *reader)
{
	if (reader->at == reader->size) {
		reader->at = 0;
		reader->size = FBT_STRING_STEP - reader->addr % FBT_STRING_STEP;
		if (reader->size > reader->left)
			reader->size = reader->left;
		if (!reader->size)
			return 0;
		if (!fbt_firing_read(reader->piece, reader->addr, reader->size))
			return FBT_UNREADABLE;
		reader->addr += reader->size;
		reader->left -= reader->size;
	}
	return (__u8)reader->piece[reader->at++];
}

static inline enum fbtrace_fault fbt_same_strings(const __u64 *a, const __u64 *b, __u64 *same)
{
	struct fbt_reader first, second;
	unsigned int length;

	fbt_reader_start(&first, a[0], a[1]);
	fbt_reader_start(&second, b[0], b[1]);
	for (length = 0; length <= FBTRACE_MAX_STRING; length++) {
		int x = fbt_reader_next(&first), y = fbt_reader_next(&second);

		if (x == FBT_UNREADABLE || y == FBT_UNREADABLE)
			return FBTRACE_FAULT_ADDRESS;
		if (x != y || !x) {
			*same = x == y;
			return FBTRACE_FAULT_NONE;
		}
	}
	return FBTRACE_FAULT_LONG_STRINGS;
}

/* Appends a field with the string, or returns NULL if there is no room for as much as is wanted. */
static inline struct fbtrace_field *fbt_put_string(struct fbt_machine *machine,
						   enum fbtrace_field_kind kind, __u64 addr,
						   __u64 bound, __u32 limit)
{
	struct fbtrace_field *field = fbt_field_start(machine, kind, sizeof(addr));
	__u32 room = (FBTRACE_MAX_OUTPUT_WORDS - 1 - machine->length) * sizeof(__u64), size = 0;
	struct fbt_reader reader;
	int next;

	if (!field)
		return NULL;
	fbt_reader_start(&reader, addr, bound);
	while ((next = fbt_reader_next(&reader)) > 0 && size < limit) {
		if (size == room)
			return NULL;
		((char *)field->data)[size++] = (char)next;
	}
	if (next && size) {
		field->flags = FBTRACE_FIELD_CUT;
	} else if (next) {
		field->flags = FBTRACE_FIELD_UNREADABLE;
		field->data[0] = addr;
		size = sizeof(addr);
	}
	fbt_field_finish(machine, field, size);
	return field;
}

static inline enum fbtrace_fault fbt_put_operand(struct fbt_firing *firing,
						 struct fbt_machine *machine, const __u64 *string,
						 __u32 limit)
{
	const struct fbtrace_field *field =
		fbt_put_string(machine, FBTRACE_FIELD_STRING, string[0], string[1], limit);

	/* The action goes on, so that the gap in its output shows. */
	if (field && field->flags & FBTRACE_FIELD_UNREADABLE)
		fbt_firing_fault(firing, FBTRACE_FAULT_ADDRESS);
	return field ? FBTRACE_FAULT_NONE : FBTRACE_FAULT_OUTPUT_FULL;
}

static inline enum fbtrace_fault fbt_put_text(struct fbt_machine *machine, const char *text,
					      __u64 bound)
{
	struct fbtrace_field *field;
	__u32 length = 0, i;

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
static inline __u64 fbt_quantize(__int128 value)
{
	__u64 magnitude = (__u64)(value < 0 ? -value : value);
	__u64 power = magnitude ? 1ULL << (63 - __builtin_clzll(magnitude)) : 0;

	return value < 0 ? -power : power;
}

/* Follows the key that ends the output with what is to be done under it. */
static inline enum fbtrace_fault fbt_put_update(struct fbt_machine *machine, unsigned int words,
						enum fbtrace_aggregation function, __int128 value)
{
	struct fbtrace_field *field =
		fbt_field_start(machine, FBTRACE_FIELD_UPDATE, sizeof(struct fbtrace_update));

	if (!field)
		return FBTRACE_FAULT_OUTPUT_FULL;
	field->flags = value < 0 ? FBTRACE_FIELD_SIGNED : 0;
	field->index = words;
	*(struct fbtrace_update *)field->data = (struct fbtrace_update){ (__u64)value, function };
	fbt_field_finish(machine, field, sizeof(struct fbtrace_update));
	return FBTRACE_FAULT_NONE;
}

static inline enum fbtrace_fault fbt_aggregate(struct fbt_firing *firing,
					       struct fbt_machine *machine,
					       enum fbtrace_aggregation function, __int128 value)
{
	enum fbtrace_fault fault;

	if (function == FBTRACE_AGGREGATE_QUANTIZE &&
	    fbt_put_integer(machine, fbt_quantize(value), value < 0 ? FBTRACE_FIELD_SIGNED : 0,
			    sizeof(__u64)))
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

/*
 * Takes the updates out of an output that was held, and makes them unless @firing
 * is NULL. An update may use the room of its own field, and none beyond.
 */
static inline void fbt_machine_release(struct fbt_firing *firing, struct fbt_machine *machine)
{
	__u32 at = 0, end = machine->length, next;

	for (machine->length = 0; at < end; at = next) {
		const struct fbtrace_field *field = (const void *)&machine->output[at];
		const struct fbtrace_update *update = (const void *)field->data;
		__u32 key = machine->length - field->index;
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
static inline __u64 fbt_divide(unsigned int op, __u64 a, __u64 b)
{
	bool is_signed = op == FBTRACE_OP_DIVIDE_SIGNED || op == FBTRACE_OP_REMAINDER_SIGNED;
	bool a_negative = is_signed && (__s64)a < 0, b_negative = is_signed && (__s64)b < 0;
	__u64 x = a_negative ? -a : a, y = b_negative ? -b : b;

	if (op == FBTRACE_OP_DIVIDE || op == FBTRACE_OP_DIVIDE_SIGNED)
		return a_negative != b_negative ? -(x / y) : x / y;
	return a_negative ? -(x % y) : x % y;
}

static inline enum fbtrace_fault fbt_calculate(unsigned int op, __u64 a, __u64 b, __u64 *result)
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
		*result = (__s64)a >> b % 64;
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
		*result = (__s64)a < (__s64)b;
		break;
	case FBTRACE_OP_LESS_EQUAL:
		*result = a <= b;
		break;
	case FBTRACE_OP_LESS_EQUAL_SIGNED:
		*result = (__s64)a <= (__s64)b;
		break;
	default:
		if (!b)
			return FBTRACE_FAULT_DIVISION;
		*result = fbt_divide(op, a, b);
	}
	return FBTRACE_FAULT_NONE;
}

/* Runs an instruction that does not change the flow. */
static inline enum fbtrace_fault fbt_machine_step(struct fbt_firing *firing,
						  struct fbt_machine *machine,
						  const struct fbtrace_insn *insn)
{
	__u64 *dst = &machine->registers[insn->dst], a = machine->registers[insn->a], loaded = 0;
	const char *name;

	switch (insn->op) {
	case FBTRACE_OP_RECORD:
		machine->record = true;
		break;
	case FBTRACE_OP_SNAPSHOT:
		machine->snapshot = true;
		break;
	case FBTRACE_OP_EXIT:
		machine->exit_status = machine->exits ? machine->exit_status : (__u8)a;
		machine->exits = true;
		break;
	case FBTRACE_OP_CONSTANT:
		*dst = (__s64)insn->imm;
		break;
	case FBTRACE_OP_CONSTANT_HIGH:
		*dst = (__u32)*dst | (__u64)insn->imm << 32;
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
		*dst = (__s64)(a << (64 - insn->b - insn->imm)) >> (64 - insn->imm);
		break;
	case FBTRACE_OP_ADD ... FBTRACE_OP_LESS_EQUAL_SIGNED:
		return fbt_calculate(insn->op, a, machine->registers[insn->b], dst);
	case FBTRACE_OP_PUT_INTEGER:
		return fbt_put_integer(machine, a, insn->b, insn->imm);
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
		return fbt_put_operand(firing, machine, &machine->registers[insn->a], insn->imm);
	case FBTRACE_OP_PUT_LITERAL:
		return fbt_put_text(machine, fbt_firing_literal(firing, insn->imm),
				    FBTRACE_MAX_STRING);
	case FBTRACE_OP_PUT_NAME:
		name = fbt_firing_name(firing, insn->imm, &loaded);
		return fbt_put_text(machine, name, loaded);
	case FBTRACE_OP_AGGREGATE:
		return fbt_aggregate(firing, machine, insn->b, fbtrace_widen(a, insn->imm));
	default:
		return fbt_firing_put(firing, machine, insn);
	}
	return FBTRACE_FAULT_NONE;
}

/* Appends to the output, and leaves machine->record saying whether it is wanted. */
static inline void fbt_machine_run(struct fbt_firing *firing, struct fbt_machine *machine,
				   const struct fbtrace_insn *insn)
{
	const struct fbtrace_insn *on_fault = NULL;

	machine->mark = machine->length;
	for (;; insn++) {
		if (insn->op > FBTRACE_OP_JUMP_IF_ZERO) {
			enum fbtrace_fault fault = fbt_machine_step(firing, machine, insn);

			if (!fault)
				continue;
			fbt_firing_fault(firing, fault);
			machine->length = machine->mark;
			/* A jump may have passed the target, and going back would be a loop. */
			if (!on_fault || on_fault < insn)
				return;
			insn = on_fault;
		} else if (insn->op == FBTRACE_OP_END) {
			return;
		} else if (insn->op == FBTRACE_OP_ACTION) {
			machine->mark = machine->length;
			on_fault = insn + insn->imm;
		} else if (insn->op == FBTRACE_OP_JUMP || !machine->registers[insn->a]) {
			insn += insn->imm;
		}
	}
}

#endif
