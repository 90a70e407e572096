// SPDX-License-Identifier: GPL-2.0
/*
 * Writing a lane's records, which is nearly all that a recorder does.
 *
 * The low bytes of the deltas are noise in a stream that otherwise repeats
 * itself, and would end a match at every record. Set apart, they leave zstd
 * long matches, and so a fraction of the work.
 */
#include "trace/writer.h"

/* Each record is at least a word, and puts two bytes into the planes. */
#define WORDS_WITHIN(size) ((size) / (sizeof(u64) + 2) - 1)
#define MAX_WORDS WORDS_WITHIN(CHUNK_MAX_RAW)

struct written_lane {
	struct lane_state state;
	u32 sequence;
};

struct packing {
	u64 words[CHUNK_MAX_RAW / sizeof(u64)];
	u8 low[MAX_WORDS], high[MAX_WORDS];
};

struct scan {
	struct writer *writer;
	struct lane_state *state;
	struct totals totals;
	size_t at, end, records;
};

static struct written_lane *lane_of(struct writer *writer, u32 cpu, enum fbtrace_lane index)
{
	u64 key = (u64)cpu * TRACE_LANES + index;
	struct written_lane *lane = map_get(&writer->lanes, key);

	if (!lane) {
		lane = xzalloc(sizeof(*lane));
		map_set(&writer->lanes, key, lane);
	}
	return lane;
}

static void set_delta_apart(struct packing *packing, struct fbtrace_record *record, size_t index)
{
	u16 low_half = record->delta;

	packing->low[index] = low_half;
	packing->high[index] = low_half >> 8;
	record->delta -= low_half;
}

/* The same call site may reach one function by a call, and another by a tail call from there. */
static inline u64 *memo_of(struct writer *writer, u32 id, u64 value)
{
	return &writer->named[(value + id) % ARRAY_SIZE(writer->named)];
}

static NOINLINE void name_last_value(struct writer *writer, u32 id, u64 value, u64 ticks)
{
	*memo_of(writer, id, value) = value ^ (u64)id << 32;
	if (writer->on_place && value && value != FBTRACE_SOMEWHERE)
		writer->on_place(writer->data, id,
				 (struct place){ .addr = value,
						 .is_return = writer->last_values.items[id] ==
							      LAST_IS_CALL_SITE },
				 ticks);
}

/* There is one in nearly every entry, so most must be known at a glance. */
static inline void take_last_value(struct writer *writer, u32 id, const u64 *last, u64 ticks)
{
	if (id < writer->last_values.count && writer->last_values.items[id] &&
	    *memo_of(writer, id, *last) != (*last ^ (u64)id << 32))
		name_last_value(writer, id, *last, ticks);
}

/* Takes as many plain events as follow each other. */
static void take_events(struct scan *scan)
{
	struct writer *writer = scan->writer;
	struct packing *packing = writer->packing;
	u64 *at = packing->words + scan->at, *end = packing->words + scan->end;
	u64 time = scan->state->time;
	size_t records = scan->records;

	while (at < end) {
		struct fbtrace_record *record = (void *)at;
		u32 tag = record->tag;
		u64 *next = at + FBTRACE_TAG_WORDS(tag);

		if (FBTRACE_TAG_ID(tag) < FBTRACE_FIRST_SITE || next == at || next > end)
			break;
		time += record->delta;
		set_delta_apart(packing, record, records++);
		take_last_value(writer, FBTRACE_TAG_ID(tag), next - 1, time);
		at = next;
	}
	scan->totals.events += records - scan->records;
	scan->records = records;
	scan->state->time = time;
	scan->at = at - packing->words;
}

static void take_rich(struct writer *writer, const struct fbtrace_record *record, u64 ticks)
{
	const struct fbtrace_rich *rich = (const void *)record->data;

	if (FBTRACE_TAG_WORDS(rich->tag) > 1)
		take_last_value(writer, FBTRACE_TAG_ID(rich->tag),
				record->data + FBTRACE_TAG_WORDS(rich->tag) - 1, ticks);
	if (writer->on_fields)
		writer->on_fields(writer->data, rich_fields(record), ticks);
	if (writer->on_outputs)
		writer->on_outputs(writer->outputs_data, rich_fields(record), ticks);
}

/* Returns false if there is no whole record. */
static bool take_other(struct scan *scan)
{
	struct writer *writer = scan->writer;
	struct fbtrace_record *record = (void *)&writer->packing->words[scan->at];
	size_t length =
		scan->at < scan->end ? lane_advance(scan->state, record, scan->end - scan->at) : 0;
	u32 id;

	if (!length)
		return false;
	id = FBTRACE_TAG_ID(record->tag);
	if (record_is_rich(record))
		take_rich(writer, record, scan->state->time);
	else if (id == FBTRACE_REC_TYPED && writer->on_event_type)
		writer->on_event_type(writer->data, record->data[0]);
	scan->totals.events += id == FBTRACE_REC_RICH || id == FBTRACE_REC_TYPED;
	scan->totals.lost += id == FBTRACE_REC_LOST ? record->data[0] : 0;
	scan->totals.open += id == FBTRACE_REC_OPEN;
	scan->totals.missed += id == FBTRACE_REC_MISSED;
	set_delta_apart(writer->packing, record, scan->records++);
	scan->at += length;
	return true;
}

static void write_packed(struct writer *writer, struct events_summary summary, size_t words)
{
	struct packing *packing = writer->packing;
	u8 *planes = (u8 *)&packing->words[words];
	size_t size = planes_size(summary.records);

	memset(planes + size - sizeof(u64), 0, sizeof(u64));
	memcpy(planes, packing->low, summary.records);
	memcpy(planes + summary.records, packing->high, summary.records);
	writer_chunk(writer, CHUNK_EVENTS, &summary, sizeof(summary), packing->words,
		     words * sizeof(u64) + size);
}

/* Copies whole records, without their samples. Returns how many words that takes of @words. */
static size_t copy_unwound(struct scan *scan, const u64 *words, size_t count, size_t room)
{
	struct writer *writer = scan->writer;
	struct lane_state unread = {};
	size_t taken = 0, length;

	for (scan->end = 0; taken < count && scan->end + 2 + MAX_RICH_WORDS <= room;
	     taken += length) {
		const struct fbtrace_record *record = (const void *)&words[taken];
		u64 *to = &writer->packing->words[scan->end];
		size_t plain;

		length = ring_advance(&unread, record, count - taken);
		if (!length)
			break;
		plain = record_is_rich(record) ? (size_t)(rich_fields(record).at - &words[taken]) :
						 length;
		memcpy(to, record, plain * sizeof(u64));
		if (plain < length) {
			plain += writer->unwind(writer->data, rich_fields(record), to + plain);
			((struct fbtrace_rich *)&to[1])->words = plain - 2;
		}
		scan->end += plain;
	}
	return taken;
}

size_t writer_records(struct writer *writer, u32 cpu, enum fbtrace_lane index, const u64 *words,
		      size_t count)
{
	struct written_lane *lane = lane_of(writer, cpu, index);
	size_t room = WORDS_WITHIN(events_limit(cpu < writer->nr_cpus ? writer->nr_cpus : cpu + 1));
	struct scan scan = { writer, &lane->state, writer->totals,
			     .end = count < room ? count : room };
	struct events_summary summary = {
		.cpu = cpu,
		.lane = index,
		.sequence = lane->sequence,
		.time = lane->state.time,
		.task = lane->state.task,
	};
	size_t taken = 0;

	writer->packing = writer->packing ?: xzalloc(sizeof(*writer->packing));
	if (writer->unwind)
		taken = copy_unwound(&scan, words, count, room);
	else
		memcpy(writer->packing->words, words, scan.end * sizeof(u64));
	do
		take_events(&scan);
	while (take_other(&scan));
	if (!scan.at)
		return 0;

	lane->sequence++;
	summary.events = scan.totals.events - writer->totals.events;
	summary.last_time = lane->state.time;
	summary.records = scan.records;
	write_packed(writer, summary, scan.at);
	if (!writer->failed)
		writer->totals = scan.totals;
	return taken ?: scan.at;
}

void writer_all_records(struct writer *writer, u32 cpu, enum fbtrace_lane lane, const u64 *words,
			size_t count)
{
	for (size_t at = 0, taken = 1; at < count && taken; at += taken)
		taken = writer_records(writer, cpu, lane, words + at, count - at);
}

void writer_gap(struct writer *writer, u32 cpu, enum fbtrace_lane lane,
		const struct fbtrace_gap *gap)
{
	u64 words[1 + WORDS_OF(*gap)] = { FBTRACE_TAG(FBTRACE_REC_LOST, ARRAY_SIZE(words)) };

	memcpy(&words[1], gap, sizeof(*gap));
	writer_records(writer, cpu, lane, words, ARRAY_SIZE(words));
}
