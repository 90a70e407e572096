// SPDX-License-Identifier: GPL-2.0
/* The format comes from a trace, so libc sees only conversions that are rebuilt here. */
#include <ctype.h>
#include <time.h>

#include "trace/conversion.h"
#include "view/dtrace.h"
#include "view/printf.h"

/* A length modifier converts the value as C would. With none, the value keeps its own type. */
static void add_number(struct text *text, const struct conversion *conversion,
		       const struct fbtrace_field *field)
{
	unsigned int size = conversion->size ?: field->index;
	unsigned int unused = size && size < sizeof(u64) ? 64 - size * 8 : 0;
	u64 value = field_word(field) << unused;
	char letter = conversion->letter, format[32];

	if (strchr("di", letter) && !conversion->size && !(field->flags & FBTRACE_FIELD_SIGNED) &&
	    (s64)value < 0) {
		value >>= unused;
		letter = (s64)value < 0 ? 'u' : letter;
	} else {
		value = strchr("di", letter) ? (u64)((s64)value >> unused) : value >> unused;
	}
	snprintf(format, sizeof(format), "%%%s*.*ll%c", conversion->flags, letter);
	text_addf(text, format, conversion->width, conversion->precision, value);
}

static void add_escaped(struct text *text, const char *bytes, size_t length)
{
	static const char controls[] = "\a\b\f\n\r\t\v\"\\", letters[] = "abfnrtv\"\\";

	for (size_t i = 0; i < length; i++) {
		const char *control = bytes[i] ? strchr(controls, bytes[i]) : NULL;

		if (control)
			text_addf(text, "\\%c", letters[control - controls]);
		else if (isascii((u8)bytes[i]) && isprint((u8)bytes[i]))
			text_add_char(text, bytes[i]);
		else
			text_addf(text, bytes[i] ? "\\%03o" : "\\0", (u8)bytes[i]);
	}
}

static void add_date(struct text *text, char letter, s64 ns)
{
	time_t seconds = ns / (s64)NSEC_PER_SEC;
	char date[64] = "";
	struct tm parts;

	if (localtime_r(&seconds, &parts))
		strftime(date, sizeof(date), letter == 'Y' ? "%Y %b %e %T" : "%a, %d %b %Y %T %Z",
			 &parts);
	text_add(text, date);
}

static void add_integer_word(struct text *word, struct moment moment, char letter,
			     const struct fbtrace_field *field)
{
	char character = (char)field_word(field);

	if (letter == 'c' && moment.as_dtrace)
		text_add_raw(word, &character, 1, field->flags & FBTRACE_FIELD_LITERAL);
	else if (letter == 'c')
		text_add_printable(word, &character, 1);
	else if (letter == 'C')
		add_escaped(word, &character, 1);
	else if (letter == 'Y' || letter == 'T')
		add_date(word, letter, (s64)field_word(field));
	else if (letter == 'p' || letter == 'A' || (letter == 'a' && !field_count_places(field)))
		text_add_hex(word, field_word(field));
	else
		text_add_field(word, moment, field);
}

static void add_word(struct text *text, struct moment moment, const struct conversion *conversion,
		     const struct fbtrace_field *field)
{
	bool is_text = field->kind == FBTRACE_FIELD_STRING &&
		       !(field->flags & FBTRACE_FIELD_UNREADABLE);
	bool is_cut = (u32)conversion->precision <= field->size;
	size_t length = is_cut ? (u32)conversion->precision : field->size;
	const char *bytes = (const char *)field->data;
	struct text word = {};

	if (field->kind == FBTRACE_FIELD_INTEGER)
		add_integer_word(&word, moment, conversion->letter, field);
	else if (is_text && conversion->letter == 'S')
		add_escaped(&word, bytes, length);
	else if (is_text && moment.as_dtrace)
		text_add_raw(&word, bytes, length, field->flags & FBTRACE_FIELD_LITERAL);
	else if (is_text && is_cut)
		text_add_exact(&word, bytes, length);
	else
		text_add_field(&word, moment, field);
	text_addf(text, "%*s",
		  strchr(conversion->flags, '-') ? -abs(conversion->width) : conversion->width,
		  text_string(&word));
	text_free(&word);
}

static void add_value(struct text *text, struct moment moment, struct conversion conversion,
		      const struct fbtrace_field *field)
{
	if (conversion.letter == 'p' && moment.as_dtrace)
		conversion.letter = 'x';
	if (field_is_stack(field))
		dtrace_add_stack(text, moment, field);
	else if (field->kind == FBTRACE_FIELD_INTEGER && strchr("diuxXo", conversion.letter))
		add_number(text, &conversion, field);
	else
		add_word(text, moment, &conversion, field);
}

static void add_aggregated(struct text *text, struct moment moment, struct conversion conversion,
			   const struct row *row)
{
	__int128 value = row_value(row);
	u64 words[2] = { 0, (u64)value };
	struct fbtrace_field field = { FBTRACE_FIELD_INTEGER, value < 0 ? FBTRACE_FIELD_SIGNED : 0,
				       sizeof(u64), sizeof(u64) };
	struct text word = {};

	memcpy(words, &field, sizeof(field));
	if (output_is_histogram(row->output)) {
		dtrace_add_histogram(text, row);
	} else if (value == fbtrace_widen(words[1], value < 0)) {
		add_value(text, moment, conversion, (const struct fbtrace_field *)words);
	} else {
		/* A sum may have outgrown a word. */
		text_add_wide(&word, value);
		text_addf(text, "%*s", conversion.width, text_string(&word));
		text_free(&word);
	}
}

static int take_count(struct fields *values)
{
	const struct fbtrace_field *field = fields_next_value(values);
	__int128 count = field ? field_value(field) : 0;

	return count > CONVERSION_MAX_WIDTH  ? CONVERSION_MAX_WIDTH :
	       count < -CONVERSION_MAX_WIDTH ? -CONVERSION_MAX_WIDTH :
					       (int)count;
}

static struct conversion take_conversion(const char **format, struct fields *values)
{
	struct conversion conversion = conversion_parse(format);

	if (conversion.takes_width)
		conversion.width = take_count(values);
	if (conversion.takes_precision)
		conversion.precision = take_count(values);
	return conversion;
}

void text_add_formatted(struct text *text, struct moment moment, const char *format,
			struct fields *values, const struct row *const *rows, size_t nr_rows)
{
	for (size_t next_row = 0; *format;) {
		size_t plain = strcspn(format, "%");
		const struct fbtrace_field *field;
		struct conversion conversion;

		text_add_raw(text, format, plain, moment.as_dtrace);
		format += plain;
		if (!*format++)
			break;
		conversion = take_conversion(&format, values);
		if (conversion.letter && conversion.takes_aggregation && nr_rows) {
			add_aggregated(text, moment, conversion, rows[next_row]);
			next_row += next_row + 1 < nr_rows;
			continue;
		}
		field = conversion.letter && conversion.letter != '%' ? fields_next_value(values) :
									NULL;
		if (field)
			add_value(text, moment, conversion, field);
		else
			text_add_char(text, '%');
	}
}
