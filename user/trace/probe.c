// SPDX-License-Identifier: GPL-2.0
#include "trace/probe.h"

const char *point_name(enum fbtrace_point point)
{
	return point == FBTRACE_ENTRY ? "entry" : "return";
}

const char *engine_name(enum fbtrace_engine engine)
{
	static const char *const names[FBTRACE_ENGINES] = { "auto", "int3", "lock", "jump" };

	return engine < FBTRACE_ENGINES ? names[engine] : "unknown";
}

const char *site_kind_name(enum fbtrace_site_kind kind)
{
	static const char *const names[FBTRACE_SITE_KINDS] = {
		[FBTRACE_SITE_FENTRY] = "fentry",
		[FBTRACE_SITE_PLAIN] = "instruction",
		[FBTRACE_SITE_CALL] = "call",
		[FBTRACE_SITE_BRANCH] = "branch",
		[FBTRACE_SITE_RETURN] = "return",
		[FBTRACE_SITE_SLED] = "sled",
		[FBTRACE_SITE_TAIL] = "tail",
		[FBTRACE_SITE_TAIL_INDIRECT] = "indirect-tail",
		[FBTRACE_SITE_TAIL_CONDITIONAL] = "conditional-tail",
		[FBTRACE_SITE_TAIL_FOREIGN] = "foreign-tail",
	};

	return kind < FBTRACE_SITE_KINDS ? names[kind] : "unknown";
}

void text_add_label(struct text *text, const char *module, const char *name, size_t length,
		    unsigned int nth)
{
	if (strcmp(module, KERNEL_NAME) != 0) {
		text_add_printable(text, module, strlen(module));
		text_add_char(text, ':');
	}
	text_add_printable(text, name, length);
	if (nth)
		text_addf(text, "#%u", nth);
}

void text_add_engines(struct text *text, const struct probe *probe)
{
	const char *separator = "";
	unsigned int used = 0;

	for (unsigned int i = 0; i < probe->nr_sites; i++)
		used |= 1U << (probe->sites[i].engine % FBTRACE_ENGINES);
	for (int engine = FBTRACE_ENGINES - 1; engine > FBTRACE_ENGINE_NONE; engine--) {
		if (used & 1U << engine) {
			text_addf(text, "%s%s", separator, engine_name(engine));
			separator = "+";
		}
	}
	/* It waits, never returns, or has its one exit hooked on entry. */
	if (!*separator)
		text_add(text, engine_name(probe->engine));
}
