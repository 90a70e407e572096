// SPDX-License-Identifier: GPL-2.0
#include "trace/names.h"

/* A stack may show one name a thousand times. C++ has longer ones, so they are cut, not refused. */
#define MAX_NAME_LENGTH 4096
#define MAX_LATENESS 256 /* in names of one place */

size_t field_count_places(const struct fbtrace_field *field)
{
	size_t words = field->size / sizeof(u64);

	if (field->kind == FBTRACE_FIELD_USER_STACK)
		return words ? words - 1 : 0;
	if (field->kind == FBTRACE_FIELD_INTEGER)
		return words && field->flags & FBTRACE_FIELD_CODE;
	return field->kind == FBTRACE_FIELD_STACK ? words : 0;
}

struct place field_place(const struct fbtrace_field *field, size_t index)
{
	bool is_user = field->kind == FBTRACE_FIELD_USER_STACK;

	return (struct place){
		.addr = field->data[index + is_user],
		.pid = is_user ? field->data[0] : 0,
		.is_user = is_user,
		.is_return = index > 0,
	};
}

void name_encode(const struct place *place, u64 since, const char *name, struct text *out)
{
	size_t item = begin_item(out);

	text_add_bytes(out, place, sizeof(*place));
	put_number(out, since, sizeof(u64));
	put_string(out, name);
	end_item(out, item);
}

/* Lanes are written one after another, so a name may come a little late. */
static void insert(struct names *names, struct name *name)
{
	struct name *newer = NULL;

	name->older = (struct name *)names_find(names, &name->place);
	for (int i = 0; i < MAX_LATENESS && name->older && name->older->since > name->since; i++) {
		newer = name->older;
		name->older = newer->older;
	}
	if (newer)
		newer->older = name;
	else
		map_set_name(&names->by_place, (const char *)&name->place, sizeof(name->place),
			     name);
}

bool names_decode(struct names *names, struct cursor *item)
{
	struct place place = {};
	struct name *name;
	const char *text;
	size_t length;
	u64 since;

	place.addr = get_number(item, sizeof(place.addr));
	place.pid = get_number(item, sizeof(place.pid));
	place.is_user = get_number(item, sizeof(place.is_user));
	place.is_return = get_number(item, sizeof(place.is_return));
	since = get_number(item, sizeof(u64));
	text = get_string(item);
	if (item->overrun)
		return false;

	length = strnlen(text, MAX_NAME_LENGTH);
	name = xzalloc(sizeof(*name) + length + 1);
	name->place = place;
	name->since = since;
	memcpy(name->text, text, length);
	insert(names, name);
	return true;
}

const struct name *names_find(const struct names *names, const struct place *place)
{
	return map_get_name(&names->by_place, (const char *)place, sizeof(*place));
}

void names_free(struct names *names)
{
	map_for_each(entry, &names->by_place) {
		for (struct name *name = entry->value, *older; name; name = older) {
			older = name->older;
			free(name);
		}
	}
	map_free(&names->by_place);
}
