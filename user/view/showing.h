/* SPDX-License-Identifier: GPL-2.0 */
/* Recorded bytes, shown by their C type. */
#ifndef VIEW_SHOWING_H
#define VIEW_SHOWING_H

#include "view/field.h"

struct showing {
	struct text *text;
	const u8 *bytes;
	u64 bits;
	bool json;
	unsigned int members_shown;
	struct fields pointees; /* of the arguments */
	size_t start; /* in the text */
};

/* What lies above a narrow value in its register is rubbish. */
u64 showing_load(const struct showing *showing, u64 bit_offset, unsigned int bit_size,
		 bool is_signed);
void show_raw(const struct showing *showing, u64 value);
/* These make one line. @bit_size is 0 unless it is a bitfield. */
void show_value(struct showing *showing, const struct type *type, u64 bit_offset,
		unsigned int bit_size);
void show_members(struct showing *showing, const struct type *type, u64 bit_offset);

/* As text_add_field, but by name if the output has names for that one of its fields. */
void text_add_named_field(struct text *text, struct moment moment, const struct output *output,
			  size_t index, const struct fbtrace_field *field);
/* What print() recorded. As text, it takes as many lines as it needs, and leaves the last open. */
void text_add_object(struct text *text, const struct type *type, const struct fbtrace_field *field,
		     bool json);

#endif
