/* SPDX-License-Identifier: GPL-2.0 */
/* Maps that own their keys, which are any bytes, and their values. */
#ifndef LANG_MEMO_H
#define LANG_MEMO_H

#include "base/map.h"
#include "base/text.h"

static inline void *memo_get(const struct map *memo, const struct text *key)
{
	return map_get_name(memo, key->data, key->length);
}

/* Stores a copy of @value under a key that is not there yet, and returns the copy. */
static inline void *memo_add(struct map *memo, const struct text *key, const void *value,
			     size_t size)
{
	char *copy = xzalloc(size + key->length);

	memcpy(copy, value, size);
	memcpy(copy + size, key->data, key->length);
	map_set_name(memo, copy + size, key->length, copy);
	return copy;
}

static inline void memo_free(struct map *memo)
{
	map_for_each(entry, memo)
		free(entry->value);
	map_free(memo);
}

static inline void key_add(struct text *key, u64 word)
{
	text_add_bytes(key, &word, sizeof(word));
}

#endif
