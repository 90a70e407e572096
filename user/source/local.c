// SPDX-License-Identifier: GPL-2.0
/* It fires once a round, so the orders of one firing see the aggregations just as it left them. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/units.h"
#include "core/lane.h"
#include "inject/arena.h"
#include "record/windows.h"
#include "source/local.h"

#define LANE_WORDS (16 * FBTRACE_MAX_OUTPUT_WORDS)

struct timer {
	const struct symbol *symbol; /* its address says which */
	u32 program;
	u64 due; /* of a tick */
};

struct local {
	struct event_source source;
	struct probing *probing;
	VEC(struct timer) timers;
	struct fbt_firing host;
	struct rings rings;
	struct fbt_lane lane;
	struct writer *writer;
	bool stopped;

	/* In flight. */
	unsigned long holds;
	u32 snapshots;
	u64 quiet_until;
};

static struct local *local_of(struct event_source *source)
{
	return (struct local *)source;
}

static int local_arm(struct event_source *source)
{
	struct local *local = local_of(source);
	struct probing *probing = local->probing;

	probing_open_alone(probing);
	if (probing_select(probing))
		return -1;
	vec_for_each(choice, &probing->selection.choices) {
		struct fbtrace_request request = {};

		if (request_choice(&probing->requests, *choice, &request))
			return -1;
		if ((*choice)->points)
			*vec_add(&local->timers) =
				(struct timer){ (*choice)->symbol,
						request.programs[FBTRACE_ONLY_POINT] };
	}
	return 0;
}

/* Nothing here comes from another task, so all of it may be printed as it is. */
static void mark_as_own(struct fbt_machine *machine)
{
	struct fields fields = { machine->output, machine->output + machine->length };
	const struct fbtrace_field *field;

	while ((field = fields_next(&fields)))
		((struct fbtrace_field *)field)->flags |=
			field->kind == FBTRACE_FIELD_OUTPUT ? 0 : FBTRACE_FIELD_LITERAL;
}

static struct fbtrace_time time_now(const struct local *local)
{
	u64 now = monotonic_ns();

	return local->host.share ? read_both_clocks() : (struct fbtrace_time){ now, now };
}

static void fire(struct local *local, const struct timer *timer)
{
	const struct compiler *compiler = &local->probing->requests.compiler;
	struct fbtrace_status *status = &local->source.status;
	struct fbt_machine *machine = &local->host.machine;
	struct fbt_record record = fbt_record_of(FBTRACE_FIRST_SITE + (timer - local->timers.items),
						 machine->output, 0);
	struct fbtrace_time now = time_now(local);

	local->host.time = now.ns;
	if (timer->program) {
		host_run(&local->host,
			 &compiler->code.items[compiler->programs.items[timer->program - 1].start]);
		if (machine->exits && !status->exited)
			status->exit_status = machine->exit_status;
		status->exited |= machine->exits;
		if (!machine->record)
			return;
		local->snapshots += machine->snapshot;
		if (!local->host.share)
			mark_as_own(machine);
		record.fields = machine->output;
		record.field_words = machine->length;
	}
	if (!fbt_lane_prepare(&local->lane, now.ticks, fbt_record_words(&record)))
		return;
	fbt_lane_say(&local->lane, FBTRACE_REC_TASK, &local->host.task,
		     FBT_WORDS(struct fbtrace_task));
	fbt_lane_write(&local->lane, now.ticks, &record);
}

static void fire_bookend(struct local *local, enum fbtrace_timer which)
{
	vec_for_each(timer, &local->timers) {
		if (timer->symbol->addr == which)
			fire(local, timer);
	}
}

static struct timer *next_tick(const struct local *local)
{
	struct timer *next = NULL;

	vec_for_each(timer, &local->timers) {
		if (timer->due && (!next || timer->due < next->due))
			next = timer;
	}
	return next;
}

static void set_alarm(const struct local *local, u64 time)
{
	const struct itimerspec alarm = { .it_value = { (time_t)(time / NSEC_PER_SEC),
							(long)(time % NSEC_PER_SEC) } };

	timerfd_settime(local->source.fd, TFD_TIMER_ABSTIME, &alarm, NULL);
}

static void read_clock(struct local *local)
{
	local->source.status.now = time_now(local);
}

static int make_ring(struct local *local)
{
	struct ring ring = { .size = sizeof(*ring.page) + LANE_WORDS * sizeof(u64) };

	ring.page =
		mmap(NULL, ring.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (ring.page == MAP_FAILED)
		return -1;
	ring.page->lanes[FBTRACE_LANE_MAIN].offset = sizeof(*ring.page);
	for (int lane = 0; lane < FBTRACE_LANES; lane++)
		ring.page->lanes[lane].words = LANE_WORDS;
	fbt_lane_init(&local->lane, &ring.page->lanes[FBTRACE_LANE_MAIN], (u64 *)(ring.page + 1),
		      LANE_WORDS);
	if (local->source.in_flight)
		fbt_lane_fly(&local->lane, &local->holds);
	ring.cpu = local->source.first_ring;
	*vec_add(&local->rings.list) = ring;
	local->source.nr_rings = 1;
	return 0;
}

static int local_start(struct event_source *source)
{
	struct local *local = local_of(source);
	const struct requests *requests = &local->probing->requests;

	source->fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (source->fd < 0 || make_ring(local))
		return fail("cannot start the timers: %s", strerror(errno));
	source->aggregates = local->probing->script.flags & FBTRACE_SCRIPT_AGGREGATES;
	local->host.literals = &requests->compiler.literals.bytes;
	local->host.status = &source->status;
	local->host.rows.max_size = requests_table_size(requests);
	host_begin(&local->host, local->probing->script.options.variables_size);
	read_clock(local);
	fire_bookend(local, FBTRACE_TIMER_BEGIN);
	vec_for_each(timer, &local->timers) {
		if (timer->symbol->addr >= FBTRACE_MIN_PERIOD)
			timer->due = source->status.now.ns + timer->symbol->addr;
	}
	set_alarm(local, source->status.now.ns);
	return 0;
}

static int local_attach(struct event_source *source, struct writer *writer)
{
	static const struct fbtrace_site_info site;
	struct local *local = local_of(source);
	struct text outputs = {};

	if (!local->host.share)
		writer_info(writer, "clock", "monotonic");
	writer_clock(writer, source->status.now);
	vec_for_each(timer, &local->timers) {
		const struct probe probe = { .module = KERNEL_NAME,
					     .symbol = timer->symbol->name,
					     .addr = timer->symbol->addr,
					     .first_site = FBTRACE_FIRST_SITE +
							   (timer - local->timers.items),
					     .kind = FBTRACE_KIND_POINT,
					     .provider = FBTRACE_PROVIDER_TIMER,
					     .nr_sites = 1,
					     .sites = &site };

		writer_probe(writer, &probe, NULL);
	}
	vec_for_each(output, &local->probing->script.outputs)
		output_encode(output, &outputs);
	text_string(&outputs);
	writer_outputs(writer, 0,
		       (struct cursor){ (u8 *)outputs.data, (u8 *)outputs.data + outputs.length });
	text_free(&outputs);
	local->writer = writer;
	return 0;
}

static int local_look(struct event_source *source)
{
	struct local *local = local_of(source);
	struct timer *tick = local->stopped || source->status.exited ? NULL : next_tick(local);

	if (tick && (source->in_flight || !rings_look(&local->rings)) &&
	    tick->due <= monotonic_ns()) {
		tick->due += tick->symbol->addr;
		fire(local, tick);
	}
	set_alarm(local, tick ? next_tick(local)->due : 0);
	if (!local->stopped)
		read_clock(local);
	return rings_look(&local->rings);
}

static int local_drain(struct event_source *source)
{
	return rings_drain(&local_of(source)->rings, local_of(source)->writer);
}

static int local_read_rows(struct event_source *source, bool takes, rows_fn *take, void *data)
{
	struct row_table *rows = &local_of(source)->host.rows;

	row_table_read(rows, take, data);
	if (takes)
		row_table_free(rows);
	return 0;
}

static bool local_wants_snapshot(struct event_source *source)
{
	return local_of(source)->snapshots && monotonic_ns() >= local_of(source)->quiet_until;
}

static int local_copy(struct event_source *source, struct fbtrace_hold *hold)
{
	struct local *local = local_of(source);
	u64 now = monotonic_ns();

	hold->triggered = local_wants_snapshot(source);
	hold->passed_over = local->snapshots - hold->triggered;
	local->snapshots = 0;
	if (hold->triggered)
		local->quiet_until = hold->quiet < ~now ? now + hold->quiet : ~0ULL;
	hold->status.now = local->stopped ? source->status.now : time_now(local);
	return 0;
}

static int local_write_copy(struct event_source *source, u64 until)
{
	struct local *local = local_of(source);
	struct windows windows;
	int result;

	fbt_lane_publish(&local->lane);
	windows = windows_copy(&local->rings);
	result = windows_write(&windows, local->writer, until);
	windows_free(&windows);
	return result;
}

static int local_stop(struct event_source *source)
{
	struct local *local = local_of(source);

	fire_bookend(local, FBTRACE_TIMER_END);
	local->stopped = true;
	read_clock(local);
	return 0;
}

static void local_free(struct event_source *source)
{
	struct local *local = local_of(source);

	if (source->fd >= 0)
		close(source->fd);
	rings_unmap(&local->rings);
	host_free(&local->host);
	probing_close(local->probing);
	free(local->timers.items);
	free(local);
}

static const struct event_source_ops local_ops = {
	.arm = local_arm,
	.start = local_start,
	.attach = local_attach,
	.look = local_look,
	.drain = local_drain,
	.read_rows = local_read_rows,
	.wants_snapshot = local_wants_snapshot,
	.copy = local_copy,
	.write_copy = local_write_copy,
	.stop = local_stop,
	.free = local_free,
};

struct event_source *local_source(struct probing *probing, const struct host_share *share)
{
	struct local *local = xzalloc(sizeof(*local));

	local->source = (struct event_source){ &local_ops, .fd = -1 };
	local->probing = probing;
	local->host.share = share;
	return &local->source;
}
