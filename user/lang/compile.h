/* SPDX-License-Identifier: GPL-2.0 */
/* From clauses to the programs of one function after another. */
#ifndef LANG_COMPILE_H
#define LANG_COMPILE_H

#include "lang/check.h"
#include "lang/script.h"
#include "lang/generate.h"

#define DEFAULT_STRING_SIZE 256

/* A clause, and the points of the target that it runs at. */
struct use {
	const struct clause *clause;
	unsigned int points;
	bool is_bare; /* no spec that led here names a point */
	bool is_named; /* some spec that led here has no glob */
	bool new_calls_only; /* the target is a part, and the clause has run at its head */
};

struct uses {
	VEC(struct use) list;
};

/* All that a script wants of one function. */
struct demand {
	struct uses uses; /* these all suit it, and run in this order */
	struct uses
		conditions; /* if it is a root: one of their predicates must hold at its entry */
	unsigned int silent_points; /* are armed even if no use has them */
	bool folds; /* see FBTRACE_PROBE_FOLDS, which saves the uses their own tests */
};

/* Set the first part and zero the rest. */
struct compiler {
	struct script *script;
	unsigned int string_size; /* 0 unless the user chose one */
	bool holds; /* calls back, until they prove slow */
	bool is_quiet; /* since the user did not write the script */

	/* Equal programs are stored once. */
	VEC(struct fbtrace_insn) code;
	VEC(struct fbtrace_program) programs;
	struct literals literals;

	struct check_memory memory;
	struct map runs; /* their starts */
	struct map numbers; /* of the programs */
	struct map verdicts; /* of clause_suits */
	struct map functions; /* what compile_function gave */
	struct text key;
};

struct compiled {
	unsigned int points; /* to arm, which includes an entry that only keeps a frame */
	u32 programs[FBTRACE_POINTS]; /* counted from 1; 0 where the event is just recorded */
	u32 root_program;
};

/* Where strings are cut. */
unsigned int compiler_string_size(const struct compiler *compiler);

/* Comes first. @kernel has the types that the script's declarations may name. */
int compiler_declare(struct compiler *compiler, const struct target *kernel);
/*
 * Can the clause run at its points of this target? If not, as when it names an
 * argument that the function lacks, and @explain is set, says where and why.
 */
bool clause_suits(struct compiler *compiler, const struct use *use, const struct target *target,
		  bool explain);
/* The same for a clause of ERROR, which has no target of its own. */
int compiler_check_handler(struct compiler *compiler, const struct clause *clause,
			   const struct target *kernel);
/* Comes after all those, which settle the types of the variables. */
int compile_function(struct compiler *compiler, const struct target *target,
		     const struct demand *demand, struct compiled *compiled);
/* Forgets the programs, and leaves it ready for more. */
void compiler_reset(struct compiler *compiler);

#endif
