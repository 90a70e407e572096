// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/sysinfo.h>
#include <unistd.h>
#include <zlib.h>

#include "base/patience.h"
#include "trace/writer.h"

#define DESCRIPTION_LEVEL 1
/* The first level that spends nothing on coding literals, which here are mostly noise. */
#define EVENTS_LEVEL (-1)
/* The longest that zstd's fast strategy takes. Short matches cost more time than they save room. */
#define EVENTS_MIN_MATCH 7
/* At its fast levels zstd would forget most of a long chunk. */
#define WINDOW_LOG 22
#define EVENTS_HASH_LOG 16
#define METADATA_CHUNK_SIZE (1U << 20)
#define STORED_CAPACITY (sizeof(struct chunk_head) + ZSTD_COMPRESSBOUND(CHUNK_MAX_RAW))

static int explain_failure(const struct writer *writer, int error)
{
	if (!writer->totals.events || writer->keeps)
		return fail("cannot write %s: %s", writer->name, output_error(writer->fd, error));
	return fail("cannot write %s: %s; the %llu events before that can be read", writer->name,
		    output_error(writer->fd, error), writer->totals.events);
}

static void write_bytes(struct writer *writer, const void *bytes, size_t size)
{
	while (size && !writer->failed && writer->fd >= 0) {
		ssize_t written = write(writer->fd, bytes, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0) {
			writer->failed = explain_failure(writer, errno);
			return;
		}
		bytes = (const u8 *)bytes + written;
		size -= written;
		writer->bytes += written;
	}
}

static bool is_description(enum chunk_type type)
{
	return type != CHUNK_EVENTS && type != CHUNK_ROWS && type != CHUNK_ROUND &&
	       type != CHUNK_COUNTS && type != CHUNK_END && type != CHUNK_PRINT;
}

/* Packed events are a tenth of their size, so their checksum is quicker to take afterwards. */
static bool takes_crc(const struct writer *writer, enum chunk_type type)
{
	return type == CHUNK_EVENTS && !writer->hurries;
}

static void set_effort(const struct writer *writer, enum chunk_type type)
{
	int level = DESCRIPTION_LEVEL;

	if (type == CHUNK_EVENTS)
		level = writer->hurries ? ZSTD_minCLevel() : EVENTS_LEVEL;
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_minMatch,
			       type == CHUNK_EVENTS ? EVENTS_MIN_MATCH : 0);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_windowLog, WINDOW_LOG);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_hashLog,
			       takes_crc(writer, type) ? EVENTS_HASH_LOG : 0);
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_checksumFlag, !takes_crc(writer, type));
}

void writer_chunk(struct writer *writer, enum chunk_type type, const void *summary,
		  size_t summary_size, const void *payload, size_t raw_size)
{
	size_t head_size = sizeof(struct chunk_header) + summary_size, stored_size = 0;
	struct chunk_head *head = writer->stored;
	bool keep = writer->keeps && is_description(type);

	if (writer->failed && !keep)
		return;
	set_effort(writer, type);
	if (raw_size && (writer->fd >= 0 || keep))
		stored_size = ZSTD_compress2(writer->zstd, (u8 *)head + head_size,
					     STORED_CAPACITY - head_size, payload, raw_size);
	if (raw_size > CHUNK_MAX_RAW || ZSTD_isError(stored_size)) {
		writer->failed = fail("cannot compress a chunk of %zu bytes", raw_size);
		return;
	}

	head->header = (struct chunk_header){
		.magic = CHUNK_MAGIC,
		.type = type,
		.summary_size = summary_size,
		.stored_size = stored_size,
		.raw_size = raw_size,
		.stored_crc =
			takes_crc(writer, type) ? crc32(0, (u8 *)head + head_size, stored_size) : 0,
	};
	if (summary_size)
		memcpy(head->summary, summary, summary_size);
	head->header.checksum = chunk_checksum(head);
	write_bytes(writer, head, head_size + stored_size);
	if (keep)
		text_add_bytes(&writer->kept, head, head_size + stored_size);
	if (writer->live && type != CHUNK_NAMES &&
	    ((type != CHUNK_EVENTS && type != CHUNK_PRINT) || writer->live_events))
		trace_feed(writer->live, head, payload);
}

static void write_items(struct writer *writer, enum chunk_type type, struct text *items)
{
	if (items->length)
		writer_chunk(writer, type, NULL, 0, items->data, items->length);
	items->length = 0;
}

void writer_begin_file(struct writer *writer, int fd, const char *name)
{
	struct file_header header = { .version = TRACE_VERSION };

	writer->fd = fd;
	writer->name = name;
	writer->bytes = 0;
	writer->totals = (struct totals){};
	memcpy(header.magic, TRACE_MAGIC, sizeof(header.magic));
	write_bytes(writer, &header, sizeof(header));
	write_bytes(writer, writer->kept.data, writer->kept.length);
}

void writer_begin(struct writer *writer, int fd, const char *name, const struct types *types)
{
	*writer = (struct writer){
		.fd = fd, .name = name, .types = types, .nr_cpus = get_nprocs_conf()
	};
	writer->stored = xzalloc(STORED_CAPACITY);
	writer->zstd = ZSTD_createCCtx();
	if (!writer->zstd) {
		writer->failed = fail("out of memory");
		return;
	}
	writer_begin_file(writer, fd, name);
}

void writer_info(struct writer *writer, const char *key, const char *value)
{
	size_t item = begin_item(&writer->info);

	put_string(&writer->info, key);
	text_add_bytes(&writer->info, value, strnlen(value, METADATA_CHUNK_SIZE));
	text_add_char(&writer->info, '\0');
	end_item(&writer->info, item);
	if (writer->info.length >= METADATA_CHUNK_SIZE)
		writer_flush(writer);
}

void writer_info_number(struct writer *writer, const char *key, u64 number)
{
	char value[32];

	snprintf(value, sizeof(value), "%llu", number);
	writer_info(writer, key, value);
}

static void note_last_values(struct writer *writer, const struct probe *probe)
{
	bool has_call_site = probe->kind == FBTRACE_KIND_ENTRY &&
			     probe->flags & FBTRACE_PROBE_CALL_SITE;

	while (writer->last_values.count < probe->first_site + probe->nr_sites)
		*vec_add(&writer->last_values) = LAST_IS_PLAIN;
	if (probe->nr_sites && (has_call_site || probe->kind == FBTRACE_KIND_PATH))
		memset(writer->last_values.items + probe->first_site,
		       has_call_site ? LAST_IS_CALL_SITE : LAST_IS_DESTINATION, probe->nr_sites);
}

void writer_forget_places(struct writer *writer)
{
	memset(writer->named, 0, sizeof(writer->named));
}

void writer_probe(struct writer *writer, const struct probe *probe, const struct type *prototype)
{
	catalog_encode(probe, prototype, &writer->probes);
	note_last_values(writer, probe);
	if (writer->probes.length >= METADATA_CHUNK_SIZE)
		writer_flush(writer);
}

void writer_descriptions(struct writer *writer, enum chunk_type type, const struct text *items)
{
	struct cursor all = { (const u8 *)items->data, (const u8 *)items->data + items->length };

	for (const u8 *start = all.at; items->length && cursor_more(&all);) {
		get_item(&all);
		if (cursor_more(&all) && all.at - start < METADATA_CHUNK_SIZE)
			continue;
		writer_chunk(writer, type, NULL, 0, start, all.at - start);
		start = all.at;
	}
}

void writer_outputs(struct writer *writer, u32 first, struct cursor items)
{
	while (cursor_more(&items)) {
		struct cursor output = get_item(&items);
		size_t item = begin_item(&writer->outputs);

		put_number(&writer->outputs, first++, sizeof(u16));
		text_add_bytes(&writer->outputs, output.at, output.end - output.at);
		end_item(&writer->outputs, item);
		if (writer->outputs.length >= METADATA_CHUNK_SIZE)
			writer_flush(writer);
	}
}

void writer_event_type(struct writer *writer, const struct fbtrace_event_type *type)
{
	struct text item = {};

	event_type_encode(type, &item);
	write_items(writer, CHUNK_EVENT_TYPES, &item);
	text_free(&item);
}

void writer_name(struct writer *writer, const struct place *place, u64 since, const char *name)
{
	size_t start = writer->names.length + sizeof(u32);

	name_encode(place, since, name, &writer->names);
	/* At once, since the very next event may have the same place. */
	if (writer->live)
		names_decode(&writer->live->names,
			     &(struct cursor){ (const u8 *)writer->names.data + start,
					       (const u8 *)writer->names.data +
						       writer->names.length,
					       false });
	if (writer->names.length >= METADATA_CHUNK_SIZE)
		write_items(writer, CHUNK_NAMES, &writer->names);
}

void writer_round(struct writer *writer, u64 ticks)
{
	struct round_summary summary = { ticks };

	writer_chunk(writer, CHUNK_ROUND, &summary, sizeof(summary), NULL, 0);
}

void writer_counts(struct writer *writer, const u8 *counts, size_t size)
{
	struct text items = {};

	for (const u8 *end = counts + size; counts < end; counts += size) {
		size_t item = begin_item(&items);

		size = ((const struct fbtrace_counts *)counts)->size;
		text_add_bytes(&items, counts + sizeof(u32), size - sizeof(u32));
		end_item(&items, item);
		if (items.length >= METADATA_CHUNK_SIZE)
			write_items(writer, CHUNK_COUNTS, &items);
	}
	write_items(writer, CHUNK_COUNTS, &items);
	text_free(&items);
}

void writer_begin_rows(struct writer *writer)
{
	writer->snapshots++;
	writer->room_for_rows = 0;
}

/* The least room is left to the descriptions. */
static void pad_for_rows(struct writer *writer, u64 room)
{
	u64 wanted = room < LEAST_ROOM / 4 ? 0 : room / ROOM_PER_BYTE;

	while (writer->bytes < wanted && writer->fd >= 0 && !writer->failed) {
		struct chunk_head *head = writer->stored;
		u32 size = wanted - writer->bytes < CHUNK_MAX_RAW ? wanted - writer->bytes :
								    CHUNK_MAX_RAW;

		head->header = (struct chunk_header){ CHUNK_MAGIC, .type = CHUNK_PADDING,
						      .stored_size = size };
		head->header.checksum = chunk_checksum(head);
		memset((u8 *)writer->stored + sizeof(head->header), 0, size);
		write_bytes(writer, head, sizeof(head->header) + size);
	}
}

/* Returns the room that a reader needs for them. */
static u64 write_rows(struct writer *writer, enum chunk_type type, u32 number, const u8 *rows,
		      size_t size)
{
	struct rows_summary summary = { number };
	u64 room = size;

	while (size) {
		size_t taken = 0;

		for (; taken < size && taken < METADATA_CHUNK_SIZE; room += GATHERED_ROW_SIZE)
			taken += ((const struct fbtrace_row *)(rows + taken))->size;
		writer_chunk(writer, type, &summary, sizeof(summary), rows, taken);
		rows += taken;
		size -= taken;
	}
	return room;
}

void writer_rows(struct writer *writer, const u8 *rows, size_t size)
{
	writer->room_for_rows += write_rows(writer, CHUNK_ROWS, writer->snapshots, rows, size);
	pad_for_rows(writer, writer->room_for_rows);
}

void writer_print(struct writer *writer, u32 number, const u8 *rows, size_t size)
{
	pad_for_rows(writer, write_rows(writer, CHUNK_PRINT, number, rows, size));
}

void writer_end_rows(struct writer *writer)
{
	struct rows_summary summary = { writer->snapshots };

	writer_chunk(writer, CHUNK_ROWS, &summary, sizeof(summary), NULL, 0);
}

void writer_flush(struct writer *writer)
{
	struct text items = {};

	write_items(writer, CHUNK_INFO, &writer->info);
	while (writer->types_written < writer->types->all.count) {
		type_encode(writer->types->all.items[writer->types_written++], &items);
		if (items.length >= METADATA_CHUNK_SIZE)
			write_items(writer, CHUNK_TYPES, &items);
	}
	write_items(writer, CHUNK_TYPES, &items);
	write_items(writer, CHUNK_PROBES, &writer->probes);
	write_items(writer, CHUNK_OUTPUTS, &writer->outputs);
	write_items(writer, CHUNK_NAMES, &writer->names);
	text_free(&items);
}

void writer_clock(struct writer *writer, struct fbtrace_time pair)
{
	writer_chunk(writer, CHUNK_CLOCK, &pair, sizeof(pair), NULL, 0);
}

static void forget_lanes(struct writer *writer)
{
	map_for_each(entry, &writer->lanes)
		free(entry->value);
	map_free(&writer->lanes);
}

int writer_end_file(struct writer *writer)
{
	int result;

	writer_flush(writer);
	writer_chunk(writer, CHUNK_END, NULL, 0, NULL, 0);
	result = writer->failed ? -1 : 0;
	forget_lanes(writer);
	if (writer->keeps) {
		writer->fd = -1;
		writer->failed = false;
	}
	return result;
}

void writer_free(struct writer *writer)
{
	forget_lanes(writer);
	text_free(&writer->kept);
	text_free(&writer->info);
	text_free(&writer->probes);
	text_free(&writer->outputs);
	text_free(&writer->names);
	free(writer->last_values.items);
	free(writer->packing);
	free(writer->stored);
	ZSTD_freeCCtx(writer->zstd);
}

int writer_end(struct writer *writer)
{
	int result = writer_end_file(writer);

	writer_free(writer);
	return result;
}
