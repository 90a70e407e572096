/* SPDX-License-Identifier: GPL-2.0 */
/* An enabled probe, as the module describes it and as a trace keeps it. */
#ifndef TRACE_PROBE_H
#define TRACE_PROBE_H

#include <fbtrace/ioctl.h>

#include "base/text.h"

#define KERNEL_NAME "vmlinux"
#define IA32_GROUP "ia32" /* of the system calls of 32-bit tasks */

/* Borrows its strings and sites. */
struct probe {
	u32 id;
	const char *module;
	const char *symbol;
	u64 addr; /* 0 unless it is armed */
	u64 hits;
	u32 first_site;
	u16 nth;
	enum fbtrace_kind kind;
	enum fbtrace_provider provider;
	enum fbtrace_engine engine;
	enum fbtrace_refusal refusal;
	u8 flags;
	bool conditional; /* a program decides which of its events are recorded */
	u16 nr_sites;
	const struct fbtrace_site_info *sites;

	s32 offset; /* of an instruction */
	const u64 *targets; /* inside a function, one for each site; the parts of its code follow */
	u8 nr_parts;

	/* Of a user function. */
	const char *name; /* demangled */
	bool is_in_executable;
	u32 xray_id; /* or 0 */
	const char *const *destinations; /* the name of each site's target, or "" */
};

const char *point_name(enum fbtrace_point point);
/* That, or "branch", "instruction" or "point". */
const char *probe_point_name(const struct probe *probe);
const char *skip_name(enum fbtrace_skip skip);
const char *skip_text(enum fbtrace_skip skip);
/* Of an instruction probe's values; NULL past the last. */
const char *register_name(unsigned int index);
const char *engine_name(enum fbtrace_engine engine);
/* Of either kind of kind. */
const char *site_kind_name(unsigned int kind);

/* Is it an end of a call? Such a kind has the number of its point. */
static inline bool kind_is_boundary(enum fbtrace_kind kind)
{
	return kind == FBTRACE_KIND_ENTRY || kind == FBTRACE_KIND_RETURN;
}

static inline bool kind_has_branches(enum fbtrace_kind kind)
{
	return kind == FBTRACE_KIND_BRANCH || kind == FBTRACE_KIND_PATH;
}

/* Are its probes inside a function? */
static inline bool provider_is_inner(enum fbtrace_provider provider)
{
	return provider >= FBTRACE_PROVIDER_BRANCH && provider <= FBTRACE_PROVIDER_INSTRUCTION;
}

/* Are its probes at the ends of functions, or inside them? */
static inline bool provider_has_code(enum fbtrace_provider provider)
{
	return provider <= FBTRACE_PROVIDER_INSTRUCTION || provider == FBTRACE_PROVIDER_USER;
}

/* Do they fire in a process? */
static inline bool provider_is_user(enum fbtrace_provider provider)
{
	return provider == FBTRACE_PROVIDER_USER || provider == FBTRACE_PROVIDER_USDT;
}

/* Are they of the kind that is no part of a call? */
static inline bool provider_has_points(enum fbtrace_provider provider)
{
	return provider == FBTRACE_PROVIDER_TRACEPOINT || provider == FBTRACE_PROVIDER_TIMER ||
	       provider == FBTRACE_PROVIDER_USDT;
}

/* As DTrace would have it. */
const char *provider_name(enum fbtrace_provider provider, const char *symbol);

/* Without a tracepoint's system, or a system call's ABI. */
static inline const char *name_in_group(const char *symbol)
{
	const char *colon = strchr(symbol, ':');

	return colon ? colon + 1 : symbol;
}

/* The length of a symbol without the suffix that the compiler gave to a clone. */
static inline size_t plain_length(const char *symbol)
{
	return strcspn(symbol, ".");
}

/* The length of the name that the function was probed by. */
static inline size_t probe_name_length(const struct probe *probe)
{
	return probe->flags & FBTRACE_PROBE_PLAIN_NAME ? plain_length(probe->symbol) :
							 strlen(probe->symbol);
}

/* "[module:]name[#nth]", which is also how a spec picks this function alone. */
void text_add_label(struct text *text, const char *module, const char *name, size_t length,
		    unsigned int nth);
/* The same for any provider, as a spec has it. */
void text_add_spec(struct text *text, enum fbtrace_provider provider, const char *module,
		   const char *symbol, unsigned int nth);
/* "jump", or "jump+int3" where the sites differ. */
void text_add_engines(struct text *text, const struct probe *probe);

#endif
