// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "compat/unexported.h"
#include "text/kprobe.h"
#include "text/listing.h"

#define MAX_CODE_SIZE SZ_256K

#define POPF 0x9d
#define SAHF 0x9e

/* How far to look for an instruction that settles whether the flags matter. */
#define MAX_LOOKAHEAD 24

u8 *fbt_code_at(const struct fbt_func *func, u8 *code, unsigned long addr, size_t *left)
{
	unsigned int part;

	for (part = 0; part < func->body->nr_parts; code += fbt_part_size(func, part++)) {
		unsigned long offset = addr - fbt_part_start(func, part);

		if (offset < fbt_part_size(func, part)) {
			*left = fbt_part_size(func, part) - offset;
			return code + offset;
		}
	}
	return NULL;
}

static void put_back(struct fbt_listing *listing, unsigned long addr, const u8 *bytes, size_t size)
{
	size_t left;
	u8 *code = fbt_code_at(listing->func, listing->code, addr, &left);

	if (code)
		memcpy(code, bytes, min(size, left));
}

static void put_site_back(struct fbt_listing *listing, const struct fbt_site *site)
{
	if (site->engine)
		put_back(listing, site->addr, site->original, fbt_patch_size(site, site->engine));
}

static void copy_code(struct fbt_listing *listing)
{
	static const u8 nop[] = FBT_NOP5;
	struct fbt_func *func = listing->func;
	const struct fbt_inner *inner;
	const struct fbt_site *site;
	const struct fbt_spot *spot;
	u8 *code = listing->code;
	unsigned int part;

	/* Or we might read another patcher's passing int3. */
	mutex_lock(fbt_kernel.text_mutex);
	for (part = 0; part < func->body->nr_parts; code += fbt_part_size(func, part++))
		memcpy(code, (const void *)fbt_part_start(func, part), fbt_part_size(func, part));
	mutex_unlock(fbt_kernel.text_mutex);

	put_back(listing, func->fentry.addr, nop, sizeof(nop));
	fbt_for_each_site(site, func->body)
		put_site_back(listing, site);
	fbt_for_each_spot(spot, inner, func)
		put_site_back(listing, &spot->site);
}

/* Returns the number of steps, and fills them in if there is room for them. */
static size_t decode_parts(struct fbt_listing *listing)
{
	const struct fbt_body *body = listing->func->body;
	struct fbt_insn insn;
	size_t count = 0, left;
	unsigned int part;

	for (part = 0; part < body->nr_parts; part++) {
		unsigned long addr = body->parts[part].start_addr;

		for (; addr < body->parts[part].end_addr; addr += insn.length, count++) {
			const u8 *code = fbt_code_at(listing->func, listing->code, addr, &left);

			/* The body has been decoded before, so this is a module's final zeroes. */
			if (!fbt_insn_decode(&insn, (unsigned long)code,
					     (unsigned long)code + left))
				break;
			insn.target += addr - insn.addr;
			insn.addr = addr;
			if (listing->steps)
				listing->steps[count] =
					(struct fbt_step){ .insn = insn, .code = code };
		}
	}
	return count;
}

/* A cold part may lie before the function, so steps are in order only by their place in the copy. */
struct fbt_step *fbt_listing_find(const struct fbt_listing *listing, unsigned long addr)
{
	struct fbt_step *low = listing->steps, *high = listing->end;
	size_t left;
	const u8 *code = fbt_code_at(listing->func, listing->code, addr, &left);

	while (code && low < high) {
		struct fbt_step *middle = low + (high - low) / 2;

		if (middle->code == code)
			return middle;
		if (middle->code < code)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

static void mark_exits(struct fbt_listing *listing)
{
	struct fbt_site *site;

	fbt_for_each_exit(site, listing->func->body) {
		struct fbt_step *step = fbt_listing_find(listing, site->addr);

		for (; step && step < listing->end &&
		       step->insn.addr - site->addr < fbt_site_span(site);
		     step++)
			step->exit = site;
	}
}

/* Returns false if it lands within an instruction. */
static bool mark_target(struct fbt_listing *listing, unsigned long target)
{
	struct fbt_step *step = fbt_listing_find(listing, target);
	size_t left;

	if (step)
		step->is_target = true;
	return step ||
	       target - listing->func->addr <= listing->func->fentry.addr - listing->func->addr ||
	       !fbt_code_at(listing->func, listing->code, target, &left);
}

static bool mark_owner(struct fbt_listing *listing, struct fbt_step *step)
{
	const struct fbt_owner *owner = fbt_owner_from(listing->func->object, step->insn.addr);
	bool ok = true;

	for (; owner->addr == step->insn.addr; owner++) {
		step->owner = owner;
		if (owner->kind == FBT_OWNER_JUMP_LABEL)
			step->insn.target = owner->to;
		if (owner->kind != FBT_OWNER_STATIC_CALL)
			ok &= mark_target(listing, owner->to);
	}
	return ok;
}

static bool mark_targets(struct fbt_listing *listing)
{
	/* An exit that was refused may be a computed goto through a retpoline. */
	bool anywhere = listing->func->body->exits_refusal, ok = true;
	struct fbt_step *step;

	for (step = listing->steps; step < listing->end; step++) {
		enum fbt_insn_class class = step->insn.class;

		if (step == listing->steps ||
		    step[-1].insn.addr + step[-1].insn.length != step->insn.addr)
			step->is_target = true;
		listing->loads_flags |= *step->code == POPF || *step->code == SAHF;
		ok &= mark_owner(listing, step);
		if (class == FBT_INSN_JUMP || class == FBT_INSN_JUMP_IF ||
		    class == FBT_INSN_JUMP_ODD || class == FBT_INSN_CALL)
			ok &= mark_target(listing, step->insn.target);
		else if (class == FBT_INSN_JUMP_REGISTER || class == FBT_INSN_JUMP_MEMORY)
			anywhere |= !step->exit || step->exit->kind != FBTRACE_SITE_TAIL_INDIRECT;
	}
	for (step = listing->steps; anywhere && step < listing->end; step++)
		step->is_target = true;
	return ok;
}

enum fbtrace_refusal fbt_listing_read(struct fbt_listing *listing, struct fbt_func *func)
{
	size_t size = 0, count;
	unsigned int part;

	*listing = (struct fbt_listing){ .func = func };
	for (part = 0; part < func->body->nr_parts; part++) {
		if (fbt_kprobe_within(func->body->parts[part].start_addr,
				      func->body->parts[part].end_addr))
			return FBTRACE_REFUSE_KPROBE;
		size += fbt_part_size(func, part);
	}
	if (size > MAX_CODE_SIZE)
		return FBTRACE_REFUSE_TOO_BIG;
	/* With room to look past the last opcode. */
	listing->code = kvzalloc(size + MAX_INSN_SIZE, GFP_KERNEL);
	if (!listing->code)
		return FBTRACE_REFUSE_NO_MEMORY;
	copy_code(listing);

	count = decode_parts(listing);
	listing->steps = kvmalloc_array(count + 1, sizeof(*listing->steps), GFP_KERNEL);
	if (!listing->steps)
		return FBTRACE_REFUSE_NO_MEMORY;
	listing->end = listing->steps + decode_parts(listing);
	mark_exits(listing);
	return mark_targets(listing) ? FBTRACE_OK : FBTRACE_REFUSE_UNDECODABLE;
}

void fbt_listing_free(struct fbt_listing *listing)
{
	kvfree(listing->code);
	kvfree(listing->steps);
}

static bool reaches_from_stubs(unsigned long target)
{
	long low = target - MODULES_VADDR, high = target - MODULES_END;

	return low == (s32)low && high == (s32)high;
}

bool fbt_step_can_move(const struct fbt_step *step)
{
	const struct fbt_insn *insn = &step->insn;

	return (insn->class == FBT_INSN_PLAIN || insn->class == FBT_INSN_NOP) && !step->owner &&
	       !fbt_is_smp_lock(step->code) && (!insn->operand || reaches_from_stubs(insn->target));
}

enum flags_use {
	FLAGS_UNKNOWN,
	FLAGS_UNTOUCHED,
	FLAGS_REPLACED
};

/* Of the commonest plain instructions. Those that set only some flags count as unknown. */
static enum flags_use flags_use(const u8 *code)
{
	unsigned int operation;

	while (*code == 0x65 || *code == 0x66)
		code++;
	code += (*code & 0xf0) == 0x40;
	operation = (code[0] < 0x40 ? code[0] >> 3 : X86_MODRM_REG(code[1]));

	switch (code[0]) {
	case 0x00 ... 0x3d:
		if (code[0] == 0x0f) /* movzx and movsx */
			return (code[1] & 0xf6) == 0xb6 ? FLAGS_UNTOUCHED : FLAGS_UNKNOWN;
		if ((code[0] & 7) > 5)
			return FLAGS_UNKNOWN;
		fallthrough;
	case 0x80 ... 0x83: /* arithmetic, of which adc and sbb read the carry */
		return operation == 2 || operation == 3 ? FLAGS_UNKNOWN : FLAGS_REPLACED;
	case 0xf6 ... 0xf7: /* test and neg */
		return operation == 0 || operation == 3 ? FLAGS_REPLACED : FLAGS_UNKNOWN;
	case 0x84 ... 0x85: /* test */
	case 0xa8 ... 0xa9:
		return FLAGS_REPLACED;
	case 0x50 ... 0x5f: /* push, pop, moves and lea */
	case 0x63:
	case 0x88 ... 0x8b:
	case 0x8d:
	case 0x98:
	case 0xb0 ... 0xbf:
	case 0xc6 ... 0xc7:
		return FLAGS_UNTOUCHED;
	default:
		return FLAGS_UNKNOWN;
	}
}

bool fbt_flags_are_live(const struct fbt_listing *listing, unsigned long addr)
{
	int budget;

	for (budget = MAX_LOOKAHEAD; budget; budget--) {
		const struct fbt_step *step = fbt_listing_find(listing, addr);
		enum flags_use use;

		if (!step || step->owner)
			return true;
		if (step->insn.class == FBT_INSN_CALL ||
		    step->insn.class == FBT_INSN_CALL_REGISTER ||
		    (step->exit && step->exit->kind != FBTRACE_SITE_TAIL_CONDITIONAL))
			return listing->loads_flags;
		use = step->insn.class == FBT_INSN_PLAIN ? flags_use(step->code) : FLAGS_UNKNOWN;
		if (use == FLAGS_REPLACED)
			return false;
		if (step->insn.class == FBT_INSN_JUMP)
			addr = step->insn.target;
		else if (use == FLAGS_UNTOUCHED || step->insn.class == FBT_INSN_NOP)
			addr += step->insn.length;
		else
			return true;
	}
	return true;
}
