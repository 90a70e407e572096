/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Strings in memory that may not be there. Each ends at its NUL, or after @bound bytes. */
#ifndef FBT_CORE_STRINGS_H
#define FBT_CORE_STRINGS_H

#include "core/host.h"

/* Each of the two is an address and a bound. */
enum fbtrace_fault fbt_compare_strings(const u64 *a, const u64 *b, u64 *order);
/* Returns its length, up to @limit, or -1 if it cannot be read. All @limit bytes at @to may change. */
int fbt_read_string(const u64 *string, char *to, u32 limit);
/* Appends a field with the string, or returns NULL if there is no room for as much as is wanted. */
struct fbtrace_field *fbt_put_string(struct fbt_machine *machine, enum fbtrace_field_kind kind,
				     u64 addr, u64 bound, u32 limit);

#endif
