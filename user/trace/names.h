/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the code addresses in a trace's stacks. */
#ifndef TRACE_NAMES_H
#define TRACE_NAMES_H

#include "base/map.h"
#include "trace/cursor.h"
#include "trace/fields.h"

/* The names of call sites that a tracer has replaced. The first is the call around this one. */
#define AFTER_TAIL_CALL "[tail call]"
#define AFTER_GRAPH_TRACER "[function_graph]"
#define UNKNOWN_TAIL_CALLER "[some tail call]"

#define IS_TAIL_CALLER 2
#define IS_MODULE 3 /* the name is that of the module which has the address */

/* With no padding, since its bytes are the key. */
struct place {
	u64 addr;
	u32 pid;
	u16 is_user;
	u16 is_return; /* so the name is that of the byte before */
};

/* The function that a call site's own callee left to by a tail call has a name for who did that. */
static inline struct place tail_caller_place(u64 call_site, u64 callee)
{
	return (struct place){ .addr = call_site, .pid = (u32)callee, .is_return = IS_TAIL_CALLER };
}

/* An exec, or a module's reload, gives an address a new name. */
struct name {
	struct place place;
	u64 since; /* in ticks */
	struct name *older;
	char text[];
};

struct names {
	struct map by_place;
};

/* The places in a stack, a user stack, or an integer that is an address of code. */
size_t field_count_places(const struct fbtrace_field *field);
struct place field_place(const struct fbtrace_field *field, size_t index);

void name_encode(const struct place *place, u64 since, const char *name, struct text *out);
bool names_decode(struct names *names, struct cursor *item);
/* The latest name; its older ones follow. */
const struct name *names_find(const struct names *names, const struct place *place);
void names_free(struct names *names);

#endif
