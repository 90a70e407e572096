// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <stdarg.h>

#include "base/text.h"
#include "base/utf8.h"

#define TENS(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"

static const char hex_digits[] = "0123456789abcdef";

void text_grow(struct text *text, size_t more)
{
	text->capacity = (text->length + more) * 2 + 64;
	text->data = xrealloc(text->data, text->capacity, 1);
}

void text_free(struct text *text)
{
	free(text->data);
	*text = (struct text){};
}

void text_add_spaces(struct text *text, size_t count)
{
	memset(text_extend(text, count), ' ', count);
}

static size_t count_digits(u64 value)
{
	static const u64 powers[] = { 1e0,  1e1,  1e2,	1e3,  1e4,  1e5,  1e6,	1e7,  1e8,  1e9,
				      1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19 };
	/* A bit is worth 1233/4096 of a digit, which gives the count or one less. */
	size_t guess = (size_t)(64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return guess + ((value | 1) >= powers[guess]);
}

/* Numbers are most of a report, so they are written in place, two digits at a time. */
void text_add_padded(struct text *text, u64 value, size_t width, char pad)
{
	static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5")
		TENS("6") TENS("7") TENS("8") TENS("9");
	size_t digits = count_digits(value), length = digits < width ? width : digits;
	char *start = text_extend(text, length), *at = start + length;

	for (; digits >= 2; digits -= 2, value /= 100)
		memcpy(at -= 2, &pairs[value % 100 * 2], 2);
	if (digits)
		*--at = (char)('0' + value);
	while (at > start)
		*--at = pad;
}

void text_add_unsigned(struct text *text, u64 value)
{
	text_add_padded(text, value, 0, ' ');
}

void text_add_signed(struct text *text, s64 value)
{
	if (value < 0)
		text_add_char(text, '-');
	text_add_unsigned(text, value < 0 ? -(u64)value : (u64)value);
}

void text_add_wide(struct text *text, __int128 value)
{
	const u64 base = 1000000000000000000;
	unsigned __int128 magnitude = value < 0 ? -(unsigned __int128)value :
						  (unsigned __int128)value;

	if (value < 0)
		text_add_char(text, '-');
	if (magnitude >= base)
		text_add_wide(text, (__int128)(magnitude / base));
	text_add_padded(text, (u64)(magnitude % base), magnitude >= base ? 18 : 0, '0');
}

/* Returns eight characters. Each nibble gets a byte, and then all are converted at once. */
static u64 spell_hex(u32 value)
{
	const u64 ones = 0x0101010101010101;
	u64 nibbles = value, letters;

	nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
	nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
	nibbles = (nibbles | nibbles << 4) & 0x0f0f0f0f0f0f0f0f;
	letters = (nibbles + 6 * ones) >> 4 & ones;
	return htobe64(nibbles + '0' * ones + ('a' - '0' - 10) * letters);
}

void text_add_hex(struct text *text, u64 value)
{
	int zeroes = __builtin_clzll(value | 1) / 4;
	u64 digits[] = { spell_hex(value << 4 * zeroes >> 32), spell_hex(value << 4 * zeroes) };

	text_add(text, "0x");
	text_add_bytes(text, digits, sizeof(digits));
	text->length -= zeroes;
}

void text_addf(struct text *text, const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (length <= 0)
		return;
	if (text->capacity - text->length <= (size_t)length)
		text_grow(text, length);
	va_start(args, format);
	text->length += vsnprintf(text->data + text->length, length + 1, format, args);
	va_end(args);
}

/* JSON has no way to say a byte that is not UTF-8, so these private-use characters stand in. */
static bool is_stand_in(u32 code)
{
	return code >= 0xef80 && code <= 0xefff;
}

static void add_escaped_byte(struct text *text, u8 byte, bool json)
{
	text_add(text, !json ? "\\x" : byte < 0x80 ? "\\u00" : "\\uef");
	text_add_char(text, hex_digits[byte >> 4]);
	text_add_char(text, hex_digits[byte & 15]);
}

static void add_escaped(struct text *text, const u8 *bytes, size_t length, bool json)
{
	const u8 *end = bytes + length;

	while (bytes < end) {
		char *plain = text_extend(text, end - bytes);
		size_t size;
		u32 code;

		while (bytes < end && *bytes >= ' ' && *bytes < 0x7f &&
		       !(json && (*bytes == '"' || *bytes == '\\')))
			*plain++ = (char)*bytes++;
		text->length -= end - bytes;
		if (bytes == end)
			break;

		size = decode_utf8(bytes, end - bytes, &code);
		if (size && json && is_stand_in(code))
			size = 0;
		if (size && !is_control(code)) {
			text_add_bytes(text, bytes, size);
		} else if (size && json) {
			text_addf(text, "\\u%04x", code);
		} else {
			size = 1;
			if (*bytes == '"' || *bytes == '\\')
				text_addf(text, "\\%c", *bytes);
			else
				add_escaped_byte(text, *bytes, json);
		}
		bytes += size;
	}
}

void text_add_printable(struct text *text, const char *bytes, size_t length)
{
	add_escaped(text, (const u8 *)bytes, length, false);
}

void text_add_exact(struct text *text, const char *bytes, size_t length)
{
	for (const char *mimic; (mimic = memmem(bytes, length, "\\x", 2)); bytes = mimic + 1) {
		text_add_printable(text, bytes, mimic - bytes);
		add_escaped_byte(text, '\\', false);
		length -= mimic + 1 - bytes;
	}
	text_add_printable(text, bytes, length);
}

void text_add_json(struct text *text, const char *bytes, size_t length)
{
	text_add_char(text, '"');
	add_escaped(text, (const u8 *)bytes, length, true);
	text_add_char(text, '"');
}

const char *text_string(struct text *text)
{
	text_add_char(text, '\0');
	text->length--;
	return text->data;
}

void text_flush(struct text *text, FILE *file)
{
	if (text->length)
		fwrite(text->data, 1, text->length, file);
	text->length = 0;
}
