// SPDX-License-Identifier: GPL-2.0
#include "trace/probe.h"

const char *point_name(enum fbtrace_point point)
{
	return point == FBTRACE_ENTRY ? "entry" : "return";
}

const char *probe_point_name(const struct probe *probe)
{
	if (kind_is_boundary(probe->kind))
		return point_name((enum fbtrace_point)probe->kind);
	if (probe->kind == FBTRACE_KIND_POINT)
		return "point";
	return kind_has_branches(probe->kind) ? "branch" : "instruction";
}

const char *provider_name(enum fbtrace_provider provider, const char *symbol)
{
	if (provider == FBTRACE_PROVIDER_TIMER)
		return strchr(symbol, '-') ? "profile" : "dtrace";
	if (provider_is_user(provider))
		return provider == FBTRACE_PROVIDER_USER ? "user" : "usdt";
	if (provider == FBTRACE_PROVIDER_SYSCALL)
		return "syscall";
	return provider == FBTRACE_PROVIDER_TRACEPOINT ? "tracepoint" : "fbt";
}

static const struct {
	const char *name, *text;
} skips[FBTRACE_SKIPS] = {
	[FBTRACE_SKIP_NONE] = { "unknown", "for a reason that only a newer tool knows" },
	[FBTRACE_SKIP_JUMP_LABEL] = { "jump-label", "a jump label, which the kernel patches" },
	[FBTRACE_SKIP_STATIC_CALL] = { "static-call", "a static call, which the kernel patches" },
	[FBTRACE_SKIP_FIXED] = { "fixed", "it can be neither moved nor emulated" },
	[FBTRACE_SKIP_TAKEN] = { "taken", "another probe has these bytes" },
	[FBTRACE_SKIP_NO_ROOM] = { "no-room", "no room for a jump, and a trap is not allowed" },
};

const char *skip_name(enum fbtrace_skip skip)
{
	return skips[skip < FBTRACE_SKIPS ? skip : FBTRACE_SKIP_NONE].name;
}

const char *skip_text(enum fbtrace_skip skip)
{
	return skips[skip < FBTRACE_SKIPS ? skip : FBTRACE_SKIP_NONE].text;
}

const char *register_name(unsigned int index)
{
	static const char *const names[] = {
		"rdi", "rsi", "rdx", "rcx", "r8",  "r9",  "rax", "rbx",
		"rbp", "rsp", "r10", "r11", "r12", "r13", "r14", "r15"
	};

	return index < ARRAY_SIZE(names) ? names[index] : NULL;
}

const char *engine_name(enum fbtrace_engine engine)
{
	static const char *const names[FBTRACE_ENGINES] = { "auto", "int3", "lock", "jump" };

	return engine < FBTRACE_ENGINES ? names[engine] : "unknown";
}

const char *site_kind_name(unsigned int kind)
{
	static const char *const names[FBTRACE_INNER_KINDS] = {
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
		[FBTRACE_INNER_CONDITIONAL] = "conditional",
		[FBTRACE_INNER_JUMP] = "jump",
		[FBTRACE_INNER_JUMP_INDIRECT] = "indirect-jump",
		[FBTRACE_INNER_CALL] = "call",
		[FBTRACE_INNER_CALL_INDIRECT] = "indirect-call",
		[FBTRACE_INNER_OTHER] = "instruction",
	};

	return kind < FBTRACE_INNER_KINDS && names[kind] ? names[kind] : "unknown";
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

void text_add_spec(struct text *text, enum fbtrace_provider provider, const char *module,
		   const char *symbol, unsigned int nth)
{
	bool is_user = provider_is_user(provider);

	if (is_user || (!provider_has_code(provider) && provider != FBTRACE_PROVIDER_TIMER))
		text_addf(text, "%s:", provider_name(provider, symbol));
	text_add_label(text, is_user || provider_has_code(provider) ? module : KERNEL_NAME, symbol,
		       strlen(symbol), nth);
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
