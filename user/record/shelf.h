/* SPDX-License-Identifier: GPL-2.0 */
/* A flight recorder's snapshots, which stay in memory until they have been saved. */
#ifndef RECORD_SHELF_H
#define RECORD_SHELF_H

#include "trace/writer.h"

#define SHELF_SIZE 8

struct shelved {
	int fd; /* of a whole trace */
	struct totals totals;
	u64 bytes;
	char *description;
	bool is_last; /* so it is never dropped */
	bool takes_number; /* and not the name itself */
	int error; /* of the last try, which has been reported */
};

/* Set the path and zero the rest. */
struct shelf {
	const char *path;
	unsigned int number; /* of the last file */
	VEC(struct shelved) list; /* oldest first */
};

/* Returns the name of the file, which the caller frees; or NULL, and sets the item's error. */
char *shelf_save(struct shelf *shelf, struct shelved *item);
/* Takes an item that could not be saved. */
void shelf_keep(struct shelf *shelf, struct shelved item);
void shelf_retry(struct shelf *shelf);
/* Saves what is left in the temporary directory, if it can, and fails if there was any. */
int shelf_clear(struct shelf *shelf);
void shelved_free(struct shelved *item);

#endif
