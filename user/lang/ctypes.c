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
		{ 2, false, "u16 __u16 uint16_t ushort_t" },
		{ 4, true, "s32 __s32 int32_t pid_t" },
		{ 4, false, "u32 __u32 uint32_t uint_t" },
		{ 8, true, "s64 __s64 int64_t ssize_t intptr_t" },
		{ 8, false, "u64 __u64 uint64_t size_t uintptr_t ulong_t" },
	};

	if (is_among(name, length, "bool _Bool")) {
		*type = BOOL_TYPE;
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
	struct ctype element =
		ctype_from_btf(array.btf, btf_array(btf__type_by_id(array.btf, array.id))->type);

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
	const struct btf_type *type =
		btf__type_by_id(array.btf, btf_array(btf__type_by_id(array.btf, array.id))->type);

	for (int links = 0; type && btf_is_mod(type) && links < MAX_LINKS; links++)
		type = btf__type_by_id(array.btf, type->type);
	return type && btf_is_typedef(type);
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

static bool search_fields(const struct btf *btf, u32 id, struct suggestions *near,
			  struct field *field, unsigned int depth)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	if (!btf_is_composite(type) || depth > MAX_LINKS)
		return false;
	for (int i = 0; i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		const char *name = btf__name_by_offset(btf, member->name_off) ?: "";
		struct ctype inner;

		if (!strcmp(name, near->typed)) {
			*field = (struct field){ member->type, btf_member_bit_offset(type, i),
						 btf_member_bitfield_size(type, i) };
			return true;
		}
		if (*name) {
			suggest_consider(near, name);
			continue;
		}
		inner = ctype_from_btf(btf, member->type);
		if (ctype_is(inner, CTYPE_STRUCT) &&
		    search_fields(btf, inner.id, near, field, depth + 1)) {
			field->bit_offset += btf_member_bit_offset(type, i);
			return true;
		}
	}
	return false;
}

bool find_field(const struct btf *btf, u32 id, struct suggestions *near, struct field *field)
{
	return search_fields(btf, id, near, field, 0);
}
