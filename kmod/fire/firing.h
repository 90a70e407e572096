/* SPDX-License-Identifier: GPL-2.0 */
/* One event of a rich tap, as its program sees it. */
#ifndef FBT_FIRE_FIRING_H
#define FBT_FIRE_FIRING_H

#include "fire/calls.h"
#include "fire/machine.h"
#include "fire/script.h"

struct fbt_firing {
	struct fbt_cpu *cpu;
	const struct fbt_tap *tap;
	const struct fbt_event *event;
	u64 time;
	struct fbt_call call;

	/* From fbt_firing_begin to fbt_firing_end. */
	struct fbt_machine *machine;
	struct fbtrace_row *row; /* that was updated last */
	struct fbtrace_field *sample; /* of the user stack, once that is wanted */
};

int fbt_machines_init(void);
void fbt_machines_exit(void);

/* Takes the lane's machine. Returns false if this NMI has landed in another's program. */
bool fbt_firing_begin(struct fbt_firing *firing);
void fbt_firing_run(struct fbt_firing *firing, const struct fbtrace_program *program);
void fbt_firing_end(struct fbt_firing *firing);

/* Where the lane's sample goes, or NULL. */
struct fbtrace_field *fbt_firing_sample_room(const struct fbt_firing *firing);

#endif
