/* SPDX-License-Identifier: GPL-2.0 */
/* Bringing a lane's records into memory. Another thread unpacks its next chunk meanwhile. */
#ifndef TRACE_LOADER_H
#define TRACE_LOADER_H

#include "trace/file.h"

#define FILE_CHANGED "the file changed while it was being read"

/* A chunk of events. All zeroes is a new one; its owner frees the words. */
struct load {
	off_t offset;
	struct chunk_head head;
	u64 *words;
	bool has_head, has_words;

	bool pending; /* while this is set, it is the thread's */
	struct load *next;
};

/* Returns false if the summary claims too many records. A malformed one shows when it is read. */
bool load_restore_deltas(struct load *load);
/* Reports nothing, so that damage is told of in the order of reading. */
void load_chunk(const struct trace *trace, struct unpacker *unpacker, struct load *load);

/*
 * Every lane is open at once, and thousands of whole chunks would take gigabytes. So a
 * lane keeps its share of the records, and unpacks again for more. All zeroes is a new one.
 */
struct window {
	size_t next_chunk;
	size_t at, count;
	size_t rest; /* the word of the chunk that follows the window, or 0 if none does */
	struct load load, ahead; /* the offset of the second is 0 unless it was asked for */
};

struct loader;

/* Loads the next chunk of lane @index. Starts *@loader once there is work for it. */
void window_fetch(struct window *window, struct trace *trace, size_t index, struct loader **loader);
/* Opens the window at word @first of the chunk that was just loaded. */
void window_keep(struct window *window, const struct trace *trace, size_t first);
void window_move(struct window *window, struct trace *trace);
/* What is still pending is left alone. */
void loader_stop(struct loader *loader);

#endif
