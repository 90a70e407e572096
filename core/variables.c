// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/fence.h"
#include "core/variables.h"

#ifndef __KERNEL__
struct fbt_fence fbt_fence;
#endif

/* Fewer are not worth a walk of the buckets. */
#define LEAST_FOR_SWEEP 8192

enum state {
	LIVE,
	CONDEMNED,
	DEAD
};

/* 48, 64, 96, 128, 192 and so on. */
static u32 size_of_class(unsigned int class)
{
	return (class % 2 ? 64U : 48U) << class / 2;
}

static unsigned int class_of(unsigned int words)
{
	unsigned int class = 0;

	while (class < FBT_VARIABLE_CLASSES &&
	       size_of_class(class) < sizeof(struct fbt_variable) + words * sizeof(u64))
		class ++;
	return class;
}

static void add_spares(struct fbt_variable **spares, struct fbt_variable *first,
		       struct fbt_variable *last)
{
	struct fbt_variable *rest = READ_ONCE(*spares);

	do
		WRITE_ONCE(last->spare, rest);
	while (!try_cmpxchg(spares, &rest, first));
}

static u8 *take_chunk(struct fbt_variables *variables)
{
	u64 offset;

	if (!fbt_fence.size)
		return fbt_pool_take(variables->pool);
	offset = fbt_fetch_add(&variables->carved, FBT_CHUNK_SIZE) & -(u64)FBT_CHUNK_SIZE;
	return offset < fbt_fence.size ? fbt_fence.start + offset : NULL;
}

/* Keeps the first for the caller. */
static struct fbt_variable *carve(struct fbt_variables *variables, unsigned int class)
{
	u8 *chunk = take_chunk(variables), *at;
	size_t size = size_of_class(class);

	if (!chunk || 2 * size > FBT_CHUNK_SIZE)
		return (struct fbt_variable *)chunk;
	for (at = chunk + size; at + 2 * size <= chunk + FBT_CHUNK_SIZE; at += size)
		((struct fbt_variable *)at)->spare = (struct fbt_variable *)(at + size);
	add_spares(&variables->spares[class], (struct fbt_variable *)(chunk + size),
		   (struct fbt_variable *)at);
	return (struct fbt_variable *)chunk;
}

/* One that another takes meanwhile cannot be back before this firing has ended. */
static struct fbt_variable *take_spare(struct fbt_variables *variables, unsigned int class)
{
	struct fbt_variable *first = smp_load_acquire(&variables->spares[class]);
	unsigned int steps = 0;

	while (first && fbt_follow(first, &steps)) {
		if (try_cmpxchg(&variables->spares[class], &first, READ_ONCE(first->spare)))
			return first;
	}
	return carve(variables, class);
}

static __always_inline struct fbt_variable **bucket_of(struct fbt_variables *variables,
						       const u64 *key, unsigned int words)
{
	u64 hash = fbt_hash(variables->seed, key, words);

	return &variables->buckets[hash >> (64 - FBT_VARIABLE_BUCKET_BITS)];
}

static __always_inline bool has_key(const struct fbt_variable *variable, const u64 *key,
				    unsigned int words)
{
	if (variable->key_words != words)
		return false;
	while (words--) {
		if (variable->words[words] != key[words])
			return false;
	}
	return true;
}

static __always_inline struct fbt_variable *search(struct fbt_variable *variable, const u64 *key,
						   unsigned int words, bool reprieves)
{
	unsigned int steps = 0;

	for (; (variable = fbt_follow(variable, &steps));
	     variable = smp_load_acquire(&variable->next)) {
		u32 state;

		if (!has_key(variable, key, words))
			continue;
		state = READ_ONCE(variable->state);
		if (state == CONDEMNED && reprieves)
			try_cmpxchg(&variable->state, &state, LIVE);
		if (state != DEAD)
			break;
	}
	return variable;
}

struct fbt_variable *fbt_variable_find(struct fbt_variables *variables, const u64 *key,
				       unsigned int key_words)
{
	return search(smp_load_acquire(bucket_of(variables, key, key_words)), key, key_words,
		      false);
}

struct fbt_variable *fbt_variable_claim(struct fbt_variables *variables, const u64 *key,
					unsigned int key_words, unsigned int value_words)
{
	struct fbt_variable **bucket = bucket_of(variables, key, key_words);
	struct fbt_variable *first = smp_load_acquire(bucket), *new;
	struct fbt_variable *found = search(first, key, key_words, true);
	unsigned int class;

	if (found)
		return found;
	class = class_of(key_words + value_words);
	new = class < FBT_VARIABLE_CLASSES ? take_spare(variables, class) : NULL;
	if (!new)
		return NULL;
	fbt_fetch_add(&variables->created, 1);
	new->state = LIVE;
	new->key_words = key_words;
	new->value_words = value_words;
	fbt_copy_words(new->words, key, key_words);

	/* If another has been quicker, ours goes in dead: only the sweeper may make it a spare. */
	for (new->next = first; !try_cmpxchg(bucket, &first, new); new->next = first) {
		found = found ?: search(first, key, key_words, true);
		new->state = found ? DEAD : LIVE;
	}
	return found ?: new;
}

static noinline struct fbt_variable *create_for_task(struct fbt_variables *variables, u32 id,
						     unsigned long task, unsigned int value_words)
{
	return fbt_variable_claim(variables, (const u64[]){ id, task }, 2, value_words);
}

struct fbt_variable *fbt_task_variable(struct fbt_variables *variables, u32 id, unsigned long task,
				       unsigned int value_words)
{
	const u64 key[] = { id, task };
	struct fbt_variable *variable =
		search(smp_load_acquire(bucket_of(variables, key, 2)), key, 2, value_words);

	return variable || !value_words ? variable :
					  create_for_task(variables, id, task, value_words);
}

u64 fbt_task_serial(struct fbt_variables *variables, unsigned long task, bool creates)
{
	struct fbt_variable *variable =
		fbt_task_variable(variables, FBTRACE_DYNAMIC_SERIAL, task, creates);
	u64 none = 0;

	if (!variable)
		return 0;
	if (creates && !READ_ONCE(*fbt_value_of(variable)))
		try_cmpxchg(fbt_value_of(variable), &none,
			    fbt_fetch_add(&variables->serials, 1) + 1);
	return READ_ONCE(*fbt_value_of(variable));
}

void fbt_variables_forget_task(struct fbt_variables *variables, unsigned long task)
{
	u32 id;

	for (id = 0; id < FBTRACE_FIRST_DYNAMIC; id++) {
		struct fbt_variable *variable = fbt_task_variable(variables, id, task, 0);

		if (variable)
			WRITE_ONCE(variable->state, DEAD);
	}
}

bool fbt_sweep_is_due(const struct fbt_variables *variables)
{
	/* With no memory to spare, any garbage may be what a variable is dropped for. */
	return READ_ONCE(variables->created) >= variables->next_sweep + LEAST_FOR_SWEEP ||
	       (fbt_fence.size ?
			READ_ONCE(variables->carved) >= fbt_fence.size :
			READ_ONCE(variables->pool->taken) == READ_ONCE(variables->pool->ready));
}

static bool is_garbage(struct fbt_variables *variables, struct fbt_variable *variable)
{
	const u64 *value = fbt_value_of(variable);
	unsigned int i;

	if (variable->words[0] & FBT_KEY_IS_OWNED &&
	    fbt_task_serial(variables, variable->words[1], false) != variable->words[2])
		return true;
	for (i = 0; i < variable->value_words; i++) {
		if (READ_ONCE(value[i]))
			return false;
	}
	return true;
}

void fbt_sweep_condemn(struct fbt_variables *variables, struct fbt_sweep *sweep, u32 first,
		       u32 count)
{
	struct fbt_variable *variable;

	for (; count--; first++) {
		unsigned int steps = 0;

		for (variable = smp_load_acquire(&variables->buckets[first]);
		     (variable = fbt_follow(variable, &steps)); variable = variable->next) {
			u32 state = READ_ONCE(variable->state);

			if (state == LIVE && !is_garbage(variables, variable)) {
				sweep->kept++;
				continue;
			}
			if (state == LIVE)
				try_cmpxchg(&variable->state, &state, CONDEMNED);
			sweep->condemned++;
		}
	}
	variables->next_sweep = READ_ONCE(variables->created) + sweep->kept / 4;
}

/* A write that had found it before it was condemned has landed by now. */
static bool dies(struct fbt_variables *variables, struct fbt_variable *variable)
{
	u32 state = READ_ONCE(variable->state);
	enum state verdict;

	if (state != CONDEMNED)
		return state == DEAD;
	verdict = is_garbage(variables, variable) ? DEAD : LIVE;
	return try_cmpxchg(&variable->state, &state, verdict) && verdict == DEAD;
}

void fbt_sweep_unlink(struct fbt_variables *variables, struct fbt_sweep *sweep, u32 first,
		      u32 count)
{
	struct fbt_variable **link, *variable;

	for (; count--; first++) {
		unsigned int steps = 0;

		for (link = &variables->buckets[first];
		     (variable = fbt_follow(smp_load_acquire(link), &steps));) {
			if (!dies(variables, variable)) {
				link = &variable->next;
			} else if (try_cmpxchg(link, &variable, variable->next)) {
				WRITE_ONCE(variable->spare, sweep->dead);
				sweep->dead = variable;
			}
		}
	}
}

bool fbt_sweep_recycle(struct fbt_variables *variables, struct fbt_sweep *sweep)
{
	unsigned int steps = 0, words, i;
	struct fbt_variable *variable = fbt_follow(sweep->dead, &steps);

	if (!variable)
		return false;
	sweep->dead = variable->spare;
	words = variable->key_words + variable->value_words;
	for (i = 0; i < words; i++)
		variable->words[i] = 0;
	add_spares(&variables->spares[class_of(words) % FBT_VARIABLE_CLASSES], variable, variable);
	return true;
}
