// SPDX-License-Identifier: GPL-2.0
#include "lang/ctypes.h"
#include "lang/words.h"

/* Sound BTF never comes near this, and a loop in other BTF ends at it. */
#define MAX_LINKS 32

struct ctype ctype_promote(struct ctype type)
{
	if (ctype_size(type) < sizeof(int))
		return INT_TYPE;
	return INTEGER_TYPE(ctype_size(type), ctype_is_signed(type));
}

struct ctype ctype_common(struct ctype a, struct ctype b)
{
	a = ctype_promote(a);
	b = ctype_promote(b);
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return a.is_signed ? b : a;
}

u64 ctype_wrap(struct ctype type, u64 value)
{
	unsigned int spare = 64 - 8 * ctype_size(type);

	value <<= spare;
	return ctype_is_signed(type) ? (u64)((s64)value >> spare) : value >> spare;
}

bool ctype_holds_all_of(struct ctype wide, struct ctype narrow)
{
	if (ctype_is_signed(wide) == ctype_is_signed(narrow))
		return ctype_size(wide) >= ctype_size(narrow);
	return ctype_is_signed(wide) && ctype_size(wide) > ctype_size(narrow);
}

bool ctype_from_name(const char *name, size_t length, struct ctype *type)
{
	static const struct {
		u8 size;
		bool is_signed;
		const char *names;
	} known[] = {
		{ 1, true, "s8 __s8 int8_t" },
		{ 1, false, "u8 __u8 uint8_t uchar_t" },
		{ 2, true, "s16 __s16 int16_t" },
		{ 2, false, "u16 __u16 uint16_t ushort_t in_port_t" },
		{ 4, true, "s32 __s32 int32_t pid_t id_t processorid_t" },
		{ 4, false, "u32 __u32 uint32_t uint_t uid_t gid_t ipaddr_t" },
		{ 8, true, "s64 __s64 int64_t ssize_t intptr_t intmax_t ptrdiff_t off_t time_t" },
		{ 8, true, "longlong_t hrtime_t" },
		{ 8, false, "u64 __u64 uint64_t size_t uintptr_t uintmax_t ulong_t u_longlong_t" },
	};

	if (is_among(name, length, "bool _Bool")) {
		*type = BOOL_TYPE;
		return true;
	}
	if (is_among(name, length, "caddr_t")) {
		*type = CHAR_POINTER_TYPE;
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (is_among(name, length, known[i].names)) {
			*type = INTEGER_TYPE(known[i].size, known[i].is_signed);
			return true;
		}
	}
	return false;
}

static enum ctype_base base_of(const struct btf_type *type)
{
	if (btf_is_int(type) && btf_int_encoding(type) & BTF_INT_BOOL)
		return CTYPE_BOOL;
	if (btf_is_int(type) || btf_is_any_enum(type))
		return type->size && type->size <= sizeof(u64) ? CTYPE_INTEGER : CTYPE_OPAQUE;
	if (btf_is_composite(type) || btf_is_fwd(type))
		return CTYPE_STRUCT;
	if (btf_is_array(type))
		return CTYPE_ARRAY;
	return btf_is_func_proto(type) ? CTYPE_FUNCTION : CTYPE_OPAQUE;
}

struct ctype ctype_from_btf(const struct btf *btf, u32 id)
{
	struct ctype result = { .base = CTYPE_VOID };

	for (int links = 0; btf && id && links < MAX_LINKS; links++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		s64 size;

		if (!type)
			break;
		if (btf_is_ptr(type) || btf_is_mod(type) || btf_is_typedef(type)) {
			result.pointers += btf_is_ptr(type);
			if (btf_is_ptr(type))
				result.alias = NULL;
			else if (btf_is_typedef(type) && !result.alias)
				result.alias = btf__name_by_offset(btf, type->name_off);
			id = type->type;
			continue;
		}
		size = btf__resolve_size(btf, id);
		result.base = base_of(type);
		result.size = size > 0 ? size : 0;
		result.btf = btf;
		result.id = id;
		if (btf_is_int(type))
			result.is_signed = btf_int_encoding(type) & BTF_INT_SIGNED;
		else if (btf_is_any_enum(type))
			result.is_signed = btf_kflag(type);
		break;
	}
	return result;
}

struct ctype ctype_element(struct ctype array)
{
	struct ctype element;

	if (array.shape)
		return array.shape->element;
	element = ctype_from_btf(array.btf, btf_array(btf__type_by_id(array.btf, array.id))->type);
	if (!array.inner[0])
		return element;
	array.size = ctype_size(element);
	for (int i = 0; i < MAX_DIMENSIONS - 1; i++) {
		array.size *= array.inner[i] ?: 1;
		array.inner[i] = i + 1 < MAX_DIMENSIONS - 1 ? array.inner[i + 1] : 0;
	}
	return array;
}

/* The kernel spells text with char, and bytes with a typedef. */
bool ctype_holds_bytes(struct ctype array)
{
	const struct btf_type *type;

	if (array.shape)
		return !array.shape->element.is_signed;
	type = btf__type_by_id(array.btf, btf_array(btf__type_by_id(array.btf, array.id))->type);
	for (int links = 0; type && btf_is_mod(type) && links < MAX_LINKS; links++)
		type = btf__type_by_id(array.btf, type->type);
	return type && btf_is_typedef(type);
}

u32 ctype_alignment(struct ctype type)
{
	int alignment;

	if (ctype_is(type, CTYPE_STRING))
		return 1;
	if (ctype_is_scalar(type) || type.base == CTYPE_OPAQUE)
		return ctype_size(type) ?: 1;
	alignment = type.shape ? (int)type.shape->alignment : btf__align_of(type.btf, type.id);
	return alignment > 0 ? alignment : 1;
}

const char *ctype_tag(struct ctype type)
{
	if (type.base != CTYPE_STRUCT)
		return "";
	if (type.shape)
		return type.shape->name;
	return btf__name_by_offset(type.btf, btf__type_by_id(type.btf, type.id)->name_off) ?: "";
}

bool ctype_is_union(struct ctype type)
{
	const struct btf_type *from;

	if (type.shape)
		return type.shape->is_union;
	from = btf__type_by_id(type.btf, type.id);
	return btf_is_fwd(from) ? btf_kflag(from) : btf_is_union(from);
}

bool ctype_same(struct ctype a, struct ctype b)
{
	if (a.base != b.base || a.pointers != b.pointers)
		return false;
	if (a.base == CTYPE_ARRAY)
		return a.size == b.size && ctype_same(ctype_element(a), ctype_element(b));
	if (a.base != CTYPE_STRUCT)
		return a.size == b.size || a.base == CTYPE_STRING;
	/* BTF has copies of one struct, and declarations that have no size. */
	return a.shape == b.shape && !strcmp(ctype_tag(a), ctype_tag(b)) &&
	       (a.size == b.size || !a.size || !b.size);
}

const char *ctype_describe(struct ctype type)
{
	static const char *const names[] = {
		[CTYPE_VOID] = "void",
		[CTYPE_INTEGER] = "an integer",
		[CTYPE_BOOL] = "an integer",
		[CTYPE_ARRAY] = "an array",
		[CTYPE_STRUCT] = "a struct or union",
		[CTYPE_FUNCTION] = "a function",
		[CTYPE_OPAQUE] = "a floating-point or 128-bit number",
		[CTYPE_STRING] = "a string",
	};

	return type.pointers ? "a pointer" : names[type.base];
}

size_t count_fields(struct ctype owner)
{
	const struct btf_type *type;

	if (owner.shape)
		return owner.shape->fields.count;
	type = btf__type_by_id(owner.btf, owner.id);
	return btf_is_composite(type) ? btf_vlen(type) : 0;
}

struct field field_at(struct ctype owner, u32 index)
{
	const struct btf_type *type;

	if (owner.shape)
		return owner.shape->fields.items[index];
	type = btf__type_by_id(owner.btf, owner.id);
	return (struct field){ btf__name_by_offset(owner.btf, btf_members(type)[index].name_off) ?:
												   "",
			       ctype_from_btf(owner.btf, btf_members(type)[index].type),
			       btf_member_bit_offset(type, index),
			       btf_member_bitfield_size(type, index) };
}

static bool search_fields(struct ctype owner, struct suggestions *near, struct field *found,
			  unsigned int depth)
{
	for (u32 i = 0; depth <= MAX_LINKS && i < count_fields(owner); i++) {
		struct field field = field_at(owner, i);

		if (!strcmp(field.name, near->typed)) {
			*found = field;
			return true;
		}
		if (*field.name) {
			suggest_consider(near, field.name);
		} else if (ctype_is(field.type, CTYPE_STRUCT) &&
			   search_fields(field.type, near, found, depth + 1)) {
			found->bit_offset += field.bit_offset;
			return true;
		}
	}
	return false;
}

bool find_field(struct ctype owner, struct suggestions *near, struct field *field)
{
	return search_fields(owner, near, field, 0);
}
