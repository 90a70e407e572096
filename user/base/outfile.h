/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A private output file that displaces the old one only once there is reason to. It
 * is locked while it is open, and a file that is locked is never displaced.
 */
#ifndef BASE_OUTFILE_H
#define BASE_OUTFILE_H

#include "base/base.h"

struct outfile {
	int fd;
	const char *name;
	char *target; /* where links lead; NULL for a device or a pipe */
	char *temporary; /* its name until it is published */
	int lock; /* if it is positive: on a file that a shell has opened */

	/* For taking the publication back. */
	bool is_provisional, displaced_one;
	char *oldest; /* where the former TARGET.old waits to be removed */
};

/* "-" is standard output, and so is any other name of that. */
bool outfile_is_stdout(const char *path);
/* Is it an ordinary file, or yet to be created? */
bool outfile_is_ordinary(const char *path);
/* Would opening it wait for a FIFO's reader? If there is one, opens the file. */
bool outfile_awaits_reader(struct outfile *file, const char *path);
/* Refuses what opening or publishing would, as far as that can be told. */
int outfile_check(const char *path);

int outfile_open(struct outfile *file, const char *path);
/* Gives the file its name, and keeps what had that name as NAME.old. */
int outfile_publish(struct outfile *file);
/* The same in two steps. A close between them puts everything back. */
int outfile_propose(struct outfile *file);
void outfile_confirm(struct outfile *file);
/* Gives the file this name instead, unless that is taken. Returns 0 or an unexplained errno. */
int outfile_claim(struct outfile *file, const char *path);
/* A file that was never published is removed. */
int outfile_close(struct outfile *file);

/* Copies all of @from. Returns 0 or an unexplained errno. */
int copy_file(int from, int to);

#endif
