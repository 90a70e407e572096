/* SPDX-License-Identifier: GPL-2.0 */
/* A firing is one event on its way through one enabling. */
#ifndef FBT_FIRE_FIRING_H
#define FBT_FIRE_FIRING_H

#include "core/host.h"
#include "fire/probe.h"
#include "fire/sink.h"

struct fbt_firing {
	struct fbt_cpu *cpu;
	const struct fbt_enabling *enabling;
	const struct fbt_event *event;
	u64 time;

	/* The call that it belongs to. */
	struct fbt_frame *frame; /* NULL if that has none */
	struct fbt_thread *thread; /* of the frame */
	bool is_new_call; /* and not a part that its head has called */

	/* From fbt_firing_begin to fbt_firing_end. */
	struct fbt_machine *machine;
	struct fbtrace_row *row; /* that was updated last */
	struct fbtrace_field *sample; /* of the user stack, once that is wanted */
};

struct fbt_machines {
	bool busy[FBTRACE_LANES];
	struct fbt_machine lanes[FBTRACE_LANES];
};

extern struct fbt_machines __percpu *fbt_machines;

/* Takes the lane's machine. Returns false if this NMI has landed in another's program. */
static inline bool fbt_firing_begin(struct fbt_firing *firing)
{
	enum fbtrace_lane lane = fbt_lane_of(firing->event->context);
	struct fbt_machines *own = raw_cpu_ptr(fbt_machines);

	if (READ_ONCE(own->busy[lane]))
		return false;
	WRITE_ONCE(own->busy[lane], true);
	barrier();

	firing->machine = &own->lanes[lane];
	firing->row = NULL;
	firing->sample = NULL;
	fbt_machine_reset(firing->machine);
	return true;
}

static inline void fbt_firing_end(struct fbt_firing *firing)
{
	barrier();
	WRITE_ONCE(raw_cpu_ptr(fbt_machines)->busy[fbt_lane_of(firing->event->context)], false);
}

/* Where the lane's sample goes, or NULL. */
static inline struct fbtrace_field *fbt_firing_sample_room(const struct fbt_firing *firing)
{
	size_t index = raw_smp_processor_id() * FBTRACE_LANES + fbt_lane_of(firing->event->context);
	void *samples = smp_load_acquire(&firing->cpu->sink->stores->samples);

	return samples ? samples + index * FBTRACE_MAX_SAMPLE : NULL;
}

#endif
