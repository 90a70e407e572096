// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "base/bits.h"
#include "binary/hooks.h"
#include "binary/sleds.h"
#include "lang/words.h"
#include "program/choosing.h"

/* The kernel's types have the numbers below it. */
#define TYPE_ID_BASE (1U << 30)

static void add_words(struct map *words, const char *text)
{
	while (*text) {
		size_t length = 0;

		while (isalnum((u8)text[length]) || text[length] == '_')
			length++;
		if (length)
			map_set_name(words, text, length, words);
		text += length ?: 1;
	}
}

/* To a selection, a binary is a kernel with no modules, and its USDT probes are tracepoints. */
static struct spec within_binary(const struct spec *spec)
{
	struct spec within = *spec;

	within.module = NULL;
	within.provider = spec->provider == FBTRACE_PROVIDER_USDT ? FBTRACE_PROVIDER_TRACEPOINT :
			  spec->is_user_branch			  ? FBTRACE_PROVIDER_BRANCH :
								    FBTRACE_PROVIDER_FUNCTION;
	return within;
}

void wants_begin(struct wants *wants)
{
	wants->types.id_base = TYPE_ID_BASE;
	wants->has_programs = wants->holds || wants->counts_levels;
	vec_for_each(clause, &wants->script->clauses) {
		vec_for_each(spec, &(*clause)->specs.list) {
			if (!provider_is_user(spec->provider))
				continue;
			*vec_add(&wants->specs) =
				(struct spec_state){ *clause, spec, within_binary(spec) };
			wants->counts_branches |= spec->is_user_branch;
			wants->has_programs |= (*clause)->body || (*clause)->is_root;
		}
	}
	vec_for_each(input, &wants->script->inputs)
		add_words(&wants->words, (*input)->text);
}

void wants_free(struct wants *wants)
{
	types_free(&wants->types);
	map_free(&wants->words);
	free(wants->specs.items);
}

static bool applies_to(const struct spec *spec, const char *path, bool is_executable, bool is_taken)
{
	if (spec->module)
		return spec_matches_object(spec, path, is_executable);
	/* The loader has its own copies of strlen() and the like, which no one means. */
	if (!is_executable && starts_with(basename(path), "ld-linux") && spec->function[0] != '_')
		return false;
	return is_executable ||
	       (!is_taken && (!is_glob(spec->function) || (spec->group && !is_glob(spec->group))));
}

struct text wants_for_file(const struct wants *wants, const char *path,
			   const struct text *in_executable)
{
	struct text applies = {};

	for (size_t i = 0; i < wants->specs.count; i++) {
		if (applies_to(wants->specs.items[i].spec, path, !in_executable,
			       in_executable && bits_test(in_executable, i)))
			bits_set(&applies, i);
	}
	return applies;
}

const struct signature *choosing_signature(struct choosing *choosing, const struct symbol *symbol)
{
	struct signature *signature = map_get(&choosing->signatures, (size_t)symbol->first_alias);

	if (signature)
		return signature;
	signature = xzalloc(sizeof(*signature));
	map_set(&choosing->signatures, (size_t)symbol->first_alias, signature);
	if (symbol_is_marker(symbol))
		signature->prototype =
			prototype_of_marker(&choosing->converter,
					    map_get(&choosing->marker_declarations, symbol->addr));
	else
		*signature = signature_of_function(&choosing->converter,
						   map_get(&choosing->declarations, symbol->addr));
	return signature;
}

static struct target target_of(struct choosing *choosing, const struct symbol *symbol, bool by_glob)
{
	return (struct target){
		.name = symbol->name,
		.btf = choosing->converter.btf,
		.prototype = choosing_signature(choosing, symbol)->prototype,
		.by_glob = by_glob,
		.provider = symbol_is_marker(symbol) ? FBTRACE_PROVIDER_USDT :
						       FBTRACE_PROVIDER_USER,
	};
}

static bool suits(void *data, const struct use *use, const struct spec *spec,
		  const struct symbol *symbol)
{
	struct choosing *choosing = data;
	struct target target;

	if (!use->clause->body)
		return true;
	target = target_of(choosing, symbol, !use->is_named);
	return clause_suits(&choosing->compiler, use, &target, false);
}

void choosing_explain(struct choosing *choosing, size_t spec, const struct match *match)
{
	const struct use use = use_of(choosing->wants->specs.items[spec].clause, match->spec);
	const struct target target = target_of(choosing, match->unsuited, !use.is_named);

	clause_suits(&choosing->compiler, &use, &target, true);
}

static struct selection new_selection(struct choosing *choosing)
{
	return (struct selection){ &choosing->names.functions,
				   .folds_all_parts = choosing->wants->counts_levels,
				   .by_provider = choosing->by_provider };
}

/* A compiler changes the parameters of a clone, and marks it with a suffix. */
static bool is_clone(const struct symbol *symbol)
{
	return strstr(symbol->name, ".isra") || strstr(symbol->name, ".constprop") ||
	       strstr(symbol->name, ".part") || strstr(symbol->name, ".specialized") ||
	       strstr(symbol->name, ".argprom");
}

static void declare(struct choosing *choosing, const struct symbol *symbol)
{
	struct map *all = symbol_is_marker(symbol) ? &choosing->marker_declarations :
						     &choosing->declarations;
	struct declaration *declaration;

	if (map_get(all, symbol->addr) || (!symbol_is_marker(symbol) && is_clone(symbol)))
		return;
	declaration = xzalloc(sizeof(*declaration));
	map_set(all, symbol->addr, declaration);
	if (symbol_is_marker(symbol))
		marker_declare(choosing->converter.btf, &choosing->markers.list.items[symbol->addr],
			       declaration);
}

/* XRay's events come with any calls of their file that are simply recorded. */
static void add_xray_events(const struct choosing *choosing, struct selection *selection)
{
	static const struct spec events = { .function = "*",
					    .points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT),
					    .provider = FBTRACE_PROVIDER_TRACEPOINT,
					    .group = XRAY_PROVIDER };
	static const struct clause just_record;
	bool any = false;

	vec_for_each(state, &choosing->wants->specs)
		any |= bits_test(&choosing->found, state - choosing->wants->specs.items) &&
		       state->within.provider == FBTRACE_PROVIDER_FUNCTION && !state->clause->body;
	if (!any || !choosing->binary->sleds.count)
		return;

	/* It is no spec of the user's, so nothing is said of its match. */
	free(selection_add(selection, &events, &just_record)->symbols.items);
	selection->matches.count--;
}

/* A first selection says whose types to read, as all must be there before any clause is checked. */
static bool read_types(struct choosing *choosing)
{
	const struct wants *wants = choosing->wants;
	struct selection trial = new_selection(choosing);
	struct debug_query query = { btf__new_empty(), &choosing->declarations };
	bool any;

	choosing->converter = (struct btf_converter){ query.btf, &choosing->wants->types, true };
	for (size_t i = 0; i < wants->specs.count; i++) {
		const struct spec_state *state = &wants->specs.items[i];

		if (!bits_test(&choosing->applies, i) ||
		    !selection_add(&trial, &state->within, state->clause)->symbols.count)
			continue;
		bits_set(&choosing->found, i);
		if (state->clause->body && !wants->is_quiet)
			query.words = &wants->words;
	}
	add_xray_events(choosing, &trial);
	vec_for_each(choice, &trial.choices) {
		if (!choice_counts(*choice))
			declare(choosing, (*choice)->symbol);
	}
	any = trial.choices.count;
	selection_free(&trial);
	if (choosing->declarations.count && !wants->wants_no_types)
		debug_info_read(choosing->binary, &query);
	map_for_each(entry, &choosing->declarations)
		declaration_prepare(query.btf, entry->value);
	return any;
}

static bool is_go(const struct binary *binary)
{
	vec_for_each(section, &binary->sections) {
		if (is_one_of(section->name, ".go.buildinfo .gopclntab .note.go.buildid"))
			return true;
	}
	return false;
}

/* Sets @with_mangled if a spec is in that form. A name with no symbol needs the survey first. */
static bool wants_unnamed(const struct choosing *choosing, bool *with_mangled)
{
	bool any = false;

	for (size_t i = 0; i < choosing->wants->specs.count; i++) {
		const struct spec *spec = choosing->wants->specs.items[i].spec;

		if (!bits_test(&choosing->applies, i) || spec->provider != FBTRACE_PROVIDER_USER)
			continue;
		*with_mangled |= starts_with(spec->function, "_Z") ||
				 starts_with(spec->function, "_R");
		any |= is_glob(spec->function) || starts_with(spec->function, "sub_");
	}
	return any;
}

struct choosing *choosing_begin(struct wants *wants, struct binary *binary, bool is_executable,
				struct text applies)
{
	struct choosing *choosing = xzalloc(sizeof(*choosing));
	bool with_mangled = false, any = false;
	struct pieces pieces;

	sleds_read(binary);
	pieces = pieces_find(binary);
	*choosing = (struct choosing){ wants, binary, is_executable, is_go(binary), applies };
	choosing->compiler = (struct compiler){ wants->script, wants->string_size, wants->holds,
						wants->is_quiet };
	if (wants_unnamed(choosing, &with_mangled) && !choosing->is_go)
		survey_begin(&choosing->survey, binary, pieces);
	if (applies.length) {
		choosing->markers = markers_read(binary);
		names_read(&choosing->names, binary,
			   choosing->survey.binary ? &choosing->survey.pieces : &pieces,
			   &choosing->markers, with_mangled);
		choosing->by_provider[FBTRACE_PROVIDER_TRACEPOINT] = choosing->names.markers;
		any = read_types(choosing);
	}
	if (!choosing->survey.binary) {
		if (!choosing->is_go && (any || binary_may_need_hooks(binary, &pieces)))
			survey_begin(&choosing->survey, binary, pieces);
		else
			free(pieces.list.items);
	}
	choosing->selection = new_selection(choosing);
	choosing->selection.suits = suits;
	choosing->selection.data = choosing;
	choosing->plan.survey = &choosing->survey;
	return choosing;
}

const struct match *choosing_add(struct choosing *choosing, size_t spec)
{
	struct spec_state *state = &choosing->wants->specs.items[spec];

	if (!bits_test(&choosing->found, spec))
		return NULL;
	state->has_matched = true;
	*vec_add(&choosing->match_specs) = spec;
	return selection_add(&choosing->selection, &state->within, state->clause);
}

static void exclude(struct choosing *choosing)
{
	vec_for_each(spec, &choosing->wants->exclusions->list) {
		const struct spec within = within_binary(spec);

		if (spec->module &&
		    !spec_matches_object(spec, choosing->binary->path, choosing->is_executable))
			continue;
		if (provider_is_user(spec->provider) || spec->provider == FBTRACE_PROVIDER_FUNCTION)
			selection_exclude(&choosing->selection, &within);
	}
}

static enum obstacle early_obstacle(const struct choosing *choosing, const struct symbol *symbol)
{
	if (choosing->is_go)
		return OBSTACLE_GO;
	if (symbol_is_marker(symbol))
		return OBSTACLE_NONE;
	return choosing->names.facts.items[symbol->order].obstacle	       ?:
		       piece_at(&choosing->survey.pieces, symbol->addr)->owner ? OBSTACLE_COLD :
										 OBSTACLE_NONE;
}

bool marker_is_of(const struct choosing *choosing, const struct marker *marker,
		  const struct symbol *symbol)
{
	const struct marker *first = &choosing->markers.list.items[symbol->addr];

	return !strcmp(marker->name, first->name) && !strcmp(marker->provider, first->provider);
}

static void wish_for_markers(struct choosing *choosing, const struct symbol *symbol)
{
	vec_for_each(marker, &choosing->markers.list) {
		struct piece *function =
			piece_function(piece_at(&choosing->survey.pieces, marker->addr));

		if (function && marker_is_of(choosing, marker, symbol))
			*vec_add(&plan_wish(&choosing->plan, function)->markers) =
				marker - choosing->markers.list.items;
	}
}

static int wish_for(struct choosing *choosing, struct choice *choice)
{
	struct compiled *compiled = xzalloc(sizeof(*compiled));
	const struct target target = target_of(choosing, choice->symbol, !choice->named);
	const struct piece *function =
		symbol_is_marker(choice->symbol) ?
			NULL :
			piece_at(&choosing->survey.pieces, choice->symbol->addr);
	struct wish *wish;
	u32 program;

	map_set(&choosing->compiled, (size_t)choice, compiled);
	if (choice_counts(choice)) {
		plan_wish(&choosing->plan, function)->counts = true;
		return 0;
	}
	/* Only its returns tell when a head can no longer call its part. */
	if (choice->flags & (FBTRACE_PROBE_HEAD | FBTRACE_PROBE_PART))
		choice->demand.silent_points = FBTRACE_BOTH_POINTS;
	if (function && function->is_shared && choice->points & FBTRACE_POINT_BIT(FBTRACE_RETURN))
		choice->demand.silent_points = FBTRACE_BOTH_POINTS;
	compiled->points = choice->points | choice->demand.silent_points;
	if (choosing->wants->has_programs &&
	    compile_function(&choosing->compiler, &target, &choice->demand, compiled))
		return -1;
	if (!function) {
		wish_for_markers(choosing, choice->symbol);
		return 0;
	}
	program = compiled->programs[FBTRACE_ENTRY];
	wish = plan_wish(&choosing->plan, function);
	wish->points = compiled->points;
	wish->needs_both = choice->flags & FBTRACE_PROBE_GRAPH ||
			   !(choice->points & FBTRACE_POINT_BIT(FBTRACE_ENTRY)) ||
			   (program && choosing->compiler.programs.items[program - 1].flags &
					       FBTRACE_PROGRAM_FRAME);
	return 0;
}

const struct wish *choice_wish(const struct choosing *choosing, const struct choice *choice)
{
	return symbol_is_marker(choice->symbol) || !map_get(&choosing->compiled, (size_t)choice) ?
		       NULL :
		       map_get(&choosing->plan.by_function, choice->symbol->addr);
}

static size_t count_markers(const struct choosing *choosing, const struct symbol *symbol,
			    bool planned)
{
	size_t count = 0;

	vec_for_each(marker, &choosing->markers.list)
		count += !planned && marker_is_of(choosing, marker, symbol);
	vec_for_each(spot, &choosing->plan.spots.list)
		count +=
			planned && spot->kind == SPOT_POINT &&
			marker_is_of(choosing, &choosing->markers.list.items[spot->number], symbol);
	return count;
}

unsigned int choice_points(const struct choosing *choosing, const struct choice *choice)
{
	const struct wish *wish = choice_wish(choosing, choice);

	if (symbol_is_marker(choice->symbol))
		return count_markers(choosing, choice->symbol, true) ? choice->points : 0;
	if (wish && choice_counts(choice))
		return wish->counts ? choice->points : 0;
	return wish ? wish->points : 0;
}

enum obstacle choice_obstacle(const struct choosing *choosing, const struct choice *choice)
{
	const struct symbol *symbol = choice->symbol;
	const struct wish *wish = choice_wish(choosing, choice);

	if (!choice->points)
		return OBSTACLE_NONE;
	if (wish)
		return choice_counts(choice) ? wish->obstacle_to_counts : wish->obstacle;
	return early_obstacle(choosing, symbol) ?:
		       symbol_is_marker(symbol) && count_markers(choosing, symbol, true) <
							   count_markers(choosing, symbol, false) ?
		       OBSTACLE_NO_ROOM :
		       OBSTACLE_NONE;
}

int choosing_finish(struct choosing *choosing)
{
	u64 *addrs = xzalloc((choosing->markers.list.count + 1) * sizeof(u64));
	int result = 0;

	if (choosing->selection.choices.count) {
		add_xray_events(choosing, &choosing->selection);
		exclude(choosing);
	}
	selection_settle(&choosing->selection);
	selection_sort(&choosing->selection);
	vec_for_each(choice, &choosing->selection.choices) {
		if (!result && (*choice)->points && !early_obstacle(choosing, (*choice)->symbol))
			result = wish_for(choosing, *choice);
	}
	vec_for_each(marker, &choosing->markers.list)
		addrs[marker - choosing->markers.list.items] = marker->addr;
	if (!result && choosing->survey.binary)
		plan_make(&choosing->plan, addrs);
	free(addrs);
	return result;
}

static void free_declarations(struct map *declarations)
{
	map_for_each(entry, declarations) {
		free(((struct declaration *)entry->value)->parameters.items);
		free(entry->value);
	}
	map_free(declarations);
}

static void free_values(struct map *map)
{
	map_for_each(entry, map)
		free(entry->value);
	map_free(map);
}

/* A script's variables may have types from the BTF, which so has to stay. */
void choosing_free(struct choosing *choosing)
{
	plan_free(&choosing->plan);
	compiler_reset(&choosing->compiler);
	free_values(&choosing->compiled);
	free_values(&choosing->signatures);
	free_declarations(&choosing->declarations);
	free_declarations(&choosing->marker_declarations);
	btf_dump__free(choosing->converter.dump);
	map_free(&choosing->converter.converted);
	text_free(&choosing->converter.name);
	if (!choosing->wants->has_programs)
		btf__free(choosing->converter.btf);
	selection_free(&choosing->selection);
	free(choosing->match_specs.items);
	binary_names_free(&choosing->names);
	free(choosing->markers.list.items);
	survey_free(&choosing->survey);
	text_free(&choosing->applies);
	text_free(&choosing->found);
	binary_close(choosing->binary);
	free(choosing);
}
