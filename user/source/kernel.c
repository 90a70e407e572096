// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/terminal.h"
#include "base/units.h"
#include "process/readers.h"
#include "record/faults.h"
#include "source/kernel.h"
#include "source/open_calls.h"

#define DEFAULT_RING_SIZE (16U << 20)
/* By default, the rings together take no more than one part in this many of the memory. */
#define MEMORY_SHARE 32
#define CHECK_INTERVAL (500 * NSEC_PER_MSEC)

static struct kernel_source *kernel_of(struct event_source *source)
{
	return (struct kernel_source *)source;
}

/* Reads the types as well, so that the first round is not held up while the rings fill. */
static int check_standing_probes(struct probing *probing, struct probes *probes)
{
	if (device_probes(&probing->device, probes))
		return -1;
	if (!probes->list.count)
		return fail(
			"there are no probes; name some with -p, add them with 'fbtrace probe add', or give --events for typed events alone");
	vec_for_each(probe, &probes->list)
		prototype_of_probe(&probing->requests.prototypes, probe);
	return 0;
}

static int kernel_arm(struct event_source *source)
{
	struct kernel_source *kernel = kernel_of(source);
	struct probing *probing = &kernel->probing;
	struct probes probes = {};
	int result = probing_open(probing, kernel->standing);

	if (progress_due())
		progress_show("fbtrace: arming");
	if (!result && kernel->standing)
		result = check_standing_probes(probing, &probes);
	else if (!result && script_count(&probing->script, false))
		result = probing_select(probing) ?:
				 probing_add(probing, kernel->dry_run ? &probes : NULL);
	if (!result && kernel->dry_run)
		note("would add %zu probe%s", probes.list.count, plural(probes.list.count));
	progress_clear();
	probes_free(&probes);
	return result;
}

static u32 default_ring_size(void)
{
	u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	u64 each = memory / MEMORY_SHARE / sysconf(_SC_NPROCESSORS_ONLN);
	u32 size = DEFAULT_RING_SIZE;

	while (size > each && size > FBTRACE_RING_MIN)
		size /= 2;
	return size;
}

/* Each line that we print would make a terminal or a pipeline call what is probed. */
static void ignore_readers(struct fbtrace_start *start)
{
	size_t count = find_output_readers(start->ignored, ARRAY_SIZE(start->ignored));
	struct text pids = {};

	for (size_t i = 0; i < count; i++)
		text_addf(&pids, " %u", start->ignored[i]);
	if (count)
		note("not tracing what reads this output: process%s%s", count == 1 ? "" : "es",
		     text_string(&pids));
	text_free(&pids);
}

static int kernel_start(struct event_source *source)
{
	struct kernel_source *kernel = kernel_of(source);
	struct device *device = &kernel->probing.device;
	struct fbtrace_start *start = &kernel->start;

	if (kernel->prints && start->scope == FBTRACE_SCOPE_ALL)
		ignore_readers(start);
	vec_for_each(object, &kernel->probing.symbols.objects) {
		if ((*object)->load > start->last_load)
			start->last_load = (*object)->load;
	}
	if (!start->ring_size) {
		/* DTrace's buffers are emptied less often, so a script's size is only ever more. */
		start->ring_size = default_ring_size();
		while (start->ring_size < kernel->probing.script.options.ring_size)
			start->ring_size *= 2;
	}
	start->flags |= source->in_flight ? FBTRACE_START_FLIGHT : 0;
	start->flags |= probing_has_graph(&kernel->probing) ? FBTRACE_START_GREET : 0;
	if (counters_open(&kernel->counters, device) || device_start(device, start))
		return -1;
	source->fd = device->fd;
	source->nr_rings = start->nr_cpus;
	return rings_map(&kernel->rings, device->fd, start->nr_cpus);
}

static int take_notes(struct kernel_source *kernel)
{
	int result =
		notes_take(&kernel->notes, probing_has_graph(&kernel->probing) && !kernel->stopped);

	kernel->source.aggregates = kernel->notes.aggregates;
	/* The mappings of processes must be followed as they change. */
	kernel->source.is_restless = kernel->user_stacks.symbols;
	return result;
}

static int kernel_attach(struct event_source *source, struct writer *writer)
{
	struct kernel_source *kernel = kernel_of(source);
	const struct fbtrace_start *start = &kernel->start;
	struct probing *probing = &kernel->probing;

	kernel->user_stacks = (struct user_stacks){ writer, start->time_offset };
	kernel->namer =
		(struct namer){ &probing->device, writer, &probing->symbols, &kernel->user_stacks };
	kernel->notes = (struct notes){ probing, writer, &kernel->namer };

	writer_info_number(writer, "ring_size", start->ring_size);
	writer_info(writer, "clock", start->by_tsc ? "tsc" : "monotonic");
	if (start->slower_than)
		writer_info_number(writer, "slower_than", start->slower_than);
	if (start->flags & FBTRACE_START_SWITCHES)
		writer_info(writer, "switches", "recorded");
	else if (kernel->counters.request.count)
		warning("--counter shows nothing unless both ends of calls are recorded");
	for (u32 i = 0; i < kernel->counters.request.count; i++) {
		char key[32];

		snprintf(key, sizeof(key), "counter%u", i);
		writer_info(writer, key, kernel->counters.names[i]);
	}
	return take_notes(kernel);
}

static int read_status(struct kernel_source *kernel,
		       int (*command)(struct device *device, struct fbtrace_status *status))
{
	struct fbtrace_status *status = &kernel->source.status;

	if (command(&kernel->probing.device, status))
		return -1;
	status->faults[FBTRACE_FAULT_TABLE_FULL] += kernel->user_stacks.dropped;
	return 0;
}

static int kernel_look(struct event_source *source)
{
	struct kernel_source *kernel = kernel_of(source);
	struct writer *writer = kernel->notes.writer;
	bool any = rings_look(&kernel->rings);

	if (!kernel->stopped && read_status(kernel, device_status))
		return -1;
	if (monotonic_ns() >= kernel->next_check) {
		interference_check(&kernel->notes.interference, faults_warn, writer);
		kernel->next_check = monotonic_ns() + CHECK_INTERVAL;
	}
	namer_round(&kernel->namer);
	if (take_notes(kernel))
		return -1;
	/* A sample that the file can do without still tells when mappings changed. */
	if (kernel->user_stacks.symbols)
		clock_add(&writer->live->clock, source->status.now);
	return rings_drain_updates(&kernel->rings, &kernel->user_stacks) ?: any;
}

static int read_open_calls(struct kernel_source *kernel)
{
	kernel->open_calls.length = 0;
	if (!kernel->start.slower_than)
		return 0;
	return open_calls_read(&kernel->probing.device, &kernel->open_calls);
}

static int kernel_drain(struct event_source *source)
{
	struct kernel_source *kernel = kernel_of(source);
	struct writer *writer = kernel->notes.writer;

	namer_hook(&kernel->namer);
	if (rings_drain(&kernel->rings, writer))
		return -1;
	if (!kernel->stopped)
		return 0;
	if (read_open_calls(kernel))
		return -1;
	rings_write_last_gaps(&kernel->rings, writer);
	open_calls_write(&kernel->open_calls, writer);
	return 0;
}

static void write_counts(void *writer, const u8 *counts, size_t size)
{
	writer_counts(writer, counts, size);
}

static int kernel_write_counts(struct event_source *source)
{
	struct kernel_source *kernel = kernel_of(source);
	struct writer *writer = kernel->notes.writer;

	if (!writer->live->catalog.branch_probes.count)
		return 0;
	return device_counts(&kernel->probing.device, write_counts, writer);
}

struct row_reader {
	struct namer *namer;
	rows_fn *take;
	void *data;
};

static void name_rows(void *data, const u8 *rows, size_t size)
{
	const struct row_reader *reader = data;

	namer_take_rows(reader->namer, rows, size);
	reader->take(reader->data, rows, size);
}

static int kernel_read_rows(struct event_source *source, bool takes, rows_fn *take, void *data)
{
	struct kernel_source *kernel = kernel_of(source);
	struct row_reader reader = { &kernel->namer, take, data };

	row_table_read(&kernel->user_stacks.rows, name_rows, &reader);
	if (takes)
		row_table_free(&kernel->user_stacks.rows);
	return device_rows(&kernel->probing.device, takes, name_rows, &reader);
}

static bool kernel_wants_snapshot(struct event_source *source)
{
	return device_wants_snapshot(&kernel_of(source)->probing.device);
}

static int kernel_copy(struct event_source *source, struct fbtrace_hold *hold)
{
	struct kernel_source *kernel = kernel_of(source);
	struct device *device = &kernel->probing.device;
	int result;

	windows_free(&kernel->windows);
	kernel->next_check = 0;
	if (!kernel->stopped && device_hold(device, hold))
		return -1;
	result = read_open_calls(kernel);
	kernel->windows = windows_copy(&kernel->rings);
	return (kernel->stopped ? 0 : device_release(device)) ?: result;
}

static int kernel_write_copy(struct event_source *source, u64 until)
{
	struct kernel_source *kernel = kernel_of(source);
	int result;

	namer_hook(&kernel->namer);
	result = windows_write(&kernel->windows, kernel->notes.writer, until);
	windows_free(&kernel->windows);
	open_calls_write(&kernel->open_calls, kernel->notes.writer);
	return result;
}

static int kernel_stop(struct event_source *source)
{
	struct kernel_source *kernel = kernel_of(source);

	kernel->next_check = 0;
	kernel->stopped = !read_status(kernel, device_stop);
	return kernel->stopped ? 0 : -1;
}

static void kernel_free(struct event_source *source)
{
	struct kernel_source *kernel = kernel_of(source);

	windows_free(&kernel->windows);
	text_free(&kernel->open_calls);
	rings_unmap(&kernel->rings);
	notes_free(&kernel->notes);
	namer_free(&kernel->namer);
	user_stacks_free(&kernel->user_stacks);
	probing_close(&kernel->probing);
}

static const struct event_source_ops kernel_ops = {
	.arm = kernel_arm,
	.start = kernel_start,
	.attach = kernel_attach,
	.look = kernel_look,
	.drain = kernel_drain,
	.write_counts = kernel_write_counts,
	.read_rows = kernel_read_rows,
	.wants_snapshot = kernel_wants_snapshot,
	.copy = kernel_copy,
	.write_copy = kernel_write_copy,
	.stop = kernel_stop,
	.free = kernel_free,
};

struct event_source *kernel_source(struct kernel_source *kernel)
{
	kernel->source.ops = &kernel_ops;
	return &kernel->source;
}
