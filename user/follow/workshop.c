// SPDX-License-Identifier: GPL-2.0
#include "follow/workshop.h"
#include "base/units.h"

void workshop_publish(struct workshop *shop)
{
	struct patchings *patchings = &shop->patchings;
	struct news news = { .probes = patchings->probes, .nr_sites = shop->arena.nr_sites };

	while (shop->types_told < patchings->wants.types.all.count)
		type_encode(patchings->wants.types.all.items[shop->types_told++], &news.types);
	/* A clause that has met new functions may have learnt the types of its outputs. */
	for (size_t i = 0; patchings->has_compiled && i < patchings->wants.script->outputs.count;
	     i++)
		output_encode(&patchings->wants.script->outputs.items[i], &news.outputs);
	for (; shop->patchings_told < patchings->all.count; shop->patchings_told++) {
		vec_for_each(fact, &patchings->all.items[shop->patchings_told]->facts)
			*vec_add(&news.facts) = fact;
	}
	newsdesk_add_descriptions(&shop->desk, &news);
	patchings->probes = (struct text){};
	patchings->has_compiled = false;
}

void workshop_tell_maps(struct workshop *shop, u32 pid, const struct maps *maps)
{
	u64 now = monotonic_ns();

	vec_for_each(region, &maps->list) {
		if (region->is_code && *region->code.path)
			newsdesk_add_event(&shop->desk,
					   (struct task_event){ TASK_MMAP, now, pid,
								.region = region->code });
	}
}
