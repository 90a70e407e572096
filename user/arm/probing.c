// SPDX-License-Identifier: GPL-2.0
#include "arm/explain.h"
#include "arm/probing.h"
#include "kernel/modules.h"
#include "lang/words.h"

/* How many of a spec's functions to try at first, in looking for one that can be probed. */
#define FIRST_TRIAL_SIZE 16
/* A clause that fits none of more functions than this is a mistake, and no wait for a module. */
#define MAX_CHANCE_MATCHES 64

struct choices {
	VEC(struct choice *) list;
};

static struct selection new_selection(struct probing *probing, const struct object *only)
{
	return (struct selection){ &probing->symbols,	       only,
				   probing_has_graph(probing), clause_suits_symbol,
				   &probing->requests,	       probing->counts_levels,
				   probing->by_provider };
}

static void begin(struct probing *probing)
{
	requests_begin(&probing->requests, &probing->script, &probing->symbols, &probing->device);
	probing->selection = new_selection(probing, NULL);
}

void probing_open_alone(struct probing *probing)
{
	begin(probing);
	probing->device.fd = -1;
	symbols_add_object(&probing->symbols, KERNEL_NAME, true);
}

int probing_open(struct probing *probing, bool standing)
{
	begin(probing);
	return device_open(&probing->device, standing) ?:
		       device_symbols(&probing->device, &probing->symbols, 0);
}

/* The tool is about to exit, which frees what grows with the kernel much faster than we could. */
void probing_close(struct probing *probing)
{
	device_close(&probing->device);
	compiler_reset(&probing->requests.compiler);
	script_free(&probing->script);
	specs_free(&probing->exclusions);
	free(probing->around_paths.list.items);
}

/* A timer is whatever a script asks for, and the module lists the rest. */
static int find_points(struct probing *probing, const struct spec *spec)
{
	struct symbols *symbols = &probing->by_provider[spec->provider];

	symbols->provider = spec->provider;
	if (spec->provider != FBTRACE_PROVIDER_TIMER)
		return symbols->objects.count ? 0 : device_symbols(&probing->device, symbols, 0);
	if (!symbols_named(symbols, spec->function))
		symbols_add(symbols,
			    symbols_object(symbols, KERNEL_NAME) ?:
				    symbols_add_object(symbols, KERNEL_NAME, true),
			    spec->function, spec->timer, false);
	return 0;
}

static int find_module(struct probing *probing, const struct spec *spec)
{
	if (provider_is_user(spec->provider))
		return probing->other ?
			       0 :
			       fail("'%s' is a probe of a process, which only record, trace, top and list take",
				    spec->text);
	if (!provider_has_code(spec->provider))
		return find_points(probing, spec);
	if (!spec->module || is_glob(spec->module) || !strcmp(spec->module, KERNEL_NAME) ||
	    module_read_symbols(&probing->symbols, spec->module))
		return 0;
	if (module_is_builtin(spec->module))
		return fail("%s is built into this kernel; leave out '%s:'", spec->module,
			    spec->module);
	if (symbols_named(&probing->symbols, spec->module))
		return fail(
			"'%s': '%s' is not a point, nor %s a module; the points are entry, return and branch",
			spec->text, spec->function, spec->module);
	if (is_among(spec->module, strlen(spec->module), "k kprobe f fentry kfunc"))
		return fail("'%s' is bpftrace's spelling; write %s:entry", spec->text,
			    spec->function);
	if (is_among(spec->module, strlen(spec->module), "kr kretprobe fr fexit kretfunc"))
		return fail("'%s' is bpftrace's spelling; write %s:return", spec->text,
			    spec->function);
	return fail("no module named %s is loaded or installed", spec->module);
}

static int select_spec(struct probing *probing, const struct clause *clause,
		       const struct spec *spec)
{
	const struct match *match = selection_add(&probing->selection, spec, clause);

	if (match->symbols.count)
		return 0;
	/* Under a graph, a glob may be meant for a module that is yet to come. */
	if (clause->is_root || !probing_has_graph(probing) || provider_is_inner(spec->provider) ||
	    !spec_is_glob(spec) || match->nr_unsuited > MAX_CHANCE_MATCHES)
		return match->unsuited ?
			       explain_unsuited(&probing->requests, clause, match) :
			       explain_no_match(provider_has_code(spec->provider) ?
							&probing->symbols :
							&probing->by_provider[spec->provider],
						spec);
	if (match->unsuited)
		warning("the clause fits no function of '%s' yet, such as %s, but will cover modules that load",
			spec->text, match->unsuited->name);
	else
		note("'%s' matches no function yet, but will cover modules that load", spec->text);
	return 0;
}

static const struct clause just_record;

/* A path is shown within its call. The copies borrow the specs' strings. */
static int select_around_paths(struct probing *probing)
{
	int result = 0;

	vec_for_each(match, &probing->selection.matches) {
		struct spec whole = *match->spec;

		whole.points = FBTRACE_BOTH_POINTS;
		whole.provider = FBTRACE_PROVIDER_FUNCTION;
		if (match->spec->provider == FBTRACE_PROVIDER_BRANCH)
			*vec_add(&probing->around_paths.list) = whole;
	}
	if (!probing->around_paths.list.count)
		return fail("--path needs a probe such as vfs_read:branch");
	if (probing->requests.compiler.holds)
		return fail(
			"--path cannot wait to see whether a call is slow; give --slower-than to report");
	vec_for_each(spec, &probing->around_paths.list)
		result |= select_spec(probing, &just_record, spec);
	return result;
}

static void finish_selection(struct probing *probing)
{
	vec_for_each(spec, &probing->exclusions.list) {
		if (!provider_is_user(spec->provider) &&
		    !selection_exclude(&probing->selection, spec) && !probing_has_graph(probing) &&
		    !probing->other)
			warning("-x '%s' excludes nothing", spec->text);
	}
	selection_settle(&probing->selection);
	selection_sort(&probing->selection);
}

int probing_select(struct probing *probing)
{
	int result = 0;

	/* All of them first, so that a glob covers a module that a later clause names. */
	vec_for_each(clause, &probing->script.clauses) {
		vec_for_each(spec, &(*clause)->specs.list)
			result |= find_module(probing, spec);
	}
	if (result || requests_declare(&probing->requests))
		return -1;
	vec_for_each(clause, &probing->script.clauses) {
		vec_for_each(spec, &(*clause)->specs.list)
			result |= provider_is_user(spec->provider) ?
					  probing->other->select(probing->other->data, spec) :
					  select_spec(probing, *clause, spec);
		if ((*clause)->handles_errors)
			result |= requests_check_handler(&probing->requests, *clause);
		/* Later clauses would only miss the variables that this one was to assign. */
		if (result && (*clause)->body && (*clause)->body->is_whole)
			break;
	}
	if (result || (probing->path && select_around_paths(probing)))
		return -1;
	finish_selection(probing);
	return 0;
}

/* Trials are many, and need types only to know which points a clause takes. */
static bool trial_needs_types(const struct probing *probing, const struct choice *choice)
{
	vec_for_each(use, &choice->demand.uses.list) {
		if (use->clause->body)
			return true;
	}
	return probing->requests.compiler.holds || choice->demand.silent_points;
}

/* Sends the choices that have points, and stores the answers in them. */
static int submit(struct probing *probing, struct choice **choices, size_t count,
		  struct probes *dry_run)
{
	const struct fbtrace_request *answer;
	struct text description = {};
	struct batch batch = {};
	int result = 0;

	for (size_t i = 0; !result && i < count; i++) {
		const struct choice *choice = choices[i];
		bool has_branches = choice->key.provider == FBTRACE_PROVIDER_BRANCH;
		struct fbtrace_request request = {
			.points = choice->points,
			.engine = probing->engine,
			.flags = choice->flags,
			.provider = has_branches && probing->path ? FBTRACE_PROVIDER_PATH :
								    choice->key.provider,
			.offset = choice->key.offset,
			.family = choice->family,
			.registers[FBTRACE_ONLY_POINT] = has_branches,
		};

		if (!choice->points)
			continue;
		if (!dry_run || trial_needs_types(probing, choice))
			result = request_choice(&probing->requests, choice, &request);
		batch_add(&batch, choice->symbol, request);
	}
	request_script(&probing->requests, &batch, &description);
	result = result ?: device_add(&probing->device, &batch, dry_run);
	text_free(&description);

	answer = batch.requests.items;
	for (size_t i = 0; answer && result >= 0 && i < count; i++) {
		if (!choices[i]->points)
			continue;
		choices[i]->refusal = answer->refusal;
		choices[i]->refused_point = answer->refused_point;
		choices[i]->added = answer++->added;
	}
	batch_free(&batch);
	return result;
}

int probing_submit(struct probing *probing, struct probes *dry_run)
{
	return submit(probing, probing->selection.choices.items, probing->selection.choices.count,
		      dry_run);
}

static struct choices choices_of(const struct selection *selection, const struct match *match)
{
	struct choices choices = {};

	vec_for_each(symbol, &match->symbols) {
		struct choice *choice = selection_choice(selection, match->spec, *symbol);

		if (choice->points && choice->symbol == *symbol)
			*vec_add(&choices.list) = choice;
	}
	/* Another spec may have named the function by another of its names. */
	if (!choices.list.count && match->symbols.count) {
		struct choice *choice =
			selection_choice(selection, match->spec, match->symbols.items[0]);

		if (choice->points)
			*vec_add(&choices.list) = choice;
	}
	return choices;
}

/* Returns 1 if none of them can be probed. */
static int require_one_of(struct probing *probing, struct choice **choices, size_t count)
{
	struct probes unread = {};
	int result = 1;

	for (size_t at = 0, size = FIRST_TRIAL_SIZE; result == 1 && at < count;
	     at += size, size *= 4) {
		size_t end = at + size < count ? at + size : count;

		if (count > 1 && submit(probing, choices + at, end - at, &unread) < 0)
			result = -1;
		for (size_t i = at; result == 1 && i < end; i++) {
			if (choices[i]->refusal)
				continue;
			choices[i]->flags &= ~FBTRACE_PROBE_OPTIONAL;
			result = 0;
		}
	}
	probes_free(&unread);
	return result;
}

/*
 * A spec must yield at least one probe. The module fails a request only for a
 * function that is marked as required, so find one for each spec.
 */
static int mark_required(struct probing *probing)
{
	bool any = false;
	int result = 0;

	vec_for_each(match, &probing->selection.matches) {
		struct choices choices = choices_of(&probing->selection, match);
		int found = require_one_of(probing, choices.list.items, choices.list.count);

		any |= choices.list.count > 0;
		if (found < 0)
			result = -1;
		else if (found && choices.list.count)
			result = explain_refusals(&probing->device, &probing->selection, match);
		free(choices.list.items);
	}
	return any || probing->other ? result : fail("-x leaves no function to probe");
}

int probing_add(struct probing *probing, struct probes *dry_run)
{
	const struct selection *selection = &probing->selection;
	int result = mark_required(probing) ?: probing_submit(probing, dry_run);

	if (result > 0) {
		vec_for_each(match, &selection->matches)
			explain_refusals(&probing->device, selection, match);
	}
	if (!result)
		note_surprises(selection);
	return result ? -1 : 0;
}

/* What was chosen for an earlier load follows the module by itself, and stays as it is. */
void probing_extend(struct probing *probing, const struct object *module)
{
	pthread_mutex_lock(&probing->lock);
	selection_free(&probing->selection);
	probing->selection = new_selection(probing, module);
	probing->requests.is_sequel = true;
	compiler_reset(&probing->requests.compiler);
	vec_for_each(clause, &probing->script.clauses) {
		vec_for_each(spec, &(*clause)->specs.list) {
			const struct match *match =
				provider_is_inner(spec->provider) || !spec_is_glob(spec) ?
					NULL :
					selection_add(&probing->selection, spec, *clause);

			if (match && match->unsuited && !match->symbols.count)
				explain_unsuited(&probing->requests, *clause, match);
		}
	}
	finish_selection(probing);
	if (probing->selection.choices.count && !probing_submit(probing, NULL))
		note_late_surprises(&probing->selection);
	pthread_mutex_unlock(&probing->lock);
}
