// SPDX-License-Identifier: GPL-2.0
/*
 * What becomes of each instruction:
 *
 *	plain		itself
 *	jcc target	jncc 1f; COUNT taken; jmp target; 1: COUNT not taken
 *	jmp target	COUNT taken; jmp target
 *	call target	the same, for the spot calls the stub and so leaves the true return address
 *
 * A stub runs with whatever frame its function has built, so no unwind data
 * could be right for it. It lives in a page of its own, as a kprobe's copy
 * does, where the unwinder stops and reports the stack as unreliable. It holds
 * no call, return or indirect jump, so no task sleeps in it, and no mitigation
 * cares where it is.
 */
#include <linux/refcount.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "fire/verdict.h"
#include "text/poke.h"
#include "text/stub.h"

#define MAX_PAGES 8192

#define COUNT_SIZE 31
#define MAX_STUB_SIZE \
	(FBT_MAX_RUN_BYTES + (FBT_MAX_RUN_BRANCHES + 1) * (2 + 2 * COUNT_SIZE + FBT_JUMP_SIZE))

/* Its bytes are handed out once each, so no CPU can have old code of a new stub's. */
struct fbt_stub_page {
	void *addr;
	unsigned int used;
	refcount_t users;
};

static struct fbt_stub_page *open_page;
static atomic_t nr_pages;

static void put_page_of_stubs(struct fbt_stub_page *page)
{
	if (!page || !refcount_dec_and_test(&page->users))
		return;
	fbt_free_insn_page(page->addr);
	kfree(page);
	atomic_dec(&nr_pages);
}

static bool make_room(size_t size)
{
	struct fbt_stub_page *page;

	if (open_page && open_page->used + size <= PAGE_SIZE)
		return true;
	page = atomic_read(&nr_pages) < MAX_PAGES ? kzalloc(sizeof(*page), GFP_KERNEL) : NULL;
	if (page)
		page->addr = kernel_call(alloc_insn_page)();
	if (!page || !page->addr) {
		kfree(page);
		return false;
	}
	atomic_inc(&nr_pages);
	refcount_set(&page->users, 1);
	put_page_of_stubs(open_page);
	open_page = page;
	return true;
}

/* One stub at a time is assembled, under fbt_lock. */
static struct assembly {
	const struct fbt_listing *listing;
	const struct fbt_inner *inner;
	unsigned long addr;
	size_t size;
	u8 code[MAX_STUB_SIZE];
} out;

static u8 *put(const void *bytes, size_t size)
{
	u8 *start = out.code + out.size;

	out.size += size;
	return memcpy(start, bytes, size);
}

#define PUT(...) put((const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

static void put_jump(unsigned long target)
{
	fbt_encode_branch(out.code + out.size, JMP32_INSN_OPCODE, out.addr + out.size, target);
	out.size += FBT_JUMP_SIZE;
}

/* The increment is one instruction on the CPU that runs it, so preemption and NMIs lose nothing. */
static void put_count(const u64 __percpu *count, bool keep_flags)
{
	unsigned long gate = (__force unsigned long)&fbt_gates[out.inner->gate];
	unsigned long base = (__force unsigned long)&fbt_uncounted;
	unsigned long distance = (__force unsigned long)count - base;

	if (keep_flags)
		PUT(0x9c); /* pushf */
	PUT(0x50, 0x48, 0xb8); /* push %rax; movabs $distance, %rax */
	put(&distance, sizeof(distance));
	PUT(0x65, 0x48, 0x23, 0x04, 0x25); /* and %gs:gate, %rax */
	put(&gate, sizeof(s32));
	PUT(0x65, 0x48, 0xff, 0x80); /* incq %gs:base(%rax) */
	put(&base, sizeof(s32));
	PUT(0x58); /* pop %rax */
	if (keep_flags)
		PUT(0x9d); /* popf */
}

static void put_taken(const struct fbt_step *step)
{
	unsigned long next = step->insn.class == FBT_INSN_CALL ? step->insn.addr :
								 step->insn.target;

	put_count(&out.inner->counts[step->branch].taken, fbt_flags_are_live(out.listing, next));
	put_jump(step->insn.target);
}

static void put_conditional(const struct fbt_step *step)
{
	u8 *skip = PUT(0x70 | (step->insn.operand ^ 1), 0);

	put_taken(step);
	skip[1] = out.code + out.size - (skip + 2);
	put_count(&out.inner->counts[step->branch].not_taken,
		  fbt_flags_are_live(out.listing, step->insn.addr + step->insn.length));
}

static void put_plain(const struct fbt_step *step)
{
	u8 *copy = put(step->code, step->insn.length);
	s32 displacement = step->insn.target - (out.addr + out.size);

	if (step->insn.operand)
		memcpy(copy + step->insn.operand, &displacement, sizeof(displacement));
}

static void assemble(const struct fbt_run *run, unsigned long addr)
{
	const struct fbt_step *step;

	out.addr = addr;
	out.size = 0;
	for (step = run->first; step < run->end; step++) {
		if (step->insn.class == FBT_INSN_PLAIN) {
			put_plain(step);
		} else if (step->insn.class == FBT_INSN_JUMP_IF) {
			put_conditional(step);
		} else if (step->insn.class != FBT_INSN_NOP) {
			put_taken(step);
			return;
		}
	}
	if (run->counts_next)
		put_count(&out.inner->counts[step->branch].taken,
			  fbt_flags_are_live(out.listing, step->insn.addr));
	put_jump(step[-1].insn.addr + step[-1].insn.length);
}

/* Nothing leads to the stub until a commit, which synchronises the CPUs first. */
bool fbt_stub_create(struct fbt_spot *spot, const struct fbt_listing *listing,
		     const struct fbt_run *run)
{
	out.listing = listing;
	out.inner = spot->inner;
	assemble(run, 0);
	if (!make_room(out.size))
		return false;
	assemble(run, (unsigned long)open_page->addr + open_page->used);
	open_page->used += out.size;
	refcount_inc(&open_page->users);
	spot->page = open_page;
	spot->site.resume = out.addr;
	mutex_lock(fbt_kernel.text_mutex);
	fbt_poke(out.addr, out.code, out.size);
	fbt_poke_flush();
	mutex_unlock(fbt_kernel.text_mutex);
	return true;
}

void fbt_stub_free(struct fbt_spot *spot)
{
	put_page_of_stubs(spot->page);
}

void fbt_stubs_exit(void)
{
	put_page_of_stubs(open_page);
}
