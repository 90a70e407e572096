// SPDX-License-Identifier: GPL-2.0
#include "agent/layout.h"
#include "base/text.h"
#include "binary/counters.h"

#define MAX_LOOK_AHEAD 24
/* The last instruction of @bytes moves the stack pointer down by @pushed. */
#define ADD(code, origins, bytes, pushed)                \
	(text_add_bytes(code, bytes, sizeof(bytes) - 1), \
	 origins_push(origins, (code)->length, pushed))

#define RCX 1
/* %rsp and %r12 are encoded in another way, and an unwinder may need %rbp until it is popped. */
#define BASES 0xefcf
/* Any instruction may throw, from a signal handler, to a landing pad that needs the others. */
#define CLOBBERED_BY_CALLS 0x0fc7
#define ARGUMENT_REGISTERS 0x3c6

/* What every way from here sets before it reads it, as in a struct usage. */
static u32 find_dead(const struct survey *survey, u64 addr)
{
	const struct binary *binary = survey->binary;
	const struct piece *piece = piece_at(&survey->pieces, addr);
	u32 live = piece && piece->handlers ? BASES & ~CLOBBERED_BY_CALLS : 0, dead = 0;
	struct insn insn;

	for (int left = MAX_LOOK_AHEAD;
	     left-- && !(dead & USAGE_FLAGS && dead & BASES) && binary_has_code_at(binary, addr) &&
	     insn_decode(binary, addr, binary->code_end, &insn) && !insn.is_opaque;) {
		struct usage usage = insn_usage(binary, &insn);

		/* The kernel gives back the flags that a system call seems to set. */
		if (insn.kind >= INSN_SYSCALL && insn.kind <= INSN_TRAP)
			break;

		/* A probe may read a function's arguments, or at a nop anything. */
		live |= usage.reads |
			(survey_marks(survey, addr) & MARK_NAMED ? ARGUMENT_REGISTERS : 0) |
			(insn.kind == INSN_NOP && insn.length == 1 ? BASES : 0);
		dead |= usage.sets & ~live;
		if (insn.kind == INSN_JUMP || insn.kind == INSN_CALL)
			addr = insn.target;
		else if (insn.kind <= INSN_ENDBR)
			addr = insn_end(&insn);
		else
			break;
	}
	return dead;
}

static void add_increment(struct text *code, int reg, u32 word)
{
	const u8 load[] = { 0x65, 0x48 | reg / 8 << 2, 0x8b, 0x04 | reg % 8 << 3,
			    0x25, SEAT_COUNTS,	       0,    0,
			    0 };
	const u8 increment[] = { 0x48 | reg / 8, 0xff, 0x80 | reg % 8 };
	const u32 offset = word * sizeof(u64);

	text_add_bytes(code, load, sizeof(load)); /* mov %gs:SEAT_COUNTS, %reg */
	text_add_bytes(code, increment, sizeof(increment)); /* incq offset(%reg) */
	text_add_bytes(code, &offset, sizeof(offset));
}

void counter_assemble(struct text *code, struct origins *origins, const struct survey *survey,
		      u32 word, u64 next)
{
	u32 dead = find_dead(survey, next);
	bool keeps_flags = !(dead & USAGE_FLAGS);

	if (!keeps_flags && dead & BASES) {
		add_increment(code, __builtin_ctz(dead & BASES), word);
		return;
	}

	ADD(code, origins, "\x48\x8d\x64\x24\x80", AGENT_RED_ZONE); /* lea -128(%rsp), %rsp */
	ADD(code, origins, "\x51", 8); /* push %rcx */
	if (keeps_flags) {
		ADD(code, origins, "\x50", 8); /* push %rax */
		text_add(code, "\x9f\x0f\x90\xc0"); /* lahf; seto %al */
	}
	add_increment(code, RCX, word);
	if (keeps_flags)
		ADD(code, origins, "\x04\x7f\x9e\x58", -8); /* add $0x7f, %al; sahf; pop %rax */
	ADD(code, origins, "\x59", -8); /* pop %rcx */
	ADD(code, origins, "\x48\x8d\xa4\x24\x80\0\0\0", -AGENT_RED_ZONE); /* lea 128(%rsp), %rsp */
}
