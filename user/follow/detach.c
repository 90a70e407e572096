// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "follow/detach.h"
#include "follow/hold.h"
#include "inject/changes.h"
#include "inject/proc.h"

/* With the code restored and their loops opened, a thread leaves the stubs as soon as it runs. */
#define MAX_TRIES 60
/* Then the unwinder's hook goes in any case, as threads that keep throwing keep entering it. */
#define PATIENT_TRIES 50
#define PAUSE_US 2000
#define MAX_UNDOS (4 * AGENT_MAX_SITES)

struct job {
	pid_t pid;
	u64 base;
	bool keeps_memory;
	pid_t asker; /* waits in the agent; or 0 */
	u64 regs; /* where it has its struct regs */
};

/* All of it is read from the process. If that lies, it harms only itself. */
struct detaching {
	const struct job *job;
	struct hold hold;
	struct agent_header image;
	struct agent_process process;
	const struct agent_load *load;
	struct agent_undo *undos; /* those of the load that are due */
	u32 nr_undos;
	int tries;
	bool is_inside;
};

u64 find_agent(const struct maps *maps, u64 after)
{
	vec_for_each(region, &maps->list) {
		if (region->code.start > after && !region->code.offset &&
		    strstr(region->code.path, "/memfd:" ARENA_NAME))
			return region->code.start;
	}
	return 0;
}

static u64 leave_hole(void *data, u64 addr)
{
	const struct detaching *d = data;

	for (u32 i = 0; addr >= d->load->code.start && addr < d->load->code.end && i < d->nr_undos;
	     i++) {
		if (d->undos[i].stub && d->load->bias + d->undos[i].addr == addr)
			return d->load->stubs + d->undos[i].stub;
	}
	return addr;
}

/*
 * A thread among the nops before a call that was redirected has done nothing of what they replace.
 * A handler that unwinds from there has been given one of the agent's records, and needs a moment.
 */
static u64 restart_call(void *data, u64 addr)
{
	struct detaching *d = data;

	for (u32 i = 0; addr >= d->load->code.start && addr < d->load->code.end && i < d->nr_undos;
	     i++) {
		u64 start = d->load->bias + d->undos[i].addr;

		if (addr > start && addr - start < d->undos[i].size) {
			d->is_inside = true;
			return start;
		}
	}
	return addr;
}

static void open_loop(struct code_changes *changes, u64 at, u64 target)
{
	s32 distance = (s32)(target - (at + sizeof(distance)));
	u8 *bytes = code_changes_at(changes, at, sizeof(distance));

	if (bytes)
		memcpy(bytes, &distance, sizeof(distance));
}

static bool restore(struct detaching *d)
{
	struct code_changes changes = { d->hold.memory };
	u16 count;

	hold_visit_places(&d->hold, leave_hole, d);
	hold_visit_places(&d->hold, restart_call, d);
	for (const struct agent_undo *undo = d->undos; undo < d->undos + d->nr_undos; undo++) {
		u64 addr = d->load->bias + undo->addr;
		u8 *bytes = undo->size && undo->size <= sizeof(undo->before) ?
				    code_changes_at(&changes, addr, undo->size) :
				    NULL;

		if (bytes)
			memcpy(bytes, undo->before, undo->size);
		else if (undo->loop)
			open_loop(&changes, d->load->stubs + undo->loop, addr);
		else if (!undo->size && memory_read(d->hold.memory, addr, &count, sizeof(count)) &&
			 count)
			memory_write(d->hold.memory, addr, &(u16){ count - 1 }, sizeof(count));
	}
	return code_changes_write(&changes);
}

/* An agent whose tool had died has not told anybody of a dlclose(), and another file may be there by now. */
static bool is_still_patched(const struct detaching *d)
{
	for (u32 i = 0; i < d->nr_undos; i++) {
		const struct agent_undo *undo = &d->undos[i];
		u64 end = d->load->bias + undo->addr + undo->size;
		s32 distance;

		if (undo->size > sizeof(distance))
			return memory_read(d->hold.memory, end - sizeof(distance), &distance,
					   sizeof(distance)) &&
			       end + distance - d->load->stubs < AGENT_IMAGE_SIZE;
	}
	return false;
}

static bool is_agents(const struct detaching *d, u64 addr)
{
	for (u32 i = 0; i < d->process.nr_areas; i++) {
		if (addr >= d->process.areas[i].start && addr < d->process.areas[i].end)
			return true;
	}
	return addr >= d->job->base && addr < (u64)d->image.private_end;
}

/* A moved instruction may fault, and its handler throw. */
static bool may_unwind_from_stub(const struct detaching *d)
{
	u64 addr;

	vec_for_each(thread, &d->hold.threads) {
		if (thread->tid != d->job->asker && is_agents(d, thread->regs.rip))
			return true;
	}
	vec_for_each(place, &d->hold.interrupted) {
		if (memory_read(d->hold.memory, *place, &addr, sizeof(addr)) && is_agents(d, addr))
			return true;
	}
	return false;
}

static bool restore_part(struct detaching *d, const struct agent_load *load, bool of_unwinder)
{
	d->load = load;
	d->nr_undos = 0;
	if (load->nr_undos > MAX_UNDOS)
		return true;
	d->undos = xrealloc(d->undos, load->nr_undos + 1, sizeof(*d->undos));
	if (!memory_read(d->hold.memory, (u64)load->undos, d->undos,
			 load->nr_undos * sizeof(*d->undos)))
		return false;
	for (u32 i = 0; i < load->nr_undos; i++) {
		if (d->undos[i].is_unwinders == of_unwinder)
			d->undos[d->nr_undos++] = d->undos[i];
	}
	return !is_still_patched(d) || restore(d);
}

/* Nothing is restored twice: that would take a thread back to the start of what was a patch. */
static bool restore_all(struct detaching *d)
{
	u64 loads = d->job->base + AGENT_IMAGE_SIZE + offsetof(struct agent_process, loads);
	struct agent_load *load, *end = d->process.loads + d->process.nr_loads;
	bool is_done = true;

	for (load = d->process.loads; load < end; load++) {
		if (load->is_mapped && !load->is_restored)
			is_done &= restore_part(d, load, false);
		load->is_restored = true;
	}
	d->is_inside |= d->tries < PATIENT_TRIES && may_unwind_from_stub(d);
	for (load = d->process.loads; load < end && !d->is_inside; load++) {
		if (load->is_mapped)
			is_done &= restore_part(d, load, true);
		load->is_mapped = false;
	}
	return is_done && memory_write(d->hold.memory, loads, d->process.loads,
				       d->process.nr_loads * sizeof(*load));
}

static u64 note_place(void *data, u64 addr)
{
	struct detaching *d = data;

	d->is_inside |= is_agents(d, addr);
	return addr;
}

/* An area that was taken from the heap stays, as a hole there would be the program's to trip over. */
static void unmap_agent(struct detaching *d)
{
	struct tracee *caller = d->hold.threads.items;

	vec_for_each(thread, &d->hold.threads)
		thread->regs.gs_base = is_agents(d, thread->regs.gs_base) ? 0 :
									    thread->regs.gs_base;
	if (tracee_begin_calls(caller, d->hold.memory, &d->hold.maps))
		return;
	for (const struct agent_area *area = d->process.areas;
	     area < d->process.areas + d->process.nr_areas; area++) {
		const struct region *region = maps_find(&d->hold.maps, area->start);

		if (region && !*region->code.path)
			TRACEE_CALL(caller, SYS_munmap, area->start, area->end - area->start);
	}
	TRACEE_CALL(caller, SYS_munmap, d->job->base, (u64)d->image.private_end - d->job->base);
	TRACEE_CALL(caller, SYS_munmap, (u64)d->image.shared,
		    d->image.shared_end - (u8 *)d->image.shared);
}

/* Its hook comes just before the instruction at its site, and the agent has left all else as it was. */
static void take_asker_out(const struct detaching *d, struct user_regs_struct *to)
{
	struct regs regs;
	const u64 *from = regs.gprs;
	u64 end;
	s32 distance;

	if (!is_agents(d, to->rip) ||
	    !memory_read(d->hold.memory, d->job->regs, &regs, sizeof(regs)))
		return;
	end = (u64)regs.stub + AGENT_SITE_NOP_SIZE;
	if (!memory_read(d->hold.memory, end - sizeof(distance), &distance, sizeof(distance)))
		return;
	*to = (struct user_regs_struct){
		.rax = from[0],
		.rdx = from[1],
		.rcx = from[2],
		.rbx = from[3],
		.rsi = from[4],
		.rdi = from[5],
		.rbp = from[6],
		.r8 = from[8],
		.r9 = from[9],
		.r10 = from[10],
		.r11 = from[11],
		.r12 = from[12],
		.r13 = from[13],
		.r14 = from[14],
		.r15 = from[15],
		.rsp = d->job->regs + sizeof(regs) + AGENT_RED_ZONE,
		.rip = end + distance,
		.eflags = regs.flags,
		.orig_rax = -1,
		.cs = to->cs,
		.ss = to->ss,
		.fs_base = to->fs_base,
		.gs_base = to->gs_base,
	};
}

/* The asker goes last, since it is to find the agent gone. */
static void unmap_if_vacant(struct detaching *d)
{
	struct user_regs_struct *asker = NULL, waiting;

	vec_for_each(thread, &d->hold.threads)
		asker = thread->tid == d->job->asker ? &thread->regs : asker;
	if (asker) {
		waiting = *asker;
		take_asker_out(d, asker);
	}
	hold_visit_places(&d->hold, note_place, d);
	if (!d->is_inside)
		unmap_agent(d);
	else if (asker)
		*asker = waiting;
}

static int try_detaching(struct detaching *d)
{
	int error = hold_begin(&d->hold, d->job->pid);

	if (error)
		return error;
	d->is_inside = false;
	if (find_agent(&d->hold.maps, d->job->base - 1) != d->job->base)
		error = ESRCH;
	else if (!memory_read(d->hold.memory, d->job->base, &d->image, sizeof(d->image)) ||
		 strncmp(d->image.version, ARENA_VERSION, sizeof(d->image.version)) != 0 ||
		 !memory_read(d->hold.memory, d->job->base + AGENT_IMAGE_SIZE, &d->process,
			      sizeof(d->process)) ||
		 d->process.nr_areas > AGENT_MAX_AREAS || d->process.nr_loads > AGENT_MAX_LOADS ||
		 !restore_all(d))
		error = EIO;
	if (!error && !d->job->keeps_memory)
		unmap_if_vacant(d);
	hold_end(&d->hold);
	return error ?: d->is_inside ? EAGAIN : 0;
}

static int detach(void *job, void *unused)
{
	struct detaching *d = xzalloc(sizeof(*d));
	int error;

	d->job = job;
	while ((error = try_detaching(d)) == EAGAIN && ++d->tries < MAX_TRIES)
		usleep(PAUSE_US);
	free(d->undos);
	free(d);
	return error;
}

int detach_agent(pid_t pid, u64 base)
{
	return run_in_helper(detach, &(struct job){ pid, base }, &(u8){ 0 }, 1);
}

int unpatch_for_asker(pid_t pid, u64 base, pid_t asker)
{
	return run_in_helper(detach, &(struct job){ pid, base, true, asker }, &(u8){ 0 }, 1);
}

int detach_for_asker(pid_t pid, u64 base, pid_t asker, u64 regs)
{
	return run_in_helper(detach, &(struct job){ pid, base, false, asker, regs }, &(u8){ 0 }, 1);
}
