/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Strings in memory that may not be there. Each ends at its NUL, or after @bound bytes. */
#ifndef FBT_CORE_STRINGS_H
#define FBT_CORE_STRINGS_H

#include "core/host.h"

/* Has a bit in the word's first NUL, and none before. */
static inline u64 fbt_nuls_in(u64 word)
{
	const u64 ones = 0x0101010101010101;

	return (word - ones) & ~word & ones << 7;
}

/* Of one that is safe to read. */
static inline u32 fbt_string_length(const char *bytes, u32 size)
{
	u32 length = 0;
	u64 word, nuls;

	for (; length + sizeof(word) <= size; length += sizeof(word)) {
		__builtin_memcpy(&word, bytes + length, sizeof(word));
		nuls = fbt_nuls_in(word);
		if (nuls)
			return length + __builtin_ctzll(nuls) / 8;
	}
	while (length < size && bytes[length])
		length++;
	return length;
}

/* Each of the two is an address and a bound. */
enum fbtrace_fault fbt_compare_strings(const u64 *a, const u64 *b, u64 *order);
/* Returns its length, up to @limit, or -1 if it cannot be read. All @limit bytes at @to may change. */
int fbt_read_string(const u64 *string, char *to, u32 limit);
/* Appends a field with the string, or returns NULL if there is no room for as much as is wanted. */
struct fbtrace_field *fbt_put_string(struct fbt_machine *machine, enum fbtrace_field_kind kind,
				     u64 addr, u64 bound, u32 limit);

#endif
