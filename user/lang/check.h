/* SPDX-License-Identifier: GPL-2.0 */
/* The second pass: from a body as parsed to a typed one, for one point of one function. */
#ifndef LANG_CHECK_H
#define LANG_CHECK_H

#include "lang/lookup.h"
#include "lang/typed.h"

/* What lasts from one check to the next. All zeroes is a new one. */
struct check_memory {
	struct map meanings;
	struct map warned;
};

/* Set the first part and zero the rest. After an error it runs on harmlessly. */
struct checker {
	struct check_memory *memory;
	const struct target *target;
	enum fbtrace_point point;
	bool is_bare; /* the clause names no point, so numbered arguments are the entry's */
	bool only_predicate;
	bool explain, warn;

	struct typed_body *typed;
	bool failed;
};

/* The caller frees @typed, whatever the result. */
bool check_body(struct checker *checker, const struct body *body, struct typed_body *typed);
void typed_body_free(struct typed_body *typed);
void check_memory_free(struct check_memory *memory);

#endif
