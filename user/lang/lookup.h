/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the type or the enumerator that a name means to one function. */
#ifndef LANG_LOOKUP_H
#define LANG_LOOKUP_H

#include "base/map.h"
#include "lang/target.h"

#define KIND_ENUMERATOR BTF_KIND_UNKN

struct meaning {
	const char *module; /* NULL if it is from the function's own BTF */
	const struct btf *btf;
	u32 id; /* of the type, or of the enumerator's */
	struct ctype type;
	u64 value;
};

struct meanings {
	VEC(struct meaning) list;
};

/* Set the first three, and @nth to choose by hand. */
struct lookup {
	const char *name;
	unsigned int kind; /* of BTF, or KIND_ENUMERATOR */
	const struct target *target;
	unsigned int nth;

	const struct meanings *all;
	bool by_function; /* another function with this BTF and prototype may get another answer */
};

/*
 * Returns NULL if there is no meaning, or there are several and nothing tells which.
 * A search reads all of BTF, so @cache, a memo, keeps what it finds.
 */
const struct meaning *look_up(struct map *cache, struct lookup *lookup);
void lookup_cache_free(struct map *cache);
void text_add_meanings(struct text *text, const struct lookup *lookup);

bool names_some_parameter(const struct btf *btf, const char *name);

#endif
