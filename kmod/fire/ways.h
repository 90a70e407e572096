/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ways round the slow path: one for each enum fbt_way, which does just what its
 * enablings need. Each starts by asking the verdict, and has changed nothing if it
 * returns false. They are inline, so that what a site knows beforehand costs nothing.
 *
 * Only a program can call the kernel, so only that needs the guard.
 */
#ifndef FBT_FIRE_WAYS_H
#define FBT_FIRE_WAYS_H

#include <asm/msr.h>

#include "fire/outcome.h"
#include "fire/verdict.h"

/* In an encrypted guest this may trap into probed code, so it comes before any other read. */
static __always_inline u64 fbt_read_tsc(void)
{
	u64 now = rdtsc();

	barrier();
	return now;
}

/* The main lane's bias is the clock's offset, and is nearer. */
static __always_inline u64 fbt_ticks_by_tsc(const struct fbt_cpu *cpu)
{
	return fbt_read_tsc() + cpu->streams[FBTRACE_LANE_MAIN].lane.bias;
}

/* Is the verdict to record, with nothing to write first? If so, sets both. */
static __always_inline bool fbt_verdict_records(struct fbt_cpu *cpu, u32 context,
						struct fbt_lane **lane, u64 *now)
{
	if (!fbt_verdict_says(cpu, record_in, context))
		return false;
	*now = fbt_read_tsc();
	*lane = &cpu->streams[FBTRACE_LANE_MAIN].lane;
	return likely(fbt_lane_is_ready(*lane, *now, 0));
}

/*
 * This is fast.h in C, for either end of a call. It copies every register, which is
 * quicker than counting those that are wanted.
 */
static __always_inline bool fbt_write_plainly(const struct fbt_enabling *enabling,
					      enum fbtrace_point point, u32 tag_step,
					      const u64 *values, const unsigned long *sp,
					      u32 context)
{
	struct fbt_lane *lane;
	u64 now;

	if (READ_ONCE(enabling->way) != FBT_WAY_PLAIN ||
	    !fbt_verdict_records(raw_cpu_ptr(enabling->cpus), context, &lane, &now))
		return false;
	fbt_lane_write(lane, now,
		       &(const struct fbt_record){
			       .tag = enabling->tag + tag_step,
			       .values = values,
			       .nr_values = point == FBTRACE_ENTRY ? FBTRACE_MAX_ARGS :
								     FBTRACE_MAX_RESULTS,
			       .has_call_site = point == FBTRACE_ENTRY,
			       .call_site_at = enabling->nr_values,
			       .call_site = sp,
		       });
	return true;
}

/* Of an event whose address is passed on, the compiler forgets even what is constant. */
struct fbt_known {
	bool returns;
	bool in_no_trap;
	u8 nr_values;
};

/* The verdict admits the task, so nothing else can be using the main lane's machine. */
static __always_inline void fbt_run_program(const struct fbt_enabling *enabling,
					    const struct fbt_event *event, struct fbt_cpu *cpu,
					    struct fbt_frame *frame, struct fbt_known known)
{
	const struct fbt_program *program = enabling->clauses->program;
	struct fbt_machine *machine = &raw_cpu_ptr(fbt_machines)->lanes[FBTRACE_LANE_MAIN];
	struct fbt_firing firing __uninitialized;

	firing.cpu = cpu;
	firing.enabling = enabling;
	firing.event = event;
	firing.time = !frame ? 0 : known.returns ? fbt_ticks_by_tsc(cpu) : frame->time;
	firing.frame = frame;
	firing.is_new_call = true;
	fbt_firing_use(&firing, machine, known.returns, known.nr_values);

	raw_cpu_write(fbt_busy, known.in_no_trap ? fbt_depth_bit(0) : fbt_depth_bit(fbt_context()));
	barrier();
	if (frame || program)
		fbt_firing_run(&firing, program);
	if (machine->effects || fbt_always_records(enabling))
		fbt_outcome_of_clauses(&firing);
	fbt_guard_exit(0);
}

static __always_inline struct fbt_frame *fbt_leave_frame(const struct fbt_enabling *enabling,
							 struct fbt_cpu *cpu, u64 call,
							 const u64 *args, u32 context)
{
	struct fbt_stock *stock = &cpu->stocks[FBTRACE_LANE_MAIN];
	const struct fbt_clauses *clauses = enabling->clauses;
	struct fbt_thread *thread;
	struct fbt_frame *frame;
	u64 now;

	if (!fbt_verdict_says(cpu, frame_in, context))
		return NULL;
	now = fbt_ticks_by_tsc(cpu);
	thread = cpu->thread;
	if (unlikely(!stock->given ||
		     (thread->frames &&
		      (thread->frames->call == call || thread->nr_frames >= FBT_MAX_OPEN_CALLS))))
		return NULL;

	frame = (struct fbt_frame *)fbt_stock_pop(stock);
	fbt_frame_link(thread, frame, call);
	frame->time = now;
	frame->facts = clauses->facts;
	frame->where = cpu->where;
	fbt_copy_words(frame->args, args, FBTRACE_MAX_ARGS);
	smp_store_release(&frame->cell.stamp, frame->cell.stamp + clauses->stamp);
	return frame;
}

/* Returns the call's frame if that is the innermost, and can be dropped at a stroke. */
static __always_inline struct fbt_frame *fbt_find_frame(struct fbt_cpu *cpu, u64 call, u32 context)
{
	struct fbt_frame *frame;

	if (!fbt_verdict_says(cpu, frame_in, context))
		return NULL;
	frame = cpu->thread->frames;
	return likely(frame && frame->call == call && !frame->cell.next &&
		      cpu->stocks[FBTRACE_LANE_MAIN].nr_given < FBT_MAX_GIVEN) ?
		       frame :
		       NULL;
}

static __always_inline void fbt_drop_frame(struct fbt_cpu *cpu)
{
	fbt_stock_push(&cpu->stocks[FBTRACE_LANE_MAIN], &fbt_frame_unlink(cpu->thread)->cell);
}

static __always_inline bool fbt_drop_short_call(struct fbt_cpu *cpu, u64 call, u32 context)
{
	const struct fbt_frame *frame = fbt_find_frame(cpu, call, context);

	if (!frame || fbt_ticks_by_tsc(cpu) - frame->time >= cpu->sink->short_ticks)
		return false;
	fbt_drop_frame(cpu);
	return true;
}

/* For an enabling that has clauses, and an event with no fault that minds the scope. */
static __always_inline bool fbt_take_way(enum fbt_way way, const struct fbt_enabling *enabling,
					 const struct fbt_event *event, bool in_no_trap)
{
	u64 call = fbt_call_id(event->function, event->sp);
	bool returns = event->kind == FBTRACE_KIND_RETURN;
	const struct fbt_known known = { returns, in_no_trap, event->nr_values };
	struct fbt_cpu *cpu = raw_cpu_ptr(enabling->cpus);
	struct fbt_frame *frame = NULL;

	if (way == FBT_WAY_PROGRAM) {
		if (!fbt_verdict_says(cpu, admit_in, event->context))
			return false;
	} else if (way == FBT_WAY_FRAME) {
		return returns ? fbt_drop_short_call(cpu, call, event->context) :
				 !!fbt_leave_frame(enabling, cpu, call, event->values,
						   event->context);
	} else if (way == FBT_WAY_FRAME_AND_PROGRAM) {
		frame = returns ?
				fbt_find_frame(cpu, call, event->context) :
				fbt_leave_frame(enabling, cpu, call, event->values, event->context);
		if (!frame)
			return false;
	} else {
		return false;
	}
	fbt_run_program(enabling, event, cpu, frame, known);
	if (frame && returns)
		fbt_drop_frame(cpu);
	return true;
}

#endif
