/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What assembly, the linker and the tool's stubs know of the agent. thread.c checks the offsets. */
#ifndef AGENT_LAYOUT_H
#define AGENT_LAYOUT_H

/* From the base, which is the same in every process of a recording. */
#define AGENT_IMAGE_SIZE 0x10000000
#define AGENT_PROCESS_SIZE 0x100000

/*
 * A stub steps over the red zone, pushes the target of a jump or any word, and a tag.
 * Then it calls a trampoline, which changes no register and no flag.
 */
#define AGENT_RED_ZONE 128
#define AGENT_STUB_FRAME (AGENT_RED_ZONE + 16)
#define AGENT_SITE_NOP_SIZE 7

/* The trampolines, in the order of the image's first words. */
#define AGENT_SLOW 0
#define AGENT_FAST_ENTRY 1 /* plus the number of arguments; it records the call site too */
#define AGENT_FAST_EXIT 8 /* plus the number of results */
#define AGENT_COUNT_TARGET 11 /* counts an indirect branch, and where it leads */
#define AGENT_TRAMPOLINES 12

/* Stubs give these as the ids of what is no probe. */
#define AGENT_HOOK_LOADER 1
#define AGENT_HOOK_BEFORE_SYSCALL 2
#define AGENT_HOOK_AFTER_SYSCALL 3
#define AGENT_HOOK_SWAP_CONTEXT 4
#define AGENT_HOOK_SET_CONTEXT 5
#define AGENT_HOOK_LANDING 6
#define AGENT_HOOK_SWITCH_FROM 7 /* these three are for a program's own swapcontext() */
#define AGENT_HOOK_SWITCH_BY_RETURN 8
#define AGENT_HOOK_SWITCH_BY_JUMP 9
#define AGENT_HOOK_PATCHER 10 /* another runtime is about to write over our jumps */
#define AGENT_HOOK_UNWINDER 11

/* In the tag for that trampoline, whose id is the number of a branch. */
#define AGENT_TARGET (1 << 29)
#define AGENT_MAX_BRANCHES (1 << 20)
/* A target's key is its address with the branch's number above it, and the hash is a product. */
#define AGENT_KEY_SHIFT 44
#define AGENT_HASH_FACTOR 0x9e3779b97f4a7c15
#define AGENT_TARGET_BITS 16

/* Tells the module that a thread is inside a root. It means nothing to the CPU. */
#define ID_FLAG (1 << 21)

#define SEAT_COUNTS 0
#define SEAT_BUSY 8
#define SEAT_HEAD 16
#define SEAT_LIMIT 24
#define SEAT_BLOCK 32
#define SEAT_CPU 40
#define COUNTS_TARGETS (16 * AGENT_MAX_BRANCHES)
#define PROCESS_ENTRY 0

#endif
