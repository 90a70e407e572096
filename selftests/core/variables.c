// SPDX-License-Identifier: GPL-2.0
#include <sched.h>

#include "core/variables.h"
#include "host.h"

#define ROUNDS 40000
#define KEPT 500
#define PASSING 50

static struct fbt_variables variables = { &pool, .seed = 7 };
/* Each is odd while its writer is in a firing. */
static u64 firings[WRITERS];
static u64 recycled;

static u64 *claim(u64 id, u64 number)
{
	const u64 key[] = { id, number };
	struct fbt_variable *variable = fbt_variable_claim(&variables, key, 2, 1);

	return variable ? fbt_value_of(variable) : NULL;
}

/* One sort of key only ever grows. The other comes back to zero, and so is swept while in use. */
static bool fire(u64 round, bool is_second)
{
	u64 *kept = claim(FBTRACE_FIRST_DYNAMIC, round % KEPT);
	u64 *passing = claim(FBTRACE_FIRST_DYNAMIC + 1, round / PASSING);

	if (!kept || !passing)
		return false;
	fbt_fetch_add(kept, 1);
	CHECK(fbt_fetch_add(passing, is_second ? -1ULL : 1) - is_second < WRITERS);
	return true;
}

static void update_all(unsigned int writer)
{
	for (u64 step = 0; step < 2 * ROUNDS;) {
		bool done;

		__atomic_add_fetch(&firings[writer], 1, __ATOMIC_SEQ_CST);
		done = fire(step / 2, step % 2);
		__atomic_add_fetch(&firings[writer], 1, __ATOMIC_SEQ_CST);
		step += done;
		if (!done || step % 256 == 0)
			sched_yield();
	}
}

static void wait_for_firings(void)
{
	for (int i = 0; i < WRITERS; i++) {
		u64 seen = __atomic_fetch_add(&firings[i], 0, __ATOMIC_SEQ_CST);

		while (seen % 2 && __atomic_load_n(&firings[i], __ATOMIC_SEQ_CST) == seen)
			sched_yield();
	}
}

static struct fbt_sweep last;

static void sweep(void)
{
	last = (struct fbt_sweep){};
	fbt_sweep_condemn(&variables, &last, 0, FBT_VARIABLE_BUCKETS);
	wait_for_firings();
	fbt_sweep_unlink(&variables, &last, 0, FBT_VARIABLE_BUCKETS);
	wait_for_firings();
	while (fbt_sweep_recycle(&variables, &last))
		recycled++;
}

TEST(no_update_is_lost_to_the_sweeper)
{
	run_together(16, update_all, sweep);
	sweep();
	CHECK_EQUAL(last.kept, KEPT);
	CHECK(recycled >= ROUNDS / PASSING);
	for (u64 key = 0; key < KEPT; key++)
		CHECK_EQUAL(*claim(FBTRACE_FIRST_DYNAMIC, key), 2ULL * WRITERS * ROUNDS / KEPT);
}
