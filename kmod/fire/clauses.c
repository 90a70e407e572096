// SPDX-License-Identifier: GPL-2.0
#include "core/held.h"
#include "fire/calls.h"
#include "fire/clauses.h"
#include "fire/pointee.h"
#include "fire/stream.h"

static void run(struct fbt_firing *firing, const struct fbt_program *program)
{
	if (program)
		fbt_firing_run(firing, program);
}

bool fbt_clauses_pass_root(struct fbt_firing *firing)
{
	bool passes;

	if (!fbt_firing_begin(firing))
		return false;
	run(firing, firing->enabling->clauses->root_program);
	passes = firing->machine->record;
	fbt_firing_end(firing);
	return passes;
}

static noinline void put_counters(struct fbt_firing *firing)
{
	u64 values[FBTRACE_MAX_COUNTERS];

	if (!fbt_put_words(firing->machine, FBTRACE_FIELD_COUNTERS, values,
			   fbt_read_counters(firing->cpu, values)))
		fbt_firing_fault(firing, FBTRACE_FAULT_OUTPUT_FULL);
}

/* Returns the event's own values if those will do, and otherwise @room. */
static const u64 *gather_arguments(struct fbt_firing *firing, u64 *room, unsigned int count)
{
	if (likely(count <= firing->event->nr_values))
		return firing->event->values;
	while (count--)
		fbt_firing_argument(firing, count, &room[count]);
	return room;
}

static void save_frame(struct fbt_firing *firing)
{
	const struct fbt_sink *sink = firing->cpu->sink;
	struct fbt_frame *frame;

	fbt_call_add_frame(firing);
	frame = firing->frame;
	if (!frame)
		return;
	frame->where = fbt_where(firing->event->context);
	frame->time = firing->time;
	frame->facts.nr_args = firing->enabling->clauses->saved_words;
	fbt_copy_words(frame->args, gather_arguments(firing, frame->args, frame->facts.nr_args),
		       frame->facts.nr_args);
	frame->facts.nr_counters =
		sink->counters ? fbt_read_counters(firing->cpu, frame->counters) : 0;
}

/* The entry's clauses run now, while memory is as the call found it. */
static void hold_entry(struct fbt_firing *firing, const struct fbt_program *program)
{
	struct fbt_machine *machine = firing->machine;
	struct fbt_frame *frame = firing->frame;
	struct fbt_held *held = &frame->facts.held;

	machine->holds = true;
	run(firing, program);
	held->unread_pointers = fbt_put_pointees(firing, firing->enabling->clauses->pointers,
						 frame->args, frame->facts.nr_args);
	if (!fbt_hold(&fbt_sink_threads(firing->cpu->sink)->cells,
		      fbt_stock_of(firing->cpu, firing->event->context), frame, machine,
		      firing->sample))
		fbt_firing_fault(firing, FBTRACE_FAULT_NO_CELL);
	held->shown_args = firing->enabling->clauses->arg_words;

	if (machine->record || (program->flags & FBTRACE_PROGRAM_WANTS_OPEN)) {
		frame->facts.site = FBTRACE_TAG_ID(firing->enabling->tag);
		/* __switch_to leaves its frame with the next task, and has soon returned. */
		if (firing->thread->key == fbt_thread_key(current, firing->event->context))
			fbt_describe_current(firing->cpu->sink, &firing->thread->task, 0);
		smp_store_release(&frame->cell.stamp, frame->cell.stamp | 1);
	}
	fbt_machine_reset(machine);
}

/* If the call was slow, does what its entry held back and returns true. */
static bool release_entry(struct fbt_firing *firing)
{
	const struct fbt_frame *frame = firing->frame;
	const struct fbt_sink *sink = firing->cpu->sink;
	struct fbt_machine *machine = firing->machine;

	if (!frame) {
		fbt_firing_fault(firing, FBTRACE_FAULT_NO_ENTRY);
		return false;
	}
	if (fbt_frame_age(frame, &sink->clock, firing->time) < sink->stores->slower_than)
		return false;
	firing->sample =
		fbt_fetch_held(frame, frame->facts.held, machine, fbt_firing_sample_room(firing));
	firing->entry_words = fbt_release_held(firing, machine, frame->facts.held);
	return true;
}

bool fbt_clauses_run(struct fbt_firing *firing)
{
	const struct fbt_program *program = firing->enabling->clauses->program;
	u8 flags = program ? program->flags : 0;

	if (firing->event->kind == FBTRACE_KIND_RETURN) {
		if (flags & FBTRACE_PROGRAM_HOLDS && !release_entry(firing))
			return false;
	} else {
		if (flags & FBTRACE_PROGRAM_FRAME)
			save_frame(firing);
		if (flags & FBTRACE_PROGRAM_HOLDS) {
			if (firing->frame)
				hold_entry(firing, program);
			return false;
		}
	}
	run(firing, program);
	return true;
}

static noinline void complete_return(struct fbt_firing *firing)
{
	const struct fbt_clauses *clauses = firing->enabling->clauses;
	u8 flags = clauses->program ? clauses->program->flags : 0;
	const struct fbt_frame *frame = firing->frame;
	unsigned int nr_args;

	if (!frame || !(flags & FBTRACE_PROGRAM_FRAME))
		return;
	nr_args = min(frame->facts.nr_args, clauses->arg_words);
	if (!fbt_put_frame(firing->machine, frame,
			   flags & FBTRACE_PROGRAM_WHOLE_CALL ? FBTRACE_FIELD_WHOLE_CALL : 0,
			   nr_args, flags & FBTRACE_PROGRAM_HOLDS ? firing->entry_words : 0))
		fbt_firing_fault(firing, FBTRACE_FAULT_OUTPUT_FULL);
	/* A page that was not resident at the entry usually is by now. An object may have gone. */
	fbt_put_pointees(firing,
			 clauses->lasting_pointers & (flags & FBTRACE_PROGRAM_HOLDS ?
							      frame->facts.held.unread_pointers :
							      U8_MAX),
			 frame->args, nr_args);
}

const u64 *fbt_clauses_complete(struct fbt_firing *firing, u64 *room)
{
	const struct fbt_clauses *clauses = firing->enabling->clauses;
	const u64 *args;

	if (unlikely(firing->cpu->sink->counters))
		put_counters(firing);
	if (firing->event->kind == FBTRACE_KIND_RETURN) {
		complete_return(firing);
		return firing->event->values;
	}
	args = gather_arguments(firing, room, clauses->arg_words);
	if (clauses->pointers)
		fbt_put_pointees(firing, clauses->pointers, args, clauses->arg_words);
	return args;
}

static bool is_unchanged(const struct fbt_frame *frame, u64 stamp)
{
	smp_rmb(); /* pairs with fbt_frame_pop */
	return READ_ONCE(frame->cell.stamp) == stamp;
}

bool fbt_copy_open_call(const struct fbt_frame *frame, struct fbt_frame *copy,
			struct fbtrace_task *task)
{
	u64 stamp = smp_load_acquire(&frame->cell.stamp);

	if (!(stamp & 1))
		return false;
	*copy = *frame;
	copy->cell.stamp = stamp;
	/* Only then is it a pointer; a thread's cell is never given up. */
	if (!is_unchanged(frame, stamp))
		return false;
	*task = copy->thread->task;
	task->context = copy->where.context;
	return is_unchanged(frame, stamp);
}

bool fbt_describe_open_call(const struct fbt_frame *frame, const struct fbt_frame *copy,
			    struct fbt_machine *machine, struct fbtrace_field **sample)
{
	*sample = fbt_fetch_held(frame, copy->facts.held, machine, *sample);
	if (!is_unchanged(frame, copy->cell.stamp))
		return false;
	fbt_machine_release(NULL, machine);
	if (fbt_put_frame(machine, copy, FBTRACE_FIELD_WHOLE_CALL, copy->facts.held.shown_args,
			  machine->length))
		return true;
	machine->length = 0;
	return fbt_put_frame(machine, copy, FBTRACE_FIELD_WHOLE_CALL, copy->facts.held.shown_args,
			     0);
}
