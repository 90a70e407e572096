/* SPDX-License-Identifier: GPL-2.0 */
/* What the providers of probes inside a function share. fire/spot.c fires those. */
#ifndef FBT_PROVIDER_INNER_H
#define FBT_PROVIDER_INNER_H

#include "provider/provider.h"
#include "text/spots.h"

static inline struct fbt_inner *fbt_inner_of(const struct fbt_probe *probe)
{
	return container_of((struct fbt_probe *)probe, struct fbt_inner, probe);
}

/* Gives a new one its spots. */
typedef enum fbtrace_refusal fbt_plan_fn(struct fbt_inner *inner, struct fbt_listing *listing,
					 const struct fbt_target *target);

struct fbt_probe *fbt_inner_find(const struct fbt_target *target, enum fbtrace_kind kind);
enum fbtrace_refusal fbt_inner_create(const struct fbt_target *target, enum fbtrace_kind kind,
				      fbt_plan_fn *plan, struct fbt_probe **probe);
void fbt_inner_release(struct fbt_probe *probe);
unsigned int fbt_inner_count_sites(const struct fbt_probe *probe);
size_t fbt_inner_details_size(const struct fbt_probe *probe);
void fbt_inner_describe(const struct fbt_probe *probe, struct fbtrace_probe_info *info,
			void *details);

#endif
