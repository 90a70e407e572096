// SPDX-License-Identifier: GPL-2.0
/* The times and the blame of report --waits. */
#include "lib/verb.h"

static void put_run(u64 time, u32 key, const char *comm, u64 began, u64 ended)
{
	struct fbtrace_run run = { { key, .pid = key, .tid = key }, began, ended };

	snprintf(run.task.comm, sizeof(run.task.comm), "%s", comm);
	put_record(time, FBTRACE_REC_RUN, (const u64 *)&run, WORDS_OF(run));
}

/* cat-7 runs, is preempted by two others, runs, sleeps, is woken, and waits behind one of them. */
static void make_contended(void)
{
	synth_begin();
	enter(1000, "f");
	switch_out(2000, 7, FBTRACE_TASK_RUNNABLE);
	put_run(2000, 8, "hog", 0, 0);
	put_run(6000, 8, "hog", 4000, 1000);
	put_run(6000, 9, "other", 1000, 0);
	switch_in(6000, 7);
	switch_out(7000, 7, FBTRACE_TASK_SLEEPING);
	wake(9000, 7, (struct fbtrace_task){ 9, .pid = 9, .tid = 9, .comm = "other" });
	put_run(9500, 8, "hog", 2500, 0);
	switch_in(9500, 7);
	leave(10000, "f");
}

TEST(times_add_up_to_the_life)
{
	make_contended();
	CHECK_CONTAINS(report("--waits --json"),
		       requoted("'running':2500,'runnable':4500,'asleep':2000,'waits':2,"
				"'preemptions':1"));
}

TEST(a_wait_is_shared_among_those_who_ran)
{
	make_contended();
	CHECK_CONTAINS(
		report("--waits"),
		"  ran instead: hog-8 3.500 us, other-9 1.000 us\n"
		"  woken by: other-9 1 time\n"
		"  worst waits:\n"
		"      4.000 us at 0.000002000 on CPU 0, preempted, behind hog-8 3.000 us, "
		"other-9 1.000 us\n"
		"      0.500 us at 0.000009000 on CPU 0, woken by other-9, behind hog-8 0.500 us\n");
}

TEST(a_task_that_moves_waited_where_it_was)
{
	synth_begin();
	enter(1000, "f");
	switch_out(2000, 7, FBTRACE_TASK_RUNNABLE);
	put_run(2000, 8, "hog", 0, 0);
	on_lane(1, FBTRACE_LANE_MAIN);
	switch_in(5000, 7);
	CHECK_CONTAINS(report("--waits"), "on CPU 0, preempted, behind hog-8 3.000 us");
}

TEST(only_the_chosen_time_counts)
{
	make_contended();
	CHECK_CONTAINS(report("--waits --json --time 0.000005,0.000008"),
		       requoted("'running':1000,'runnable':1000,'asleep':1000"));
}
