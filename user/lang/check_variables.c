// SPDX-License-Identifier: GPL-2.0
/* The script's own names: their declarations, their uses, and assignments. */
#include "lang/checker.h"
#include "lang/words.h"

#define KEYWORDS                                                                                 \
	"auto char const counter default double enum extern float import inline int long probe " \
	"provider register restrict short signed static string struct translator typedef union " \
	"unsigned void volatile"

static const char *prefix_of(int storage)
{
	return storage == STORAGE_TASK ? "self->" : storage == STORAGE_LOCAL ? "this->" : "";
}

static bool is_compatible(struct ctype type, const struct expr *value)
{
	struct ctype given = value->type;

	if (ctype_is_integer(type))
		return ctype_is_integer(given);
	if (!type.pointers || !given.pointers)
		return type.pointers && is_null(value);
	return ctype_same(type, given) || ctype_same(type, VOID_POINTER_TYPE) ||
	       ctype_same(given, VOID_POINTER_TYPE);
}

/* As an assignment converts a value to a scalar or a string. */
static const struct expr *fit(struct checker *checker, struct ctype type, const struct expr *value,
			      const char *at)
{
	if (ctype_is(type, CTYPE_STRING))
		return need_string(checker, value, at);
	if (is_string(value) && ctype_same(type, CHAR_POINTER_TYPE))
		value = string_address(checker, value);
	if (is_compatible(type, value))
		return convert(checker, value, type);
	if (type.pointers && value->type.pointers)
		return reject(checker, at, "this pointer is to another type; cast it");
	return reject(checker, at, "this needs %s, not %s", ctype_describe(type),
		      ctype_describe(value->type));
}

static bool take_keys(struct checker *checker, const struct entity *entity, const struct node *node,
		      const struct expr **keys)
{
	if (node->list.count != entity->nr_keys) {
		reject(checker, node->at, "%s%.60s takes %u key%s", prefix_of(entity->storage),
		       entity->name, entity->nr_keys, plural(entity->nr_keys));
		return false;
	}
	for (unsigned int i = 0; i < entity->nr_keys; i++) {
		const struct expr *key = check_value(checker, node->list.items[i]);
		const struct expr *fitted =
			fit(checker, entity->keys[i], key, node->list.items[i]->at);

		/* Unless its type was declared, a key is not cut down to that of the first. */
		keys[i] = entity->origin->kind != NODE_DECLARATION && !is_string(fitted) ? key :
											   fitted;
	}
	return !checker->failed;
}

static const struct expr *expand(struct checker *checker, const struct entity *entity,
				 const struct binding *binding)
{
	const struct node *node = entity->origin->operands[1];
	const struct binding *outer = checker->binding;
	const struct expr *value;

	checker->binding = binding;
	value = check_place(checker, node);
	checker->binding = outer;
	if (!ctype_is_scalar(entity->type) && ctype_same(entity->type, value->type) &&
	    !is_string(value))
		return value;
	value = new_expr(checker,
			 *fit(checker, entity->type, read_place(checker, value, node), node->at));
	return value->kind == EXPR_STORED ? convert(checker, value, value->type) : value;
}

static const struct expr *find_bound(struct checker *checker, const struct node *node)
{
	const struct binding *binding = checker->binding;
	const struct node *keys = binding ? binding->declaration->operands[0] : NULL;

	for (size_t i = 0; keys && !node->op && i < FBTRACE_MAX_KEYS && binding->values[i]; i++) {
		if (!strcmp(keys->list.items[i]->text ?: "", node->text))
			return new_expr(checker, *binding->values[i]);
	}
	return NULL;
}

static const struct expr *place_of(struct checker *checker, const struct entity *variable,
				   const struct node *node)
{
	struct expr place = { EXPR_STORED, variable->type, .variable = variable,
			      .operands = { constant(checker, UNSIGNED_LONG_TYPE, 0) },
			      .is_writable = true };

	checker->script->flags |=
		FBTRACE_SCRIPT_SCRATCH |
		(variable->storage == STORAGE_LOCAL ? 0 : FBTRACE_SCRIPT_VARIABLES);
	return take_keys(checker, variable, node, place.operands + 1) ? new_expr(checker, place) :
									place.operands[0];
}

/* The kernel trusts no memory that a process can write, so the two have none in common. */
static const struct expr *note_use(struct checker *checker, struct entity *variable,
				   const struct node *name)
{
	bool is_user = provider_is_user(checker->target->provider);

	if (!checker->script->has_two_homes || variable->storage == STORAGE_LOCAL)
		return NULL;
	if (variable->is_used_in[!is_user])
		return reject(
			checker, name->at,
			"%s%.60s cannot be shared between a process and the kernel, where BEGIN, END and ticks run too; an aggregation can",
			prefix_of(name->op), name->text);
	variable->is_used_in[is_user] = true;
	return NULL;
}

const struct expr *check_own_name(struct checker *checker, const struct node *node)
{
	const struct node *name = node->kind == NODE_INDEX ? node->operands[0] : node;
	const struct expr *bound = node->kind == NODE_NAME ? find_bound(checker, node) : NULL;
	struct entity *entity;
	struct binding binding;

	if (bound || name->kind != NODE_NAME)
		return bound;
	entity = scope_find(checker->script->scope, name->op, name->text);
	if (!entity && name->op)
		return reject(checker, name->at, "%s%.60s has not been declared or assigned yet",
			      prefix_of(name->op), name->text);
	if (!entity || (name != node && !entity->nr_keys))
		return NULL;
	if (!name->op && find_parameter(checker, name->text))
		warn_once(checker, name,
			  "%s is the script's own; for the argument of %s, write args.%s",
			  name->text, checker->target->name, name->text);

	if (entity_is_variable(entity))
		return note_use(checker, entity, name) ?: place_of(checker, entity, node);
	if (entity->storage == STORAGE_ENUMERATOR)
		return constant(checker, entity->type, entity->value);
	if (entity->storage == STORAGE_TYPEDEF)
		return reject(checker, name->at, "%.60s is a type, and no value", name->text);
	binding = (struct binding){ entity->origin };
	take_keys(checker, entity, node, binding.values);
	return expand(checker, entity, &binding);
}

static void add_key(struct checker *checker, struct entity *entity, struct ctype type,
		    const char *at)
{
	if (entity->storage == STORAGE_LOCAL)
		reject(checker, at, "a this-> variable cannot have keys");
	else if (entity->nr_keys == FBTRACE_MAX_KEYS)
		reject(checker, at, "a variable has at most %d keys", FBTRACE_MAX_KEYS);
	else if (!ctype_is_scalar(type) && !ctype_is(type, CTYPE_STRING))
		reject(checker, at, "a key is a number or a string, not %s", ctype_describe(type));
	else
		entity->keys[entity->nr_keys++] = type;
}

/* Its value cannot name it, nor any later one, so inlines never go round in a circle. */
static void try_inline(struct checker *checker, const struct entity *entity)
{
	struct binding binding = { entity->origin };

	for (unsigned int i = 0; i < entity->nr_keys; i++)
		binding.values[i] = new_expr(checker, (struct expr){ EXPR_GIVEN, entity->keys[i] });
	expand(checker, entity, &binding);
}

static bool is_declared_alike(const struct entity *a, const struct entity *b)
{
	bool alike = a->storage == b->storage && a->storage <= STORAGE_TYPEDEF &&
		     a->nr_keys == b->nr_keys && ctype_same(a->type, b->type) &&
		     a->type.is_signed == b->type.is_signed;

	for (unsigned int i = 0; alike && i < a->nr_keys; i++)
		alike = ctype_same(a->keys[i], b->keys[i]);
	return alike;
}

void check_declaration(struct checker *checker, const struct node *node)
{
	struct entity wanted = { node->text, node->op, .origin = node }, *entity;
	const struct node *type = node->operands[0];

	if (type->kind == NODE_ARRAY && type->list.count && node_is_type(type->list.items[0]) &&
	    node->op != STORAGE_TYPEDEF && node->op != STORAGE_EXTERN) {
		vec_for_each(key, &type->list)
			add_key(checker, &wanted, check_whole_type(checker, (*key)->operands[0]),
				(*key)->at);
		type = type->operands[0];
	}
	wanted.type = !node->text || node->op == STORAGE_TYPEDEF || node->op == STORAGE_EXTERN ?
			      check_type(checker, type) :
			      check_whole_type(checker, type);
	if (node->op == STORAGE_INLINE)
		try_inline(checker, &wanted);
	entity = node->text ? scope_find(checker->script->scope, node->op, node->text) : NULL;
	if (!node->text || checker->failed || (entity && is_declared_alike(entity, &wanted)))
		return;
	entity = declare(checker, node->op, node);
	wanted.name = entity->name;
	*entity = wanted;
}

static struct ctype type_to_hold(const struct checker *checker, const struct expr *value)
{
	struct ctype type = is_string(value) || (value->is_array && !value->is_binary) ?
				    STRING_TYPE :
				    value->type;

	if (ctype_is(type, CTYPE_STRING))
		type.size = checker->string_size;
	return type;
}

/* The first assignment to a name that nothing declares makes it a variable. */
static void infer(struct checker *checker, const struct node *node, const struct expr *value)
{
	const struct node *target = node->operands[0];
	const struct node *name = target->kind == NODE_INDEX ? target->operands[0] : target;
	struct entity wanted = { .storage = name->op,
				 .type = type_to_hold(checker, value),
				 .origin = node };
	struct entity *known;

	if (name->kind != NODE_NAME || checker->failed ||
	    (!name->op && is_reserved_name(name->text)))
		return;
	if (is_one_of(name->text, KEYWORDS))
		reject(checker, name->at, "%s is a keyword; choose another name", name->text);
	known = scope_find(checker->script->scope, name->op, name->text);
	if (known && known->origin->kind == NODE_ASSIGN && ctype_is_integer(known->type) &&
	    ctype_is_integer(value->type) && known->type.size < value->type.size) {
		/* Each function of a glob may give this very assignment another type. */
		if (known->origin == node && !known->has_place)
			known->type = value->type;
		else if (value->kind != EXPR_CONSTANT && node->op == '=')
			warn_once(
				checker, name,
				"%s%s has only %u bytes, from its first assignment; declare it to keep all of this value",
				prefix_of(name->op), name->text, known->type.size);
	}
	if (known)
		return;
	vec_for_each(key, &target->list)
		add_key(checker, &wanted, type_to_hold(checker, check_value(checker, *key)),
			(*key)->at);
	if (checker->failed)
		return;
	known = scope_add(checker->script->scope, name->op, name->text, node);
	wanted.name = known->name;
	*known = wanted;
}

static const struct expr *update(struct checker *checker, const struct node *node,
				 const struct expr *place, const struct expr *value)
{
	const struct expr *old = new_expr(checker, (struct expr){ EXPR_OLD, place->type });
	bool adds = node->op == '+' || node->op == '-';
	struct expr result = { EXPR_UPDATE, place->type, .number = node->number,
			       .is_writable = true,
			       .is_atomic = adds && !place->bit_size &&
					    !ctype_is(place->type, CTYPE_BOOL) };
	int op = node->op;

	if (!ctype_is_integer(value->type) ||
	    !(adds ? ctype_is_scalar(place->type) : ctype_is_integer(place->type)))
		return reject(checker, node->at, "this operator cannot take %s and %s",
			      ctype_describe(place->type), ctype_describe(value->type));
	if ((op == '/' || op == '%') && is_null(value))
		return reject(checker, node->at, "this divides by zero");
	if (result.is_atomic) {
		value = calculate(checker, op,
				  constant(checker, place->type.pointers ? place->type : LONG_TYPE,
					   0),
				  value, node->at);
		value = convert(checker, value, LONG_TYPE);
		old = convert(checker, old, LONG_TYPE);
		op = '+';
	}
	old = promote_bitfield(checker, old, place->bit_size);
	result.operands[0] = place;
	result.operands[1] = value;
	value = new_expr(checker, (struct expr){ EXPR_GIVEN, value->type });
	result.operands[2] =
		convert(checker, calculate(checker, op, old, value, node->at), place->type);
	return new_expr(checker, result);
}

static bool is_aggregate(struct ctype type)
{
	return ctype_is(type, CTYPE_STRUCT) || ctype_is(type, CTYPE_ARRAY);
}

static const struct expr *assign(struct checker *checker, const struct node *node,
				 const struct expr *place, const struct expr *source)
{
	struct ctype type = place->type;

	if (is_aggregate(type) && ctype_same(type, source->type))
		return new_expr(checker,
				(struct expr){
					EXPR_COPY, VOID_TYPE,
					.operands = { place, address_of(checker, source, node->at),
						      constant(checker, LONG_TYPE, type.size) } });
	/* To be given a string is to be filled with it, and then with zeroes. */
	if ((ctype_is(type, CTYPE_ARRAY) && is_text(value_of(checker, place, node->at))) ||
	    (is_aggregate(type) && is_null(source) && place->variable && place->variable->nr_keys))
		type = STRING_TYPE;
	if (is_aggregate(type) || ctype_is(type, CTYPE_OPAQUE))
		return reject(checker, node->at, "%s can only be given another of its own type",
			      ctype_describe(type));
	source = fit(checker, type, read_place(checker, source, node->operands[1]),
		     node->operands[1]->at);
	return new_expr(checker,
			(struct expr){ EXPR_ASSIGN, source->type, .operands = { place, source },
				       .is_writable = true });
}

const struct expr *check_assignment(struct checker *checker, const struct node *node)
{
	const struct expr *source, *place;

	/* As in D, "n = n + 1" needs an n, and "n += 1" does not. */
	source = check_place(checker, node->operands[1]);
	if (node->op != '=' || !is_aggregate(source->type))
		source = read_place(checker, source, node->operands[1]);
	if (ctype_is(source->type, CTYPE_ARRAY) && is_text(value_of(checker, source, node->at)) &&
	    !ctype_holds_bytes(source->type))
		source = value_of(checker, source, node->at);
	infer(checker, node, source);
	place = check_place(checker, node->operands[0]);
	if (!place->is_writable || (place->kind != EXPR_STORED && place->kind != EXPR_MEMORY))
		return reject(checker, node->operands[0]->at,
			      "only the script's own variables can be assigned%s",
			      node->op == '=' ? "; to compare, use ==" : "");
	return node->op == '=' ? assign(checker, node, place, source) :
				 update(checker, node, place, source);
}
