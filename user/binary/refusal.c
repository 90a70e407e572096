// SPDX-License-Identifier: GPL-2.0
#include "binary/refusal.h"

static const struct {
	const char *name, *text;
} obstacles[OBSTACLES] = {
	[OBSTACLE_NOT_CALLED] = { "not-called", "it is not entered by a call" },
	[OBSTACLE_COLD] = { "cold", "it is the cold part of a function; probe that" },
	[OBSTACLE_INSIDE] = { "inside", "its code is shared with another function" },
	[OBSTACLE_UNDECODABLE] = { "undecodable",
				   "not all of it, or of its tables, can be decoded" },
	[OBSTACLE_DATA] = { "data", "some of its bytes may be data" },
	[OBSTACLE_COMPUTED_JUMP] = { "computed-jump",
				     "it has a jump whose targets cannot be known" },
	[OBSTACLE_OWN_ADDRESS] = { "own-address", "it relies on running at its own addresses" },
	[OBSTACLE_SWITCHES_STACKS] = { "switches-stacks", "it returns on another stack" },
	[OBSTACLE_CANCELLATION] = { "cancellation",
				    "a thread may be cancelled at any of its instructions" },
	[OBSTACLE_IFUNC] = { "ifunc", "its code is chosen at run time, from outside its file" },
	[OBSTACLE_GO] = { "go", "Go's small and moving stacks have no room for a probe" },
	[OBSTACLE_NO_ROOM] = { "no-room", "there is no room for a jump" },
	[OBSTACLE_LOOP] = { "loop",
			    "a loop goes back to its first instruction, and cannot be moved" },
	[OBSTACLE_ODD_EXIT] = { "odd-exit", "it leaves by neither a return nor a tail call" },
	[OBSTACLE_TOO_MANY] = { "too-many",
				"it has over 65,535 sites, or for its branches over 1 MiB of code" },
};

const char *obstacle_name(enum obstacle obstacle)
{
	return obstacles[obstacle].name;
}

const char *obstacle_text(enum obstacle obstacle)
{
	return obstacles[obstacle].text;
}
