// SPDX-License-Identifier: GPL-2.0
/* Changes one chunk of a trace and packs it again, since no blind change would pass the checksums. */
#include "fuzzer.h"
#include "trace/lane.h"
#include "trace/loader.h"

#define MAX_PAYLOAD 16384

/* A part of a run of bytes: a chunk of a file, or an item, a row or a record of a payload. */
struct piece {
	size_t start, size;
};

/* Returns the size of the piece at @at, or 0 if there is none. */
typedef size_t measure_fn(const u8 *at, size_t left);

static unsigned int state;

static size_t below(size_t limit)
{
	return rand_r(&state) % limit;
}

static size_t measure_chunk(const u8 *at, size_t left)
{
	struct chunk_header header;

	if (left < sizeof(header))
		return 0;
	memcpy(&header, at, sizeof(header));
	if (header.summary_size > CHUNK_MAX_SUMMARY || header.raw_size > MAX_PAYLOAD)
		return 0;
	return sizeof(header) + header.summary_size + header.stored_size;
}

static size_t measure_row(const u8 *at, size_t left)
{
	return get_number(&(struct cursor){ at, at + left, false }, sizeof(u32));
}

static size_t measure_item(const u8 *at, size_t left)
{
	return sizeof(u32) + measure_row(at, left);
}

static size_t measure_record(const u8 *at, size_t left)
{
	size_t words = left / sizeof(u64);

	return words ? lane_advance(&(struct lane_state){}, (const void *)at, words) * sizeof(u64) :
		       0;
}

/* Any of the pieces from @at on, or an empty one. */
static struct piece pick(const struct text *run, size_t at, measure_fn *measure)
{
	struct piece chosen = { at, 0 };

	for (size_t count = 1; at < run->length; count++) {
		size_t size = measure((const u8 *)run->data + at, run->length - at);

		if (!size || size > run->length - at)
			break;
		if (!below(count))
			chosen = (struct piece){ at, size };
		at += size;
	}
	return chosen;
}

static void replace(struct text *run, struct piece piece, const void *bytes, size_t size)
{
	size_t end = piece.start + piece.size;
	struct text changed = {};

	text_add_bytes(&changed, text_string(run), piece.start);
	text_add_bytes(&changed, bytes, size);
	text_add_bytes(&changed, run->data + end, run->length - end);
	text_free(run);
	*run = changed;
}

/* Drops a piece, or puts a copy of it before another. */
static void shuffle(struct text *run, size_t first, measure_fn *measure)
{
	struct piece piece = pick(run, first, measure);

	if (below(2))
		replace(run, piece, "", 0);
	else
		replace(run, (struct piece){ pick(run, first, measure).start, 0 },
			text_string(run) + piece.start, piece.size);
}

static void scramble(void *bytes, size_t size)
{
	if (size)
		LLVMFuzzerMutate(bytes, size, size);
}

/* An item may grow and shrink, as its strings do. */
static void mutate_item(struct text *raw, struct piece piece)
{
	u8 item[MAX_PAYLOAD];
	u32 size = piece.size - sizeof(size);

	memcpy(item, raw->data + piece.start, piece.size);
	size = LLVMFuzzerMutate(item + sizeof(size), size, sizeof(item) - sizeof(size));
	memcpy(item, &size, sizeof(size));
	replace(raw, piece, item, sizeof(size) + size);
}

/* Small numbers are most of what a record holds: ids, kinds, sizes and errors. */
static void mutate_number(u8 *bytes, size_t size)
{
	u8 *byte = &bytes[below(size)];

	*byte = below(2) ? below(16) : *byte + below(9) - 4;
}

static void mutate_payload(struct text *raw, enum chunk_type type)
{
	measure_fn *measure = type == CHUNK_EVENTS ? measure_record :
			      type == CHUNK_ROWS   ? measure_row :
						     measure_item;
	struct piece piece = pick(raw, 0, measure);

	if (!piece.size || !below(16))
		scramble(raw->data, raw->length);
	else if (!below(4))
		shuffle(raw, 0, measure);
	else if (below(2))
		mutate_number((u8 *)raw->data + piece.start, piece.size);
	else if (measure == measure_item)
		mutate_item(raw, piece);
	else
		scramble(raw->data + piece.start, piece.size);
}

/* Records can come and go only once their deltas are whole. */
static void merge_planes(struct chunk_head *head, struct text *raw)
{
	struct load load = { .head = *head, .words = (u64 *)raw->data };

	if (!load_restore_deltas(&load))
		return;
	raw->length = count_words(head) * sizeof(u64);
	((struct events_summary *)head->summary)->records = 0;
}

static void pack(struct text *file, struct piece piece, struct chunk_head *head, struct text *raw)
{
	size_t head_size = sizeof(head->header) + head->header.summary_size;
	size_t capacity = ZSTD_compressBound(raw->length);
	u8 *chunk = xzalloc(head_size + capacity);

	head->header.magic = CHUNK_MAGIC;
	head->header.raw_size = raw->length;
	head->header.stored_crc = 0;
	head->header.stored_size =
		ZSTD_compress(chunk + head_size, capacity, raw->data, raw->length, 1);
	head->header.checksum = chunk_checksum(head);
	memcpy(chunk, head, head_size);
	replace(file, piece, chunk, head_size + head->header.stored_size);
	free(chunk);
}

static void mutate_chunk(struct text *file, struct piece piece)
{
	const char *at = file->data + piece.start;
	struct chunk_head head = {};
	struct text raw = {};

	memcpy(&head.header, at, sizeof(head.header));
	memcpy(head.summary, at + sizeof(head.header), head.header.summary_size);
	text_add_spaces(&raw, head.header.raw_size);
	ZSTD_decompress(raw.data, raw.length, at + piece.size - head.header.stored_size,
			head.header.stored_size);

	if (!below(64)) {
		head.header.type = below(CHUNK_COUNTS + 2);
	} else if (!raw.length || (head.header.summary_size && !below(8))) {
		scramble(head.summary, head.header.summary_size);
	} else {
		if (head.header.type == CHUNK_EVENTS && below(8))
			merge_planes(&head, &raw);
		mutate_payload(&raw, head.header.type);
	}
	if (raw.length <= MAX_PAYLOAD)
		pack(file, piece, &head, &raw);
	text_free(&raw);
}

/* Of two chunks, the larger has more to find. */
static struct piece pick_chunk(const struct text *file)
{
	struct piece one = pick(file, sizeof(struct file_header), measure_chunk);
	struct piece other = pick(file, sizeof(struct file_header), measure_chunk);

	return one.size > other.size ? one : other;
}

size_t LLVMFuzzerCustomMutator(u8 *data, size_t size, size_t max_size, unsigned int seed)
{
	struct text file = {};
	struct piece chunk;

	state = seed;
	text_add_bytes(&file, data, size);
	chunk = pick_chunk(&file);
	if (!chunk.size || !below(64)) {
		text_free(&file);
		return LLVMFuzzerMutate(data, size, max_size);
	}
	if (!below(4))
		((struct file_header *)file.data)->reserved = rand_r(&state);
	if (below(12))
		mutate_chunk(&file, chunk);
	else
		shuffle(&file, sizeof(struct file_header), measure_chunk);
	if (file.length <= max_size) {
		size = file.length;
		memcpy(data, file.data, size);
	}
	text_free(&file);
	return size;
}
