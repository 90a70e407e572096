/* SPDX-License-Identifier: GPL-2.0 */
/* A trace's branch probes: each function's code, its branches, and how often they went which way. */
#ifndef TRACE_BRANCHES_H
#define TRACE_BRANCHES_H

#include "trace/cursor.h"
#include "trace/probe.h"

/* A place that an indirect branch of a process has led to. */
struct branch_target {
	u32 index; /* of the branch */
	s32 offset; /* from the branch's function, or INT32_MIN if it is too far */
	u64 count;
	char *name; /* as in "f+0x1a" */
};

struct branch_targets {
	VEC(struct branch_target) list;
};

struct branch {
	s32 offset;
	u8 length;
	u8 kind; /* enum fbtrace_inner_kind; a jump label is conditional, whatever its bytes are */
	u8 engine; /* none if it was not counted */
	u8 skip; /* and then why */
	u64 target; /* 0 if it is not fixed */
	struct fbtrace_count count;

	/* In a process. */
	char *destination; /* the name of a fixed target in another function, or NULL */
	struct branch_targets targets; /* the most frequent first */
};

/* The function, or the cold part that lies elsewhere. */
struct code_part {
	s32 offset;
	u32 size;
	u8 *bytes;
};

/* A function has another one for each time that its module was loaded. */
struct branch_probe {
	const struct function *function;
	u32 first_site;
	bool has_counts; /* a recorder that was killed has saved none */
	VEC(struct branch) branches; /* in the order of the parts */
	VEC(struct code_part) parts;
};

/* What follows the sites in a probe's item. */
void branch_probe_encode(const struct probe *probe, struct text *out);
/* The branches are there already, as far as the sites describe them. */
bool branch_probe_decode(struct branch_probe *probe, struct cursor *item);
/* Any number of these follow a probe's counts. */
void branch_target_encode(const struct branch_target *target, struct text *out);
bool branch_probe_decode_counts(struct branch_probe *probe, struct cursor *item);
void branch_probe_free(struct branch_probe *probe);

/* How often it went to a place that is not among its targets. */
u64 branch_count_elsewhere(const struct branch *branch);

#endif
