// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <time.h>

#include "base/units.h"

#define MAX_SECONDS 1e9L

static bool parse_digits(const char *string, u64 *number, char **rest)
{
	if (!isdigit((u8)*string))
		return false;
	errno = 0;
	*number = strtoull(string, rest, 10);
	return !errno;
}

bool parse_number(const char *string, u64 min, u64 max, u64 *number)
{
	char *rest;

	return parse_digits(string, number, &rest) && !*rest && *number >= min && *number <= max;
}

/* "65536", "64K", "64k", "64KB" and "64KiB" are all the same. */
bool parse_size(const char *string, u64 *bytes)
{
	static const char units[] = "KMG";
	const char *unit;
	int shift = 0;
	char *rest;

	if (!parse_digits(string, bytes, &rest))
		return false;
	unit = *rest ? strchr(units, toupper((u8)*rest)) : NULL;
	if (unit) {
		shift = 10 * (int)(unit - units + 1);
		rest += !strcasecmp(rest + 1, "iB") ? 2 : 1;
	}
	if ((*rest && strcasecmp(rest, "B") != 0) || *bytes > ~0ULL >> shift)
		return false;
	*bytes <<= shift;
	return true;
}

/* A positive time: seconds, unless a unit follows. */
bool parse_switch(const char *string, bool *is_on)
{
	static const char *const words[] = { "no",	"yes",	  "off",      "on",	"0",
					     "1",	"false",  "true",     "unset",	"set",
					     "disable", "enable", "disabled", "enabled" };

	*is_on = true;
	for (size_t i = 0; string && *string && i < ARRAY_SIZE(words); i++) {
		*is_on = i % 2;
		if (!strcasecmp(string, words[i]))
			return true;
	}
	return !string || !*string;
}

bool parse_seconds(const char *string, u64 *ns)
{
	static const struct {
		const char *name;
		long double seconds;
	} units[] = { { "", 1 },  { "ns", 1e-9L }, { "us", 1e-6L }, { "ms", 1e-3L },
		      { "s", 1 }, { "m", 60 },	   { "h", 3600 } };
	char *rest;
	/* A double would lose the nanoseconds of a timestamp. */
	long double value = strtold(string, &rest);

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		long double seconds = value * units[i].seconds;

		if (strcmp(rest, units[i].name) != 0 || !(seconds > 0 && seconds <= MAX_SECONDS))
			continue;
		*ns = (u64)(seconds * 1e9L + 0.5L);
		return *ns > 0;
	}
	return false;
}

void text_add_size(struct text *text, u64 bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB", "TiB" };
	double value = (double)bytes / 1024;
	size_t unit = 0;

	if (bytes < 1024) {
		text_addf(text, "%llu B", bytes);
		return;
	}
	for (; value >= 1024 && unit < ARRAY_SIZE(units) - 1; unit++)
		value /= 1024;
	text_addf(text, "%.1f %s", value, units[unit]);
}

/* A fixed count of digits needs no loop, whose end the CPU would have to guess. */
static inline void add_three_digits(struct text *text, u32 value)
{
	char *digits = text_extend(text, 3);

	digits[0] = (char)('0' + value / 100);
	digits[1] = (char)('0' + value / 10 % 10);
	digits[2] = (char)('0' + value % 10);
}

/* Right-aligned in @width columns, with the units in line. */
void text_add_duration(struct text *text, u64 ns, size_t width)
{
	const size_t after_point = strlen(".123 us");
	const char *unit = " us";
	u64 thousandths = ns;

	if (ns >= NSEC_PER_SEC) {
		thousandths = ns / NSEC_PER_MSEC;
		unit = width ? " s " : " s";
	} else if (ns >= NSEC_PER_MSEC) {
		thousandths = ns / 1000;
		unit = " ms";
	}
	text_add_padded(text, thousandths / 1000, width > after_point ? width - after_point : 0,
			' ');
	text_add_char(text, '.');
	add_three_digits(text, thousandths % 1000);
	text_add(text, unit);
}

/* Seconds, with @width columns before the point. */
void text_add_timestamp(struct text *text, u64 ns, size_t width)
{
	u32 fraction = ns % NSEC_PER_SEC;

	text_add_padded(text, ns / NSEC_PER_SEC, width, ' ');
	text_add_char(text, '.');
	add_three_digits(text, fraction / 1000000);
	add_three_digits(text, fraction / 1000 % 1000);
	add_three_digits(text, fraction % 1000);
}

u64 monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}
