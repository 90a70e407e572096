/* SPDX-License-Identifier: GPL-2.0 */
/* What a script's own names mean, and where its variables are. */
#ifndef LANG_SCOPE_H
#define LANG_SCOPE_H

#include "lang/syntax.h"

struct entity {
	char *name; /* of a tag, with its keyword */
	enum storage storage;
	struct ctype type;
	unsigned int nr_keys;
	struct ctype keys[FBTRACE_MAX_KEYS];
	const struct node *origin; /* its declaration, or else the first assignment */
	u64 value; /* of an enumerator */

	bool is_used_in[2]; /* the kernel, and a process */
	bool is_withdrawn;
	bool has_place;
	u32 place; /* its offset in an area, or with keys its id */
};

/* What all uses of an aggregation must agree on. */
enum key_class {
	KEY_NUMBER = 1,
	KEY_STRING,
	KEY_STACK,
	KEY_USER_STACK,
};

/* All zeroes is an empty one. */
struct scope {
	struct map names[STORAGE_TAG + 1];
	VEC(struct entity *) entities;
	VEC(struct entity *) recent; /* since the last scope_settle */
	VEC(struct shape *) shapes;
	struct map definitions; /* by node: the entity of a struct, a union or an enum */
	struct map key_classes; /* by output: a byte for each key */
	u64 sizes[STORAGE_LOCAL + 1];
	u32 nr_keyed;
};

struct entity *scope_find(const struct scope *scope, enum storage storage, const char *name);
/* The name is new. */
struct entity *scope_add(struct scope *scope, enum storage storage, const char *name,
			 const struct node *origin);
/* A clause that does not fit one function leaves nothing behind, and may yet fit another. */
void scope_settle(struct scope *scope, bool keeps);
struct shape *scope_add_shape(struct scope *scope);

/* Gives every variable a place that has none. Returns one for which there is no room, or NULL. */
const struct entity *scope_lay_out(struct scope *scope);
void scope_free(struct scope *scope);

static inline bool entity_is_variable(const struct entity *entity)
{
	return entity->storage <= STORAGE_LOCAL;
}

#endif
