// SPDX-License-Identifier: GPL-2.0
/* A body's predicate and actions, and a script's declarations. */
#include <fbtrace/field.h>

#include "lang/check.h"
#include "lang/checker.h"
#include "lang/memo.h"
#include "lang/words.h"

#define MAX_BYTES 4096
#define MAX_PRINTED 7168 /* which leaves room in an output for a little else */

static const struct expr *check_stack(struct checker *checker, const struct node *node)
{
	const struct script_options *options = &checker->script->options;
	bool is_user = *node->text == 'u';
	struct expr stack = { EXPR_STACK, .at = node->at,
			      .op = is_user ? FBTRACE_OP_PUT_USER_STACK : FBTRACE_OP_PUT_STACK,
			      .number = is_user ? options->user_frames : options->frames };

	if (has_operands(checker, node, 0, 1) && node->list.count)
		stack.number = check_constant(checker, node->list.items[0], "the depth", 1,
					      FBTRACE_MAX_FRAMES);
	return new_expr(checker, stack);
}

static const struct expr *as_code(struct checker *checker, const struct expr *value, u8 flags)
{
	struct expr *code = new_expr(checker, *value);

	code->code_flags = FBTRACE_FIELD_CODE | flags;
	return code;
}

static const struct expr *check_symbol(struct checker *checker, const struct node *node)
{
	if (!has_operands(checker, node, 1, 1))
		return constant(checker, INT_TYPE, 0);
	return as_code(checker, check_scalar(checker, node->list.items[0]),
		       *node->text == 'm' ? FBTRACE_FIELD_MODULE : FBTRACE_FIELD_FUNCTION);
}

static const struct expr *bytes_at(struct checker *checker, const struct expr *address, u64 size,
				   const struct expr *shown)
{
	return new_expr(
		checker,
		(struct expr){
			EXPR_BYTES, .at = address->at, .number = size,
			.operands = { address, shown ?: constant(checker, LONG_TYPE, size) } });
}

static const struct expr *check_converted(struct checker *checker, const struct node *node,
					  char letter)
{
	const struct expr *value = check_value(checker, node);

	if (letter == 'k')
		return reject(checker, node->at, "%%k needs stack() or ustack()");
	if (strchr("sS", letter) && !is_text(value))
		return reject(checker, node->at,
			      "%%%c needs a string, not %s; str() reads one at an address", letter,
			      ctype_describe(value->type));
	if (strchr("sS", letter))
		return to_string(checker, value, 0);
	if (is_string(value))
		return reject(checker, node->at, "%%%c needs a number, not a string; use %%s",
			      letter);
	return letter == 'a' ? as_code(checker, value, 0) : value;
}

static const struct expr *check_plain(struct checker *checker, const struct expr *place,
				      const struct node *node, bool is_key)
{
	const struct expr *value;

	if (!is_key && place->kind == EXPR_STORED && place->type.size <= MAX_BYTES &&
	    (ctype_is(place->type, CTYPE_STRUCT) ||
	     (ctype_is(place->type, CTYPE_ARRAY) && !is_text(value_of(checker, place, node->at)))))
		return bytes_at(checker, address_of(checker, place, node->at), place->type.size,
				NULL);
	value = read_place(checker, place, node);
	if (value->is_array)
		return value->is_binary ? reject_binary(checker, node->at) :
					  to_string(checker, value, 0);
	return value->type.pointers == 1 && value->type.base == CTYPE_FUNCTION ?
		       as_code(checker, value, 0) :
		       value;
}

/* Of a larger struct, the start is shown. */
static const struct expr *check_printed(struct checker *checker, const struct action *action,
					const struct expr *place)
{
	struct expr whole;

	if (place->type.pointers)
		place = dereference(checker, value_of(checker, place, action->at), action->at);
	whole = *place;
	whole.type = complete_type(checker, place->type, action->at);
	if (whole.kind != EXPR_MEMORY && whole.kind != EXPR_STORED)
		return reject(checker, action->at,
			      "this was passed by value, and the event shows it already");
	if (!whole.type.size)
		return reject(checker, action->at,
			      "this has no size, so there is nothing to print");
	describe_struct(checker, action, &whole);
	return bytes_at(checker, address_of(checker, new_expr(checker, whole), action->at),
			whole.type.size < MAX_PRINTED ? whole.type.size : MAX_PRINTED, NULL);
}

static const struct expr *check_field(struct checker *checker, const struct action *action,
				      size_t index)
{
	const struct node *node = action->fields.items[index].node;
	bool is_key = action->kind == ACTION_AGGREGATE;
	char letter = action->fields.items[index].conversion;
	const struct expr *place, *value;

	if (node->kind == NODE_CALL && is_one_of(node->text, "stack ustack") &&
	    (!letter || letter == 'k'))
		return check_stack(checker, node);
	if (node->kind == NODE_CALL && is_one_of(node->text, "func sym mod") &&
	    (!letter || letter == 'a'))
		return check_symbol(checker, node);
	if (letter)
		return letter == CONVERT_COUNT ? check_integer(checker, node) :
						 check_converted(checker, node, letter);

	place = check_place(checker, node);
	if (action->kind == ACTION_PRINT &&
	    (ctype_is(place->type, CTYPE_ARRAY) ||
	     (place->type.base == CTYPE_STRUCT && place->type.pointers <= 1)))
		return check_printed(checker, action, place);
	value = check_plain(checker, place, node, is_key);
	return is_key || checker->script->outputs.items[action->output].kind == OUTPUT_TRACE ?
		       name_field(checker, action, index, place, value) :
		       value;
}

static const struct expr *check_tracemem(struct checker *checker, const struct action *action)
{
	const struct operand *operands = action->fields.items;
	const struct expr *address = check_value(checker, operands[0].node);
	u64 size = check_constant(checker, operands[1].node, "the size", 1, MAX_BYTES);

	return bytes_at(checker, is_string(address) ? string_address(checker, address) : address,
			size,
			action->fields.count > 2 ? check_integer(checker, operands[2].node) : NULL);
}

static void check_action(struct checker *checker, const struct action *action)
{
	struct typed_action *typed = vec_add(&checker->typed->actions);

	*typed = (struct typed_action){ action };
	if (action->kind == ACTION_TRACEMEM) {
		*vec_add(&typed->fields) = check_tracemem(checker, action);
		return;
	}
	for (size_t i = 0; i < action->fields.count; i++) {
		const struct expr *value = check_field(checker, action, i);

		*vec_add(&typed->fields) = value;
	}
	if (action->kind == ACTION_AGGREGATE)
		check_aggregation(checker, typed);
	else if (action->kind == ACTION_OUTPUT)
		check_printa(checker, action);
	else if (action->kind == ACTION_EVALUATE)
		typed->value = check_effect(checker, action->value);
	else if (action->value)
		typed->value = check_scalar(checker, action->value);
}

static void check_actions(struct checker *checker)
{
	vec_for_each(action, &checker->typed->body->actions)
		check_action(checker, action);
}

static void begin(struct checker *checker, const struct body *body, struct typed_body *typed)
{
	*typed = (struct typed_body){ .body = body };
	checker->typed = typed;
	checker->script = body->script;
	checker->failed = false;
}

/* A predicate may test a variable that only its own actions assign. */
static void learn_variables(struct checker checker, const struct body *body)
{
	struct typed_body trial;

	checker.explain = checker.warn = false;
	begin(&checker, body, &trial);
	check_scalar(&checker, body->predicate);
	if (checker.failed) {
		checker.failed = false;
		check_actions(&checker);
	}
	typed_body_free(&trial);
}

bool check_body(struct checker *checker, const struct body *body, struct typed_body *typed)
{
	if (body->predicate && body->is_whole)
		learn_variables(*checker, body);
	begin(checker, body, typed);
	if (body->predicate)
		typed->predicate = check_scalar(checker, body->predicate);
	if (!checker->only_predicate)
		check_actions(checker);
	scope_settle(body->script->scope, !checker->failed);
	return !checker->failed;
}

bool check_declarations(struct checker *checker, struct script *script)
{
	checker->is_declaring = true;
	vec_for_each(node, &script->declarations) {
		const struct body body = { script, (*node)->at };
		struct typed_body typed;

		begin(checker, &body, &typed);
		check_declaration(checker, *node);
		typed_body_free(&typed);
		scope_settle(script->scope, true);
		checker->typed = NULL;
		if (checker->failed)
			return false;
	}
	return true;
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
