// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "base/units.h"
#include "trace/sorting.h"

static bool is_position(const char *name)
{
	return !strcmp(name, "aggsortpos") || !strcmp(name, "aggsortkeypos");
}

bool sorting_has_option(const char *name)
{
	return is_position(name) || !strcmp(name, "aggsortkey") || !strcmp(name, "aggsortrev");
}

bool sorting_set(struct sorting *sorting, const char *name, const char *value)
{
	bool of_keys = strstr(name, "key"), is_on;
	u64 position;

	if (is_position(name) && value && parse_number(value, 0, UINT16_MAX, &position))
		*(of_keys ? &sorting->first_key : &sorting->first_value) = position;
	else if (!is_position(name) && sorting_has_option(name) && parse_switch(value, &is_on))
		*(of_keys ? &sorting->by_key : &sorting->is_reversed) = is_on;
	else
		return false;
	return true;
}
