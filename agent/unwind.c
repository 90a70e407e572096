// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "agent/unwind.h"

/* The start of a record of .eh_frame, as our compiler and assembler encode it. */
struct frame_record {
	u32 length; /* of the rest */
	u32 common; /* 0 if it describes no code */
	s32 start; /* from this word */
	u32 size;
};

/* The part of libgcc's context that lies around what the lookup is given to fill. */
struct unwinding {
	u64 resume_at;
	u64 handlers;
	u64 text_base, data_base, function;
};

extern const u8 agent_frames[], agent_frames_end[];
/* In trampolines.S. */
extern const u8 agent_leave[], agent_stub_frame[];

static u64 start_of(const struct frame_record *record)
{
	return (u64)&record->start + record->start;
}

static const struct frame_record *record_for(u64 addr)
{
	const struct frame_record *record;

	for (const u8 *at = agent_frames; at < agent_frames_end;
	     at += sizeof(record->length) + record->length) {
		record = (const void *)at;
		if (record->common && addr - start_of(record) < record->size)
			return record;
	}
	return NULL;
}

/* The last one that is not past @at. */
static const struct agent_origin *origin_before(const struct agent_origins *origins, u64 at)
{
	u32 low = 0, high = origins->count;

	while (low < high) {
		u32 middle = low + (high - low) / 2;

		if (origins->list[middle].at <= at)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &origins->list[low - 1] : NULL;
}

/* A patch may lie where a moved instruction was, and an origin that leads there means the latter. */
static const struct agent_origin *origin_in(const struct agent_load *load, u64 addr,
					    bool was_interrupted)
{
	const struct agent_origin *origin;

	if (addr - load->stubs < load->stubs_size)
		return origin_before(&load->of_stubs, addr - load->stubs);
	if (!was_interrupted || !load->is_mapped || addr < load->code.start ||
	    addr >= load->code.end)
		return NULL;
	origin = origin_before(&load->of_patches, addr - load->code.start);
	return origin && origin->at == addr - load->code.start ? origin : NULL;
}

static const struct frame_record *describe(struct unwinding *unwinding, u64 addr)
{
	const struct frame_record *record;

	if (addr - (u64)&image < (u64)agent_frames - (u64)&image) {
		record = record_for(addr);
		unwinding->function = record ? start_of(record) : 0;
		return record;
	}
	unwinding->function = addr;
	/* Native code never moves the stack pointer. */
	if (addr - (u64)&image < AGENT_IMAGE_SIZE)
		return record_for((u64)agent_leave);

	for (u32 i = smp_load_acquire(&process.nr_loads); i--;) {
		const struct agent_load *load = &process.loads[i];
		const struct agent_origin *origin =
			origin_in(load, addr, addr == unwinding->resume_at);

		if (origin) {
			unwinding->text_base = agent_origin_depth(origin);
			unwinding->data_base = load->code.start + origin->offset;
			return record_for((u64)agent_stub_frame);
		}
	}
	return NULL;
}

void hook_unwinder(struct regs *regs)
{
	u64 unwinding = regs->gprs[AGENT_RSI] - offsetof(struct unwinding, text_base);

	regs->gprs[AGENT_RAX] = (u64)describe((void *)unwinding, regs->gprs[AGENT_RDI]);
}
