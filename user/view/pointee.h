/* SPDX-License-Identifier: GPL-2.0 */
/* What an argument points to, where that was recorded. */
#ifndef VIEW_POINTEE_H
#define VIEW_POINTEE_H

#include "base/text.h"
#include "trace/fields.h"

/* A string, or any other; or NULL. */
const struct fbtrace_field *find_pointee(struct fields fields, u64 bit_offset);
void text_add_pointee(struct text *text, const struct fbtrace_field *field, bool json);
/* Returns false, and adds nothing, unless it is of a family that is known here. */
bool text_add_socket_address(struct text *text, const void *bytes, size_t size);

#endif
