/* SPDX-License-Identifier: GPL-2.0 */
/* A firing is one event on its way through one enabling. */
#ifndef FBT_FIRE_FIRING_H
#define FBT_FIRE_FIRING_H

#include "compat/compat.h"
#include "core/machine.h"
#include "fire/native.h"
#include "fire/probe.h"
#include "fire/sink.h"

struct fbt_firing {
	struct fbt_cpu *cpu;
	const struct fbt_enabling *enabling;
	const struct fbt_event *event;
	u64 time; /* 0 until it is wanted */

	/* The call that it belongs to. */
	struct fbt_frame *frame; /* NULL if that has none */
	struct fbt_thread *thread; /* of the frame */
	bool is_new_call; /* and not a part that its head has called */

	/* From fbt_firing_begin to fbt_firing_end. */
	struct fbt_machine *machine;
	u32 entry_words; /* of the output, at the return of a call that was held back */
	struct fbtrace_field *sample; /* of the user stack, once that is wanted */
};

struct fbt_machines {
	struct fbt_machine lanes[FBTRACE_LANES];
	bool busy[FBTRACE_LANES];
};

extern struct fbt_machines __percpu *fbt_machines;

static inline u64 fbt_firing_time(struct fbt_firing *firing)
{
	if (!firing->time)
		firing->time = fbt_clock_read(&firing->cpu->sink->clock);
	return firing->time;
}

static __always_inline void fbt_firing_use(struct fbt_firing *firing, struct fbt_machine *machine,
					   bool returns, unsigned int nr_values)
{
	const struct fbt_event *event = firing->event;
	const struct fbt_frame *frame = firing->frame;

	firing->machine = machine;
	firing->sample = NULL;
	fbt_machine_reset(machine);
	machine->firing = firing;
	machine->task = current;
	if (returns) {
		machine->results = event->values;
		machine->arguments = frame ? frame->args : NULL;
		machine->nr_arguments = frame ? frame->facts.nr_args : 0;
	} else {
		machine->results = NULL;
		machine->arguments = event->values;
		machine->nr_arguments = nr_values;
	}
}

static __always_inline void fbt_firing_run(struct fbt_firing *firing,
					   const struct fbt_program *program)
{
	bool believed_on = lockdep_hardirqs_enabled();

	if (likely(program->native))
		fbt_call_native(program->native, firing->machine);
	else
		fbt_machine_run(firing, firing->machine, program->start);
	fbt_lockdep_set_hardirqs(believed_on); /* as in fbt_capture */
}

/* Takes the lane's machine. Returns false if this NMI has landed in another's program. */
static inline bool fbt_firing_begin(struct fbt_firing *firing)
{
	enum fbtrace_lane lane = fbt_lane_of(firing->event->context);
	struct fbt_machines *own = raw_cpu_ptr(fbt_machines);

	if (READ_ONCE(own->busy[lane]))
		return false;
	WRITE_ONCE(own->busy[lane], true);
	barrier();
	fbt_firing_use(firing, &own->lanes[lane], firing->event->kind == FBTRACE_KIND_RETURN,
		       firing->event->nr_values);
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
