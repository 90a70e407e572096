// SPDX-License-Identifier: GPL-2.0
#include "binary/insn.h"
#include "binary/pieces.h"

struct finder {
	const struct binary *binary;
	struct pieces pieces;
};

static const struct section *code_section_at(const struct binary *binary, u64 addr)
{
	const struct section *section = binary_section_at(binary, addr);

	return section && section->flags & SHF_EXECINSTR && !section_is_plt(section) ? section :
										       NULL;
}

static void take_entry(void *data, const struct frame_entry *entry)
{
	struct finder *finder = data;
	const struct section *section = code_section_at(finder->binary, entry->start);

	/* Unwinders know a signal's return by its very bytes. */
	if (section && entry->end - section->addr <= section->size)
		*vec_add(&finder->pieces.list) =
			(struct piece){ entry->start, entry->end, .handlers = entry->handlers,
					.obstacle = entry->is_signal ? OBSTACLE_NOT_CALLED :
								       OBSTACLE_NONE };
}

static int by_start(const void *a, const void *b)
{
	const struct piece *x = a, *y = b;

	return x->start != y->start ? (x->start > y->start) - (x->start < y->start) :
				      (x->end < y->end) - (x->end > y->end);
}

void pieces_sort(struct pieces *pieces)
{
	size_t kept = 0;

	vec_sort(&pieces->list, by_start);
	vec_for_each(piece, &pieces->list) {
		struct piece *last = kept ? &pieces->list.items[kept - 1] : NULL;

		if (!last || piece->start >= last->end) {
			pieces->list.items[kept++] = *piece;
		} else if (piece->start != last->start) {
			last->end = piece->end > last->end ? piece->end : last->end;
			last->obstacle = OBSTACLE_INSIDE;
		}
	}
	pieces->list.count = kept;
}

static int is_in_piece(const void *addr, const void *item)
{
	const struct piece *piece = item;

	return *(const u64 *)addr < piece->start ? -1 : *(const u64 *)addr >= piece->end;
}

struct piece *piece_at(const struct pieces *pieces, u64 addr)
{
	return pieces->list.count ? bsearch(&addr, pieces->list.items, pieces->list.count,
					    sizeof(struct piece), is_in_piece) :
				    NULL;
}

/* Goes on for as long as a branch leads further. Functions with no symbol may follow. */
static u64 end_of_flow(const struct binary *binary, u64 start, u64 limit)
{
	struct insn insn;

	for (u64 at = start, reach = start; insn_decode(binary, at, limit, &insn);
	     at += insn.length) {
		if (insn_branches(&insn) && insn.target > reach && insn.target < limit)
			reach = insn.target;
		if (insn.kind == INSN_JUMP_INDIRECT && insn_operand_register(binary, &insn) >= 0)
			break;
		if (!insn_goes_on(&insn) && reach <= at)
			return insn_end(&insn);
	}
	return limit;
}

static u64 end_of(const struct binary *binary, const struct label *label, u64 limit)
{
	const struct label *next = label, *end = binary->labels.items + binary->labels.count;

	if (label->size)
		return label->size < limit - label->addr ? label->addr + label->size : limit;
	while (next < end && next->addr < limit &&
	       (next->addr == label->addr || !next->is_function))
		next++;
	return end_of_flow(binary, label->addr,
			   next < end && next->addr < limit ? next->addr : limit);
}

static void add_labelled(struct finder *finder)
{
	size_t count = finder->pieces.list.count, next = 0;

	vec_for_each(label, &finder->binary->labels) {
		const struct section *section = code_section_at(finder->binary, label->addr);
		u64 limit;

		if (!label->is_function || !section)
			continue;
		while (next < count && finder->pieces.list.items[next].end <= label->addr)
			next++;
		limit = section->addr + section->size;
		if (next < count && finder->pieces.list.items[next].start < limit)
			limit = finder->pieces.list.items[next].start;
		if (limit > label->addr)
			*vec_add(&finder->pieces.list) =
				(struct piece){ label->addr, end_of(finder->binary, label, limit) };
	}
}

/* The C library ends the entry for clone() just before the system call, and the function goes on. */
static void take_sequel(const struct binary *binary, struct piece *piece, u64 limit)
{
	struct insn insn;
	u64 at = piece->start;

	if (piece->obstacle || !insn_decode(binary, piece->end, limit, &insn) ||
	    insn_is_filler(&insn))
		return;
	while (at < piece->end && insn_decode(binary, at, piece->end, &insn))
		at = insn_end(&insn);
	if (at < piece->end || insn_is_call(&insn) || insn_is_filler(&insn))
		return;
	while (insn_goes_on(&insn) && piece->end < limit &&
	       insn_decode(binary, piece->end, limit, &insn))
		piece->end = insn_end(&insn);
}

static void add_sequels(struct finder *finder)
{
	vec_for_each(piece, &finder->pieces.list) {
		const struct section *section = binary_section_at(finder->binary, piece->start);
		u64 limit = section->addr + section->size;

		if (piece + 1 < finder->pieces.list.items + finder->pieces.list.count &&
		    piece[1].start < limit)
			limit = piece[1].start;
		if (piece->end < limit)
			take_sequel(finder->binary, piece, limit);
	}
}

static void add_gaps(struct finder *finder)
{
	size_t count = finder->pieces.list.count, next = 0;

	vec_for_each(section, &finder->binary->sections) {
		u64 at = section->addr, end = at + section->size;

		while (at < end && code_section_at(finder->binary, at)) {
			bool is_last = next == count ||
				       finder->pieces.list.items[next].start >= end;
			u64 until = is_last ? end : finder->pieces.list.items[next].start;

			if (at < until)
				*vec_add(&finder->pieces.list) =
					(struct piece){ at, until, .is_gap = true };
			at = is_last ? end : finder->pieces.list.items[next++].end;
		}
	}
}

struct pieces pieces_find(const struct binary *binary)
{
	struct finder finder = { binary };

	eh_frame_read(binary, take_entry, &finder);
	pieces_sort(&finder.pieces);
	add_labelled(&finder);
	pieces_sort(&finder.pieces);
	add_sequels(&finder);
	add_gaps(&finder);
	pieces_sort(&finder.pieces);
	vec_for_each(label, &binary->labels) {
		struct piece *piece = label->is_function ? piece_at(&finder.pieces, label->addr) :
							   NULL;

		if (piece && piece->start == label->addr && !piece->label)
			piece->label = label;
	}
	return finder.pieces;
}

bool label_is_cold(const struct label *label)
{
	const char *suffix = label ? strstr(label->name, ".cold") : NULL;

	return suffix && (!suffix[strlen(".cold")] || suffix[strlen(".cold")] == '.');
}
