// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "agent/unwind.h"

/* The start of a record of .eh_frame, as our compiler and assembler encode it. */
struct frame_record {
	u32 length; /* of the rest */
	u32 common; /* 0 if it describes no code */
	s32 start; /* from this word */
	u32 size;
};

#define DW_CFA_nop 0x00
#define DW_CFA_def_cfa_offset_sf 0x13
#define DW_CFA_val_expression 0x16
#define DW_OP_const8u 0x0e

/* Describes a frame that returns to the instruction at a given address. */
struct way_back {
	struct frame_record record;
	u8 rules[8];
	u64 return_address;
	u64 key; /* 0 while it is free */
};

#define NR_WAYS (AGENT_WAYS_BACK_SIZE / sizeof(struct way_back))
#define MAX_COLLISIONS 64

/* The part of libgcc's context that lies around what the lookup is given to fill. */
struct unwinding {
	u64 resume_at;
	u64 handlers;
	u64 text_base, data_base, function;
};

extern const u8 agent_frames[], agent_frames_end[];
/* In trampolines.S. */
extern const u8 agent_leave[], agent_dead_end[];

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

static const struct agent_undo *patch_around(const struct agent_load *load, u64 addr)
{
	const struct agent_undo *low = load->undos, *high = low + load->nr_patches;

	while (low < high) {
		const struct agent_undo *middle = low + (high - low) / 2;

		if (addr < load->bias + middle->addr)
			high = middle;
		else if (addr >= load->bias + middle->addr + middle->size)
			low = middle + 1;
		else
			return middle;
	}
	return NULL;
}

static struct way_back *claim_way_back(u64 key)
{
	struct way_back *ways = (struct way_back *)image.ways_back;
	u64 first = key * AGENT_HASH_FACTOR >> 32;

	for (u64 i = first; i < first + MAX_COLLISIONS; i++) {
		u64 found = 0;

		if (try_cmpxchg(&ways[i % NR_WAYS].key, &found, key) || found == key)
			return &ways[i % NR_WAYS];
	}
	return NULL;
}

/*
 * Nothing tells when an unwinder is done with a record, so each is kept. All who ask for one
 * write the same bytes, and thus none waits for a thread that it may have interrupted.
 */
static const struct frame_record *way_back_to(u64 addr, int depth)
{
	const struct frame_record *plain = record_for((u64)agent_leave);
	u8 words = depth / -(int)sizeof(u64) & 0x7f; /* in LEB128 */
	struct way_back *way = claim_way_back(addr << 8 | words);
	const u8 rules[sizeof(way->rules)] = { 0, /* no augmentation */
					       DW_CFA_def_cfa_offset_sf,
					       words,
					       DW_CFA_nop,
					       DW_CFA_val_expression,
					       AGENT_RIP,
					       1 + sizeof(way->return_address),
					       DW_OP_const8u };

	if (!way)
		return record_for((u64)agent_dead_end);
	way->record.length = offsetof(struct way_back, key) - sizeof(way->record.length);
	way->record.common = (u64)way - (u64)plain + plain->common;
	__builtin_memcpy(way->rules, rules, sizeof(rules));
	way->return_address = addr + 1;
	return &way->record;
}

static const struct frame_record *describe_stub(const struct agent_load *load, u64 at)
{
	const struct agent_origin *origin = origin_before(&load->origins, at);

	if (!origin)
		return NULL;
	return way_back_to(load->code.start + origin->offset, agent_origin_depth(origin));
}

/* In a hole, or among the nops before a call, the binary's data are those of other code. */
static const struct frame_record *describe_patch(const struct agent_load *load, u64 addr)
{
	const struct agent_undo *patch = patch_around(load, addr);
	s32 distance;
	u64 end;

	if (!patch || (load->is_restored && !patch->is_unwinders) ||
	    (!patch->stub && addr == load->bias + patch->addr))
		return NULL;
	/* Once the tool has died, nobody notes that another file has taken the place of this one. */
	end = load->bias + patch->addr + patch->size;
	__builtin_memcpy(&distance, (const u8 *)end - sizeof(distance), sizeof(distance));
	if (end + distance - load->stubs >= load->stubs_size)
		return NULL;
	if (patch->stub)
		return describe_stub(load, patch->stub);
	/* As if it had made the call. A frame that returned to @addr itself would end a backtrace(). */
	return way_back_to(end + distance, -(int)sizeof(u64));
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

		if (addr - load->stubs < load->stubs_size)
			return describe_stub(load, addr - load->stubs);
		/* A frame that only returns to a patch means the instruction that has moved from there. */
		if (addr == unwinding->resume_at && load->is_mapped && addr >= load->code.start &&
		    addr < load->code.end)
			return describe_patch(load, addr);
	}
	return NULL;
}

void hook_unwinder(struct regs *regs)
{
	u64 unwinding = regs->gprs[AGENT_RSI] - offsetof(struct unwinding, text_base);

	regs->gprs[AGENT_RAX] = (u64)describe((void *)unwinding, regs->gprs[AGENT_RDI]);
}
