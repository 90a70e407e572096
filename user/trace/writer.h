/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing a trace. Every chunk goes to the file as soon as it is complete, so
 * whatever stops the writer leaves a file that can be read up to there. After
 * the first failure, which is reported, every call does nothing.
 */
#ifndef TRACE_WRITER_H
#define TRACE_WRITER_H

#include <zstd.h>

#include "trace/file.h"
#include "trace/format.h"
#include "trace/lane.h"

struct totals {
	u64 events;
	u64 lost;
	u64 missed; /* returns that could not be caught */
	u64 open; /* slow calls that had not returned */
};

enum last_value {
	LAST_IS_PLAIN,
	LAST_IS_CALL_SITE,
	LAST_IS_DESTINATION
};

struct writer {
	int fd; /* negative if the trace is not kept */
	const char *name;
	bool failed;
	u64 bytes;
	struct totals totals;

	/* These may be set after writer_begin. */
	struct trace *live; /* is handed the descriptions as they are written */
	bool live_events; /* and the events */
	u32 nr_cpus;
	bool hurries; /* over events, which zstd then only frames and checksums */
	bool keeps; /* the descriptions, for the start of each later file */
	void (*on_fields)(void *data, struct fields fields, u64 ticks);
	/* For call sites, and where branches went, unless it has just been called for that one. */
	void (*on_place)(void *data, u32 site, struct place place, u64 ticks);
	/* Copies fields that end in a sample, with their user stacks unwound. Returns the words. */
	size_t (*unwind)(void *data, struct fields fields, u64 *to);
	void (*on_event_type)(void *data, u16 id); /* before the chunk of each typed event */
	void *data;
	/* Stays through all sources, and may change the fields. */
	void (*on_outputs)(void *data, struct fields fields, u64 ticks);
	void *outputs_data;

	ZSTD_CCtx *zstd;
	void *stored;
	struct packing *packing;
	VEC(u8) last_values; /* by site id */
	u64 named[16384]; /* by low bits; the kernel has thousands of busy call sites */
	struct map lanes;
	struct text kept;
	struct text info, probes, outputs, names;
	u32 snapshots;
	u64 room_for_rows; /* that a reader needs for the last of those */
	const struct types *types;
	size_t types_written;
};

void writer_begin(struct writer *writer, int fd, const char *name, const struct types *types);
void writer_info(struct writer *writer, const char *key, const char *value);
void writer_info_number(struct writer *writer, const char *key, u64 number);
void writer_probe(struct writer *writer, const struct probe *probe, const struct type *prototype);
/* @items are encoded types or probes. */
void writer_descriptions(struct writer *writer, enum chunk_type type, const struct text *items);
/* @items are encoded outputs, which take the numbers from @first. */
void writer_outputs(struct writer *writer, u32 first, struct cursor items);
void writer_event_type(struct writer *writer, const struct fbtrace_event_type *type);
void writer_name(struct writer *writer, const struct place *place, u64 since, const char *name);
/* Writes the descriptions that were given so far. */
void writer_flush(struct writer *writer);

void writer_clock(struct writer *writer, struct fbtrace_time pair);
void writer_chunk(struct writer *writer, enum chunk_type type, const void *summary,
		  size_t summary_size, const void *payload, size_t raw_size);
/* Has on_place called again for every place. */
void writer_forget_places(struct writer *writer);
/* records.c. Writes one chunk and returns its words: 0 if they start with a pad, or no record. */
size_t writer_records(struct writer *writer, u32 cpu, enum fbtrace_lane lane, const u64 *words,
		      size_t count);
/* The same, in as many chunks as it takes. The records are whole. */
void writer_all_records(struct writer *writer, u32 cpu, enum fbtrace_lane lane, const u64 *words,
			size_t count);
void writer_gap(struct writer *writer, u32 cpu, enum fbtrace_lane lane,
		const struct fbtrace_gap *gap);

void writer_round(struct writer *writer, u64 ticks);
/* A run of struct fbtrace_counts. */
void writer_counts(struct writer *writer, const u8 *counts, size_t size);
/* The rows from here on replace all earlier ones. */
void writer_begin_rows(struct writer *writer);
/* A run of struct fbtrace_row. */
void writer_rows(struct writer *writer, const u8 *rows, size_t size);
void writer_end_rows(struct writer *writer);
void writer_print(struct writer *writer, u32 number, const u8 *rows, size_t size);

/* Starts another trace, with the descriptions that were kept. */
void writer_begin_file(struct writer *writer, int fd, const char *name);
/* Marks the trace complete, and leaves the file open. */
int writer_end_file(struct writer *writer);
void writer_free(struct writer *writer);
/* Both of those. */
int writer_end(struct writer *writer);

#endif
