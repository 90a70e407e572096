/* SPDX-License-Identifier: GPL-2.0 */
/* The half of 'fbtrace list' that reads programs and libraries. */
#ifndef CMD_LIST_PROGRAMS_H
#define CMD_LIST_PROGRAMS_H

#include "cmd/listing.h"

/* Every spec is user: or usdt:. */
int list_programs(struct listing *listing);

#endif
