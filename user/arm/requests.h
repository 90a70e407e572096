/* SPDX-License-Identifier: GPL-2.0 */
/* Putting a function's types and compiled clauses into the request for it. */
#ifndef ARM_REQUESTS_H
#define ARM_REQUESTS_H

#include "kernel/device.h"
#include "kernel/prototypes.h"
#include "kernel/shapes.h"
#include "lang/select.h"

struct requests {
	struct compiler compiler; /* with the string size and --slower-than */
	bool no_args, names;
	u32 table_size;
	const struct btf *
		own_btf; /* takes the place of the kernel's, for a script that has no use for that */

	struct prototypes prototypes;
	struct shapes shapes;
	struct world world;
	bool is_sequel; /* the script has been sent, and this is for a module that came later */
};

void requests_begin(struct requests *requests, struct script *script, struct symbols *symbols,
		    const struct device *device);
/* See compiler_declare and compiler_check_handler. */
int requests_declare(struct requests *requests);
int requests_check_handler(struct requests *requests, const struct clause *clause);
/* From --aggsize, or else from the script; or 0. */
u32 requests_table_size(const struct requests *requests);
bool clause_suits_symbol(void *requests, const struct use *use, const struct spec *spec,
			 const struct symbol *symbol);
int explain_unsuited(struct requests *requests, const struct clause *clause,
		     const struct match *match);
int request_choice(struct requests *requests, const struct choice *choice,
		   struct fbtrace_request *request);
/* @description must outlive the batch. */
void request_script(struct requests *requests, struct batch *batch, struct text *description);

#endif
