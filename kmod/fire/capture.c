// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "compat/compat.h"
#include "fire/capture.h"

/* A function may keep things this far below its stack pointer. */
#define RED_ZONE 128

bool fbt_capture(void *to, u64 addr, size_t size)
{
	bool believed_on = lockdep_hardirqs_enabled();
	long err;

	if (addr < TASK_SIZE_MAX)
		err = copy_from_user_nofault(to, (const void __user *)addr, size);
	else
		err = copy_from_kernel_nofault(to, (const void *)addr, size);
	/* A fault tells lockdep that interrupts are off, and we turn them on behind its back. */
	fbt_lockdep_set_hardirqs(believed_on);
	return !err;
}

/*
 * Stops at the probed function's caller, past every frame of ours or of the
 * trap. The unwinder knows the true address where a tracer has replaced it.
 */
static void unwind_to_caller(struct unwind_state *state, const struct fbt_event *event,
			     struct pt_regs *scratch)
{
	if (fbt_regs_of(event)) {
		*scratch = *event->regs;
		scratch->ip = event->ip;
	}
	unwind_start(state, current, fbt_regs_of(event) ? scratch : NULL, event->sp);
}

static noinline unsigned long unwind(const struct fbt_event *event, unsigned int more_frames)
{
	struct pt_regs scratch __uninitialized;
	struct unwind_state state;

	unwind_to_caller(&state, event, &scratch);
	while (more_frames--)
		unwind_next_frame(&state);
	return unwind_get_return_address(&state);
}

unsigned long fbt_capture_caller(const struct fbt_event *event)
{
	return fbt_regs_of(event) || fbt_is_tracers_return(*event->sp) ? unwind(event, 0) :
									 *event->sp;
}

unsigned long fbt_capture_second_caller(const struct fbt_event *event)
{
	return unwind(event, 1);
}

u32 fbt_capture_stack(struct fbtrace_field *field, const struct fbt_event *event, u32 limit)
{
	struct pt_regs scratch __uninitialized;
	struct unwind_state state;
	unsigned long addr;
	u32 count = 0;

	field->data[count++] = event->ip;
	for (unwind_to_caller(&state, event, &scratch); (addr = unwind_get_return_address(&state));
	     unwind_next_frame(&state)) {
		if (count == limit)
			break;
		field->data[count++] = addr;
	}
	if (addr || unwind_error(&state))
		field->flags = FBTRACE_FIELD_CUT;
	return count * sizeof(u64);
}

bool fbt_has_user_stack(void)
{
	return current->mm && !(current->flags & (PF_KTHREAD | PF_IO_WORKER)) &&
	       user_mode(task_pt_regs(current));
}

/* No stack reaches past the program's arguments, or the block that a thread has above its own. */
static unsigned long end_of_copy(unsigned long start, u32 room)
{
	unsigned long arguments = current->mm->start_stack, thread = current->thread.fsbase;
	unsigned long end = start + room;

	if (arguments > start)
		end = min(end, arguments);
	if (thread > start)
		end = min(end, thread);
	return round_down(min(end, TASK_SIZE_MAX), sizeof(u64));
}

/* A large buffer may have pages that were never touched, with frames beyond them. */
static u32 copy_stack(void *to, unsigned long start, unsigned long end)
{
	unsigned long at, size, copied = 0;

	for (at = start; at < end; at += size) {
		size = min(end - at, PAGE_SIZE - offset_in_page(at));
		if (fbt_capture(to + (at - start), at, size))
			copied = at + size - start;
		else
			memset(to + (at - start), 0, size);
	}
	return copied;
}

/* Where code keeps frame pointers, they lead on past the copy for a few bytes a frame. */
static u32 follow_links(struct fbtrace_link *links, unsigned long bp, unsigned long copy_end,
			u32 limit)
{
	struct fbtrace_link link = { .addr = bp };
	u32 count = 0, frames;

	for (frames = 0; frames < FBTRACE_MAX_FRAMES && count < limit; frames++) {
		if (!link.addr || link.addr >= TASK_SIZE_MAX ||
		    !fbt_capture(link.words, link.addr, sizeof(link.words)))
			break;
		if (link.addr + sizeof(link.words) > copy_end)
			links[count++] = link;
		link.addr = link.words[0] > link.addr ? link.words[0] : 0;
	}
	return count;
}

/* The task has a user stack, and @room is for the data: at least a page. */
u32 fbt_capture_sample(struct fbtrace_field *field, u64 time, u32 room)
{
	struct fbtrace_sample *sample = (struct fbtrace_sample *)field->data;
	u32 max_links = min_t(u32, FBTRACE_MAX_FRAMES, room / 8 / sizeof(struct fbtrace_link));
	struct pt_regs *regs = task_pt_regs(current);
	u32 nr_links;

	*sample = (struct fbtrace_sample){
		.time = time,
		.registers = { regs->ax, regs->dx, regs->cx, regs->bx, regs->si, regs->di, regs->bp,
			       regs->sp, regs->r8, regs->r9, regs->r10, regs->r11, regs->r12,
			       regs->r13, regs->r14, regs->r15, regs->ip },
		.start = round_down(regs->sp, sizeof(u64)) - RED_ZONE,
	};
	if (!user_64bit_mode(regs) || sample->start >= TASK_SIZE_MAX)
		return sizeof(*sample);

	room -= sizeof(*sample) + max_links * sizeof(struct fbtrace_link);
	sample->size = copy_stack(sample->words, sample->start, end_of_copy(sample->start, room));
	nr_links = follow_links((void *)sample->words + sample->size, regs->bp,
				sample->start + sample->size, max_links);
	return sizeof(*sample) + sample->size + nr_links * sizeof(struct fbtrace_link);
}
