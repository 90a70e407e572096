// SPDX-License-Identifier: GPL-2.0
/*
 * Puts a function's clauses together into programs. Code hardly ever depends on more
 * than a target's prototype and BTF, so answers are kept under those two.
 */
#include <stdint.h>

#include <fbtrace/ring.h>

#include "lang/compile.h"
#include "lang/checker.h"
#include "lang/memo.h"

#define ENTRY_BIT FBTRACE_POINT_BIT(FBTRACE_ENTRY)
#define RETURN_BIT FBTRACE_POINT_BIT(FBTRACE_RETURN)

struct answer {
	bool by_function; /* so this only says to ask again, with the function in the key */
	bool suits;
	struct compiled compiled;
};

/* One point's program in the making. */
struct draft {
	struct generator gen;
	struct fbtrace_program program;
	bool has_body, always_records;
};

unsigned int compiler_string_size(const struct compiler *compiler)
{
	return compiler->string_size			     ?:
		       compiler->script->options.string_size ?:
							       DEFAULT_STRING_SIZE;
}

static void start_key(struct compiler *compiler, const struct target *target)
{
	compiler->key.length = 0;
	key_add(&compiler->key, (uintptr_t)target->btf);
	key_add(&compiler->key, (uintptr_t)target->prototype);
	key_add(&compiler->key,
		target->is_instruction | target->by_glob << 1 | target->provider << 2);
	/* These have their names in their code. */
	key_add(&compiler->key, provider_has_code(target->provider) ? 0 : (uintptr_t)target->name);
}

static void add_to_key(struct compiler *compiler, const struct use *use)
{
	key_add(&compiler->key, (uintptr_t)use->clause);
	key_add(&compiler->key, use->points | use->is_bare << 8 | use->new_calls_only << 9);
}

static const struct answer *recall(struct compiler *compiler, const struct map *memo,
				   const struct target *target)
{
	const struct answer *answer = memo_get(memo, &compiler->key);

	if (!answer || !answer->by_function)
		return answer;
	key_add(&compiler->key, target->btf_id);
	answer = memo_get(memo, &compiler->key);
	compiler->key.length -= sizeof(u64);
	return answer;
}

static void remember(struct compiler *compiler, struct map *memo, const struct target *target,
		     struct answer answer)
{
	if (!memo_get(memo, &compiler->key))
		memo_add(memo, &compiler->key, &answer, sizeof(answer));
	if (!answer.by_function)
		return;
	key_add(&compiler->key, target->btf_id);
	if (!memo_get(memo, &compiler->key))
		memo_add(memo, &compiler->key, &answer, sizeof(answer));
}

static struct checker new_checker(struct compiler *compiler, const struct target *target,
				  enum fbtrace_point point)
{
	return (struct checker){ &compiler->memory, target, point, .explain = true,
				 .string_size = compiler_string_size(compiler) };
}

int compiler_declare(struct compiler *compiler, const struct target *kernel)
{
	struct checker checker = new_checker(compiler, kernel, FBTRACE_ENTRY);

	return check_declarations(&checker, compiler->script) ? 0 : -1;
}

int compiler_check_handler(struct compiler *compiler, const struct clause *clause,
			   const struct target *kernel)
{
	struct checker checker = new_checker(compiler, kernel, FBTRACE_ENTRY);
	struct typed_body typed;

	if (!clause->body)
		return 0;
	checker.handles_errors = true;
	check_body(&checker, clause->body, &typed);
	typed_body_free(&typed);
	return checker.failed ? -1 : 0;
}

bool clause_suits(struct compiler *compiler, const struct use *use, const struct target *target,
		  bool explain)
{
	struct answer answer = { .suits = true };
	const struct answer *known;

	if (!use->clause->body)
		return true;
	start_key(compiler, target);
	add_to_key(compiler, use);
	known = recall(compiler, &compiler->verdicts, target);
	if (known && (known->suits || !explain))
		return known->suits;

	for (enum fbtrace_point point = 0; answer.suits && point < FBTRACE_POINTS; point++) {
		struct checker checker = new_checker(compiler, target, point);
		struct typed_body typed;

		if (!(use->points & FBTRACE_POINT_BIT(point)))
			continue;
		checker.is_bare = use->is_bare;
		checker.explain = explain;
		answer.suits = check_body(&checker, use->clause->body, &typed);
		answer.by_function |= typed.by_function;
		typed_body_free(&typed);
	}
	remember(compiler, &compiler->verdicts, target, answer);
	return answer.suits;
}

/* Ends the program, and finds its number. */
static int store(struct compiler *compiler, struct draft *draft, u32 *number)
{
	struct generator *gen = &draft->gen;
	struct text key;
	u32 *known, next;

	if (gen->failed)
		return -1;
	generate_end(gen);
	key = (struct text){ (char *)gen->code.items, gen->code.count * sizeof(*gen->code.items),
			     0 };
	known = memo_get(&compiler->runs, &key);
	if (!known) {
		next = compiler->code.count;
		if (next + gen->code.count > FBTRACE_MAX_CODE)
			return fail(
				"the script needs more than %u instructions; probe fewer functions",
				FBTRACE_MAX_CODE);
		known = memo_add(&compiler->runs, &key, &next, sizeof(next));
		vec_for_each(insn, &gen->code)
			*vec_add(&compiler->code) = *insn;
	}
	draft->program.start = *known;

	key = (struct text){ (char *)&draft->program, sizeof(draft->program), 0 };
	known = memo_get(&compiler->numbers, &key);
	if (!known) {
		*vec_add(&compiler->programs) = draft->program;
		next = compiler->programs.count;
		known = memo_add(&compiler->numbers, &key, &next, sizeof(next));
	}
	*number = *known;
	return 0;
}

struct job {
	struct compiler *compiler;
	const struct target *target;
	const struct demand *demand;
	struct answer answer;
};

static bool lay_out(struct script *script, struct checker *checker)
{
	const struct entity *unplaced = scope_lay_out(script->scope);

	if (unplaced)
		reject(checker, unplaced->origin->at,
		       "there is no room for %.60s: the globals have 1 MiB, and the self-> variables, the this-> variables and an array's value 32 KiB each",
		       unplaced->name);
	return unplaced;
}

/* A use with no points is one of ERROR. */
static void add_body(struct job *job, struct draft *draft, const struct use *use,
		     bool only_predicate, bool is_last)
{
	struct compiler *compiler = job->compiler;
	struct checker checker = new_checker(compiler, job->target, draft->gen.at_return);
	struct typed_body typed;

	checker.is_bare = use->is_bare;
	checker.only_predicate = only_predicate;
	checker.warn = !compiler->is_quiet;
	checker.handles_errors = !use->points;
	if (check_body(&checker, use->clause->body, &typed) && !lay_out(compiler->script, &checker))
		generate_body(&draft->gen, &typed, use->new_calls_only && !job->demand->folds,
			      is_last);
	draft->gen.failed |= checker.failed;
	job->answer.by_function |= typed.by_function;
	typed_body_free(&typed);
}

static void add_handler(struct job *job, struct draft *draft)
{
	size_t handler = generate_handler(&draft->gen);

	vec_for_each(clause, &job->compiler->script->clauses) {
		if ((*clause)->handles_errors && (*clause)->body)
			add_body(job, draft, &(struct use){ *clause }, false, false);
		else if ((*clause)->handles_errors)
			generate_body(&draft->gen, NULL, false, false);
	}
	generate_resume(&draft->gen, handler);
}

static bool always_records(const struct body *body)
{
	return !body || (!body->predicate && body_records(body) && !body->is_whole &&
			 !body->script->handles_errors);
}

static struct draft write_draft(struct job *job, const struct uses *uses, enum fbtrace_point point)
{
	struct compiler *compiler = job->compiler;
	bool only_predicates = uses == &job->demand->conditions;
	struct draft draft = { .gen = {
				       .script = compiler->script,
				       .literals = &compiler->literals,
				       .string_size = compiler_string_size(compiler),
				       /* Keys that were cut alike would be one. */
				       .key_size = compiler->string_size			 ?:
							   compiler->script->options.string_size ?:
							   FBTRACE_MAX_STRING,
				       .at_return = point == FBTRACE_RETURN,
				       .is_final = job->target->provider ==
							   FBTRACE_PROVIDER_TIMER &&
						   !strcmp(job->target->name, "END"),
			       } };
	size_t count = 0, bodies = 0, done = 0;

	vec_for_each(use, &uses->list) {
		count += !!(use->points & FBTRACE_POINT_BIT(point));
		bodies += use->points & FBTRACE_POINT_BIT(point) && use->clause->body;
	}
	if (bodies && compiler->script->handles_errors && !only_predicates)
		add_handler(job, &draft);
	vec_for_each(use, &uses->list) {
		const struct body *body = use->clause->body;
		bool is_tested = use->new_calls_only && !job->demand->folds;

		if (!(use->points & FBTRACE_POINT_BIT(point)) || draft.gen.failed)
			continue;
		done++;
		if (body)
			add_body(job, &draft, use, only_predicates, done == count);
		else if (!draft.always_records)
			generate_body(&draft.gen, NULL, is_tested, false);
		draft.has_body |= body || is_tested;
		draft.always_records |= !is_tested && always_records(body);
	}
	return draft;
}

static unsigned int words_to_save(const struct type *prototype, unsigned int read)
{
	unsigned int words = prototype ? 0 : FBTRACE_MAX_ARGS;

	for (size_t i = 0; prototype && i < prototype->members.count; i++) {
		const struct member *parameter = &prototype->members.items[i];
		unsigned int end = parameter->bit_offset / 64 + (parameter->type->size + 7) / 8;

		if (parameter->bit_offset != NOT_RECORDED && words < end)
			words = end;
	}
	return words > read ? words : read;
}

static void set_flags(const struct job *job, struct draft *entry, struct draft *leave,
		      unsigned int used)
{
	bool holds = job->compiler->holds && !job->target->is_instruction &&
		     !provider_has_points(job->target->provider) && used;
	u8 shared = holds		   ? FBTRACE_PROGRAM_FRAME | FBTRACE_PROGRAM_HOLDS :
		    leave->gen.needs_frame ? FBTRACE_PROGRAM_FRAME :
					     0;

	for (struct draft *draft = entry; draft; draft = draft == entry ? leave : NULL) {
		draft->program.flags = shared;
		if (draft->always_records && !holds)
			draft->program.flags |= FBTRACE_PROGRAM_ALWAYS;
	}
	if (shared)
		entry->program.saved_words =
			words_to_save(job->target->prototype, leave->gen.argument_words);
	if (holds && used & ENTRY_BIT)
		leave->program.flags |= FBTRACE_PROGRAM_WHOLE_CALL;
	if (holds && leave->always_records)
		entry->program.flags |= FBTRACE_PROGRAM_WANTS_OPEN;
}

static int compile_demand(struct job *job)
{
	struct compiled *compiled = &job->answer.compiled;
	const struct demand *demand = job->demand;
	struct draft drafts[FBTRACE_POINTS], root;
	unsigned int used = 0;
	int result = 0;

	vec_for_each(use, &demand->uses.list)
		used |= use->points;
	for (enum fbtrace_point point = 0; point < FBTRACE_POINTS; point++)
		drafts[point] = write_draft(job, &demand->uses, point);
	set_flags(job, &drafts[FBTRACE_ENTRY], &drafts[FBTRACE_RETURN], used);
	compiled->points = drafts[FBTRACE_ENTRY].program.flags & FBTRACE_PROGRAM_FRAME ?
				   FBTRACE_BOTH_POINTS :
				   used | demand->silent_points;

	for (enum fbtrace_point point = 0; point < FBTRACE_POINTS; point++) {
		struct draft *draft = &drafts[point];
		bool is_plain = !draft->has_body && draft->program.flags == FBTRACE_PROGRAM_ALWAYS;

		if (!result && compiled->points & FBTRACE_POINT_BIT(point) && !is_plain)
			result = store(job->compiler, draft, &compiled->programs[point]);
		free(draft->gen.code.items);
	}
	if (result || !demand->conditions.list.count)
		return result;
	root = write_draft(job, &demand->conditions, FBTRACE_ENTRY);
	result = store(job->compiler, &root, &compiled->root_program);
	free(root.gen.code.items);
	return result;
}

int compile_function(struct compiler *compiler, const struct target *target,
		     const struct demand *demand, struct compiled *compiled)
{
	struct job job = { compiler, target, demand };
	const struct answer *known;

	start_key(compiler, target);
	key_add(&compiler->key,
		demand->silent_points | demand->folds << 8 | demand->conditions.list.count << 9);
	vec_for_each(use, &demand->conditions.list)
		add_to_key(compiler, use);
	vec_for_each(use, &demand->uses.list)
		add_to_key(compiler, use);
	known = recall(compiler, &compiler->functions, target);
	if (!known && compile_demand(&job))
		return -1;
	if (!known)
		remember(compiler, &compiler->functions, target, job.answer);
	*compiled = (known ?: &job.answer)->compiled;
	return 0;
}

void compiler_reset(struct compiler *compiler)
{
	check_memory_free(&compiler->memory);
	memo_free(&compiler->runs);
	memo_free(&compiler->numbers);
	memo_free(&compiler->verdicts);
	memo_free(&compiler->functions);
	text_free(&compiler->key);
	free(compiler->code.items);
	free(compiler->programs.items);
	literals_free(&compiler->literals);
	*compiler = (struct compiler){ compiler->script, compiler->string_size, compiler->holds,
				       compiler->is_quiet };
}
