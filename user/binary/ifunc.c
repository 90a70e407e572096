// SPDX-License-Identifier: GPL-2.0
#include "binary/ifunc.h"
#include "binary/insn.h"

#define VDSO_PREFIX "__vdso_"

struct search {
	const struct binary *binary;
	const struct pieces *pieces;
	u64 *found;
	size_t count;
	bool has_failed;
};

static void consider(struct search *search, u64 addr)
{
	const struct piece *piece = piece_at(search->pieces, addr);
	size_t size;
	const u8 *text = binary_bytes(search->binary, addr, &size);

	search->has_failed |= size > strlen(VDSO_PREFIX) &&
			      !memcmp(text, VDSO_PREFIX, strlen(VDSO_PREFIX));
	if (!piece || piece->start != addr || piece->is_gap)
		return;
	for (size_t i = 0; i < search->count; i++) {
		if (search->found[i] == addr)
			return;
	}
	if (search->count < MAX_CANDIDATES)
		search->found[search->count++] = addr;
	else
		search->has_failed = true;
}

/* Several resolvers may leave the choice to one helper, by a jump. */
static void look_through(struct search *search, u64 addr, bool follows_jumps)
{
	const struct piece *piece = piece_at(search->pieces, addr);
	struct insn insn;

	for (; piece && addr < piece->end && insn_decode(search->binary, addr, piece->end, &insn);
	     addr = insn_end(&insn)) {
		if (insn.is_lea && insn.target)
			consider(search, insn.target);
		else if (search->binary->is_fixed && insn.number)
			consider(search, insn.number);
		else if (follows_jumps && insn_branches(&insn) &&
			 piece_at(search->pieces, insn.target) != piece)
			look_through(search, insn.target, false);
	}
}

size_t ifunc_candidates(const struct binary *binary, const struct pieces *pieces, u64 resolver,
			u64 candidates[MAX_CANDIDATES])
{
	struct search search = { binary, pieces, candidates };

	look_through(&search, resolver, true);
	return search.has_failed ? 0 : search.count;
}
