// SPDX-License-Identifier: GPL-2.0
#include <fbtrace/field.h>
#include <fbtrace/ring.h>

#include "kernel/btf.h"
#include "trace/enumerators.h"

#define REGISTER_BITS 64

static const char *name_of(const struct btf *btf, u32 offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

static void add_piece(void *text, const char *format, va_list args)
{
	char piece[1024], *suffix;

	vsnprintf(piece, sizeof(piece), format, args);
	/* libbpf numbers namesakes, as in "walk_control___2". */
	suffix = strstr(piece, "___");
	if (suffix && suffix[3] && !suffix[3 + strspn(suffix + 3, "0123456789")])
		*suffix = '\0';
	text_add(text, piece);
}

/* Of all qualifiers only this one says anything about a value: what it points to is constant. */
static bool ends_in_const(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);
	bool is_const = false;

	for (; btf_is_mod(type) || btf_is_ptr(type); type = btf__type_by_id(btf, type->type))
		is_const = !btf_is_ptr(type) && (is_const || btf_kind(type) == BTF_KIND_CONST);
	return is_const;
}

static const char *spell(struct btf_converter *converter, u32 id)
{
	LIBBPF_OPTS(btf_dump_emit_type_decl_opts, options, .field_name = "", .strip_mods = true);
	struct text *name = &converter->name;
	char *body, *rest;

	converter->dump = converter->dump ?: btf_dump__new(converter->btf, add_piece, name, NULL);
	name->length = 0;
	text_add(name, ends_in_const(converter->btf, id) ? "const " : "");
	if (converter->dump)
		btf_dump__emit_type_decl(converter->dump, id, &options);
	/* A type with no name is written out in full. */
	body = strchr(text_string(name), '{');
	if (body) {
		rest = xstrdup(strrchr(body, '}'));
		name->length = body - name->data;
		text_addf(name, "{...%s", rest);
		free(rest);
	}
	return text_string(name);
}

static const struct btf_type *resolve(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (type && (btf_is_mod(type) || btf_is_typedef(type)))
		type = btf__type_by_id(btf, type->type);
	return type;
}

static const struct type *convert(struct btf_converter *converter, u32 id, unsigned int depth);

/* The members of an anonymous struct or union count as their parent's. */
static void add_fields(struct btf_converter *converter, struct type *type,
		       const struct btf_type *from, u32 base, unsigned int depth)
{
	for (int i = 0; i < btf_vlen(from); i++) {
		const struct btf_member *field = &btf_members(from)[i];
		const struct btf_type *inner = resolve(converter->btf, field->type);
		u32 offset = base + btf_member_bit_offset(from, i);

		if (field->name_off)
			type_add_member(type, name_of(converter->btf, field->name_off),
					(struct member){
						.type = convert(converter, field->type, depth + 1),
						.bit_offset = offset,
						.bit_size = btf_member_bitfield_size(from, i),
					});
		else if (inner && btf_is_composite(inner))
			add_fields(converter, type, inner, offset, depth);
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

static void refine(struct btf_converter *converter, struct type *type, const struct btf_type *from,
		   unsigned int depth)
{
	if (btf_is_float(from) && type->size >= sizeof(float)) {
		type->kind = TYPE_FLOAT;
	} else if (btf_is_array(from) && type->size && depth < TYPE_MAX_DEPTH - 2) {
		const struct type *element = convert(converter, btf_array(from)->type, depth + 1);

		if (!element->size)
			return;
		type->kind = TYPE_ARRAY;
		type->element = element;
		type->depth = element->depth + 1;
		type->is_signed = !strcmp(element->name, "char");
	}
}

static const struct type *convert(struct btf_converter *converter, u32 id, unsigned int depth)
{
	struct type *type = map_get(&converter->converted, id);
	const struct btf_type *from;
	s64 size;

	if (type && depth + type->depth < TYPE_MAX_DEPTH)
		return type;
	from = resolve(converter->btf, id);
	size = btf__resolve_size(converter->btf, id);
	type = type_new(kind_of(from, size, depth), spell(converter, id), size > 0 ? size : 0);
	type->btf_id = id;

	if (type->kind == TYPE_INTEGER)
		type->is_signed = btf_int_encoding(from) & BTF_INT_SIGNED;
	else if (type->kind == TYPE_ENUM)
		type_add_enumerators(type, converter->btf, from);
	else if (type->kind == TYPE_STRUCT)
		add_fields(converter, type, from, 0, depth);
	else if (type->kind == TYPE_OPAQUE && converter->has_floats)
		refine(converter, type, from, depth);
	map_set(&converter->converted, id, type);
	return types_add(converter->types, type);
}

const struct type *btf_convert_type(struct btf_converter *converter, u32 id)
{
	return convert(converter, id, 1);
}

static void classify(const struct btf *btf, u32 id, u64 bit_offset, struct passing *passing)
{
	const struct btf_type *type = resolve(btf, id);
	s64 size = btf__resolve_size(btf, id);
	u8 words;

	if (!type || size <= 0 || bit_offset / 8 + size > MAX_IN_REGISTERS)
		return;
	if (btf_is_composite(type)) {
		for (int i = 0; i < btf_vlen(type); i++) {
			u64 offset = bit_offset + btf_member_bit_offset(type, i);

			if (btf_member_bitfield_size(type, i))
				passing->integer_words |= 1U << offset / REGISTER_BITS;
			else
				classify(btf, btf_members(type)[i].type, offset, passing);
		}
		return;
	}
	if (btf_is_array(type)) {
		for (u32 i = 0, count = btf_array(type)->nelems; i < count; i++)
			classify(btf, btf_array(type)->type, bit_offset + size / count * i * 8,
				 passing);
		return;
	}
	words = size > (s64)sizeof(u64) ? 3 : 1U << bit_offset / REGISTER_BITS;
	*(btf_is_float(type) ? &passing->float_words : &passing->integer_words) |= words;
	passing->is_aligned_16 |= words == 3;
	/* As do a long double, and a packed struct with a misaligned member. */
	passing->in_memory |= (btf_is_float(type) && words == 3) || bit_offset % (size * 8);
}

struct passing btf_passing(const struct btf *btf, const struct type *type)
{
	struct passing passing = { .in_memory = type->size > MAX_IN_REGISTERS };

	if (!passing.in_memory)
		classify(btf, type->btf_id, 0, &passing);
	passing.float_words &= ~passing.integer_words;
	return passing;
}

/* The next free argument words. */
struct placement {
	unsigned int in_registers, in_vectors, on_stack;
};

static u32 place(const struct type *type, struct passing passing, struct placement *next)
{
	unsigned int words = (type->size + sizeof(u64) - 1) / sizeof(u64);
	unsigned int floats = __builtin_popcount(passing.float_words), first;

	/* One that does not fit goes on the stack whole, and later ones still get registers. */
	if (!passing.in_memory && next->in_registers + words - floats <= FBTRACE_MAX_ARGS &&
	    next->in_vectors + floats <= VECTOR_REGISTERS) {
		first = next->in_registers;
		next->in_registers += words - floats;
		next->in_vectors += floats;
		return floats ? NOT_RECORDED : first * REGISTER_BITS;
	}
	first = next->on_stack + (passing.is_aligned_16 && next->on_stack % 2);
	next->on_stack = first + words;
	return next->on_stack <= FBTRACE_MAX_ARG_WORDS ? first * REGISTER_BITS : NOT_RECORDED;
}

static void add_parameter(struct btf_converter *converter, struct type *function,
			  const struct btf_param *parameter, struct placement *next)
{
	const struct type *type = convert(converter, parameter->type, 1);
	const char *name = name_of(converter->btf, parameter->name_off);
	char fallback[32];

	/* That is how a system call with no parameters of its own spells it. */
	if (!strcmp(name, "__unused") && !strcmp(type->name, "const struct pt_regs *"))
		name = "regs";
	snprintf(fallback, sizeof(fallback), "arg%zu", function->members.count);
	type_add_member(function, *name ? name : fallback,
			(struct member){ .type = type,
					 .bit_offset = place(
						 type, btf_passing(converter->btf, type), next) });
}

static const struct type *convert_result(struct btf_converter *converter, u32 id,
					 struct placement *next)
{
	const struct type *type = convert(converter, id, 1);
	struct passing passing = btf_passing(converter->btf, type);

	if (passing.float_words && (!passing.in_memory || passing_is_x87(passing)))
		return types_add(converter->types, type_new(TYPE_OPAQUE, type->name, 0));
	if (!passing.in_memory)
		return type;
	/* The caller passes the place for the result, and gets that pointer back. */
	next->in_registers++;
	return types_add(converter->types, type_new(TYPE_POINTER, type->name, sizeof(u64)));
}

const struct type *btf_convert_prototype(struct btf_converter *converter, u32 id)
{
	const struct btf_type *from = btf__type_by_id(converter->btf, id);
	struct type *function = map_get(&converter->converted, id);
	struct placement next = { .on_stack = FBTRACE_MAX_ARGS };

	if (function || !from || !btf_is_func_proto(from))
		return function;
	function = type_new(TYPE_FUNCTION, "", 0);
	function->result = convert_result(converter, from->type, &next);
	/* The "..." has no type. */
	for (int i = 0; i < btf_vlen(from) && btf_params(from)[i].type; i++)
		add_parameter(converter, function, &btf_params(from)[i], &next);
	map_set(&converter->converted, id, function);
	return types_add(converter->types, function);
}
