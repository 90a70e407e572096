/* SPDX-License-Identifier: GPL-2.0 */
/* The state of the third pass. */
#ifndef LANG_GENERATOR_H
#define LANG_GENERATOR_H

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
	bool is_final; /* the probe is END, whose clauses all run even after an exit() */

	VEC(struct fbtrace_insn) code;
	bool needs_frame;
	unsigned int argument_words; /* that it reads */
	bool failed;

	const struct body *body;
	unsigned int old, given; /* the registers of the update in hand */
	bool has_action, has_locals;
};

void literals_free(struct literals *literals);

#endif
