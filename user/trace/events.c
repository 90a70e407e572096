// SPDX-License-Identifier: GPL-2.0
#include "trace/events.h"
#include "base/terminal.h"
#include "base/units.h"
#include "trace/held.h"
#include "trace/lane.h"
#include "trace/loader.h"

/* One lane, read one event ahead. Its times are in ticks until the event is handed out. */
struct stream {
	u64 ticks;
	struct event event;
	struct lane_state state;
	bool resumed;

	size_t lane; /* in the trace; HELD_LANE for the entries that were held back */
	bool in_heap;
	u32 next_sequence;
	u64 last_time; /* of the chunk */
	struct window window;
	struct fbtrace_run run;
};

#define HELD_LANE ((size_t)-1)
#define PROGRESS_DELAY (500 * NSEC_PER_MSEC)

struct events {
	struct trace *trace;
	VEC(struct stream *) streams;
	size_t nr_lanes;
	struct held *held; /* NULL unless it has all such entries */
	struct loader *loader; /* once there is work for it */
	bool waits; /* for a live trace to settle */
	struct stream **heap; /* the earliest event is first */
	size_t heap_size;
	u64 lead_until; /* the first stream stays the first up to this time */
	bool started, met_unknown_site, wants_runs;
	u64 opened; /* when, for progress */
};

const char *context_name(enum fbtrace_context context)
{
	static const char *const names[FBTRACE_CONTEXTS] = { "task", "softirq", "irq", "nmi" };

	return names[context];
}

static void set_gap(struct stream *stream, u64 count, u64 first, u64 last)
{
	stream->ticks = first;
	stream->event.kind = EVENT_LOST;
	stream->event.lost = count;
	stream->event.lost_until = last;
	stream->resumed = true;
}

/* Returns true if it has a gap to show, where the file is damaged. */
static bool begin_chunk(struct trace *trace, struct stream *stream)
{
	struct load *load = &stream->window.load;
	const struct events_summary *summary = (const void *)load->head.summary;
	u64 before = stream->state.time;
	bool follows;

	stream->window.at = stream->window.count = 0;
	if (!load->has_head) {
		trace_damaged(trace, load->offset, FILE_CHANGED);
		return false;
	}
	follows = summary->sequence == stream->next_sequence;
	stream->next_sequence = summary->sequence + 1;
	stream->state = (struct lane_state){ summary->time, summary->task };
	stream->last_time = summary->last_time;

	if (!load->has_words) {
		trace_damaged(trace, load->offset, "a chunk of events fails its checksum");
		free(load->words);
		load->words = NULL;
		stream->state.time = summary->last_time;
		set_gap(stream, summary->events, before, summary->last_time);
		return true;
	}
	window_keep(&stream->window, trace, 0);
	if (!follows) {
		if (!trace->damage)
			trace_damaged(trace, load->offset, "the chunk before this one is missing");
		set_gap(stream, 0, before, summary->time);
	}
	return !follows;
}

static void show_progress(const struct events *events, const struct stream *stream)
{
	const struct trace *trace = events->trace;
	struct text line = {};

	if (!trace->shows_progress || monotonic_ns() < events->opened + PROGRESS_DELAY ||
	    !progress_due())
		return;
	text_add(&line, "fbtrace: reading ");
	text_add_printable(&line, trace->name, strlen(trace->name));
	text_addf(&line, ": %.0f%%",
		  100.0 * (double)stream->window.load.offset / (double)trace->size);
	progress_show(text_string(&line));
	text_free(&line);
}

static void set_unknown(struct events *events, struct stream *stream)
{
	if (!events->met_unknown_site)
		trace_damaged(events->trace, stream->window.load.offset,
			      "events name functions or types that are not described");
	events->met_unknown_site = true;
	set_gap(stream, 1, stream->ticks, stream->ticks);
}

static void set_own(struct stream *stream, enum event_kind kind)
{
	stream->event.kind = kind;
	stream->event.resumed = stream->resumed;
	stream->resumed = false;
	stream->state.task.context %= FBTRACE_CONTEXTS;
}

static void take_call_site(struct event *event, const struct site *site)
{
	event->call_site =
		site->has_call_site && event->nr_values ? event->values[--event->nr_values] : 0;
}

static void set_site(struct events *events, struct stream *stream, u64 id, bool missed)
{
	const struct site *site = catalog_site(&events->trace->catalog, id);
	struct event *event = &stream->event;

	event->site = site;
	if (!site || (missed && !kind_is_boundary(site->probe_kind))) {
		set_unknown(events, stream);
		return;
	}
	take_call_site(event, site);
	if (site->probe_kind == FBTRACE_KIND_POINT)
		set_own(stream, EVENT_POINT);
	else if (!kind_is_boundary(site->probe_kind))
		set_own(stream,
			kind_has_branches(site->probe_kind) ? EVENT_BRANCH : EVENT_INSTRUCTION);
	else
		set_own(stream, missed ? EVENT_MISSED : site->probe_kind);
}

static void set_values(struct event *event, const u64 *values, u32 tag)
{
	event->values = values;
	event->nr_values = FBTRACE_TAG_WORDS(tag) - 1;
	event->fields = (struct fields){};
	event->entry_words = 0;
	event->type = NULL;
	event->nr_counters = 0;
	event->entry_time = 0;
	event->nr_entry_values = 0;
	event->whole = false;
}

static void take_typed(struct events *events, struct stream *stream,
		       const struct fbtrace_record *record)
{
	struct event *event = &stream->event;

	set_values(event, NULL, FBTRACE_TAG(FBTRACE_REC_TYPED, 1));
	event->site = NULL;
	event->type = map_get(&events->trace->event_types, (u16)record->data[0]);
	event->payload = (struct fields){ record->data + 1,
					  record->data + FBTRACE_TAG_WORDS(record->tag) - 1 };
	if (event->type)
		set_own(stream, EVENT_TYPED);
	else
		set_unknown(events, stream);
}

static void take_switch(struct event *event, const struct fbtrace_record *record,
			enum event_kind kind)
{
	const struct fbtrace_switch *change = (const void *)record->data;
	unsigned int count = FBTRACE_TAG_WORDS(record->tag) - 1 - WORDS_OF(*change);

	event->kind = kind;
	event->key = change->key;
	event->state = change->state < FBTRACE_TASK_STATES ? change->state : FBTRACE_TASK_SLEEPING;
	event->counters = change->counters;
	event->nr_counters = count < FBTRACE_MAX_COUNTERS ? count : FBTRACE_MAX_COUNTERS;
}

static void take_wake(struct event *event, const struct fbtrace_wake *wake)
{
	event->kind = EVENT_WAKE;
	event->key = wake->key;
	event->waker = &wake->waker;
}

static u64 time_ago(struct clock *clock, u64 now, u64 ticks)
{
	u64 end = clock_to_ns(clock, now),
	    start = ticks < now ? clock_to_ns(clock, now - ticks) : 0;

	return ticks ? (end > start ? end - start : 1) : 0;
}

static NOINLINE void take_run(struct clock *clock, struct stream *stream,
			      const struct fbtrace_run *run)
{
	stream->run = (struct fbtrace_run){ run->task, time_ago(clock, stream->ticks, run->began),
					    time_ago(clock, stream->ticks, run->ended) };
	stream->event.kind = EVENT_RUN;
	stream->event.run = &stream->run;
}

void events_want_runs(struct events *events)
{
	events->wants_runs = true;
}

static void take_frame(const struct events *events, struct event *event,
		       const struct fbtrace_field *field)
{
	const struct fbtrace_frame *frame = (const void *)field->data;

	event->entry_time = frame->time;
	event->entry_values = frame->args;
	event->nr_entry_values = (field->size - sizeof(*frame)) / sizeof(u64);
	event->whole = field->flags & FBTRACE_FIELD_WHOLE_CALL && events->held;
	if (event->whole)
		event->entry_words = held_entry_words(event->fields, field);
}

static void take_rich(struct events *events, struct stream *stream,
		      const struct fbtrace_record *record)
{
	const struct fbtrace_rich *rich = (const void *)record->data;
	struct event *event = &stream->event;
	const struct fbtrace_field *frame;

	set_values(event, record->data + 1, rich->tag);
	event->fields = rich_fields(record);
	set_site(events, stream, FBTRACE_TAG_ID(rich->tag), false);
	if (event->kind == EVENT_ENTRY && FBTRACE_TAG_ID(record->tag) == FBTRACE_REC_OPEN)
		event->kind = EVENT_OPEN;

	/* Counters that follow a frame are its entry's. */
	frame = fields_find(event->fields, FBTRACE_FIELD_FRAME);
	event_find_counters(event, (struct fields){ event->fields.at, frame ? (const u64 *)frame :
									      event->fields.end });
	if ((event->kind == EVENT_RETURN || event->kind == EVENT_OPEN) && frame &&
	    frame->size >= sizeof(struct fbtrace_frame))
		take_frame(events, event, frame);
}

/* Returns true if the record is an event. */
static bool take_record(struct events *events, struct stream *stream,
			const struct fbtrace_record *record)
{
	u32 id = FBTRACE_TAG_ID(record->tag);

	stream->ticks = stream->state.time;
	if (id >= FBTRACE_FIRST_SITE) {
		set_values(&stream->event, record->data, record->tag);
		set_site(events, stream, id, false);
		return true;
	}
	switch (id) {
	case FBTRACE_REC_TASK:
		stream->resumed = true;
		return false;
	case FBTRACE_REC_RICH:
	case FBTRACE_REC_OPEN:
		take_rich(events, stream, record);
		return true;
	case FBTRACE_REC_MISSED:
		set_values(&stream->event, NULL, FBTRACE_TAG(id, 1));
		set_site(events, stream, record->data[0], true);
		return true;
	case FBTRACE_REC_UNWOUND:
		set_values(&stream->event, NULL, FBTRACE_TAG(id, 1));
		set_site(events, stream, record->data[0], true);
		if (stream->event.kind == EVENT_MISSED)
			stream->event.kind = EVENT_UNWOUND;
		return true;
	case FBTRACE_REC_LOST:
		set_gap(stream, record->data[0], record->data[1], record->data[2]);
		return true;
	case FBTRACE_REC_EXIT:
		stream->event.kind = EVENT_EXIT;
		stream->event.key = record->data[0];
		return true;
	case FBTRACE_REC_OVERWRITTEN:
		set_gap(stream, 0, stream->ticks, record->data[0]);
		stream->event.kind = EVENT_OVERWRITTEN;
		return true;
	case FBTRACE_REC_TYPED:
		take_typed(events, stream, record);
		return true;
	case FBTRACE_REC_SWITCH_OUT:
		take_switch(&stream->event, record, EVENT_SWITCH_OUT);
		return true;
	case FBTRACE_REC_SWITCH_IN:
		take_switch(&stream->event, record, EVENT_SWITCH_IN);
		return true;
	case FBTRACE_REC_WAKE:
		take_wake(&stream->event, (const void *)record->data);
		return true;
	case FBTRACE_REC_RUN:
		if (events->wants_runs)
			take_run(&events->trace->clock, stream, (const void *)record->data);
		return events->wants_runs;
	default:
		return false;
	}
}

/* Returns false at the end of the lane. */
static bool advance(struct events *events, struct stream *stream)
{
	struct window *window = &stream->window;

	if (stream->lane == HELD_LANE)
		return held_next(events->held, &stream->event, &stream->ticks);
	for (;;) {
		const struct fbtrace_record *record;
		size_t words;

		if (window->at == window->count && window->rest) {
			window_move(window, events->trace);
			continue;
		}
		if (window->at == window->count) {
			if (window->next_chunk ==
			    events->trace->lanes.items[stream->lane].chunks.count)
				return false;
			window_fetch(window, events->trace, stream->lane, &events->loader);
			if (begin_chunk(events->trace, stream))
				return true;
			show_progress(events, stream);
			continue;
		}
		record = (const void *)&window->load.words[window->at];
		words = lane_advance(&stream->state, record, window->count - window->at);
		if (!words) {
			trace_damaged(events->trace, window->load.offset, "a record is malformed");
			window->at = window->count;
			set_gap(stream, 0, stream->state.time, stream->last_time);
			return true;
		}
		window->at += words;
		if (take_record(events, stream, record))
			return true;
	}
}

static void sift_down(struct events *events, size_t at)
{
	struct stream **heap = events->heap, *stream = heap[at];

	for (size_t child; (child = 2 * at + 1) < events->heap_size; at = child) {
		if (child + 1 < events->heap_size && heap[child + 1]->ticks < heap[child]->ticks)
			child++;
		if (heap[child]->ticks >= stream->ticks)
			break;
		heap[at] = heap[child];
	}
	heap[at] = stream;
}

static void add_stream(struct events *events, size_t lane)
{
	struct stream *stream = xzalloc(sizeof(*stream));

	stream->lane = lane;
	if (lane != HELD_LANE) {
		stream->event.cpu = events->trace->lanes.items[lane].cpu;
		stream->event.lane = events->trace->lanes.items[lane].index;
		stream->event.task = &stream->state.task;
	}
	stream->event.names = &events->trace->names;
	*vec_add(&events->streams) = stream;
}

/* Brings in the lanes that are new, or that had run dry and have been fed since. */
static void refill(struct events *events)
{
	while (events->nr_lanes < events->trace->lanes.count)
		add_stream(events, events->nr_lanes++);
	events->heap = xrealloc(events->heap, events->streams.count, sizeof(struct stream *));
	vec_for_each(stream, &events->streams) {
		if (!(*stream)->in_heap && advance(events, *stream)) {
			(*stream)->in_heap = true;
			events->heap[events->heap_size++] = *stream;
		}
	}
	for (size_t i = events->heap_size / 2; i--;)
		sift_down(events, i);
}

static void note_lead(struct events *events)
{
	events->lead_until = events->waits ? events->trace->settled : ~0ULL;
	for (size_t i = 1; i < 3 && i < events->heap_size; i++) {
		if (events->heap[i]->ticks < events->lead_until)
			events->lead_until = events->heap[i]->ticks;
	}
}

/* Returns the stream whose event is next, with its times still in ticks. */
static struct stream *next_stream(struct events *events)
{
	struct trace *trace = events->trace;

	if (!events->started) {
		refill(events);
	} else {
		if (!advance(events, events->heap[0])) {
			events->heap[0]->in_heap = false;
			events->heap[0] = events->heap[--events->heap_size];
		}
		sift_down(events, 0);
	}
	events->started = events->heap_size &&
			  (!events->waits || events->heap[0]->ticks <= trace->settled);
	note_lead(events);
	return events->started ? events->heap[0] : NULL;
}

static void free_streams(struct events *events)
{
	if (events->loader)
		loader_stop(events->loader);
	vec_for_each(stream, &events->streams) {
		free((*stream)->window.load.words);
		free((*stream)->window.ahead.words);
		free(*stream);
	}
	free(events->streams.items);
	free(events->heap);
}

/* Only then can a return know of an entry that is not in the trace. */
static bool has_silent_entries(const struct trace *trace)
{
	vec_for_each(function, &trace->catalog.functions) {
		if ((*function)->entry && (*function)->has_returns &&
		    (*function)->points != FBTRACE_BOTH_POINTS)
			return true;
	}
	return false;
}

/* Slow calls are recorded at their returns, so their entries take a pass of their own. */
static void gather_held_entries(struct events *events)
{
	struct events scout = { .trace = events->trace, .opened = events->opened };
	size_t damage = trace_begin_rehearsal(events->trace);
	struct held *held = held_begin(events->trace);
	const struct stream *stream;

	while ((stream = next_stream(&scout)) && held_add(held, &stream->event))
		;
	events->trace->damage = damage;
	if (stream) {
		held_free(held);
	} else {
		held_finish(held);
		events->held = held;
		add_stream(events, HELD_LANE);
	}
	free_streams(&scout);
}

struct events *events_open(struct trace *trace)
{
	struct events *events = xzalloc(sizeof(*events));

	events->trace = trace;
	events->opened = monotonic_ns();
	events->waits = trace->fd < 0;
	if (!events->waits && has_silent_entries(trace))
		gather_held_entries(events);
	return events;
}

static NOINLINE const struct event *next_event(struct events *events)
{
	struct clock *clock = &events->trace->clock;
	struct stream *stream = next_stream(events);
	struct event *event;

	if (!stream)
		return NULL;
	event = &stream->event;
	event->time = clock_to_ns(clock, stream->ticks);
	if (event->kind == EVENT_LOST || event->kind == EVENT_OVERWRITTEN)
		event->lost_until = clock_to_ns(clock, event->lost_until);
	else if ((event->kind == EVENT_RETURN || event->kind == EVENT_OPEN) && event->entry_time)
		event->entry_time = clock_to_ns(clock, event->entry_time);
	return event;
}

/* Most often the same lane goes on with a plain record of a site, which needs no merging. */
const struct event *events_next(struct events *events)
{
	const struct fbtrace_record *record;
	const struct site *site;
	struct stream *stream;
	size_t words;
	u64 ticks;

	if (!events->started || events->heap[0]->window.at == events->heap[0]->window.count)
		return next_event(events);
	stream = events->heap[0];
	record = (const void *)&stream->window.load.words[stream->window.at];
	words = FBTRACE_TAG_WORDS(record->tag);
	ticks = stream->state.time + record->delta;
	if (FBTRACE_TAG_ID(record->tag) < FBTRACE_FIRST_SITE || ticks > events->lead_until ||
	    words - 1 >= stream->window.count - stream->window.at)
		return next_event(events);
	site = catalog_site(&events->trace->catalog, FBTRACE_TAG_ID(record->tag));
	if (!site || !kind_is_boundary(site->probe_kind))
		return next_event(events);

	stream->window.at += words;
	stream->ticks = stream->state.time = ticks;
	set_values(&stream->event, record->data, record->tag);
	take_call_site(&stream->event, site);
	set_own(stream, site->probe_kind);
	stream->event.site = site;
	stream->event.time = clock_to_ns(&events->trace->clock, ticks);
	return &stream->event;
}

void events_finish(struct events *events)
{
	events->waits = false;
}

void events_close(struct events *events)
{
	free_streams(events);
	held_free(events->held);
	if (events->trace->shows_progress)
		progress_clear();
	free(events);
}

u64 events_first_time(struct trace *trace)
{
	size_t damage = trace_begin_rehearsal(trace);
	struct events *events = events_open(trace);
	const struct event *event;
	u64 time;

	while ((event = events_next(events)) && !event_is_own(event))
		;
	time = event ? event->time : 0;
	events_close(events);
	trace->damage = damage;
	return time;
}
