// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/texts.h"

#define IPV6_GROUPS 8

static bool has_at(struct fbt_text text, s64 index, struct fbt_text part)
{
	int i;

	for (i = 0; i < part.length; i++) {
		if (text.bytes[index + i] != part.bytes[i])
			return false;
	}
	return true;
}

static s64 clamp_to(s64 value, s64 lowest, s64 highest)
{
	return value < lowest ? lowest : value > highest ? highest : value;
}

s64 fbt_text_index(struct fbt_text text, struct fbt_text part, s64 start)
{
	for (start = clamp_to(start, 0, text.length); start + part.length <= text.length; start++) {
		if (has_at(text, start, part))
			return start;
	}
	return -1;
}

s64 fbt_text_rindex(struct fbt_text text, struct fbt_text part, s64 start)
{
	if (part.length > text.length || (start < 0 && part.length))
		return -1;
	start = clamp_to(start, 0, text.length - part.length);
	while (start >= 0 && !has_at(text, start, part))
		start--;
	return start;
}

static struct fbt_text between(struct fbt_text text, s64 start, s64 end)
{
	return (struct fbt_text){ text.bytes + start, (int)(end - start) };
}

struct fbt_text fbt_text_part(struct fbt_text text, s64 start, s64 length)
{
	s64 end;

	start += start < 0 ? text.length : 0;
	end = (length < 0 ? text.length : start) + length;
	start = clamp_to(start, 0, text.length);
	return between(text, start, clamp_to(end, start, text.length));
}

struct fbt_text fbt_text_token(struct fbt_text text, struct fbt_text delimiters)
{
	u64 parts[256 / 64] = {};
	int start = 0, end;

	for (end = 0; end < delimiters.length; end++)
		parts[(u8)delimiters.bytes[end] / 64] |= 1ULL << (u8)delimiters.bytes[end] % 64;
	for (end = 0; end < text.length; end++) {
		if (!(parts[(u8)text.bytes[end] / 64] >> (u8)text.bytes[end] % 64 & 1))
			continue;
		if (end > start)
			break;
		start++;
	}
	return end > start ? between(text, start, end) : (struct fbt_text){};
}

void fbt_text_set_case(struct fbt_text text, bool is_upper)
{
	char first = is_upper ? 'a' : 'A';

	while (text.length--) {
		if ((u8)(text.bytes[text.length] - first) < 26)
			text.bytes[text.length] ^= 'a' ^ 'A';
	}
}

static struct fbt_text just(struct fbt_text room, char character)
{
	room.bytes[0] = character;
	return between(room, 0, 1);
}

/* Goes back from @end over slashes, or over all but those. */
static int back_over(struct fbt_text path, int end, bool slashes)
{
	while (end && (path.bytes[end - 1] == '/') == slashes)
		end--;
	return end;
}

struct fbt_text fbt_text_basename(struct fbt_text path)
{
	int end = back_over(path, path.length, true);

	return end ? between(path, back_over(path, end, false), end) :
		     just(path, path.length ? '/' : '.');
}

struct fbt_text fbt_text_dirname(struct fbt_text path)
{
	int name = back_over(path, back_over(path, path.length, true), false);
	int end = back_over(path, name, true);

	return end ? between(path, 0, end) :
		     just(path, path.length && path.bytes[0] == '/' ? '/' : '.');
}

/* By its spelling alone: no link is followed. A final slash stays. */
struct fbt_text fbt_text_clean_path(struct fbt_text path)
{
	int root = path.length && path.bytes[0] == '/', kept = root, floor = root, start, end;
	bool ends_in_slash = path.length && path.bytes[path.length - 1] == '/';

	for (start = 0; start < path.length; start = end + 1) {
		int dots = 0;

		for (end = start; end < path.length && path.bytes[end] != '/'; end++)
			dots += path.bytes[end] == '.';
		dots = dots == end - start ? dots : 3;
		if (dots < 2 || (dots == 2 && root && kept == root))
			continue;
		if (dots == 2 && kept > floor) {
			kept = back_over(path, kept, false);
			kept -= kept > root;
			continue;
		}
		if (kept > root)
			path.bytes[kept++] = '/';
		while (start < end)
			path.bytes[kept++] = path.bytes[start++];
		floor = dots == 2 ? kept : floor;
	}
	if (ends_in_slash && kept > root)
		path.bytes[kept++] = '/';
	return kept || !path.length ? between(path, 0, kept) : just(path, '.');
}

static void add(struct fbt_text *text, const char *string)
{
	while (*string)
		text->bytes[text->length++] = *string++;
}

static void add_digits(struct fbt_text *text, u64 number, unsigned int base)
{
	char *digit;
	u64 rest = number;

	do
		text->length++;
	while (rest /= base);
	digit = text->bytes + text->length;
	do
		*--digit = "0123456789abcdefghijklmnopqrstuvwxyz"[number % base];
	while (number /= base);
}

void fbt_text_add_number(struct fbt_text *text, u64 number, unsigned int base)
{
	bool is_negative = base == 10 && (s64)number < 0;

	add(text, is_negative ? "-" : base == 16 ? "0x" : base == 8 && number ? "0" : "");
	add_digits(text, is_negative ? -number : number, base);
}

void fbt_text_add_ipv4(struct fbt_text *text, const u8 *address)
{
	int i;

	for (i = 0; i < 4; i++) {
		add(text, i ? "." : "");
		add_digits(text, address[i], 10);
	}
}

static unsigned int group_of(const u8 *address, int index)
{
	return address[2 * index] << 8 | address[2 * index + 1];
}

/* As RFC 5952 has it: the first of the longest runs of zeroes is left out, if it is two or more. */
void fbt_text_add_ipv6(struct fbt_text *text, const u8 *address)
{
	int gap = -1, gap_end = 0, run = 0, i;
	bool holds_ipv4;

	for (i = 0; i < IPV6_GROUPS; i++) {
		run = group_of(address, i) ? 0 : run + 1;
		if (run > gap_end - gap) {
			gap_end = i + 1;
			gap = gap_end - run;
		}
	}
	holds_ipv4 = !gap && (gap_end == 6 || (gap_end == 5 && group_of(address, 5) == 0xffff));
	for (i = 0; i < IPV6_GROUPS; i++) {
		if (i == gap) {
			add(text, "::");
			i = gap_end - 1;
			continue;
		}
		add(text, i && i != gap_end ? ":" : "");
		if (i == 6 && holds_ipv4) {
			fbt_text_add_ipv4(text, address + 12);
			return;
		}
		add_digits(text, group_of(address, i), 16);
	}
}
