// SPDX-License-Identifier: GPL-2.0
#include "arm/nearest.h"

#define MAX_SEARCHES 8

static bool is_about_the_place(enum fbtrace_refusal refusal)
{
	return refusal >= FBTRACE_REFUSE_NOT_INSTRUCTION && refusal <= FBTRACE_REFUSE_BYTES_TAKEN;
}

static void search_around(struct device *device, struct choice *choice)
{
	struct probes unread = {};
	struct batch batch = {};

	for (s64 offset = choice->key.offset - NEAREST_REACH;
	     offset <= choice->key.offset + NEAREST_REACH; offset++)
		batch_add(&batch, choice->symbol,
			  (struct fbtrace_request){ .points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT),
						    .flags = FBTRACE_PROBE_OPTIONAL,
						    .provider = FBTRACE_PROVIDER_INSTRUCTION,
						    .offset = (s32)offset });
	choice->searched = !device_add(device, &batch, &unread);
	vec_for_each(answer, &batch.requests) {
		if (answer->refusal || answer->offset == choice->key.offset)
			continue;
		if (answer->offset < choice->key.offset)
			choice->before = answer->offset;
		else
			choice->after = choice->after ?: answer->offset;
	}
	probes_free(&unread);
	batch_free(&batch);
}

void find_nearest_instructions(struct device *device, const struct selection *selection)
{
	size_t searches = 0;

	vec_for_each(entry, &selection->choices) {
		struct choice *choice = *entry;

		if (choice->key.provider == FBTRACE_PROVIDER_INSTRUCTION && !choice->searched &&
		    is_about_the_place(choice->refusal) && searches++ < MAX_SEARCHES)
			search_around(device, choice);
	}
}
