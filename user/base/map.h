/* SPDX-License-Identifier: GPL-2.0 */
/* Hash tables of pointers, by number or by name. All zeroes is an empty one. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/base.h"

struct map_entry {
	u64 key; /* of a name: its hash, and in the low half its length */
	const char *name; /* not owned */
	void *value; /* NULL while the entry is free */
};

struct map {
	struct map_entry *entries;
	size_t capacity;
	size_t count;
};

void *map_get(const struct map *map, u64 key);
void map_set(struct map *map, u64 key, void *value);
void map_remove(struct map *map, u64 key);

void *map_get_name(const struct map *map, const char *name, size_t length);
void map_set_name(struct map *map, const char *name, size_t length, void *value);
/* Returns the value that the name has already, or else sets it and returns NULL. */
void *map_add_name(struct map *map, const char *name, size_t length, void *value);

/* Makes room for @count entries in all, which saves moving them as it grows. */
void map_reserve(struct map *map, size_t count);
void map_free(struct map *map);

#define map_for_each(entry, map)                                         \
	for (struct map_entry *entry = (map)->entries;                   \
	     entry && entry < (map)->entries + (map)->capacity; entry++) \
		if (!entry->value) {                                     \
		} else

#endif
