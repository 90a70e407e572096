/* SPDX-License-Identifier: GPL-2.0 */
/* D's options for the order of an aggregation's rows. */
#ifndef TRACE_SORTING_H
#define TRACE_SORTING_H

#include "base/base.h"

/* All zeroes is by rising value, and then by key. A trace has it as it is. */
struct sorting {
	u8 by_key, is_reversed;
	u16 first_key; /* to compare */
	u16 first_value; /* where several aggregations are printed together */
	u16 reserved;
};

bool sorting_has_option(const char *name);
/* @value is NULL if there is none. Returns false if it, or the name, is wrong. */
bool sorting_set(struct sorting *sorting, const char *name, const char *value);

#endif
