/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The image: the agent's code, and all that the tool tells it. The processes of a
 * recording map it at one address, and only the tool can write it.
 *
 *	base:		the header, code, sites, and what they point to
 *	then:		struct agent_process, a page that a fork wipes, unwind data, threads, and cells
 *	further on:	struct agent_shared, blocks, variables and rows
 */
#ifndef AGENT_IMAGE_H
#define AGENT_IMAGE_H

#include <fbtrace/ioctl.h>

#include "agent/layout.h"
#include "agent/shared.h"
#include "core/cells.h"
#include "core/fence.h"
#include "core/variables.h"

/* As DWARF numbers them. */
enum agent_register {
	AGENT_RAX,
	AGENT_RDX,
	AGENT_RCX,
	AGENT_RBX,
	AGENT_RSI,
	AGENT_RDI,
	AGENT_RBP,
	AGENT_RSP,
	AGENT_R8,
	AGENT_R9,
	AGENT_R10,
	AGENT_RIP = 16, /* the site's */
	AGENT_NO_REGISTER
};

/* As the slow trampoline leaves them. */
struct regs {
	u64 gprs[AGENT_RIP];
	u64 flags;
	const u8 *stub; /* where that goes on, with a nop whose operand leads to the site */
	u64 tag;
	u64 target;
};

/* Where one word of an event comes from. */
struct agent_source {
	enum __attribute__((packed)) {
		AGENT_CONSTANT,
		AGENT_REGISTER, /* @base, shifted right by @scale */
		AGENT_VECTOR, /* the low half of xmm@base */
		AGENT_X87, /* word @base of st0 */
		AGENT_STACK, /* @offset from the stack pointer, where it is sure to be */
		AGENT_MEMORY, /* at @base + @index * @scale + @offset */
	} kind;
	u8 base, index, scale;
	u8 size; /* in bytes, if it is to be extended; or 0 */
	bool is_signed;
	s64 offset;
};

struct agent_values {
	u8 count;
	u8 shown; /* the first so many are recorded */
	u16 strings; /* a bit for each that points to one */
	bool is_sized; /* that is any bytes, as many as the next value says */
	struct agent_source sources[FBTRACE_MAX_ARG_WORDS];
};

struct agent_program {
	const struct fbtrace_insn *start;
	const void *native;
	const char *literals;
	u8 flags;
};

struct agent_function {
	const char *name, *module;
	const struct agent_values *arguments;
	const struct agent_program
		*programs[FBTRACE_POINTS]; /* NULL where events are just recorded */
	const struct agent_program *root_program;
	const struct agent_span *parts; /* of its code, from its entry */
	u32 nr_parts;
	u32 family;
	u16 name_length;
	u8 flags; /* of a request */
	u8 silent_points; /* with no programs: those that only the tool is to see */
	bool has_frame;
	bool is_shared; /* so a return with no entry is another function's */
	bool is_paired; /* both ends of all its calls are recorded */
};

struct agent_site {
	const struct agent_function *function;
	const struct agent_values *values;
	s32 offset;
	enum __attribute__((packed)) {
		AGENT_ENTRY,
		AGENT_RETURN,
		AGENT_TAIL,
		AGENT_INDIRECT_TAIL, /* whose stub has pushed its target */
		AGENT_POINT,
	} kind;
};

/* From the TSC to CLOCK_MONOTONIC. */
struct agent_clock {
	u64 ticks, ns;
	u64 slope; /* nanoseconds a tick, times 2^32 */
	u64 wall_offset;
};

static inline u64 agent_scale(const struct agent_clock *clock, u64 ticks)
{
	return (u64)((unsigned __int128)ticks * clock->slope >> 32);
}

static inline u64 agent_ns(const struct agent_clock *clock, u64 ticks)
{
	return ticks >= clock->ticks ? clock->ns + agent_scale(clock, ticks - clock->ticks) :
				       clock->ns - agent_scale(clock, clock->ticks - ticks);
}

struct agent_header {
	/* The linker's. These are offsets. */
	u32 trampolines[2][AGENT_TRAMPOLINES]; /* by @has_rdpid */
	u32 start; /* has the process ask to be patched, and goes on to its entry */
	u32 compile; /* an agent_compile_fn, which the tool runs */
	u32 thread_size; /* an agent_thread_size_fn, likewise */
	u32 nobody; /* the GS base of a thread that is not traced */

	/* The tool's. These do not change once there is a process. */
	char version[16];
	u64 cookie;
	u32 tool_pid;
	bool has_rdpid;
	bool has_programs; /* or a graph, or a limit. Then the agent follows tail calls itself */
	bool has_roots;
	bool tells_kernel; /* whether a thread is inside one, by the ID flag */
	bool has_epochs;
	bool mutes_children;
	u32 max_depth;
	u32 string_size;
	u64 slower_than; /* in nanoseconds */
	const struct agent_site *sites;
	const void *zeroes;
	u8 *is_same_process;
	u8 *ways_back; /* unwind data for stubs, made on demand */
	u8 *threads;
	u64 bytes_per_thread;
	u8 *private_end;
	struct agent_shared *shared;
	u64 *blocks;
	u32 nr_blocks;
	struct agent_counts *counts; /* NULL unless branches are counted */
	u8 *globals;
	struct fbt_variables *variables;
	struct fbt_fence fence;
	u8 *shared_end;

	/* These do. */
	u32 tool_thread; /* a robust futex, which the kernel marks if the tool dies */
	u32 is_on;
	u32 heartbeat;
	u32 clock_index, tables_index;
	u64 epoch; /* from 1 */
	struct agent_clock clocks[2];
	struct fbt_tables tables[2];
};

static inline struct agent_counts *agent_counts_of(const struct agent_header *image, u32 slot)
{
	return image->counts + (slot < AGENT_COUNTING_SLOTS ? slot : AGENT_COUNTING_SLOTS);
}

/* Returns the size of the code, and writes it for running at @addr unless @bytes is NULL. */
typedef u32 agent_compile_fn(const struct agent_program *program, u32 *places, u8 *bytes,
			     unsigned long addr);
typedef u64 agent_thread_size_fn(bool has_programs);

/* The agent may take one part in this many of a limited address space. */
#define AGENT_SHARE_OF_LIMIT 4

#define AGENT_WAYS_BACK_SIZE (8U << 20)
#define AGENT_MAX_LOADS 2048
#define AGENT_MAX_AREAS 256
/* Every thread has its slot's serial, mixed with the cookie, at this offset. */
#define AGENT_SECRET_OFFSET 512

#define AGENT_MAX_PATCH 20

/* What it takes to leave a process as it was, even for a tool that comes later. */
struct agent_undo {
	u64 addr;
	u32 stub; /* of a hole: where a thread that stands there goes on; or else 0 */
	u32 loop; /* where the stubs have a distance back to the copy of @addr; or else 0 */
	bool is_unwinders; /* it is in the function that has the unwinder's hook */
	u8 size; /* 0 for a loop, and for a semaphore, which is to be lowered */
	u8 before[AGENT_MAX_PATCH];
};

/* From @at on in the stubs, the thread is about to run the instruction at @offset. */
struct agent_origin {
	u64 at : 30;
	u64 offset : 31; /* from the start of the code */
	u64 pushes : 2;
	u64 is_past_red_zone : 1;
};

/* How far the stack pointer is below the program's own. */
static inline u32 agent_origin_depth(const struct agent_origin *origin)
{
	return origin->pushes * sizeof(u64) + (origin->is_past_red_zone ? AGENT_RED_ZONE : 0);
}

struct agent_origins {
	const struct agent_origin *list; /* in order */
	u32 count;
};

/* A file that has been patched in this process. The tool keeps these here, so a fork copies them. */
struct agent_load {
	u64 bias;
	struct agent_span code;
	const struct agent_span
		*probed; /* the code whose returns are, in order and without the bias */
	u32 nr_probed;
	u32 plan; /* the tool's number */
	const struct agent_undo *undos; /* the patches come first, in order */
	u32 nr_undos, nr_patches;
	u32 is_mapped;
	u64 stubs, stubs_size;
	struct agent_origins origins;
	bool is_restored; /* but for the unwinder, which a detach leaves until last */
};

struct agent_area {
	u64 start, used, end;
};

/* The part of a process's own memory that the tool writes. */
struct agent_process {
	u64 entry;
	u32 is_filtered; /* by seccomp, as far as we know, so the agent makes no system call */
	struct fbt_pool pool;
	u32 nr_areas;
	u32 nr_loads;
	struct agent_area areas[AGENT_MAX_AREAS];
	struct agent_load loads[AGENT_MAX_LOADS];
};

#endif
