// SPDX-License-Identifier: GPL-2.0
#include "lang/select.h"
#include "lang/suggest.h"
#include "lang/words.h"

static void consider(const struct selection *selection, struct match *match,
		     const struct symbol *symbol)
{
	const struct spec *spec = match->spec;

	if (symbol->object->is_replaced || (selection->only && symbol->object != selection->only) ||
	    !spec_matches_function(spec, symbol->name, symbol->nth))
		return;
	/* A module that is only installed counts where it is asked for by name. */
	if (symbol->waiting && (!spec->module || is_glob(spec->module)) &&
	    !(selection->takes_waiting && spec_is_glob(spec)))
		return;
	/* A cold part belongs to its function, unless the user insists and is told so. */
	if (!symbol_is_cold(symbol) || !strcmp(spec->function, symbol->name))
		*vec_add(&match->symbols) = symbol;
}

static struct match find_symbols(const struct selection *selection, const struct spec *spec)
{
	bool has_code = provider_has_code(spec->provider);
	const struct symbols *symbols = has_code ? selection->symbols :
						   &selection->by_provider[spec->provider];
	struct match match = { .spec = spec };

	if (has_code && !is_glob(spec->function)) {
		const struct symbol *symbol = symbols_named(symbols, spec->function);

		for (; symbol; symbol = symbol->namesake) {
			if (spec_matches_module(spec, symbol->object->name))
				consider(selection, &match, symbol);
		}
		return match;
	}
	vec_for_each(object, &symbols->objects) {
		if ((selection->only && *object != selection->only) ||
		    !spec_matches_module(spec, (*object)->name))
			continue;
		vec_for_each(symbol, &(*object)->symbols)
			consider(selection, &match, *symbol);
	}
	return match;
}

struct use use_of(const struct clause *clause, const struct spec *spec)
{
	return (struct use){ clause, spec->points, spec->is_bare, !is_glob(spec->function) };
}

/* A clause runs once at a point, however many of its specs lead there. */
static void add_use(struct uses *uses, struct use use)
{
	struct use *last = uses->list.count ? &uses->list.items[uses->list.count - 1] : NULL;

	if (!last || last->clause != use.clause) {
		*vec_add(&uses->list) = use;
		return;
	}
	if (use.points & FBTRACE_POINT_BIT(FBTRACE_RETURN))
		last->is_bare = use.is_bare && (last->is_bare || last->points != use.points);
	last->points |= use.points;
	last->is_named |= use.is_named;
}

static void add_root(struct choice *choice, struct use use)
{
	const struct body *body = use.clause->body;

	choice->points = FBTRACE_BOTH_POINTS;
	choice->flags |= FBTRACE_PROBE_GRAPH;
	if (body && body->actions.count)
		add_use(&choice->demand.uses, use);
	use.points = FBTRACE_POINT_BIT(FBTRACE_ENTRY);
	if (body && body->predicate)
		add_use(&choice->demand.conditions, use);
	else
		choice->always_opens = true;
}

struct choice *selection_choice(const struct selection *selection, const struct spec *spec,
				const struct symbol *symbol)
{
	const struct choice_key key = { symbol->first_alias, spec->provider, spec->offset };

	return provider_is_inner(spec->provider) ?
		       map_get_name(&selection->inside, (const char *)&key, sizeof(key)) :
		       map_get(&selection->by_function, (size_t)key.function);
}

static void add_choice(struct selection *selection, const struct spec *spec,
		       const struct symbol *symbol, const struct clause *clause)
{
	struct choice *choice = selection_choice(selection, spec, symbol);
	bool named = !is_glob(spec->function);

	if (!choice) {
		choice = xzalloc(sizeof(*choice));
		choice->symbol = symbol;
		choice->flags = FBTRACE_PROBE_OPTIONAL;
		choice->key =
			(struct choice_key){ symbol->first_alias, spec->provider, spec->offset };
		if (provider_is_inner(spec->provider))
			map_set_name(&selection->inside, (const char *)&choice->key,
				     sizeof(choice->key), choice);
		else
			map_set(&selection->by_function, (size_t)symbol->first_alias, choice);
		*vec_add(&selection->choices) = choice;
	}
	choice->points |= spec->points;
	if (clause->is_root)
		add_root(choice, use_of(clause, spec));
	else
		add_use(&choice->demand.uses, use_of(clause, spec));

	if (choice->named)
		return;
	if (named || symbol_rank(symbol) > symbol_rank(choice->symbol))
		choice->symbol = symbol;
	if (named && provider_has_code(spec->provider) && strcmp(spec->function, symbol->name) != 0)
		choice->flags |= FBTRACE_PROBE_PLAIN_NAME;
	choice->named = named;
}

const struct match *selection_add(struct selection *selection, const struct spec *spec,
				  const struct clause *clause)
{
	const struct use use = use_of(clause, spec);
	struct match *match = vec_add(&selection->matches);
	size_t kept = 0;

	*match = find_symbols(selection, spec);
	vec_for_each(symbol, &match->symbols) {
		if (selection->suits && !selection->suits(selection->data, &use, spec, *symbol)) {
			match->unsuited = match->unsuited ?: *symbol;
			match->nr_unsuited++;
			continue;
		}
		add_choice(selection, spec, *symbol, clause);
		match->symbols.items[kept++] = *symbol;
	}
	match->symbols.count = kept;
	return match;
}

bool selection_exclude(struct selection *selection, const struct spec *spec)
{
	struct match match = find_symbols(selection, spec);
	bool found = false;

	vec_for_each(symbol, &match.symbols) {
		struct choice *choice = selection_choice(selection, spec, *symbol);

		/* A graph cannot do without its root. */
		if (choice && !(choice->flags & FBTRACE_PROBE_GRAPH))
			choice->points &= ~spec->points;
		found |= choice != NULL;
	}
	free(match.symbols.items);

	/* A bare function means all of it. */
	map_for_each(entry, &selection->inside) {
		struct choice *choice = entry->value;

		if (spec->provider == FBTRACE_PROVIDER_FUNCTION &&
		    spec->points == FBTRACE_BOTH_POINTS &&
		    spec_matches_module(spec, choice->symbol->object->name) &&
		    spec_matches_function(spec, choice->symbol->name, choice->symbol->nth)) {
			choice->points = 0;
			found = true;
		}
	}
	return found;
}

/* Branches come last, as they make do with the bytes that the others leave. */
static u64 rank_of(const struct choice *choice)
{
	u64 within = choice->key.provider == FBTRACE_PROVIDER_BRANCH ?
			     2 :
			     provider_is_inner(choice->key.provider);

	return (u64)choice->key.function->order << 34 | within << 32 | (u32)choice->key.offset;
}

static int by_order(const void *a, const void *b)
{
	u64 x = rank_of(*(struct choice *const *)a), y = rank_of(*(struct choice *const *)b);

	return (x > y) - (x < y);
}

void selection_sort(struct selection *selection)
{
	vec_sort(&selection->choices, by_order);
}

void selection_free(struct selection *selection)
{
	vec_for_each(match, &selection->matches)
		free(match->symbols.items);
	vec_for_each(choice, &selection->choices) {
		free((*choice)->demand.uses.list.items);
		free((*choice)->demand.conditions.list.items);
		free(*choice);
	}
	free(selection->matches.items);
	free(selection->choices.items);
	map_free(&selection->by_function);
	map_free(&selection->inside);
}

static int explain_unknown(const struct symbols *symbols, const struct spec *spec)
{
	struct suggestions near = { .typed = spec->function };
	struct text names = {};
	size_t longer = 0;

	vec_for_each(object, &symbols->objects) {
		if (!spec_matches_module(spec, (*object)->name))
			continue;
		vec_for_each(symbol, &(*object)->symbols) {
			suggest_consider(&near, (*symbol)->name);
			longer += starts_with((*symbol)->name, spec->function);
		}
	}
	if (longer >= MAX_SUGGESTIONS)
		return fail("there is no function %s, unless it was inlined; try '%s*'",
			    spec->function, spec->function);
	if (!near.count)
		return fail(
			"%s has no symbol: it was inlined into its callers, is a macro, or is in a module that is not loaded; probe a caller, or write MODULE:%s",
			spec->function, spec->function);
	text_add_suggestions(&names, &near);
	fail("there is no function %s; did you mean %s?", spec->function, text_string(&names));
	text_free(&names);
	return -1;
}

/* For openat or sys_openat, as strace and the source spell it. */
static const struct symbol *system_call_handler(const struct symbols *symbols, const char *name)
{
	char *handler = xasprintf("__x64_%s%s", starts_with(name, "sys_") ? "" : "sys_", name);
	const struct symbol *symbol = symbols_named(symbols, handler);

	free(handler);
	return symbol;
}

static int explain_no_point(const struct symbols *symbols, const struct spec *spec)
{
	const char *provider = provider_name(spec->provider, "");
	struct suggestions near = { .typed = spec->function };
	struct text hint = {};

	vec_for_each(object, &symbols->objects) {
		vec_for_each(symbol, &(*object)->symbols)
			suggest_consider(&near, name_in_group((*symbol)->name));
	}
	if (near.count && !is_glob(spec->function))
		fail("'%s' matches no %s%s", spec->text, provider, did_you_mean(&hint, &near));
	else
		fail("'%s' matches no %s; \"fbtrace list '%s:*'\" shows them", spec->text, provider,
		     provider);
	text_free(&hint);
	return -1;
}

int explain_no_match(const struct symbols *symbols, const struct spec *spec)
{
	const char *name = spec->function;
	const struct symbol *elsewhere = symbols_named(symbols, name);
	const struct symbol *handler = system_call_handler(symbols, name);

	if (!provider_has_code(spec->provider))
		return explain_no_point(symbols, spec);
	if (is_glob(name))
		return fail("'%s' matches no function; 'fbtrace list' shows them", spec->text);
	if (starts_with(name, "__pfx_"))
		return fail("%s is the padding before a function, not code; probe %s", name,
			    name + strlen("__pfx_"));
	if (!elsewhere && handler)
		return fail("%s is a system call, not a function; probe syscall:%s, or %s", name,
			    handler->name + strlen("__x64_sys_"), handler->name);
	if (!elsewhere)
		return explain_unknown(symbols, spec);
	if (!spec_matches_module(spec, elsewhere->object->name))
		return fail("%s is in %s, not in %s", elsewhere->name, elsewhere->object->name,
			    spec->module);
	return fail("there is no %s; \"fbtrace list '%.*s*'\" shows the functions of that name",
		    spec->text, (int)plain_length(name), name);
}
