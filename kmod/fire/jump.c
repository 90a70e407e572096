// SPDX-License-Identifier: GPL-2.0
/* Where the jump engine's trampolines enter C. */
#include "fire/function.h"
#include "fire/hook.h"
#include "fire/jump.h"

#define CHECK_OFFSET(offset, type, member) static_assert(offset == offsetof(struct type, member))

CHECK_OFFSET(SITE_NEXT, fbt_site, next);
CHECK_OFFSET(SITE_BOUNDARY, fbt_site, boundary);
CHECK_OFFSET(SITE_RESUME, fbt_site, resume);
CHECK_OFFSET(SITE_TAG_STEP, fbt_site, tag_step);
CHECK_OFFSET(BOUNDARY_ENTRY, fbt_boundary, probes[FBTRACE_ENTRY]);
CHECK_OFFSET(BOUNDARY_RETURN, fbt_boundary, probes[FBTRACE_RETURN]);
CHECK_OFFSET(PROBE_SOLE, fbt_probe, sole);
CHECK_OFFSET(PROBE_FIRST, fbt_probe, first);
CHECK_OFFSET(PROBE_DETOURS, fbt_probe, detours);
CHECK_OFFSET(ENABLING_NEXT, fbt_enabling, next);
CHECK_OFFSET(ENABLING_PLAIN_CPUS, fbt_enabling, plain_cpus);
CHECK_OFFSET(ENABLING_HITS, fbt_enabling, hits);
CHECK_OFFSET(ENABLING_TAG, fbt_enabling, tag);
CHECK_OFFSET(ENABLING_NR_VALUES, fbt_enabling, nr_values);
CHECK_OFFSET(CPU_TASK, fbt_cpu, task);
CHECK_OFFSET(CPU_RECORD_IN, fbt_cpu, record_in);
CHECK_OFFSET(CPU_IGNORE_IN, fbt_cpu, ignore_in);
CHECK_OFFSET(CPU_HEAD, fbt_cpu, streams[FBTRACE_LANE_MAIN].lane.head);
CHECK_OFFSET(CPU_LIMIT, fbt_cpu, streams[FBTRACE_LANE_MAIN].lane.limit);
CHECK_OFFSET(CPU_TIME, fbt_cpu, streams[FBTRACE_LANE_MAIN].lane.time);
CHECK_OFFSET(CPU_LAP, fbt_cpu, streams[FBTRACE_LANE_MAIN].lane.lap);
CHECK_OFFSET(CPU_CONTROL, fbt_cpu, streams[FBTRACE_LANE_MAIN].lane.control);
CHECK_OFFSET(0, fbtrace_lane_control, head);

static DEFINE_PER_CPU(u64, stray_calls);

static __always_inline struct fbt_stand stand_at_entry(struct fbt_entry_frame *frame)
{
	return (struct fbt_stand){ &frame->call.return_address, &frame->bp };
}

static __always_inline struct fbt_stand stand_at_return(struct fbt_return_frame *frame)
{
	return (struct fbt_stand){ &frame->return_address, &frame->bp };
}

static noinline void enter_any(struct fbt_entry_frame *frame)
{
	const struct fbt_site *site = fbt_entry_find(frame->call.ip - FBT_JUMP_SIZE);

	/* Under a livepatch, ftrace has us return to the replacement instead. */
	if (likely(site))
		fbt_fire_entry(site->boundary, frame->args, stand_at_entry(frame), fbt_context());
	else
		this_cpu_inc(stray_calls);
	fbt_interrupts_restore(frame->flags);
}

static noinline void return_any(const struct fbt_site *site, struct fbt_return_frame *frame)
{
	fbt_fire_return(site, frame->results, stand_at_return(frame), fbt_context());
	fbt_interrupts_restore(frame->flags);
}

void fbt_jump_entry_from(struct fbt_entry_frame *frame, const struct fbt_enabling *rest)
{
	const struct fbt_site *site = fbt_entry_find(frame->call.ip - FBT_JUMP_SIZE);

	if (likely(site))
		fbt_fire_entry_from(site->boundary, rest, frame->args, stand_at_entry(frame),
				    fbt_context());
	else
		this_cpu_inc(stray_calls);
	fbt_interrupts_restore(frame->flags);
}

void fbt_jump_return_from(const struct fbt_site *site, struct fbt_return_frame *frame,
			  const struct fbt_enabling *rest)
{
	fbt_fire_return_from(site, rest, frame->results, stand_at_return(frame), fbt_context());
	fbt_interrupts_restore(frame->flags);
}

static __always_inline void enter_by(enum fbt_way way, struct fbt_entry_frame *frame,
				     const struct fbt_enabling *sole)
{
	const struct fbt_event event = fbt_entry_event(sole->clauses->addr, frame->args,
						       stand_at_entry(frame), fbt_context());

	if (unlikely(!fbt_take_way(way, sole, &event, true))) {
		enter_any(frame);
		return;
	}
	this_cpu_inc(*sole->hits);
	fbt_interrupts_restore(frame->flags);
}

static __always_inline void return_by(enum fbt_way way, const struct fbt_site *site,
				      struct fbt_return_frame *frame,
				      const struct fbt_enabling *sole)
{
	const struct fbt_event event =
		fbt_return_event(site, frame->results, stand_at_return(frame), fbt_context());

	if (unlikely(!fbt_take_way(way, sole, &event, true))) {
		return_any(site, frame);
		return;
	}
	this_cpu_inc(*sole->hits);
	fbt_interrupts_restore(frame->flags);
}

/* A function for each way and end, so that none saves the registers that another needs. */
#define DEFINE_WAY(name, way)                                               \
	static noinline void enter_##name(struct fbt_entry_frame *frame,    \
					  const struct fbt_enabling *sole)  \
	{                                                                   \
		enter_by(way, frame, sole);                                 \
	}                                                                   \
                                                                            \
	static noinline void return_##name(const struct fbt_site *site,     \
					   struct fbt_return_frame *frame,  \
					   const struct fbt_enabling *sole) \
	{                                                                   \
		return_by(way, site, frame, sole);                          \
	}

DEFINE_WAY(program, FBT_WAY_PROGRAM)
DEFINE_WAY(both, FBT_WAY_FRAME_AND_PROGRAM)

void fbt_jump_entry(struct fbt_entry_frame *frame, const struct fbt_enabling *sole)
{
	enum fbt_way way = READ_ONCE(sole->way);

	if (way == FBT_WAY_PROGRAM)
		enter_program(frame, sole);
	else if (way == FBT_WAY_FRAME)
		enter_by(FBT_WAY_FRAME, frame, sole);
	else if (way == FBT_WAY_FRAME_AND_PROGRAM)
		enter_both(frame, sole);
	else
		enter_any(frame);
}

void fbt_jump_return(const struct fbt_site *site, struct fbt_return_frame *frame,
		     const struct fbt_enabling *sole)
{
	enum fbt_way way = READ_ONCE(sole->way);

	if (way == FBT_WAY_FRAME_AND_PROGRAM)
		return_both(site, frame, sole);
	else if (way == FBT_WAY_FRAME)
		return_by(FBT_WAY_FRAME, site, frame, sole);
	else if (way == FBT_WAY_PROGRAM)
		return_program(site, frame, sole);
	else
		return_any(site, frame);
}

FBT_FTRACE_CALLBACK(fbt_jump_ftrace_entry, ip, fregs)
{
	/* Only the arguments and the stack and frame pointers are filled in. */
	const struct pt_regs *regs = (const struct pt_regs *)fregs;
	const struct fbt_site *site;
	unsigned long flags;

	flags = fbt_interrupts_off();
	site = fbt_entry_find(ip);
	if (likely(site))
		fbt_fire_entry(site->boundary, FBT_ARGS(regs), FBT_STAND(regs), fbt_context());
	fbt_interrupts_restore(flags);
}

/* What it calls cannot be probed, so it needs no guard. RCU's own checks can be. */
static __always_inline bool hook_fast(const struct fbt_site *site, unsigned long *sp)
{
	const struct fbt_enabling *sole = READ_ONCE(site->boundary->probes[FBTRACE_RETURN].sole);
	struct fbt_cpu *cpu = raw_cpu_ptr(sole->cpus);
	u32 context = fbt_context();

	if (IS_ENABLED(CONFIG_PROVE_RCU) || READ_ONCE(site->count_engine))
		return false;
	if (fbt_verdict_says(cpu, admit_in, context) ? !fbt_hook_in(FBTRACE_LANE_MAIN, site, sp) :
						       !fbt_verdict_says(cpu, ignore_in, context))
		return false;
	this_cpu_inc(*sole->hits);
	return true;
}

void fbt_jump_tail(struct fbt_call_frame *frame)
{
	const s32 *addr = (const s32 *)(frame->ip - FBT_JUMP_SIZE + FBT_SLOT_SITE_OFFSET);
	const struct fbt_site *site;
	unsigned long flags;

	flags = fbt_interrupts_off();
	/* All text is in the top two gigabytes, so extending the sign restores it. */
	site = fbt_site_find(*addr);
	if (likely(site) && unlikely(!hook_fast(site, &frame->return_address)))
		fbt_fire_tail(site, &frame->return_address, fbt_context());
	fbt_interrupts_restore(flags);
}

/* The kernel does not show assembly the parts of the mask, so it gets the whole as a symbol. */
static void __used define_context_bits(void)
{
	asm(".globl fbt_context_bits; .set fbt_context_bits, %c0 & 0xffffffff"
	    :
	    : "i"((s32)FBT_CONTEXT_MASK));
}

u64 fbt_stray_calls(void)
{
	u64 total = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(per_cpu(stray_calls, cpu));
	return total;
}
