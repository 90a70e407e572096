/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of printf() and printa(). */
#ifndef VIEW_PRINTF_H
#define VIEW_PRINTF_H

#include "trace/rows.h"
#include "view/field.h"

/* Formats the values that come next in @values, and passes them. Each %@ takes one of @rows. */
void text_add_formatted(struct text *text, struct moment moment, const char *format,
			struct fields *values, const struct row *const *rows, size_t nr_rows);

#endif
