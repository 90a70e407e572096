/* SPDX-License-Identifier: GPL-2.0 */
/* Opening a trace: one pass that loads the descriptions and finds each lane's chunks. */
#ifndef TRACE_FILE_H
#define TRACE_FILE_H

#include <sys/types.h>
#include <zstd.h>

#include "trace/catalog.h"
#include "trace/clock.h"

struct info_item {
	char *key;
	char *value;
};

struct trace_lane {
	u32 cpu;
	enum fbtrace_lane index;
	VEC(off_t) chunks;
};

struct trace {
	const char *name;
	int fd;
	off_t size;
	u32 version;

	VEC(struct info_item) info;
	struct catalog catalog;
	struct clock clock;
	VEC(struct trace_lane) lanes;

	bool complete; /* the recorder finished it */
	size_t damage; /* places that could not be read; each is reported when found */

	ZSTD_DCtx *zstd;
	struct text stored;
};

/* "-" is standard input. Returns NULL if there is no trace to be had. */
struct trace *trace_open(const char *path);
/* Fails if the trace was cut short or damaged. */
int trace_close(struct trace *trace);

bool trace_read_head(struct trace *trace, off_t offset, struct chunk_head *head);
bool trace_read_payload(struct trace *trace, off_t offset, const struct chunk_head *head,
			void *raw);
void trace_damaged(struct trace *trace, off_t offset, const char *what);

#endif
