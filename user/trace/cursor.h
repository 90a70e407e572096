/* SPDX-License-Identifier: GPL-2.0 */
/* Items in a chunk's payload: a 32-bit size, then little-endian numbers and C strings. */
#ifndef TRACE_CURSOR_H
#define TRACE_CURSOR_H

#include "base/text.h"

static inline void put_number(struct text *out, u64 value, size_t size)
{
	text_add_bytes(out, &value, size);
}

static inline void put_string(struct text *out, const char *string)
{
	text_add_bytes(out, string, strlen(string) + 1);
}

static inline size_t begin_item(struct text *out)
{
	put_number(out, 0, sizeof(u32));
	return out->length;
}

static inline void end_item(struct text *out, size_t start)
{
	u32 size = out->length - start;

	memcpy(out->data + start - sizeof(size), &size, sizeof(size));
}

/* Reading past the end gives zeroes and sets @overrun, so callers check once. */
struct cursor {
	const u8 *at;
	const u8 *end;
	bool overrun;
};

static inline bool cursor_has(struct cursor *in, size_t size)
{
	in->overrun |= size > (size_t)(in->end - in->at);
	return !in->overrun;
}

static inline bool cursor_more(const struct cursor *in)
{
	return !in->overrun && in->at < in->end;
}

static inline u64 get_number(struct cursor *in, size_t size)
{
	u64 value = 0;

	if (cursor_has(in, size)) {
		memcpy(&value, in->at, size);
		in->at += size;
	}
	return value;
}

static inline const char *get_string(struct cursor *in)
{
	const char *string = (const char *)in->at;
	size_t size = strnlen(string, in->end - in->at) + 1;

	if (!cursor_has(in, size))
		return "";
	in->at += size;
	return string;
}

/* What is left unread of an item is skipped, so later versions can add to it. */
static inline struct cursor get_item(struct cursor *in)
{
	size_t size = get_number(in, sizeof(u32));
	struct cursor item = { in->at, in->at, !cursor_has(in, size) };

	if (!item.overrun)
		in->at = item.end += size;
	return item;
}

#endif
