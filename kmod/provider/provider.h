/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A provider offers one family of probes. It lists their names, arms a probe for
 * as long as it is claimed, and has its part of fire/ pass the events to fbt_fire.
 * It knows nothing of enablings, clauses, rings or modules that come and go.
 *
 * Claims come between fbt_text_begin and fbt_text_end, and claims and releases are
 * followed by an fbt_providers_commit, so a provider that patches need only plan. A probe
 * must outlast its release by an fbt_fire_sync. Callers hold fbt_lock.
 */
#ifndef FBT_PROVIDER_PROVIDER_H
#define FBT_PROVIDER_PROVIDER_H

#include <fbtrace/ioctl.h>

#include "fire/probe.h"
#include "fire/sink.h"
#include "text/symbols.h"

/* What a request means, now that its module is there. */
struct fbt_target {
	struct fbt_object *object;
	unsigned long addr; /* as listed */
	s32 offset;
	enum fbtrace_engine engine;
	struct fbt_sink *sink; /* that will hear it */
};

enum fbt_stage {
	FBT_STAGE_BEGINS, /* it has its rings, and takes no other event yet */
	FBT_STAGE_RUNS,
	FBT_STAGE_ENDS, /* it takes no other event any more */
};

struct fbt_provider {
	u8 points;
	u8 kinds[FBTRACE_POINTS];

	/* Says whether a request uses only what this has. NULL if user space can make none. */
	bool (*accepts)(const struct fbtrace_request *request);
	int (*list)(const struct fbt_object *object, fbt_symbol_fn *visit, void *data);
	/* Would the list have this? A module may have been loaded again since it was made. */
	bool (*has)(const struct fbt_object *object, const char *name, unsigned long addr);

	/* Returns NULL, unless it may be claimed already. */
	struct fbt_probe *(*find)(const struct fbt_target *target, enum fbtrace_kind kind);
	/* Must refuse an address that is not the object's: the probe is released when that goes. */
	enum fbtrace_refusal (*claim)(const struct fbt_target *target, enum fbtrace_kind kind,
				      struct fbt_probe **probe);
	void (*release)(struct fbt_probe *probe);

	/* Each site gets an id in the ring, which an event chooses by its tag_step. */
	unsigned int (*count_sites)(const struct fbt_probe *probe);

	/* The rest may be NULL. The first fills in the sites, and what follows the names. */
	void (*describe)(const struct fbt_probe *probe, struct fbtrace_probe_info *info,
			 void *details);
	size_t (*details_size)(const struct fbt_probe *probe);
	struct fbtrace_count __percpu *(*counts)(const struct fbt_probe *probe); /* by site */
	/* Carries out the claims and releases so far, for one that does not patch. */
	int (*commit)(void);
	/* For a probe that is one recording's alone. */
	void (*follow)(struct fbt_probe *probe, enum fbt_stage stage);
	int (*init)(void);
	void (*exit)(void);
};

extern const struct fbt_provider fbt_function_provider, fbt_branch_provider, fbt_path_provider,
	fbt_instruction_provider, fbt_typed_provider, fbt_tracepoint_provider, fbt_syscall_provider,
	fbt_timer_provider;

/* For a probe that patches nothing: it has one site, so that its events have an id. */
static inline unsigned int fbt_count_one_site(const struct fbt_probe *probe)
{
	return 1;
}

static inline bool fbt_has_pointees(const struct fbtrace_request *request)
{
	return memchr_inv(request->pointees, 0, sizeof(request->pointees));
}

#endif
