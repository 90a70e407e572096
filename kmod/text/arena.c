// SPDX-License-Identifier: GPL-2.0
/*
 * The arena is part of the module's text, as the slots are. So it is never writable,
 * has unwind data, and is within reach of a direct call of the interpreter.
 */
#include <linux/bitmap.h>
#include <linux/mm.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "compat/unexported.h"
#include "core/native.h"
#include "fire/jump.h"
#include "fire/native.h"
#include "text/arena.h"
#include "text/poke.h"

#define ARENA_BLOCK 64
#define BLOCKS (FBT_ARENA_SIZE / ARENA_BLOCK)

/* The first may hold an ENDBR. This is under text_mutex, as the bytes are. */
static DECLARE_BITMAP(taken, BLOCKS) = { 1 };

static unsigned int blocks_for(u32 size)
{
	return DIV_ROUND_UP(size, ARENA_BLOCK);
}

static bool place(struct fbt_native *native, struct fbt_program *program)
{
	u32 size = fbt_native_measure(native), at;
	unsigned long block = bitmap_find_next_zero_area(taken, BLOCKS, 0, blocks_for(size), 0);
	unsigned long addr = (unsigned long)fbt_arena + block * ARENA_BLOCK;
	u8 *code = block < BLOCKS ? kvmalloc(size, GFP_KERNEL) : NULL;

	if (!code)
		return false;
	fbt_native_assemble(native, code, addr);
	for (at = 0; at < size; at += PAGE_SIZE)
		fbt_poke(addr + at, code + at, min_t(u32, size - at, PAGE_SIZE));
	kvfree(code);
	bitmap_set(taken, block, blocks_for(size));
	program->native = (const void *)addr;
	program->native_size = size;
	return true;
}

void fbt_arena_add(struct fbt_script *script)
{
	struct fbt_native_host host = {
		.leave = (unsigned long)fbt_plain_return,
		.loads = { (unsigned long)fbt_load_1, (unsigned long)fbt_load_2,
			   (unsigned long)fbt_load_4, (unsigned long)fbt_load_8 },
		.name_in_task = offsetof(struct task_struct, comm),
		.literals = script->literals,
		.first_output = script->first_output,
	};
	struct fbt_native native = {
		.host = &host,
		.places = kvmalloc_array(FBTRACE_MAX_RUN, sizeof(u32), GFP_KERNEL),
	};
	u32 i;

	/* A task has only its numbers in the first namespace at hand. */
	if (!script->pid_ns->level) {
		host.in_task[FBTRACE_VARIABLE_PID] = offsetof(struct task_struct, tgid);
		host.in_task[FBTRACE_VARIABLE_TID] = offsetof(struct task_struct, pid);
	}
	mutex_lock(fbt_kernel.text_mutex);
	for (i = 0; native.places && i < script->nr_programs; i++) {
		native.start = script->programs[i].start;
		if (!place(&native, &script->programs[i]))
			break;
	}
	fbt_poke_sync();
	mutex_unlock(fbt_kernel.text_mutex);
	kvfree(native.places);
}

void fbt_arena_remove(struct fbt_script *script)
{
	static const u8 traps[] = { INT3_INSN_OPCODE, INT3_INSN_OPCODE, INT3_INSN_OPCODE,
				    INT3_INSN_OPCODE };
	const struct fbt_program *program, *end = script->programs + script->nr_programs;

	if (!script->nr_programs || !script->programs->native)
		return;
	mutex_lock(fbt_kernel.text_mutex);
	for (program = script->programs; program < end && program->native; program++) {
		/* Its ENDBR goes, so that no indirect branch can land there. */
		fbt_poke((unsigned long)program->native, traps, sizeof(traps));
		bitmap_clear(taken, ((const u8 *)program->native - fbt_arena) / ARENA_BLOCK,
			     blocks_for(program->native_size));
	}
	fbt_poke_flush();
	mutex_unlock(fbt_kernel.text_mutex);
}

size_t fbt_arena_used(void)
{
	return (bitmap_weight(taken, BLOCKS) - 1) * ARENA_BLOCK;
}
