// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * All state stays in the machine, so the interpreter can step in between any two
 * instructions. Only the usual case of each is compiled. For anything else, hot
 * code jumps to cold code, which has the interpreter run that one instruction; and
 * after a fault the interpreter runs the rest.
 *
 * %rax keeps a copy of the register that was used last, which is nearly always the
 * one that is wanted next.
 */
#include "core/native.h"
#include "core/machine.h"
#include "core/x86.h"

#define MACHINE X86_BX
#define AT(member) MACHINE, offsetof(struct fbt_machine, member)
#define REGISTER(number) AT(registers) + (number) * sizeof(u64)
#define AREA(number, member) \
	AT(memory.areas) + (number) * sizeof(struct fbt_area) + offsetof(struct fbt_area, member)
#define OUTPUT offsetof(struct fbt_machine, output)

#define NO_COPY FBTRACE_REGISTERS
#define IS_TARGET (1U << 31) /* in a place, which is an instruction's offset in the hot code */

struct compiler {
	const struct fbt_native *native;
	const struct fbtrace_insn *insn;
	struct x86_code hot, cold;
	unsigned int copy; /* the register that %rax equals */
	bool has_rare_case;
};

static void fetch(struct compiler *c, unsigned int reg)
{
	if (c->copy != reg)
		x86_memory(&c->hot, X86_LOAD, X86_AX, REGISTER(reg));
	c->copy = reg;
}

/* Nearly every value is narrowed to its type as soon as it is made. */
static bool is_narrowed_next(const struct compiler *c)
{
	const struct fbtrace_insn *next = c->insn + 1;

	return (next->op == FBTRACE_OP_EXTRACT || next->op == FBTRACE_OP_EXTRACT_SIGNED) &&
	       next->a == c->insn->dst && next->dst == next->a &&
	       !(c->native->places[next - c->native->start] & IS_TARGET);
}

static void store_result(struct compiler *c)
{
	if (!is_narrowed_next(c))
		x86_memory(&c->hot, X86_STORE, X86_AX, REGISTER(c->insn->dst));
	c->copy = c->insn->dst;
}

static void overwrite(struct compiler *c, unsigned int reg, u64 opcode, s32 offset, s32 value)
{
	x86_memory(&c->hot, opcode, 0, REGISTER(reg) + offset);
	x86_immediate(&c->hot, value, sizeof(value));
	if (c->copy == reg)
		c->copy = NO_COPY;
}

static void with_byte(struct compiler *c, u64 opcode, u8 base, s32 offset, u8 byte)
{
	x86_memory(&c->hot, opcode, 0, base, offset);
	x86_immediate(&c->hot, byte, 1);
}

static void compare(struct compiler *c, u64 opcode, u8 reg, s32 value)
{
	x86_registers(&c->hot, opcode, 0, reg);
	x86_immediate(&c->hot, value, sizeof(value));
}

/* The instruction must not have changed the machine yet. */
static void rare_if(struct compiler *c, enum x86_condition condition)
{
	x86_branch(&c->hot, X86_JUMP_IF + condition, x86_here(&c->cold));
	c->has_rare_case = true;
}

static void jump(struct compiler *c, u32 opcode)
{
	u32 *place = &c->native->places[c->insn + 1 + c->insn->imm - c->native->start];

	*place |= IS_TARGET;
	x86_branch(&c->hot, opcode, c->hot.addr + (*place & ~IS_TARGET));
}

/* Leaves the zero flag clear if the interpreter has to take over. */
static void call_step(const struct compiler *c, struct x86_code *code)
{
	x86_memory(code, X86_LOAD, X86_DI, AT(firing));
	x86_registers(code, X86_LOAD, X86_SI, MACHINE);
	x86_constant(code, X86_DX, (unsigned long)c->insn);
	x86_branch(code, X86_CALL, (unsigned long)fbt_machine_step_for(c->insn));
	x86_registers(code, X86_TEST_32, X86_AX, X86_AX);
}

/* With the fault in %edx. The cold code starts with the part that all of these share. */
static void hand_over(struct compiler *c)
{
	x86_constant(&c->cold, X86_SI, (unsigned long)c->insn);
	x86_branch(&c->cold, X86_JUMP, c->cold.addr);
}

static void put_shared_hand_over(struct compiler *c)
{
	x86_registers(&c->cold, X86_LOAD, X86_DI, MACHINE);
	x86_constant(&c->cold, X86_CX, (unsigned long)c->native->start);
	x86_branch(&c->cold, X86_CALL, (unsigned long)fbt_machine_take_over);
	x86_branch(&c->cold, X86_JUMP, c->native->host->leave);
}

static void put_rare_case(struct compiler *c)
{
	call_step(c, &c->cold);
	x86_registers(&c->cold, X86_LOAD_U32, X86_DX, X86_AX);
	if (c->copy != NO_COPY)
		x86_memory(&c->cold, X86_LOAD, X86_AX, REGISTER(c->copy));
	x86_branch(&c->cold, X86_JUMP_IF + X86_EQUAL, x86_here(&c->hot));
	hand_over(c);
}

/* The zero flag is as call_step leaves it. */
static void check_for_fault(struct compiler *c)
{
	x86_branch(&c->hot, X86_JUMP_IF + X86_NOT_EQUAL, x86_here(&c->cold));
	x86_registers(&c->cold, X86_LOAD_U32, X86_DX, X86_AX);
	hand_over(c);
	c->copy = NO_COPY;
}

static void interpret(struct compiler *c)
{
	call_step(c, &c->hot);
	check_for_fault(c);
}

static void begin_action(struct compiler *c)
{
	x86_memory(&c->hot, X86_LOAD_U32, X86_CX, AT(length));
	x86_memory(&c->hot, X86_STORE_32, X86_CX, AT(mark));
	x86_memory(&c->hot, X86_STORE_32, X86_CX, AT(key));
	if (!c->insn->b) {
		with_byte(c, X86_STORE_IMM_8, AT(undoes_record), false);
		return;
	}
	with_byte(c, X86_CMP_IMM_8, AT(record), false);
	x86_memory(&c->hot, X86_SET_IF + X86_EQUAL, 0, AT(undoes_record));
}

static void leave_if(struct compiler *c, u8 base, s32 flag)
{
	with_byte(c, X86_CMP_IMM_8, base, flag, false);
	x86_branch(&c->hot, X86_JUMP_IF + X86_NOT_EQUAL, c->native->host->leave);
}

static void set_handler(struct compiler *c)
{
	leave_if(c, AT(has_handler));
	with_byte(c, X86_STORE_IMM_8, AT(has_handler), true);
	x86_constant(&c->hot, X86_CX, (unsigned long)c->insn);
	x86_memory(&c->hot, X86_STORE, X86_CX, AT(handler));
	x86_constant(&c->hot, X86_CX, 0);
	x86_memory(&c->hot, X86_STORE, X86_CX, AT(resume));
	x86_memory(&c->hot, X86_STORE_32, X86_CX, AT(nr_handled));
	jump(c, X86_JUMP);
}

static void get_variable(struct compiler *c, enum fbtrace_variable variable)
{
	u32 in_task = c->native->host->in_task[variable];

	if (variable == FBTRACE_VARIABLE_RESULT || variable == FBTRACE_VARIABLE_RESULT_HIGH) {
		x86_memory(&c->hot, X86_LOAD, X86_AX, AT(results));
		x86_registers(&c->hot, X86_TEST, X86_AX, X86_AX);
		rare_if(c, X86_EQUAL);
		x86_memory(&c->hot, X86_LOAD, X86_AX, X86_AX,
			   (variable - FBTRACE_VARIABLE_RESULT) * sizeof(u64));
	} else if (variable == FBTRACE_VARIABLE_TASK || in_task) {
		x86_memory(&c->hot, X86_LOAD, X86_AX, AT(task));
		if (in_task)
			x86_memory(&c->hot, X86_LOAD_U32, X86_AX, X86_AX, in_task);
	} else {
		interpret(c);
		return;
	}
	store_result(c);
}

static void get_argument(struct compiler *c, u32 word)
{
	x86_memory(&c->hot, X86_CMP_IMM_32, 0, AT(nr_arguments));
	x86_immediate(&c->hot, word, sizeof(word));
	rare_if(c, X86_NOT_ABOVE);
	x86_memory(&c->hot, X86_LOAD, X86_AX, AT(arguments));
	x86_memory(&c->hot, X86_LOAD, X86_AX, X86_AX, word * sizeof(u64));
	store_result(c);
}

/* Returns the logarithm of 1, 2, 4 or 8, or else -1. */
static int order_of(unsigned int size)
{
	return size & (size - 1) ? -1 : __builtin_ctz(size);
}

static const u32 unsigned_loads[] = { X86_LOAD_U8, X86_LOAD_U16, X86_LOAD_U32, X86_LOAD };
static const u32 signed_loads[] = { X86_LOAD_S8, X86_LOAD_S16, X86_LOAD_S32, X86_LOAD };

static void load(struct compiler *c, int order)
{
	fetch(c, c->insn->a);
	x86_memory(&c->hot, X86_LEA, X86_DI, X86_AX, c->insn->imm);
	x86_branch(&c->hot, X86_CALL, c->native->host->loads[order]);
	x86_registers(&c->hot, X86_TEST_32, X86_DI, X86_DI);
	rare_if(c, X86_NOT_EQUAL);
	store_result(c);
}

static void shift_by(struct compiler *c, u64 opcode, u8 count)
{
	x86_registers(&c->hot, opcode, 0, X86_AX);
	x86_immediate(&c->hot, count, 1);
}

static void extract(struct compiler *c, unsigned int from, unsigned int bits, bool is_signed)
{
	int order = from || bits % 8 ? -1 : order_of(bits / 8);

	fetch(c, c->insn->a);
	if (order >= 0) {
		x86_registers(&c->hot, (is_signed ? signed_loads : unsigned_loads)[order], X86_AX,
			      X86_AX);
	} else {
		shift_by(c, X86_SHL_IMM, 64 - from - bits);
		shift_by(c, is_signed ? X86_SAR_IMM : X86_SHR_IMM, 64 - bits);
	}
	store_result(c);
}

static void get_literal(struct compiler *c)
{
	x86_constant(&c->hot, X86_AX, (unsigned long)c->native->host->literals + c->insn->imm);
	store_result(c);
	overwrite(c, c->insn->dst + 1, X86_STORE_IMM, 0, FBTRACE_MAX_STRING);
}

static void use_task_name(struct compiler *c)
{
	x86_memory(&c->hot, X86_LOAD, X86_AX, AT(task));
	if (c->insn->op == FBTRACE_OP_NAME) {
		x86_memory(&c->hot, X86_LEA, X86_AX, X86_AX, c->native->host->name_in_task);
		store_result(c);
		overwrite(c, c->insn->dst + 1, X86_STORE_IMM, 0, FBTRACE_TASK_NAME_SIZE);
		return;
	}
	x86_registers(&c->hot, X86_LOAD, X86_DI, MACHINE);
	x86_memory(&c->hot, X86_LEA, X86_SI, X86_AX, c->native->host->name_in_task);
	x86_branch(&c->hot, X86_CALL, (unsigned long)fbt_put_task_name);
	x86_registers(&c->hot, X86_TEST_32, X86_AX, X86_AX);
	check_for_fault(c);
}

static void calculate(struct compiler *c, u64 opcode)
{
	fetch(c, c->insn->a);
	x86_memory(&c->hot, opcode, X86_AX, REGISTER(c->insn->b));
	store_result(c);
}

static void shift(struct compiler *c, u64 opcode)
{
	fetch(c, c->insn->a);
	x86_memory(&c->hot, X86_LOAD, X86_CX, REGISTER(c->insn->b));
	x86_registers(&c->hot, opcode, 0, X86_AX);
	store_result(c);
}

static void relate(struct compiler *c, enum x86_condition condition)
{
	fetch(c, c->insn->a);
	x86_memory(&c->hot, X86_CMP, X86_AX, REGISTER(c->insn->b));
	x86_registers(&c->hot, X86_SET_IF + condition, 0, X86_AX);
	x86_registers(&c->hot, X86_LOAD_U8, X86_AX, X86_AX);
	store_result(c);
}

/* No divisor but 0 and -1 can trap. */
static void divide(struct compiler *c, bool is_signed, enum x86_register result)
{
	fetch(c, c->insn->a);
	x86_memory(&c->hot, X86_LOAD, X86_CX, REGISTER(c->insn->b));
	x86_memory(&c->hot, X86_LEA, X86_DX, X86_CX, 1);
	compare(c, X86_CMP_IMM, X86_DX, 1);
	rare_if(c, X86_NOT_ABOVE);
	if (is_signed)
		x86_opcode(&c->hot, X86_CQO);
	else
		x86_constant(&c->hot, X86_DX, 0);
	x86_registers(&c->hot, is_signed ? X86_IDIV : X86_DIV, 0, X86_CX);
	if (result != X86_AX)
		x86_registers(&c->hot, X86_LOAD, X86_AX, result);
	store_result(c);
}

/* Appends a field of one word or none, and leaves where it starts in %rcx. */
static void put_field(struct compiler *c, const struct fbtrace_field *field)
{
	u32 words = FBTRACE_FIELD_WORDS(field->size);
	u64 head;

	__builtin_memcpy(&head, field, sizeof(head));
	x86_memory(&c->hot, X86_LOAD_U32, X86_CX, AT(length));
	compare(c, X86_CMP_IMM_32, X86_CX, FBTRACE_MAX_OUTPUT_WORDS - words);
	rare_if(c, X86_ABOVE);
	x86_constant(&c->hot, X86_DX, head);
	x86_indexed(&c->hot, X86_STORE, X86_DX, MACHINE, X86_CX, OUTPUT);
	with_byte(c, X86_ADD_IMM_32, AT(length), words);
}

static void put_output(struct compiler *c)
{
	put_field(c,
		  &(struct fbtrace_field){ .kind = FBTRACE_FIELD_OUTPUT,
					   .index = c->native->host->first_output + c->insn->imm });
	x86_memory(&c->hot, X86_STORE_32, X86_CX, AT(key));
}

static void put_integer(struct compiler *c)
{
	fetch(c, c->insn->a);
	put_field(c, &(struct fbtrace_field){ .kind = FBTRACE_FIELD_INTEGER,
					      .flags = c->insn->b,
					      .index = c->insn->imm,
					      .size = sizeof(u64) });
	x86_indexed(&c->hot, X86_STORE, X86_AX, MACHINE, X86_CX, OUTPUT + sizeof(u64));
}

/* Leaves its address in %rdx. One that is aligned and starts in an area also ends there. */
static void find_place(struct compiler *c, enum fbtrace_area area, unsigned int size)
{
	with_byte(c, X86_CMP_IMM_8, AT(has_memory), false);
	rare_if(c, X86_EQUAL);
	fetch(c, c->insn->a);
	x86_memory(&c->hot, X86_LEA, X86_DX, X86_AX, c->insn->imm);
	x86_memory(&c->hot, X86_LOAD_U32, X86_CX, AREA(area, size));
	x86_registers(&c->hot, X86_CMP, X86_DX, X86_CX);
	rare_if(c, X86_NOT_BELOW);
	x86_registers(&c->hot, X86_TEST_IMM_8, 0, X86_DX);
	x86_immediate(&c->hot, size - 1, 1);
	rare_if(c, X86_NOT_EQUAL);
	x86_memory(&c->hot, X86_ADD, X86_DX, AREA(area, base));
}

static void use_place(struct compiler *c, enum fbtrace_area area, int order)
{
	static const u32 stores[] = { X86_STORE_8, X86_STORE_16, X86_STORE_32, X86_STORE };
	static const u32 adds[] = { X86_LOCK_XADD_8, X86_LOCK_XADD_16, X86_LOCK_XADD_32,
				    X86_LOCK_XADD };

	if (order < 0 || area == FBTRACE_AREA_POINTER) {
		interpret(c);
		return;
	}
	find_place(c, area, 1U << order);
	if (c->insn->op == FBTRACE_OP_GET) {
		x86_memory(&c->hot, unsigned_loads[order], X86_AX, X86_DX, 0);
		store_result(c);
		return;
	}
	fetch(c, c->insn->dst);
	if (c->insn->op == FBTRACE_OP_SET) {
		x86_memory(&c->hot, stores[order], X86_AX, X86_DX, 0);
		return;
	}
	x86_memory(&c->hot, adds[order], X86_AX, X86_DX, 0);
	x86_registers(&c->hot, unsigned_loads[order], X86_AX, X86_AX);
	store_result(c);
}

static void compile_arithmetic(struct compiler *c, enum fbtrace_op op)
{
	static const u64 opcodes[] = {
		[FBTRACE_OP_ADD] = X86_ADD,
		[FBTRACE_OP_SUBTRACT] = X86_SUB,
		[FBTRACE_OP_MULTIPLY] = X86_IMUL,
		[FBTRACE_OP_AND] = X86_AND,
		[FBTRACE_OP_OR] = X86_OR,
		[FBTRACE_OP_XOR] = X86_XOR,
		[FBTRACE_OP_SHIFT_LEFT] = X86_SHL_CL,
		[FBTRACE_OP_SHIFT_RIGHT] = X86_SHR_CL,
		[FBTRACE_OP_SHIFT_RIGHT_SIGNED] = X86_SAR_CL,
	};
	static const u8 conditions[] = {
		[FBTRACE_OP_EQUAL] = X86_EQUAL,
		[FBTRACE_OP_NOT_EQUAL] = X86_NOT_EQUAL,
		[FBTRACE_OP_LESS] = X86_BELOW,
		[FBTRACE_OP_LESS_SIGNED] = X86_LESS,
		[FBTRACE_OP_LESS_EQUAL] = X86_NOT_ABOVE,
		[FBTRACE_OP_LESS_EQUAL_SIGNED] = X86_NOT_GREATER,
	};

	if (op >= FBTRACE_OP_EQUAL)
		relate(c, conditions[op]);
	else if (op >= FBTRACE_OP_SHIFT_LEFT)
		shift(c, opcodes[op]);
	else if (op == FBTRACE_OP_DIVIDE || op == FBTRACE_OP_DIVIDE_SIGNED)
		divide(c, op == FBTRACE_OP_DIVIDE_SIGNED, X86_AX);
	else if (op == FBTRACE_OP_REMAINDER || op == FBTRACE_OP_REMAINDER_SIGNED)
		divide(c, op == FBTRACE_OP_REMAINDER_SIGNED, X86_DX);
	else
		calculate(c, opcodes[op]);
}

static void compile_insn(struct compiler *c, const struct fbtrace_insn *insn)
{
	switch (insn->op) {
	case FBTRACE_OP_END:
		x86_branch(&c->hot, X86_JUMP, c->native->host->leave);
		break;
	case FBTRACE_OP_ACTION:
		begin_action(c);
		break;
	case FBTRACE_OP_JUMP:
		jump(c, X86_JUMP);
		break;
	case FBTRACE_OP_JUMP_IF_ZERO:
		fetch(c, insn->a);
		x86_registers(&c->hot, X86_TEST, X86_AX, X86_AX);
		jump(c, X86_JUMP_IF + X86_EQUAL);
		break;
	case FBTRACE_OP_RECORD:
		with_byte(c, X86_STORE_IMM_8, AT(record), true);
		break;
	case FBTRACE_OP_CONSTANT:
		overwrite(c, insn->dst, X86_STORE_IMM, 0, insn->imm);
		break;
	case FBTRACE_OP_CONSTANT_HIGH:
		overwrite(c, insn->dst, X86_STORE_IMM_32, sizeof(u32), insn->imm);
		break;
	case FBTRACE_OP_VARIABLE:
		get_variable(c, insn->imm);
		break;
	case FBTRACE_OP_ARGUMENT:
		get_argument(c, insn->imm);
		break;
	case FBTRACE_OP_LOAD:
		if (order_of(insn->b) >= 0)
			load(c, order_of(insn->b));
		else
			interpret(c);
		break;
	case FBTRACE_OP_EXTRACT:
	case FBTRACE_OP_EXTRACT_SIGNED:
		extract(c, insn->b, insn->imm, insn->op == FBTRACE_OP_EXTRACT_SIGNED);
		break;
	case FBTRACE_OP_LITERAL:
		get_literal(c);
		break;
	case FBTRACE_OP_NAME:
	case FBTRACE_OP_PUT_NAME:
		if (insn->imm == FBTRACE_NAME_TASK)
			use_task_name(c);
		else
			interpret(c);
		break;
	case FBTRACE_OP_ADD ... FBTRACE_OP_LESS_EQUAL_SIGNED:
		compile_arithmetic(c, insn->op);
		break;
	case FBTRACE_OP_PUT_OUTPUT:
		put_output(c);
		break;
	case FBTRACE_OP_PUT_INTEGER:
		put_integer(c);
		break;
	case FBTRACE_OP_HANDLER:
		set_handler(c);
		break;
	case FBTRACE_OP_STOP:
		leave_if(c, AT(exits));
		break;
	case FBTRACE_OP_BOUND:
		fetch(c, insn->a);
		compare(c, X86_CMP_IMM, X86_AX, insn->imm);
		rare_if(c, X86_NOT_BELOW);
		break;
	case FBTRACE_OP_GET ... FBTRACE_OP_INCREASE:
		use_place(c, FBTRACE_ACCESS_AREA(insn->b), order_of(FBTRACE_ACCESS_SIZE(insn->b)));
		break;
	default:
		interpret(c);
	}
}

/* Jumps go forward and have one size, so the first pass finds every place that the second needs. */
static void compile(struct compiler *c)
{
	u32 *place = c->native->places;

	x86_opcode(&c->hot, X86_ENDBR);
	put_shared_hand_over(c);
	c->copy = NO_COPY;
	c->insn = c->native->start;
	do {
		if (*place & IS_TARGET)
			c->copy = NO_COPY;
		*place++ |= c->hot.size;
		c->has_rare_case = false;
		compile_insn(c, c->insn);
		if (c->has_rare_case)
			put_rare_case(c);
	} while (c->insn++->op != FBTRACE_OP_END);
}

u32 fbt_native_measure(struct fbt_native *native)
{
	struct compiler c = { .native = native };
	u32 count = 0;

	do
		native->places[count] = 0;
	while (native->start[count++].op != FBTRACE_OP_END);
	compile(&c);
	native->hot_size = c.hot.size;
	return c.hot.size + c.cold.size;
}

void fbt_native_assemble(const struct fbt_native *native, u8 *bytes, unsigned long addr)
{
	compile(&(struct compiler){
		.native = native,
		.hot = { bytes, addr },
		.cold = { bytes + native->hot_size, addr + native->hot_size },
	});
}
