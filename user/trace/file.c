// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/temporary.h"
#include "trace/file.h"
#include "trace/scale.h"

#define COPY_SIZE 65536

/* What descriptions may unpack to. A trace of every function in a kernel has a fifth of it. */
#define MAX_DESCRIPTIONS (48U << 20)

/* The most that an item takes once it is decoded and in its table. The catalog counts its own. */
static const struct {
	size_t each, per_byte;
} item_costs[CHUNK_COUNTS + 1] = {
	[CHUNK_INFO] = { .each = 96, .per_byte = 8 },
	[CHUNK_TYPES] = { .each = 384, .per_byte = 10 },
	[CHUNK_OUTPUTS] = { .each = 256, .per_byte = 32 },
	[CHUNK_NAMES] = { .each = 256, .per_byte = 1 },
	[CHUNK_EVENT_TYPES] = { .each = 768 },
};

struct print {
	VEC(off_t) chunks;
};

/* A chunk of a live trace. */
struct live_chunk {
	struct chunk_head head;
	u8 raw[];
};

void trace_damaged(struct trace *trace, off_t offset, const char *what)
{
	if (++trace->damage <= MAX_DAMAGE_REPORTS)
		warning("%s is corrupt at byte %lld: %s", trace->name, (long long)offset, what);
}

size_t trace_begin_rehearsal(struct trace *trace)
{
	trace->damage += MAX_DAMAGE_REPORTS;
	return trace->damage - MAX_DAMAGE_REPORTS;
}

size_t trace_room(const struct trace *trace)
{
	return trace->fd < 0 ? SIZE_MAX : LEAST_ROOM + ROOM_PER_BYTE * (size_t)trace->size;
}

static bool has_room(const struct trace *trace, size_t more)
{
	return trace->decoded + trace->catalog.size + more <= trace_room(trace);
}

static size_t head_size(const struct chunk_head *head)
{
	return sizeof(head->header) + head->header.summary_size;
}

static bool head_is_valid(const struct chunk_head *head, size_t available)
{
	const struct chunk_header *header = &head->header;

	return available >= sizeof(*header) && header->magic == CHUNK_MAGIC &&
	       header->summary_size <= CHUNK_MAX_SUMMARY && available >= head_size(head) &&
	       header->checksum == chunk_checksum(head) && header->raw_size <= CHUNK_MAX_RAW &&
	       header->stored_size <= ZSTD_COMPRESSBOUND(CHUNK_MAX_RAW);
}

/* A summary that is shorter than expected reads as if it ended in zeroes. */
bool trace_read_head(const struct trace *trace, off_t offset, struct chunk_head *head)
{
	ssize_t size = sizeof(*head);

	if (trace->fd < 0)
		*head = ((const struct live_chunk *)offset)->head;
	else
		size = pread(trace->fd, head, sizeof(*head), offset);
	if (size < 0 || !head_is_valid(head, size))
		return false;
	memset((u8 *)head + head_size(head), 0, sizeof(*head) - head_size(head));
	return true;
}

/* @raw has room for the header's raw size. A live trace gives each payload only once. */
bool trace_unpack(const struct trace *trace, struct unpacker *unpacker, off_t offset,
		  const struct chunk_head *head, void *raw)
{
	size_t size = head->header.stored_size;

	if (trace->fd < 0) {
		memcpy(raw, ((const struct live_chunk *)offset)->raw, head->header.raw_size);
		free((void *)offset); /* NOLINT(clang-analyzer-unix.Malloc): it cannot see that the trace is live */
		return true;
	}
	if (unpacker->stored.capacity <= size)
		text_grow(&unpacker->stored, size);
	return pread(trace->fd, unpacker->stored.data, size, offset + (off_t)head_size(head)) ==
		       (ssize_t)size &&
	       (!head->header.stored_crc ||
		head->header.stored_crc == crc32(0, (u8 *)unpacker->stored.data, size)) &&
	       ZSTD_decompressDCtx(unpacker->zstd, raw, head->header.raw_size,
				   unpacker->stored.data, size) == head->header.raw_size;
}

bool trace_read_payload(struct trace *trace, off_t offset, const struct chunk_head *head, void *raw)
{
	return trace_unpack(trace, &trace->unpacker, offset, head, raw);
}

void unpacker_free(struct unpacker *unpacker)
{
	text_free(&unpacker->stored);
	ZSTD_freeDCtx(unpacker->zstd);
}

static bool decode_info(struct trace *trace, struct cursor *item)
{
	const char *key = get_string(item), *value = get_string(item);

	if (!item->overrun)
		*vec_add(&trace->info) = (struct info_item){ xstrdup(key), xstrdup(value) };
	return !item->overrun;
}

const char *trace_info(const struct trace *trace, const char *key)
{
	const char *value = NULL;

	vec_for_each(item, &trace->info) {
		if (!strcmp(item->key, key))
			value = item->value;
	}
	return value;
}

const char *trace_counter(const struct trace *trace, unsigned int index)
{
	char key[32];

	snprintf(key, sizeof(key), "counter%u", index);
	return index < FBTRACE_MAX_COUNTERS ? trace_info(trace, key) : NULL;
}

bool trace_has_switches(const struct trace *trace)
{
	return trace_info(trace, "switches");
}

static bool decode_event_type(struct trace *trace, struct cursor *item)
{
	struct fbtrace_event_type decoded, *type;

	if (!event_type_decode(&decoded, item))
		return false;
	type = map_get(&trace->event_types, decoded.id) ?: xzalloc(sizeof(*type));
	*type = decoded;
	map_set(&trace->event_types, type->id, type);
	return true;
}

static bool decode_output(struct trace *trace, struct cursor *item)
{
	u64 number = get_number(item, sizeof(u16));
	struct output decoded, *output;

	if (!output_decode(&decoded, item))
		return !item->overrun;
	if (!scale_is_sound(&decoded)) {
		output_free(&decoded);
		return false;
	}
	output = map_get(&trace->outputs, number) ?: xzalloc(sizeof(*output));
	output_free(output);
	*output = decoded;
	map_set(&trace->outputs, number, output);
	return true;
}

static bool decode_items(struct trace *trace, enum chunk_type type, struct cursor *in)
{
	bool ok = true;

	while (cursor_more(in)) {
		struct cursor item = get_item(in);

		trace->decoded += item_costs[type].each +
				  item_costs[type].per_byte * (item.end - item.at);
		if (!has_room(trace, 0))
			break;
		if (type == CHUNK_INFO)
			ok &= decode_info(trace, &item);
		else if (type == CHUNK_TYPES)
			ok &= types_decode(&trace->catalog.types, &item);
		else if (type == CHUNK_OUTPUTS)
			ok &= decode_output(trace, &item);
		else if (type == CHUNK_EVENT_TYPES)
			ok &= decode_event_type(trace, &item);
		else if (type == CHUNK_COUNTS)
			ok &= catalog_decode_counts(&trace->catalog, &item);
		else if (type == CHUNK_NAMES)
			ok &= names_decode(&trace->names, &item);
		else
			ok &= catalog_decode(&trace->catalog, &item);
	}
	return ok;
}

static int load_descriptions(struct trace *trace, off_t offset, const struct chunk_head *head)
{
	size_t size = head->header.raw_size;
	u8 *raw;

	if (!size)
		return 0;
	/* Counts only replace earlier ones. */
	trace->descriptions += head->header.type == CHUNK_COUNTS ? 0 : size;
	if (trace->descriptions > MAX_DESCRIPTIONS && trace->fd >= 0)
		return fail(
			"%s describes more than %u MiB of functions and types, which is the limit",
			trace->name, MAX_DESCRIPTIONS >> 20);
	raw = xzalloc(size);
	if (!trace_read_payload(trace, offset, head, raw))
		trace_damaged(trace, offset, "a chunk of descriptions fails its checksum");
	else if (!decode_items(trace, head->header.type,
			       &(struct cursor){ raw, raw + size, false }))
		trace_damaged(trace, offset, "some descriptions cannot be used");
	free(raw);
	if (!has_room(trace, 0))
		return fail(
			"%s describes more than fits in %zu MiB, which is the limit for a file of its size",
			trace->name, trace_room(trace) >> 20);
	return 0;
}

static void adopt_rows(struct trace *trace)
{
	if (!trace->next_rows.length)
		return;
	text_free(&trace->rows);
	trace->rows = trace->next_rows;
	trace->next_rows = (struct text){};
}

/* Half a snapshot would give wrong totals, so the one before stands until this one is whole. */
static void load_rows(struct trace *trace, off_t offset, const struct chunk_head *head)
{
	u32 snapshot = ((const struct rows_summary *)head->summary)->snapshot;
	size_t size = head->header.raw_size;
	struct text *rows = &trace->next_rows;

	if (snapshot != trace->snapshot || !size)
		adopt_rows(trace);
	trace->snapshot = snapshot;
	if (!size)
		return;
	if (size % sizeof(u64)) {
		trace_damaged(trace, offset, "the aggregations are past the limits of the format");
		return;
	}
	if (!has_room(trace, trace->rows.length + rows->length + size))
		text_free(&trace->rows);
	if (!has_room(trace, rows->length + size)) {
		trace->outgrown = OUTGROWN_ROWS;
		return;
	}
	/* By a quarter, since doubling could take twice the room. */
	if (rows->capacity < rows->length + size) {
		rows->capacity = rows->length + rows->length / 4 + size;
		rows->data = xrealloc(rows->data, rows->capacity, 1);
	}
	if (trace_read_payload(trace, offset, head, rows->data + rows->length))
		rows->length += size;
	else
		trace_damaged(trace, offset, "a chunk of aggregations fails its checksum");
}

static void index_print(struct trace *trace, off_t offset, const struct chunk_head *head)
{
	u32 number = ((const struct rows_summary *)head->summary)->snapshot;
	struct print *print = map_get(&trace->prints, number) ?: xzalloc(sizeof(*print));

	map_set(&trace->prints, number, print);
	if (head->header.raw_size)
		*vec_add(&print->chunks) = offset;
}

void trace_read_print(struct trace *trace, u64 number, struct text *rows)
{
	struct print *print = map_get(&trace->prints, number);

	if (!print)
		return;
	vec_for_each(offset, &print->chunks) {
		struct chunk_head head;
		size_t size = trace_read_head(trace, *offset, &head) ? head.header.raw_size : 0;

		if (trace->fd >= 0 && rows->length + size > trace_room(trace)) {
			trace->outgrown = OUTGROWN_ROWS;
		} else if (!size ||
			   !trace_read_payload(trace, *offset, &head, text_extend(rows, size)) ||
			   size % sizeof(u64)) {
			trace_damaged(trace, *offset, "a chunk of printed rows cannot be read");
			rows->length -= size;
		}
	}
	if (trace->fd >= 0)
		return;
	map_remove(&trace->prints, number);
	free(print->chunks.items);
	free(print);
}

static void free_prints(struct trace *trace)
{
	map_for_each(entry, &trace->prints) {
		struct print *print = entry->value;

		for (size_t i = 0; trace->fd < 0 && i < print->chunks.count; i++)
			free((void *)print->chunks.items[i]);
		free(print->chunks.items);
		free(print);
	}
	map_free(&trace->prints);
}

static void index_events(struct trace *trace, off_t offset, const struct chunk_head *head)
{
	const struct events_summary *summary = (const void *)head->summary;
	u64 key = (u64)summary->cpu * TRACE_LANES + summary->lane;
	size_t number;

	if (summary->cpu >= TRACE_MAX_CPUS || summary->lane >= TRACE_LANES ||
	    head->header.raw_size > events_limit(summary->cpu + 1) ||
	    head->header.raw_size % sizeof(u64)) {
		trace_damaged(trace, offset, "a chunk of events is past the limits of the format");
		return;
	}
	number = (size_t)map_get(&trace->lane_numbers, key);
	if (!number) {
		*vec_add(&trace->lanes) = (struct trace_lane){ .cpu = summary->cpu,
							       .index = summary->lane == LANE_USER ?
										FBTRACE_LANE_MAIN :
										summary->lane };
		number = trace->lanes.count;
		map_set(&trace->lane_numbers, key, (void *)number);
	}
	*vec_add(&trace->lanes.items[number - 1].chunks) = offset;
	if (trace->longest_events < head->header.raw_size)
		trace->longest_events = head->header.raw_size;
}

static int take_chunk(struct trace *trace, off_t offset, const struct chunk_head *head)
{
	switch (head->header.type) {
	case CHUNK_INFO:
	case CHUNK_TYPES:
	case CHUNK_PROBES:
	case CHUNK_OUTPUTS:
	case CHUNK_NAMES:
	case CHUNK_EVENT_TYPES:
	case CHUNK_COUNTS:
		return load_descriptions(trace, offset, head);
	case CHUNK_CLOCK:
		clock_add(&trace->clock, *(const struct fbtrace_time *)head->summary);
		break;
	case CHUNK_EVENTS:
		index_events(trace, offset, head);
		break;
	case CHUNK_ROWS:
		load_rows(trace, offset, head);
		break;
	case CHUNK_PRINT:
		index_print(trace, offset, head);
		break;
	case CHUNK_ROUND:
		trace->settled = ((const struct round_summary *)head->summary)->ticks;
		break;
	case CHUNK_END:
		trace->complete = true;
		break;
	default:
		break;
	}
	return 0;
}

void trace_feed(struct trace *trace, const struct chunk_head *head, const void *raw)
{
	struct live_chunk *chunk = NULL;
	struct chunk_head padded = {};
	size_t size;

	memcpy(&padded, head, head_size(head));
	size = padded.header.raw_size;
	/* Reading the payload frees the chunk. */
	if (size) {
		chunk = xzalloc(sizeof(*chunk) + size);
		chunk->head = padded;
		memcpy(chunk->raw, raw, size);
	}
	take_chunk(trace, (off_t)chunk, &padded);
}

/* Returns the offset of the next valid chunk header, or the size of the file. */
static off_t find_chunk(struct trace *trace, off_t offset)
{
	const u32 magic = CHUNK_MAGIC;
	struct chunk_head head;
	u8 block[COPY_SIZE];
	ssize_t size;

	while ((size = pread(trace->fd, block, sizeof(block), offset)) >= (ssize_t)sizeof(magic)) {
		for (u8 *at = block; (at = memmem(at, block + size - at, &magic, sizeof(magic)));
		     at++) {
			if (trace_read_head(trace, offset + (at - block), &head))
				return offset + (at - block);
		}
		offset += size - (off_t)sizeof(magic) + 1;
	}
	return trace->size;
}

static int scan_chunks(struct trace *trace)
{
	off_t offset = sizeof(struct file_header), next;
	struct chunk_head head;
	int result = 0;

	for (; !result && offset < trace->size; offset = next) {
		if (trace_read_head(trace, offset, &head)) {
			next = offset + (off_t)head_size(&head) + head.header.stored_size;
			if (next <= trace->size)
				result = take_chunk(trace, offset, &head);
			continue;
		}
		next = find_chunk(trace, offset + 1);
		/* Less than a header at the very end is just where the file was cut. */
		if (next < trace->size || trace->complete || next - offset >= (off_t)sizeof(head))
			trace_damaged(trace, offset, "there is no valid chunk header");
	}
	if (trace->complete || trace->version < 3)
		adopt_rows(trace);
	return result;
}

static bool starts_like_a_trace(const char *bytes, size_t size)
{
	return !memcmp(bytes, TRACE_MAGIC, size < strlen(TRACE_MAGIC) ? size : strlen(TRACE_MAGIC));
}

static int check_header(struct trace *trace)
{
	struct file_header header = {};
	ssize_t size = pread(trace->fd, &header, sizeof(header), 0);

	if (size < 0)
		return fail("cannot read %s: %s", trace->name, strerror(errno));
	if (!size)
		return fail("%s is empty", trace->name);
	if (!starts_like_a_trace(header.magic, size))
		return fail("%s is not an fbtrace trace", trace->name);
	if ((size_t)size < sizeof(header))
		return fail("%s is cut short within its header", trace->name);
	if (!header.version || header.version > TRACE_VERSION)
		return fail(
			"%s has format version %u, and this fbtrace reads up to %u; use a newer one",
			trace->name, header.version, TRACE_VERSION);
	trace->version = header.version;
	return 0;
}

/* What is not a trace may have no end, so this stops once that is plain. */
static int copy_trace(int from, int to)
{
	char block[COPY_SIZE];
	ssize_t size;

	for (size_t done = 0; (size = read(from, block, sizeof(block))) > 0; done += size) {
		errno = ENOSPC;
		if (write(to, block, size) != size)
			return -1;
		if (!done && !starts_like_a_trace(block, size))
			return 0;
	}
	return (int)size;
}

/* Lanes are merged by seeking, so a pipe is copied to a file with no name. */
static int spool(struct trace *trace)
{
	int copy = temporary_open(), result = copy < 0 ? -1 : copy_trace(trace->fd, copy);

	if (result)
		fail("cannot copy %s to %s: %s", trace->name, temporary_directory(),
		     strerror(errno));
	close(trace->fd);
	trace->fd = copy;
	return result;
}

static int open_file(struct trace *trace, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat status;

	trace->name = is_stdin ? "standard input" : path;
	trace->fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (trace->fd < 0 && errno == EACCES)
		return fail(
			"cannot open %s: %s; a trace is private to whoever recorded it, so chown it",
			path, strerror(errno));
	if (trace->fd < 0 || fstat(trace->fd, &status))
		return fail("cannot open %s: %s", trace->name, strerror(errno));
	if ((S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) && spool(trace))
		return -1;
	trace->size = lseek(trace->fd, 0, SEEK_END);
	return 0;
}

static void trace_free(struct trace *trace)
{
	vec_for_each(item, &trace->info) {
		free(item->key);
		free(item->value);
	}
	vec_for_each(lane, &trace->lanes)
		free(lane->chunks.items);
	map_for_each(entry, &trace->outputs) {
		output_free(entry->value);
		free(entry->value);
	}
	map_for_each(entry, &trace->event_types)
		free(entry->value);
	map_free(&trace->event_types);
	map_free(&trace->outputs);
	free_prints(trace);
	map_free(&trace->lane_numbers);
	names_free(&trace->names);
	text_free(&trace->rows);
	text_free(&trace->next_rows);
	free(trace->info.items);
	free(trace->lanes.items);
	free(trace->clock.pairs.items);
	catalog_free(&trace->catalog);
	unpacker_free(&trace->unpacker);
	if (trace->fd >= 0)
		close(trace->fd);
	free(trace);
}

struct trace *trace_open(const char *path)
{
	struct trace *trace = xzalloc(sizeof(*trace));

	trace->unpacker.zstd = ZSTD_createDCtx();
	if (open_file(trace, path) || (!trace->unpacker.zstd && fail("out of memory")) ||
	    check_header(trace) || scan_chunks(trace)) {
		trace_free(trace);
		return NULL;
	}
	return trace;
}

struct trace *trace_open_live(void)
{
	struct trace *trace = xzalloc(sizeof(*trace));

	trace->name = "the live trace";
	trace->fd = -1;
	trace->version = TRACE_VERSION;
	trace->complete = true;
	return trace;
}

int trace_close(struct trace *trace)
{
	int result = 0;

	if (trace->damage)
		result = fail("%s is corrupt in %zu place%s; the rest was read", trace->name,
			      trace->damage, plural(trace->damage));
	if (trace->outgrown)
		result = fail("%s needs over %zu MiB, the limit for a file of its size, for %s",
			      trace->name, trace_room(trace) >> 20, trace->outgrown);
	if (trace->failed)
		result = -1;
	if (!trace->complete)
		result = fail(
			"%s is incomplete: it was cut short, or is still being recorded; every whole chunk was read",
			trace->name);
	trace_free(trace);
	return result;
}
