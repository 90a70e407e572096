/* SPDX-License-Identifier: GPL-2.0 */
/* A function that somebody has claimed, and what is planned for its sites. */
#ifndef FBT_TEXT_FUNC_H
#define FBT_TEXT_FUNC_H

#include <linux/kprobes.h>
#include <linux/llist.h>

#include "fire/spot.h"
#include "text/object.h"

/* The body, and the .cold part that the compiler moved out of the way. */
#define FBT_MAX_PARTS 2

/* What decoding found. Only traps and returns need it. */
struct fbt_body {
	/* Also the fence that keeps kprobes out. The first starts after ftrace's nop. */
	struct kprobe_blacklist_entry *parts;
	u8 nr_parts;
	u8 first_refusal; /* why the first instruction cannot take a trap */
	u8 exits_refusal;
	bool first_lock_traps;
	u16 nr_exits;
	u32 size; /* of all this, with the parts after the exits */
	struct fbt_site *first; /* one of the exits, or else made once a trap is wanted there */
	struct fbt_site sites[]; /* the exits */
};

struct fbt_func {
	struct fbt_site fentry;
	struct fbt_boundary boundary;

	unsigned long addr;
	unsigned long end;
	struct fbt_object *object;
	struct fbt_body *body;
	struct hlist_head inners;
	struct fbt_group *group; /* the ftrace_ops that it is armed in */
	union {
		struct list_head dirty; /* the text may differ from the plan */
		struct llist_node dead;
	};

	/* The plan. An engine is chosen by the first user and stays until the last. */
	u16 users[FBTRACE_POINTS];
	u8 entry_engine;
	u8 return_engine;
	struct fbt_site *blind_exit;
};

static inline bool fbt_first_is_apart(const struct fbt_body *body)
{
	return body->first && body->first != body->sites;
}

/* In order of address. */
static inline struct fbt_site *fbt_next_site(struct fbt_body *body, const struct fbt_site *site)
{
	size_t next;

	if (!site && fbt_first_is_apart(body))
		return body->first;
	next = !site || (site == body->first && site != body->sites) ? 0 : site + 1 - body->sites;
	return next < body->nr_exits ? &body->sites[next] : NULL;
}

#define fbt_for_each_site(site, body) \
	for (site = fbt_next_site(body, NULL); site; site = fbt_next_site(body, site))
#define fbt_for_each_exit(site, body) \
	for (site = (body)->sites; site < (body)->sites + (body)->nr_exits; site++)
#define fbt_for_each_spot(spot, inner, func)               \
	hlist_for_each_entry(inner, &(func)->inners, link) \
		for (spot = inner->spots; spot < inner->spots + inner->nr_spots; spot++)

/* The bytes that are the site's own, patched or not. */
static inline unsigned int fbt_site_span(const struct fbt_site *site)
{
	return max_t(u8, site->length, site->has_room ? FBT_JUMP_SIZE : 0);
}

/* A call must end where it did, prefix and all, so that it leaves the same return address. */
static inline unsigned int fbt_patch_size(const struct fbt_site *site, enum fbtrace_engine engine)
{
	if (engine != FBTRACE_ENGINE_JUMP)
		return 1;
	return site->kind == FBTRACE_INNER_CALL ? site->length : FBT_JUMP_SIZE;
}

static inline bool fbt_needs_entry(const struct fbt_func *func)
{
	return func->users[FBTRACE_ENTRY] || (func->users[FBTRACE_RETURN] && func->blind_exit);
}

static inline enum fbtrace_engine fbt_trap_for(const struct fbt_site *site,
					       enum fbtrace_engine engine)
{
	return engine == FBTRACE_ENGINE_LOCK && site->lock_traps ? engine : FBTRACE_ENGINE_INT3;
}

/* The site through which calls are to be noticed, if they are. */
struct fbt_site *fbt_planned_entry(struct fbt_func *func);
enum fbtrace_engine fbt_planned_engine(struct fbt_func *func, const struct fbt_site *site);

/* No two patches of ours ever share a byte. */
bool fbt_spot_within(const struct fbt_func *func, unsigned long addr, unsigned int length);
bool fbt_bytes_are_taken(struct fbt_func *func, unsigned long addr, unsigned int length);

#endif
