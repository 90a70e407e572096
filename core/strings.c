// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/strings.h"

/* Divides a page, so that a string that ends at the edge of one is read whole. */
#define STEP 32

/* Reads a string of unknown memory, a piece at a time. */
struct reader {
	u64 addr; /* of the next byte */
	u64 left; /* before the bound */
	unsigned int at, size;
	char piece[STEP];
};

#define UNREADABLE (-1)

static void reader_start(struct reader *reader, u64 addr, u64 bound)
{
	reader->addr = addr;
	reader->left = bound;
	reader->at = reader->size = 0;
}

/* Returns the next byte, 0 at the end, or UNREADABLE. */
static inline int reader_next(struct reader *reader)
{
	if (reader->at == reader->size) {
		reader->at = 0;
		reader->size = STEP - reader->addr % STEP;
		if (reader->size > reader->left)
			reader->size = reader->left;
		if (!reader->size)
			return 0;
		if (!fbt_firing_read(reader->piece, reader->addr, reader->size))
			return UNREADABLE;
		reader->addr += reader->size;
		reader->left -= reader->size;
	}
	return (u8)reader->piece[reader->at++];
}

enum fbtrace_fault fbt_compare_strings(const u64 *a, const u64 *b, u64 *order)
{
	struct reader first __uninitialized, second __uninitialized;
	unsigned int length;

	reader_start(&first, a[0], a[1]);
	reader_start(&second, b[0], b[1]);
	for (length = 0; length <= FBTRACE_MAX_STRING; length++) {
		int x = reader_next(&first), y = reader_next(&second);

		if (x == UNREADABLE || y == UNREADABLE)
			return FBTRACE_FAULT_ADDRESS;
		if (x != y || !x) {
			*order = (s64)(x - y);
			return FBTRACE_FAULT_NONE;
		}
	}
	return FBTRACE_FAULT_LONG_STRINGS;
}

int fbt_read_string(const u64 *string, char *to, u32 limit)
{
	struct reader reader __uninitialized;
	int length = 0, next;

	reader_start(&reader, string[0], string[1] < limit ? string[1] : limit);
	while ((next = reader_next(&reader)) > 0)
		to[length++] = (char)next;
	return next == UNREADABLE ? -1 : length;
}

struct fbtrace_field *fbt_put_string(struct fbt_machine *machine, enum fbtrace_field_kind kind,
				     u64 addr, u64 bound, u32 limit)
{
	struct fbtrace_field *field = fbt_field_start(machine, kind, sizeof(addr));
	u32 room = (FBTRACE_MAX_OUTPUT_WORDS - 1 - machine->length) * sizeof(u64), size = 0;
	struct reader reader __uninitialized;
	int next;

	if (!field)
		return NULL;
	reader_start(&reader, addr, bound);
	while ((next = reader_next(&reader)) > 0 && size < limit) {
		if (size == room)
			return NULL;
		((char *)field->data)[size++] = (char)next;
	}
	if (next && size) {
		field->flags = FBTRACE_FIELD_CUT;
	} else if (next) {
		field->flags = FBTRACE_FIELD_UNREADABLE;
		field->data[0] = addr;
		size = sizeof(addr);
	}
	fbt_field_finish(machine, field, size);
	return field;
}
