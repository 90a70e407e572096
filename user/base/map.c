// SPDX-License-Identifier: GPL-2.0
#include "base/map.h"

static size_t home_of(const struct map *map, u64 key)
{
	return (key * 0x9e3779b97f4a7c15ULL >> 32) & (map->capacity - 1);
}

static u64 hash_name(const char *name, size_t length)
{
	u64 hash = 0;

	while (length--)
		hash = hash * 131 + (u8)*name++;
	return hash;
}

/* Returns the matching entry, or the free one where it would go. */
static struct map_entry *find(const struct map *map, const struct map_entry *wanted)
{
	for (size_t i = home_of(map, wanted->key);; i = (i + 1) & (map->capacity - 1)) {
		struct map_entry *entry = &map->entries[i];

		if (!entry->value)
			return entry;
		if (entry->key == wanted->key && entry->length == wanted->length &&
		    (!wanted->length || !memcmp(entry->name, wanted->name, wanted->length)))
			return entry;
	}
}

static void grow(struct map *map)
{
	struct map bigger = { .capacity = map->capacity ? map->capacity * 4 : 16,
			      .count = map->count };

	bigger.entries = xzalloc(bigger.capacity * sizeof(*bigger.entries));
	map_for_each(entry, map)
		*find(&bigger, entry) = *entry;
	free(map->entries);
	*map = bigger;
}

static void *get(const struct map *map, struct map_entry wanted)
{
	return map->count ? find(map, &wanted)->value : NULL;
}

static void set(struct map *map, struct map_entry new)
{
	struct map_entry *entry;

	if (map->count >= map->capacity / 4 * 3)
		grow(map);
	entry = find(map, &new);
	map->count += !entry->value;
	*entry = new;
}

void *map_get(const struct map *map, u64 key)
{
	return get(map, (struct map_entry){ .key = key });
}

void map_set(struct map *map, u64 key, void *value)
{
	set(map, (struct map_entry){ .key = key, .value = value });
}

void map_remove(struct map *map, u64 key)
{
	struct map_entry *entry = map->count ? find(map, &(struct map_entry){ .key = key }) : NULL;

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
		*find(map, &moved) = moved;
	}
}

void *map_get_name(const struct map *map, const char *name, size_t length)
{
	return get(map, (struct map_entry){ hash_name(name, length), name, length, NULL });
}

void map_set_name(struct map *map, const char *name, size_t length, void *value)
{
	set(map, (struct map_entry){ hash_name(name, length), name, length, value });
}

void map_free(struct map *map)
{
	free(map->entries);
	*map = (struct map){};
}
