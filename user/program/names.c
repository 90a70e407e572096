// SPDX-License-Identifier: GPL-2.0
#include "base/demangle.h"
#include "binary/ifunc.h"
#include "program/names.h"

struct candidate {
	const struct label *label; /* or NULL */
	u64 addr;
	enum obstacle obstacle;
};

struct namer {
	const struct binary *binary;
	const struct pieces *pieces;
	VEC(struct candidate) candidates;
	struct map resolvers, named;
};

/* Exported names first, then "read" before "__read", and "read" before "read64". */
static size_t rank_of(const struct label *label)
{
	if (!label)
		return 0;
	return (size_t)(label->binding == STB_LOCAL) << 24 | (size_t)!label->is_ifunc << 23 |
	       (strspn(label->name, "_") & 7) << 20 | strnlen(label->name, 0xfffff);
}

static int by_address_and_rank(const void *a, const void *b)
{
	const struct candidate *x = a, *y = b;

	if (x->addr != y->addr)
		return x->addr < y->addr ? -1 : 1;
	if (rank_of(x->label) != rank_of(y->label))
		return rank_of(x->label) < rank_of(y->label) ? -1 : 1;
	return x->label ? strcmp(x->label->name, y->label->name) : 0;
}

static void add_candidate(struct namer *namer, const struct label *label, u64 addr)
{
	const struct piece *piece = piece_at(namer->pieces, addr);

	if (!piece)
		return;
	*vec_add(&namer->candidates) =
		(struct candidate){ label, addr,
				    piece->start != addr ? piece->obstacle ?: OBSTACLE_INSIDE :
				    piece->owner || label_is_cold(label) ? OBSTACLE_COLD :
									   OBSTACLE_NONE };
	map_set(&namer->named, addr, namer);
}

static void add_ifunc(struct namer *namer, const struct label *label)
{
	u64 addrs[MAX_CANDIDATES];
	size_t count = ifunc_candidates(namer->binary, namer->pieces, label->addr, addrs);

	map_set(&namer->resolvers, label->addr, namer);
	for (size_t i = 0; i < count; i++)
		add_candidate(namer, label, addrs[i]);
	if (!count)
		*vec_add(&namer->candidates) =
			(struct candidate){ label, label->addr, OBSTACLE_IFUNC };
}

static void find_candidates(struct namer *namer)
{
	vec_for_each(label, &namer->binary->labels) {
		if (label->is_ifunc)
			add_ifunc(namer, label);
	}
	vec_for_each(label, &namer->binary->labels) {
		if (label->is_function && !label->is_ifunc &&
		    !map_get(&namer->resolvers, label->addr))
			add_candidate(namer, label, label->addr);
	}
	vec_for_each(piece, &namer->pieces->list) {
		if (!piece->label && !piece->is_gap && !piece->owner &&
		    !map_get(&namer->named, piece->start))
			add_candidate(namer, NULL, piece->start);
	}
	vec_sort(&namer->candidates, by_address_and_rank);
}

static const char *add_symbol(struct binary_names *names, const struct candidate *candidate,
			      const char *name, const char *shown)
{
	const struct label *label = candidate->label;
	struct symbol *symbol = symbols_add(&names->functions, names->functions.objects.items[0],
					    name, candidate->addr, false);

	*vec_add(&names->facts) = (struct naming_facts){
		label ? label->name : NULL, shown ?: symbol->name, candidate->obstacle,
		label && label->binding != STB_LOCAL,
		label && label->is_ifunc && candidate->obstacle != OBSTACLE_IFUNC
	};
	if (label && label->is_ifunc)
		*vec_add(&names->ifuncs) = symbol;
	return symbol->name;
}

static void add_functions(struct binary_names *names, struct namer *namer, bool with_mangled)
{
	const struct candidate *last = NULL;
	struct text name = {};

	symbols_add_object(&names->functions, namer->binary->name, true);
	vec_for_each(candidate, &namer->candidates) {
		const char *shown;

		if (last && !by_address_and_rank(last, candidate))
			continue;
		last = candidate;
		name.length = 0;
		if (candidate->label)
			text_add_demangled(&name, candidate->label->name);
		else
			text_addf(&name, "sub_%llx", candidate->addr);
		name.length = name.length < FBTRACE_MAX_NAME ? name.length : FBTRACE_MAX_NAME - 1;
		shown = add_symbol(names, candidate, text_string(&name), NULL);
		if (with_mangled && candidate->label && strcmp(shown, candidate->label->name) != 0)
			add_symbol(names, candidate, candidate->label->name, shown);
	}
	/* The code that a resolver chooses among is one function to its callers. */
	vec_for_each(symbol, &names->ifuncs)
		(*symbol)->nth = 0;
	text_free(&name);
}

static void add_markers(struct binary_names *names, const struct binary *binary,
			const struct markers *markers)
{
	struct object *object;

	names->markers.provider = FBTRACE_PROVIDER_USDT;
	object = symbols_add_object(&names->markers, binary->name, true);
	vec_for_each(marker, &markers->list) {
		char *name = xasprintf("%.200s:%.200s", marker->provider, marker->name);

		if (!symbols_find(&names->markers, object, name, 0))
			symbols_add(&names->markers, object, name, marker - markers->list.items,
				    false);
		free(name);
	}
}

void names_read(struct binary_names *names, const struct binary *binary,
		const struct pieces *pieces, const struct markers *markers, bool with_mangled)
{
	struct namer namer = { binary, pieces };

	find_candidates(&namer);
	add_functions(names, &namer, with_mangled);
	add_markers(names, binary, markers);
	free(namer.candidates.items);
	map_free(&namer.resolvers);
	map_free(&namer.named);
}

void binary_names_free(struct binary_names *names)
{
	symbols_free(&names->functions);
	symbols_free(&names->markers);
	free(names->facts.items);
	free(names->ifuncs.items);
}
