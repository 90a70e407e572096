// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "base/bits.h"
#include "binary/hooks.h"
#include "lang/words.h"
#include "program/patchings.h"

#define MAX_EXPLAINED 5
/* A program that calls none of these runs only what it starts with. */
#define LAUNCHERS \
	"dlopen dlmopen execl execle execlp execv execve execveat execvp execvpe fexecve popen posix_spawn posix_spawnp syscall system"

/* A file that is rebuilt often gets the inode that it had. */
static char *key_of(int fd, const char *path, bool is_executable, const struct text *applies)
{
	struct stat status = {};
	struct text key = {};

	fstat(fd, &status);
	text_addf(&key, "%lx %lx %lx %lx.%lx %d %s ", status.st_dev, status.st_ino, status.st_size,
		  status.st_mtim.tv_sec, status.st_mtim.tv_nsec, is_executable, basename(path));
	text_add_build_id(&key, (const u8 *)applies->data, applies->length);
	text_string(&key);
	return key.data;
}

static struct patching *add_patching(struct patchings *patchings, char *key, const char *path)
{
	struct patching *patching = xzalloc(sizeof(*patching));

	patching->number = patchings->all.count;
	patching->path = xstrdup(path);
	*vec_add(&patchings->all) = patching;
	*vec_add(&patchings->keys) = key;
	map_set_name(&patchings->by_key, key, strlen(key), patching);
	return patching;
}

static bool may_launch(const struct binary *binary)
{
	map_for_each(entry, &binary->imports) {
		if (is_one_of(entry->name, LAUNCHERS))
			return true;
	}
	return !binary->imports.count;
}

int patchings_add_early(struct patchings *patchings, int fd, const char *path, const char *root,
			bool is_executable)
{
	struct text applies =
		wants_for_file(&patchings->wants, path,
			       is_executable ? NULL : &patchings->early.items->choosing->found);
	char *key = key_of(fd, path, is_executable, &applies);
	const char *why;
	struct binary *binary = binary_open(fd, path, root, &why);
	struct choosing *choosing;

	if (!binary) {
		free(key);
		text_free(&applies);
		return is_executable ? fail("cannot %s %s: %s",
					    patchings->only_lists ? "read" : "trace", path, why) :
				       0;
	}
	patchings->may_meet_more |= is_executable && may_launch(binary);
	choosing = choosing_begin(&patchings->wants, binary, is_executable, applies);
	*vec_add(&patchings->early) = (struct early_file){ choosing, key };
	if (is_executable && choosing->is_go && !patchings->only_lists)
		return fail("cannot trace %s: %s", path, obstacle_text(OBSTACLE_GO));
	return 0;
}

const struct btf *patchings_early_btf(const struct patchings *patchings)
{
	return patchings->early.count ? patchings->early.items->choosing->converter.btf : NULL;
}

static int explain_no_function(const struct patchings *patchings, const struct spec *spec)
{
	struct suggestions near = { .typed = spec->function };
	const struct choosing *first = NULL;
	bool is_usdt = spec->provider == FBTRACE_PROVIDER_USDT;
	struct text hint = {};

	vec_for_each(file, &patchings->early) {
		if (!first &&
		    (!spec->module || spec_matches_object(spec, file->choosing->binary->path,
							  file->choosing->is_executable)))
			first = file->choosing;
	}
	if (!first)
		return fail("'%s': the program has no file of that name", spec->text);
	vec_for_each(object,
		     &(is_usdt ? &first->names.markers : &first->names.functions)->objects) {
		vec_for_each(symbol, &(*object)->symbols)
			suggest_consider(&near, is_usdt ? name_in_group((*symbol)->name) :
							  (*symbol)->name);
	}
	if (near.count && !is_glob(spec->function))
		fail("'%s' matches nothing in %s%s", spec->text, first->binary->name,
		     did_you_mean(&hint, &near));
	else
		fail("'%s' matches nothing in %s%s; it may be inlined or stripped, and \"fbtrace list '%s:%s:*%s'\" shows what there is",
		     spec->text, first->binary->name,
		     is_glob(spec->function) || spec->module ? "" : " or its libraries",
		     is_usdt ? "usdt" : "user", first->binary->path, is_usdt ? ":*" : "");
	text_free(&hint);
	return -1;
}

/* Later clauses may use the variables that this one is to assign, wherever it turns out to run. */
static void declare_variables(const struct patchings *patchings, const struct spec_state *state)
{
	struct choosing *first = patchings->early.items->choosing;
	const struct target target = { state->spec->function, first->converter.btf,
				       .provider = state->spec->provider };
	const struct use use = use_of(state->clause, state->spec);

	clause_suits(&first->compiler, &use, &target, false);
}

int patchings_select(struct patchings *patchings, const struct spec *spec)
{
	struct choosing *unsuited = NULL;
	struct match first_unsuited = {};
	bool any = false;
	size_t index = 0;

	while (patchings->wants.specs.items[index].spec != spec)
		index++;
	vec_for_each(file, &patchings->early) {
		const struct match *match = choosing_add(file->choosing, index);

		any |= match && match->symbols.count;
		if (match && match->unsuited && !first_unsuited.unsuited) {
			unsuited = file->choosing;
			first_unsuited = *match;
		}
	}
	if (any)
		return 0;
	if (first_unsuited.unsuited) {
		choosing_explain(unsuited, index, &first_unsuited);
		return -1;
	}
	/* Any library may load another. */
	if (patchings->only_lists ||
	    (!patchings->may_meet_more && (!spec->module || !strcmp(spec->module, "a.out"))))
		return explain_no_function(patchings, spec);
	declare_variables(patchings, &patchings->wants.specs.items[index]);
	return 0;
}

static void explain_refusal(const struct choosing *choosing, const struct choice *choice,
			    void (*say)(const char *format, ...))
{
	enum obstacle obstacle = choice_obstacle(choosing, choice);

	say("%s %s in %s: %s",
	    !symbol_is_marker(choice->symbol) &&
			    choosing->names.facts.items[choice->symbol->order].is_variant ?
		    "cannot probe the variant that some CPUs get of" :
	    !choice_points(choosing, choice) ? "cannot probe" :
	    symbol_is_marker(choice->symbol) ? "cannot probe every site of" :
					       "cannot probe the returns of",
	    choice->symbol->name, choosing->binary->name, obstacle_text(obstacle));
}

/* Those that were named get a line each, and a glob's are counted. */
static void note_refusals(struct patchings *patchings, const struct choosing *choosing)
{
	size_t explained = 0, refused = 0;

	for (size_t i = 0; i < choosing->selection.matches.count; i++) {
		const struct match *match = &choosing->selection.matches.items[i];

		vec_for_each(symbol, &match->symbols) {
			const struct choice *choice =
				selection_choice(&choosing->selection, match->spec, *symbol);

			patchings->wants.specs.items[choosing->match_specs.items[i]].is_armed |=
				!choice->points ||
				choice_points(choosing, choice) & match->spec->points;
		}
	}
	vec_for_each(choice, &choosing->selection.choices) {
		enum obstacle obstacle = choice_obstacle(choosing, *choice);

		if (obstacle && (*choice)->named && explained++ < MAX_EXPLAINED)
			explain_refusal(choosing, *choice, warning);
		else
			refused += obstacle && obstacle != OBSTACLE_NOT_CALLED;
	}
	if (refused && !patchings->wants.is_quiet && !patchings->wants.script->options.quiet)
		note("%zu of %zu functions of %s cannot be probed in full; \"fbtrace list --refused 'user:%s:*'\" says why",
		     refused, choosing->selection.choices.count, choosing->binary->name,
		     choosing->binary->path);
}

/* Frees the choosing. */
static int finish(struct patchings *patchings, struct patching *patching, struct choosing *choosing)
{
	int result =
		choosing_finish(choosing) ?:
			patching_make(patching, choosing, patchings->arena, &patchings->probes);

	patching->blindness_without |=
		result && choosing->survey.binary && !patching->segments.count ? BLIND_TO_THREADS :
										 0;
	if (result)
		patching->why_not = "its probes could not be made";
	else
		note_refusals(patchings, choosing);
	patchings->has_compiled |= choosing->compiler.programs.count;
	choosing_free(choosing);
	return result;
}

int patchings_arm(struct patchings *patchings)
{
	int result = 0;

	vec_for_each(file, &patchings->early)
		result |= finish(patchings,
				 add_patching(patchings, file->key, file->choosing->binary->path),
				 file->choosing);
	patchings->early.count = 0;
	vec_for_each(state, &patchings->wants.specs) {
		if (!result && state->has_matched && !state->is_armed && !patchings->may_meet_more)
			result = fail("nothing that '%s' matches can be probed", state->spec->text);
	}
	return result;
}

const struct patching *patchings_get(struct patchings *patchings, int fd, const char *path,
				     const char *root, const struct patching *executable)
{
	struct text applies =
		wants_for_file(&patchings->wants, path, executable ? &executable->found : NULL);
	char *key = key_of(fd, path, !executable, &applies);
	struct patching *patching = map_get_name(&patchings->by_key, key, strlen(key));
	struct choosing *choosing;
	struct binary *binary;

	if (patching || patchings->is_closed) {
		free(key);
		text_free(&applies);
		close(fd);
		return patching;
	}
	patching = add_patching(patchings, key, path);
	binary = binary_open(fd, path, root, &patching->why_not);
	if (!binary) {
		if (applies.length)
			warning("cannot trace %s: %s", path, patching->why_not);
		text_free(&applies);
		return patching;
	}
	choosing = choosing_begin(&patchings->wants, binary, !executable, applies);
	for (size_t i = 0; i < patchings->wants.specs.count; i++) {
		const struct match *match = choosing_add(choosing, i);

		if (match && !match->symbols.count && !is_glob(match->spec->function))
			choosing_explain(choosing, i, match);
	}
	finish(patchings, patching, choosing);
	return patching;
}

int patchings_check_matches(const struct patchings *patchings)
{
	int result = 0;

	vec_for_each(state, &patchings->wants.specs) {
		if (!state->is_armed)
			result = fail(
				state->has_matched ?
					"nothing that '%s' matched could be probed" :
					"'%s' matched nothing in any program or library that ran",
				state->spec->text);
	}
	return result;
}

void patchings_free(struct patchings *patchings)
{
	vec_for_each(file, &patchings->early) {
		choosing_free(file->choosing);
		free(file->key);
	}
	free(patchings->early.items);
	vec_for_each(patching, &patchings->all)
		patching_free(*patching);
	free(patchings->all.items);
	map_free(&patchings->by_key);
	vec_free_all(&patchings->keys);
	text_free(&patchings->probes);
	wants_free(&patchings->wants);
}
