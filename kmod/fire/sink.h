/* SPDX-License-Identifier: GPL-2.0 */
/* A sink is the half of a recording that probe context sees: whom it wants, and where to write. */
#ifndef FBT_FIRE_SINK_H
#define FBT_FIRE_SINK_H

#include <linux/irq_work.h>
#include <linux/sched.h>
#include <linux/wait.h>
#include <asm/local.h>

#include <fbtrace/ioctl.h>
#include <fbtrace/kernel.h>

#include "core/lane.h"
#include "core/table.h"
#include "core/threads.h"
#include "core/variables.h"
#include "fire/clock.h"
#include "fire/context.h"

struct fbt_counters {
	unsigned int count;
	struct perf_event *events[][FBTRACE_MAX_COUNTERS]; /* by CPU; NULL where it was offline */
};

/* Who keeps a flight recorder from overwriting. */
enum {
	FBT_HELD_BY_PROGRAM,
	FBT_HELD_BY_READER
};

/* What programs fill. Each part is NULL until a probe needs it, and outlasts the recording. */
struct fbt_stores {
	struct fbt_tables *tables;
	struct fbt_threads *threads;
	void *samples; /* room for one for each lane of each CPU */
	void *scratch; /* likewise */
	struct fbt_variables *variables;
	void *globals; /* come with the variables; zeroes follow them */
	bool times_tasks;
	struct fbt_tables *taken; /* are being read out, and no probe's any more */
	u64 slower_than;
};

/* Another module's callbacks. */
struct fbt_handler {
	struct fbtrace_handler calls; /* its data serves the next too */
	fbtrace_event_fn *on_event;
	unsigned int type_id; /* 0 for every type */
};

struct fbt_sink {
	bool live; /* the rest is set up, and stays until the next fbt_fire_sync */
	bool watches_all;
	bool is_in_use; /* from before it is live to after; at other times a verdict ignores all */
	struct fbt_clock clock;
	u64 short_ticks; /* a call of fewer is surely not slow */
	enum fbtrace_scope scope;
	pid_t recorder;
	pid_t launcher; /* what the recorder has forked, which is its own until the execve */
	pid_t ignored[FBTRACE_MAX_IGNORED]; /* the recorder's readers, up to the first 0 */
	int exit_status; /* negative until a program exits */
	u64 end; /* the ticks of that, or of the stop; 0 before */
	unsigned long *processes; /* a bit for each traced tgid; NULL for all */
	struct cgroup *cgroup; /* that they must be in or below as well; or NULL */
	unsigned long *watched; /* a bit for each tid whose switches are recorded; NULL for none */
	struct pid_namespace *pid_ns;
	bool has_roots; /* so only what is inside them is recorded */
	bool has_user_roots; /* so no verdict is kept for a task in the scope */
	unsigned int max_depth; /* 0 for no limit */
	struct fbt_stores *stores;
	struct fbt_cpu __percpu *cpus;
	const struct fbt_counters *counters; /* or NULL */
	unsigned int gate; /* 0 unless it has had branch probes */
	wait_queue_head_t readers;
	bool alert_due; /* the next CPU to switch tasks must wake them */
	bool has_news; /* a kind of fault has occurred for the first time on some CPU */

	const struct fbt_handler *handler; /* takes the events instead; such a sink is never live */

	bool flight;
	unsigned long holds;
	u64 quiet_until; /* CLOCK_MONOTONIC */
	atomic_t passed_over;
};

/* A lane, and what its reader believes to be running. */
struct fbt_stream {
	struct fbt_lane lane;
	struct task_struct *task; /* NULL if it must be said again */
	struct fbtrace_task said;
	bool writing;
	local_t collisions; /* events that found another NMI writing */
};

#define FBT_RUNS 16

/* Who ran lately without being watched, in case a task that is has been waiting. */
struct fbt_runs {
	u64 last_switch;
	bool has_switched_in; /* the reader has been told that the current task did */
	u8 successors; /* how many more to tell of at once, since one that is watched was preempted */
	unsigned int count; /* of which only the latest are here */
	struct fbtrace_run latest[FBT_RUNS]; /* with clock readings for times */
};

struct fbt_cpu {
	/* The slow path's last verdict is about @task. Each of these is one context, or none. */
	struct task_struct *task;
	u32 record_in; /* the next two both hold, and a record is only the TSC and registers */
	u32 ignore_in; /* it is not traced */
	u32 admit_in; /* it is traced, however deep its calls are */
	u32 said_in; /* the lane's reader knows that it is running */
	u32 frame_in; /* it is admitted, has @thread, and a frame is only the TSC and registers */

	struct fbt_stream streams[FBTRACE_LANES];
	struct fbt_stream updates;
	struct fbt_table tables[FBTRACE_LANES];
	struct fbt_stock stocks[FBTRACE_LANES];
	struct fbt_sink *sink;
	struct fbt_thread *thread; /* these two come with the verdict; this may be NULL */
	struct fbt_where where;
	struct irq_work wake;
	const struct task_struct *gated; /* who runs, or is about to */
	u64 switched_in; /* CLOCK_MONOTONIC, if the stores time tasks */
	bool renaming; /* no verdict may be kept until the task has its new name */
	char new_name[TASK_COMM_LEN];
	unsigned long faults[FBTRACE_FAULTS];
	struct fbt_runs runs;
};

/* The next event on that CPU takes the slow path. Any CPU may call this. */
static inline void fbt_drop_verdict(struct fbt_cpu *cpu)
{
	WRITE_ONCE(cpu->task, NULL);
}

static inline struct fbt_threads *fbt_sink_threads(const struct fbt_sink *sink)
{
	return smp_load_acquire(&sink->stores->threads);
}

static inline struct fbt_stock *fbt_stock_of(struct fbt_cpu *cpu, u32 context)
{
	return &cpu->stocks[fbt_lane_of(context)];
}

/*
 * An NMI could land halfway through a change to a thread, so it counts as one of
 * its own, and an NMI within another has none: its key is 0.
 */
static inline unsigned long fbt_thread_key(const struct task_struct *task, u32 context)
{
	return (context & NMI_MASK) > NMI_OFFSET ? 0 : (unsigned long)task | fbt_lane_of(context);
}

static inline struct fbt_thread *fbt_thread_of(const struct fbt_sink *sink,
					       const struct task_struct *task, u32 context)
{
	struct fbt_threads *threads = fbt_sink_threads(sink);
	unsigned long key = fbt_thread_key(task, context);

	return threads && key ? fbt_thread_find(threads, key) : NULL;
}

static inline struct fbt_where fbt_where(u32 context)
{
	return (struct fbt_where){ raw_smp_processor_id(), fbt_context_kind(context) };
}

/* In nanoseconds. */
static inline u64 fbt_frame_age(const struct fbt_frame *frame, const struct fbt_clock *clock,
				u64 ticks)
{
	return fbt_clock_between(clock, frame->time, ticks);
}

#endif
