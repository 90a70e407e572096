// SPDX-License-Identifier: GPL-2.0
#include <fbtrace/field.h>
#include <fbtrace/ring.h>

#include "kernel/btf.h"

#define REGISTER_BITS 64

/* Anything larger is passed and returned in memory. */
#define MAX_IN_REGISTERS 16

static const char *name_of(const struct btf *btf, u32 offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

static void spell(struct text *text, const struct btf *btf, u32 id, unsigned int depth)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	const char *keyword = "";

	if (!id || !type || depth > TYPE_MAX_DEPTH) {
		text_add(text, "void");
		return;
	}
	switch (btf_kind(type)) {
	case BTF_KIND_PTR:
		spell(text, btf, type->type, depth + 1);
		text_add(text, text->data[text->length - 1] == '*' ? "*" : " *");
		return;
	case BTF_KIND_CONST:
		if (!btf_is_ptr(btf__type_by_id(btf, type->type)))
			text_add(text, "const ");
		/* fall through */
	case BTF_KIND_VOLATILE:
	case BTF_KIND_RESTRICT:
	case BTF_KIND_TYPE_TAG:
		spell(text, btf, type->type, depth + 1);
		return;
	case BTF_KIND_ARRAY:
		spell(text, btf, btf_array(type)->type, depth + 1);
		text_addf(text, "[%u]", btf_array(type)->nelems);
		return;
	case BTF_KIND_FUNC_PROTO:
		spell(text, btf, type->type, depth + 1);
		text_add(text, " ()");
		return;
	case BTF_KIND_STRUCT:
		keyword = "struct ";
		break;
	case BTF_KIND_UNION:
		keyword = "union ";
		break;
	case BTF_KIND_FWD:
		keyword = btf_kflag(type) ? "union " : "struct ";
		break;
	case BTF_KIND_ENUM:
	case BTF_KIND_ENUM64:
		keyword = "enum ";
		break;
	default:
		break;
	}
	text_addf(text, "%s%s", keyword, type->name_off ? name_of(btf, type->name_off) : "{...}");
}

static const struct btf_type *resolve(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (type && (btf_is_mod(type) || btf_is_typedef(type)))
		type = btf__type_by_id(btf, type->type);
	return type;
}

static const struct type *convert(struct btf_source *source, u32 id, unsigned int depth);

static void add_enumerators(struct type *type, const struct btf *btf, const struct btf_type *from)
{
	type->is_signed = btf_kflag(from);
	for (int i = 0; i < btf_vlen(from); i++) {
		bool wide = btf_is_enum64(from);
		u64 value = wide ? btf_enum64_value(&btf_enum64(from)[i]) :
				   (u64)btf_enum(from)[i].val;
		u32 name = wide ? btf_enum64(from)[i].name_off : btf_enum(from)[i].name_off;

		type_add_member(type, name_of(btf, name), (struct member){ .value = value });
	}
}

/* The members of an anonymous struct or union count as their parent's. */
static void add_fields(struct btf_source *source, struct type *type, const struct btf_type *from,
		       u32 base, unsigned int depth)
{
	for (int i = 0; i < btf_vlen(from); i++) {
		const struct btf_member *field = &btf_members(from)[i];
		const struct btf_type *inner = resolve(source->btf, field->type);
		u32 offset = base + btf_member_bit_offset(from, i);

		if (field->name_off)
			type_add_member(type, name_of(source->btf, field->name_off),
					(struct member){
						.type = convert(source, field->type, depth + 1),
						.bit_offset = offset,
						.bit_size = btf_member_bitfield_size(from, i),
					});
		else if (inner && btf_is_composite(inner))
			add_fields(source, type, inner, offset, depth);
	}
}

static enum type_kind kind_of(const struct btf_type *from, s64 size, unsigned int depth)
{
	if (!from || btf_is_void(from))
		return TYPE_VOID;
	if (btf_is_composite(from) && depth < TYPE_MAX_DEPTH - 1 &&
	    size <= FBTRACE_MAX_ARG_WORDS * (s64)sizeof(u64))
		return TYPE_STRUCT;
	if (size < 1 || size > (s64)sizeof(u64))
		return TYPE_OPAQUE;
	if (btf_is_ptr(from))
		return TYPE_POINTER;
	if (btf_is_any_enum(from))
		return TYPE_ENUM;
	if (btf_is_int(from))
		return btf_int_encoding(from) & BTF_INT_BOOL ? TYPE_BOOL : TYPE_INTEGER;
	return TYPE_OPAQUE;
}

static const struct type *convert(struct btf_source *source, u32 id, unsigned int depth)
{
	struct type *type = map_get(&source->converted, id);
	const struct btf_type *from;
	struct text name = {};
	s64 size;

	if (type && depth + type->depth < TYPE_MAX_DEPTH)
		return type;
	from = resolve(source->btf, id);
	size = btf__resolve_size(source->btf, id);
	spell(&name, source->btf, id, 0);
	type = type_new(kind_of(from, size, depth), text_string(&name), size > 0 ? size : 0);
	text_free(&name);
	type->btf_id = id;

	if (type->kind == TYPE_INTEGER)
		type->is_signed = btf_int_encoding(from) & BTF_INT_SIGNED;
	else if (type->kind == TYPE_ENUM)
		add_enumerators(type, source->btf, from);
	else if (type->kind == TYPE_STRUCT)
		add_fields(source, type, from, 0, depth);
	map_set(&source->converted, id, type);
	return types_add(source->types, type);
}

/* A packed struct with a misaligned member goes in memory, whatever its size. */
static bool is_aligned(const struct type *type, u32 bit_offset)
{
	if (type->kind != TYPE_STRUCT)
		return type->kind == TYPE_OPAQUE || !type->size ||
		       bit_offset % (type->size * 8) == 0;
	vec_for_each(member, &type->members) {
		if (!member->bit_size && !is_aligned(member->type, bit_offset + member->bit_offset))
			return false;
	}
	return true;
}

static bool goes_in_memory(const struct type *type)
{
	return type->size > MAX_IN_REGISTERS || !is_aligned(type, 0);
}

/* The next free argument words. */
struct placement {
	unsigned int in_registers, on_stack;
};

static void add_parameter(struct type *function, const char *name, const struct type *type,
			  struct placement *next)
{
	unsigned int needed = (type->size + sizeof(u64) - 1) / sizeof(u64);
	struct member member = { .type = type, .bit_offset = NOT_RECORDED };
	char fallback[32];

	/* One that does not fit goes on the stack whole, and later ones still get registers. */
	if (!goes_in_memory(type) && next->in_registers + needed <= FBTRACE_MAX_ARGS) {
		member.bit_offset = next->in_registers * REGISTER_BITS;
		next->in_registers += needed;
	} else {
		if (next->on_stack + needed <= FBTRACE_MAX_ARG_WORDS)
			member.bit_offset = next->on_stack * REGISTER_BITS;
		next->on_stack += needed;
	}
	snprintf(fallback, sizeof(fallback), "arg%zu", function->members.count);
	type_add_member(function, *name ? name : fallback, member);
}

const struct type *btf_convert_prototype(struct btf_source *source, u32 id)
{
	const struct btf_type *from = btf__type_by_id(source->btf, id);
	struct type *function = map_get(&source->converted, id);
	struct placement next = { 0, FBTRACE_MAX_ARGS };

	if (function || !from || !btf_is_func_proto(from))
		return function;
	function = type_new(TYPE_FUNCTION, "", 0);
	function->result = convert(source, from->type, 1);
	/* The caller passes the place for the result, and gets that pointer back. */
	if (goes_in_memory(function->result)) {
		function->result = types_add(
			source->types, type_new(TYPE_POINTER, function->result->name, sizeof(u64)));
		next.in_registers++;
	}

	for (int i = 0; i < btf_vlen(from); i++) {
		const struct btf_param *parameter = &btf_params(from)[i];

		/* The "..." has no type. */
		if (parameter->type)
			add_parameter(function, name_of(source->btf, parameter->name_off),
				      convert(source, parameter->type, 1), &next);
	}
	map_set(&source->converted, id, function);
	return types_add(source->types, function);
}
