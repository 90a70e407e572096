// SPDX-License-Identifier: GPL-2.0
#include "binary/origins.h"

static void put(struct origins *origins, u32 at, u32 offset, u32 depth)
{
	if (origins->list.count && origins->list.items[origins->list.count - 1].at == at)
		origins->list.count--;
	*vec_add(&origins->list) = (struct agent_origin){ at, offset,
							  depth % AGENT_RED_ZONE / sizeof(u64),
							  depth >= AGENT_RED_ZONE };
}

void origins_add(struct origins *origins, u32 at, u32 offset)
{
	put(origins, at, offset, 0);
}

void origins_push(struct origins *origins, u32 at, int bytes)
{
	const struct agent_origin *last = &origins->list.items[origins->list.count - 1];

	put(origins, at, last->offset, agent_origin_depth(last) + bytes);
}
