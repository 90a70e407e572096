// SPDX-License-Identifier: GPL-2.0
/* The format comes from a trace, so libc sees only conversions that are rebuilt here. */
#include <ctype.h>

#include "view/field.h"

struct conversion {
	char flags[8];
	int width;
	int precision; /* negative if there is none */
	unsigned int size; /* that the length modifier asks for; 0 if there is none */
	char letter;
};

static int parse_count(const char **format)
{
	int count = 0;

	for (; isdigit((u8) * *format); ++*format) {
		count = count * 10 + **format - '0';
		if (count > OUTPUT_MAX_WIDTH)
			count = OUTPUT_MAX_WIDTH;
	}
	return count;
}

static struct conversion parse_conversion(const char **format)
{
	struct conversion conversion = { .precision = -1 };

	for (size_t count = 0; **format && strchr("-+ #0", **format); ++*format) {
		if (!strchr(conversion.flags, **format))
			conversion.flags[count++] = **format;
	}
	conversion.width = parse_count(format);
	if (**format == '.') {
		++*format;
		conversion.precision = parse_count(format);
	}
	if (**format == 'h')
		conversion.size = (*format)[1] == 'h' ? sizeof(char) : sizeof(short);
	else if (strspn(*format, "lLjzt"))
		conversion.size = sizeof(u64);
	*format += strspn(*format, "hlLjzt");
	conversion.letter = **format;
	*format += **format != '\0';
	return conversion;
}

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

static void add_word(struct text *text, struct moment moment, const struct conversion *conversion,
		     const struct fbtrace_field *field)
{
	bool is_integer = field->kind == FBTRACE_FIELD_INTEGER;
	char character = (char)field_word(field);
	struct text word = {};

	if (conversion->letter == 'c' && is_integer)
		text_add_printable(&word, &character, 1);
	else if (conversion->letter == 'p' && is_integer)
		text_add_hex(&word, field_word(field));
	else if (field->kind == FBTRACE_FIELD_STRING && (u32)conversion->precision <= field->size &&
		 !(field->flags & FBTRACE_FIELD_UNREADABLE))
		text_add_exact(&word, (const char *)field->data, conversion->precision);
	else
		text_add_field(&word, moment, field);
	text_addf(text, "%*s",
		  strchr(conversion->flags, '-') ? -conversion->width : conversion->width,
		  text_string(&word));
	text_free(&word);
}

void text_add_formatted(struct text *text, struct moment moment, const char *format,
			struct fields *values)
{
	while (*format) {
		size_t plain = strcspn(format, "%\n\t");
		const struct fbtrace_field *field;
		struct conversion conversion;

		text_add_printable(text, format, plain);
		format += plain;
		if (*format != '%') {
			text_add_bytes(text, format, *format != '\0');
			format += *format != '\0';
			continue;
		}

		format++;
		conversion = parse_conversion(&format);
		field = conversion.letter && conversion.letter != '%' ? fields_next_value(values) :
									NULL;
		if (!field)
			text_add_char(text, '%');
		else if (field->kind == FBTRACE_FIELD_INTEGER &&
			 strchr("diuxXo", conversion.letter))
			add_number(text, &conversion, field);
		else
			add_word(text, moment, &conversion, field);
	}
}
