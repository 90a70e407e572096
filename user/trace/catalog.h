/* SPDX-License-Identifier: GPL-2.0 */
/* What the site ids in a trace mean. */
#ifndef TRACE_CATALOG_H
#define TRACE_CATALOG_H

#include <fbtrace/ring.h>

#include "trace/branches.h"
#include "trace/types.h"

struct function {
	/* Every event needs these, so they share a cache line. */
	const struct function *original; /* the first with its label, which clones share */
	u32 index; /* among the catalog's functions */
	u8 points; /* at which every event was recorded */
	bool is_part; /* the compiler split it from the function of its name */
	bool enters_irq; /* is called in one context and returns in an interrupt */

	u8 provider; /* 0 for any function of the kernel's */
	char *module;
	char *symbol;
	char *name; /* what the user called it */
	char *label; /* the name for a terminal, told apart from its namesakes */
	u64 addr;
	u16 nth;
	const struct site *entry;
	VEC(u64) tail_targets; /* FBTRACE_SOMEWHERE for a jump through a pointer */
	bool has_returns;
	u32 xray_id; /* in its program, or 0 */
	const struct branch_probe *branches; /* the latest, or NULL */
	const struct type *prototype; /* NULL unless it is certain */
	char *key; /* in the catalog */
};

struct site {
	const struct function *function; /* NULL for an id that is not in use */
	s32 offset;
	u8 probe_kind;
	u8 kind;
	bool has_call_site;
};

#define CATALOG_PAGE_SITES 4096

struct catalog {
	struct types types;
	VEC(struct function *) functions;
	struct map by_key, by_label;
	VEC(struct branch_probe *) branch_probes;
	struct map by_first_site; /* those that have branches */
	struct site *pages[(FBTRACE_LAST_SITE + 1) / CATALOG_PAGE_SITES];
	size_t nr_probes;
	size_t size; /* roughly the memory of all but the types, with what a view adds to each */
};

void catalog_encode(const struct probe *probe, const struct type *prototype, struct text *out);
bool catalog_decode(struct catalog *catalog, struct cursor *item);
bool catalog_decode_counts(struct catalog *catalog, struct cursor *item);
void catalog_free(struct catalog *catalog);

static inline const struct site *catalog_site(const struct catalog *catalog, u64 id)
{
	const struct site *page =
		id <= FBTRACE_LAST_SITE ? catalog->pages[id / CATALOG_PAGE_SITES] : NULL;

	return page && page[id % CATALOG_PAGE_SITES].function ? &page[id % CATALOG_PAGE_SITES] :
								NULL;
}

/* True too where the trace cannot tell. */
bool function_may_jump_to(const struct function *function, const struct function *callee);

static inline bool site_is_tail(const struct site *site)
{
	return site->probe_kind == FBTRACE_KIND_RETURN && site->kind >= FBTRACE_SITE_TAIL;
}

#endif
