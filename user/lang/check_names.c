// SPDX-License-Identifier: GPL-2.0
/* What names mean: the script's own first, then built-in values, arguments and constants. */
#include <signal.h>
#include <sys/socket.h>

#include "lang/checker.h"
#include "lang/words.h"
#include "trace/errnos.h"
#include "trace/probe.h"

#define MAX_NAMED_ERRNO 600

#define OTHER_VARIABLES \
	"curpsinfo curlwpsinfo curcpu ustackdepth ucaller uregs regs fds epid ipl cwd root"

static bool has_no_arguments(const struct checker *checker)
{
	return checker->target->provider == FBTRACE_PROVIDER_TIMER || checker->handles_errors;
}

static void add_hint(struct text *hint, const struct checker *checker, const struct node *node)
{
	const struct type *prototype = checker->target->prototype;
	struct suggestions near = { .typed = node->text };

	if (node->kind == NODE_NAME)
		suggest_builtins(&near);
	vec_for_each(entity, &checker->script->scope->entities) {
		if (!(*entity)->is_withdrawn && (*entity)->storage == STORAGE_GLOBAL)
			suggest_consider(&near, (*entity)->name);
	}
	for (int number = 1; node->kind == NODE_NAME && number < MAX_NAMED_ERRNO; number++) {
		if (errno_name(-number))
			suggest_consider(&near, errno_name(-number));
	}
	for (size_t i = 0; prototype && i < prototype->members.count; i++)
		suggest_consider(&near, prototype->members.items[i].name);

	if (near.count) {
		did_you_mean(hint, &near);
	} else if (has_no_arguments(checker)) {
		text_add(hint, "; a variable is known from its declaration or first assignment on");
	} else if (!prototype) {
		text_add(hint, "; its prototype is not known, so use arg0, arg1, ...");
	} else {
		for (size_t i = 0; i < prototype->members.count; i++)
			text_addf(hint, "%s%s", i ? ", " : "; it has ",
				  prototype->members.items[i].name);
	}
}

static const struct expr *unknown_name(struct checker *checker, const struct node *node)
{
	struct text hint = {};
	const struct expr *value;

	if (node->kind == NODE_NAME && is_among(node->text, strlen(node->text), OTHER_VARIABLES))
		return reject(checker, node->at, "the variable %s is not supported", node->text);
	if (node->kind == NODE_NAME && !strcmp(node->text, "kstack"))
		return reject(checker, node->at, "kstack is bpftrace's; use stack()");
	if (checker->target->is_instruction)
		return reject(
			checker, node->at,
			"'%.60s' is not known inside %s, where arguments may have moved; name a register, such as rdi or eax",
			node->text, checker->target->name);
	if (checker->explain)
		add_hint(&hint, checker, node);
	if (has_no_arguments(checker))
		value = reject(checker, node->at, "'%.60s' is not known%s", node->text,
			       text_string(&hint));
	else
		value = reject(checker, node->at, "%s has no argument '%.60s'%s",
			       checker->target->name, node->text, text_string(&hint));
	text_free(&hint);
	return value;
}

const struct meaning *find_meaning(struct checker *checker, struct lookup *lookup, const char *at)
{
	const struct meaning *meaning = look_up(&checker->memory->meanings, lookup);
	struct text list = {};

	checker->typed->by_function |= lookup->by_function;
	if (meaning || !lookup->all->list.count)
		return meaning;
	text_add_meanings(&list, lookup);
	if (lookup->nth)
		reject(checker, at, "there is no such type; there are only %s", text_string(&list));
	else
		reject(checker, at, "nothing tells which '%.60s' %s uses: %s; write the %s",
		       lookup->name, checker->target->name, text_string(&list),
		       lookup->kind == KIND_ENUMERATOR ? "value" : "name with its number");
	text_free(&list);
	return NULL;
}

static const struct expr *check_enumerator(struct checker *checker, const struct node *node)
{
	const struct target *target = checker->target;
	struct lookup lookup = { node->text, KIND_ENUMERATOR, target };
	const struct meaning *meaning = find_meaning(checker, &lookup, node->at);

	/* The argument of a glob's other functions is not some constant that shares its name. */
	if (!meaning || (target->by_glob && !strpbrk(node->text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
			 names_some_parameter(target->btf, node->text)))
		return unknown_name(checker, node);
	return constant(checker, meaning->type, meaning->value);
}

/* Returns NULL if the module has none of that name. */
static const struct expr *kernel_constant(struct checker *checker, const char *name)
{
	const struct constants *constants = constants_of(checker);
	const struct fbtrace_constant *known = constants ? constants_find(constants, name) : NULL;

	if (!known)
		return NULL;
	return constant(checker,
			(s64)known->value == (s32)known->value ?
				INT_TYPE :
				INTEGER_TYPE(known->value >> 32 ? 8 : 4, false),
			known->value);
}

/* These are known even with no module. Returns 0 if it is none. */
static int macro_constant(const char *name)
{
	static const struct {
		const char *name;
		int value;
	} known[] = {
		{ "AF_UNIX", AF_UNIX },
		{ "AF_INET", AF_INET },
		{ "AF_INET6", AF_INET6 },
		{ "DTRACEFLT_BADADDR", DTRACE_BAD_ADDRESS },
		{ "DTRACEFLT_ILLOP", DTRACE_BAD_OPERAND },
		{ "DTRACEFLT_DIVZERO", DTRACE_DIVISION },
		{ "DTRACEFLT_NOSCRATCH", DTRACE_NO_SCRATCH },
		{ "DTRACEFLT_BADINDEX", DTRACE_BAD_INDEX },
	};

	for (int signal = 1; starts_with(name, "SIG") && signal < NSIG; signal++) {
		if (!strcmp(sigabbrev_np(signal) ?: "-", name + strlen("SIG")))
			return signal;
	}
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (!strcmp(name, known[i].name))
			return known[i].value;
	}
	return errno_number(name);
}

const struct expr *check_name(struct checker *checker, const struct node *node)
{
	const struct expr *value;

	if (node->kind == NODE_NAMED_ARGUMENT)
		return check_argument(checker, node) ?: unknown_name(checker, node);
	value = check_own_name(checker, node)	     ?:
			check_builtin(checker, node) ?:
						       check_argument(checker, node);
	if (value)
		return value;
	if (!strcmp(node->text, "NULL"))
		return constant(checker, LONG_TYPE, 0);
	value = kernel_constant(checker, node->text);
	if (value)
		return value;
	if (macro_constant(node->text))
		return constant(checker, INT_TYPE, macro_constant(node->text));
	return check_enumerator(checker, node);
}

/* Where BTF is sorted by name, a section comes before its variables. */
static bool is_per_cpu(const struct meaning *variable)
{
	for (u32 id = 1; id < btf__type_cnt(variable->btf); id++) {
		const struct btf_type *type = btf__type_by_id(variable->btf, id);

		for (int i = 0; btf_is_datasec(type) && i < btf_vlen(type); i++) {
			if (btf_var_secinfos(type)[i].type == variable->id)
				return strstr(btf__name_by_offset(variable->btf, type->name_off) ?:
												   "",
					      "percpu");
		}
	}
	return false;
}

/* Most kernels' BTF has types only for their per-CPU variables. */
static void type_kernel_name(struct checker *checker, struct expr *place, const char *name,
			     u64 size)
{
	const struct entity *declared = scope_find(checker->script->scope, STORAGE_EXTERN, name);
	struct lookup variable = { name, BTF_KIND_VAR, checker->target };
	struct lookup function = { name, BTF_KIND_FUNC, checker->target };
	const struct meaning *meaning = look_up(&checker->memory->meanings, &variable);

	if (meaning && is_per_cpu(meaning)) {
		reject(checker, place->at, "%s has a copy for each CPU, which is not supported",
		       name);
	} else if (declared) {
		place->type = declared->type;
	} else if (meaning) {
		place->type = ctype_from_btf(meaning->btf,
					     btf__type_by_id(meaning->btf, meaning->id)->type);
	} else if (look_up(&checker->memory->meanings, &function)) {
		place->type = (struct ctype){ CTYPE_FUNCTION };
	} else {
		place->type = INTEGER_TYPE(size >= 8 ? 8 :
					   size >= 4 ? 4 :
					   size >= 2 ? 2 :
						       1,
					   size / 4 == 1);
		place->is_guessed = true;
	}
}

const struct expr *check_kernel_name(struct checker *checker, const struct node *node)
{
	const char *name = strchr(node->text, '`') + 1;
	struct expr place = { EXPR_MEMORY, .at = node->at };
	struct world *world = checker->target->world;
	bool has_module = name > node->text + 1 && !starts_with(node->text, KERNEL_NAME "`");
	char *symbol = xstrdup(has_module ? node->text : name);
	u64 addr = 0, size = 0;
	bool found;

	if (has_module)
		*strchr(symbol, '`') = ':';
	found = world && world->find_symbol && world->find_symbol(world, symbol, &addr, &size);
	free(symbol);
	type_kernel_name(checker, &place, name, size);
	if (!found)
		return reject(checker, node->at, "the kernel has no symbol %.80s",
			      has_module ? node->text : name);
	place.operands[0] = constant(checker, UNSIGNED_LONG_TYPE, addr);
	return new_expr(checker, place);
}
