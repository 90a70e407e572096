// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a function's sites: its first instruction, and every way out.
 *
 * The whole body is read in a line, reachable or not, so that no exit can hide
 * behind a jump label or an exception fixup. A jump to a symbol named *.cold
 * adds that part to the body. Any other jump out must be a tail call, for
 * which only the return address may be left on the stack.
 */
#include <linux/slab.h>

#include <fbtrace/ring.h>

#include "base/alloc.h"
#include "compat/compat.h"
#include "fire/jump.h"
#include "text/decode.h"
#include "text/frame.h"
#include "text/kprobe.h"
#include "text/lock_prefix.h"
#include "text/refuse.h"

#define MAX_EXITS 1024
#define MAX_TARGETS 16384

/* One function at a time is decoded, under fbt_lock. */
static struct scan {
	struct fbt_func *func;
	struct fbt_part parts[FBT_MAX_PARTS];
	unsigned int nr_parts, nr_exits, nr_targets;
	enum fbtrace_refusal exits_refusal;
	struct fbt_site exits[MAX_EXITS];
	u32 targets[MAX_TARGETS]; /* of branches within the body: the low halves */
} scan;

static const struct fbt_part *part_of(unsigned long addr)
{
	const struct fbt_part *part;

	for (part = scan.parts; part < scan.parts + scan.nr_parts; part++) {
		if (addr >= part->start && addr < part->end)
			return part;
	}
	return NULL;
}

static bool has_target_within(unsigned long start, unsigned int length)
{
	unsigned int i;

	for (i = 0; i < scan.nr_targets; i++) {
		if (scan.targets[i] - (u32)start < length)
			return true;
	}
	return false;
}

static bool is_owned(unsigned long start, unsigned int length)
{
	return fbt_owner_from(scan.func->object, start)->addr < start + length;
}

static enum fbt_frame_use frame_at(unsigned long ip)
{
	return fbt_frame_at(ip, part_of(ip) ?: scan.parts, scan.parts);
}

static bool add_cold_part(unsigned long addr)
{
	unsigned long size, offset, end;
	char name[KSYM_NAME_LEN];
	char *module;

	if (!fbt_object_contains(scan.func->object, addr) ||
	    !kernel_call(kallsyms_lookup)(addr, &size, &offset, &module, name) ||
	    !fbt_is_cold_part(name))
		return false;
	/* Code with no symbol, such as .fixup, may follow. */
	end = fbt_object_symbol_end(scan.func->object, addr - offset, size);
	if (addr >= end)
		return false;
	if (scan.nr_parts == FBT_MAX_PARTS)
		scan.exits_refusal = FBTRACE_REFUSE_TOO_BIG;
	else
		scan.parts[scan.nr_parts++] = (struct fbt_part){ addr - offset, end };
	return true;
}

/* Returns false if @target is outside the body. A jump to the symbol is a new call. */
static bool note_target(unsigned long target)
{
	if (!part_of(target) && !add_cold_part(target))
		return false;
	if (scan.nr_targets < MAX_TARGETS)
		scan.targets[scan.nr_targets] = target;
	scan.nr_targets++;
	return true;
}

static void init_site(struct fbt_site *site, const struct fbt_insn *insn,
		      enum fbtrace_site_kind kind)
{
	*site = (struct fbt_site){
		.addr = insn->addr,
		.boundary = &scan.func->boundary,
		.resume = insn->target,
		.kind = kind,
		.length = insn->length,
		.operand = insn->operand,
	};
}

static void add_exit(const struct fbt_insn *insn, enum fbtrace_site_kind kind)
{
	enum fbt_frame_use frame = frame_at(insn->addr);

	/*
	 * An overridden weak function loses its symbol and its unwind data, but
	 * its code stays, dead, at the end of the function before it.
	 */
	if (frame == FBT_FRAME_UNKNOWN)
		return;
	if (frame == FBT_FRAME_IN_USE)
		scan.exits_refusal = FBTRACE_REFUSE_ODD_EXIT;
	else if (scan.nr_exits == MAX_EXITS)
		scan.exits_refusal = FBTRACE_REFUSE_TOO_BIG;
	else
		init_site(&scan.exits[scan.nr_exits++], insn, kind);
}

static void scan_owned(const struct fbt_insn *insn, const struct fbt_owner *owner)
{
	if (owner->kind != FBT_OWNER_STATIC_CALL) {
		if (!note_target(owner->to))
			scan.exits_refusal = FBTRACE_REFUSE_ODD_EXIT;
	} else if (insn->class == FBT_INSN_RETURN || insn->class == FBT_INSN_JUMP ||
		   insn->class == FBT_INSN_JUMP_IF) {
		add_exit(insn, FBTRACE_SITE_TAIL_FOREIGN);
	}
}

static void scan_insn(const struct fbt_insn *insn)
{
	switch (insn->class) {
	case FBT_INSN_RETURN:
		add_exit(insn, FBTRACE_SITE_RETURN);
		break;
	case FBT_INSN_JUMP:
		if (fbt_is_return_thunk(insn->target))
			add_exit(insn, FBTRACE_SITE_RETURN);
		else if (!note_target(insn->target))
			add_exit(insn, FBTRACE_SITE_TAIL);
		break;
	case FBT_INSN_JUMP_IF:
		if (!note_target(insn->target))
			add_exit(insn, FBTRACE_SITE_TAIL_CONDITIONAL);
		break;
	case FBT_INSN_JUMP_ODD:
		if (!note_target(insn->target))
			scan.exits_refusal = FBTRACE_REFUSE_ODD_EXIT;
		break;
	case FBT_INSN_JUMP_REGISTER:
	case FBT_INSN_JUMP_MEMORY:
		/*
		 * With a frame on the stack this is a computed goto. Without, it
		 * is a tail call unless the kernel was built with jump tables.
		 */
		if (frame_at(insn->addr) != FBT_FRAME_EMPTY)
			break;
		if (insn->class == FBT_INSN_JUMP_REGISTER && !fbt_has_jump_tables())
			add_exit(insn, FBTRACE_SITE_TAIL_INDIRECT);
		else
			add_exit(insn, FBTRACE_SITE_TAIL_FOREIGN);
		break;
	default:
		break;
	}
}

/* A sled is a candidate only; sled_is_usable has the last word. */
static void note_sled(const struct fbt_insn *insn, const struct fbt_insn *previous)
{
	if (insn->class == FBT_INSN_RETURN && previous->class == FBT_INSN_NOP &&
	    previous->length == FBT_JUMP_SIZE && previous->addr + FBT_JUMP_SIZE == insn->addr &&
	    scan.nr_exits && scan.exits[scan.nr_exits - 1].addr == insn->addr)
		scan.exits[scan.nr_exits - 1].operand = true;
}

static bool scan_part(const struct fbt_part *part)
{
	const struct fbt_owner *owner = fbt_owner_from(scan.func->object, part->start);
	struct fbt_insn insn, previous = {};
	unsigned long addr;

	for (addr = part->start; addr < part->end; addr += insn.length, previous = insn) {
		addr = fbt_insn_skip_plain(addr, min(part->end, owner->addr));
		/* A module's symbol with no size may run on into the zeroes that fill its page. */
		if (!fbt_insn_decode(&insn, addr, part->end))
			return !*(const u8 *)addr;
		/* The tables know where instructions start, and we must agree. */
		if (owner->addr < addr)
			return false;

		if (owner->addr != addr) {
			scan_insn(&insn);
			note_sled(&insn, &previous);
		}
		for (; owner->addr == addr; owner++)
			scan_owned(&insn, owner);
	}
	return true;
}

/* Do int3s and nops that nothing can reach make up five bytes with the instruction? */
static bool has_room(const struct fbt_site *site)
{
	unsigned long start = site->addr + site->length, end = site->addr + FBT_JUMP_SIZE;
	const struct fbt_part *part = part_of(site->addr);
	struct fbt_insn insn;
	unsigned long addr;

	if (site->kind == FBTRACE_SITE_TAIL_CONDITIONAL || site->kind == FBTRACE_SITE_TAIL_FOREIGN)
		return false;
	if (site->kind == FBTRACE_SITE_TAIL_INDIRECT && fbt_indirect_jumps_are_placed())
		return false;
	if (start >= end)
		return true;
	if (end > part->end)
		return false;
	if (!memchr_inv((const void *)start, INT3_INSN_OPCODE, end - start))
		return true;

	/* This is how the kernel pads an indirect jump that needs no retpoline. A nop may be longer. */
	if (site->kind != FBTRACE_SITE_TAIL_INDIRECT)
		return false;
	for (addr = start; addr < end; addr += insn.length) {
		if (!fbt_insn_decode(&insn, addr, part->end) ||
		    (insn.class != FBT_INSN_INT3 && insn.class != FBT_INSN_NOP))
			return false;
	}
	return !has_target_within(start, end - start) && !is_owned(start, end - start);
}

/* The nop stands for the return only if there is no other way to reach that. */
static bool sled_is_usable(const struct fbt_site *site)
{
	return site->kind == FBTRACE_SITE_RETURN && site->operand &&
	       !has_target_within(site->addr, 1) &&
	       !is_owned(site->addr - FBT_JUMP_SIZE, FBT_JUMP_SIZE);
}

static void finish_exit(struct fbt_site *site, unsigned int index)
{
	site->tag_step = FBTRACE_TAG(index, 0);
	site->has_room = has_room(site);
	if (!site->has_room && sled_is_usable(site)) {
		site->kind = FBTRACE_SITE_SLED;
		site->addr -= FBT_JUMP_SIZE;
		site->length = FBT_JUMP_SIZE;
		site->has_room = true;
	}
	if (!fbt_site_is_tail(site))
		site->resume = (unsigned long)fbt_plain_return;
}

static bool reaches_from_slots(unsigned long target)
{
	long low = target - (unsigned long)fbt_slots;
	long high = low - FBT_SLOTS * FBT_SLOT_SIZE;

	return low == (s32)low && high == (s32)high;
}

static enum fbtrace_refusal classify_first(const struct fbt_insn *insn,
					   enum fbtrace_site_kind *kind)
{
	switch (insn->class) {
	case FBT_INSN_PLAIN:
	case FBT_INSN_NOP:
		*kind = FBTRACE_SITE_PLAIN;
		if (insn->length > FBT_SLOT_SIZE - FBT_JUMP_SIZE ||
		    (insn->operand && !reaches_from_slots(insn->target)))
			return FBTRACE_REFUSE_FIRST_FIXED;
		return FBTRACE_OK;
	case FBT_INSN_CALL:
		*kind = FBTRACE_SITE_CALL;
		return FBTRACE_OK;
	case FBT_INSN_JUMP:
		*kind = FBTRACE_SITE_BRANCH;
		return FBTRACE_OK;
	case FBT_INSN_RETURN:
	case FBT_INSN_JUMP_REGISTER:
		/* These can only be exits, which are sites already. */
		*kind = FBTRACE_SITE_RETURN;
		return FBTRACE_OK;
	default:
		return FBTRACE_REFUSE_FIRST_FIXED;
	}
}

static enum fbtrace_refusal vet_first(const struct fbt_insn *insn, enum fbtrace_site_kind *kind)
{
	if (is_owned(insn->addr, insn->length) || fbt_is_smp_lock((const u8 *)insn->addr))
		return FBTRACE_REFUSE_FIRST_OWNED;
	if (has_target_within(insn->addr, 1))
		return FBTRACE_REFUSE_FIRST_LOOP;
	return classify_first(insn, kind);
}

static enum fbtrace_refusal find_first(struct fbt_body *body)
{
	const struct fbt_part *part = &scan.parts[0];
	enum fbtrace_site_kind kind;
	enum fbtrace_refusal refusal;
	struct fbt_insn insn;

	if (part->start >= part->end || !fbt_insn_decode(&insn, part->start, part->end))
		return FBTRACE_REFUSE_UNDECODABLE;
	refusal = vet_first(&insn, &kind);
	if (refusal)
		return refusal;

	/* Now, because it reads the next instruction, which a probe may later patch. */
	body->first_lock_traps = fbt_lock_would_trap(scan.func, insn.addr, insn.length);
	if (body->nr_exits && body->sites[0].addr == insn.addr) {
		if (body->sites[0].kind == FBTRACE_SITE_TAIL_FOREIGN)
			return FBTRACE_REFUSE_FIRST_FIXED;
		body->first = &body->sites[0];
	} else if (kind == FBTRACE_SITE_RETURN) {
		return FBTRACE_REFUSE_FIRST_FIXED;
	}
	return FBTRACE_OK;
}

static void finish_site(struct fbt_site *site, bool lock_traps)
{
	memcpy(site->original, (const void *)site->addr, site->has_room ? FBT_JUMP_SIZE : 1);
	site->lock_traps = lock_traps;
}

static struct fbt_body *build_body(void)
{
	struct fbt_body *body;
	size_t size = struct_size(body, sites, scan.nr_exits) +
		      scan.nr_parts * sizeof(*body->parts);
	unsigned int i;

	body = fbt_alloc(size);
	if (!body)
		return NULL;
	body->size = size;
	body->parts = (void *)&body->sites[scan.nr_exits];
	body->nr_parts = scan.nr_parts;
	for (i = 0; i < scan.nr_parts; i++) {
		body->parts[i].start_addr = scan.parts[i].start;
		body->parts[i].end_addr = scan.parts[i].end;
	}
	body->nr_exits = scan.nr_exits;
	for (i = 0; i < scan.nr_exits; i++) {
		struct fbt_site *site = &body->sites[i];

		*site = scan.exits[i];
		finish_exit(site, i);
		finish_site(site, fbt_lock_would_trap(scan.func, site->addr, site->length));
	}
	body->exits_refusal = scan.exits_refusal;
	body->first_refusal = find_first(body);
	return body;
}

static enum fbtrace_refusal scan_body(struct fbt_func *func)
{
	unsigned int i;

	scan.func = func;
	scan.parts[0] = (struct fbt_part){ func->fentry.addr + FBT_JUMP_SIZE, func->end };
	scan.nr_parts = 1;
	scan.nr_exits = scan.nr_targets = 0;
	scan.exits_refusal = frame_at(func->fentry.addr) == FBT_FRAME_EMPTY ?
				     FBTRACE_OK :
				     FBTRACE_REFUSE_ODD_EXIT;

	for (i = 0; i < scan.nr_parts; i++) {
		if (fbt_kprobe_within(scan.parts[i].start, scan.parts[i].end))
			return FBTRACE_REFUSE_KPROBE;
		if (!scan_part(&scan.parts[i]))
			return FBTRACE_REFUSE_UNDECODABLE;
	}
	if (scan.nr_targets > MAX_TARGETS)
		return FBTRACE_REFUSE_TOO_BIG;
	func->body = build_body();
	return func->body ? FBTRACE_OK : FBTRACE_REFUSE_NO_MEMORY;
}

/* Gives the function a body, unless it has one. None of it is patched until then. */
enum fbtrace_refusal fbt_decode(struct fbt_func *func)
{
	enum fbtrace_refusal refusal;
	struct fbt_site *site;

	if (func->body)
		return FBTRACE_OK;
	/* Its text is relocated again whenever a module that it patches comes or goes. */
	if (func->object->module && is_livepatch_module(func->object->module))
		return FBTRACE_REFUSE_LIVEPATCH;

	/* Or we might read another patcher's passing int3. */
	mutex_lock(fbt_kernel.text_mutex);
	refusal = scan_body(func);
	mutex_unlock(fbt_kernel.text_mutex);
	if (refusal)
		return refusal;

	fbt_fence_raise(func->body);
	fbt_for_each_site(site, func->body)
		fbt_site_publish(site);
	return FBTRACE_OK;
}

/* Gives the first instruction a site, unless it has one. Most functions never need it. */
enum fbtrace_refusal fbt_decode_first(struct fbt_func *func)
{
	enum fbtrace_refusal refusal = fbt_decode(func) ?: func->body->first_refusal;
	struct fbt_body *body = func->body;
	enum fbtrace_site_kind kind;
	struct fbt_insn insn;
	unsigned long addr;

	if (refusal)
		return refusal;
	addr = body->parts[0].start_addr;
	if (fbt_spot_within(func, addr, body->first ? fbt_site_span(body->first) : 1))
		return FBTRACE_REFUSE_BYTES_TAKEN;
	if (body->first)
		return FBTRACE_OK;

	/* It was vetted with the body, and only a kprobe can have changed it since. */
	if (fbt_kprobe_within(addr, addr + 1) ||
	    !fbt_insn_decode(&insn, addr, body->parts[0].end_addr) || classify_first(&insn, &kind))
		return FBTRACE_REFUSE_KPROBE;
	body->first = fbt_alloc(sizeof(*body->first));
	if (!body->first)
		return FBTRACE_REFUSE_NO_MEMORY;
	scan.func = func;
	init_site(body->first, &insn, kind);
	finish_site(body->first, body->first_lock_traps);
	fbt_site_publish(body->first);
	return FBTRACE_OK;
}
