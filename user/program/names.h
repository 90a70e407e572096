/* SPDX-License-Identifier: GPL-2.0 */
/* The names by which a binary's functions and USDT probes are chosen. */
#ifndef PROGRAM_NAMES_H
#define PROGRAM_NAMES_H

#include "binary/pieces.h"
#include "binary/usdt.h"
#include "trace/symbols.h"

/* What is known of a symbol beyond its demangled name. */
struct naming_facts {
	const char *symbol; /* as the file has it; NULL if it has none there */
	const char *name; /* to show */
	enum obstacle obstacle;
	bool is_exported;
	bool is_variant; /* of an IFUNC */
};

struct binary_names {
	struct symbols functions;
	struct symbols markers; /* each has the number of its first site for an address */
	VEC(struct naming_facts) facts; /* by the order of a function's symbol */
	VEC(struct symbol *) ifuncs;
};

/*
 * A function with no symbol is named by its address, as sub_1a2b0, so the parts that
 * are no functions must have been told by now. @with_mangled adds each name as it is, too.
 */
void names_read(struct binary_names *names, const struct binary *binary,
		const struct pieces *pieces, const struct markers *markers, bool with_mangled);
void binary_names_free(struct binary_names *names);

#endif
