// SPDX-License-Identifier: GPL-2.0
/* Members, elements and what pointers point to. Nothing is read until it is a value. */
#include "lang/checker.h"
#include "lang/words.h"

const struct expr *dereference(struct checker *checker, const struct expr *pointer, const char *at)
{
	struct expr place = { EXPR_MEMORY, pointer->type, .operands = { pointer },
			      .is_writable = pointer->is_writable };

	if (!pointer->type.pointers)
		return reject(checker, at,
			      "this needs a pointer, not %s; cast it, as in (struct file *)arg0",
			      ctype_describe(pointer->type));
	place.type.pointers--;
	if (ctype_is(place.type, CTYPE_VOID))
		return reject(checker, at,
			      "this pointer is to void; cast it, as in (struct file *)arg0");
	if (place.type.shape)
		place.type = complete_type(checker, place.type, at);
	return new_expr(checker, place);
}

const struct expr *address_of(struct checker *checker, const struct expr *place, const char *at)
{
	struct ctype pointer = place->type;
	const struct expr *address;

	pointer.pointers++;
	if ((place->kind != EXPR_MEMORY && place->kind != EXPR_STORED) || place->bit_size)
		return reject(checker, at, "this has no address");
	if (place->kind == EXPR_STORED)
		return new_expr(checker,
				(struct expr){ EXPR_ADDRESS, pointer, .operands = { place },
					       .is_writable = true });
	address = convert(checker, place->operands[0], UNSIGNED_LONG_TYPE);
	if (place->bit_offset)
		address = calculate(checker, '+', address,
				    constant(checker, UNSIGNED_LONG_TYPE, place->bit_offset / 8),
				    NULL);
	return convert(checker, address, pointer);
}

static const struct expr *decay(struct checker *checker, const struct expr *array, const char *at)
{
	struct expr first = *array, pointer;

	if (array->kind != EXPR_MEMORY && array->kind != EXPR_STORED)
		return reject(checker, at,
			      "this array was passed by value; take one element of it");
	first.type = ctype_element(array->type);
	pointer = (struct expr){ EXPR_CONVERT, first.type,
				 .operands = { address_of(checker, new_expr(checker, first), at) },
				 .is_writable = array->is_writable };
	pointer.type.pointers++;
	/* An array of no size goes on past the end of its struct. */
	pointer.is_array = is_text(&pointer);
	pointer.is_binary = ctype_holds_bytes(array->type);
	pointer.number = array->type.size;
	return new_expr(checker, pointer);
}

/* It goes by its width, whatever it was declared as. */
const struct expr *promote_bitfield(struct checker *checker, const struct expr *expr, u32 bits)
{
	if (!bits || bits > 32)
		return expr;
	return convert(checker, expr, INTEGER_TYPE(4, bits < 32 || expr->type.is_signed));
}

const struct expr *value_of(struct checker *checker, const struct expr *expr, const char *at)
{
	if (expr->kind < EXPR_MEMORY || expr->kind > EXPR_STORED)
		return ctype_is(expr->type, CTYPE_VOID) ? reject(checker, at, "this has no value") :
							  expr;
	if (is_string(expr))
		return new_expr(checker,
				(struct expr){ EXPR_STRING_AT, STRING_TYPE, at,
					       .operands = { address_of(checker, expr, at) },
					       .number = expr->type.size });
	if (ctype_is(expr->type, CTYPE_FUNCTION))
		return address_of(checker, expr, at);
	if (ctype_is(expr->type, CTYPE_ARRAY))
		return decay(checker, expr, at);
	if (!ctype_is_scalar(expr->type))
		return reject(checker, at, "this is %s, which cannot be used as a value%s",
			      ctype_describe(expr->type),
			      expr->type.base == CTYPE_STRUCT ? "; name a member" : "");
	if (expr->bit_offset % 8 + (expr->bit_size ?: 8 * ctype_size(expr->type)) > 64)
		return reject(checker, at, "a bitfield that spans nine bytes is not supported");
	return promote_bitfield(checker, expr, expr->bit_size);
}

static void restore_dimensions(const struct checker *checker, struct ctype owner,
			       const char *member, struct ctype *array)
{
	struct world *world = checker->target->world;
	u32 lengths[MAX_DIMENSIONS];
	unsigned int count;
	u64 size;

	if (!world || owner.shape || !ctype_is(*array, CTYPE_ARRAY) ||
	    ctype_is(ctype_element(*array), CTYPE_ARRAY))
		return;
	count = world->dimensions(world, owner.btf, owner.id, member, lengths);
	size = ctype_size(ctype_element(*array));
	for (unsigned int i = 0; i < count; i++)
		size *= lengths[i];
	/* Otherwise they are those of another struct of that name. */
	if (count && size == array->size)
		memcpy(array->inner, lengths + 1, (count - 1) * sizeof(*lengths));
}

struct ctype complete_type(struct checker *checker, struct ctype declared, const char *at)
{
	const struct btf_type *type = ctype_is(declared, CTYPE_STRUCT) && !declared.shape ?
					      btf__type_by_id(declared.btf, declared.id) :
					      NULL;
	const struct meaning *meaning;
	struct lookup lookup;

	if (declared.shape && !declared.pointers) {
		if (!declared.shape->is_complete)
			reject(checker, at, "the members of %s %s are not declared",
			       declared.shape->is_union ? "union" : "struct", declared.shape->name);
		declared.size = declared.shape->size;
	}
	if (!type || !btf_is_fwd(type))
		return declared;
	lookup = (struct lookup){ btf__name_by_offset(declared.btf, type->name_off) ?: "",
				  btf_kflag(type) ? BTF_KIND_UNION : BTF_KIND_STRUCT,
				  checker->target };
	meaning = find_meaning(checker, &lookup, at);
	if (meaning)
		return meaning->type;
	reject(checker, at, "BTF does not have the members of %s %s",
	       btf_kflag(type) ? "union" : "struct", lookup.name);
	return declared;
}

bool find_member(struct checker *checker, struct ctype owner, const struct node *node,
		 struct field *field)
{
	struct suggestions near = { .typed = node->text };
	struct text hint = {};

	if (!ctype_is(owner, CTYPE_STRUCT))
		reject(checker, node->at, "%s has no members", ctype_describe(owner));
	owner = complete_type(checker, owner, node->at);
	if (checker->failed)
		return false;
	if (find_field(owner, &near, field)) {
		restore_dimensions(checker, owner, node->text, &field->type);
		return true;
	}
	reject(checker, node->at, "%s %s has no member '%.60s'%s",
	       ctype_is_union(owner) ? "union" : "struct",
	       *ctype_tag(owner) ? ctype_tag(owner) : "{...}", node->text,
	       did_you_mean(&hint, &near));
	text_free(&hint);
	return false;
}

const struct expr *check_member(struct checker *checker, const struct expr *place,
				const struct node *node)
{
	struct field field;
	struct expr member;

	if (node->op == TOKEN_ARROW && ctype_is(place->type, CTYPE_STRUCT))
		return reject(checker, node->at, "the left side is not a pointer; write .%s",
			      node->text);
	if (node->op == TOKEN_ARROW)
		place = dereference(checker, value_of(checker, place, node->at), node->at);
	else if (place->type.pointers)
		return reject(checker, node->at, "the left side is a pointer; write ->%s",
			      node->text);
	if (!find_member(checker, place->type, node, &field))
		return constant(checker, INT_TYPE, 0);
	member = *place;
	member.type = field.type;
	member.bit_offset += field.bit_offset;
	member.bit_size = field.bit_size;
	member.name = field.name;
	member.owner = ctype_tag(place->type);
	return new_expr(checker, member);
}

/* An array inside a struct that was passed by value has no address. */
static const struct expr *element_by_value(struct checker *checker, struct expr array,
					   const struct expr *index, const char *at)
{
	struct ctype element = ctype_element(array.type);
	u32 count = array.type.size / (ctype_size(element) ?: 1);

	if (index->kind != EXPR_CONSTANT || index->number >= count)
		return reject(
			checker, at,
			"this array was passed by value, so the index must be a constant below %u",
			count);
	array.type = element;
	array.bit_offset += index->number * ctype_size(element) * 8;
	return new_expr(checker, array);
}

/* A kernel's array may go on past its declared end, but none of the script's does. */
static const struct expr *bounded(struct checker *checker, const struct expr *index, u32 count,
				  const char *at)
{
	index = convert(checker, index, UNSIGNED_LONG_TYPE);
	if (index->kind != EXPR_CONSTANT)
		return new_expr(checker, (struct expr){ EXPR_BOUNDED, index->type,
							.operands = { index }, .number = count });
	return index->number < count ?
		       index :
		       reject(checker, at, "the index must be from 0 to %u", count - 1);
}

static const struct expr *stored_element(struct checker *checker, struct expr array,
					 const struct expr *index, const char *at)
{
	struct ctype element = ctype_element(array.type);
	u32 size = ctype_size(element) ?: 1;

	index = calculate(checker, '*', bounded(checker, index, array.type.size / size, at),
			  constant(checker, UNSIGNED_LONG_TYPE, size), at);
	array.operands[0] = calculate(checker, '+', array.operands[0], index, at);
	array.type = element;
	return new_expr(checker, array);
}

const struct expr *check_element(struct checker *checker, const struct expr *base,
				 const struct node *node)
{
	const struct expr *index = check_integer(checker, node->list.items[0]);
	bool is_array = ctype_is(base->type, CTYPE_ARRAY);

	if (node->list.count > 1)
		return reject(checker, node->at, "only an associative array takes several keys");
	if (is_array && base->kind == EXPR_STORED)
		return stored_element(checker, *base, index, node->at);
	if (is_array && base->kind != EXPR_MEMORY)
		return element_by_value(checker, *base, index, node->at);
	if (!base->type.pointers && !is_array && !is_string(base))
		return reject(
			checker, node->at, "%s cannot be indexed%s", ctype_describe(base->type),
			node->operands[0]->kind != NODE_INDEX ?
				"" :
				". If the array has several dimensions, BTF has run them together and there is no debug info to part them; write [i * COLUMNS + j]");
	if (is_string(base))
		index = bounded(checker, index, checker->string_size, node->at);
	if (is_string(base) && base->kind == EXPR_STORED)
		base = convert(checker, address_of(checker, base, node->at), CHAR_POINTER_TYPE);
	base = value_of(checker, base, node->at);
	if (is_string(base))
		base = string_address(checker, base);
	return dereference(checker, calculate(checker, '+', base, index, node->at), node->at);
}
