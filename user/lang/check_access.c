// SPDX-License-Identifier: GPL-2.0
/* Members, elements and what pointers point to. Nothing is read until it is a value. */
#include "lang/checker.h"
#include "lang/words.h"

const struct expr *dereference(struct checker *checker, const struct expr *pointer, const char *at)
{
	struct expr place = { EXPR_MEMORY, pointer->type, .operands = { pointer } };

	if (!pointer->type.pointers)
		return reject(checker, at,
			      "this needs a pointer, not %s; cast it, as in (struct file *)arg0",
			      ctype_describe(pointer->type));
	place.type.pointers--;
	if (ctype_is(place.type, CTYPE_VOID))
		return reject(checker, at,
			      "this pointer is to void; cast it, as in (struct file *)arg0");
	return new_expr(checker, place);
}

const struct expr *address_of(struct checker *checker, const struct expr *place)
{
	const struct expr *address = convert(checker, place->operands[0], UNSIGNED_LONG_TYPE);
	struct ctype pointer = place->type;

	pointer.pointers++;
	if (place->bit_offset)
		address = calculate(checker, '+', address,
				    constant(checker, UNSIGNED_LONG_TYPE, place->bit_offset / 8),
				    NULL);
	return convert(checker, address, pointer);
}

static const struct expr *decay(struct checker *checker, const struct expr *array, const char *at)
{
	struct expr first = *array, pointer;

	if (array->kind != EXPR_MEMORY)
		return reject(checker, at,
			      "this array was passed by value; take one element of it");
	first.type = ctype_element(array->type);
	pointer = (struct expr){ EXPR_CONVERT, first.type,
				 .operands = { address_of(checker, &first) } };
	pointer.type.pointers++;
	/* An array of no size goes on past the end of its struct. */
	pointer.is_array = is_text(&pointer);
	pointer.is_binary = ctype_holds_bytes(array->type);
	pointer.number = array->type.size;
	return new_expr(checker, pointer);
}

const struct expr *value_of(struct checker *checker, const struct expr *expr, const char *at)
{
	if (expr->kind != EXPR_MEMORY && expr->kind != EXPR_ARGUMENTS && expr->kind != EXPR_RESULT)
		return expr;
	if (ctype_is(expr->type, CTYPE_ARRAY))
		return decay(checker, expr, at);
	if (!ctype_is_scalar(expr->type))
		return reject(checker, at, "this is %s, which cannot be used as a value%s",
			      ctype_describe(expr->type),
			      expr->type.base == CTYPE_STRUCT ? "; name a member" : "");
	if (expr->bit_offset % 8 + (expr->bit_size ?: 8 * ctype_size(expr->type)) > 64)
		return reject(checker, at, "a bitfield that spans nine bytes is not supported");
	/* A bitfield is promoted by its width, whatever it was declared as. */
	if (expr->bit_size && expr->bit_size <= 32)
		return convert(checker, expr,
			       INTEGER_TYPE(4, expr->bit_size < 32 || expr->type.is_signed));
	return expr;
}

static void restore_dimensions(const struct checker *checker, struct ctype owner,
			       const char *member, struct ctype *array)
{
	struct world *world = checker->target->world;
	u32 lengths[MAX_DIMENSIONS];
	unsigned int count;
	u64 size;

	if (!world || !ctype_is(*array, CTYPE_ARRAY) ||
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
	const struct btf_type *type = ctype_is(declared, CTYPE_STRUCT) ?
					      btf__type_by_id(declared.btf, declared.id) :
					      NULL;
	const struct meaning *meaning;
	struct lookup lookup;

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

static const struct expr *select_member(struct checker *checker, struct expr place,
					const struct node *node)
{
	const struct btf_type *type = btf__type_by_id(place.type.btf, place.type.id);
	const char *name = btf__name_by_offset(place.type.btf, type->name_off) ?: "";
	bool is_union = btf_is_fwd(type) ? btf_kflag(type) : btf_is_union(type);
	const char *keyword = is_union ? "union" : "struct";
	struct suggestions near = { .typed = node->text };
	struct ctype owner = complete_type(checker, place.type, node->at);
	struct text hint = {};
	struct field field;

	if (checker->failed)
		return constant(checker, INT_TYPE, 0);
	if (!find_field(owner.btf, owner.id, &near, &field)) {
		reject(checker, node->at, "%s %s has no member '%.60s'%s", keyword,
		       *name ? name : "{...}", node->text, did_you_mean(&hint, &near));
		text_free(&hint);
		return constant(checker, INT_TYPE, 0);
	}
	place.type = ctype_from_btf(owner.btf, field.type);
	place.bit_offset += field.bit_offset;
	place.bit_size = field.bit_size;
	restore_dimensions(checker, owner, node->text, &place.type);
	return new_expr(checker, place);
}

const struct expr *check_member(struct checker *checker, const struct expr *place,
				const struct node *node)
{
	if (node->op == TOKEN_ARROW && ctype_is(place->type, CTYPE_STRUCT))
		return reject(checker, node->at, "the left side is not a pointer; write .%s",
			      node->text);
	if (node->op == TOKEN_ARROW)
		place = dereference(checker, value_of(checker, place, node->at), node->at);
	else if (place->type.pointers)
		return reject(checker, node->at, "the left side is a pointer; write ->%s",
			      node->text);
	if (!ctype_is(place->type, CTYPE_STRUCT))
		return reject(checker, node->at, "%s has no members", ctype_describe(place->type));
	return select_member(checker, *place, node);
}

/* An array inside a struct that was passed by value has no address. */
const struct expr *element_by_value(struct checker *checker, struct expr array,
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
