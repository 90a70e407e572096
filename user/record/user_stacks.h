/* SPDX-License-Identifier: GPL-2.0 */
/* Unwinding the samples that come with events, and keeping the rows whose keys needed that. */
#ifndef RECORD_USER_STACKS_H
#define RECORD_USER_STACKS_H

#include "process/user_symbols.h"
#include "record/row_table.h"
#include "trace/writer.h"

/* Set the first two and zero the rest. */
struct user_stacks {
	struct writer *writer;
	s64 time_offset; /* of the trace's clock from the kernel's */

	struct user_symbols *symbols; /* NULL until there is a script that needs them */
	struct map frames; /* of keys */
	struct row_table rows;
	u64 dropped; /* updates */
	struct text name;
};

/* Copies @fields, which may end in a sample, with frames in its place. Returns the words. */
size_t user_stacks_unwind(struct user_stacks *stacks, struct fields fields, u64 *to);
/* Adds the name that the place had at that time. Returns since when, in nanoseconds, or 0. */
u64 user_stacks_name(struct user_stacks *stacks, const struct place *place, u64 ticks,
		     struct text *name);

/* Takes a key, an update and a sample. */
void user_stacks_update(struct user_stacks *stacks, struct fields fields);
void user_stacks_free(struct user_stacks *stacks);

#endif
