// SPDX-License-Identifier: GPL-2.0
/* Clauses and their actions. */
#include <fbtrace/field.h>

#include "lang/emit.h"
#include "lang/generate.h"

#define KEY_FRAMES 32
#define EVENT_FRAMES 64
#define LAST_INSNS 8 /* that may be added after the last clause */

/* As in DTrace. A clause that only looks has nothing to leave half done, and loses less. */
static bool faults_whole(const struct generator *gen)
{
	return gen->body->is_whole || gen->script->handles_errors;
}

static void output_string(struct generator *gen, const struct expr *string, unsigned int limit)
{
	if (string->kind == EXPR_CHOICE) {
		generate_choice(gen, string, 0, output_string, limit);
	} else if (string->kind == EXPR_LITERAL) {
		emit(gen, FBTRACE_OP_PUT_LITERAL, 0, 0, 0, offset_of_literal(gen, string));
	} else if (string->kind == EXPR_NAME && !string->number) {
		emit(gen, FBTRACE_OP_PUT_NAME, 0, 0, 0, string->op);
	} else {
		load(gen, string, 0);
		emit(gen, FBTRACE_OP_PUT_STRING, 0, 0, faults_whole(gen),
		     (s32)(string->is_sized ? string->number : limit));
	}
}

static void put_field(struct generator *gen, const struct expr *field, bool is_key)
{
	unsigned int flags = field->code_flags		  ? field->code_flags :
			     field->type.pointers	  ? FBTRACE_FIELD_POINTER :
			     ctype_is_signed(field->type) ? FBTRACE_FIELD_SIGNED :
							    0;

	flags |= field->is_typed ? FBTRACE_FIELD_TYPED : 0;
	if (field->kind == EXPR_STACK) {
		emit(gen, field->op, 0, 0, 0,
		     (s32)field->number ?:
			     is_key	? KEY_FRAMES :
					  EVENT_FRAMES);
	} else if (field->kind == EXPR_BYTES) {
		load_all(gen, field->operands, 2, 0);
		emit(gen, FBTRACE_OP_PUT_BYTES, 0, 0, 0, (s32)field->number);
	} else if (is_string(field)) {
		output_string(gen, field, is_key ? gen->key_size : gen->string_size);
	} else {
		load(gen, field, 0);
		emit(gen, FBTRACE_OP_PUT_INTEGER, 0, 0, flags, (s32)ctype_size(field->type));
	}
}

static void generate_action(struct generator *gen, const struct typed_action *typed)
{
	const struct action *action = typed->action;
	const struct output *output;

	if (gen->body->branches && action_records(action))
		emit(gen, FBTRACE_OP_RECORD, 0, 0, 0, 0);
	if (action->kind <= ACTION_TRACEMEM || action->kind == ACTION_AGGREGATE)
		emit(gen, FBTRACE_OP_PUT_OUTPUT, 0, 0, 0, (s32)action->output);
	vec_for_each(field, &typed->fields)
		put_field(gen, *field, action->kind == ACTION_AGGREGATE);
	if (typed->value)
		load(gen, typed->value, 0);

	if (action->kind == ACTION_EXIT) {
		emit(gen, FBTRACE_OP_EXIT, 0, 0, 0, 0);
	} else if (action->kind == ACTION_SNAPSHOT) {
		emit(gen, FBTRACE_OP_SNAPSHOT, 0, 0, 0, 0);
	} else if (action->kind == ACTION_AGGREGATE) {
		output = &gen->script->outputs.items[action->output];
		emit(gen, FBTRACE_OP_AGGREGATE, 0, 0,
		     output_is_weighted(output) ? FBTRACE_AGGREGATE_SUM : output->function,
		     !typed->value || ctype_is_signed(typed->value->type));
	}
}

/* Before any ACTION a fault ends the run, and that will do if its target would be the END. */
static size_t guard(struct generator *gen, bool reaches_end)
{
	if (reaches_end && !gen->has_action)
		return NO_JUMP;
	gen->has_action = true;
	return emit(gen, FBTRACE_OP_ACTION, 0, 0, faults_whole(gen), 0);
}

static void generate_actions(struct generator *gen, const struct typed_body *typed, bool is_last)
{
	size_t open[MAX_NESTING + 1], nr_open = 0, own;

	for (size_t i = 0; i < typed->actions.count; i++) {
		const struct typed_action *action = &typed->actions.items[i];

		own = faults_whole(gen) ? NO_JUMP :
					  guard(gen, is_last && i + 1 == typed->actions.count);
		generate_action(gen, action);
		land(gen, own);

		if (action->action->kind == ACTION_IF) {
			open[nr_open++] = jump_if_zero(gen, 0);
		} else if (action->action->kind == ACTION_ELSE && nr_open) {
			own = jump(gen);
			land(gen, open[nr_open - 1]);
			open[nr_open - 1] = own;
		} else if (action->action->kind == ACTION_END_IF && nr_open) {
			land(gen, open[--nr_open]);
		}
	}
}

static bool may_have_exited(const struct generator *gen)
{
	return (gen->body->exits || gen->script->handles_errors) && !gen->is_final;
}

static void generate_clause(struct generator *gen, const struct typed_body *typed, bool is_last)
{
	size_t on_fault = NO_JUMP, if_false = NO_JUMP;
	bool records = body_records(typed->body) || (!typed->actions.count && typed->predicate);

	gen->body = typed->body;
	if (typed->predicate || faults_whole(gen))
		on_fault = guard(gen, is_last && !(records && faults_whole(gen)) &&
					      !gen->script->handles_errors);
	if (typed->predicate) {
		load(gen, typed->predicate, 0);
		if_false = jump_if_zero(gen, 0);
	}
	if (records && (!typed->body->branches || !typed->actions.count))
		emit(gen, FBTRACE_OP_RECORD, 0, 0, 0, 0);
	generate_actions(gen, typed, is_last);
	land(gen, on_fault);
	land(gen, if_false);
	if (!is_last && may_have_exited(gen))
		emit(gen, FBTRACE_OP_STOP, 0, 0, 0, 0);

	if (gen->code.count >= FBTRACE_MAX_RUN - LAST_INSNS)
		cannot_generate(gen, NULL,
				"the clauses at one point need more than %d instructions",
				FBTRACE_MAX_RUN);
}

void generate_body(struct generator *gen, const struct typed_body *typed, bool new_calls_only,
		   bool is_last)
{
	size_t if_old = NO_JUMP;

	if (new_calls_only) {
		emit(gen, FBTRACE_OP_VARIABLE, 0, 0, 0, FBTRACE_VARIABLE_IS_NEW_CALL);
		if_old = jump_if_zero(gen, 0);
	}
	if (typed)
		generate_clause(gen, typed, is_last);
	else
		emit(gen, FBTRACE_OP_RECORD, 0, 0, 0, 0);
	land(gen, if_old);
}

size_t generate_handler(struct generator *gen)
{
	return emit(gen, FBTRACE_OP_HANDLER, 0, 0, 0, 0);
}

void generate_resume(struct generator *gen, size_t handler)
{
	emit(gen, FBTRACE_OP_RESUME, 0, 0, 0, 0);
	land(gen, handler);
}

void generate_end(struct generator *gen)
{
	emit(gen, FBTRACE_OP_END, 0, 0, 0, 0);
	if (!gen->has_locals)
		return;
	/* It belongs first, and all jumps are relative. */
	vec_add(&gen->code);
	memmove(gen->code.items + 1, gen->code.items,
		(gen->code.count - 1) * sizeof(*gen->code.items));
	gen->code.items[0] =
		(struct fbtrace_insn){ FBTRACE_OP_LOCALS,
				       .imm = (s32)gen->script->scope->sizes[STORAGE_LOCAL] };
}
