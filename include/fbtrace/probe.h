/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The vocabulary of probes. These numbers are in ioctls and in trace files. */
#ifndef FBTRACE_PROBE_H
#define FBTRACE_PROBE_H

enum fbtrace_provider {
	FBTRACE_PROVIDER_FUNCTION,
	FBTRACE_PROVIDER_BRANCH,
	FBTRACE_PROVIDER_PATH,
	FBTRACE_PROVIDER_INSTRUCTION,
	FBTRACE_PROVIDER_TYPED,
	FBTRACE_PROVIDER_TRACEPOINT, /* its names are SYSTEM:NAME */
	FBTRACE_PROVIDER_SYSCALL, /* those of 32-bit tasks are ia32:NAME */
	FBTRACE_PROVIDER_TIMER, /* a request's address is an enum fbtrace_timer, or a period */
	FBTRACE_PROVIDERS,

	/* These fire in a process, and the module knows nothing of them. */
	FBTRACE_PROVIDER_USER = 12,
	FBTRACE_PROVIDER_USDT, /* its names are PROVIDER:NAME */
};

/* What a probe is, and so each of its events. */
enum fbtrace_kind {
	FBTRACE_KIND_ENTRY,
	FBTRACE_KIND_RETURN,
	FBTRACE_KIND_BRANCH, /* is only counted */
	FBTRACE_KIND_PATH, /* a branch that also records where it went, or 0 if it fell through */
	FBTRACE_KIND_INSTRUCTION, /* records rdi rsi rdx rcx r8 r9 rax rbx rbp rsp r10 to r15 */
	FBTRACE_KIND_TYPED,
	FBTRACE_KIND_POINT, /* records its arguments, as an entry does */
	FBTRACE_KINDS
};

/* Under one name a provider has a probe for each end of a call, or else just one. */
enum fbtrace_point {
	FBTRACE_ENTRY,
	FBTRACE_RETURN,
	FBTRACE_POINTS,
	FBTRACE_ONLY_POINT = 0
};

#define FBTRACE_POINT_BIT(point) (1U << (point))
#define FBTRACE_BOTH_POINTS (FBTRACE_POINT_BIT(FBTRACE_ENTRY) | FBTRACE_POINT_BIT(FBTRACE_RETURN))

/* The probes that fire by the recording's own clock. */
enum fbtrace_timer {
	FBTRACE_TIMER_BEGIN = 1,
	FBTRACE_TIMER_END,
};

/* In nanoseconds. A tick fires on one CPU, and a profile on each. */
#define FBTRACE_MIN_PERIOD 200000ULL
#define FBTRACE_MAX_PERIOD (1ULL << 60)
#define FBTRACE_TIMER_PROFILE (1ULL << 63)

/* Where an indirect tail call went. */
#define FBTRACE_SOMEWHERE (~0ULL)

enum fbtrace_engine {
	FBTRACE_ENGINE_NONE, /* of a site: not patched */
	FBTRACE_ENGINE_AUTO = FBTRACE_ENGINE_NONE, /* of a request */
	FBTRACE_ENGINE_INT3,
	FBTRACE_ENGINE_LOCK,
	FBTRACE_ENGINE_JUMP,
	FBTRACE_ENGINES
};

/* What stands at a site before it is patched. */
enum fbtrace_site_kind {
	FBTRACE_SITE_FENTRY, /* ftrace's nop */
	FBTRACE_SITE_PLAIN, /* a first instruction that can run elsewhere */
	FBTRACE_SITE_CALL, /* a first instruction that is a call */
	FBTRACE_SITE_BRANCH, /* a first instruction that jumps within the function */
	FBTRACE_SITE_RETURN,
	FBTRACE_SITE_SLED, /* a five-byte nop before a one-byte return */
	FBTRACE_SITE_TAIL, /* this and the rest are tail calls */
	FBTRACE_SITE_TAIL_INDIRECT,
	FBTRACE_SITE_TAIL_CONDITIONAL,
	FBTRACE_SITE_TAIL_FOREIGN, /* never patched: a static call, for one */
	FBTRACE_SITE_KINDS
};

/* The kinds of sites inside a function. */
enum fbtrace_inner_kind {
	FBTRACE_INNER_CONDITIONAL = 16,
	FBTRACE_INNER_JUMP,
	FBTRACE_INNER_JUMP_INDIRECT,
	FBTRACE_INNER_CALL,
	FBTRACE_INNER_CALL_INDIRECT,
	FBTRACE_INNER_OTHER, /* of an instruction probe, whatever is there */
	FBTRACE_INNER_KINDS
};

/* Why a branch is not counted. */
enum fbtrace_skip {
	FBTRACE_SKIP_NONE,
	FBTRACE_SKIP_JUMP_LABEL,
	FBTRACE_SKIP_STATIC_CALL,
	FBTRACE_SKIP_FIXED,
	FBTRACE_SKIP_TAKEN,
	FBTRACE_SKIP_NO_ROOM,
	FBTRACE_SKIPS
};

enum fbtrace_refusal {
	FBTRACE_OK,
	FBTRACE_REFUSE_NOT_FUNCTION,
	FBTRACE_REFUSE_SELF,
	FBTRACE_REFUSE_PADDING,
	FBTRACE_REFUSE_COLD,
	FBTRACE_REFUSE_NOINSTR,
	FBTRACE_REFUSE_TRAP_PATH,
	FBTRACE_REFUSE_FIRE_PATH,
	FBTRACE_REFUSE_BLACKLISTED,
	FBTRACE_REFUSE_NO_IDT,
	FBTRACE_REFUSE_NOTRACE,
	FBTRACE_REFUSE_KPROBE,
	FBTRACE_REFUSE_DIRECT_TAKEN,
	FBTRACE_REFUSE_FTRACE_OFF,
	FBTRACE_REFUSE_UNDECODABLE,
	FBTRACE_REFUSE_TOO_BIG,
	FBTRACE_REFUSE_FIRST_OWNED,
	FBTRACE_REFUSE_FIRST_FIXED,
	FBTRACE_REFUSE_FIRST_LOOP,
	FBTRACE_REFUSE_ODD_EXIT,
	FBTRACE_REFUSE_EXITS_OWNED,
	FBTRACE_REFUSE_NO_ROOM,
	FBTRACE_REFUSE_OTHER_ENGINE,
	FBTRACE_REFUSE_LOCK_NO_TRAP,
	FBTRACE_REFUSE_LOCK_NOHZ,
	FBTRACE_REFUSE_NO_SLOTS,
	FBTRACE_REFUSE_NO_MEMORY,
	FBTRACE_REFUSE_OTHER_CLAUSE,
	FBTRACE_REFUSE_DEAD_CPU,
	FBTRACE_REFUSE_NOT_INSTRUCTION,
	FBTRACE_REFUSE_INSTRUCTION_OWNED,
	FBTRACE_REFUSE_INSTRUCTION_FIXED,
	FBTRACE_REFUSE_BYTES_TAKEN,
	FBTRACE_REFUSE_BRANCHES_TAKEN,
	FBTRACE_REFUSE_NEEDS_TRAP,
	FBTRACE_REFUSE_NO_GATE,
	FBTRACE_REFUSE_LIVEPATCH,
	FBTRACE_REFUSE_FTRACE_STUCK,
	FBTRACE_REFUSALS
};

#endif
