/* SPDX-License-Identifier: GPL-2.0 */
/* The third pass: from typed bodies to one program of <fbtrace/program.h>. */
#ifndef LANG_GENERATE_H
#define LANG_GENERATE_H

#include "base/map.h"
#include "lang/typed.h"

/* The strings of a script's programs, each stored once. All zeroes is none. */
struct literals {
	struct text bytes;
	struct map offsets;
};

/* Set the first part and zero the rest. After an error it runs on harmlessly. */
struct generator {
	const struct script *script;
	struct literals *literals;
	unsigned int string_size, key_size; /* at which strings are cut */
	bool at_return;

	VEC(struct fbtrace_insn) code;
	bool needs_frame;
	unsigned int argument_words; /* that it reads */
	bool failed;

	const struct body *body;
	bool has_action;
	bool does_more; /* than count under what the task decides */
	unsigned int counts;
};

/* Without a @typed, the event is just recorded. @is_last says that no other body follows. */
void generate_body(struct generator *gen, const struct typed_body *typed, bool new_calls_only,
		   bool is_last);
void generate_end(struct generator *gen);
/* See FBTRACE_PROGRAM_TALLIES. */
bool generated_tally(const struct generator *gen);
void literals_free(struct literals *literals);

/* screen.c: sets the program's screen, if the predicate starts with a test that one can make. */
void make_screen(struct fbtrace_program *program, const struct expr *predicate, bool at_return);

#endif
