/* SPDX-License-Identifier: GPL-2.0 */
/* The C types of a trace: as much as it takes to show arguments and results. */
#ifndef TRACE_TYPES_H
#define TRACE_TYPES_H

#include "base/map.h"
#include "trace/cursor.h"

#define TYPE_MAX_DEPTH 16

/* These numbers are in trace files. */
enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_BOOL,
	TYPE_ENUM, /* the members are its names */
	TYPE_POINTER,
	TYPE_STRUCT, /* or union */
	TYPE_OPAQUE, /* shown as bytes */
	TYPE_FUNCTION, /* the members are its parameters */
	TYPE_ARRAY, /* it is signed if it holds text */
	TYPE_NAMES, /* of no value: the members name an integer's values, and the size is the radix */
	TYPE_FLOAT, /* of 16 bytes, it is x87's */
	TYPE_KINDS
};

/* The bit offset of a parameter that was not recorded. */
#define NOT_RECORDED 0xffffffffU

struct member {
	char *name;
	const struct type *type; /* NULL in an enum, and among names */
	u32 bit_offset; /* of a parameter: in the argument words, six registers and then the stack */
	u32 bit_size; /* 0 unless it is a bitfield */
	u64 value; /* in those */
	u64 mask; /* among names: the bits that @value is about */
};

struct type {
	u32 id;
	enum type_kind kind;
	bool is_signed;
	u8 depth;
	u32 size;
	char *name; /* as C spells it */
	union {
		const struct type *result; /* of a function */
		const struct type *element;
		const struct type *names; /* of an integer, or NULL */
	};
	VEC(struct member) members;
	u32 btf_id; /* while recording: what it was made from, or 0 */
};

/* A type refers only to types that were added before it. */
struct types {
	VEC(struct type *) all;
	struct map by_id;
	u32 id_base; /* keeps them apart from those of another set in the same trace */
};

struct type *type_new(enum type_kind kind, const char *name, u32 size);
void type_add_member(struct type *type, const char *name, struct member member);
const struct type *types_add(struct types *types, struct type *type);
void types_free(struct types *types);

static inline const struct type *types_last(const struct types *types)
{
	return types->all.items[types->all.count - 1];
}

void type_encode(const struct type *type, struct text *out);
bool types_decode(struct types *types, struct cursor *item);

#endif
