/* SPDX-License-Identifier: GPL-2.0 */
/* Functions to compile for, with BTF that describes the structs here. */
#ifndef LANGUAGE_FIXTURE_H
#define LANGUAGE_FIXTURE_H

#include "harness.h"

struct pair {
	int low;
	short parts[2];
	long high;
};

struct item {
	struct item *next; /* BTF only declares what this points to */
	char name[8];
	const char *label;
	union {
		int number;
		unsigned char bytes[4];
	};
	unsigned int small : 3;
	int negative : 7;
	struct pair pair;
};

/* long f(s8 a, u8 b, s16 c, u16 d, s32 e, u32 f, s64 g, u64 h) */
extern struct target integers;
/* int f(item_t *item, struct pair pair, unsigned long count, int cpu) */
extern struct target structs;
/* struct pair f(void) */
extern struct target returns_pair;
/* void f(void) */
extern struct target returns_nothing;
extern struct target no_prototype;

#endif
