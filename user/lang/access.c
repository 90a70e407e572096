// SPDX-License-Identifier: GPL-2.0
/* Members, elements and what pointers point to. Nothing is read until it is fetched. */
#include "lang/generator.h"
#include "lang/words.h"

struct value dereference(struct generator *gen, struct value pointer, const char *at)
{
	struct value value = { .type = pointer.type, .place = IN_MEMORY };

	if (!pointer.type.pointers)
		return reject(gen, at,
			      "this needs a pointer, not %s; cast it, as in (struct file *)arg0",
			      ctype_describe(pointer.type));
	value.type.pointers--;
	if (ctype_is(value.type, CTYPE_VOID))
		return reject(gen, at,
			      "this pointer is to void; cast it, as in (struct file *)arg0");
	value.reg = to_register(gen, pointer);
	return value;
}

static struct value select_member(struct generator *gen, struct value value,
				  const struct node *node)
{
	const struct btf *btf = gen->target->btf;
	const struct btf_type *type = btf__type_by_id(btf, value.type.id);
	const char *name = btf__name_by_offset(btf, type->name_off) ?: "";
	bool is_union = btf_is_fwd(type) ? btf_kflag(type) : btf_is_union(type);
	const char *keyword = is_union ? "union" : "struct";
	struct suggestions near = { .typed = node->text };
	u32 id = value.type.id;
	struct text hint = {};
	struct field field;

	if (btf_is_fwd(type))
		id = find_type(&gen->compiler->state->names, btf, name,
			       is_union ? BTF_KIND_UNION : BTF_KIND_STRUCT);
	if (!id)
		return reject(gen, node->at, "BTF does not have the members of %s %s", keyword,
			      name);
	if (!find_field(btf, id, &near, &field)) {
		value = reject(gen, node->at, "%s %s has no member '%.60s'%s", keyword,
			       *name ? name : "{...}", node->text, did_you_mean(&hint, &near));
		text_free(&hint);
		return value;
	}
	value.type = ctype_from_btf(btf, field.type);
	value.bit_offset += field.bit_offset;
	value.bit_size = field.bit_size;
	return value;
}

struct value locate_member(struct generator *gen, const struct node *node, unsigned int reg)
{
	struct value value = locate(gen, node->operands[0], reg);

	if (node->op == TOKEN_ARROW && ctype_is(value.type, CTYPE_STRUCT))
		return reject(gen, node->at, "the left side is not a pointer; write .%s",
			      node->text);
	if (node->op == TOKEN_ARROW)
		value = dereference(gen, fetch(gen, value, node->at), node->at);
	else if (value.type.pointers)
		return reject(gen, node->at, "the left side is a pointer; write ->%s", node->text);
	if (!ctype_is(value.type, CTYPE_STRUCT))
		return reject(gen, node->at, "%s has no members", ctype_describe(value.type));
	return select_member(gen, value, node);
}

/* An array inside a struct that was passed by value has no address. */
static struct value element_by_value(struct generator *gen, struct value array,
				     const struct node *node)
{
	const struct btf *btf = gen->target->btf;
	const struct btf_array *layout = btf_array(btf__type_by_id(btf, array.type.id));
	struct value index = evaluate_scalar(gen, node->operands[1], array.reg + 1);

	if (index.place != IN_CONSTANT || index.constant >= layout->nelems)
		return reject(
			gen, node->at,
			"this array was passed by value, so the index must be a constant below %u",
			layout->nelems);
	array.type = ctype_from_btf(btf, layout->type);
	array.bit_offset += index.constant * ctype_size(array.type) * 8;
	return array;
}

struct value locate_element(struct generator *gen, const struct node *node, unsigned int reg)
{
	struct value base = locate(gen, node->operands[0], reg), index;

	if (ctype_is(base.type, CTYPE_ARRAY) && base.place != IN_MEMORY)
		return element_by_value(gen, base, node);
	base = fetch(gen, base, node->at);
	if (!base.type.pointers)
		return reject(gen, node->at, "%s cannot be indexed", ctype_describe(base.type));
	index = evaluate_scalar(gen, node->operands[1], reg + 1);
	return dereference(gen, calculate(gen, '+', base, index, node->at), node->at);
}
