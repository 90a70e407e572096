// SPDX-License-Identifier: GPL-2.0
/* The types that a trace needs to show a clause's values: enums, flags and whole structs. */
#include "lang/checker.h"
#include "trace/enumerators.h"
#include "trace/probe.h"

struct describing {
	struct checker *checker;
	struct types *types;
	struct map sets, made; /* the second by BTF id or shape */
};

static const struct btf_type *btf_enum_of(struct ctype type)
{
	const struct btf_type *from = type.btf ? btf__type_by_id(type.btf, type.id) : NULL;

	return from && !type.pointers && btf_is_any_enum(from) ? from : NULL;
}

static const char *set_for(struct checker *checker, struct ctype type, struct role role,
			   bool *by_owner)
{
	const struct constants *constants = constants_of(checker);

	role.type_name = type.alias ?: type.size == sizeof(int) && type.is_signed ? "int" : "";
	return constants && ctype_is(type, CTYPE_INTEGER) ?
		       constants_set_for(constants, role, by_owner) :
		       NULL;
}

static struct type *new_scalar(struct describing *describing, struct ctype from, struct role role)
{
	bool by_owner = false;
	const char *set = set_for(describing->checker, from, role, &by_owner);
	struct type *type = type_new(from.pointers	     ? TYPE_POINTER :
				     from.base == CTYPE_BOOL ? TYPE_BOOL :
							       TYPE_INTEGER,
				     "", ctype_size(from));

	type->is_signed = ctype_is_signed(from);
	if (btf_enum_of(from)) {
		type->kind = TYPE_ENUM;
		type_add_enumerators(type, from.btf, btf_enum_of(from));
	} else if (from.enumerators && !from.pointers) {
		type->kind = TYPE_ENUM;
		vec_for_each(field, &from.enumerators->fields)
			type_add_member(type, field->name,
					(struct member){ .value = field->bit_offset });
	} else if (set) {
		type->names =
			map_get_name(&describing->sets, set, strlen(set)) ?:
				types_add(describing->types,
					  constants_type(constants_of(describing->checker), set));
		map_set_name(&describing->sets, set, strlen(set), (void *)type->names);
	}
	return type;
}

static const struct type *describe(struct describing *describing, struct ctype from,
				   struct role role, unsigned int depth);

/* The members of an anonymous struct or union count as their parent's. */
static void add_members(struct describing *describing, struct type *type, struct ctype owner,
			const char *tag, u32 base, unsigned int depth)
{
	for (u32 i = 0; depth < 2 * TYPE_MAX_DEPTH && i < count_fields(owner); i++) {
		struct field field = field_at(owner, i);

		if (*field.name && ctype_size(field.type))
			type_add_member(
				type, field.name,
				(struct member){
					.type = describe(describing, field.type,
							 (struct role){ NULL, field.name, tag },
							 depth + 1),
					.bit_offset = base + field.bit_offset,
					.bit_size = field.bit_size });
		else if (ctype_is(field.type, CTYPE_STRUCT))
			add_members(describing, type, field.type, tag, base + field.bit_offset,
				    depth + 1);
	}
}

static struct type *new_struct(struct describing *describing, struct ctype from, unsigned int depth)
{
	char *name = xasprintf("%s %s", ctype_is_union(from) ? "union" : "struct",
			       *ctype_tag(from) ? ctype_tag(from) : "{...}");
	struct type *type = type_new(TYPE_STRUCT, name, from.size);

	add_members(describing, type, from, ctype_tag(from), 0, depth);
	free(name);
	return type;
}

static struct type *new_array(struct describing *describing, struct ctype from, unsigned int depth)
{
	struct type *type = type_new(TYPE_ARRAY, "", from.size);
	struct ctype element = is_string(&(struct expr){ .type = from }) ? INTEGER_TYPE(1, true) :
									   ctype_element(from);

	type->element = describe(describing, element, (struct role){}, depth + 1);
	type->depth = type->element->depth + 1;
	type->is_signed = ctype_is(element, CTYPE_INTEGER) && element.size == 1 &&
			  (from.base == CTYPE_STRING || !ctype_holds_bytes(from));
	return type;
}

static const struct type *describe(struct describing *describing, struct ctype from,
				   struct role role, unsigned int depth)
{
	u64 key = from.shape ? (size_t)from.shape : from.id;
	const struct type *type;

	if (ctype_is_scalar(from) && !btf_enum_of(from))
		return types_add(describing->types, new_scalar(describing, from, role));
	type = key ? map_get(&describing->made, key) : NULL;
	if (type && type->size == from.size && depth + type->depth < TYPE_MAX_DEPTH)
		return type;
	if (ctype_is_scalar(from))
		type = new_scalar(describing, from, role);
	else if (depth + 1 >= TYPE_MAX_DEPTH || from.base == CTYPE_OPAQUE)
		type = type_new(TYPE_OPAQUE, "", from.size);
	else
		type = (from.base == CTYPE_STRUCT ? new_struct : new_array)(describing, from,
									    depth);
	map_set(&describing->made, key, (void *)type);
	return types_add(describing->types, (struct type *)type);
}

static struct types *types_for(struct checker *checker, struct ctype from, struct role role)
{
	struct describing describing = { checker, xzalloc(sizeof(struct types)) };

	describe(&describing, from, role, 0);
	map_free(&describing.sets);
	map_free(&describing.made);
	return describing.types;
}

const struct expr *name_field(struct checker *checker, const struct action *action, size_t index,
			      const struct expr *place, const struct expr *value)
{
	struct role role = { NULL, place->name,
			     place->owner ?: name_in_group(checker->target->name) };
	bool by_owner = false, has_names;
	struct expr *typed;

	if (checker->failed || index >= FBTRACE_MAX_KEYS)
		return value;
	has_names = ctype_is(place->type, CTYPE_INTEGER) && !value->code_flags &&
		    (btf_enum_of(place->type) || place->type.enumerators ||
		     set_for(checker, place->type, role, &by_owner));
	checker->typed->by_function |= by_owner && !place->owner;
	if (!output_offer_type(&checker->script->outputs.items[action->output], index,
			       has_names ? types_for(checker, place->type, role) : NULL))
		return value;
	typed = new_expr(checker, *value);
	typed->is_typed = true;
	return typed;
}

void describe_struct(struct checker *checker, const struct action *action, const struct expr *place)
{
	struct output *output = &checker->script->outputs.items[action->output];
	u8 untyped = output->untyped;

	if (checker->failed ||
	    output_offer_type(output, 0, types_for(checker, place->type, (struct role){})))
		return;
	/* The functions that a glob matched first can keep theirs. */
	output->untyped = untyped;
	reject(checker, action->at,
	       "this has another type in %s than elsewhere; give that a clause of its own",
	       checker->target->name);
}
