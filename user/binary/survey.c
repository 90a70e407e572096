// SPDX-License-Identifier: GPL-2.0
#include "binary/insn.h"
#include "binary/pointers.h"
#include "binary/survey.h"

#define ALIGNMENT 16
/* From loading the stack pointer to the jump, in instructions. */
#define MAX_LANDING 16
/* Of its own, that a function is taken to measure a table's entries from. */
#define MAX_BASES 8
#define MAX_SHORT_SIZE 256

/* From one piece to another, by a branch or a table. */
struct crossing {
	u64 from, to;
	bool is_jump; /* which a tail call could be */
	bool is_branch;
};

struct reference {
	u64 from, to;
};

struct surveyor {
	struct survey *survey;
	VEC(struct crossing) crossings;
	VEC(struct reference) references; /* in order of where they are from */
	struct map referenced;
	const struct piece *piece;
};

static void note_address(struct surveyor *s, const struct insn *insn, u64 addr)
{
	survey_mark(s->survey, addr, MARK_PINNED | MARK_NAMED);
	if (!binary_section_at(s->survey->binary, addr))
		return;
	*vec_add(&s->references) = (struct reference){ insn->addr, addr };
	map_set(&s->referenced, addr, s);
}

static void note_insn(struct surveyor *s, const struct piece *piece, const struct insn *insn)
{
	struct survey *survey = s->survey;
	bool stays = insn->target >= piece->start && insn->target < piece->end;

	survey_mark(survey, insn->addr, MARK_INSN);
	if (survey->binary->is_fixed && insn->number)
		note_address(s, insn, insn->number);
	if (insn->is_sled)
		survey_mark(survey, insn->addr, MARK_PINNED);
	if (!insn->target || insn->is_opaque)
		return;
	if (insn->kind == INSN_CALL)
		survey_mark(survey, insn->target, MARK_PINNED | MARK_NAMED | MARK_CALLED);
	else if (insn->is_lea)
		note_address(s, insn, insn->target);
	else if (insn->relative_at)
		survey_mark(survey, insn->target, piece->is_gap ? 0 : MARK_DATA);
	else if (piece->is_gap)
		survey_mark(survey, insn->target, MARK_PINNED);
	else if (!stays)
		*vec_add(&s->crossings) = (struct crossing){ insn->addr, insn->target,
							     insn->kind == INSN_JUMP, true };
}

static bool has_bytes(const struct survey *survey, const struct piece *piece, const char *bytes,
		      size_t size)
{
	return memmem(binary_code(survey->binary, piece->start), piece->end - piece->start, bytes,
		      size);
}

#define HAS_BYTES(survey, piece, bytes) has_bytes(survey, piece, bytes, sizeof(bytes) - 1)

/* These are told by their code, as a file may be stripped. */
static enum obstacle obstacle_by_shape(const struct survey *survey, const struct piece *piece)
{
	/* cmp %fs:0x70, with %rsp or %r11: -fsplit-stack, which goes on one byte past a return address */
	if (HAS_BYTES(survey, piece, "\x64\x48\x3b\x24\x25\x70\0\0\0") ||
	    HAS_BYTES(survey, piece, "\x64\x4c\x3b\x1c\x25\x70\0\0\0"))
		return OBSTACLE_SWITCHES_STACKS;
	/*
	 * %fs:0x10, 0x308 and lock cmpxchg: glibc makes a thread cancellable. A stripped
	 * static program would not unwind from a stub, as its unwinder cannot be found.
	 */
	if (piece->end - piece->start <= MAX_SHORT_SIZE &&
	    HAS_BYTES(survey, piece, "\x25\x10\0\0\0") &&
	    HAS_BYTES(survey, piece, "\x08\x03\0\0") && HAS_BYTES(survey, piece, "\xf0\x0f\xb1"))
		return OBSTACLE_CANCELLATION;
	return OBSTACLE_NONE;
}

/* Goes on past what it cannot decode, as the code after that may well be real. */
static void sweep(struct surveyor *s, struct piece *piece)
{
	unsigned int landing = 0;
	bool uses_gs = false, has_saved_sp = false, has_loaded_sp = false, is_straight = true;
	struct insn insn;

	for (u64 at = piece->start; at < piece->end; at += insn.length) {
		if (!insn_decode(s->survey->binary, at, piece->end, &insn)) {
			if (!piece->is_gap)
				piece->obstacle = piece->obstacle ?: OBSTACLE_UNDECODABLE;
			insn.length = 1;
			continue;
		}
		note_insn(s, piece, &insn);
		uses_gs |= insn.uses_gs;
		has_saved_sp |= insn.saves_sp;
		has_loaded_sp |= insn.loads_sp && has_saved_sp;
		is_straight &= !insn_is_call(&insn) && !insn_branches(&insn);
		piece->may_land |= landing &&
				   (insn.kind == INSN_JUMP_INDIRECT ||
				    (insn.kind == INSN_RETURN && landing == MAX_LANDING));
		landing = insn.loads_sp			   ? MAX_LANDING :
			  landing && insn.kind <= INSN_NOP ? landing - 1 :
							     0;
	}
	piece->may_switch = has_loaded_sp && is_straight &&
			    piece->end - piece->start <= MAX_SHORT_SIZE;
	if (!piece->is_gap)
		piece->obstacle = piece->obstacle ?: obstacle_by_shape(s->survey, piece);
	s->survey->uses_gs |= uses_gs && !piece->is_gap && !piece->obstacle && piece->label;
}

static void take_pointer(void *data, const struct pointer *pointer)
{
	struct survey *survey = data;
	const struct section *home = binary_section_at(survey->binary, pointer->place);
	struct piece *piece;

	survey_mark(survey, pointer->target, MARK_PINNED | MARK_NAMED);
	if (pointer->lazy_name)
		map_set(&survey->lazy_slots, pointer->place, (void *)pointer->lazy_name);
	for (size_t i = 0; pointer->is_relocated && i < sizeof(u64); i++)
		survey_mark(survey, pointer->place + i, MARK_FIXED);
	/* The kernel restarts such a sequence only if it finds the thread at those addresses. */
	if (home && !strcmp(home->name, "__rseq_cs") &&
	    (piece = piece_at(&survey->pieces, pointer->target)))
		piece->obstacle = OBSTACLE_OWN_ADDRESS;
}

static void take_table_target(void *data, u64 addr)
{
	struct surveyor *s = data;

	survey_mark(s->survey, addr, MARK_PINNED);
	if (addr < s->piece->start || addr >= s->piece->end)
		*vec_add(&s->crossings) = (struct crossing){ s->piece->start, addr };
}

/* Nothing says how long it is. What follows is another table, if anything refers to that. */
static bool read_table(struct surveyor *s, u64 table, u64 base, size_t width)
{
	const struct binary *binary = s->survey->binary;
	bool may_be_past = base != table, any = false;
	size_t size;
	const u8 *bytes = binary_bytes(binary, table, &size);

	for (size_t at = 0; at + width <= size; at += width) {
		bool is_insn, is_own;
		u64 target, distance = 0;

		memcpy(&distance, bytes + at, width);
		target = base + ((s64)(distance << (64 - 8 * width)) >> (64 - 8 * width));
		is_insn = survey_marks(s->survey, target) & MARK_INSN;
		is_own = target >= s->piece->start && target < s->piece->end;
		may_be_past |= at && map_get(&s->referenced, table + at);
		if (may_be_past ? !is_insn || !is_own :
				  target < binary->code_start || target > binary->code_end)
			break;
		if (is_insn)
			take_table_target(s, target);
		any |= is_insn && is_own && distance;
	}
	return any;
}

static void read_tables_of(struct surveyor *s, struct piece *piece, const struct reference *first,
			   const struct reference *end)
{
	u64 bases[MAX_BASES];
	size_t nr_bases = 0;

	s->piece = piece;
	for (const struct reference *own = first; own < end && nr_bases < MAX_BASES; own++) {
		bool is_new = own->to > piece->start && own->to < piece->end;

		for (size_t i = 0; i < nr_bases; i++)
			is_new &= bases[i] != own->to;
		if (is_new)
			bases[nr_bases++] = own->to;
	}
	for (; first < end; first++) {
		if (survey_marks(s->survey, first->to) & MARK_INSN &&
		    !piece_at(&s->survey->pieces, first->to)->is_gap)
			continue;
		piece->has_table |= read_table(s, first->to, first->to, sizeof(s32));

		/* Differences of labels may have any type, but only the usual one is trusted. */
		for (size_t i = 0; i < nr_bases; i++) {
			for (size_t width = 1; width <= sizeof(u64); width *= 2)
				piece->has_table |= read_table(s, first->to, bases[i], width) &&
						    width == sizeof(s32);
		}
	}
}

static void read_tables(struct surveyor *s)
{
	const struct reference *next = s->references.items, *end = next + s->references.count;

	vec_for_each(piece, &s->survey->pieces.list) {
		const struct frame_entry entry = { piece->start, piece->end, piece->handlers };
		const struct reference *first = next;

		while (next < end && next->from < piece->end)
			next++;
		read_tables_of(s, piece, first, next);
		if (piece->handlers &&
		    !eh_frame_landing_pads(s->survey->binary, &entry, take_table_target, s))
			piece->obstacle = OBSTACLE_UNDECODABLE;
	}
}

static u64 end_of_padding(const struct survey *survey, const struct piece *gap)
{
	const u8 in_use = MARK_PINNED | MARK_DATA | MARK_FIXED;
	u64 at = gap->start, aligned = at;
	struct insn insn;

	for (; at < gap->end && insn_decode(survey->binary, at, gap->end, &insn) &&
	       insn_is_filler(&insn);
	     at += insn.length) {
		for (u64 byte = at; byte < insn_end(&insn); byte++) {
			if (survey_marks(survey, byte) & in_use)
				return aligned;
		}
		if (!(insn_end(&insn) % ALIGNMENT))
			aligned = insn_end(&insn);
	}
	return at == gap->end ? at : aligned;
}

static bool runs_off_its_end(const struct survey *survey, const struct piece *piece)
{
	u64 at = piece->end;
	struct insn insn;

	do {
		while (--at > piece->start && !(survey_marks(survey, at) & MARK_INSN))
			;
		if (piece->obstacle || !insn_decode(survey->binary, at, piece->end, &insn))
			return true;
	} while (at > piece->start && insn.kind == INSN_NOP &&
		 !(survey_marks(survey, at) & MARK_PINNED));
	return insn_goes_on(&insn) && !insn_is_call(&insn) && insn.kind != INSN_TRAP;
}

/* What is no padding is code that nothing describes. Its functions start where something leads. */
static void divide_gaps(struct survey *survey)
{
	struct pieces all = {};

	vec_for_each(piece, &survey->pieces.list) {
		struct piece *last = all.list.count ? &all.list.items[all.list.count - 1] : NULL;
		bool follows = last && last->end == piece->start;
		u64 start = piece->start;

		piece->padding_end = piece->end;
		if (follows && runs_off_its_end(survey, last))
			survey_mark(survey, start, MARK_PINNED);
		else if (follows && piece->is_gap)
			start = last->padding_end = end_of_padding(survey, piece);
		for (u64 at = piece->start; at < start; at++)
			survey_mark(survey, at, MARK_SPARE);
		if (!piece->is_gap)
			*vec_add(&all.list) = *piece;
		for (u64 at = start + 1; piece->is_gap && at <= piece->end; at++) {
			if (at < piece->end && !(survey_marks(survey, at) & MARK_NAMED))
				continue;
			*vec_add(&all.list) = (struct piece){ start,
							      at,
							      at,
							      .is_gap = true,
							      .has_table = piece->has_table,
							      .may_land = piece->may_land };
			start = at;
		}
	}
	free(survey->pieces.list.items);
	survey->pieces = all;
}

/* What the crossings say of one piece. */
struct evidence {
	struct piece *source; /* the one that leads to it */
	bool has_other_sources;
	bool is_no_function;
};

static void weigh(const struct survey *survey, struct evidence *all,
		  const struct crossing *crossing)
{
	struct piece *from = piece_at(&survey->pieces, crossing->from);
	struct piece *to = piece_at(&survey->pieces, crossing->to);
	struct evidence *evidence = to ? &all[to - survey->pieces.list.items] : NULL;

	if (!from || !to)
		return;
	evidence->has_other_sources |= evidence->source && evidence->source != from;
	evidence->source = from;
	evidence->is_no_function |= crossing->to != to->start || !crossing->is_jump;
	all[from - survey->pieces.list.items].is_no_function |= crossing->to != to->start;
}

static bool is_cold(const struct survey *survey, const struct piece *piece,
		    const struct evidence *evidence)
{
	if (!evidence->source || evidence->has_other_sources || piece->is_gap)
		return false;
	if (piece->label)
		return label_is_cold(piece->label);
	/* A switch's table may have its first address, but only a function is ever called. */
	if (eh_frame_stack_at(survey->binary, piece->start) == STACK_OTHER)
		return !(survey_marks(survey, piece->start) & MARK_CALLED);
	return evidence->is_no_function && !(survey_marks(survey, piece->start) & MARK_NAMED);
}

static void join_parts(struct surveyor *s)
{
	struct survey *survey = s->survey;
	struct evidence *all = xzalloc((survey->pieces.list.count + 1) * sizeof(*all));

	vec_for_each(crossing, &s->crossings)
		weigh(survey, all, crossing);
	vec_for_each(piece, &survey->pieces.list) {
		const struct evidence *evidence = &all[piece - survey->pieces.list.items];

		if (!piece->next_part && is_cold(survey, piece, evidence) &&
		    !evidence->source->owner) {
			piece->owner = evidence->source;
			piece->next_part = piece->owner->next_part;
			piece->owner->next_part = piece;
		}
	}
	vec_for_each(crossing, &s->crossings) {
		struct piece *to = piece_function(piece_at(&survey->pieces, crossing->to));
		bool is_insn = survey_marks(survey, crossing->to) & MARK_INSN;

		if (piece_function(piece_at(&survey->pieces, crossing->from)) == to)
			continue;
		survey_mark(survey, crossing->to, MARK_PINNED | (is_insn ? 0 : MARK_FIXED));
		if (to && crossing->is_branch && crossing->to != to->start)
			to->is_shared = true;
	}
	free(all);
}

/* A branch to the end of a function is how compilers say that it is never taken. */
static void pin_gap_targets(struct surveyor *s)
{
	vec_for_each(crossing, &s->crossings) {
		const struct piece *to = piece_at(&s->survey->pieces, crossing->to);

		if (to && to->is_gap)
			survey_mark(s->survey, crossing->to, MARK_PINNED);
	}
}

void survey_begin(struct survey *survey, const struct binary *binary, struct pieces pieces)
{
	struct surveyor s = { survey };

	*survey = (struct survey){ binary, pieces,
				   xzalloc(binary->code_end - binary->code_start + 1) };
	vec_for_each(piece, &survey->pieces.list)
		sweep(&s, piece);
	vec_for_each(label, &binary->labels) {
		if (label->is_function ? !label_is_cold(label) : label->binding != STB_LOCAL)
			survey_mark(survey, label->addr, MARK_PINNED | MARK_NAMED);
	}
	pointers_read(binary, take_pointer, survey);
	read_tables(&s);
	pin_gap_targets(&s);
	divide_gaps(survey);
	join_parts(&s);
	free(s.crossings.items);
	free(s.references.items);
	map_free(&s.referenced);
}

void survey_free(struct survey *survey)
{
	free(survey->pieces.list.items);
	free(survey->marks);
	map_free(&survey->lazy_slots);
}
