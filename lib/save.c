// SPDX-License-Identifier: GPL-2.0 OR MIT
/* By docs/format.md, with no library: each payload is a zstd frame of one block that is not packed. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fbtrace/probe.h>
#include <fbtrace/ring.h>

#include "lib/save.h"

#define FILE_HEADER \
	"\x89"      \
	"FBT\r\n\x1a\n\3\0\0\0\0\0\0"
#define CHUNK_MAGIC 0x4b4843fb
#define ZSTD_MAGIC 0xfd2fb528
#define ZSTD_SIZE_FOLLOWS 0xa0
#define FRAME_HEAD 12
#define MAX_PAYLOAD (64 << 10)
#define MAX_ITEM 2048
#define MAX_NAME 255
#define USER_LANE FBTRACE_LANES
#define USER_PROVIDER 12
#define CONTEXT_KEY (1U << 31)
#define TID_BITS 22
#define SITES_EACH 3 /* by enum self_kind */

enum chunk_type {
	INFO = 1,
	CLOCK,
	PROBES = 4,
	EVENTS,
	END,
	ROUND = 10
};

struct events_summary {
	uint32_t cpu, lane, sequence, count;
	uint64_t before, after;
	struct fbtrace_task task;
	uint64_t no_planes;
};

struct saver {
	const struct snapshot *snapshot;
	FILE *file;
	uint32_t crcs[256];
	size_t length;
	uint8_t frame[FRAME_HEAD + MAX_PAYLOAD + MAX_ITEM];
};

static void put(struct saver *saver, const void *bytes, size_t size)
{
	memcpy(saver->frame + FRAME_HEAD + saver->length, bytes, size);
	saver->length += size;
}

static void put_number(struct saver *saver, uint64_t number, size_t size)
{
	put(saver, &number, size);
}

static void put_string(struct saver *saver, const char *string)
{
	put(saver, string, strnlen(string, MAX_NAME));
	put_number(saver, 0, 1);
}

static uint32_t hash(uint32_t sum, const void *bytes, size_t size)
{
	for (const uint8_t *at = bytes; size--; at++)
		sum = (sum ^ *at) * 16777619;
	return sum;
}

static void make_crcs(uint32_t *crcs)
{
	for (uint32_t i = 0; i < 256; i++) {
		crcs[i] = i;
		for (int bit = 0; bit < 8; bit++)
			crcs[i] = crcs[i] >> 1 ^ (crcs[i] & 1 ? 0xedb88320 : 0);
	}
}

static void end_chunk(struct saver *saver, enum chunk_type type, const void *summary,
		      uint32_t summary_size)
{
	uint32_t raw = saver->length, stored = raw ? FRAME_HEAD + raw : 0, block = raw << 3 | 1,
		 crc = ~0U;
	uint32_t header[] = { CHUNK_MAGIC, 0, type | summary_size << 16, stored, raw, 0 };
	uint8_t checked[sizeof(header) - 2 * sizeof(*header)];

	memcpy(saver->frame, &(uint32_t){ ZSTD_MAGIC }, 4);
	saver->frame[4] = ZSTD_SIZE_FOLLOWS;
	memcpy(saver->frame + 5, &raw, 4);
	memcpy(saver->frame + 9, &block, 3);
	for (uint32_t i = 0; i < stored; i++)
		crc = crc >> 8 ^ saver->crcs[(crc ^ saver->frame[i]) & 0xff];
	header[5] = ~crc;
	memcpy(checked, header + 2, sizeof(checked));
	header[1] = hash(hash(2166136261, checked, sizeof(checked)), summary, summary_size);
	fwrite(header, sizeof(header), 1, saver->file);
	fwrite(summary, summary_size, 1, saver->file);
	fwrite(saver->frame, stored, 1, saver->file);
	saver->length = 0;
}

static size_t begin_item(struct saver *saver)
{
	put_number(saver, 0, sizeof(uint32_t));
	return saver->length;
}

static void end_item(struct saver *saver, size_t start)
{
	memcpy(saver->frame + FRAME_HEAD + start - sizeof(uint32_t),
	       &(uint32_t){ saver->length - start }, sizeof(uint32_t));
}

static void put_info(struct saver *saver, const char *key, const char *value)
{
	size_t item = begin_item(saver);

	put_string(saver, key);
	put_string(saver, value);
	end_item(saver, item);
}

static uint32_t site_of(size_t function, enum self_kind kind)
{
	return FBTRACE_FIRST_SITE + SITES_EACH * function + kind;
}

static void put_site(struct saver *saver, enum fbtrace_site_kind kind)
{
	put_number(saver, 0, sizeof(int32_t));
	put_number(saver, kind, 1);
	put_number(saver, FBTRACE_ENGINE_JUMP, 1);
}

static void put_probe(struct saver *saver, size_t index, bool is_return)
{
	uintptr_t addr = saver->snapshot->functions[index];
	const struct self_file *file = fbtrace_file_at(saver->snapshot->files, addr);
	const struct self_symbol *symbol = fbtrace_symbol_at(file, addr);
	size_t item = begin_item(saver);
	char unnamed[32];

	addr -= file ? file->bias : 0;
	snprintf(unnamed, sizeof(unnamed), "sub_%lx", addr);
	put_string(saver, file ? file->name : "?");
	put_string(saver, symbol ? symbol->name : unnamed);
	put_number(saver, addr, sizeof(uint64_t));
	put_number(saver, 0, 7); /* no number, no flags and no type */
	put_number(saver, USER_PROVIDER << 4 | is_return, 1);
	put_string(saver, ""); /* the reader demangles it */
	put_number(saver, file && file->is_executable, 1);
	put_number(saver, 0, sizeof(uint32_t));
	put_number(saver, site_of(index, is_return ? SELF_RETURN : SELF_ENTRY), sizeof(uint32_t));
	put_number(saver, 1 + is_return, sizeof(uint16_t));
	put_site(saver, is_return ? FBTRACE_SITE_RETURN : FBTRACE_SITE_PLAIN);
	if (is_return)
		put_site(saver, FBTRACE_SITE_TAIL_INDIRECT);
	end_item(saver, item);
}

static void write_probes(struct saver *saver)
{
	for (size_t i = 0; i < saver->snapshot->nr_functions; i++) {
		put_probe(saver, i, false);
		put_probe(saver, i, true);
		if (saver->length >= MAX_PAYLOAD || i + 1 == saver->snapshot->nr_functions)
			end_chunk(saver, PROBES, "", 0);
	}
}

static void put_record(struct saver *saver, uint32_t id, uint32_t delta, const void *data,
		       size_t size)
{
	put_number(saver, FBTRACE_TAG(id, 1 + size / sizeof(uint64_t)), sizeof(uint32_t));
	put_number(saver, delta, sizeof(delta));
	put(saver, data, size);
}

static void put_event(struct saver *saver, const struct saved_event *event,
		      const struct saved_event *last)
{
	size_t function = fbtrace_snapshot_index(saver->snapshot, event->function);
	struct fbtrace_task task = { event->ring->tid, 0, event->ring->pid, event->ring->tid };
	uint64_t delta = last ? event->ticks - last->ticks : ~0ULL;

	if (delta >> 32) {
		put_record(saver, FBTRACE_REC_TIME, 0, &event->ticks, sizeof(event->ticks));
		delta = 0;
	}
	memcpy(task.comm, event->ring->name, sizeof(task.comm));
	if (event->context)
		task.key |= CONTEXT_KEY | event->context << TID_BITS;
	if (!last || last->ring != event->ring || last->context != event->context)
		put_record(saver, FBTRACE_REC_TASK, 0, &task, sizeof(task));
	if (event->kind == SELF_UNWOUND)
		put_record(saver, FBTRACE_REC_UNWOUND, delta,
			   &(uint64_t){ site_of(function, SELF_ENTRY) }, sizeof(uint64_t));
	else
		put_record(saver, site_of(function, event->kind), delta, &event->value,
			   event->kind == SELF_TAIL ? 0 : sizeof(event->value));
}

static void write_events(struct saver *saver)
{
	const struct saved_event *event = saver->snapshot->events,
				 *end = event + saver->snapshot->count;
	struct events_summary summary = { event->cpu, USER_LANE };

	for (; event < end; event++) {
		if (!saver->length)
			summary.before = event->ticks;
		put_event(saver, event, saver->length ? event - 1 : NULL);
		summary.count += event->kind != SELF_UNWOUND;
		summary.after = event->ticks;
		if (event + 1 < end && event[1].cpu == event->cpu && saver->length < MAX_PAYLOAD)
			continue;
		end_chunk(saver, EVENTS, &summary, sizeof(summary));
		if (event + 1 < end)
			summary = (struct events_summary){ event[1].cpu, USER_LANE,
							   event[1].cpu == event->cpu ?
								   summary.sequence + 1 :
								   0 };
	}
}

static int write_trace(const struct snapshot *snapshot, FILE *file)
{
	struct saver *saver = calloc(1, sizeof(*saver));

	if (!saver)
		return -ENOMEM;
	saver->snapshot = snapshot;
	saver->file = file;
	make_crcs(saver->crcs);
	fwrite(FILE_HEADER, sizeof(FILE_HEADER), 1, file);
	put_info(saver, "command", program_invocation_name);
	put_info(saver, "clock", "tsc");
	put_info(saver, "snapshot", "fbtrace_self_save()");
	end_chunk(saver, INFO, "", 0);
	end_chunk(saver, CLOCK, &snapshot->start, sizeof(snapshot->start));
	end_chunk(saver, CLOCK, &snapshot->end, sizeof(snapshot->end));
	write_probes(saver);
	write_events(saver);
	end_chunk(saver, ROUND, &snapshot->end.ticks, sizeof(snapshot->end.ticks));
	end_chunk(saver, END, "", 0);
	free(saver);
	return fflush(file) || ferror(file) ? -(errno ?: EIO) : 0;
}

int fbtrace_snapshot_write(const struct snapshot *snapshot, const char *path)
{
	struct stat status;
	char *draft;
	FILE *file;
	int result, fd;

	/* The rename would replace a device or a link. */
	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		return -EINVAL;
	if (asprintf(&draft, "%s.XXXXXX", path) < 0)
		return -ENOMEM;
	fd = mkostemp(draft, O_CLOEXEC);
	file = fd < 0 ? NULL : fdopen(fd, "w");
	result = file ? write_trace(snapshot, file) : -errno;
	if (fd >= 0 && ((file ? fclose(file) : close(fd)) || result || rename(draft, path))) {
		result = result ?: -errno;
		unlink(draft);
	}
	free(draft);
	return result;
}
