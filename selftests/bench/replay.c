// SPDX-License-Identifier: GPL-2.0
/*
 * usage: replay SAMPLE EVENTS >TRACE
 *
 * Makes a long trace by repeating a real one, each time later and with new tasks.
 * Chunks are compressed one by one, so the repetition does not make it any smaller
 * or quicker to read. Prints how many events it wrote to standard error.
 */
#include <unistd.h>

#include "base/units.h"
#include "trace/loader.h"
#include "trace/writer.h"

#define IDS_A_ROUND 1000

struct round {
	u64 ticks;
	u32 ids;
};

static void shift_id(u32 *id, struct round round)
{
	*id += *id ? round.ids : 0;
}

static void shift_task(struct fbtrace_task *task, struct round round)
{
	shift_id(&task->key, round);
	shift_id(&task->pid, round);
	shift_id(&task->tid, round);
}

static void shift_record(struct fbtrace_record *record, struct round round)
{
	switch (FBTRACE_TAG_ID(record->tag)) {
	case FBTRACE_REC_TIME:
		record->data[0] += round.ticks;
		break;
	case FBTRACE_REC_TASK:
		shift_task((void *)record->data, round);
		break;
	case FBTRACE_REC_EXIT:
		record->data[0] += round.ids;
		break;
	case FBTRACE_REC_SWITCH_OUT:
	case FBTRACE_REC_SWITCH_IN:
		shift_id(&((struct fbtrace_switch *)record->data)->key, round);
		break;
	case FBTRACE_REC_WAKE:
		shift_id(&((struct fbtrace_wake *)record->data)->key, round);
		shift_task(&((struct fbtrace_wake *)record->data)->waker, round);
		break;
	default:
		break;
	}
}

static struct chunk_head read_head(struct trace *sample, off_t offset)
{
	struct chunk_head head;

	if (!trace_read_head(sample, offset, &head))
		exit(-fail("%s is corrupt", sample->name));
	return head;
}

static void replay_chunk(struct writer *writer, struct trace *sample, off_t offset,
			 struct round round)
{
	static u64 words[2 + CHUNK_MAX_RAW / sizeof(u64)];
	static struct load load;
	const struct events_summary *summary = (const void *)load.head.summary;
	struct lane_state state = {};
	size_t count, length;

	load.offset = offset;
	load_chunk(sample, &sample->unpacker, &load);
	if (!load.has_head || !load.has_words)
		exit(-fail("%s is corrupt", sample->name));
	count = 2 + count_words(&load.head);

	/* A lane's first chunk counts from its own time, not from the end of the last round. */
	words[0] = FBTRACE_TAG(FBTRACE_REC_TIME, 2);
	words[1] = summary->time;
	memcpy(words + 2, load.words, (count - 2) * sizeof(u64));
	for (size_t at = 0; at < count; at += length) {
		length = lane_advance(&state, (void *)&words[at], count - at);
		if (!length)
			exit(-fail("%s has a malformed record", sample->name));
		shift_record((void *)&words[at], round);
	}
	for (size_t at = summary->sequence ? 2 : 0; at < count; at += length)
		length =
			writer_records(writer, summary->cpu, summary->lane, words + at, count - at);
}

static void copy_descriptions(struct trace *sample)
{
	for (off_t offset = sizeof(struct file_header), size; offset < sample->size;
	     offset += size) {
		struct chunk_header header = read_head(sample, offset).header;
		char *bytes;

		size = (off_t)sizeof(header) + header.summary_size + header.stored_size;
		if (header.type == CHUNK_EVENTS || header.type == CHUNK_CLOCK ||
		    header.type == CHUNK_ROUND || header.type == CHUNK_END)
			continue;
		bytes = xzalloc(size);
		if (pread(sample->fd, bytes, size, offset) != size ||
		    write(STDOUT_FILENO, bytes, size) != size)
			exit(-fail("cannot copy %s", sample->name));
		free(bytes);
	}
}

static void replay(struct writer *writer, struct trace *sample, u64 events)
{
	const struct fbtrace_time *first = sample->clock.pairs.items;
	const struct fbtrace_time *last = first + sample->clock.pairs.count - 1;

	for (u64 number = 0; writer->totals.events < events && !writer->failed; number++) {
		struct round round = { number * (last->ticks - first->ticks),
				       number * IDS_A_ROUND };
		u64 ns = number * (last->ns - first->ns);

		vec_for_each(pair, &sample->clock.pairs)
			writer_clock(writer, (struct fbtrace_time){ pair->ticks + round.ticks,
								    pair->ns + ns });
		vec_for_each(lane, &sample->lanes) {
			vec_for_each(chunk, &lane->chunks)
				replay_chunk(writer, sample, *chunk, round);
		}
	}
}

int main(int argc, char **argv)
{
	struct types types = {};
	struct writer writer;
	struct trace *sample;
	u64 events;

	if (argc != 3 || !parse_number(argv[2], 1, ~0ULL, &events))
		return -fail("usage: replay SAMPLE EVENTS >TRACE");
	sample = trace_open(argv[1]);
	if (!sample)
		return EXIT_FAILURE;
	if (!sample->lanes.count || sample->clock.pairs.count < 2)
		return -fail("%s has no events, or no clock", sample->name);

	writer_begin(&writer, STDOUT_FILENO, "the trace", &types);
	copy_descriptions(sample);
	replay(&writer, sample, events);
	fprintf(stderr, "%llu\n", writer.totals.events);
	return writer_end(&writer) | trace_close(sample) ? EXIT_FAILURE : EXIT_SUCCESS;
}
