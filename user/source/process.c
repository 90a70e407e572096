// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/eventfd.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/units.h"
#include "drain/blocks.h"
#include "drain/stores.h"
#include "follow/attach.h"
#include "follow/detach.h"
#include "follow/keeper.h"
#include "inject/proc.h"
#include "program/early.h"
#include "record/faults.h"
#include "source/process.h"

#define DEFAULT_FLIGHT_SIZE (16U << 20)

struct processes {
	struct event_source source;
	struct process_options options;
	struct other_probes other;
	struct host_share share;
	struct pids attached;

	struct workshop shop;
	struct keeper keeper;
	struct pairing pairing;
	struct user_threads threads;
	struct blocks blocks;
	struct writer *writer;

	struct fbtrace_time now; /* of the last look, by the TSC */
	u64 until; /* the last look has every record up to here, and knows whose it is */
	VEC(u64) changes; /* the times at which code was mapped, that have not been read past */
	u32 snapshots; /* that have been taken or passed over */
	u64 quiet_until;
	u64 longest_hold;
	bool is_stopped, is_overwritten;
};

static struct processes *processes_of(struct event_source *source)
{
	return (struct processes *)source;
}

const struct host_share *process_share(struct event_source *source)
{
	return &processes_of(source)->share;
}

static bool is_attached(const struct processes *all, u32 pid)
{
	vec_for_each(known, &all->attached.list) {
		if ((u32)*known == pid)
			return true;
	}
	return false;
}

static void add_descendants(struct processes *all)
{
	struct pids others = proc_list(0);
	struct proc_status status;

	for (size_t before = 0; before < all->attached.list.count;) {
		before = all->attached.list.count;
		vec_for_each(pid, &others.list) {
			if (*pid != getpid() && !is_attached(all, *pid) &&
			    proc_status(*pid, &status) && status.state != 'Z' &&
			    is_attached(all, status.ppid))
				*vec_add(&all->attached.list) = *pid;
		}
	}
	free(others.list.items);
}

static int add_attached(struct processes *all)
{
	struct patchings *patchings = &all->shop.patchings;

	vec_for_each(pid, &all->options.workload->processes) {
		if (!is_attached(all, *pid))
			*vec_add(&all->attached.list) = (pid_t)*pid;
	}
	if (all->options.children)
		add_descendants(all);
	vec_for_each(pid, &all->attached.list) {
		if (attach_check(*pid))
			return -1;
	}
	patchings->may_meet_more = all->attached.list.count > 1;
	return early_add_process(patchings, all->attached.list.items[0]);
}

static int select_spec(void *patchings, const struct spec *spec)
{
	return patchings_select(patchings, spec);
}

static int process_arm(struct event_source *source)
{
	struct processes *all = processes_of(source);
	struct probing *probing = all->options.probing;
	const struct requests *requests = &probing->requests;
	struct patchings *patchings = &all->shop.patchings;

	patchings->arena = &all->shop.arena;
	patchings->wants = (struct wants){ &probing->script,
					   &probing->exclusions,
					   requests->compiler.string_size,
					   requests->compiler.holds,
					   requests->compiler.is_quiet,
					   requests->no_args,
					   probing->counts_levels };
	wants_begin(&patchings->wants);
	if (all->options.workload->processes.count ?
		    add_attached(all) :
		    early_add_command(patchings, all->options.workload->program))
		return -1;
	all->other = (struct other_probes){ select_spec, patchings };
	probing->other = &all->other;
	probing->requests.own_btf = all->options.with_kernel ? NULL :
							       patchings_early_btf(patchings);
	return 0;
}

static bool is_taken(void *data, u64 start, u64 end)
{
	const struct processes *all = data;
	bool any = false;

	vec_for_each(pid, &all->attached.list) {
		struct maps maps = maps_read(*pid);

		vec_for_each(region, &maps.list)
			any |= region->code.start < end && start < region->code.end;
		maps_free(&maps);
	}
	return any;
}

/* A clause that fits no file yet has not said what it needs, so any may need everything. */
static int open_arena(struct processes *all)
{
	const struct probing *probing = all->options.probing;
	const struct fbtrace_start *start = all->options.start;
	const struct wants *wants = &all->shop.patchings.wants;
	u64 ring_size = all->source.in_flight ? 0 : start->ring_size;
	const struct arena_options options = {
		.blocks_size = ring_size * get_nprocs(),
		.variables_size = probing->script.options.variables_size,
		.table_size = requests_table_size(&probing->requests),
		.slower_than = start->slower_than,
		.max_depth = start->depth,
		.string_size = compiler_string_size(&probing->requests.compiler),
		.has_programs = wants->has_programs,
		.has_roots = script_has_user_roots(&probing->script),
		.tells_kernel = start->flags & FBTRACE_START_USER_ROOTS,
		.has_variables = wants->has_programs && !wants->is_quiet,
		.aggregates = wants->has_programs &&
			      probing->script.flags & FBTRACE_SCRIPT_AGGREGATES,
		.mutes_children = all->attached.list.count && !all->options.children,
		.counts_branches = wants->counts_branches,
		.is_taken = is_taken,
		.data = all,
	};
	const struct agent_header *image;

	if (arena_open(&all->shop.arena, &options))
		return -1;
	image = all->shop.arena.image;
	fbt_fence = image->fence;
	all->share = (struct host_share){ image->globals, image->variables, (u8 *)image->shared,
					  image->shared_end };
	all->source.aggregates = options.aggregates;
	return 0;
}

static void detach_all(struct processes *all)
{
	map_for_each(entry, &all->threads.processes) {
		if (!is_attached(all, entry->key))
			*vec_add(&all->attached.list) = (pid_t)entry->key;
	}
	vec_for_each(pid, &all->attached.list) {
		int error = *pid == all->options.workload->child ?
				    0 :
				    detach_agent(*pid, arena_base(&all->shop.arena));

		if (error == EAGAIN)
			warning("process %d has its code back, but keeps the agent's memory, which a thread is still in",
				*pid);
		else if (error && error != ESRCH)
			warning("process %d keeps its patches, which now do nothing: %s", *pid,
				strerror(error));
	}
	all->attached.list.count = 0;
}

static int attach_all(struct processes *all)
{
	int result = 0;
	u64 held;

	pthread_mutex_lock(&all->options.probing->lock);
	vec_for_each(pid, &all->attached.list) {
		result = result ?: attach_process(&all->shop, *pid, &held);
		all->longest_hold = !result && held > all->longest_hold ? held : all->longest_hold;
	}
	pthread_mutex_unlock(&all->options.probing->lock);
	return result;
}

static int process_settle(struct event_source *source)
{
	struct processes *all = processes_of(source);
	size_t count;

	if (open_arena(all) || patchings_arm(&all->shop.patchings))
		return -1;
	count = all->shop.arena.nr_sites - FBTRACE_FIRST_SITE + all->shop.arena.nr_branches;
	if (all->options.dry_run)
		note("would patch %zu site%s at the start", count, plural(count));
	return 0;
}

static int process_start(struct event_source *source)
{
	struct processes *all = processes_of(source);
	const struct workload *workload = all->options.workload;

	workshop_publish(&all->shop);
	all->pairing =
		(struct pairing){ all->shop.arena.image, USER_SITE_BASE, all->options.with_kernel };
	all->pairing.lanes.kept_size =
		source->in_flight ? all->options.start->ring_size ?: DEFAULT_FLIGHT_SIZE : 0;
	all->pairing.places.stacks.symbols = user_symbols_start(false);
	all->threads.arena = &all->shop.arena;
	all->threads.pairing = &all->pairing;
	all->threads.counts = (struct user_counts){ &all->shop.arena, &all->pairing.places };
	all->blocks.threads = &all->threads;
	all->keeper = (struct keeper){ &all->shop, &all->options.probing->lock,
				       all->attached.list.count ? 0 : workload->child,
				       workload->program };
	if (keeper_start(&all->keeper))
		return -1;
	source->fd = all->keeper.wake_fd;
	source->is_restless = true;
	return 0;
}

/* Beside the kernel's events, ticks are whatever the module counts. */
static struct fbtrace_time as_in_trace(struct processes *all, struct fbtrace_time reading)
{
	if (!all->options.with_kernel || all->options.start->by_tsc)
		return reading;
	clock_add(&all->pairing.to_trace, reading);
	return (struct fbtrace_time){ reading.ns, reading.ns };
}

static void read_clock(struct processes *all)
{
	all->now = read_both_clocks();
	all->source.status.now = as_in_trace(all, all->now);
}

static void take_descriptions(struct processes *all, struct news *news)
{
	vec_for_each(message, &news->warnings)
		faults_warn(all->writer, *message);
	vec_for_each(fact, &news->facts)
		writer_info(all->writer, (*fact)->key, (*fact)->value);
	writer_flush(all->writer);
	writer_descriptions(all->writer, CHUNK_TYPES, &news->types);
	writer_descriptions(all->writer, CHUNK_PROBES, &news->probes);
	if (news->outputs.length)
		writer_outputs(all->writer, 0,
			       (struct cursor){ (u8 *)news->outputs.data,
						(u8 *)news->outputs.data + news->outputs.length });
	all->blocks.nr_sites = news->nr_sites;
}

/* BEGIN has run by now, so the first event of a process that is attached to sees what that has set. */
static int process_attach(struct event_source *source, struct writer *writer)
{
	struct processes *all = processes_of(source);
	struct news news;

	all->writer = all->pairing.lanes.writer = all->pairing.places.stacks.writer = writer;
	if (!all->options.with_kernel)
		writer_info(writer, "clock", "tsc");
	writer_clock(writer, as_in_trace(all, all->shop.arena.first_reading));
	read_clock(all);
	writer_clock(writer, source->status.now);
	if (all->options.start->slower_than)
		writer_info_number(writer, "slower_than", all->options.start->slower_than);
	news = newsdesk_take(&all->shop.desk);
	take_descriptions(all, &news);
	news_free(&news);
	if (attach_all(all))
		return -1;
	if (all->attached.list.count)
		writer_info_number(writer, "stopped_ns", all->longest_hold);
	return 0;
}

static int by_time(const void *a, const void *b)
{
	const struct task_event *x = *(struct task_event *const *)a,
				*y = *(struct task_event *const *)b;

	return x->time != y->time ? (x->time > y->time) - (x->time < y->time) : (x > y) - (x < y);
}

/* A child starts with the code that its parent had at the time. */
static void take_mappings(struct processes *all, struct news *news)
{
	struct user_symbols *symbols = all->pairing.places.stacks.symbols;
	VEC(struct task_event *) events = {};

	vec_for_each(event, &all->threads.forks) {
		event->time = clock_to_ns(&all->writer->live->clock, event->time);
		*vec_add(&events) = event;
	}
	vec_for_each(event, &news->events) {
		if (!all->changes.count ||
		    all->changes.items[all->changes.count - 1] != event->time)
			*vec_add(&all->changes) = event->time;
		*vec_add(&events) = event;
	}
	vec_sort(&events, by_time);
	user_symbols_poll(symbols);
	vec_for_each(event, &events)
		user_symbols_tell(symbols, *event);
	all->threads.forks.count = 0;
	free(events.items);
}

static void read_status(struct processes *all)
{
	const struct agent_shared *shared = all->shop.arena.shared;
	struct fbtrace_status *status = &all->source.status;
	u32 exit_status = READ_ONCE(shared->exit_status);

	for (int i = 0; i < FBTRACE_FAULTS; i++)
		status->faults[i] = threads_check_count(&all->threads, READ_ONCE(shared->faults[i]),
							all->now.ticks);
	status->faults[FBTRACE_FAULT_TABLE_FULL] += all->pairing.places.stacks.dropped;
	if (!exit_status)
		return;
	status->exited = true;
	status->exit_status = exit_status - 1;
	all->until = shared->exit_time < all->until ? shared->exit_time : all->until;
}

static bool is_overwritten(struct processes *all)
{
	if (all->is_overwritten ||
	    READ_ONCE(all->shop.arena.shared->canary) == all->shop.arena.canary)
		return all->is_overwritten;
	WRITE_ONCE(all->shop.arena.image->is_on, false);
	WRITE_ONCE(all->keeper.free_at_look, 0);
	faults_warn(
		all->writer,
		"a traced process has written garbage over its ring, so nothing more is recorded");
	return all->is_overwritten = true;
}

/* The news comes between the time and the heads: it has whatever a record up to that time can name. */
static int look(struct processes *all)
{
	struct news news;
	bool any = false;

	eventfd_read(all->source.fd, &(eventfd_t){ 0 });
	if (!is_overwritten(all))
		threads_check(&all->threads);
	if (!all->is_stopped)
		read_clock(all);
	clock_add(&all->writer->live->clock, all->source.status.now);
	news = newsdesk_take(&all->shop.desk);
	take_descriptions(all, &news);
	if (!all->is_overwritten) {
		all->until = threads_discover(&all->threads, all->now.ticks, all->is_stopped);
		any = blocks_look(&all->blocks, all->now.ticks);
		if (all->is_stopped)
			threads_discover(&all->threads, all->now.ticks, true);
		read_status(all);
	}
	take_mappings(all, &news);
	news_free(&news);
	return any;
}

static u64 ticks_at(const struct processes *all, u64 ns)
{
	const struct agent_header *image = all->shop.arena.image;
	struct fbtrace_time now = all->now;

	return ns < now.ns ? now.ticks - (u64)(((unsigned __int128)(now.ns - ns) << 32) /
					       image->clocks[0].slope) :
			     now.ticks;
}

static void warn_of_garbage(struct processes *all)
{
	if (all->blocks.nr_damaged || all->threads.has_garbage)
		newsdesk_warn(
			&all->shop.desk,
			"a traced process has written garbage over its ring, so some events are missing");
}

static void read_blocks(struct processes *all)
{
	u64 now = all->now.ticks;

	vec_for_each(change, &all->changes) {
		blocks_read(&all->blocks, ticks_at(all, *change) < all->until ?
						  ticks_at(all, *change) :
						  all->until);
		places_forget(&all->pairing.places);
	}
	all->changes.count = 0;
	blocks_read(&all->blocks, all->until);
	if (all->is_stopped)
		blocks_check_rest(&all->blocks);
	blocks_release(&all->blocks);
	threads_reap(&all->threads, now);
	if (all->is_stopped)
		threads_take_losses(&all->threads, now);
	warn_of_garbage(all);
}

/* Threads that have gone give back their slots even if there is nothing to write. */
static int process_look(struct event_source *source)
{
	struct processes *all = processes_of(source);
	int any = look(all);

	if (all->is_overwritten)
		return 0;
	if (!any || source->in_flight)
		read_blocks(all);
	stores_sweep(&all->threads);
	WRITE_ONCE(all->keeper.free_at_look, count_free(&all->shop.arena));
	return any;
}

/* No look will follow. */
static void take_last_news(struct processes *all)
{
	struct news news = newsdesk_take(&all->shop.desk);

	take_descriptions(all, &news);
	news_free(&news);
}

static void sum_up(struct processes *all)
{
	u64 untraced = all->is_overwritten ? 0 : READ_ONCE(all->shop.arena.shared->untraced);

	if (threads_check_count(&all->threads, untraced, all->now.ticks))
		writer_gap(all->writer, 0, LANE_USER,
			   &(struct fbtrace_gap){ untraced, all->source.status.now.ticks,
						  all->source.status.now.ticks });
	if (all->threads.counts.has_left_out)
		newsdesk_warn(
			&all->shop.desk,
			"over %d threads ran at once, and the branches of the later ones were not counted",
			AGENT_COUNTING_SLOTS);
	warn_of_garbage(all);
	take_last_news(all);
	if (!all->is_overwritten)
		counts_write(&all->threads.counts, all->writer);
}

static int process_drain(struct event_source *source)
{
	struct processes *all = processes_of(source);
	bool hurried = all->writer->hurries;

	/* Compression takes most of the time, and a larger file is better than a loss. */
	all->writer->hurries |= !all->is_stopped && blocks_run_short(&all->blocks);
	if (!all->is_overwritten) {
		read_blocks(all);
		WRITE_ONCE(all->keeper.free_at_look, count_free(&all->shop.arena));
	}
	lanes_flush(&all->pairing.lanes);
	all->writer->hurries = hurried;
	if (all->is_stopped)
		sum_up(all);
	return 0;
}

static int process_read_rows(struct event_source *source, bool takes, rows_fn *take, void *data)
{
	struct processes *all = processes_of(source);
	struct row_table *keyed_by_stacks = &all->pairing.places.stacks.rows;

	row_table_read(keyed_by_stacks, take, data);
	if (takes)
		row_table_free(keyed_by_stacks);
	if (!is_overwritten(all) && !stores_read_rows(&all->threads, takes, take, data))
		newsdesk_warn(
			&all->shop.desk,
			"a traced process has written garbage over the aggregations, so some rows are missing");
	if (all->is_stopped)
		take_last_news(all);
	return 0;
}

static bool process_wants_snapshot(struct event_source *source)
{
	struct processes *all = processes_of(source);

	return !all->is_overwritten &&
	       READ_ONCE(all->shop.arena.shared->snapshots) != all->snapshots &&
	       monotonic_ns() >= all->quiet_until;
}

/* The lanes are the tool's own, so nothing has to be held. The look that follows brings them up to date. */
static int process_copy(struct event_source *source, struct fbtrace_hold *hold)
{
	struct processes *all = processes_of(source);
	u32 asked = all->is_overwritten ? all->snapshots :
					  READ_ONCE(all->shop.arena.shared->snapshots);
	u64 now = monotonic_ns();

	hold->triggered = process_wants_snapshot(source);
	hold->passed_over = asked - all->snapshots - hold->triggered;
	all->snapshots = asked;
	if (hold->triggered)
		all->quiet_until = hold->quiet < ~now ? now + hold->quiet : ~0ULL;
	process_look(source);
	hold->status = source->status;
	return 0;
}

static int process_write_copy(struct event_source *source, u64 until)
{
	struct processes *all = processes_of(source);

	lanes_write_kept(&all->pairing.lanes);
	if (!all->is_overwritten)
		counts_write(&all->threads.counts, all->writer);
	return 0;
}

static int process_stop(struct event_source *source)
{
	struct processes *all = processes_of(source);

	WRITE_ONCE(all->shop.arena.image->is_on, false);
	keeper_stop(&all->keeper);
	read_clock(all);
	all->is_stopped = true;
	if (all->writer && !is_overwritten(all)) {
		threads_discover(&all->threads, all->now.ticks, true);
		threads_check(&all->threads);
		read_status(all);
	}
	detach_all(all);
	source->has_failed = all->writer && patchings_check_matches(&all->shop.patchings);
	return 0;
}

static void process_free(struct event_source *source)
{
	struct processes *all = processes_of(source);

	keeper_stop(&all->keeper);
	blocks_free(&all->blocks);
	threads_free(&all->threads);
	lanes_free(&all->pairing.lanes);
	places_free(&all->pairing.places);
	patchings_free(&all->shop.patchings);
	newsdesk_free(&all->shop.desk);
	if (all->shop.arena.image)
		arena_close(&all->shop.arena);
	if (source->fd >= 0)
		close(source->fd);
	free(all->attached.list.items);
	free(all->changes.items);
	free(all->pairing.to_trace.pairs.items);
	free(all);
}

static const struct event_source_ops process_ops = {
	.arm = process_arm,
	.settle = process_settle,
	.start = process_start,
	.attach = process_attach,
	.look = process_look,
	.drain = process_drain,
	.read_rows = process_read_rows,
	.wants_snapshot = process_wants_snapshot,
	.copy = process_copy,
	.write_copy = process_write_copy,
	.stop = process_stop,
	.free = process_free,
};

struct event_source *process_source(struct process_options options)
{
	struct processes *all = xzalloc(sizeof(*all));

	all->source = (struct event_source){ &process_ops, .fd = -1 };
	all->options = options;
	return &all->source;
}
