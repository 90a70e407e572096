/* SPDX-License-Identifier: GPL-2.0 */
/* What probe context knows about a recording: whom it wants, and where to write. */
#ifndef FBT_FIRE_SINK_H
#define FBT_FIRE_SINK_H

#include <linux/irq_work.h>
#include <linux/sched.h>
#include <linux/wait.h>
#include <asm/local.h>

#include <fbtrace/ioctl.h>

#include "fire/clock.h"
#include "fire/lane.h"
#include "fire/listener.h"
#include "fire/site.h"
#include "fire/table.h"
#include "fire/threads.h"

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
	u64 slower_than;
};

struct fbt_sink {
	bool live; /* the rest is set up, and stays until the next fbt_fire_sync */
	struct fbt_clock clock;
	enum fbtrace_scope scope;
	pid_t recorder;
	pid_t launcher; /* what the recorder has forked, which is its own until the execve */
	pid_t ignored[FBTRACE_MAX_IGNORED]; /* the recorder's readers, up to the first 0 */
	int exit_status; /* negative until a program exits */
	u64 end; /* the ticks of that, or of the stop; 0 before */
	unsigned long *processes; /* a bit for each traced tgid; NULL for all */
	unsigned long *watched; /* a bit for each tid whose switches are recorded; NULL for none */
	struct pid_namespace *pid_ns;
	bool has_roots; /* so only what is inside them is recorded */
	unsigned int max_depth; /* 0 for no limit */
	struct fbt_stores *stores;
	struct fbt_cpu __percpu *cpus;
	const struct fbt_counters *counters; /* or NULL */
	unsigned int gate; /* 0 unless it has had branch probes */
	struct fbt_listener listener; /* its sink is NULL unless it is linked */
	wait_queue_head_t readers;
	bool alert_due; /* the next CPU to switch tasks must wake them */
	bool has_news; /* a kind of fault has occurred for the first time on some CPU */

	/* Another module's, which takes the events instead. Such a sink is never live. */
	const struct fbtrace_handler *handler;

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

struct fbt_cpu {
	/*
	 * The slow path's last verdict: events of @task are recorded in one
	 * context, with nothing to say first, or ignored in one.
	 */
	struct task_struct *task;
	u32 record_in;
	u32 ignore_in;

	/* Or, in one context, the tap of this tag would only count one more in this row. */
	u32 tally_in;
	u32 tally_tag;
	struct fbtrace_row *tally;

	struct fbt_stream streams[FBTRACE_LANES];
	struct fbt_stream updates;
	struct fbt_sink *sink;
	struct irq_work wake;
	const struct task_struct
		*gated; /* whom the gate was last set for: who runs, or is about to */
	bool renaming; /* no verdict may be kept until the task has its new name */
	char new_name[TASK_COMM_LEN];
	unsigned long faults[FBTRACE_FAULTS];
};

struct fbt_event {
	const struct fbt_taps *taps;
	const struct fbt_site *exit; /* of a return; otherwise NULL */
	const struct fbt_site *instruction; /* these two likewise */
	const struct pt_regs *regs;
	const u64 *values; /* the argument or result registers */
	unsigned long *sp; /* points at the return address */
	u32 tag_step;
	u32 context;
};

static inline struct fbt_threads *fbt_sink_threads(const struct fbt_sink *sink)
{
	return smp_load_acquire(&sink->stores->threads);
}

/* These run with interrupts off, inside the guard. */
bool fbt_sink_wants(const struct fbt_tap *tap, u32 context);
void fbt_sink_event(const struct fbt_tap *tap, const struct fbt_event *event);
void fbt_sink_missed(const struct fbt_tap *tap, const struct fbt_event *event);
void fbt_sink_typed(struct fbt_sink *sink, const struct fbt_typed *typed, u32 context);
void fbt_sink_set_gate(const struct fbt_sink *sink, const struct task_struct *task);
void fbt_sink_task_dies(struct fbt_sink *sink);
void fbt_sink_task_gone(struct fbt_sink *sink, struct task_struct *task);

/* Keeping up with the tasks, through tracepoints. */
int fbt_tasks_follow(struct fbt_sink *sink);
void fbt_tasks_unfollow(struct fbt_sink *sink);

#endif
