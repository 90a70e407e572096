// SPDX-License-Identifier: GPL-2.0
/* Walks a body's tree. */
#include "lang/check.h"
#include "lang/checker.h"
#include "lang/memo.h"

static const struct expr *need_scalar(struct checker *checker, const struct expr *value,
				      const char *at)
{
	if (!ctype_is_scalar(value->type))
		return reject(checker, at, "this needs a number, not %s",
			      ctype_describe(value->type));
	return value;
}

/* The first may give a place of any type, the second only a value, and the third only a number. */
static const struct expr *check_place(struct checker *checker, const struct node *node);

static const struct expr *check_value(struct checker *checker, const struct node *node)
{
	return value_of(checker, check_place(checker, node), node->at);
}

static const struct expr *check_scalar(struct checker *checker, const struct node *node)
{
	return need_scalar(checker, check_value(checker, node), node->at);
}

static const struct expr *check_element(struct checker *checker, const struct node *node)
{
	const struct expr *base = check_place(checker, node->operands[0]);

	if (ctype_is(base->type, CTYPE_ARRAY) && base->kind != EXPR_MEMORY)
		return element_by_value(checker, *base, check_scalar(checker, node->operands[1]),
					node->at);
	if (!base->type.pointers && !ctype_is(base->type, CTYPE_ARRAY))
		return reject(
			checker, node->at, "%s cannot be indexed%s", ctype_describe(base->type),
			node->operands[0]->kind != NODE_INDEX ?
				"" :
				". If the array has several dimensions, BTF has run them together and there is no debug info to part them; write [i * COLUMNS + j]");
	base = value_of(checker, base, node->at);
	return dereference(checker,
			   calculate(checker, '+', base, check_scalar(checker, node->operands[1]),
				     node->at),
			   node->at);
}

static const struct expr *check_unary(struct checker *checker, const struct node *node)
{
	const struct expr *operand = check_place(checker, node->operands[0]);

	if (node->op == '&') {
		if (operand->kind != EXPR_MEMORY || operand->bit_size)
			return reject(checker, node->at, "this has no address");
		return address_of(checker, operand);
	}
	operand = value_of(checker, operand, node->operands[0]->at);
	if (node->op == '*')
		return dereference(checker, operand, node->at);

	operand = need_scalar(checker, operand, node->at);
	if (node->op == '+')
		return convert(checker, operand, ctype_promote(operand->type));
	if (node->op == '!')
		return calculate(checker, TOKEN_EQUAL, operand, constant(checker, INT_TYPE, 0),
				 node->at);
	return calculate(checker, node->op == '-' ? '*' : '^', operand,
			 constant(checker, INT_TYPE, -1ULL), node->at);
}

static const struct expr *check_logical(struct checker *checker, const struct node *node)
{
	struct expr logical = { node->op == TOKEN_AND ? EXPR_AND : EXPR_OR, INT_TYPE };

	for (int i = 0; i < 2; i++)
		logical.operands[i] =
			convert(checker, check_scalar(checker, node->operands[i]), BOOL_TYPE);
	return new_expr(checker, logical);
}

static bool is_never_below(const struct expr *value, const struct expr *bound)
{
	return bound->kind == EXPR_CONSTANT && !bound->number && value->kind != EXPR_CONSTANT &&
	       !ctype_is_signed(value->type);
}

static const struct expr *reject_binary(struct checker *checker, const char *at)
{
	return reject(
		checker, at,
		"an array of bytes would end at its first 0; take words of it, as in *(u64 *)a, or write str(a) if it is text");
}

static const struct expr *check_binary(struct checker *checker, const struct node *node)
{
	const struct expr *left = check_value(checker, node->operands[0]);
	const struct expr *right = check_value(checker, node->operands[1]);
	int op = node->op;
	bool compares_arrays = left->is_array && right->is_array &&
			       (op == TOKEN_EQUAL || op == TOKEN_NOT_EQUAL);

	if (compares_arrays && (left->is_binary || right->is_binary))
		return reject_binary(checker, node->at);
	if (is_string(left) || is_string(right) || compares_arrays)
		return compare_strings(checker, node, left, right);

	if ((op == '<' && is_never_below(left, right)) ||
	    (op == '>' && is_never_below(right, left)))
		warn_once(
			checker, node,
			"in %s this value is unsigned, so never below 0; cast it to a signed type",
			checker->target->name);
	return calculate(checker, op, left, right, node->at);
}

static const struct expr *check_choice(struct checker *checker, const struct node *node)
{
	const struct expr *test = check_scalar(checker, node->operands[0]);
	const struct expr *yes = check_value(checker, node->operands[1]);
	const struct expr *no = check_value(checker, node->operands[2]);

	if (!is_string(yes) && !is_string(no) && !(yes->is_array && no->is_array))
		return choose(checker, test, yes, no);
	if (!is_text(yes) || !is_text(no))
		return reject(checker, node->at, "one side of ?: is a string and the other is not");
	return new_expr(checker, (struct expr){ EXPR_CHOICE, STRING_TYPE,
						.operands = { test, to_string(checker, yes, 0),
							      to_string(checker, no, 0) } });
}

static const struct expr *check_cast(struct checker *checker, const struct node *node)
{
	struct lookup lookup = { node->text, node->op, checker->target, node->number };
	struct ctype type = node->type;

	if (node->text) {
		const struct meaning *meaning = find_meaning(checker, &lookup, node->at);

		if (!meaning)
			return reject(
				checker, node->at,
				"the kernel and its loaded modules have no such type as '%.60s'",
				node->text);
		type = meaning->type;
		type.pointers += node->type.pointers;
	}
	if (!ctype_is_scalar(type))
		return reject(checker, node->at, "a cast is to an integer or a pointer, not to %s",
			      ctype_describe(type));
	return convert(checker, check_scalar(checker, node->operands[0]), type);
}

static const struct expr *check_kind(struct checker *checker, const struct node *node)
{
	switch (node->kind) {
	case NODE_NUMBER:
		return constant(checker, node->type, node->number);
	case NODE_STRING:
		return new_expr(checker,
				(struct expr){ EXPR_LITERAL, STRING_TYPE, .text = node->text });
	case NODE_MEMBER:
		return check_member(checker, check_place(checker, node->operands[0]), node);
	case NODE_INDEX:
		return check_element(checker, node);
	case NODE_UNARY:
		return check_unary(checker, node);
	case NODE_BINARY:
		return node->op == TOKEN_AND || node->op == TOKEN_OR ?
			       check_logical(checker, node) :
			       check_binary(checker, node);
	case NODE_CHOICE:
		return check_choice(checker, node);
	case NODE_CAST:
		return check_cast(checker, node);
	case NODE_STR:
		return to_string(checker, check_value(checker, node->operands[0]), node->number);
	case NODE_STACK:
		return reject(checker, node->at,
			      "a stack can only be an action or an aggregation's key");
	default:
		return check_name(checker, node);
	}
}

static const struct expr *check_place(struct checker *checker, const struct node *node)
{
	struct expr *expr;

	if (checker->failed)
		return constant(checker, INT_TYPE, 0);
	/* Nothing else has it yet. */
	expr = (struct expr *)check_kind(checker, node);
	expr->at = expr->at ?: node->at;
	return expr;
}

static const struct expr *check_field(struct checker *checker, const struct operand *field)
{
	const struct node *node = field->node;
	char conversion = field->conversion;
	const struct expr *value;

	if (node->kind == NODE_STACK && !conversion)
		return new_expr(checker, (struct expr){ EXPR_STACK, .at = node->at, .op = node->op,
							.number = node->number });
	value = check_value(checker, node);
	if (conversion == 's' && !is_text(value))
		return reject(checker, node->at,
			      "%%s needs a string, not %s; str() reads one at an address",
			      ctype_describe(value->type));
	if (conversion && conversion != 's' && is_string(value))
		return reject(checker, node->at, "%%%c needs a number, not a string; use %%s",
			      conversion);
	if (!conversion && value->is_array && value->is_binary)
		return reject_binary(checker, node->at);
	if (conversion ? conversion == 's' : value->is_array)
		return to_string(checker, value, 0);
	if (conversion == 'a' ||
	    (value->type.pointers == 1 && value->type.base == CTYPE_FUNCTION)) {
		struct expr *code = new_expr(checker, *value);

		code->is_code = true;
		return code;
	}
	return value;
}

bool check_body(struct checker *checker, const struct body *body, struct typed_body *typed)
{
	*typed = (struct typed_body){ .body = body };
	checker->typed = typed;
	if (body->predicate)
		typed->predicate = check_scalar(checker, body->predicate);
	for (size_t i = 0; !checker->only_predicate && i < body->actions.count; i++) {
		struct typed_action checked = { .action = &body->actions.items[i] };

		vec_for_each(field, &checked.action->fields)
			*vec_add(&checked.fields) = check_field(checker, field);
		if (checked.action->value)
			checked.value = check_scalar(checker, checked.action->value);
		*vec_add(&typed->actions) = checked;
	}
	return !checker->failed;
}

void typed_body_free(struct typed_body *typed)
{
	vec_for_each(action, &typed->actions)
		free(action->fields.items);
	free(typed->actions.items);
	vec_free_all(&typed->exprs);
}

void check_memory_free(struct check_memory *memory)
{
	lookup_cache_free(&memory->meanings);
	memo_free(&memory->warned);
}
