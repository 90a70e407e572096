/* SPDX-License-Identifier: GPL-2.0 */
/* The conversions in the formats of printf() and printa(). */
#ifndef TRACE_CONVERSION_H
#define TRACE_CONVERSION_H

#include "base/base.h"

#define CONVERSION_MAX_WIDTH 4096 /* or precision */
#define CONVERSION_LETTERS "diuxXocCsSpaAkYT"

struct conversion {
	char flags[8]; /* those that C has */
	int width; /* these two stop at one more than the limit */
	int precision; /* negative if there is none */
	bool takes_width, takes_precision; /* from the values before its own */
	bool takes_aggregation;
	unsigned int size; /* that the length modifier asks for; 0 if there is none */
	char letter; /* 0 if the format ends first */
};

/* Reads what follows a percent sign, and moves *@format past it. */
struct conversion conversion_parse(const char **format);

#endif
