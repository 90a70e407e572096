/* SPDX-License-Identifier: GPL-2.0 */
/* Showing where a site is in the source. Both add nothing if that is not known. */
#ifndef VIEW_FILE_LINE_H
#define VIEW_FILE_LINE_H

#include "trace/line_table.h"

/*
 * " mm/shmem.c:4310", and " (in fs_parse, include/linux/fs_parser.h:73)" for inlined code.
 * Returns whether it is known.
 */
bool text_add_file_line(struct text *text, struct line_table *lines, const struct site *site);
void json_file_line(struct text *text, struct line_table *lines, const struct site *site);

#endif
