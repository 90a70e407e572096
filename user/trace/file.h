/* SPDX-License-Identifier: GPL-2.0 */
/* Opening a trace: one pass that loads the descriptions and finds each lane's chunks. */
#ifndef TRACE_FILE_H
#define TRACE_FILE_H

#include <sys/types.h>
#include <zstd.h>

#include "trace/catalog.h"
#include "trace/clock.h"
#include "trace/event_types.h"
#include "trace/names.h"
#include "trace/outputs.h"

#define MAX_DAMAGE_REPORTS 10

#define OUTGROWN_ROWS "its aggregations; some rows were left out"
#define OUTGROWN_HELD "the entries of its slow calls; those show as lone returns"
#define OUTGROWN_CALLS "its tasks and open calls; some calls were left open"

struct info_item {
	char *key;
	char *value;
};

struct trace_lane {
	u32 cpu;
	enum fbtrace_lane index;
	VEC(off_t) chunks; /* in a live trace, the addresses of copies that are yet to be read */
};

/* What a thread needs to read payloads. */
struct unpacker {
	ZSTD_DCtx *zstd;
	struct text stored;
};

struct trace {
	const char *name;
	int fd; /* negative in a live trace */
	off_t size;
	u32 version;

	VEC(struct info_item) info;
	struct catalog catalog;
	struct clock clock;
	VEC(struct trace_lane) lanes;
	u32 longest_events; /* the raw size of a chunk */
	struct map lane_numbers;
	struct map outputs; /* by number */
	struct map event_types; /* by id */
	struct names names;
	struct text rows,
		next_rows; /* the latest whole snapshot of the aggregations, and one to come */
	u32 snapshot;
	struct map prints; /* by number */
	u64 settled; /* every event up to this clock reading is there; 0 if not known */
	size_t descriptions; /* bytes */
	size_t decoded; /* the memory that they take, less the catalog's */

	size_t damage; /* places that could not be read; each is reported when found */
	const char *outgrown; /* what did not all fit the room, or NULL */
	bool failed; /* to be read in full, for a reason that has been given */
	bool complete; /* the recorder finished it */
	bool met_a_task, kept_a_task; /* in any walk that had the filter */

	/* These are the opener's to set. */
	bool shows_progress;
	const struct filter *filter; /* for every walk; NULL keeps all */

	struct unpacker unpacker;
};

/* "-" is standard input. Returns NULL if there is no trace to be had. */
struct trace *trace_open(const char *path);
/* A trace that a writer feeds while it is being read. */
struct trace *trace_open_live(void);
void trace_feed(struct trace *trace, const struct chunk_head *head, const void *raw);
/* Fails if the trace was cut short or damaged, or outgrew its room. */
int trace_close(struct trace *trace);

/* The memory for its descriptions and rows. A walk, or adding up rows, gets as much again. */
size_t trace_room(const struct trace *trace);

/* The value of the last such item, or NULL. */
const char *trace_info(const struct trace *trace, const char *key);
/* The name of one of the counters that were recorded, or NULL past the last. */
const char *trace_counter(const struct trace *trace, unsigned int index);
/* Were context switches recorded, so that no time asleep means none? */
bool trace_has_switches(const struct trace *trace);

/* Adds the rows of a print to @rows. A live trace has them only once. */
void trace_read_print(struct trace *trace, u64 number, struct text *rows);

bool trace_read_head(const struct trace *trace, off_t offset, struct chunk_head *head);
bool trace_read_payload(struct trace *trace, off_t offset, const struct chunk_head *head,
			void *raw);
/* The same, for any thread. */
bool trace_unpack(const struct trace *trace, struct unpacker *unpacker, off_t offset,
		  const struct chunk_head *head, void *raw);
void unpacker_free(struct unpacker *unpacker);
void trace_damaged(struct trace *trace, off_t offset, const char *what);
/* Keeps a pass quiet about damage that a later one will report. The caller restores the count. */
size_t trace_begin_rehearsal(struct trace *trace);

#endif
