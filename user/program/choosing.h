/* SPDX-License-Identifier: GPL-2.0 */
/* What a script's clauses mean in one binary: its functions, their types, and their programs. */
#ifndef PROGRAM_CHOOSING_H
#define PROGRAM_CHOOSING_H

#include "binary/plan.h"
#include "lang/select.h"
#include "program/names.h"
#include "program/signature.h"

/* What all the binaries of a recording share. Set the first part and zero the rest. */
struct wants {
	struct script *script;
	const struct specs *exclusions;
	unsigned int string_size;
	bool holds, is_quiet, no_args, counts_levels;
	bool wants_no_types;

	struct types types;
	struct map words; /* of the script */
	VEC(struct spec_state) specs; /* those of processes, in order */
	bool counts_branches;
	bool has_programs; /* or a graph or a limit, so that no event is just recorded */
};

struct spec_state {
	const struct clause *clause;
	const struct spec *spec;
	struct spec within; /* as a selection takes it, once the binary is chosen */
	bool has_matched, is_armed;
};

struct choosing {
	struct wants *wants;
	struct binary *binary;
	bool is_executable, is_go;
	struct text applies; /* a bit for each spec */
	struct text found; /* likewise, for those that name a function that it has */

	struct survey survey; /* has no binary unless anything is to be patched */
	struct markers markers;
	struct binary_names names;
	struct symbols by_provider[FBTRACE_PROVIDERS];
	struct selection selection;
	VEC(size_t) match_specs; /* for each of its matches */
	struct btf_converter converter;
	struct map declarations, marker_declarations, signatures; /* by address */
	struct compiler compiler;
	struct plan plan;
	struct map compiled; /* by choice */
};

void wants_begin(struct wants *wants);
void wants_free(struct wants *wants);
/*
 * Which specs apply to a file. @in_executable is what the process's executable has
 * found, or NULL if this is that.
 */
struct text wants_for_file(const struct wants *wants, const char *path,
			   const struct text *in_executable);

/* Takes the binary and @applies. */
struct choosing *choosing_begin(struct wants *wants, struct binary *binary, bool is_executable,
				struct text applies);
/* Takes the specs in order. Returns what it matched, or NULL if it does not apply. */
const struct match *choosing_add(struct choosing *choosing, size_t spec);
/* Says why the clause does not fit. */
void choosing_explain(struct choosing *choosing, size_t spec, const struct match *match);
/* Compiles, and plans the patches. */
int choosing_finish(struct choosing *choosing);
void choosing_free(struct choosing *choosing);

/* These three are for after that. The first may be NULL for a function that is refused. */
const struct wish *choice_wish(const struct choosing *choosing, const struct choice *choice);
unsigned int choice_points(const struct choosing *choosing, const struct choice *choice);
enum obstacle choice_obstacle(const struct choosing *choosing, const struct choice *choice);

const struct signature *choosing_signature(struct choosing *choosing, const struct symbol *symbol);

static inline bool symbol_is_marker(const struct symbol *symbol)
{
	return symbol->object->provider == FBTRACE_PROVIDER_USDT;
}

static inline bool choice_counts(const struct choice *choice)
{
	return choice->key.provider == FBTRACE_PROVIDER_BRANCH;
}

/* Is this site one of that USDT probe's? */
bool marker_is_of(const struct choosing *choosing, const struct marker *marker,
		  const struct symbol *symbol);

#endif
