// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/terminal.h"
#include "cmd/list_programs.h"
#include "program/early.h"

static void list_function(struct listing *listing, struct choosing *choosing,
			  const struct symbol *symbol, const struct choice *choice)
{
	const struct naming_facts *facts =
		symbol_is_marker(symbol) ? NULL : &choosing->names.facts.items[symbol->order];
	enum obstacle obstacle = choice_obstacle(choosing, choice);
	unsigned int points = choice_points(choosing, choice);

	if (listing->refused ? !obstacle : !points)
		return;
	listing_add(listing,
		    &(struct listed){
			    facts ? FBTRACE_PROVIDER_USER : FBTRACE_PROVIDER_USDT,
			    choosing->binary->name, facts ? facts->name : symbol->name,
			    facts && facts->symbol ? facts->symbol : symbol->name, symbol->nth,
			    facts ? symbol->addr : choosing->markers.list.items[symbol->addr].addr,
			    listing->verbose ? choosing_signature(choosing, symbol)->prototype :
					       NULL,
			    points, obstacle ? obstacle_name(obstacle) : NULL,
			    obstacle_text(obstacle) });
}

/* An IFUNC has one line for all the code that it may choose. */
static void list_functions(struct listing *listing, struct choosing *choosing)
{
	struct map printed = {};
	VEC(char *) keys = {};

	vec_for_each(match, &choosing->selection.matches) {
		vec_for_each(symbol, &match->symbols) {
			const struct choice *choice =
				selection_choice(&choosing->selection, match->spec, *symbol);
			char *key = xasprintf("%s#%u %d", (*symbol)->name, (*symbol)->nth,
					      choice_obstacle(choosing, choice));

			*vec_add(&keys) = key;
			if (!map_add_name(&printed, key, strlen(key), key))
				list_function(listing, choosing, *symbol, choice);
		}
	}
	map_free(&printed);
	vec_free_all(&keys);
}

static void list_sites(struct listing *listing, const struct choosing *choosing)
{
	struct description description = {};
	struct stubs stubs = {};

	stubs_assemble(&stubs, &choosing->plan, (const u64[AGENT_TRAMPOLINES]){});
	vec_for_each(choice, &choosing->selection.choices) {
		if (choice_obstacle(choosing, *choice) && (*choice)->named)
			warning("%s cannot be probed in full: %s", (*choice)->symbol->name,
				obstacle_text(choice_obstacle(choosing, *choice)));
		for (enum fbtrace_point point = 0; point < FBTRACE_POINTS; point++) {
			if (!((*choice)->points & FBTRACE_POINT_BIT(point)) ||
			    !describe_choice(&description, choosing, *choice, point))
				continue;
			describe_patches(&description, &stubs);
			listing_add_sites(listing, &description.probe);
		}
	}
	description_free(&description);
	stubs_free(&stubs);
}

static bool is_among_early(const struct patchings *patchings, const struct spec *spec)
{
	vec_for_each(file, &patchings->early) {
		if (spec_matches_object(spec, file->choosing->binary->path, false))
			return true;
	}
	return false;
}

static int add_named_files(struct patchings *patchings)
{
	vec_for_each(state, &patchings->wants.specs) {
		const struct spec *spec = state->spec;
		char *path;
		int fd, result;

		if (!spec->module)
			return fail(
				"'%s': name the file, as in user:/usr/bin/git:'*'; or give --pid, or a command after --",
				spec->text);
		if (is_among_early(patchings, spec))
			continue;
		fd = open(spec->module, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (fd < 0)
			return fail("cannot read %s: %s", spec->module, strerror(errno));
		path = realpath(spec->module, NULL) ?: xstrdup(spec->module);
		/* It may have gone by the name of a link. */
		free(spec->module);
		((struct spec *)spec)->module = path;
		result = patchings_add_early(patchings, fd, path, "", true);
		if (result)
			return result;
	}
	return 0;
}

int list_programs(struct listing *listing)
{
	struct patchings patchings = { { &listing->probing.script, &listing->probing.exclusions,
					 .wants_no_types = !listing->verbose },
				       .only_lists = true };
	struct workload *workload = &listing->workload;
	int result;

	wants_begin(&patchings.wants);
	if (workload->processes.count)
		result = early_add_process(&patchings, (pid_t)workload->processes.items[0]);
	else if (workload->command)
		result = workload_check(workload) ?:
						    early_add_command(&patchings, workload->program);
	else
		result = add_named_files(&patchings);
	vec_for_each(state, &patchings.wants.specs)
		result = result ?: patchings_select(&patchings, state->spec);
	if (!result)
		output_begin();
	vec_for_each(file, &patchings.early) {
		if (result || !file->choosing->selection.choices.count ||
		    (result = choosing_finish(file->choosing)))
			continue;
		if (listing->sites)
			list_sites(listing, file->choosing);
		else
			list_functions(listing, file->choosing);
	}
	patchings_free(&patchings);
	free(workload->program);
	return result;
}
