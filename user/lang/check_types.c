// SPDX-License-Identifier: GPL-2.0
/* From the syntax of a type to the type, laid out as the x86-64 ABI would have it. */
#include <stdint.h>

#include "lang/checker.h"

#define MAX_MEMBERS 1024
#define MAX_TYPE_SIZE (256U << 20) /* so that its bits can be counted in 32 */

static u64 round_up(u64 value, u64 unit)
{
	return (value + unit - 1) / unit * unit;
}

static const char *keyword_of(const struct node *node)
{
	return node->op == BTF_KIND_STRUCT ? "struct" :
	       node->op == BTF_KIND_UNION  ? "union" :
					     "enum";
}

struct entity *declare(struct checker *checker, enum storage storage, const struct node *node)
{
	struct scope *scope = checker->script->scope;
	bool is_global = storage == STORAGE_GLOBAL || storage > STORAGE_TAG;

	if (is_global && is_reserved_name(node->text))
		reject(checker, node->at, "%s is built in; choose another name", node->text);
	if (scope_find(scope, storage, node->text))
		reject(checker, node->at, "%.60s is declared already", node->text);
	return scope_add(scope, storage, checker->failed ? "" : node->text, node);
}

/* With @adds, one that is not there is declared, to be defined later. */
static struct entity *find_tag(struct checker *checker, const struct node *node, bool adds)
{
	char *name = node->text ? xasprintf("%s %s", keyword_of(node), node->text) : xstrdup("");
	struct scope *scope = checker->script->scope;
	struct entity *tag = scope_find(scope, STORAGE_TAG, name);
	struct shape *shape;

	if (!tag && adds) {
		tag = scope_add(scope, STORAGE_TAG, name, NULL);
		tag->type = INT_TYPE;
	}
	if (tag && node->op != BTF_KIND_ENUM && !tag->type.shape) {
		shape = scope_add_shape(scope);
		shape->name = node->text ?: "";
		shape->is_union = node->op == BTF_KIND_UNION;
		tag->type = (struct ctype){ CTYPE_STRUCT, .shape = shape };
	}
	free(name);
	return tag;
}

static struct ctype check_named(struct checker *checker, const struct node *node)
{
	struct lookup lookup = { node->text, node->op, checker->target, node->number };
	const struct entity *own =
		node->op == BTF_KIND_TYPEDEF ?
			scope_find(checker->script->scope, STORAGE_TYPEDEF, node->text) :
			find_tag(checker, node, false);
	const struct meaning *meaning;
	struct ctype type;

	if (own && own->storage >= STORAGE_TAG && own->storage <= STORAGE_TYPEDEF)
		return own->type;
	if (node->op == BTF_KIND_TYPEDEF && ctype_from_name(node->text, strlen(node->text), &type))
		return type;
	meaning = find_meaning(checker, &lookup, node->at);
	if (meaning)
		return meaning->type;
	if (checker->is_declaring && (node->op == BTF_KIND_STRUCT || node->op == BTF_KIND_UNION))
		return find_tag(checker, node, true)->type;
	reject(checker, node->at, "the kernel and its loaded modules have no such type as '%.60s'",
	       node->text);
	return INT_TYPE;
}

static const struct shape *define_enum(struct checker *checker, const struct node *node)
{
	struct shape *shape = scope_add_shape(checker->script->scope);
	s64 next = 0;

	vec_for_each(item, &node->list) {
		struct entity *enumerator;

		if ((*item)->operands[1])
			next = check_constant(checker, (*item)->operands[1], "an enumerator",
					      INT32_MIN, INT32_MAX);
		else if (next > INT32_MAX)
			reject(checker, (*item)->at, "this enumerator does not fit in an int");
		enumerator = declare(checker, STORAGE_ENUMERATOR, *item);
		enumerator->type = INT_TYPE;
		enumerator->value = next++;
		*vec_add(&shape->fields) =
			(struct field){ (*item)->text, .bit_offset = enumerator->value };
	}
	return shape;
}

static struct ctype array_of(struct checker *checker, struct ctype element, u32 size)
{
	struct shape *shape = scope_add_shape(checker->script->scope);

	*shape = (struct shape){
		"", false, true, size, ctype_alignment(element), .element = element
	};
	return (struct ctype){ CTYPE_ARRAY, .size = size, .shape = shape };
}

/* After another member, an array may have no length. */
static struct ctype check_member_type(struct checker *checker, const struct node *node, u64 bit)
{
	if (bit && node->kind == NODE_ARRAY && !node->list.count)
		return array_of(checker, check_whole_type(checker, node->operands[0]), 0);
	return check_whole_type(checker, node);
}

/* Returns the bit after it. */
static u64 add_member(struct checker *checker, struct shape *shape, const struct node *node,
		      u64 bit)
{
	struct field field = { node->text ?: "",
			       check_member_type(checker, node->operands[0], bit) };
	struct suggestions near = { .typed = field.name };
	u64 unit = 8ULL * ctype_alignment(field.type), bits = 8ULL * ctype_size(field.type);
	struct field other;

	if (node->text && find_field((struct ctype){ CTYPE_STRUCT, .shape = shape }, &near, &other))
		reject(checker, node->at, "there is a member %.60s already", node->text);
	if (node->operands[1] && !ctype_is_integer(field.type))
		reject(checker, node->at, "only an integer can be a bitfield");
	if (node->operands[1])
		bits = field.bit_size = check_constant(checker, node->operands[1], "the width",
						       !!node->text, (s64)bits);
	if (!field.bit_size || bit % unit + bits > unit)
		bit = round_up(bit, unit);
	field.bit_offset = bit;
	if (shape->alignment < unit / 8 && (node->text || !node->operands[1]))
		shape->alignment = unit / 8;
	*vec_add(&shape->fields) = field;
	return bit + bits;
}

static void define_struct(struct checker *checker, const struct node *node, struct shape *shape)
{
	u64 end = 0;

	shape->alignment = 1;
	if (node->list.count > MAX_MEMBERS)
		reject(checker, node->at, "a %s has at most %d members", keyword_of(node),
		       MAX_MEMBERS);
	for (size_t i = 0; i < node->list.count && !checker->failed; i++) {
		u64 after =
			add_member(checker, shape, node->list.items[i], shape->is_union ? 0 : end);

		end = after > end ? after : end;
		if (end / 8 > MAX_TYPE_SIZE)
			reject(checker, node->at, "a type has at most %u MiB", MAX_TYPE_SIZE >> 20);
	}
	shape->size = round_up(end, 8ULL * shape->alignment) / 8;
	shape->is_complete = true;
}

/* All the declarators of one declaration share the node. */
static struct ctype check_definition(struct checker *checker, const struct node *node)
{
	struct map *definitions = &checker->script->scope->definitions;
	struct entity *tag = map_get(definitions, (size_t)node);

	if (tag)
		return tag->type;
	tag = find_tag(checker, node, true);
	if (tag->origin) {
		reject(checker, node->at, "%.60s is defined already", tag->name);
		return INT_TYPE;
	}
	tag->origin = node;
	map_set(definitions, (size_t)node, tag);
	if (node->op == BTF_KIND_ENUM)
		tag->type.enumerators = define_enum(checker, node);
	else
		define_struct(checker, node, (struct shape *)tag->type.shape);
	tag->type = complete_type(checker, tag->type, node->at);
	return tag->type;
}

static struct ctype check_array(struct checker *checker, const struct node *node)
{
	struct ctype element = check_whole_type(checker, node->operands[0]);
	u32 size = ctype_size(element) ?: 1;

	if (!node->list.count)
		reject(checker, node->at, "an array needs its length, or the types of its keys");
	else if (node_is_type(node->list.items[0]))
		reject(checker, node->at, "only a whole global or self-> variable can have keys");
	else
		size *= check_constant(checker, node->list.items[0], "the length", 1,
				       MAX_TYPE_SIZE / size);
	return array_of(checker, element, size);
}

static struct ctype check_function(struct checker *checker, const struct node *node)
{
	check_type(checker, node->operands[0]);
	vec_for_each(parameter, &node->list) {
		if (ctype_is(check_type(checker, (*parameter)->operands[0]), CTYPE_VOID) &&
		    (node->list.count > 1 || (*parameter)->text))
			reject(checker, (*parameter)->at,
			       "void can only be the sole parameter, with no name");
	}
	return (struct ctype){ CTYPE_FUNCTION };
}

struct ctype check_type(struct checker *checker, const struct node *node)
{
	struct ctype type = node->type;

	if (checker->failed)
		return INT_TYPE;
	switch (node->kind) {
	case NODE_BASIC_TYPE:
		type.size = type.base == CTYPE_STRING ? checker->string_size : type.size;
		return type;
	case NODE_NAMED_TYPE:
		return check_named(checker, node);
	case NODE_DEFINITION:
		return check_definition(checker, node);
	case NODE_ARRAY:
		return check_array(checker, node);
	case NODE_FUNCTION:
		return check_function(checker, node);
	default:
		type = check_type(checker, node->operands[0]);
		type.pointers += node->kind == NODE_POINTER;
		return type;
	}
}

struct ctype check_whole_type(struct checker *checker, const struct node *node)
{
	struct ctype type = complete_type(checker, check_type(checker, node), node->at);

	if (ctype_is(type, CTYPE_VOID) || ctype_is(type, CTYPE_FUNCTION))
		reject(checker, node->at, "%s has no size", ctype_describe(type));
	return checker->failed ? INT_TYPE : type;
}
