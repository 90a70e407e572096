/* SPDX-License-Identifier: GPL-2.0 */
/* Why a function of a binary cannot be probed. */
#ifndef BINARY_REFUSAL_H
#define BINARY_REFUSAL_H

enum obstacle {
	OBSTACLE_NONE,
	OBSTACLE_NOT_CALLED,
	OBSTACLE_COLD,
	OBSTACLE_INSIDE,
	OBSTACLE_UNDECODABLE,
	OBSTACLE_DATA,
	OBSTACLE_COMPUTED_JUMP,
	OBSTACLE_OWN_ADDRESS,
	OBSTACLE_SWITCHES_STACKS,
	OBSTACLE_CANCELLATION,
	OBSTACLE_IFUNC,
	OBSTACLE_GO,
	OBSTACLE_NO_ROOM,
	OBSTACLE_LOOP,
	OBSTACLE_ODD_EXIT,
	OBSTACLE_TOO_MANY,
	OBSTACLES
};

const char *obstacle_name(enum obstacle obstacle);
const char *obstacle_text(enum obstacle obstacle);

#endif
