// SPDX-License-Identifier: GPL-2.0
#include "source/open_calls.h"

static void append(void *calls, const u8 *items, size_t size)
{
	text_add_bytes(calls, items, size);
}

int open_calls_read(struct device *device, struct text *calls)
{
	return device_open_calls(device, append, calls);
}

static struct fields fields_of(const struct fbtrace_open_call *call)
{
	return (struct fields){ call->fields, (const u64 *)((const u8 *)call + call->size) };
}

static const struct fbtrace_frame *frame_of(const struct fbtrace_open_call *call)
{
	return (const void *)fields_find(fields_of(call), FBTRACE_FIELD_FRAME)->data;
}

/* By task, and then as they would return. */
static int innermost_first(const void *a, const void *b)
{
	const struct fbtrace_open_call *x = *(const struct fbtrace_open_call *const *)a;
	const struct fbtrace_open_call *y = *(const struct fbtrace_open_call *const *)b;

	if (x->task.key != y->task.key)
		return x->task.key < y->task.key ? -1 : 1;
	return (frame_of(x)->time < frame_of(y)->time) - (frame_of(x)->time > frame_of(y)->time);
}

static void put_record(struct text *words, enum fbtrace_record_id id, const void *data, size_t size)
{
	put_number(words, FBTRACE_TAG(id, 1 + size / sizeof(u64)), sizeof(u64));
	text_add_bytes(words, data, size);
}

static void put_call(struct text *words, const struct fbtrace_open_call *call, u64 time)
{
	struct fbtrace_rich rich = { FBTRACE_TAG(call->site, 1),
				     fields_of(call).end - call->fields };

	put_record(words, FBTRACE_REC_TIME, &time, sizeof(time));
	put_record(words, FBTRACE_REC_TASK, &call->task, sizeof(call->task));
	put_record(words, FBTRACE_REC_OPEN, &rich, sizeof(rich));
	text_add_bytes(words, call->fields, rich.words * sizeof(u64));
}

void open_calls_write(const struct text *calls, struct writer *writer)
{
	VEC(const struct fbtrace_open_call *) sorted = {};
	struct map lanes = {};
	u64 time = ~0ULL;
	u32 cpu = 0;

	for (size_t at = 0; at < calls->length; at += sorted.items[sorted.count - 1]->size)
		*vec_add(&sorted) = (const void *)(calls->data + at);
	if (sorted.count)
		qsort(sorted.items, sorted.count, sizeof(void *), innermost_first);
	vec_for_each(call, &sorted)
		time = (*call)->time < time ? (*call)->time : time;

	/* All of a task's go into one lane, where they keep their order. */
	vec_for_each(call, &sorted) {
		bool in_nmi = (*call)->task.context == FBTRACE_CONTEXT_NMI;
		struct text *words;
		u64 lane;

		if (call == sorted.items || !(*call)->task.key ||
		    call[-1]->task.key != (*call)->task.key)
			cpu = frame_of(*call)->cpu;
		lane = (u64)cpu * FBTRACE_LANES + in_nmi;
		words = map_get(&lanes, lane) ?: xzalloc(sizeof(*words));
		map_set(&lanes, lane, words);
		put_call(words, *call, time);
	}
	map_for_each(entry, &lanes) {
		struct text *words = entry->value;

		writer_all_records(writer, entry->key / FBTRACE_LANES, entry->key % FBTRACE_LANES,
				   (const u64 *)words->data, words->length / sizeof(u64));
		text_free(words);
		free(words);
	}
	map_free(&lanes);
	free(sorted.items);
}
