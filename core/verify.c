// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <fbtrace/field.h>

#include "core/verify.h"

static bool in_limits(s32 value, s32 min, s32 max)
{
	return value >= min && value <= max;
}

static bool is_pair(u8 first)
{
	return first < FBTRACE_REGISTERS - 1;
}

static bool is_valid_access(const struct fbtrace_insn *insn)
{
	return FBTRACE_ACCESS_AREA(insn->b) < FBTRACE_AREAS &&
	       in_limits(FBTRACE_ACCESS_SIZE(insn->b), 1, sizeof(u64)) &&
	       insn->dst + 2 < FBTRACE_REGISTERS;
}

static bool is_valid_find(const struct fbtrace_insn *insn)
{
	u32 id = FBTRACE_DYNAMIC_ID(insn->imm), strings = FBTRACE_DYNAMIC_STRINGS(insn->imm);
	u32 end = insn->a + insn->dst;

	if (insn->dst > FBTRACE_MAX_KEYS || strings >> insn->dst ||
	    insn->b > (FBTRACE_FIND_CREATES | FBTRACE_FIND_IN_TASK))
		return false;
	for (; strings; strings >>= 1)
		end += strings & 1;
	return end <= FBTRACE_REGISTERS && FBTRACE_DYNAMIC_WORDS(insn->imm) &&
	       (insn->dst ? id >= FBTRACE_FIRST_DYNAMIC : id == FBTRACE_DYNAMIC_TASK);
}

bool fbt_insn_is_valid(const struct fbtrace_insn *insn, u32 ahead, u32 literals_size)
{
	if (insn->dst >= FBTRACE_REGISTERS || insn->a >= FBTRACE_REGISTERS)
		return false;

	switch (insn->op) {
	case FBTRACE_OP_ACTION:
	case FBTRACE_OP_JUMP:
	case FBTRACE_OP_JUMP_IF_ZERO:
	case FBTRACE_OP_HANDLER:
		return (u32)insn->imm < ahead;
	case FBTRACE_OP_VARIABLE:
		return in_limits(insn->imm, 0, FBTRACE_VARIABLES - 1);
	case FBTRACE_OP_ARGUMENT:
		return in_limits(insn->imm, 0, FBTRACE_MAX_ARG_WORDS - 1);
	case FBTRACE_OP_LOAD:
		return in_limits(insn->b, 1, sizeof(u64));
	case FBTRACE_OP_EXTRACT:
	case FBTRACE_OP_EXTRACT_SIGNED:
		return in_limits(insn->imm, 1, 64 - insn->b);
	case FBTRACE_OP_PUT_OUTPUT:
		return in_limits(insn->imm, 0, 0xffff);
	case FBTRACE_OP_PUT_INTEGER:
		return in_limits(insn->imm, 1, sizeof(u64));
	case FBTRACE_OP_SAME_STRINGS:
		return is_pair(insn->a) && is_pair(insn->b);
	case FBTRACE_OP_PUT_STRING:
		return is_pair(insn->a) && in_limits(insn->imm, 1, FBTRACE_MAX_STRING);
	case FBTRACE_OP_LITERAL:
	case FBTRACE_OP_PUT_LITERAL:
		return is_pair(insn->dst) && (u32)insn->imm < literals_size;
	case FBTRACE_OP_NAME:
	case FBTRACE_OP_PUT_NAME:
		return is_pair(insn->dst) && in_limits(insn->imm, 0, FBTRACE_NAMES - 1);
	case FBTRACE_OP_PUT_STACK:
	case FBTRACE_OP_PUT_USER_STACK:
		return in_limits(insn->imm, 1, FBTRACE_MAX_FRAMES);
	case FBTRACE_OP_AGGREGATE:
		return insn->b <= FBTRACE_AGGREGATE_STDDEV;
	case FBTRACE_OP_PUT_BYTES:
		return is_pair(insn->a) &&
		       in_limits(insn->imm, 1, FBTRACE_MAX_OUTPUT_WORDS * sizeof(u64));
	case FBTRACE_OP_FAULT:
		return is_pair(insn->dst);
	case FBTRACE_OP_ADDRESS ... FBTRACE_OP_COPY_STRING:
		return is_valid_access(insn);
	case FBTRACE_OP_LOCALS:
		return in_limits(insn->imm, 0, FBTRACE_SCRATCH_SIZE);
	case FBTRACE_OP_FIND:
		return is_valid_find(insn);
	case FBTRACE_OP_CALL:
		return insn->b < FBTRACE_SUBROUTINES && is_pair(insn->dst) &&
		       insn->a + FBTRACE_CALL_REGISTERS <= FBTRACE_REGISTERS &&
		       in_limits(insn->imm, 1, FBTRACE_MAX_STRING);
	default:
		return insn->op < FBTRACE_OPS && insn->b < FBTRACE_REGISTERS;
	}
}

bool fbt_verify(const struct fbtrace_insn *code, u32 count, const char *literals, u32 literals_size)
{
	u32 ahead = 0;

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
