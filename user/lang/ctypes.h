/* SPDX-License-Identifier: GPL-2.0 */
/* The types of expressions, C's rules for them, and their link to BTF. */
#ifndef LANG_CTYPES_H
#define LANG_CTYPES_H

#include <bpf/btf.h>

#include "lang/suggest.h"

#define MAX_DIMENSIONS 4

enum ctype_base {
	CTYPE_VOID,
	CTYPE_INTEGER,
	CTYPE_BOOL,
	CTYPE_ARRAY,
	CTYPE_STRUCT, /* or union, perhaps only declared */
	CTYPE_FUNCTION,
	CTYPE_OPAQUE, /* floating point, or wider than a register */
	CTYPE_STRING,
};

/* All but @pointers describes what is left once every pointer has been followed. */
struct ctype {
	enum ctype_base base;
	unsigned int pointers;
	bool is_signed;
	u32 size;

	/* Of an array or a struct: the script's own declaration, or else BTF's. */
	const struct shape *shape;
	const struct btf *btf;
	u32 id;
	u32 inner[MAX_DIMENSIONS - 1]; /* the dimensions after the first, which BTF runs together */

	/* These only say how an integer is shown. */
	const char *alias; /* the typedef that BTF calls it by, or NULL */
	const struct shape *enumerators; /* of the script's own enum, with values for offsets */
};

struct field {
	const char *name;
	struct ctype type;
	u32 bit_offset;
	u32 bit_size; /* 0 unless it is a bitfield */
};

struct shape {
	const char *name; /* "" if it has none */
	bool is_union, is_complete;
	u32 size, alignment;
	VEC(struct field) fields;
	struct ctype element;
};

#define INTEGER_TYPE(bytes, sign) \
	((struct ctype){ .base = CTYPE_INTEGER, .size = (bytes), .is_signed = (sign) })
#define INT_TYPE INTEGER_TYPE(4, true)
#define LONG_TYPE INTEGER_TYPE(8, true)
#define UNSIGNED_LONG_TYPE INTEGER_TYPE(8, false)
#define BOOL_TYPE ((struct ctype){ .base = CTYPE_BOOL, .size = 1 })
#define STRING_TYPE ((struct ctype){ .base = CTYPE_STRING })
#define VOID_TYPE ((struct ctype){ .base = CTYPE_VOID })
#define CHAR_POINTER_TYPE ((struct ctype){ CTYPE_INTEGER, 1, true, 1 })
#define VOID_POINTER_TYPE ((struct ctype){ .base = CTYPE_VOID, .pointers = 1 })

static inline bool ctype_is(struct ctype type, enum ctype_base base)
{
	return !type.pointers && type.base == base;
}

static inline bool ctype_is_scalar(struct ctype type)
{
	return type.pointers || type.base == CTYPE_INTEGER || type.base == CTYPE_BOOL;
}

static inline bool ctype_is_integer(struct ctype type)
{
	return !type.pointers && ctype_is_scalar(type);
}

static inline u32 ctype_size(struct ctype type)
{
	return type.pointers ? sizeof(u64) : type.size;
}

static inline bool ctype_is_signed(struct ctype type)
{
	return !type.pointers && type.is_signed;
}

/* These take scalars, and count a pointer as an unsigned long. */
struct ctype ctype_promote(struct ctype type);
struct ctype ctype_common(struct ctype a, struct ctype b);
/* Cuts @value down to the type and extends it again, which is how registers hold it. */
u64 ctype_wrap(struct ctype type, u64 value);
bool ctype_holds_all_of(struct ctype wide, struct ctype narrow);

/* u32, size_t and the like, which need no BTF. */
bool ctype_from_name(const char *name, size_t length, struct ctype *type);
struct ctype ctype_from_btf(const struct btf *btf, u32 id);
struct ctype ctype_element(struct ctype array);
bool ctype_holds_bytes(struct ctype array);
u32 ctype_alignment(struct ctype type);
/* Of a struct or a union; "" if it has none. */
const char *ctype_tag(struct ctype type);
bool ctype_is_union(struct ctype type);
/* Integers that differ only in sign count as the same. */
bool ctype_same(struct ctype a, struct ctype b);
const char *ctype_describe(struct ctype type);

size_t count_fields(struct ctype owner);
/* An anonymous one is named "". */
struct field field_at(struct ctype owner, u32 index);
/* Looks inside anonymous members too. Offers each name that it passes to @near. */
bool find_field(struct ctype owner, struct suggestions *near, struct field *field);

#endif
