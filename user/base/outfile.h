/* SPDX-License-Identifier: GPL-2.0 */
/* A private output file that displaces the old one only once there is reason to. */
#ifndef BASE_OUTFILE_H
#define BASE_OUTFILE_H

#include "base/base.h"

struct outfile {
	int fd;
	const char *name;
	char *temporary; /* its name until it is published; NULL for a device or a pipe */
};

/* "-" is standard output. */
int outfile_open(struct outfile *file, const char *path);
/* Gives the file its name, and keeps what had that name as NAME.old. */
int outfile_publish(struct outfile *file);
/* A file that was never published is removed. */
int outfile_close(struct outfile *file);

#endif
