/* SPDX-License-Identifier: GPL-2.0 */
/* The second pass: from a body as parsed to a typed one, for one point of one function. */
#ifndef LANG_CHECK_H
#define LANG_CHECK_H

#include "lang/lookup.h"
#include "lang/typed.h"

struct checker;

/* The caller frees @typed, whatever the result. */
bool check_body(struct checker *checker, const struct body *body, struct typed_body *typed);
/* Comes once, before any body. */
bool check_declarations(struct checker *checker, struct script *script);
void typed_body_free(struct typed_body *typed);
void check_memory_free(struct check_memory *memory);

#endif
