// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/strings.h"

/*
 * Strings are read a piece at a time, past their NUL. No piece crosses a boundary that
 * could be a page's, so a string that ends at the edge of one is read whole.
 */
#define PIECE 32
#define BOUNDARY 512

static inline u32 piece_at(u64 addr, u64 most)
{
	u32 size = BOUNDARY - addr % BOUNDARY;

	return size < most ? size : most;
}

/* Returns how many bytes came before the NUL, the @most or a fault, and says if it was the last. */
static inline u32 copy_string(char *to, u64 addr, u32 most, bool *is_readable)
{
	u32 length = 0, size, taken;

	*is_readable = true;
	do {
		size = piece_at(addr + length, most - length < PIECE ? most - length : PIECE);
		if (size && !fbt_firing_read(to + length, addr + length, size)) {
			*is_readable = false;
			break;
		}
		taken = fbt_string_length(to + length, size);
		length += taken;
	} while (taken == size && length < most);
	return length;
}

/* Reads @size bytes or less into a word. Those past the bound are NULs. */
static inline bool read_word(u64 *word, const u64 *string, u32 at, u32 size)
{
	*word = 0;
	size = string[1] - at < size ? string[1] - at : size;
	return !size || fbt_firing_read(word, string[0] + at, size);
}

/* Most strings that are compared differ at once, so this goes a word at a time. */
enum fbtrace_fault fbt_compare_strings(const u64 *a, const u64 *b, u64 *order)
{
	u64 x, y, ends;
	u32 at, size, shift;

	for (at = 0; at <= FBTRACE_MAX_STRING; at += size) {
		size = piece_at(a[0] + at, piece_at(b[0] + at, sizeof(u64)));
		if (!read_word(&x, a, at, size) || !read_word(&y, b, at, size))
			return FBTRACE_FAULT_ADDRESS;
		ends = (x ^ y) | fbt_nuls_in(x);
		shift = ends ? __builtin_ctzll(ends) / 8 * 8 : 0;
		if (ends && shift < size * 8 && at + shift / 8 <= FBTRACE_MAX_STRING) {
			*order = (s64)((u8)(x >> shift) - (u8)(y >> shift));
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
