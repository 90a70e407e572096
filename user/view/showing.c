// SPDX-License-Identifier: GPL-2.0
#include <float.h>
#include <math.h>

#include "view/showing.h"
#include "base/json.h"
#include "view/pointee.h"

/* The largest struct has a few thousand members in all. A damaged trace could claim billions. */
#define MAX_MEMBERS_SHOWN 16384
#define MAX_ON_ONE_LINE 72
#define INDENT 4

static bool is_recorded(const struct showing *showing, u64 bit_offset, u64 bit_size)
{
	return bit_offset + bit_size <= showing->bits;
}

static bool has_room(struct showing *showing)
{
	return ++showing->members_shown <= MAX_MEMBERS_SHOWN &&
	       showing->text->length - showing->start <= MAX_EVENT_TEXT;
}

u64 showing_load(const struct showing *showing, u64 bit_offset, unsigned int bit_size,
		 bool is_signed)
{
	unsigned __int128 window = 0;
	u64 value;

	memcpy(&window, showing->bytes + bit_offset / 8, (bit_offset % 8 + bit_size + 7) / 8);
	value = (u64)(window >> bit_offset % 8) << (64 - bit_size);
	return is_signed ? (u64)((s64)value >> (64 - bit_size)) : value >> (64 - bit_size);
}

void show_raw(const struct showing *showing, u64 value)
{
	if (showing->json)
		json_add_address(showing->text, value);
	else
		text_add_hex(showing->text, value);
}

static void add_name(struct text *text, size_t start, const char *name)
{
	if (text->length > start)
		text_add_char(text, '|');
	text_add_printable(text, name, strlen(name));
}

/* Returns false if there is nothing to say but the number. */
static bool add_flags(struct text *text, const struct type *names, u64 value, u64 width)
{
	size_t start = text->length;
	u64 left = width; /* the bits that no name has spoken for */

	vec_for_each(name, &names->members) {
		u64 mask = name->mask & width;

		if (mask && !(mask & ~left) && !((value ^ name->value) & mask)) {
			add_name(text, start, name->name);
			left &= ~mask;
		}
	}
	if (value & left && names->size != 10)
		text_addf(text, names->size == 8 ? "%s%#llo" : "%s%#llx",
			  text->length > start ? "|" : "", value & left);
	return text->length > start;
}

/* One whose values are single bits, and more of them than counting would give, is of flags. */
static bool add_enumerators(struct text *text, const struct type *type, u64 value, u64 width)
{
	size_t start = text->length;
	bool are_bits = true;
	u64 all = 0;

	vec_for_each(member, &type->members) {
		if (!((member->value ^ value) & width)) {
			add_name(text, start, member->name);
			return true;
		}
		are_bits &= __builtin_popcountll(member->value & width) <= 1;
		all |= member->value & width;
	}
	value &= width;
	if (!are_bits || __builtin_popcountll(all) < 3 || value & ~all)
		return false;
	vec_for_each(member, &type->members) {
		if (member->value & value)
			add_name(text, start, member->name);
		value &= ~member->value;
	}
	return text->length > start;
}

static bool add_names(struct text *text, const struct type *type, u64 value)
{
	if (type->kind == TYPE_ENUM)
		return add_enumerators(text, type, value, ~0ULL >> (64 - type->size * 8));
	return type->kind == TYPE_INTEGER && type->names &&
	       add_flags(text, type->names, value, ~0ULL >> (64 - type->size * 8));
}

static void show_scalar(const struct showing *showing, const struct type *type, u64 value)
{
	struct text *text = showing->text;

	if (!showing->json && add_names(text, type, value))
		return;
	if (type->kind == TYPE_BOOL)
		text_add(text, value ? "true" : "false");
	else if (type->kind == TYPE_POINTER && !value && !showing->json)
		text_add(text, "NULL");
	else if (type->kind == TYPE_POINTER)
		show_raw(showing, value);
	else if (type->is_signed)
		text_add_signed(text, (s64)value);
	else if (!showing->json && value >> 32) /* an address or a mask, more often than a count */
		text_add_hex(text, value);
	else
		text_add_unsigned(text, value);
}

static long double nearest(const char *digits, size_t size)
{
	return size == sizeof(float)  ? strtof(digits, NULL) :
	       size == sizeof(double) ? strtod(digits, NULL) :
					strtold(digits, NULL);
}

/* In the fewest digits that tell it from its neighbours. JSON has no number for what is not finite. */
static void show_float(const struct showing *showing, const u8 *bytes, size_t size)
{
	union {
		float single;
		double twice;
		long double extended;
	} number;
	long double value;
	char digits[48];

	memcpy(&number, bytes, size);
	value = size == sizeof(float)  ? number.single :
		size == sizeof(double) ? number.twice :
					 number.extended;
	for (int count = size == sizeof(float) ? FLT_DIG : DBL_DIG; count <= LDBL_DECIMAL_DIG;
	     count++) {
		snprintf(digits, sizeof(digits), "%.*Lg", count, value);
		if (nearest(digits, size) == value)
			break;
	}
	if (showing->json && !isfinite(value))
		text_add_json(showing->text, digits, strlen(digits));
	else
		text_add(showing->text, digits);
}

void show_members(struct showing *showing, const struct type *type, u64 bit_offset)
{
	vec_for_each(member, &type->members) {
		if (!has_room(showing))
			return;
		text_add_key(showing->text, member->name, member == type->members.items,
			     showing->json);
		show_value(showing, member->type, bit_offset + member->bit_offset,
			   member->bit_size);
	}
}

static bool is_zero(const struct showing *showing, u64 bit_offset, u64 size)
{
	const u8 *bytes = showing->bytes + bit_offset / 8;

	return is_recorded(showing, bit_offset, size * 8) &&
	       (!size || (!*bytes && !memcmp(bytes, bytes + 1, size - 1)));
}

static void show_text(const struct showing *showing, const char *bytes, size_t size)
{
	if (showing->json) {
		text_add_json(showing->text, bytes, strnlen(bytes, size));
		return;
	}
	text_add_char(showing->text, '"');
	text_add_exact(showing->text, bytes, strnlen(bytes, size));
	text_add_char(showing->text, '"');
}

/* As in C, text leaves out the zeroes at the end. */
static u64 count_elements(const struct showing *showing, const struct type *array, u64 bit_offset)
{
	u64 size = array->element->size, count = array->size / size;
	u64 recorded = (showing->bits - bit_offset + size * 8 - 1) / (size * 8);

	count = count < recorded ? count : recorded;
	while (!showing->json && count > 1 &&
	       is_zero(showing, bit_offset + (count - 1) * size * 8, size))
		count--;
	return count;
}

static void show_array(struct showing *showing, const struct type *type, u64 bit_offset)
{
	u64 count = count_elements(showing, type, bit_offset);

	text_add_char(showing->text, '[');
	for (u64 i = 0; i < count && has_room(showing); i++) {
		text_add(showing->text, !i ? "" : showing->json ? "," : ", ");
		show_value(showing, type->element, bit_offset + i * type->element->size * 8, 0);
	}
	text_add_char(showing->text, ']');
}

static bool has_parts(const struct type *type)
{
	return type->kind == TYPE_STRUCT || (type->kind == TYPE_ARRAY && !type->is_signed);
}

void show_value(struct showing *showing, const struct type *type, u64 bit_offset,
		unsigned int bit_size)
{
	const struct fbtrace_field *pointee =
		type->kind == TYPE_POINTER ? find_pointee(showing->pointees, bit_offset) : NULL;
	const u8 *bytes = showing->bytes + bit_offset / 8;
	u64 bits = bit_size && type->kind < TYPE_STRUCT ? bit_size : type->size * 8ULL;

	if (type->kind == TYPE_VOID ||
	    !is_recorded(showing, bit_offset, has_parts(type) && bits ? 1 : bits)) {
		text_add(showing->text, showing->json ? "null" : "?");
	} else if (pointee && (!showing->json || pointee->kind == FBTRACE_FIELD_ARGUMENT)) {
		text_add_pointee(showing->text, pointee, showing->json);
	} else if (type->kind == TYPE_STRUCT) {
		text_add_char(showing->text, '{');
		show_members(showing, type, bit_offset);
		text_add_char(showing->text, '}');
	} else if (type->kind == TYPE_ARRAY && type->is_signed) {
		show_text(showing, (const char *)bytes, type->size);
	} else if (type->kind == TYPE_ARRAY) {
		show_array(showing, type, bit_offset);
	} else if (type->kind == TYPE_FLOAT) {
		show_float(showing, bytes, type->size);
	} else if (type->kind == TYPE_OPAQUE) {
		text_add_opaque(showing->text, bytes, bits / 8, showing->json);
	} else {
		/* A long enum takes as long to search as some members take to show. */
		showing->members_shown += type->members.count / 64;
		show_scalar(showing, type,
			    showing_load(showing, bit_offset, bits, type->is_signed));
	}
}

void text_add_named_field(struct text *text, struct moment moment, const struct output *output,
			  size_t index, const struct fbtrace_field *field)
{
	const struct type *type = output_field_type(output, index);

	if (!type || moment.as_dtrace || field->kind != FBTRACE_FIELD_INTEGER ||
	    !(field->flags & FBTRACE_FIELD_TYPED) || !add_names(text, type, field_word(field)))
		text_add_field(text, moment, field);
}

static void begin_line(const struct showing *showing, unsigned int depth)
{
	text_add_char(showing->text, '\n');
	text_add_spaces(showing->text, (size_t)depth * INDENT);
}

/* Returns false, and adds nothing, if it is better spread out. */
static bool fits_one_line(struct showing *showing, const struct type *type, u64 bit_offset)
{
	struct showing trial = *showing;
	size_t start = showing->text->length;

	if (is_zero(showing, bit_offset, type->size)) {
		text_add(showing->text, type->kind == TYPE_STRUCT ? "{0}" : "[0]");
		return true;
	}
	if (!strncmp(type->name, "struct sockaddr", strlen("struct sockaddr")) &&
	    is_recorded(showing, bit_offset, type->size * 8ULL) &&
	    text_add_socket_address(showing->text, showing->bytes + bit_offset / 8, type->size))
		return true;
	trial.members_shown = MAX_MEMBERS_SHOWN - MAX_ON_ONE_LINE;
	show_value(&trial, type, bit_offset, 0);
	if (showing->text->length - start > MAX_ON_ONE_LINE)
		showing->text->length = start;
	return showing->text->length > start;
}

static void spread(struct showing *showing, const struct type *type, u64 bit_offset,
		   unsigned int depth);

static void spread_part(struct showing *showing, const struct type *type, u64 bit_offset,
			unsigned int bit_size, unsigned int depth)
{
	if (!has_parts(type) || (type->kind == TYPE_ARRAY && !has_parts(type->element)))
		show_value(showing, type, bit_offset, bit_size);
	else if (!fits_one_line(showing, type, bit_offset))
		spread(showing, type, bit_offset, depth);
}

static void spread(struct showing *showing, const struct type *type, u64 bit_offset,
		   unsigned int depth)
{
	bool is_array = type->kind == TYPE_ARRAY;
	u64 count = is_array ? count_elements(showing, type, bit_offset) : type->members.count;

	text_add_char(showing->text, is_array ? '[' : '{');
	for (u64 i = 0; i < count && has_room(showing); i++) {
		struct member part = is_array ? (struct member){ .type = type->element } :
						type->members.items[i];
		u64 offset = bit_offset + (is_array ? i * part.type->size * 8 : part.bit_offset);

		if (offset >= showing->bits)
			continue;
		begin_line(showing, depth + 1);
		if (!is_array) {
			text_add_printable(showing->text, part.name, strlen(part.name));
			text_add(showing->text, " = ");
		}
		spread_part(showing, part.type, offset, part.bit_size, depth + 1);
		text_add_char(showing->text, ',');
	}
	if (!depth && type->size * 8ULL > showing->bits) {
		begin_line(showing, 1);
		text_addf(showing->text, "/* %llu more bytes were not recorded */",
			  type->size - showing->bits / 8);
	}
	begin_line(showing, depth);
	text_add_char(showing->text, is_array ? ']' : '}');
}

void text_add_object(struct text *text, const struct type *type, const struct fbtrace_field *field,
		     bool json)
{
	struct showing showing = { text, (const u8 *)field->data, field->size * 8ULL, json,
				   .start = text->length };

	if (json) {
		show_value(&showing, type, 0, 0);
		return;
	}
	if (type->kind == TYPE_STRUCT) {
		text_add_char(text, '(');
		text_add_printable(text, type->name, strlen(type->name));
		text_add(text, ") ");
	}
	spread_part(&showing, type, 0, 0, 0);
}
