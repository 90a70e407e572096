/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code of a binary, cut into pieces. A piece is a function, or its cold part,
 * as an entry of .eh_frame or a symbol gives it; or else a gap between those.
 */
#ifndef BINARY_PIECES_H
#define BINARY_PIECES_H

#include "binary/eh_frame.h"
#include "binary/refusal.h"

struct piece {
	u64 start, end;
	u64 padding_end; /* the survey sets this and the rest of the second part */
	u64 handlers;
	const struct label *label; /* or NULL */
	bool is_gap;
	enum obstacle obstacle; /* to changing any of its bytes */

	struct piece *owner; /* the function that it is a cold part of, or NULL */
	struct piece *next_part;
	bool has_table; /* of distances to its own code */
	bool is_shared; /* another function jumps into the middle of it, and returns from there */
	bool may_switch; /* it puts its stack pointer by, and leaves with another */
	bool may_land; /* it jumps away with another stack pointer */
};

struct pieces {
	VEC(struct piece) list; /* in order, and apart */
};

struct pieces pieces_find(const struct binary *binary);
void pieces_sort(struct pieces *pieces);
/* Returns NULL if no piece has that address. */
struct piece *piece_at(const struct pieces *pieces, u64 addr);

static inline struct piece *piece_function(struct piece *piece)
{
	return piece && piece->owner ? piece->owner : piece;
}

bool label_is_cold(const struct label *label);

#endif
