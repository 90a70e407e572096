/* SPDX-License-Identifier: GPL-2.0 */
/* The third pass: from typed bodies to one program of <fbtrace/program.h>. */
#ifndef LANG_GENERATE_H
#define LANG_GENERATE_H

#include "lang/generator.h"

/* Without a @typed, the event is just recorded. @is_last says that no other body follows. */
void generate_body(struct generator *gen, const struct typed_body *typed, bool new_calls_only,
		   bool is_last);
/* The bodies between these two run at each fault of those that follow. */
size_t generate_handler(struct generator *gen);
void generate_resume(struct generator *gen, size_t handler);
void generate_end(struct generator *gen);

#endif
