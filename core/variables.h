/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Dynamic variables: a hash table that any CPU may use from any context, an NMI
 * that has landed in the middle of another use included. Nothing waits.
 *
 * Probe context finds and creates, and never removes. A variable that is all
 * zeroes reads like one that is not there, so it is garbage, which one sweeper
 * collects in the background:
 *
 *	condemn garbage, WAIT, kill and unlink what is still condemned, WAIT, recycle
 *
 * A WAIT lasts until every firing that had begun has ended. Whoever means to
 * write first reprieves the variable, so after the first WAIT no write can be
 * on its way to a condemned one. After the second nobody holds a dead one.
 * So a value stays where it is throughout a firing, and can be added to in place.
 */
#ifndef FBT_CORE_VARIABLES_H
#define FBT_CORE_VARIABLES_H

#include <fbtrace/program.h>

#include "core/pool.h"

#define FBT_VARIABLE_BUCKET_BITS 19
#define FBT_VARIABLE_BUCKETS (1U << FBT_VARIABLE_BUCKET_BITS)
#define FBT_VARIABLE_CLASSES 21

/* A key starts with the variable's id. If that has this bit, a task and its serial follow. */
#define FBT_KEY_IS_OWNED (1ULL << 63)

struct fbt_variable {
	struct fbt_variable *next; /* in the bucket */
	struct fbt_variable *spare; /* on its way to being used again */
	u32 state;
	u16 key_words, value_words;
	u64 words[]; /* the key, and then the value */
};

/* Set the first two and zero the rest. */
struct fbt_variables {
	struct fbt_pool *pool; /* is not used behind a fence, which has the chunks in a row */
	u64 seed;

	u64 created, serials;
	u64 carved; /* bytes of those */
	struct fbt_variable *spares[FBT_VARIABLE_CLASSES];
	u64 next_sweep; /* by @created */
	struct fbt_variable *buckets[FBT_VARIABLE_BUCKETS];
};

static inline u64 *fbt_value_of(struct fbt_variable *variable)
{
	return variable->words + variable->key_words;
}

/* Returns NULL if there is none. What it returns may be read, or zeroed. */
struct fbt_variable *fbt_variable_find(struct fbt_variables *variables, const u64 *key,
				       unsigned int key_words);
/* Returns one that may be written, or NULL if there is no room. */
struct fbt_variable *fbt_variable_claim(struct fbt_variables *variables, const u64 *key,
					unsigned int key_words, unsigned int value_words);
/* One whose key is a task alone. It is claimed, unless @value_words is 0. */
struct fbt_variable *fbt_task_variable(struct fbt_variables *variables, u32 id, unsigned long task,
				       unsigned int value_words);
/* What tells the task's keyed variables from those of an earlier one at its address; or 0. */
u64 fbt_task_serial(struct fbt_variables *variables, unsigned long task, bool creates);
/* It will not run again. */
void fbt_variables_forget_task(struct fbt_variables *variables, unsigned long task);

/* All zeroes is a new one. */
struct fbt_sweep {
	u64 kept, condemned;
	struct fbt_variable *dead;
};

bool fbt_sweep_is_due(const struct fbt_variables *variables);
/* The first two go through every bucket, @count at a time. The third returns false when done. */
void fbt_sweep_condemn(struct fbt_variables *variables, struct fbt_sweep *sweep, u32 first,
		       u32 count);
void fbt_sweep_unlink(struct fbt_variables *variables, struct fbt_sweep *sweep, u32 first,
		      u32 count);
bool fbt_sweep_recycle(struct fbt_variables *variables, struct fbt_sweep *sweep);

#endif
