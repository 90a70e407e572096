// SPDX-License-Identifier: GPL-2.0
#include <fbtrace/ioctl.h>

#include "trace/types.h"

#define MAX_NAMES 256

struct type *type_new(enum type_kind kind, const char *name, u32 size)
{
	struct type *type = xzalloc(sizeof(*type));

	type->kind = kind;
	type->name = xstrdup(name);
	type->size = size;
	return type;
}

void type_add_member(struct type *type, const char *name, struct member member)
{
	member.name = xstrdup(name);
	*vec_add(&type->members) = member;
	if (member.type && member.type->depth >= type->depth)
		type->depth = member.type->depth + 1;
}

static void type_free(struct type *type)
{
	vec_for_each(member, &type->members)
		free(member->name);
	free(type->members.items);
	free(type->name);
	free(type);
}

/* Takes the type, and numbers it unless it has an id. */
const struct type *types_add(struct types *types, struct type *type)
{
	*vec_add(&types->all) = type;
	type->id = type->id ?: types->id_base + types->all.count;
	map_set(&types->by_id, type->id, type);
	return type;
}

void types_free(struct types *types)
{
	vec_for_each(type, &types->all)
		type_free(*type);
	free(types->all.items);
	map_free(&types->by_id);
}

static void put_type(struct text *out, const struct type *type)
{
	put_number(out, type ? type->id : 0, sizeof(u32));
}

void type_encode(const struct type *type, struct text *out)
{
	size_t item = begin_item(out);

	put_type(out, type);
	put_number(out, type->kind, sizeof(u8));
	put_number(out, type->is_signed, sizeof(u8));
	put_number(out, type->size, sizeof(u32));
	put_type(out, type->result);
	put_string(out, type->name);
	put_number(out, type->members.count, sizeof(u32));
	vec_for_each(member, &type->members) {
		put_string(out, member->name);
		if (type->kind == TYPE_ENUM || type->kind == TYPE_NAMES) {
			put_number(out, member->value, sizeof(u64));
			if (type->kind == TYPE_NAMES)
				put_number(out, member->mask, sizeof(u64));
			continue;
		}
		put_type(out, member->type);
		put_number(out, member->bit_offset, sizeof(u32));
		put_number(out, member->bit_size, sizeof(u8));
	}
	end_item(out, item);
}

static const struct type *get_type(const struct types *types, struct cursor *in)
{
	return map_get(&types->by_id, get_number(in, sizeof(u32)));
}

static bool has_values(const struct type *type)
{
	return type && type->kind != TYPE_FUNCTION && type->kind != TYPE_NAMES;
}

static bool decode_members(const struct types *types, struct type *type, struct cursor *in)
{
	for (u32 count = get_number(in, sizeof(u32)); count && !in->overrun; count--) {
		const char *name = get_string(in);
		struct member member = {};

		if (strlen(name) >= FBTRACE_MAX_NAME)
			return false;
		if (type->kind == TYPE_ENUM || type->kind == TYPE_NAMES) {
			member.value = get_number(in, sizeof(u64));
			member.mask = type->kind == TYPE_NAMES ? get_number(in, sizeof(u64)) : 0;
		} else {
			member.type = get_type(types, in);
			member.bit_offset = get_number(in, sizeof(u32));
			member.bit_size = get_number(in, sizeof(u8));
			if (!has_values(member.type) || member.bit_size > 64)
				return false;
		}
		type_add_member(type, name, member);
	}
	return !in->overrun && type->depth <= TYPE_MAX_DEPTH &&
	       (type->kind != TYPE_NAMES || type->members.count <= MAX_NAMES);
}

static bool has_valid_size(const struct type *type)
{
	bool scalar = type->kind >= TYPE_INTEGER && type->kind <= TYPE_POINTER;

	if (type->kind == TYPE_FLOAT)
		return type->size == sizeof(float) || type->size == sizeof(double) ||
		       type->size == sizeof(long double);
	return !scalar || (type->size >= 1 && type->size <= sizeof(u64));
}

static bool has_valid_result(const struct type *type)
{
	if (type->kind == TYPE_INTEGER)
		return !type->names || type->names->kind == TYPE_NAMES;
	if (type->kind == TYPE_ARRAY)
		return has_values(type->element) && type->element->size;
	return type->kind != TYPE_FUNCTION || has_values(type->result);
}

/* Returns false if the item is not a type that can be used. */
bool types_decode(struct types *types, struct cursor *item)
{
	u32 id = get_number(item, sizeof(u32));
	u8 kind = get_number(item, sizeof(u8));
	bool is_signed = get_number(item, sizeof(u8));
	u32 size = get_number(item, sizeof(u32));
	const struct type *result = get_type(types, item);
	struct type *type =
		type_new(kind < TYPE_KINDS ? kind : TYPE_OPAQUE, get_string(item), size);

	type->id = id;
	type->is_signed = is_signed;
	type->result = result;
	type->depth = kind == TYPE_ARRAY && result ? result->depth + 1 : 0;
	if (!id || !has_valid_size(type) || !has_valid_result(type) ||
	    (kind < TYPE_KINDS && !decode_members(types, type, item))) {
		type_free(type);
		return false;
	}
	types_add(types, type);
	return true;
}
