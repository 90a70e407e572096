/* SPDX-License-Identifier: GPL-2.0 */
/* Whole files, and files in memory, which need no cleaning up however the tool ends. */
#ifndef REHEARSE_FILES_H
#define REHEARSE_FILES_H

#include "base/text.h"

/* These add to @text what it lacks of the file, and return 0 or an unexplained errno. */
int read_more(int fd, struct text *text);
int read_whole(const char *path, struct text *text);

/* A child inherits it. Returns -1 and sets errno on failure. */
int memory_file(const struct text *contents);

#endif
