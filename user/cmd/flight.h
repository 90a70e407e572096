/* SPDX-License-Identifier: GPL-2.0 */
/* A session that saves nothing until it is asked to. */
#ifndef CMD_FLIGHT_H
#define CMD_FLIGHT_H

#include "cmd/session.h"

/* What the numbers in the messages between 'fbtrace snapshot' and a recorder are. */
enum {
	REQUEST_COPY /* is 1 to be handed the trace, and not have it saved */
};

enum {
	REPLY_EVENTS,
	REPLY_LOST,
	REPLY_BYTES
};

/* Takes the place of writing the trace as it comes. Only stops, if the start has @failed. */
int flight_run(struct session *session, bool failed);

#endif
