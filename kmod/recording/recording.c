// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "provider/gate.h"
#include "recording/recording.h"

LIST_HEAD(fbt_recordings);

static void wake_readers(struct irq_work *work)
{
	wake_up_interruptible(&container_of(work, struct fbt_cpu, wake)->sink->readers);
}

struct fbt_recording *fbt_recording_create(bool standing)
{
	struct fbt_recording *recording = kzalloc(sizeof(*recording), GFP_KERNEL);
	int cpu;

	if (!recording)
		return NULL;
	recording->sink.cpus = alloc_percpu(struct fbt_cpu);
	if (!recording->sink.cpus) {
		kfree(recording);
		return NULL;
	}
	for_each_possible_cpu(cpu) {
		struct fbt_cpu *state = per_cpu_ptr(recording->sink.cpus, cpu);

		state->sink = &recording->sink;
		init_irq_work(&state->wake, wake_readers);
	}
	init_waitqueue_head(&recording->sink.readers);
	INIT_LIST_HEAD(&recording->requests);
	INIT_LIST_HEAD(&recording->scripts);
	recording->standing = standing;
	recording->next_site = FBTRACE_FIRST_SITE;
	list_add_tail(&recording->link, &fbt_recordings);
	return recording;
}

void fbt_recording_free(struct fbt_recording *recording)
{
	list_del(&recording->link);
	fbt_buffer_free(&recording->notes);
	fbt_buffer_free(&recording->retired_counts);
	fbt_gate_give_back(&recording->sink);
	free_percpu(recording->sink.cpus);
	kfree(recording);
}
