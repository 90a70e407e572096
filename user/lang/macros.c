// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <unistd.h>

#include "lang/macros.h"
#include "lang/words.h"

#define TRACKED_ARGUMENTS 64

size_t macro_length(const char *at)
{
	const char *name = at + 1 + (at[1] == '$');

	return name - at + (isdigit((u8)*name) ? strspn(name, "0123456789") : name_length(name));
}

static bool expand_argument(struct macros *macros, unsigned long number, bool is_string,
			    struct text *text)
{
	macros->any_is_used |= number > 0;
	if (number - 1 < TRACKED_ARGUMENTS)
		macros->used |= 1ULL << (number - 1);
	if (!number)
		text_add(text, macros->name ?: "fbtrace");
	else if (number <= macros->arguments.count)
		text_add(text, macros->arguments.items[number - 1]);
	else if (macros->have_defaults)
		text_add(text, is_string ? "" : "0");
	else
		return false;
	return true;
}

bool macro_expand(struct macros *macros, const char *at, struct text *text)
{
	const struct {
		const char *name;
		u64 value;
	} ids[] = {
		{ "pid", getpid() },  { "ppid", getppid() }, { "pgid", getpgrp() },
		{ "sid", getsid(0) }, { "uid", getuid() },   { "euid", geteuid() },
		{ "gid", getgid() },  { "egid", getegid() },
	};
	bool is_string = at[1] == '$';
	const char *name = at + 1 + is_string;

	if (isdigit((u8)*name))
		return expand_argument(macros, strtoul(name, NULL, 10), is_string, text);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		if (is_among(name, name_length(name), ids[i].name)) {
			text_add_unsigned(text, ids[i].value);
			return true;
		}
	}
	return false;
}

const char *macros_find_unused(const struct macros *macros)
{
	for (size_t i = 0; i < macros->arguments.count && i < TRACKED_ARGUMENTS; i++) {
		if (!macros->may_be_unused && !(macros->used >> i & 1))
			return macros->arguments.items[i];
	}
	return NULL;
}
