/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A source is something that makes events, such as the kernel module. It describes
 * them to the trace's writer, and hands them over in rings that are its alone.
 *
 * The sources of one trace count time in the same ticks, share the recorder's types,
 * and must keep their site ids and their outputs' numbers apart.
 */
#ifndef RECORD_SOURCE_H
#define RECORD_SOURCE_H

#include "trace/writer.h"

struct event_source;

/* Is given a run of struct fbtrace_row. */
typedef void rows_fn(void *data, const u8 *rows, size_t size);

/*
 * In the order of a source's life. Those that return -1 have said why. The writer's
 * hooks are clear when @drain and @write_copy are called, and are theirs to set.
 */
struct event_source_ops {
	/* Gets the probes ready. Nothing has been opened or run yet. */
	int (*arm)(struct event_source *source);
	/* Comes once all sources have been armed, and so every clause has been checked. It may be NULL. */
	int (*settle)(struct event_source *source);
	/* Events pile up from here on. A source that fails to start is not stopped. */
	int (*start)(struct event_source *source);
	/* The trace has begun, and wants to know what is being recorded. */
	int (*attach)(struct event_source *source, struct writer *writer);

	/*
	 * Notes how far the rings have been written, and only then updates the status and
	 * writes the descriptions that are due. Returns 1 if there are new events.
	 */
	int (*look)(struct event_source *source);
	/* Writes what the last look found. After the stop, that includes all that is left. */
	int (*drain)(struct event_source *source);
	/* Writes the branch counts, as they are by now. It may be NULL. */
	int (*write_counts)(struct event_source *source);
	/* Names the keys of its aggregations, and hands over the rows. If it @takes them, they go. */
	int (*read_rows)(struct event_source *source, bool takes, rows_fn *take, void *data);

	/* In flight, these three take the place of @drain. The last two work after the stop too. */
	bool (*wants_snapshot)(struct event_source *source);
	/* Copies what the rings hold. @hold comes with the status of the last look. */
	int (*copy)(struct event_source *source, struct fbtrace_hold *hold);
	int (*write_copy)(struct event_source *source, u64 until);

	/* Leaves the final status. */
	int (*stop)(struct event_source *source);
	/* Comes once, however far the source has got. */
	void (*free)(struct event_source *source);
};

struct event_source {
	const struct event_source_ops *ops;

	/* The recorder's. */
	bool in_flight;
	u32 first_ring; /* the number of its first in the trace, by the start */

	/* The source's, from the start. */
	u32 nr_rings;
	int fd; /* polls readable when a look is due, and hangs up to end the recording; or -1 */
	struct fbtrace_status status;
	bool aggregates;
	bool has_failed; /* at something that it has told of, though the trace is whole */
	bool is_restless; /* it needs looks even while nothing polls */
};

#endif
