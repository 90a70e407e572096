/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The slow path's writer of records. The fast path's is in trampolines.S. */
#ifndef AGENT_WRITE_H
#define AGENT_WRITE_H

#include "agent/seat.h"
#include "core/lane.h"

/* When and where the agent has been entered. */
struct visit {
	struct thread *thread;
	struct level *level;
	const struct regs *regs;
	u64 time;
	struct workspace *workspace;
};

u32 read_cpu(void);
/* A record with fields is an AGENT_REC_RICH, or for a tag of no site an update. */
bool write_record(const struct visit *visit, const struct fbt_record *record);
/* The same for one that is no event, and so is not counted if it is lost. */
bool write_remark(const struct visit *visit, u32 tag, const void *data);
void count_lost(struct thread *thread, u64 time);

#endif
