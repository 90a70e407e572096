// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/strings.h"

/*
 * Strings are read a piece at a time, past their NUL. No piece crosses a boundary that
 * could be a page's, so a string that ends at the edge of one is read whole.
 */
#define PIECE 32
#define BOUNDARY 512

#define ONES 0x0101010101010101ULL

static inline u32 piece_at(u64 addr, u64 left)
{
	u32 size = BOUNDARY - addr % BOUNDARY < PIECE ? BOUNDARY - addr % BOUNDARY : PIECE;

	return size < left ? size : left;
}

static inline u32 length_of(const char *bytes, u32 size)
{
	u32 length = 0;
	u64 word, nuls;

	for (; length + sizeof(word) <= size; length += sizeof(word)) {
		__builtin_memcpy(&word, bytes + length, sizeof(word));
		nuls = (word - ONES) & ~word & ONES << 7;
		if (nuls)
			return length + __builtin_ctzll(nuls) / 8;
	}
	while (length < size && bytes[length])
		length++;
	return length;
}

/* Returns how many bytes came before the NUL, the @most or a fault, and says if it was the last. */
static inline u32 copy_string(char *to, u64 addr, u32 most, bool *is_readable)
{
	u32 length = 0, size, taken;

	*is_readable = true;
	do {
		size = piece_at(addr + length, most - length);
		if (size && !fbt_firing_read(to + length, addr + length, size)) {
			*is_readable = false;
			break;
		}
		taken = length_of(to + length, size);
		length += taken;
	} while (taken == size && length < most);
	return length;
}

/* A piece of a string that is being compared. */
struct window {
	char bytes[PIECE + 1];
	bool is_readable;
};

/* Returns how many bytes there are to look at; at the end, a NUL is among them. */
static inline u32 look_at(struct window *window, const u64 *string, u32 at)
{
	u32 size = piece_at(string[0] + at, string[1] - at);

	window->is_readable = !size || fbt_firing_read(window->bytes, string[0] + at, size);
	window->bytes[size] = '\0';
	return size ?: 1;
}

enum fbtrace_fault fbt_compare_strings(const u64 *a, const u64 *b, u64 *order)
{
	struct window x __uninitialized, y __uninitialized;
	u32 at, size, other, i;

	for (at = 0; at <= FBTRACE_MAX_STRING; at += size) {
		size = look_at(&x, a, at);
		other = look_at(&y, b, at);
		if (!x.is_readable || !y.is_readable)
			return FBTRACE_FAULT_ADDRESS;
		size = other < size ? other : size;
		for (i = 0; i < size && x.bytes[i] == y.bytes[i] && x.bytes[i]; i++)
			;
		if (i < size && at + i <= FBTRACE_MAX_STRING) {
			*order = (s64)((u8)x.bytes[i] - (u8)y.bytes[i]);
			return FBTRACE_FAULT_NONE;
		}
	}
	return FBTRACE_FAULT_LONG_STRINGS;
}

int fbt_read_string(const u64 *string, char *to, u32 limit)
{
	bool is_readable;
	u32 length =
		copy_string(to, string[0], string[1] < limit ? string[1] : limit, &is_readable);

	return is_readable ? (int)length : -1;
}

struct fbtrace_field *fbt_put_string(struct fbt_machine *machine, enum fbtrace_field_kind kind,
				     u64 addr, u64 bound, u32 limit)
{
	struct fbtrace_field *field = fbt_field_start(machine, kind, sizeof(addr));
	u32 most = limit < fbt_field_room(machine) ? limit : fbt_field_room(machine), size;
	bool is_readable;
	char next = '\0';

	if (!field)
		return NULL;
	size = copy_string((char *)field->data, addr, bound < most ? bound : most, &is_readable);
	if (size == most && size < bound)
		is_readable = fbt_firing_read(&next, addr + size, 1);
	if (is_readable && next && size < limit)
		return NULL;
	if (!is_readable && !size) {
		field->flags = FBTRACE_FIELD_UNREADABLE;
		field->data[0] = addr;
		size = sizeof(addr);
	} else if (!is_readable || next) {
		field->flags = FBTRACE_FIELD_CUT;
	}
	fbt_field_finish(machine, field, size);
	return field;
}
