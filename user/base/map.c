// SPDX-License-Identifier: GPL-2.0
#include "base/map.h"

#define SPREAD 0x9e3779b97f4a7c15ULL

static size_t home_of(const struct map *map, u64 key)
{
	return (key * SPREAD >> 32) & (map->capacity - 1);
}

static u64 mix(u64 hash, const char *bytes)
{
	u64 word;

	memcpy(&word, bytes, sizeof(word));
	return (hash ^ hash >> 32 ^ word) * SPREAD;
}

/* A word at a time, as each start hashes all of the kernel's names. The last two may overlap. */
static u64 key_of(const char *name, size_t length)
{
	u64 hash = 0;

	if (length < sizeof(u64)) {
		for (size_t i = 0; i < length; i++)
			hash = hash * 131 + (u8)name[i];
		return hash * SPREAD >> 32 << 32 | length;
	}
	for (size_t i = 0; i < length - sizeof(u64); i += sizeof(u64))
		hash = mix(hash, name + i);
	return mix(hash, name + length - sizeof(u64)) >> 32 << 32 | (u32)length;
}

/* Returns the matching entry, or the free one where it would go. */
static inline struct map_entry *find(const struct map *map, u64 key, const char *name)
{
	for (size_t i = home_of(map, key);; i = (i + 1) & (map->capacity - 1)) {
		struct map_entry *entry = &map->entries[i];

		if (!entry->value ||
		    (entry->key == key && (!name || !memcmp(entry->name, name, (u32)key))))
			return entry;
	}
}

void map_reserve(struct map *map, size_t count)
{
	struct map bigger = { .capacity = 16, .count = map->count };

	while (bigger.capacity / 4 * 3 < count)
		bigger.capacity *= 2;
	if (bigger.capacity <= map->capacity)
		return;
	/* A fresh page from calloc() would fault twice, as an entry is read before it is written. */
	bigger.entries = memset(xrealloc(NULL, bigger.capacity, sizeof(*bigger.entries)), 0,
				bigger.capacity * sizeof(*bigger.entries));
	map_for_each(entry, map)
		*find(&bigger, entry->key, entry->name) = *entry;
	free(map->entries);
	*map = bigger;
}

static void *put(struct map *map, u64 key, const char *name, void *value, bool replaces)
{
	struct map_entry *entry;

	if (map->count >= map->capacity / 4 * 3)
		map_reserve(map, map->count + 1);
	entry = find(map, key, name);
	if (entry->value && !replaces)
		return entry->value;
	map->count += !entry->value;
	*entry = (struct map_entry){ key, name, value };
	return NULL;
}

void *map_get(const struct map *map, u64 key)
{
	return map->count ? find(map, key, NULL)->value : NULL;
}

void map_set(struct map *map, u64 key, void *value)
{
	put(map, key, NULL, value, true);
}

void map_remove(struct map *map, u64 key)
{
	struct map_entry *entry = map->count ? find(map, key, NULL) : NULL;

	if (!entry || !entry->value)
		return;
	entry->value = NULL;
	map->count--;

	/* Entries that were pushed past this one must stay within reach. */
	for (size_t i = entry - map->entries;;) {
		struct map_entry moved;

		i = (i + 1) & (map->capacity - 1);
		moved = map->entries[i];
		if (!moved.value)
			break;
		map->entries[i].value = NULL;
		*find(map, moved.key, moved.name) = moved;
	}
}

void *map_get_name(const struct map *map, const char *name, size_t length)
{
	return map->count ? find(map, key_of(name, length), name)->value : NULL;
}

void map_set_name(struct map *map, const char *name, size_t length, void *value)
{
	put(map, key_of(name, length), name, value, true);
}

void *map_add_name(struct map *map, const char *name, size_t length, void *value)
{
	return put(map, key_of(name, length), name, value, false);
}

void map_free(struct map *map)
{
	free(map->entries);
	*map = (struct map){};
}
