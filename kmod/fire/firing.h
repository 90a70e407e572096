/* SPDX-License-Identifier: GPL-2.0 */
/* One event of a rich tap: its frame, its program, and the strings of its arguments. */
#ifndef FBT_FIRE_FIRING_H
#define FBT_FIRE_FIRING_H

#include "fire/machine.h"
#include "fire/script.h"
#include "fire/sink.h"

struct fbt_firing {
	struct fbt_cpu *cpu;
	const struct fbt_tap *tap;
	const struct fbt_event *event;
	u64 time;
	struct fbt_machine *machine;
	const u64 *values; /* to record */
	struct fbtrace_row *row; /* that was updated last */
	bool has_frame;
	struct fbt_frame frame; /* this entry's arguments, or those of this return's entry */
};

int fbt_machines_init(void);
void fbt_machines_exit(void);

/* Returns false if this NMI has landed in another's program. */
bool fbt_firing_begin(struct fbt_firing *firing, struct fbt_cpu *cpu, const struct fbt_tap *tap,
		      const struct fbt_event *event, u64 time);
/* Returns true if the event is to be recorded, with the machine's output. */
bool fbt_firing_run(struct fbt_firing *firing);
void fbt_firing_end(struct fbt_firing *firing);

/* capture.c: each fills the data of a started field, and returns its size. */
u32 fbt_capture_string(struct fbtrace_field *field, u64 addr, u32 limit);
u32 fbt_capture_stack(struct fbtrace_field *field, const struct fbt_event *event, u32 limit);
u32 fbt_capture_user_stack(struct fbtrace_field *field, u32 pid, u32 limit);
unsigned long fbt_capture_caller(const struct fbt_event *event);

#endif
