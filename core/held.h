/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What passes from the entry of a call to its return, by way of the frame. */
#ifndef FBT_CORE_HELD_H
#define FBT_CORE_HELD_H

#include "core/lane.h"
#include "core/machine.h"
#include "core/threads.h"

/* Puts no field for no words. */
static inline bool fbt_put_words(struct fbt_machine *machine, enum fbtrace_field_kind kind,
				 const u64 *words, unsigned int count)
{
	struct fbtrace_field *field = fbt_field_start(machine, kind, count * sizeof(u64));

	if (!field || !count)
		return !count;
	fbt_copy_words(field->data, words, count);
	fbt_field_finish(machine, field, count * sizeof(u64));
	return true;
}

/* The first @entry_words of the output are the entry's. */
static inline bool fbt_put_frame(struct fbt_machine *machine, const struct fbt_frame *frame,
				 u8 flags, unsigned int nr_args, unsigned int entry_words)
{
	u32 size = sizeof(struct fbtrace_frame) + nr_args * sizeof(u64);
	struct fbtrace_field *field = fbt_field_start(machine, FBTRACE_FIELD_FRAME, size);
	struct fbtrace_frame *shown;

	if (!field)
		return false;
	field->flags = flags;
	field->index = entry_words;
	shown = (struct fbtrace_frame *)field->data;
	shown->time = frame->time;
	shown->cpu = frame->where.cpu;
	fbt_copy_words(shown->args, frame->args, nr_args);
	fbt_field_finish(machine, field, size);
	return fbt_put_words(machine, FBTRACE_FIELD_COUNTERS, frame->counters,
			     frame->facts.nr_counters);
}

/* Holds back all that an entry's program has done. Returns false if its output found no room. */
static inline bool fbt_hold(struct fbt_cells *cells, struct fbt_stock *stock,
			    struct fbt_frame *frame, const struct fbt_machine *machine,
			    const struct fbtrace_field *sample)
{
	struct fbt_held *held = &frame->facts.held;
	u32 sample_words = fbt_sample_words(sample);

	held->exit_status = machine->exit_status;
	held->records = machine->record;
	held->snapshot = machine->snapshot;
	held->exits = machine->exits;
	if (!machine->length)
		return true;
	if (!fbt_chain_write(cells, stock, &frame->cell, machine->output, machine->length) ||
	    !fbt_chain_write(cells, stock, &frame->cell, (const u64 *)sample, sample_words))
		return false;
	held->output_words = machine->length;
	held->sample_words = sample_words;
	return true;
}

/* Puts that output back. Returns the sample, if it has one and there is @room. */
static inline struct fbtrace_field *fbt_fetch_held(const struct fbt_frame *frame,
						   struct fbt_held held,
						   struct fbt_machine *machine,
						   struct fbtrace_field *room)
{
	const struct fbt_cell *rest =
		fbt_chain_read(&frame->cell, machine->output, held.output_words);

	machine->length = held.output_words;
	if (!held.sample_words || !room)
		return NULL;
	fbt_chain_read(rest, (u64 *)room, held.sample_words);
	return room;
}

/* Then lets it take effect. Returns the words of output that are the entry's. */
static inline u32 fbt_release_held(struct fbt_firing *firing, struct fbt_machine *machine,
				   struct fbt_held held)
{
	fbt_machine_release(firing, machine);
	machine->record = held.records;
	machine->snapshot = held.snapshot;
	machine->exits = held.exits;
	machine->exit_status = held.exit_status;
	return machine->length;
}

#endif
