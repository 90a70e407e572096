/* SPDX-License-Identifier: GPL-2.0 */
/* From specs to the functions that they mean, each function once. */
#ifndef LANG_SELECT_H
#define LANG_SELECT_H

#include "lang/compile.h"
#include "trace/symbols.h"

/* With no padding, since its bytes are the key. */
struct choice_key {
	const struct symbol *function; /* its first alias */
	enum fbtrace_provider provider;
	s32 offset;
};

struct choice {
	struct choice_key key;
	const struct symbol *symbol; /* the alias to report it under */
	unsigned int points; /* 0 if it was excluded */
	unsigned int flags; /* FBTRACE_PROBE_* */
	bool named; /* by a spec with no glob */
	bool always_opens; /* as a root: some --graph names it with no predicate */
	u32 family;
	struct demand demand;

	/* The module's answer. */
	enum fbtrace_refusal refusal;
	enum fbtrace_point refused_point;
	unsigned int added;

	/* Near an instruction that was refused: offsets that would do, or 0. */
	bool searched;
	s32 before, after;
};

struct match {
	const struct spec *spec;
	VEC(const struct symbol *) symbols; /* aliases included */
	const struct symbol *unsuited; /* the first that the clause cannot run on */
	size_t nr_unsuited;
};

struct selection {
	const struct symbols *symbols;
	const struct object *only; /* if set, no other's functions are chosen */
	bool takes_waiting; /* a glob covers even the modules that are only installed */
	bool (*suits)(void *data, const struct use *use, const struct spec *spec,
		      const struct symbol *symbol);
	void *data;
	bool folds_all_parts; /* as when levels are counted */
	const struct symbols *by_provider; /* the names of those that have no code */

	VEC(struct match) matches;
	VEC(struct choice *) choices;
	struct map by_function; /* at the boundary */
	struct map inside;
};

/* A spec that matches nothing is added with no symbols. */
const struct match *selection_add(struct selection *selection, const struct spec *spec,
				  const struct clause *clause);
struct use use_of(const struct clause *clause, const struct spec *spec);
/* Returns false if the spec matches nothing that was chosen. */
bool selection_exclude(struct selection *selection, const struct spec *spec);
/* Once all is added and excluded, works out what roots and split functions need: settle.c. */
void selection_settle(struct selection *selection);
/* Puts the choices in order of address, which is the fastest to patch. */
void selection_sort(struct selection *selection);
void selection_free(struct selection *selection);

struct choice *selection_choice(const struct selection *selection, const struct spec *spec,
				const struct symbol *symbol);

/* Says why a spec matches nothing, and fails. */
int explain_no_match(const struct symbols *symbols, const struct spec *spec);

#endif
