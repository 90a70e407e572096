/* SPDX-License-Identifier: GPL-2.0 */
/* What expressions.py writes: random expressions, as text and as compiled by the C compiler. */
#ifndef LANGUAGE_EXPRESSIONS_H
#define LANGUAGE_EXPRESSIONS_H

struct expression {
	const char *text;
	unsigned long (*value)(const unsigned long long *words);
	int size;
	int is_signed;
};

/* Ends with one that has no text. */
extern const char declarations[];
extern const struct expression expressions[];

#endif
