// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/unwind.h>

#include "compat/compat.h"
#include "fire/capture.h"
#include "fire/native.h"

/* A function may keep things this far below its stack pointer. */
#define RED_ZONE 128

/*
 * The kernel's copy_from_user_nofault has at times taken a lock that the probed code
 * may hold, and no header says when. In the middle of a switch the page tables are
 * another process's.
 */
static noinline bool copy_user_bytes(void *to, const void __user *from, size_t size)
{
	unsigned long left;

	if ((__force unsigned long)from + size > TASK_SIZE_MAX || !current->mm ||
	    (__native_read_cr3() & CR3_ADDR_MASK) != __pa_nodebug(current->mm->pgd))
		return false;
	pagefault_disable();
	left = raw_copy_from_user(to, from, size);
	pagefault_enable();
	return !left;
}

/* At such an address, none of what copy_from_kernel_nofault does around the loads is needed. */
static __always_inline bool copy_kernel_bytes(void *to, const void *from, size_t size)
{
	size_t at;

	for (at = 0; at + sizeof(u64) <= size; at += sizeof(u64))
		__get_kernel_nofault(to + at, from + at, u64, fault);
	for (; at < size; at++)
		__get_kernel_nofault(to + at, from + at, u8, fault);
	return true;
fault:
	return false;
}

bool fbt_capture(void *to, u64 addr, size_t size)
{
	bool believed_on = lockdep_hardirqs_enabled();
	bool copied;

	/* Some kernels warn of a load from an address that is not canonical, even this way. */
	if (addr > -TASK_SIZE_MAX && addr < (u64)FBT_LOAD_LIMIT - size)
		copied = copy_kernel_bytes(to, (const void *)addr, size);
	else if (addr < TASK_SIZE_MAX)
		copied = copy_user_bytes(to, (const void __user *)addr, size);
	else
		copied = !copy_from_kernel_nofault(to, (const void *)addr, size);
	/* A fault tells lockdep that interrupts are off, and we turn them on behind its back. */
	fbt_lockdep_set_hardirqs(believed_on);
	return copied;
}

/* What %rbp was at the event: every frame below @sp is ours or the trap's, on the same stack. */
static unsigned long frame_pointer_above(const unsigned long *sp)
{
	unsigned long bp = (unsigned long)__builtin_frame_address(0), floor = bp;

	while (bp >= floor && bp < (unsigned long)sp) {
		floor = bp + 1;
		/* An odd one stands for the registers that a trap has saved. */
		bp = bp & 1 ? ((const struct pt_regs *)(bp - 1))->bp : *(const unsigned long *)bp;
	}
	return bp;
}

/*
 * Stops at the probed function's caller, past every frame of ours or of the
 * trap. The unwinder knows the true address where a tracer has replaced it.
 */
static void unwind_to_caller(struct unwind_state *state, const struct fbt_event *event,
			     struct pt_regs *scratch)
{
	const struct pt_regs *regs = fbt_regs_of(event);
	unsigned long *sp = event->sp;

	if (IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER) && (!regs || event->frameless_words)) {
		/* With no frame, %rbp leads past the caller. An ip of 0 means to start at @sp. */
		sp += regs ? event->frameless_words - 1 : 0;
		*scratch = (struct pt_regs){ .sp = (unsigned long)sp,
					     .bp = regs ? regs->bp : frame_pointer_above(sp),
					     .cs = __KERNEL_CS };
	} else if (regs) {
		*scratch = *regs;
		scratch->ip = event->ip;
	} else if (event->bp) {
		/* The start of any function will do: the return address is on top. */
		*scratch = (struct pt_regs){ .ip = (unsigned long)fbt_kernel.task_switch,
					     .sp = (unsigned long)sp,
					     .bp = READ_ONCE_NOCHECK(*event->bp),
					     .cs = __KERNEL_CS };
	} else {
		scratch = NULL;
	}
	unwind_start(state, current, scratch, sp);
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
	if (!event->ip)
		return 0;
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

	if (!event->ip)
		return 0;
	/* A tracepoint's place is where its callback returns to. */
	if (event->kind != FBTRACE_KIND_POINT || event->regs)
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

u32 fbt_capture_depth(const struct fbt_event *event)
{
	struct pt_regs scratch __uninitialized;
	struct unwind_state state;
	u32 count = event->kind != FBTRACE_KIND_POINT || event->regs;

	if (!event->ip)
		return 0;
	for (unwind_to_caller(&state, event, &scratch); unwind_get_return_address(&state);
	     unwind_next_frame(&state))
		count++;
	return count;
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
