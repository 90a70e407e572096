// SPDX-License-Identifier: GPL-2.0
#include "fire/outcome.h"
#include "fire/clauses.h"
#include "fire/stream.h"
#include "fire/verdict.h"

static noinline bool write_slowly(struct fbt_firing *firing, const struct fbt_record *record,
				  bool urgent)
{
	u32 context = firing->event->context;
	bool written =
		fbt_stream_write(firing->cpu, fbt_firing_time(firing), record, context, urgent);

	/* Either way, the lane may now name another task or context than the old verdict does. */
	if (!firing->event->ignores_scope)
		fbt_keep_verdict(firing->cpu, context, written);
	else if (fbt_lane_of(context) == FBTRACE_LANE_MAIN)
		fbt_drop_verdict(firing->cpu);
	return written;
}

static __always_inline bool write_record(struct fbt_firing *firing, const struct fbt_record *record,
					 bool urgent)
{
	struct fbt_lane *lane = &firing->cpu->streams[FBTRACE_LANE_MAIN].lane;
	u64 now = fbt_firing_time(firing) - lane->bias;

	if (unlikely(!fbt_verdict_said(firing->cpu, said_in, firing->event->context) ||
		     !fbt_lane_is_ready(lane, now,
					FBT_WORDS(struct fbtrace_rich) +
						fbt_record_words(record)))) {
		/* A copy, so that the usual case need not build the record in memory. */
		const struct fbt_record copy = *record;

		return write_slowly(firing, &copy, urgent);
	}
	fbt_lane_write(lane, now, record);
	return true;
}

static bool may_take_snapshot(const struct fbt_sink *sink)
{
	return sink->flight && !(smp_load_acquire(&sink->holds) & BIT(FBT_HELD_BY_PROGRAM)) &&
	       ktime_get_mono_fast_ns() >= READ_ONCE(sink->quiet_until);
}

/* Comes after the event is written, so that the hold keeps it and does not shut it out. */
static void trigger_snapshot(struct fbt_cpu *cpu, bool has_event)
{
	if (has_event && !test_and_set_bit(FBT_HELD_BY_PROGRAM, &cpu->sink->holds))
		fbt_alert_reader(cpu);
	else
		atomic_inc(&cpu->sink->passed_over);
}

/* Returns true if it was written, and may have a snapshot. */
static bool write_output(struct fbt_firing *firing)
{
	u64 room[FBTRACE_MAX_ARG_WORDS] __uninitialized;
	const u64 *values = fbt_clauses_complete(firing, room);
	bool urgent = unlikely(firing->machine->snapshot) && may_take_snapshot(firing->cpu->sink);
	struct fbt_record record = fbt_record_for(firing->enabling, firing->event);

	record.values = values;
	record.fields = firing->machine->output;
	record.field_words = firing->machine->length;
	record.sample = firing->sample;
	return write_record(firing, &record, urgent) && urgent;
}

void fbt_outcome_of_clauses(struct fbt_firing *firing)
{
	const struct fbt_machine *machine = firing->machine;
	bool may_snapshot = (machine->record || fbt_always_records(firing->enabling)) &&
			    write_output(firing);

	if (unlikely(machine->snapshot))
		trigger_snapshot(firing->cpu, may_snapshot);
	if (unlikely(machine->exits)) {
		fbt_end_recording(firing->cpu, machine->exit_status, fbt_firing_time(firing));
		/* END has the last word. */
		if (firing->event->is_bookend)
			WRITE_ONCE(firing->cpu->sink->exit_status, machine->exit_status);
	}
}

void fbt_outcome_of_plain(struct fbt_firing *firing)
{
	struct fbt_record record = fbt_record_for(firing->enabling, firing->event);
	u64 words[1 + FBTRACE_MAX_COUNTERS] __uninitialized;
	unsigned int count = 0;

	if (firing->cpu->sink->counters && firing->event->function)
		count = fbt_read_counters(firing->cpu, words + 1);
	if (count) {
		*(struct fbtrace_field *)words = (struct fbtrace_field){
			.kind = FBTRACE_FIELD_COUNTERS,
			.size = count * sizeof(u64),
		};
		record.fields = words;
		record.field_words = 1 + count;
	}
	write_record(firing, &record, false);
}

/* A return gets a stand-in, so that its call still closes, unless a program would have decided. */
void fbt_outcome_of_fault(struct fbt_firing *firing)
{
	const struct fbt_event *event = firing->event;
	u64 site = FBTRACE_TAG_ID(firing->enabling->tag + event->tag_step);
	const struct fbt_record record = fbt_record_of(FBTRACE_REC_MISSED, &site, 1);

	if (event->kind == FBTRACE_KIND_RETURN && fbt_always_records(firing->enabling))
		write_slowly(firing, &record, false);
	else
		fbt_count_fault(firing->cpu, event->fault);
}
