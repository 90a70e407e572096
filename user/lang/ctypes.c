// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "lang/ctypes.h"
#include "lang/memo.h"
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
		*type = (struct ctype){ .base = CTYPE_BOOL, .size = 1 };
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
		result.id = id;
		if (btf_is_int(type))
			result.is_signed = btf_int_encoding(type) & BTF_INT_SIGNED;
		else if (btf_is_any_enum(type))
			result.is_signed = btf_kflag(type);
		break;
	}
	return result;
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

struct answer {
	u32 id; /* 0 if nothing has the name */
	struct ctype type;
	u64 value;
};

static struct answer search_enumerators(const struct btf *btf, const char *name)
{
	for (u32 id = 1, count = btf__type_cnt(btf); id < count; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		bool wide = btf_is_enum64(type);

		for (int i = 0; btf_is_any_enum(type) && i < btf_vlen(type); i++) {
			u32 offset = wide ? btf_enum64(type)[i].name_off :
					    btf_enum(type)[i].name_off;
			struct ctype own = INTEGER_TYPE(wide ? 8 : 4, btf_kflag(type));
			u64 value;

			if (strcmp(btf__name_by_offset(btf, offset) ?: "", name) != 0)
				continue;
			value = ctype_wrap(own, wide ? btf_enum64_value(&btf_enum64(type)[i]) :
						       (u64)btf_enum(type)[i].val);
			/* An enumerator is an int if it fits one. */
			if (own.is_signed ? value == ctype_wrap(INT_TYPE, value) :
					    value <= INT32_MAX)
				own = INT_TYPE;
			return (struct answer){ id, own, value };
		}
	}
	return (struct answer){};
}

/* BTF_KIND_UNKN stands for an enumerator. */
static const struct answer *look_up(struct map *cache, const struct btf *btf, const char *name,
				    unsigned int kind)
{
	struct answer answer = {}, *known;
	struct text key = {};

	key_add(&key, (uintptr_t)btf);
	key_add(&key, kind);
	text_add(&key, name);
	known = memo_get(cache, &key);
	if (!known) {
		if (btf && kind == BTF_KIND_UNKN) {
			answer = search_enumerators(btf, name);
		} else if (btf) {
			s32 id = btf__find_by_name_kind(btf, name, kind);

			answer.id = id > 0 ? id : 0;
		}
		known = memo_add(cache, &key, &answer, sizeof(answer));
	}
	text_free(&key);
	return known;
}

u32 find_type(struct map *cache, const struct btf *btf, const char *name, unsigned int kind)
{
	u32 id = look_up(cache, btf, name, kind)->id;

	return id || kind != BTF_KIND_ENUM ? id : look_up(cache, btf, name, BTF_KIND_ENUM64)->id;
}

bool find_enumerator(struct map *cache, const struct btf *btf, const char *name, struct ctype *type,
		     u64 *value)
{
	const struct answer *answer = look_up(cache, btf, name, BTF_KIND_UNKN);

	*type = answer->type;
	*value = answer->value;
	return answer->id;
}
