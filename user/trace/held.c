// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "base/temporary.h"
#include "trace/held.h"

#define WINDOW_SIZE (128U << 10) /* more than any entry */
/* The temporary file may be this many times the trace's room. */
#define SPILL_PER_ROOM 16

size_t held_run_size = 16U << 20;

struct held_entry {
	u64 time;
	u64 order;
	const struct site *site;
	struct fbtrace_task task;
	u16 lane;
	u16 is_whole;
	u32 words;
	u64 fields[]; /* what its actions put out, the frame, and what follows that */
};

struct run {
	struct text window;
	size_t at; /* in the window */
	off_t next, end; /* of what is still in the file */
};

struct held {
	struct trace *trace;
	struct text unsorted;
	u64 count;
	VEC(struct run) runs;
	int fd;
	off_t spilled;
};

static size_t size_of(const struct held_entry *entry)
{
	return sizeof(*entry) + entry->words * sizeof(u64);
}

/* Of two calls that began together, the outer one returned later. */
static int by_time(const void *a, const void *b)
{
	const struct held_entry *x = *(const struct held_entry *const *)a;
	const struct held_entry *y = *(const struct held_entry *const *)b;

	if (x->time != y->time)
		return x->time < y->time ? -1 : 1;
	return x->order > y->order ? -1 : 1;
}

static struct text sort_run(struct text *unsorted)
{
	VEC(const struct held_entry *) entries = {};
	struct text sorted = {};

	for (size_t at = 0; at < unsorted->length; at += size_of(entries.items[entries.count - 1]))
		*vec_add(&entries) = (const void *)(unsorted->data + at);
	vec_sort(&entries, by_time);
	vec_for_each(entry, &entries)
		text_add_bytes(&sorted, *entry, size_of(*entry));
	free(entries.items);
	unsorted->length = 0;
	return sorted;
}

static bool give_up(struct held *held, int error)
{
	if (!held->trace->failed)
		fail("cannot sort the slow calls of %s in %s ($TMPDIR): %s", held->trace->name,
		     temporary_directory(), strerror(error));
	held->trace->failed = true;
	return false;
}

static bool spill(struct held *held)
{
	struct text sorted = sort_run(&held->unsorted);
	off_t end = held->spilled + (off_t)sorted.length;
	bool written;

	held->fd = held->fd < 0 ? temporary_open() : held->fd;
	errno = held->fd < 0 ? errno : ENOSPC;
	written = held->fd >= 0 &&
		  write(held->fd, sorted.data, sorted.length) == (ssize_t)sorted.length;
	if (!written)
		give_up(held, errno);
	*vec_add(&held->runs) = (struct run){ .next = held->spilled, .end = end };
	held->spilled = end;
	text_free(&sorted);
	if ((size_t)end / SPILL_PER_ROOM <= trace_room(held->trace))
		return written;
	held->trace->outgrown = OUTGROWN_HELD;
	return false;
}

struct held *held_begin(struct trace *trace)
{
	struct held *held = xzalloc(sizeof(*held));

	held->trace = trace;
	held->fd = -1;
	return held;
}

bool held_add(struct held *held, const struct event *event)
{
	const struct fbtrace_field *frame;
	struct held_entry entry;
	size_t before, after;

	if ((event->kind != EVENT_RETURN && event->kind != EVENT_OPEN) || !event->entry_time ||
	    !event->site->function->entry || event->site->function->points == FBTRACE_BOTH_POINTS)
		return true;
	frame = fields_find(event->fields, FBTRACE_FIELD_FRAME);
	before = held_entry_words(event->fields, frame);
	after = event->fields.end - (const u64 *)frame;
	entry = (struct held_entry){
		.time = event->entry_time,
		.order = held->count++,
		.site = event->site->function->entry,
		.task = *event->task,
		.lane = event->lane,
		.is_whole = frame->flags & FBTRACE_FIELD_WHOLE_CALL,
		.words = before + after,
	};
	text_add_bytes(&held->unsorted, &entry, sizeof(entry));
	text_add_bytes(&held->unsorted, event->fields.at, before * sizeof(u64));
	text_add_bytes(&held->unsorted, frame, after * sizeof(u64));
	return held->unsorted.length < held_run_size || spill(held);
}

void held_finish(struct held *held)
{
	*vec_add(&held->runs) = (struct run){ .window = sort_run(&held->unsorted) };
	text_free(&held->unsorted);
}

/* Returns NULL unless the window has all of it. */
static const struct held_entry *first_of(const struct run *run)
{
	size_t left = run->window.length - run->at;
	const struct held_entry *entry;

	if (left < sizeof(*entry))
		return NULL;
	entry = (const void *)(run->window.data + run->at);
	return size_of(entry) <= left ? entry : NULL;
}

static void move_window(struct held *held, struct run *run)
{
	size_t size;

	run->next -= (off_t)(run->window.length - run->at);
	size = run->end - run->next < WINDOW_SIZE ? (size_t)(run->end - run->next) : WINDOW_SIZE;
	run->window.length = run->at = 0;
	errno = EIO;
	if (pread(held->fd, text_extend(&run->window, size), size, run->next) == (ssize_t)size) {
		run->next += (off_t)size;
		return;
	}
	give_up(held, errno);
	run->window.length = run->next = run->end = 0;
}

static const struct held_entry *take_earliest(struct held *held)
{
	const struct held_entry *earliest = NULL;
	struct run *from = NULL;

	vec_for_each(run, &held->runs) {
		const struct held_entry *entry;

		if (!first_of(run) && run->next < run->end)
			move_window(held, run);
		entry = first_of(run);
		if (entry && (!earliest || by_time(&entry, &earliest) < 0)) {
			earliest = entry;
			from = run;
		}
	}
	if (from)
		from->at += size_of(earliest);
	return earliest;
}

bool held_next(struct held *held, struct event *event, u64 *ticks)
{
	const struct held_entry *entry = take_earliest(held);
	const struct fbtrace_field *field;
	struct fields fields;

	if (!entry)
		return false;
	fields = (struct fields){ entry->fields, entry->fields + entry->words };
	field = fields_find(fields, FBTRACE_FIELD_FRAME);
	*ticks = entry->time;
	*event = (struct event){
		.kind = entry->is_whole ? EVENT_ENTRY : EVENT_UNSEEN_ENTRY,
		.lane = entry->lane,
		.task = &entry->task,
		.site = entry->site,
		.names = event->names,
		.fields = fields,
		.whole = entry->is_whole,
	};
	if (field && field->size >= sizeof(struct fbtrace_frame)) {
		const struct fbtrace_frame *frame = (const void *)field->data;

		event->cpu = frame->cpu % TRACE_MAX_CPUS;
		event->values = frame->args;
		event->nr_values = (field->size - sizeof(*frame)) / sizeof(u64);
	}
	event_find_counters(event, fields);
	return true;
}

void held_free(struct held *held)
{
	if (!held)
		return;
	vec_for_each(run, &held->runs)
		text_free(&run->window);
	if (held->fd >= 0)
		close(held->fd);
	free(held->runs.items);
	text_free(&held->unsorted);
	free(held);
}
