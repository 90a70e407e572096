/* SPDX-License-Identifier: GPL-2.0 */
/* Where in the source a probed instruction came from, if debug info is installed. */
#ifndef TRACE_LINE_TABLE_H
#define TRACE_LINE_TABLE_H

#include "trace/file.h"

/* The strings last until line_table_close(). They come from a file, so escape them. */
struct file_line {
	/* In the function itself: for inlined code, where it was called. */
	const char *file;
	unsigned int line;

	/* The innermost inlined function and the place in it, or NULL. */
	const char *inlined;
	const char *inlined_file;
	unsigned int inlined_line;
};

#define MAX_SOURCE_FRAMES 64

/* A function, and the place in it of an instruction or of the next frame's inlined call. */
struct source_frame {
	const char *function; /* its symbol */
	unsigned int first_line, line, discriminator;
};

/* @places are files or directories to try before the usual ones. Nothing is read yet. */
struct line_table *line_table_open(const struct trace *trace, const char *const *places,
				   size_t count);
/* Returns false where it is not known for certain. */
bool line_table_find(struct line_table *lines, const struct function *function, s32 offset,
		     struct file_line *line);
/* Fills in up to MAX_SOURCE_FRAMES, the outermost first. Returns how many, or 0 if it is not known. */
size_t line_table_frames(struct line_table *lines, const struct function *function, s32 offset,
			 struct source_frame *frames);
void line_table_close(struct line_table *lines);

#endif
