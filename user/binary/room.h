/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding five bytes for a jump at each spot of a function.
 *
 * Instructions are moved to a stub. Wherever control can still arrive at one that has
 * moved, a jump must stand, over the bytes of those that follow it and any padding.
 * Where they are too few, a short jump leads to a hole that holds the long one; or the
 * branches that lead there are moved too, so that no jump is needed.
 *
 * A call is never made from a stub, where no unwinder could follow its return address.
 * If one is in the way, it is made to call the stub, which ends in a jump to the callee.
 *
 * To count a function's branches, all of it moves that can, and control leaves the stub only
 * for its calls. Such a call is counted on the way there, if there is no other way.
 */
#ifndef BINARY_ROOM_H
#define BINARY_ROOM_H

#include "binary/spots.h"

struct move {
	struct insn insn;
	bool is_head; /* so a jump stands here */
	bool is_in_call; /* the stub is reached by the call that ends these */
	bool stays; /* it is a call, which the stub only counts and then jumps to */
	u32 branch; /* among the plan's, plus one; or 0 if it is not counted */
	u64 hole; /* of a head with a short jump, or 0 */
};

enum room_option {
	ROOM_BORROWS = 1 << 0, /* a hole may lie outside the function */
	ROOM_MOVES_ALL = 1 << 1,
};

struct moves {
	VEC(struct move) list;
};

/*
 * Adds the instructions that move, and takes the bytes that they need. If there is no
 * room, changes nothing and returns the spot that has none.
 */
const struct spot *make_room(const struct routine *routine, const struct spots *spots,
			     unsigned int options, struct moves *moves, enum obstacle *why);

#endif
