// SPDX-License-Identifier: GPL-2.0
#include "arm/explain.h"
#include "arm/nearest.h"
#include "kernel/refusal.h"
#include "lang/words.h"
#include "view/words.h"

#define MAX_EXPLAINED 8

static char *label_of(const struct symbol *symbol)
{
	struct text label = {};

	text_add_label(&label, symbol->object->name, symbol->name, strlen(symbol->name),
		       symbol->nth);
	text_string(&label);
	return label.data;
}

static void add_nearest(struct text *text, const struct choice *choice)
{
	if (!choice->before && !choice->after) {
		text_addf(text, "; none within %d bytes of it can be probed", NEAREST_REACH);
		return;
	}
	text_addf(text, "; the nearest that can be probed %s ",
		  choice->before && choice->after ? "are" : "is");
	if (choice->before)
		text_add_offset(text, choice->before);
	if (choice->before && choice->after)
		text_add(text, " and ");
	if (choice->after)
		text_add_offset(text, choice->after);
}

static void explain(const struct choice *choice, bool fatal)
{
	char *label = label_of(choice->symbol);
	struct text text = {};

	if (choice->refused_point == FBTRACE_RETURN)
		text_add(&text, "the return of ");
	else if (choice->key.provider == FBTRACE_PROVIDER_BRANCH)
		text_add(&text, "the branches of ");
	text_add(&text, label);
	if (choice->key.provider == FBTRACE_PROVIDER_INSTRUCTION)
		text_add_offset(&text, choice->key.offset);
	text_addf(&text, ": %s", refusal_text(choice->refusal));
	if (choice->searched)
		add_nearest(&text, choice);

	if (fatal)
		fail("cannot probe %s", text_string(&text));
	else
		note("skipped %s", text_string(&text));
	text_free(&text);
	free(label);
}

int explain_refusals(struct device *device, const struct selection *selection,
		     const struct match *match)
{
	size_t refused = 0, accepted = 0;

	find_nearest_instructions(device, selection);
	vec_for_each(symbol, &match->symbols) {
		const struct choice *choice = selection_choice(selection, match->spec, *symbol);

		accepted += choice->points && !choice->refusal;
	}
	vec_for_each(symbol, &match->symbols) {
		const struct choice *choice = selection_choice(selection, match->spec, *symbol);

		if (!choice->refusal || choice->symbol != *symbol ||
		    (accepted && choice->flags & FBTRACE_PROBE_OPTIONAL))
			continue;
		if (refused++ < MAX_EXPLAINED)
			explain(choice, true);
	}
	if (refused > MAX_EXPLAINED)
		fail("nor %zu more; see \"fbtrace list --refused '%s'\"", refused - MAX_EXPLAINED,
		     match->spec->text);
	return -1;
}

static void note_named(const struct selection *selection, const struct match *match)
{
	struct text names = {};
	size_t count = 0;
	bool has_clone = false;

	vec_for_each(symbol, &match->symbols) {
		const struct choice *choice = selection_choice(selection, match->spec, *symbol);
		char *label;

		if (choice->refusal)
			explain(choice, false);
		if (choice->refusal || !choice->points)
			continue;
		label = label_of(*symbol);
		text_addf(&names, "%s%s", count++ ? ", " : "", label);
		has_clone |= strcmp((*symbol)->name, match->spec->function) != 0;
		free(label);
	}
	if (has_clone)
		note("%s is probed as %s; a clone's arguments may differ from the source, so its registers are shown raw",
		     match->spec->function, text_string(&names));
	else if (match->symbols.count > 1)
		note("%s names %zu functions; probing %s", match->spec->function,
		     match->symbols.count, text_string(&names));
	text_free(&names);
}

static void note_skipped(const struct selection *selection)
{
	size_t counts[FBTRACE_REFUSALS] = {}, total = 0;
	const char *separator = "";
	struct text reasons = {};

	vec_for_each(choice, &selection->choices) {
		if ((*choice)->refusal && !(*choice)->named) {
			counts[(*choice)->refusal % FBTRACE_REFUSALS]++;
			total++;
		}
	}
	for (enum fbtrace_refusal refusal = 0; refusal < FBTRACE_REFUSALS; refusal++) {
		if (counts[refusal]) {
			text_addf(&reasons, "%s%zu %s", separator, counts[refusal],
				  refusal_name(refusal));
			separator = ", ";
		}
	}
	if (total)
		note("skipped %zu function%s (%s); 'fbtrace list --refused' says why", total,
		     plural(total), text_string(&reasons));
	text_free(&reasons);
}

static void note_waiting(const struct selection *selection)
{
	const struct object *last = NULL;

	vec_for_each(choice, &selection->choices) {
		const struct object *object = (*choice)->symbol->object;

		if (!object->loaded && object != last && (*choice)->points) {
			note("%s is not loaded; its probes wait for it", object->name);
			last = object;
		}
	}
}

/* Their names promise every hit of a tracepoint. */
static void warn_if_mostly_bypassed(const char *name)
{
	static const struct {
		const char *prefix, *when;
	} kinds[] = {
		{ "__traceiter_", "only while its tracepoint has two or more listeners" },
		{ "__probestub_", "only while a tracepoint probe of tracefs is on it" },
		{ "trace_event_raw_event_", "only while tracefs has the event enabled" },
		{ "perf_trace_", "only while perf has the event open" },
		{ "__bpf_trace_", "only while a BPF program is attached to its tracepoint" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (starts_with(name, kinds[i].prefix))
			warning("%s is no tracepoint, and may stay silent: the kernel calls it %s; probe tracepoint:NAME",
				name, kinds[i].when);
	}
}

static void note_unsuited(const struct match *match)
{
	if (match->nr_unsuited && match->symbols.count)
		note("skipped %zu function%s of '%s' that the clause does not fit, such as %s",
		     match->nr_unsuited, plural(match->nr_unsuited), match->spec->text,
		     match->unsuited->name);
}

void note_surprises(const struct selection *selection)
{
	vec_for_each(match, &selection->matches) {
		if (!is_glob(match->spec->function) && provider_has_code(match->spec->provider))
			note_named(selection, match);
		warn_if_mostly_bypassed(match->spec->function);
		note_unsuited(match);
	}
	note_skipped(selection);
	note_waiting(selection);
}

void note_late_surprises(const struct selection *selection)
{
	vec_for_each(match, &selection->matches)
		note_unsuited(match);
}
