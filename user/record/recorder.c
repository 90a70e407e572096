// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "record/recorder.h"
#include "kernel/refusal.h"
#include "record/faults.h"
#include "record/open_calls.h"
#include "trace/rows.h"

#define CHECK_INTERVAL (500 * NSEC_PER_MSEC)

/* The user hears of it now, and whoever reads the trace later. */
static void warn(void *data, const char *message)
{
	struct recorder *recorder = data;

	warning("%s", message);
	writer_info(&recorder->writer, "warning", message);
}

/* A refused function is described once for each of its points. */
static bool repeats_previous(const struct recorder *recorder, const struct probe *probe)
{
	return probe != recorder->notes.list.items && !strcmp(probe[-1].symbol, probe->symbol);
}

static void take_probe(struct recorder *recorder, const struct probe *probe)
{
	if (probe->addr) {
		writer_probe(&recorder->writer, probe,
			     prototype_of_probe(recorder->prototypes, probe));
		interference_watch(&recorder->interference, probe);
		if (place_has_branches(probe->place))
			namer_take_targets(&recorder->namer, probe);
	} else if (probe->refusal && !repeats_previous(recorder, probe)) {
		char *message = xasprintf("%s:%s was not probed: %s", probe->module, probe->symbol,
					  refusal_text(probe->refusal));

		warn(recorder, message);
		free(message);
	}
}

static size_t unwind(void *data, struct fields fields, u64 *to)
{
	return user_stacks_unwind(&((struct recorder *)data)->user_stacks, fields, to);
}

static void take_script(struct recorder *recorder, const struct fbtrace_script_note *script)
{
	recorder->aggregates |= script->flags & FBTRACE_SCRIPT_AGGREGATES;
	if (script->flags & FBTRACE_SCRIPT_USER_STACKS && !recorder->user_stacks.symbols) {
		recorder->user_stacks.symbols = user_symbols_start();
		recorder->writer.unwind = unwind;
	}
	writer_outputs(&recorder->writer, script->first_output,
		       (struct cursor){ script->description,
					script->description + script->description_size, false });
}

/* Returns the module if it has arrived, and is still there. */
static struct object *take_module(struct recorder *recorder, const struct fbtrace_module_note *note)
{
	struct symbols *symbols = recorder->prototypes->symbols;
	struct object *object;

	namer_note_module(&recorder->namer);
	if (note->note == FBTRACE_NOTE_ARRIVAL)
		device_symbols(recorder->device, symbols, note->load);
	object = symbols_object(symbols, note->name);
	if (!object || object->load != note->load)
		return NULL;
	*(note->note == FBTRACE_NOTE_ARRIVAL ? &object->since : &object->until) = note->ticks;
	return object->until ? NULL : object;
}

static int take_notes(struct recorder *recorder)
{
	VEC(const struct object *) arrivals = {};
	u64 last_load = 0;

	if (device_notes(recorder->device, &recorder->notes))
		return -1;
	vec_for_each(item, &recorder->notes.others) {
		const union note *note = *item;

		if (note->script.note == FBTRACE_NOTE_SCRIPT) {
			take_script(recorder, &note->script);
		} else if (note->clock.note == FBTRACE_NOTE_CLOCK) {
			writer_clock(&recorder->writer, note->clock.time);
		} else {
			*vec_add(&arrivals) = take_module(recorder, &note->module);
			last_load = note->module.load > last_load ? note->module.load : last_load;
		}
	}
	vec_for_each(probe, &recorder->notes.list)
		take_probe(recorder, probe);
	build_ids_write(&recorder->build_ids, &recorder->notes, &recorder->writer);
	writer_flush(&recorder->writer);

	if (!recorder->on_arrival || recorder->stopped)
		arrivals.count = last_load = 0;
	vec_for_each(module, &arrivals) {
		if (*module && !(*module)->until)
			recorder->on_arrival(recorder->data, *module);
	}
	free(arrivals.items);
	return last_load ? device_welcome(recorder->device, last_load) : 0;
}

static void name_fields(void *data, struct fields fields, u64 ticks)
{
	namer_take(&((struct recorder *)data)->namer, fields, ticks);
}

static void name_place(void *data, u32 id, struct place place, u64 ticks)
{
	struct recorder *recorder = data;
	const struct site *site = catalog_site(&recorder->live->catalog, id);

	namer_take_place(&recorder->namer, place, ticks);
	if (site && place.is_return)
		namer_take_call(&recorder->namer, place.addr, site->function->addr, ticks);
}

/* Only the types that occur are described. If this fails, the reader reports the event. */
static void describe_event_type(void *data, u16 id)
{
	struct recorder *recorder = data;
	struct fbtrace_event_type type;

	if (!map_get(&recorder->live->event_types, id) &&
	    !device_event_type(recorder->device, id, &type))
		writer_event_type(&recorder->writer, &type);
}

static void describe_machine(struct recorder *recorder, const char *command)
{
	struct writer *writer = &recorder->writer;
	time_t now = time(NULL);
	struct utsname system;
	char date[32];
	struct tm parts;

	uname(&system);
	strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &parts));
	writer_info(writer, "command", command);
	writer_info(writer, "date", date);
	writer_info(writer, "host", system.nodename);
	writer_info(writer, "kernel", system.release);
	writer_info_number(writer, "cpus", sysconf(_SC_NPROCESSORS_ONLN));
	writer_info_number(writer, "ring_size", recorder->start.ring_size);
	writer_info(writer, "clock", recorder->start.by_tsc ? "tsc" : "monotonic");
	if (recorder->start.slower_than)
		writer_info_number(writer, "slower_than", recorder->start.slower_than);
	if (recorder->start.flags & FBTRACE_START_SWITCHES)
		writer_info(writer, "switches", "recorded");
	for (u32 i = 0; i < recorder->counters.request.count; i++) {
		char key[32];

		snprintf(key, sizeof(key), "counter%u", i);
		writer_info(writer, key, recorder->counters.names[i]);
	}
}

int recorder_start(struct recorder *recorder)
{
	struct fbtrace_start *start = &recorder->start;

	vec_for_each(object, &recorder->prototypes->symbols->objects)
		start->last_load = (*object)->load > start->last_load ? (*object)->load :
									start->last_load;
	start->flags |= recorder->on_arrival ? FBTRACE_START_GREET : 0;
	recorder->started = monotonic_ns();
	if (counters_open(&recorder->counters, recorder->device) ||
	    device_start(recorder->device, start))
		return -1;
	return rings_map(&recorder->rings, recorder->device->fd, start->nr_cpus);
}

int recorder_attach(struct recorder *recorder, int fd, const char *name, const char *command)
{
	struct writer *writer = &recorder->writer;

	writer_begin(writer, fd, name, &recorder->prototypes->types);
	recorder->live = writer->live = trace_open_live();
	recorder->user_stacks = (struct user_stacks){ writer, recorder->start.time_offset };
	recorder->namer = (struct namer){ recorder->device, writer, recorder->prototypes->symbols,
					  &recorder->user_stacks };
	writer->live_events = recorder->live_events;
	writer->hurries = recorder->no_compress;
	writer->keeps = recorder->start.flags & FBTRACE_START_FLIGHT;
	writer->on_place = name_place;
	writer->on_fields = name_fields;
	writer->on_event_type = describe_event_type;
	writer->data = recorder;

	describe_machine(recorder, command);
	return take_notes(recorder) || writer->failed ? -1 : 0;
}

static void update_status(struct recorder *recorder, struct fbtrace_status status)
{
	status.faults[FBTRACE_FAULT_TABLE_FULL] += recorder->user_stacks.dropped;
	if (!recorder->stopped)
		faults_announce(&recorder->status, &status);
	recorder->status = status;
}

/* Comes after a look, so that its clock sample and descriptions cover all which that has found. */
static int catch_up(struct recorder *recorder, bool has_events)
{
	struct fbtrace_status status;

	if (!recorder->stopped) {
		if (device_status(recorder->device, &status))
			return -1;
		update_status(recorder, status);
	}
	if (monotonic_ns() >= recorder->next_check) {
		interference_check(&recorder->interference, warn, recorder);
		recorder->next_check = monotonic_ns() + CHECK_INTERVAL;
	}
	namer_round(&recorder->namer);
	if (take_notes(recorder))
		return -1;
	/* A sample that the file can do without still tells when mappings changed. */
	if (has_events)
		writer_clock(&recorder->writer, recorder->status.now);
	else if (recorder->user_stacks.symbols)
		clock_add(&recorder->live->clock, recorder->status.now);
	return rings_drain_updates(&recorder->rings, &recorder->user_stacks);
}

int recorder_attend(struct recorder *recorder)
{
	rings_look(&recorder->rings);
	return catch_up(recorder, false);
}

int recorder_round(struct recorder *recorder)
{
	/* An event is in its ring moments after its time, so by the next look at the latest. */
	u64 settled = recorder->status.now.ticks;
	bool any = rings_look(&recorder->rings) || recorder->stopped;

	if (catch_up(recorder, any) || recorder->writer.failed ||
	    (any && rings_drain(&recorder->rings, &recorder->writer)))
		return -1;
	writer_flush(&recorder->writer);
	if (any && !recorder->stopped)
		writer_round(&recorder->writer, settled);
	recorder->live->settled = settled;
	return 0;
}

static void write_counts(void *data, const u8 *counts, size_t size)
{
	writer_counts(&((struct recorder *)data)->writer, counts, size);
}

static void write_rows(void *data, const u8 *rows, size_t size)
{
	struct recorder *recorder = data;
	const struct fbtrace_row *row;

	for (size_t at = 0; at < size; at += row->size) {
		row = (const void *)(rows + at);
		namer_take(&recorder->namer, raw_row_key(row), TIME_OF_KEYS);
	}
	writer_flush(&recorder->writer);
	writer_rows(&recorder->writer, rows, size);
}

int recorder_take_rows(struct recorder *recorder)
{
	if (recorder->live->catalog.branch_probes.count &&
	    device_counts(recorder->device, write_counts, recorder))
		return -1;
	if (!recorder->aggregates)
		return 0;
	writer_begin_rows(&recorder->writer);
	user_stacks_each_row(&recorder->user_stacks, write_rows, recorder);
	if (device_rows(recorder->device, write_rows, recorder))
		return -1;
	writer_end_rows(&recorder->writer);
	return 0;
}

int recorder_stop(struct recorder *recorder)
{
	struct fbtrace_status status;

	if (device_stop(recorder->device, &status))
		return -1;
	recorder->stopped = true;
	recorder->next_check = 0;
	update_status(recorder, status);
	return 0;
}

static int read_open_calls(struct recorder *recorder, struct text *calls)
{
	return recorder->start.slower_than ? open_calls_read(recorder->device, calls) : 0;
}

int recorder_finish(struct recorder *recorder, bool failed)
{
	struct writer *writer = &recorder->writer;
	struct text open_calls = {};

	failed = recorder_stop(recorder) || failed || recorder_round(recorder) ||
		 read_open_calls(recorder, &open_calls) || recorder_take_rows(recorder);
	if (!failed) {
		rings_write_last_gaps(&recorder->rings, writer);
		open_calls_write(&open_calls, writer);
		writer_round(writer, recorder->status.now.ticks);
		faults_sum_up(&recorder->status, warn, recorder);
	}
	text_free(&open_calls);
	writer->failed |= failed;
	return writer_end(writer);
}

int recorder_take_snapshot(struct recorder *recorder, struct snapshot *snapshot)
{
	int result;

	snapshot->hold.status = recorder->status;
	if (!recorder->stopped && device_hold(recorder->device, &snapshot->hold))
		return -1;
	result = read_open_calls(recorder, &snapshot->open_calls);
	snapshot->windows = windows_copy(&recorder->rings);
	return (recorder->stopped ? 0 : device_release(recorder->device)) ?: result;
}

int recorder_write_snapshot(struct recorder *recorder, const struct snapshot *snapshot, int fd,
			    const char *name)
{
	const struct fbtrace_status *status = &snapshot->hold.status;
	struct writer *writer = &recorder->writer;

	recorder->next_check = 0;
	rings_look(&recorder->rings);
	if (catch_up(recorder, true))
		return -1;

	writer_begin_file(writer, fd, name);
	writer->keeps = false;
	writer_info(writer, "snapshot", snapshot->cause);
	faults_sum_up(status, warn, recorder);
	writer_flush(writer);
	writer->keeps = true;
	if (windows_write(&snapshot->windows, writer, status->now.ticks) ||
	    recorder_take_rows(recorder))
		writer->failed = true;
	open_calls_write(&snapshot->open_calls, writer);
	writer_round(writer, status->now.ticks);
	return writer_end_file(writer);
}

void snapshot_free(struct snapshot *snapshot)
{
	windows_free(&snapshot->windows);
	text_free(&snapshot->open_calls);
}

void recorder_free(struct recorder *recorder)
{
	rings_unmap(&recorder->rings);
	interference_free(&recorder->interference);
	build_ids_free(&recorder->build_ids);
	probes_free(&recorder->notes);
	namer_free(&recorder->namer);
	user_stacks_free(&recorder->user_stacks);
	if (recorder->live)
		trace_close(recorder->live);
}
