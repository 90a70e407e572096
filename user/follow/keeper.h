/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The keeper answers the agents' questions. It has a thread to itself, so that no
 * program waits for the trace to be written or read. A second thread ticks: it shows
 * the agents that the tool lives, and wakes the recorder as blocks fill.
 */
#ifndef FOLLOW_KEEPER_H
#define FOLLOW_KEEPER_H

#include <semaphore.h>

#include "follow/execs.h"

/* Set the first part and zero the rest. */
struct keeper {
	struct workshop *shop;
	pthread_mutex_t *script_lock;
	pid_t command; /* that is about to exec, or 0 */
	const char *program;

	int wake_fd; /* an eventfd */
	u32 free_at_look; /* blocks and slots. The recorder sets it */
	pthread_t answerer, ticker;
	sem_t is_ready;
	int error;
	struct execs execs;
	bool is_running, stops;
};

int keeper_start(struct keeper *keeper);
/* Comes once the recording is off. */
void keeper_stop(struct keeper *keeper);
u32 count_free(const struct arena *arena);

#endif
