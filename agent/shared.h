/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The memory that the processes of a recording share with the tool.
 *
 * A thread has a slot, and writes its records into one block after another. It takes
 * both from pools, and only the tool gives them back: a block once it has been read,
 * a slot once its thread has gone. So memory follows the threads that are alive, and
 * what a thread has written outlasts any way in which it may end.
 *
 * Any process can write all of this. The tool checks whatever it reads here.
 */
#ifndef AGENT_SHARED_H
#define AGENT_SHARED_H

#include <fbtrace/ring.h>

#include "agent/layout.h"
#include "core/table.h"

#define AGENT_SLOTS 8192
#define AGENT_MAX_BLOCKS (1U << 16)
#define AGENT_BLOCK_WORDS 8192
/* A signal handler that interrupts the agent finds it free at the next level. */
#define AGENT_LEVELS 3
#define AGENT_READ_SIZE 4096

/* Tags are as in a ring. Times have 48 bits, as have addresses. */
struct agent_record {
	u32 tag;
	u32 time_low;
	u32 sp_low;
	u16 sp_high;
	u16 time_high;
	u64 data[];
};

#define AGENT_RECORD_WORDS FBT_WORDS(struct agent_record)
#define AGENT_MAX_SITES (1U << 21)
/* In the tag of a tail call: the returns of its target are probed, and will end this call too. */
#define AGENT_CHAINS (1U << 30)

/* Ids from FBTRACE_FIRST_SITE up name a site. */
enum agent_record_id {
	AGENT_REC_CPU = 1, /* the one that the block's records are from, from here on */
	AGENT_REC_LOST, /* the slot's struct fbtrace_gap, which counts from its start */
	AGENT_REC_RICH, /* as FBTRACE_REC_RICH, and likewise longer than its tag says */
	AGENT_REC_UPDATE, /* the same, with a key that has a user stack, an update and a sample */
	AGENT_REC_LANDING, /* an exception or a longjmp goes on with this stack pointer */
	AGENT_REC_SIGNAL_STACK, /* struct agent_span */
	AGENT_REC_SWAP_CONTEXT, /* the next context's stack pointer, and this one's */
	AGENT_REC_SET_CONTEXT,
	AGENT_REC_TARGET, /* struct agent_new_target */
};

struct agent_span {
	u64 start, end;
};

/* Orders a thread's stack pointers, the innermost lowest, wherever its signal stack lies. */
static inline u64 agent_position(struct agent_span signal_stack, u64 sp)
{
	u64 offset = sp - signal_stack.start;

	return offset < signal_stack.end - signal_stack.start ? offset : sp | 1ULL << 48;
}

/* Past this many tail calls in a row, a call ends at its jump. An interpreter may make billions. */
#define AGENT_MAX_CHAIN 1024

/* The slots past these share one area of counts, which is never read. */
#define AGENT_COUNTING_SLOTS 512
/* A search goes forward from the hash. The last entry stays empty, and ends any. */
#define AGENT_MAX_SEARCH 64
#define AGENT_TARGETS ((1 << AGENT_TARGET_BITS) + 4 * AGENT_MAX_SEARCH)

/* Of an entry that takes no more counts. */
#define AGENT_NO_KEY 1

struct agent_target {
	u64 key, count;
};

/* Only the slot's thread writes it, so no count needs a lock. */
struct agent_counts {
	u64 words[2 * AGENT_MAX_BRANCHES]; /* taken, and then not taken */
	struct agent_target targets[AGENT_TARGETS];
};

struct agent_new_target {
	u32 branch, entry;
	u64 target, site;
};

struct agent_block {
	u64 *head; /* is stored after the records before it */
	u32 serial; /* of the slot; 0 until the rest is set */
	u32 slot;
	u32 cpu; /* at the start */
	u32 order; /* among the slot's blocks, for records of one time */
	u32 is_full;
} __attribute__((aligned(64)));

enum agent_question {
	AGENT_ASK_LOAD, /* to patch whatever has been loaded */
	AGENT_ASK_EXEC, /* to follow one: a directory's descriptor, and the address of a path */
	AGENT_ASK_EXEC_FAILED,
	AGENT_ASK_READ, /* an address and a size, into the slot's bytes. The answer is how many */
	AGENT_ASK_LEAVE, /* to take the agent out: why, and the registers with which to go on at the site */
};

enum agent_reason {
	AGENT_FOR_GS,
	AGENT_FOR_MEMORY,
	AGENT_FOR_PATCHER,
	AGENT_REASONS
};

#define AGENT_NO (-1)
#define AGENT_LET_ME_IN (-2) /* and ask again: Yama keeps the tool out */
#define AGENT_UNSAFE (-3) /* it may start threads unseen, which must not share its seat */
#define AGENT_ASKS_AGAIN (1U << 8)

/* The low bits of a mailbox's state. The rest counts the questions. */
enum agent_phase {
	AGENT_IDLE,
	AGENT_ASKED, /* the thread may still take it back */
	AGENT_TAKEN,
	AGENT_ANSWERED,
	AGENT_PHASES
};

struct agent_mailbox {
	u32 state;
	u32 question;
	u64 operands[2];
	s64 answer;
};

#define AGENT_NEW_PROCESS (1U << 0)
#define AGENT_NEW_IMAGE (1U << 1) /* its process has no other thread from before */
#define AGENT_FOREIGN (1U << 2) /* its ids may be those of another pid namespace */
#define AGENT_ANNOUNCED (1U << 3) /* its parent has no more use for the slot */
#define AGENT_STILLBORN (1U << 4)
#define AGENT_MUTED (1U << 5) /* it is a child of a process that was chosen without its children */

struct agent_slot {
	char comm[16];
	u32 serial; /* tells it from earlier users of the slot; 0 until the rest is set */
	u32 flags;
	u32 pid, tid; /* as it sees them. The second is set last, by itself or else by its parent */
	u32 parent; /* the slot */
	u32 outer_pid, outer_tid; /* as the tool sees them, or 0 */
	u32 ppid, uid, gid;
	u64 cgroup;
	u64 born;
	struct agent_span signal_stack; /* at first */

	struct fbtrace_gap lost;
	u64 epochs[AGENT_LEVELS]; /* that a program began in; 0 while none runs */
	struct agent_mailbox mailbox;
	struct fbt_table tables[AGENT_LEVELS]; /* pass to the next user */
	u8 bytes[AGENT_READ_SIZE];
} __attribute__((aligned(64)));

struct agent_shared {
	u64 canary;
	u32 doorbell; /* a futex */
	u32 has_spinners; /* which may make no system call, and so cannot ring it */
	u32 serials;
	u32 exit_status; /* plus one, once a program has ended the recording */
	u64 exit_time;
	u32 snapshots; /* that programs have asked for */
	u64 untraced; /* events of threads that have no slot */
	u64 faults[FBTRACE_FAULTS];
	struct fbt_pool row_pools[2];

	u64 asking[AGENT_SLOTS / 64] __attribute__((aligned(64)));
	u64 free_slots[AGENT_SLOTS / 64];
	u64 free_blocks[AGENT_MAX_BLOCKS / 64];
	struct agent_block blocks[AGENT_MAX_BLOCKS];
	struct agent_slot slots[AGENT_SLOTS];
};

/* Clears the lowest bit that is set, so that the memory in use stays warm. Returns it, or -1. */
static inline int agent_claim(u64 *bits, u32 count)
{
	for (u32 i = 0; i < (count + 63) / 64; i++) {
		u64 word = READ_ONCE(bits[i]);

		while (word && i * 64 + __builtin_ctzll(word) < count) {
			if (try_cmpxchg(&bits[i], &word, word & (word - 1)))
				return (int)(i * 64 + __builtin_ctzll(word));
		}
	}
	return -1;
}

static inline void agent_set_bit(u64 *bits, u32 index)
{
	__atomic_fetch_or(&bits[index / 64], 1ULL << index % 64, __ATOMIC_SEQ_CST);
}

/* Comes last, and gives the slot to its thread. */
static inline void agent_publish_slot(struct agent_shared *shared, struct agent_slot *slot)
{
	smp_store_release(&slot->serial, fbt_fetch_add(&shared->serials, 1) + 1 ?: 1);
}

#endif
