/* SPDX-License-Identifier: GPL-2.0 */
/* The probes that a choice has got, as a trace and a listing have them. */
#ifndef PROGRAM_DESCRIBE_H
#define PROGRAM_DESCRIBE_H

#include "binary/stubs.h"
#include "program/choosing.h"

struct description {
	struct probe probe; /* all but its first site */
	VEC(struct fbtrace_site_info) sites;
	VEC(struct spot *) spots;
	struct text code; /* of a branch probe: its targets, and then its parts */
	VEC(char *) destinations;
	char symbol[FBTRACE_MAX_NAME];
};

/* Returns false if it has not got that point. @description may have been used before. */
bool describe_choice(struct description *description, const struct choosing *choosing,
		     const struct choice *choice, enum fbtrace_point point);
/* Adds what the sites look like once they are patched. */
void describe_patches(struct description *description, const struct stubs *stubs);
void description_free(struct description *description);

#endif
