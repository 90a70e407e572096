/* SPDX-License-Identifier: GPL-2.0 */
/* Who called each probed function, by the return address that its entry recorded. */
#ifndef VIEW_CALL_EDGES_H
#define VIEW_CALL_EDGES_H

#include "trace/calls.h"

#define MAX_CALL_EDGES 500000

struct call_edge {
	/* With no padding, since its bytes are the key. */
	struct call_ends {
		const struct function *callee;
		const struct function *tail_caller; /* if it is known to be a tail call */
		const struct name
			*name; /* of the return address, or of who jumped here from there */
		u64 addr;
	} ends;
	u64 calls;
	bool is_tail;
	const char
		*site; /* "vfs_read+0x9a", a tail caller's name, or an address; not yet escaped */
	size_t caller_length; /* of that, without the offset */
	char address[sizeof("0x0123456789abcdef")];
};

/* Set the trace and zero the rest. */
struct call_edges {
	struct trace *trace;
	VEC(struct call_edge *) list;
	struct map by_ends, by_text;
	u64 left_out, lost;
};

/* Takes any step. @around is the traced call that it is in, or NULL. */
void call_edges_count(struct call_edges *edges, const struct step *step,
		      const struct function *around);
/* Puts the most frequent first. */
void call_edges_end(struct call_edges *edges);
/* Both of those, in a walk of its own. */
void call_edges_gather(struct call_edges *edges);
void call_edges_free(struct call_edges *edges);

#endif
