/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers, sizes and times, as people write and read them. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include "base/text.h"

bool parse_number(const char *string, u64 min, u64 max, u64 *number);
bool parse_size(const char *string, u64 *bytes);
/* A @string that is NULL or empty means yes. */
bool parse_switch(const char *string, bool *is_on);
bool parse_seconds(const char *string, u64 *ns);

void text_add_size(struct text *text, u64 bytes);
void text_add_duration(struct text *text, u64 ns, size_t width);
void text_add_timestamp(struct text *text, u64 ns, size_t width);

u64 monotonic_ns(void);

#endif
