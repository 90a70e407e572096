// SPDX-License-Identifier: GPL-2.0
#include "lang/emit.h"
#include "lang/memo.h"

void cannot_generate(struct generator *gen, const char *at, const char *format, ...)
{
	va_list args;

	at = at ?: gen->body->at;
	va_start(args, format);
	if (!gen->failed)
		script_text_vfail(script_input(gen->script, at), at, format, args);
	va_end(args);
	gen->failed = true;
}

size_t emit(struct generator *gen, enum fbtrace_op op, unsigned int dst, unsigned int a,
	    unsigned int b, s32 imm)
{
	*vec_add(&gen->code) = (struct fbtrace_insn){ op, dst, a, b, imm };
	return gen->code.count - 1;
}

size_t jump(struct generator *gen)
{
	return emit(gen, FBTRACE_OP_JUMP, 0, 0, 0, 0);
}

size_t jump_if_zero(struct generator *gen, unsigned int reg)
{
	return emit(gen, FBTRACE_OP_JUMP_IF_ZERO, 0, reg, 0, 0);
}

void land(struct generator *gen, size_t from)
{
	if (from != NO_JUMP)
		gen->code.items[from].imm = (s32)(gen->code.count - from - 1);
}

void move(struct generator *gen, unsigned int to, unsigned int from)
{
	emit(gen, FBTRACE_OP_OR, to, from, from, 0);
}

void load_constant(struct generator *gen, unsigned int reg, u64 constant)
{
	emit(gen, FBTRACE_OP_CONSTANT, reg, 0, 0, (s32)constant);
	if (constant != ctype_wrap(INT_TYPE, constant))
		emit(gen, FBTRACE_OP_CONSTANT_HIGH, reg, 0, 0, (s32)(constant >> 32));
}

void extract(struct generator *gen, unsigned int reg, u32 from, u32 bits, bool is_signed)
{
	if (bits < 64)
		emit(gen, is_signed ? FBTRACE_OP_EXTRACT_SIGNED : FBTRACE_OP_EXTRACT, reg, reg,
		     from, (s32)bits);
}

s32 offset_of_literal(struct generator *gen, const struct expr *literal)
{
	struct literals *literals = gen->literals;
	s32 end = (s32)literals->bytes.length, *offset;
	struct text key = {};

	text_add_bytes(&key, literal->text, strnlen(literal->text, literal->number ?: SIZE_MAX));
	text_add_char(&key, '\0');
	offset = memo_get(&literals->offsets, &key);
	if (!offset) {
		offset = memo_add(&literals->offsets, &key, &end, sizeof(end));
		text_add_bytes(&literals->bytes, key.data, key.length);
	}
	text_free(&key);
	return *offset;
}

void literals_free(struct literals *literals)
{
	text_free(&literals->bytes);
	memo_free(&literals->offsets);
}
