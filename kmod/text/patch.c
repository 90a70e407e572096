// SPDX-License-Identifier: GPL-2.0
/*
 * Taking sites from one state to another while other CPUs run them.
 *
 * The one write that x86 allows under a running CPU is an int3 over the first
 * byte of an instruction. Every other change hides behind one, and the trap
 * handler stands in for the site meanwhile:
 *
 *	0. fill the slots			sync
 *	1. int3 over the first byte		sync
 *	2. the other four bytes, if they change	sync
 *	3. the first byte			sync
 *
 * A jump inside a function may cover the starts of further instructions. The
 * int3 then leads past them all, and step 2 waits until every task that had got
 * between them has moved on.
 *
 * The kernel's batch patcher does the same, but only for opcodes that it can
 * emulate, which a push or a lock prefix is not.
 */
#include <linux/cpu.h>

#include "base/grace.h"
#include "compat/compat.h"
#include "fire/jump.h"
#include "text/insn.h"
#include "text/kprobe.h"
#include "text/patch.h"
#include "text/poke.h"
#include "text/slot.h"

#define LOCK_PREFIX_BYTE 0xf0

/* Overlays @bytes, the site's original ones, with what @engine makes of them. */
void fbt_patch_bytes(const struct fbt_site *site, enum fbtrace_engine engine, u8 *bytes)
{
	unsigned int prefix = fbt_patch_size(site, FBTRACE_ENGINE_JUMP) - FBT_JUMP_SIZE;

	if (engine == FBTRACE_ENGINE_INT3)
		bytes[0] = INT3_INSN_OPCODE;
	else if (engine == FBTRACE_ENGINE_LOCK)
		bytes[0] = LOCK_PREFIX_BYTE;
	else if (engine == FBTRACE_ENGINE_JUMP && site->kind == FBTRACE_SITE_FENTRY)
		fbt_encode_branch(bytes, CALL_INSN_OPCODE, site->addr,
				  (unsigned long)fbt_entry_trampoline);
	else if (engine == FBTRACE_ENGINE_JUMP && fbt_site_is_spot(site))
		fbt_encode_branch(bytes + prefix,
				  site->kind == FBTRACE_INNER_CALL ? CALL_INSN_OPCODE :
								     JMP32_INSN_OPCODE,
				  site->addr + prefix, site->resume);
	else if (engine == FBTRACE_ENGINE_JUMP)
		fbt_encode_branch(bytes, JMP32_INSN_OPCODE, site->addr, fbt_slot_addr(site));
}

/* A step returns true if it wrote something. */
typedef bool step_fn(struct fbt_site *site, enum fbtrace_engine engine, const u8 *bytes);

static bool fill_slot(struct fbt_site *site, enum fbtrace_engine engine, const u8 *bytes)
{
	fbt_slot_fill(site);
	WRITE_ONCE(site->was_patched, true);
	return true;
}

static bool write_int3(struct fbt_site *site, enum fbtrace_engine engine, const u8 *bytes)
{
	static const u8 int3 = INT3_INSN_OPCODE;

	if (site->engine == FBTRACE_ENGINE_INT3)
		return false;
	fbt_poke(site->addr, &int3, 1);
	return true;
}

static bool write_rest(struct fbt_site *site, enum fbtrace_engine engine, const u8 *bytes)
{
	if (site->engine != FBTRACE_ENGINE_JUMP && engine != FBTRACE_ENGINE_JUMP)
		return false;
	fbt_poke(site->addr + 1, bytes + 1, fbt_patch_size(site, FBTRACE_ENGINE_JUMP) - 1);
	return true;
}

static bool write_first(struct fbt_site *site, enum fbtrace_engine engine, const u8 *bytes)
{
	site->engine = engine;
	if (engine == FBTRACE_ENGINE_INT3)
		return false;
	fbt_poke(site->addr, bytes, 1);
	return true;
}

static bool step_site(struct fbt_func *func, struct fbt_site *site, step_fn *step)
{
	enum fbtrace_engine engine = fbt_planned_engine(func, site);
	u8 bytes[FBT_MAX_PATCH];

	/* A site that a kprobe holds stays as it is, and its function stays dirty. */
	if (engine == site->engine || fbt_kprobe_overlaps(site))
		return false;
	memcpy(bytes, site->original, sizeof(bytes));
	fbt_patch_bytes(site, engine, bytes);
	return step(site, engine, bytes);
}

static void run_step(struct list_head *funcs, step_fn *step)
{
	struct fbt_func *func;
	bool wrote = false;

	list_for_each_entry(func, funcs, dirty) {
		struct fbt_body *body = func->body;
		struct fbt_inner *inner;
		struct fbt_site *site;
		struct fbt_spot *spot;

		if (!body)
			continue;
		/* In order of address, so that the writes can be merged. */
		fbt_for_each_site(site, body)
			wrote |= step_site(func, site, step);
		fbt_for_each_spot(spot, inner, func)
			wrote |= step_site(func, &spot->site, step);
	}
	if (wrote)
		fbt_poke_sync();
}

static void run_steps(struct list_head *funcs, step_fn *first, step_fn *second)
{
	cpus_read_lock();
	mutex_lock(fbt_kernel.text_mutex);
	run_step(funcs, first);
	run_step(funcs, second);
	mutex_unlock(fbt_kernel.text_mutex);
	cpus_read_unlock();
}

static void touch_if_restored(const struct fbt_site *site)
{
	if (site->was_patched && !site->engine)
		fbt_poke(site->addr, (const u8 *)site->addr, 1);
}

/*
 * QEMU's emulator can miss a write to code that another CPU is translating, and
 * so run our int3 after its site has gone. A second write, once every CPU has
 * been synchronised, makes it translate again.
 */
static void retranslate(struct list_head *funcs)
{
	struct fbt_inner *inner;
	struct fbt_func *func;
	struct fbt_site *site;
	struct fbt_spot *spot;

	mutex_lock(fbt_kernel.text_mutex);
	list_for_each_entry(func, funcs, dirty) {
		if (!func->body)
			continue;
		fbt_for_each_site(site, func->body)
			touch_if_restored(site);
		fbt_for_each_spot(spot, inner, func)
			touch_if_restored(&spot->site);
	}
	fbt_poke_sync();
	mutex_unlock(fbt_kernel.text_mutex);
}

static bool arms_wide_jump(struct list_head *funcs)
{
	const struct fbt_inner *inner;
	const struct fbt_spot *spot;
	const struct fbt_func *func;

	list_for_each_entry(func, funcs, dirty) {
		fbt_for_each_spot(spot, inner, func) {
			if (spot->is_wide && inner->users && !spot->site.engine)
				return true;
		}
	}
	return false;
}

/* Makes every site but ftrace's match the plan. The caller has locked out kprobes. */
void fbt_patch_apply(struct list_head *funcs)
{
	run_steps(funcs, fill_slot, write_int3);
	if (arms_wide_jump(funcs))
		fbt_fire_drain();
	run_steps(funcs, write_rest, write_first);
	if (hypervisor_cpuid_base("TCGTCGTCGTCG", 0))
		retranslate(funcs);
}
