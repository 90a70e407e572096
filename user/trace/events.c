// SPDX-License-Identifier: GPL-2.0
#include "trace/events.h"
#include "trace/lane.h"

/* One lane, read one event ahead. Its times are in ticks until the event is handed out. */
struct stream {
	u64 ticks;
	struct event event;
	struct lane_state state;
	bool resumed;

	const struct trace_lane *lane;
	size_t next_chunk;
	u32 next_sequence;
	off_t offset;
	u64 last_time; /* of the chunk */
	u64 *words;
	size_t at, count;
};

struct events {
	struct trace *trace;
	struct stream *streams;
	struct stream **heap; /* the earliest event is first */
	size_t heap_size;
	bool started, met_unknown_site;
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
static bool load_chunk(struct trace *trace, struct stream *stream)
{
	const struct events_summary *summary;
	struct chunk_head head;
	u64 before = stream->state.time;
	bool follows;

	stream->offset = stream->lane->chunks.items[stream->next_chunk++];
	stream->at = stream->count = 0;
	if (!trace_read_head(trace, stream->offset, &head) ||
	    head.header.raw_size > CHUNK_MAX_EVENTS_RAW) {
		trace_damaged(trace, stream->offset, "the file changed while it was being read");
		return false;
	}
	summary = (const void *)head.summary;
	follows = summary->sequence == stream->next_sequence;
	stream->next_sequence = summary->sequence + 1;
	stream->state = (struct lane_state){ summary->time, summary->task };
	stream->last_time = summary->last_time;

	stream->words = xrealloc(stream->words, head.header.raw_size, 1);
	if (!trace_read_payload(trace, stream->offset, &head, stream->words)) {
		trace_damaged(trace, stream->offset, "a chunk of events fails its checksum");
		stream->state.time = summary->last_time;
		set_gap(stream, summary->events, before, summary->last_time);
		return true;
	}
	stream->count = head.header.raw_size / sizeof(u64);
	if (!follows) {
		if (!trace->damage)
			trace_damaged(trace, stream->offset,
				      "the chunk before this one is missing");
		set_gap(stream, 0, before, summary->time);
	}
	return !follows;
}

static void set_site(struct events *events, struct stream *stream, u64 id, bool missed)
{
	struct event *event = &stream->event;

	event->site = catalog_site(&events->trace->catalog, id);
	if (!event->site) {
		if (!events->met_unknown_site)
			trace_damaged(events->trace, stream->offset,
				      "events name functions that are not described");
		events->met_unknown_site = true;
		set_gap(stream, 1, stream->ticks, stream->ticks);
		return;
	}
	event->kind = missed ? EVENT_MISSED : event->site->point;
	event->resumed = stream->resumed;
	stream->resumed = false;
	stream->state.task.context %= FBTRACE_CONTEXTS;
}

/* Returns true if the record is an event. */
static bool take_record(struct events *events, struct stream *stream,
			const struct fbtrace_record *record)
{
	u32 id = FBTRACE_TAG_ID(record->tag);

	stream->ticks = stream->state.time;
	if (id >= FBTRACE_FIRST_SITE) {
		stream->event.values = record->data;
		stream->event.nr_values = FBTRACE_TAG_WORDS(record->tag) - 1;
		set_site(events, stream, id, false);
		return true;
	}
	switch (id) {
	case FBTRACE_REC_TASK:
		stream->resumed = true;
		return false;
	case FBTRACE_REC_MISSED:
		stream->event.nr_values = 0;
		set_site(events, stream, record->data[0], true);
		return true;
	case FBTRACE_REC_LOST:
		set_gap(stream, record->data[0], record->data[1], record->data[2]);
		return true;
	case FBTRACE_REC_EXIT:
		stream->event.kind = EVENT_EXIT;
		stream->event.exited = record->data[0];
		return true;
	default:
		return false;
	}
}

/* Returns false at the end of the lane. */
static bool advance(struct events *events, struct stream *stream)
{
	for (;;) {
		const struct fbtrace_record *record;
		size_t words;

		if (stream->at == stream->count) {
			if (stream->next_chunk == stream->lane->chunks.count)
				return false;
			if (load_chunk(events->trace, stream))
				return true;
			continue;
		}
		record = (const void *)&stream->words[stream->at];
		words = lane_advance(&stream->state, record, stream->count - stream->at);
		if (!words) {
			trace_damaged(events->trace, stream->offset, "a record is malformed");
			stream->at = stream->count;
			set_gap(stream, 0, stream->state.time, stream->last_time);
			return true;
		}
		stream->at += words;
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

struct events *events_open(struct trace *trace)
{
	struct events *events = xzalloc(sizeof(*events));
	size_t count = trace->lanes.count;

	events->trace = trace;
	events->streams = xzalloc(count * sizeof(*events->streams));
	events->heap = xzalloc(count * sizeof(struct stream *));
	for (size_t i = 0; i < count; i++) {
		struct stream *stream = &events->streams[i];

		stream->lane = &trace->lanes.items[i];
		stream->event.cpu = stream->lane->cpu;
		stream->event.lane = stream->lane->index;
		stream->event.task = &stream->state.task;
		if (advance(events, stream))
			events->heap[events->heap_size++] = stream;
	}
	for (size_t i = events->heap_size / 2; i--;)
		sift_down(events, i);
	return events;
}

const struct event *events_next(struct events *events)
{
	struct clock *clock = &events->trace->clock;
	struct stream *stream;

	if (events->started && events->heap_size) {
		if (!advance(events, events->heap[0]))
			events->heap[0] = events->heap[--events->heap_size];
		sift_down(events, 0);
	}
	events->started = true;
	if (!events->heap_size)
		return NULL;

	stream = events->heap[0];
	stream->event.time = clock_to_ns(clock, stream->ticks);
	if (stream->event.kind == EVENT_LOST)
		stream->event.lost_until = clock_to_ns(clock, stream->event.lost_until);
	return &stream->event;
}

void events_close(struct events *events)
{
	for (size_t i = 0; i < events->trace->lanes.count; i++)
		free(events->streams[i].words);
	free(events->streams);
	free(events->heap);
	free(events);
}
