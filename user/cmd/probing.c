// SPDX-License-Identifier: GPL-2.0
#include "cmd/probing.h"
#include "kernel/modules.h"

/* How many of a spec's functions to try at first, in looking for one that can be probed. */
#define FIRST_TRIAL_SIZE 16

struct choices {
	VEC(struct choice *) list;
};

void probing_parse(struct specs *specs, const char *text)
{
	if (specs_parse(specs, text))
		exit(EXIT_USAGE);
}

int probing_open(struct probing *probing, bool standing)
{
	probing->prototypes.symbols = &probing->symbols;
	probing->selection.symbols = &probing->symbols;
	return device_open(&probing->device, standing) ?:
		       device_symbols(&probing->device, &probing->symbols);
}

void probing_close(struct probing *probing)
{
	device_close(&probing->device);
	selection_free(&probing->selection);
	prototypes_free(&probing->prototypes);
	symbols_free(&probing->symbols);
	specs_free(&probing->specs);
	specs_free(&probing->exclusions);
	specs_free(&probing->roots);
}

static int find_module(struct probing *probing, struct spec *spec)
{
	if (!spec->module || is_glob(spec->module) || !strcmp(spec->module, KERNEL_NAME) ||
	    module_read_symbols(&probing->symbols, spec->module))
		return 0;
	if (module_is_builtin(spec->module))
		return fail("%s is built into this kernel; leave out '%s:'", spec->module,
			    spec->module);
	if (symbols_named(&probing->symbols, spec->module))
		return fail(
			"'%s': '%s' is not a point, nor %s a module; the points are entry and return",
			spec->text, spec->function, spec->module);
	return fail("no module named %s is loaded or installed", spec->module);
}

/* Under a graph, a glob may be meant for a module that is yet to come. */
static bool is_watched(const struct probing *probing, const struct spec *spec)
{
	return probing->roots.list.count &&
	       (spec->module ? is_glob(spec->module) : is_glob(spec->function));
}

static int select_specs(struct probing *probing, struct specs *specs, unsigned int flags)
{
	int result = 0;

	vec_for_each(spec, &specs->list) {
		if (find_module(probing, spec))
			result = -1;
		else if (selection_add(&probing->selection, spec, flags)->symbols.count)
			continue;
		else if (!flags && is_watched(probing, spec))
			note("'%s' matches no function yet, but will cover modules that load",
			     spec->text);
		else
			result = explain_no_match(&probing->symbols, spec);
	}
	return result;
}

int probing_select(struct probing *probing)
{
	int result;

	vec_for_each(root, &probing->roots.list)
		root->points = FBTRACE_BOTH_POINTS;
	result = select_specs(probing, &probing->roots, FBTRACE_PROBE_GRAPH);
	if (select_specs(probing, &probing->specs, 0) || result)
		return -1;

	vec_for_each(spec, &probing->exclusions.list) {
		if (!selection_exclude(&probing->selection, spec) && !probing->roots.list.count)
			warning("-x '%s' excludes nothing", spec->text);
	}
	selection_sort(&probing->selection);
	return 0;
}

static void set_registers(const struct probing *probing, const struct type *prototype,
			  u8 *registers)
{
	registers[FBTRACE_ENTRY] = probing->no_args ? 0 :
						      prototype_registers(prototype, FBTRACE_ENTRY);
	registers[FBTRACE_RETURN] = prototype_registers(prototype, FBTRACE_RETURN);
}

/* Sends the choices that have points, and stores the answers in them. */
static int submit(struct probing *probing, struct choice **choices, size_t count,
		  struct probes *dry_run)
{
	const struct fbtrace_request *answer;
	struct batch batch = {};
	int result;

	for (size_t i = 0; i < count; i++) {
		const struct choice *choice = choices[i];
		struct fbtrace_request request = {
			.points = choice->points,
			.engine = probing->engine,
			.flags = choice->flags,
		};

		if (!choice->points)
			continue;
		if (!dry_run)
			set_registers(probing, prototype_of(&probing->prototypes, choice->symbol),
				      request.registers);
		batch_add(&batch, choice->symbol, request);
	}
	result = device_add(&probing->device, &batch, dry_run);

	answer = batch.requests.items;
	for (size_t i = 0; answer && i < count; i++) {
		if (!choices[i]->points)
			continue;
		choices[i]->refusal = answer->refusal;
		choices[i]->refused_point = answer->refused_point;
		choices[i]->added = answer++->added;
	}
	batch_free(&batch);
	return result;
}

static int submit_all(struct probing *probing, struct probes *dry_run)
{
	return submit(probing, probing->selection.choices.items, probing->selection.choices.count,
		      dry_run);
}

int probing_survey(struct probing *probing, struct probes *probes)
{
	return submit_all(probing, probes);
}

static struct choices choices_of(const struct selection *selection, const struct match *match)
{
	struct choices choices = {};

	vec_for_each(symbol, &match->symbols) {
		struct choice *choice = selection_choice(selection, *symbol);

		if (choice->points && choice->symbol == *symbol)
			*vec_add(&choices.list) = choice;
	}
	/* Another spec may have named the function by another of its names. */
	if (!choices.list.count && match->symbols.count) {
		struct choice *choice = selection_choice(selection, match->symbols.items[0]);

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
	free(unread.list.items);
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
			result = explain_refusals(&probing->selection, match);
		free(choices.list.items);
	}
	return any ? result : fail("-x leaves no function to probe");
}

static int watch(struct probing *probing, const struct spec *spec, bool exclude)
{
	struct fbtrace_watch rule = { .points = spec->points,
				      .engine = probing->engine,
				      .exclude = exclude };

	snprintf(rule.module, sizeof(rule.module), "%s", spec->module ?: "*");
	snprintf(rule.symbol, sizeof(rule.symbol), "%s", spec->function);
	set_registers(probing, NULL, rule.registers);
	if (device_watch(&probing->device, &rule))
		return -1;
	/* The same again for the function's clones. */
	snprintf(rule.symbol, sizeof(rule.symbol), "%s.*", spec->function);
	return device_watch(&probing->device, &rule);
}

static int watch_for_modules(struct probing *probing)
{
	bool any = false;

	vec_for_each(spec, &probing->specs.list) {
		if (is_watched(probing, spec) && watch(probing, spec, false))
			return -1;
		any |= is_watched(probing, spec);
	}
	vec_for_each(spec, &probing->exclusions.list) {
		if (any && watch(probing, spec, true))
			return -1;
	}
	return 0;
}

int probing_add(struct probing *probing, struct probes *dry_run)
{
	const struct selection *selection = &probing->selection;
	int result = mark_required(probing) ?: submit_all(probing, dry_run);

	if (result > 0) {
		vec_for_each(match, &selection->matches)
			explain_refusals(selection, match);
	}
	if (result)
		return -1;
	note_surprises(selection);
	return dry_run ? 0 : watch_for_modules(probing);
}
