/* SPDX-License-Identifier: GPL-2.0 */
/* The commands of <fbtrace/ioctl.h>, and the state of the open file that they act on. */
#ifndef FBT_COMMANDS_H
#define FBT_COMMANDS_H

#include "recording/control.h"

struct fbt_client {
	struct fbt_recording *private, *standing;

	/* Set once, by the start and the rings last, so mmap and poll read them with no lock. */
	struct fbt_recording *started;
	struct fbt_outfit outfit;

	/* Orders the start, the stop and what depends on them, with no wait for anyone's arming. */
	struct mutex lock;
	bool stopped;

	/* As they were at the stop, since the standing recording may then get a new reader. */
	struct fbt_buffer last_notes;
	struct fbt_buffer last_counts;
	int last_error; /* of gathering the counts, which are then not whole */
	struct fbt_clock last_clock;
	u64 end;
};

struct fbt_command {
	unsigned int code;
	int (*run)(struct fbt_client *client, void *argument);
	bool locks_client;
	bool defines; /* lockdown forbids new probes and recordings, as it does new kprobes */
};

static inline struct fbt_ring *fbt_rings_of(const struct fbt_client *client)
{
	return smp_load_acquire(&client->outfit.rings);
}

/* Returns NULL if there is none with this code. */
const struct fbt_command *fbt_command_find(unsigned int code);
/* Fails unless the client is recording. */
int fbt_client_stop(struct fbt_client *client, void *status);

#endif
