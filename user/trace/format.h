/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of a trace file. docs/format.md is the specification. */
#ifndef TRACE_FORMAT_H
#define TRACE_FORMAT_H

#include <fbtrace/ioctl.h>

#include "base/base.h"

#define TRACE_MAGIC "\211FBT\r\n\032\n"
#define TRACE_VERSION 3

struct file_header {
	char magic[8];
	u32 version;
	u32 reserved;
};

/* The module's name completes the info key. It repeats if another build was loaded. */
#define BUILD_ID_KEY "build_id."
#define PATH_KEY "path." /* of a program or a library, by its name */
#define XRAY_IDS_KEY "xray_ids"

#define CHUNK_MAGIC 0x4b4843fbU /* 0xfb "CHK" */

enum chunk_type {
	CHUNK_INFO = 1,
	CHUNK_CLOCK,
	CHUNK_TYPES,
	CHUNK_PROBES,
	CHUNK_EVENTS,
	CHUNK_END,
	CHUNK_OUTPUTS,
	CHUNK_NAMES,
	CHUNK_ROWS,
	CHUNK_ROUND,
	CHUNK_EVENT_TYPES,
	CHUNK_COUNTS,
	CHUNK_PADDING,
	CHUNK_PRINT,
};

#define CHUNK_MAX_SUMMARY 256
#define CHUNK_MAX_RAW (4U << 20)
#define TRACE_MAX_CPUS 8192
/* Beside a CPU's lanes in the kernel: what the threads of traced processes did there. */
#define LANE_USER FBTRACE_LANES
#define TRACE_LANES (LANE_USER + 1)
/* In the key of a task that is a coroutine. No thread id has it. */
#define TASK_KEY_CONTEXT (1U << 31)

/*
 * zstd learns a workload anew in each chunk, so the longer the better. But a reader
 * holds one of each CPU, and they share this much.
 */
#define EVENT_CHUNKS_SIZE (32U << 20)
#define LEAST_EVENTS_LIMIT (256U << 10)

/* The most raw bytes in a chunk of events, among so many CPUs. */
static inline u32 events_limit(u32 nr_cpus)
{
	u32 share = EVENT_CHUNKS_SIZE / nr_cpus / sizeof(u64) * sizeof(u64);

	return share > CHUNK_MAX_RAW	  ? CHUNK_MAX_RAW :
	       share < LEAST_EVENTS_LIMIT ? LEAST_EVENTS_LIMIT :
					    share;
}

/* The summary follows as it is, and then the payload as one zstd frame. */
struct chunk_header {
	u32 magic;
	u32 checksum; /* of the rest of the header, and the summary */
	u16 type;
	u16 summary_size;
	u32 stored_size;
	u32 raw_size;
	u32 stored_crc; /* or 0, if the frame has a checksum of its own */
};

struct chunk_head {
	struct chunk_header header;
	u8 summary[CHUNK_MAX_SUMMARY];
};

/* The summary of CHUNK_CLOCK is a struct fbtrace_time: one moment, read off both clocks. */

/* The summary of CHUNK_EVENTS, with the state that makes it readable alone. */
struct events_summary {
	u32 cpu;
	u32 lane;
	u32 sequence; /* counts the lane's chunks from 0 */
	u32 events;
	u64 time;
	u64 last_time;
	struct fbtrace_task task;
	u32 records; /* whose deltas have their two low bytes in planes after the last; or 0 */
	u32 reserved;
};

static inline size_t planes_size(u32 records)
{
	return (2 * (size_t)records + 7) / 8 * sizeof(u64);
}

/* The words of a chunk of events that are records. */
static inline size_t count_words(const struct chunk_head *head)
{
	size_t planes = planes_size(((const struct events_summary *)head->summary)->records);

	return head->header.raw_size < planes ? 0 : (head->header.raw_size - planes) / sizeof(u64);
}

/*
 * A few packed bytes can stand for gigabytes, so a reader gives a file memory by its
 * size. A writer pads a file whose rows would need more.
 */
#define LEAST_ROOM (64UL << 20)
#define ROOM_PER_BYTE 64
#define GATHERED_ROW_SIZE 256 /* with its place in a table, and without its key */

/*
 * The summary of CHUNK_ROWS, where each snapshot replaces the one before. And of CHUNK_PRINT,
 * which has the rows that the printa() with this number showed.
 */
struct rows_summary {
	u32 snapshot;
};

/* The summary of CHUNK_ROUND: the file so far has every event up to this clock reading. */
struct round_summary {
	u64 ticks;
};

/* 32-bit FNV-1a. */
static inline u32 chunk_checksum(const struct chunk_head *head)
{
	size_t size = sizeof(head->header) + head->header.summary_size;
	u32 hash = 2166136261U;

	for (size_t i = offsetof(struct chunk_header, type); i < size; i++)
		hash = (hash ^ ((const u8 *)head)[i]) * 16777619U;
	return hash;
}

#endif
