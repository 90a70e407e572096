/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every place in a binary at which control may arrive from outside its function, or by
 * any way that cannot be redirected. It errs towards too many.
 */
#ifndef BINARY_SURVEY_H
#define BINARY_SURVEY_H

#include "binary/pieces.h"

enum mark {
	MARK_INSN = 1 << 0, /* one starts here */
	MARK_PINNED = 1 << 1, /* control may arrive */
	MARK_NAMED =
		1 << 2, /* by a call, a pointer or a symbol, and not just by a branch or a table */
	MARK_CALLED = 1 << 3,
	MARK_FIXED = 1 << 4, /* the loader changes it, or a branch leads into its instruction */
	MARK_DATA = 1 << 5, /* code reads or writes it */
	MARK_SPARE = 1 << 6, /* it never runs */
	MARK_TAKEN = 1 << 7, /* by a patch */
};

struct survey {
	const struct binary *binary;
	struct pieces pieces;
	u8 *marks; /* for each byte of the code */
	struct map lazy_slots; /* the names that they are bound to, by address */
	bool uses_gs;
};

/* Takes the pieces. */
void survey_begin(struct survey *survey, const struct binary *binary, struct pieces pieces);
void survey_free(struct survey *survey);

static inline u8 survey_marks(const struct survey *survey, u64 addr)
{
	return binary_has_code_at(survey->binary, addr) ?
		       survey->marks[addr - survey->binary->code_start] :
		       0;
}

static inline void survey_mark(const struct survey *survey, u64 addr, u8 marks)
{
	if (binary_has_code_at(survey->binary, addr))
		survey->marks[addr - survey->binary->code_start] |= marks;
}

#endif
