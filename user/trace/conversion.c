// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "trace/conversion.h"

#define POINTER_DIGITS 16

static bool accept(const char **format, char c)
{
	bool found = **format == c;

	*format += found;
	return found;
}

static int parse_count(const char **format, bool *is_taken)
{
	int count = 0;

	*is_taken = accept(format, '*');
	if (!*is_taken && accept(format, '?'))
		return POINTER_DIGITS;
	for (; !*is_taken && isdigit((u8)(*format)[0]); ++*format) {
		count = count * 10 + **format - '0';
		if (count > CONVERSION_MAX_WIDTH)
			count = CONVERSION_MAX_WIDTH + 1;
	}
	return count;
}

struct conversion conversion_parse(const char **format)
{
	struct conversion conversion = { .precision = -1 };

	for (size_t count = 0; **format && strchr("-+ #0'@", **format); ++*format) {
		if (**format == '@')
			conversion.takes_aggregation = true;
		else if (!strchr(conversion.flags, **format))
			conversion.flags[count++] = **format;
	}
	conversion.width = parse_count(format, &conversion.takes_width);
	if (accept(format, '.'))
		conversion.precision = parse_count(format, &conversion.takes_precision);
	conversion.takes_aggregation |= accept(format, '@');

	if (accept(format, 'h')) {
		conversion.size = accept(format, 'h') ? sizeof(char) : sizeof(short);
	} else if (**format && strchr("lLjzt", **format)) {
		conversion.size = sizeof(u64);
		*format += strncmp(*format, "ll", 2) ? 1 : 2;
	} else {
		accept(format, 'w');
	}
	conversion.letter = **format;
	*format += **format != '\0';
	return conversion;
}
