// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "binary/sleds.h"
#include "binary/usdt.h"

#define NT_STAPSDT 3
#define OWNER "stapsdt"

/* Takes a register's name, of any width, off the text. */
static bool take_register(const char **text, u8 *number, u8 *shift)
{
	static const char *const stems[] = { "ax", "dx", "cx", "bx", "si", "di", "bp", "sp" };
	const char *name = *text + 1;
	size_t length = strspn(name, "abcdehilprswx0123456789");

	if (**text != '%' || length < 2)
		return false;
	*text = name + length;
	*shift = name[1] == 'h' ? 8 : 0;
	if (isdigit((u8)name[1])) {
		*number = strtoul(name + 1, NULL, 10);
		return *number >= AGENT_R8 && *number < AGENT_RIP;
	}
	*number = AGENT_RIP;
	name += length == 3 && (*name == 'r' || *name == 'e');
	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		if (name[0] == stems[i][0] &&
		    (name[1] == stems[i][1] || (i <= AGENT_RBX && strchr("lh", name[1]))))
			*number = i;
	}
	return *number != AGENT_RIP || !strncmp(name, "ip", 2);
}

/* As in "16+counters" or "counters-8". Sets @is_address if it has a symbol. */
static bool take_displacement(const struct binary *binary, const char **text, s64 *sum,
			      bool *is_address)
{
	while (**text && !strchr("( ", **text)) {
		const char *start = *text + (**text == '+');
		size_t length = strcspn(start, "+-( ");
		const struct label *label = map_get_name(&binary->by_name, start, length);
		char *end;

		*sum += label ? (s64)label->addr : (s64)strtoull(start, &end, 0);
		*is_address |= label != NULL;
		*text = label ? start + length : end;
		if (*text == start)
			return false;
	}
	return true;
}

static bool take_memory(const struct binary *binary, const char **text, u64 site,
			struct agent_source *source)
{
	bool is_address = false;
	u8 unused;

	source->kind = AGENT_MEMORY;
	source->base = source->index = AGENT_NO_REGISTER;
	source->scale = 1;
	if (!take_displacement(binary, text, &source->offset, &is_address))
		return false;
	if (**text != '(')
		return true;
	if (*++*text != ',' && !take_register(text, &source->base, &unused))
		return false;
	if (**text == ',' && (++*text, !take_register(text, &source->index, &unused)))
		return false;
	if (**text == ',')
		source->scale = strtoul(*text + 1, (char **)text, 10);
	if (source->base == AGENT_RIP)
		source->offset -= (s64)site;
	return *(*text)++ == ')' && (source->base != AGENT_RIP || is_address);
}

/* As in "-4@%edi", "8@-16(%rbp)" or "1@$5". */
static bool take_argument(const struct binary *binary, const char **text, struct marker *marker)
{
	struct agent_source *source = &marker->arguments.sources[marker->arguments.count];
	char *at;
	long size = strtol(*text, &at, 10);

	marker->floats |= (*at == 'f') << marker->arguments.count;
	at += *at == 'f';
	if (*at == '@')
		*text = at + 1;
	else
		size = sizeof(u64);
	*source = (struct agent_source){ .size = labs(size), .is_signed = size < 0 };
	if (!size || labs(size) > (long)sizeof(u64) || __builtin_popcount(source->size) != 1)
		return false;
	if (**text == '$') {
		source->offset = (s64)strtoull(*text + 1, (char **)text, 0);
		return true;
	}
	if (!strncmp(*text, "%xmm", strlen("%xmm"))) {
		source->kind = AGENT_VECTOR;
		source->base = strtoul(*text + strlen("%xmm"), (char **)text, 10);
		return source->base < 8;
	}
	source->kind = AGENT_REGISTER;
	return **text == '%' ? take_register(text, &source->base, &source->scale) :
			       take_memory(binary, text, marker->addr, source);
}

/* Three addresses, and then three strings. */
static bool read_marker(const struct binary *binary, const char *note, size_t size,
			struct marker *marker)
{
	const char *strings[3], *at = note + 3 * sizeof(u64), *end = note + size;
	u64 words[3], base;

	if (size <= sizeof(words) || end[-1])
		return false;
	memcpy(words, note, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++, at += strlen(at) + 1) {
		if (at >= end)
			return false;
		strings[i] = at;
	}
	/* A tool that has moved the code since has left the notes as they were. */
	if (!binary_section_data(binary, ".stapsdt.base", &base))
		base = words[1];
	*marker = (struct marker){ strings[0], strings[1], words[0] + base - words[1],
				   words[2] ? words[2] + base - words[1] : 0 };
	for (at = strings[2]; *(at += strspn(at, " ")) &&
			      marker->arguments.count < FBTRACE_MAX_ARG_WORDS &&
			      take_argument(binary, &at, marker) && (!*at || *at == ' ');)
		marker->arguments.count++;
	return true;
}

static struct marker marker_of_event(const struct sled *sled)
{
	static const u8 registers[] = { AGENT_RAX, AGENT_RCX, AGENT_RDX, AGENT_RBX,
					AGENT_RSP, AGENT_RBP, AGENT_RSI, AGENT_RDI };
	static const char *const names[] = { "type", "data", "size" };
	static const u8 sizes[] = { sizeof(u16), sizeof(u64), sizeof(u32) };
	size_t first = sled->kind == XRAY_SLED_CUSTOM;
	struct marker marker = { XRAY_PROVIDER, first ? "custom" : "typed", sled->addr,
				 .arguments = { .strings = 2 >> first, .is_sized = true },
				 .names = names + first };

	for (size_t i = first; i < ARRAY_SIZE(names); i++) {
		u8 number = sled->operands[i - first];

		marker.arguments.sources[marker.arguments.count++] =
			(struct agent_source){ AGENT_REGISTER,
					       number < AGENT_R8 ? registers[number] : number,
					       .size = sizes[i] };
	}
	return marker;
}

struct markers markers_read(const struct binary *binary)
{
	Elf_Data *notes = binary_section_data(binary, ".note.stapsdt", &(u64){ 0 });
	struct markers markers = {};
	size_t name_at, data_at;
	struct marker marker;
	GElf_Nhdr note;

	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &note, &name_at, &data_at));) {
		const char *bytes = notes->d_buf;

		if (note.n_type == NT_STAPSDT && note.n_namesz == sizeof(OWNER) &&
		    !memcmp(bytes + name_at, OWNER, sizeof(OWNER)) &&
		    read_marker(binary, bytes + data_at, note.n_descsz, &marker))
			*vec_add(&markers.list) = marker;
	}
	vec_for_each(sled, &binary->sleds) {
		if (sled->kind == XRAY_SLED_CUSTOM || sled->kind == XRAY_SLED_TYPED)
			*vec_add(&markers.list) = marker_of_event(sled);
	}
	return markers;
}
