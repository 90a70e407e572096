// SPDX-License-Identifier: GPL-2.0
/* Traces that were cut short or damaged. */
#include "lib/show.h"
#include "view/view.h"

/* The entries and returns in each of the sample's chunks. */
#define CHUNK_EVENT_COUNT 4

static u32 bit_of(u32 cpu, u64 round)
{
	return 1U << (round * 2 + cpu);
}

static u32 chunk_bit(const struct synth_chunk *chunk)
{
	struct events_summary summary;

	memcpy(&summary, chunk->head.summary, sizeof(summary));
	return chunk->head.header.type == CHUNK_EVENTS ? bit_of(summary.cpu, summary.sequence) : 0;
}

/* Returns a bit for each of the sample's chunks that was read. None may be read in part. */
static u32 read_sample(struct trace *trace)
{
	struct events *events = events_open(trace);
	const struct event *event;
	u32 chunks = 0, count = 0;

	while ((event = events_next(events))) {
		/* A held entry is not in a chunk, and depends on the info. */
		if (event->kind > EVENT_RETURN || (event->kind == EVENT_ENTRY && event->whole))
			continue;
		CHECK_EQUAL(event->task->tid, 7 + event->cpu);
		CHECK_EQUAL((u32)event->time % 10, event->cpu);
		if (event->kind == EVENT_RETURN)
			CHECK_EQUAL(event->values[0], -2);
		chunks |= bit_of(event->cpu, (event->time >> 33) - 1);
		count++;
	}
	events_close(events);
	CHECK_EQUAL(count, CHUNK_EVENT_COUNT * __builtin_popcount(chunks));
	return chunks;
}

/* Whatever the trace holds, no control character but a format's own may reach the terminal. */
static void check_views(struct trace *trace)
{
	view_events(trace);
	view_events_json(trace);
	view_tree(trace);
	for (int json = 0; json < 2; json++) {
		view_aggregations(trace, json ? ROWS_JSON : ROWS_ALL);
		view_info(trace, json);
	}
	for (const char *c = take_stdout(); *c; c++)
		CHECK((u8)*c >= ' ' || *c == '\n' || *c == '\t');
}

TEST(cut_at_every_byte)
{
	const struct synth_file *file = synth_sample();

	for (size_t size = 1; size < file->bytes.length; size++) {
		struct trace *trace;
		u32 whole = 0;

		trying("cut at byte %zu", size);
		synth_replace(file->bytes.data, size);
		if (size < sizeof(struct file_header)) {
			CHECK(!trace_open(synth_path()));
			CHECK_CONTAINS(take_stderr(), "is cut short within its header");
			continue;
		}
		vec_for_each(chunk, &file->chunks)
			whole |= chunk->end <= size ? chunk_bit(chunk) : 0;
		trace = synth_open();
		CHECK_EQUAL(read_sample(trace), whole);
		check_views(trace);
		CHECK_EQUAL(trace->damage, 0);
		CHECK_EQUAL(trace_close(trace), -1);
		CHECK_CONTAINS(take_stderr(), "is incomplete");
	}
}

/* Flips bits in every byte of the span. */
static void write_damaged(const struct synth_file *file, size_t start, size_t end)
{
	synth_replace(file->bytes.data, start);
	for (size_t i = start; i < end; i++)
		synth_append(&(u8){ file->bytes.data[i] ^ (1 + random_below(255)) }, 1);
	synth_append(file->bytes.data + end, file->bytes.length - end);
}

static void check_damaged_span(const struct synth_file *file, size_t start, size_t end)
{
	u32 spared = 0, all = 0, read;
	bool hit_head = false, hit_probes = false;
	struct trace *trace;

	trying("bytes %zu to %zu", start, end);
	vec_for_each(chunk, &file->chunks) {
		bool hit = start < chunk->end && end > chunk->start;

		all |= chunk_bit(chunk);
		spared |= hit ? 0 : chunk_bit(chunk);
		hit_head |= hit && start < chunk->payload;
		hit_probes |= hit && chunk->head.header.type == CHUNK_PROBES;
	}
	write_damaged(file, start, end);
	trace = synth_open();
	read = read_sample(trace);
	check_views(trace);
	if (!hit_probes)
		CHECK_EQUAL(read & spared, spared);

	/* A zstd frame has a few bits that do not matter. */
	if (!trace->damage && trace->complete) {
		CHECK(!hit_head && read == all);
		CHECK(trace->info.count == 2 && trace->catalog.functions.items[0]->prototype);
		CHECK(!trace_close(trace));
		return;
	}
	CHECK_EQUAL(trace_close(trace), -1);
	CHECK_CONTAINS(take_stderr(), "fbtrace: error: ");
}

TEST(any_byte_spoils_only_its_chunk)
{
	const struct synth_file *file = synth_sample();

	for (size_t at = sizeof(struct file_header); at < file->bytes.length; at++)
		check_damaged_span(file, at, at + 1);
}

TEST(bursts_spoil_only_their_chunks)
{
	const struct synth_file *file = synth_sample();

	for (int i = 0; i < 300; i++) {
		size_t length = 1 + random_below(300), first = sizeof(struct file_header);
		size_t start = first + random_below(file->bytes.length - first - length + 1);

		check_damaged_span(file, start, start + length);
	}
}

static void append_mutated(const struct synth_file *file, const struct synth_chunk *chunk)
{
	struct chunk_head head = chunk->head;
	size_t size = head.header.raw_size;
	u8 *raw = xzalloc(size);

	CHECK_EQUAL(ZSTD_decompress(raw, size, file->bytes.data + chunk->payload,
				    head.header.stored_size),
		    size);
	for (u64 count = 1 + random_below(3); count; count--) {
		u8 values[] = { 0, 1, 0xff, random_below(9), random_word() };
		size_t at = random_below(head.header.summary_size + size ?: 1);

		*(at < size ? &raw[at] : &head.summary[at - size]) =
			values[random_below(sizeof(values))];
	}
	synth_append_chunk(head, raw, size);
	free(raw);
}

/* The checksums are right, so the nonsense reaches the decoders and the views. */
TEST(nonsense_in_valid_chunks_stays_text)
{
	const struct synth_file *file = synth_sample();
	size_t reported = 0;

	for (int round = 0; round < 1000; round++) {
		struct trace *trace;

		trying("round %d", round);
		synth_replace(file->bytes.data, sizeof(struct file_header));
		vec_for_each(chunk, &file->chunks) {
			if (random_below(6))
				synth_append(file->bytes.data + chunk->start,
					     chunk->end - chunk->start);
			else
				append_mutated(file, chunk);
		}
		trace = synth_open();
		check_views(trace);
		reported += trace_close(trace) != 0;
		take_stderr();
	}
	CHECK(reported > 100);
}

/* The task may have left f and entered it again on a CPU whose chunk was cut off. */
TEST(cut_distrusts_tasks_resumed_after_the_last_round)
{
	for (u64 settled = 1999; settled <= 2000; settled++) {
		struct writer *writer = synth_begin();
		const struct synth_file *file;
		struct trace *trace;

		enter(1000, "f");
		run_task(1, 7, "cat");
		leave(2000, "f");
		synth_flush();
		writer_round(writer, settled);
		file = synth_save();
		CHECK_CONTAINS(synth_show(view_events), "<- f+0x20  1.000 us\n");

		synth_replace(file->bytes.data, file->bytes.length - 1);
		trace = synth_open();
		view_events(trace);
		CHECK_CONTAINS(take_stdout(),
			       settled < 2000 ? "<- f+0x20\n" : "<- f+0x20  1.000 us\n");
		CHECK_EQUAL(trace_close(trace), -1);
		CHECK_CONTAINS(take_stderr(), "is incomplete");
	}
}

/* Three chunks, of which the middle one ends one call of f and starts another. */
static const struct synth_chunk *make_middle_chunk(const struct synth_file **file)
{
	synth_begin();
	enter(1000, "f");
	synth_flush();
	leave(2000, "f");
	enter(3000, "f");
	synth_flush();
	leave(4000, "f");
	*file = synth_save();
	return &(*file)->chunks.items[(*file)->chunks.count - 3];
}

static void check_gap_shown(const char *gap, const char *warning)
{
	struct trace *trace = synth_open();
	char *expected =
		xasprintf("     0.000001000 [000] cat-7                         -> f()\n"
			  "     0.000001000 [000] %s\n"
			  "     0.000004000 [000] cat-7                         <- f+0x20\n",
			  gap);

	view_events(trace);
	CHECK_TEXT(take_stdout(), expected);
	CHECK_CONTAINS(take_stderr(), warning);
	CHECK_EQUAL(trace_close(trace), -1);
	CHECK_CONTAINS(take_stderr(), "is corrupt in 1 place; the rest was read");
	free(expected);
}

TEST(bad_payload_is_a_counted_gap)
{
	const struct synth_file *file;
	const struct synth_chunk *chunk = make_middle_chunk(&file);

	write_damaged(file, chunk->end - 1, chunk->end);
	check_gap_shown("[2 events lost on CPU 0 over 2.000 us]", "fails its checksum");
}

TEST(bad_header_is_a_gap)
{
	const struct synth_file *file;
	const struct synth_chunk *chunk = make_middle_chunk(&file);

	write_damaged(file, chunk->start, chunk->start + 1);
	check_gap_shown("[events lost on CPU 0 over 2.000 us]", "there is no valid chunk header");
}

TEST(missing_chunk_is_a_gap)
{
	const struct synth_file *file;
	const struct synth_chunk *chunk = make_middle_chunk(&file);

	synth_replace(file->bytes.data, chunk->start);
	synth_append(file->bytes.data + chunk->end, file->bytes.length - chunk->end);
	check_gap_shown("[events lost on CPU 0 over 2.000 us]", "before this one is missing");
}

TEST(malformed_record_is_a_gap)
{
	const struct synth_file *file;
	const struct synth_chunk *chunk = make_middle_chunk(&file);
	struct chunk_head head = chunk->head;
	u64 record = FBTRACE_TAG(FBTRACE_REC_TASK, 1);

	((struct events_summary *)head.summary)->records = 0;
	synth_replace(file->bytes.data, chunk->start);
	synth_append_chunk(head, &record, sizeof(record));
	synth_append(file->bytes.data + chunk->end, file->bytes.length - chunk->end);
	check_gap_shown("[events lost on CPU 0 over 2.000 us]", "a record is malformed");
}

TEST(planes_without_records_are_a_gap)
{
	const struct synth_file *file;
	const struct synth_chunk *chunk = make_middle_chunk(&file);
	u64 planes = 0;

	synth_replace(file->bytes.data, chunk->start);
	synth_append_chunk(chunk->head, &planes, sizeof(planes));
	synth_append(file->bytes.data + chunk->end, file->bytes.length - chunk->end);
	check_gap_shown("[2 events lost on CPU 0 over 2.000 us]", "corrupt");
}

/* The reader searches in blocks of 64 KiB, and a header may straddle two. */
TEST(chunk_is_found_after_long_rubbish)
{
	const struct synth_file *file = synth_sample();
	const size_t first = sizeof(struct file_header);
	static const u8 zeroes[65540];

	for (size_t size = sizeof(zeroes) - 10; size <= sizeof(zeroes); size++) {
		struct trace *trace;

		trying("%zu bytes", size);
		synth_replace(file->bytes.data, first);
		synth_append(zeroes, size);
		synth_append(file->bytes.data + first, file->bytes.length - first);
		trace = synth_open();
		CHECK_EQUAL(trace->clock.pairs.count, 1 + SAMPLE_ROUNDS);
		CHECK_EQUAL(__builtin_popcount(read_sample(trace)), 2 * SAMPLE_ROUNDS);
		CHECK_EQUAL(trace->damage, 1);
		trace_close(trace);
	}
}
