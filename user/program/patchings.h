/* SPDX-License-Identifier: GPL-2.0 */
/* The binaries that a recording has met. Each is planned once, however many processes map it. */
#ifndef PROGRAM_PATCHINGS_H
#define PROGRAM_PATCHINGS_H

#include "program/patching.h"

struct early_file {
	struct choosing *choosing;
	char *key;
};

/* Set the first part of @wants, and the next two, and zero the rest. */
struct patchings {
	struct wants wants;
	struct arena *arena;
	bool only_lists; /* and so has no arena */

	VEC(struct patching *) all; /* by number */
	struct map by_key;
	VEC(char *) keys;
	VEC(struct early_file) early; /* the executable, and the libraries that it starts with */
	bool may_meet_more;
	bool is_closed; /* so a file that is not known by now has no patching */

	/* Since these were last taken. */
	struct text probes;
	bool has_compiled;
};

/*
 * Before anything runs, these four check the script against the early files. The first
 * takes the executable and then each library, and takes @fd.
 */
int patchings_add_early(struct patchings *patchings, int fd, const char *path, const char *root,
			bool is_executable);
int patchings_select(struct patchings *patchings, const struct spec *spec);
int patchings_arm(struct patchings *patchings);
/* The executable's, or NULL. */
const struct btf *patchings_early_btf(const struct patchings *patchings);

/* Takes @fd. @executable is the process's, or NULL if this is that. */
const struct patching *patchings_get(struct patchings *patchings, int fd, const char *path,
				     const char *root, const struct patching *executable);
/* At the end: fails for each spec that has found nothing. */
int patchings_check_matches(const struct patchings *patchings);
void patchings_free(struct patchings *patchings);

#endif
