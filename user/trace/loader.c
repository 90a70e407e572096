// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>

#include "trace/lane.h"
#include "trace/loader.h"

/* Loading ahead takes a second buffer, and a wake-up that a small chunk does not repay. */
#define AHEAD_SIZE (16U << 20)
#define MIN_SIZE_AHEAD (16U << 10)
/* For the windows of all lanes. Up to 128 CPUs, each holds a whole chunk. */
#define WINDOWS_SIZE (64U << 20)

struct loader {
	const struct trace *trace;
	struct unpacker unpacker;
	pthread_t thread;

	pthread_mutex_t lock; /* for the rest, and for each load's @pending */
	pthread_cond_t changed; /* only one of the two threads ever has reason to wait */
	struct load *first, **end;
	bool stopping;
};

bool load_restore_deltas(struct load *load)
{
	u32 records = ((const struct events_summary *)load->head.summary)->records;
	u64 *at = load->words, *end = at + count_words(&load->head);
	const u8 *low = (const u8 *)end, *high = low + records;
	struct lane_state unread = {};

	if (planes_size(records) > load->head.header.raw_size)
		return false;
	for (size_t i = 0; i < records; i++) {
		struct fbtrace_record *record = (void *)at;

		if (at >= end)
			return false;
		record->delta |= high[i] << 8 | low[i];
		at += record_is_rich(record) ? lane_advance(&unread, record, end - at) :
					       FBTRACE_TAG_WORDS(record->tag);
	}
	return true;
}

void load_chunk(const struct trace *trace, struct unpacker *unpacker, struct load *load)
{
	load->has_head = trace_read_head(trace, load->offset, &load->head) &&
			 load->head.header.raw_size <= trace->longest_events;
	if (!load->has_head)
		return;
	load->words = xrealloc(load->words, load->head.header.raw_size, 1);
	load->has_words = trace_unpack(trace, unpacker, load->offset, &load->head, load->words) &&
			  load_restore_deltas(load);
}

static void *serve(void *data)
{
	struct loader *loader = data;

	pthread_mutex_lock(&loader->lock);
	while (!loader->stopping) {
		struct load *load = loader->first;

		if (!load) {
			pthread_cond_wait(&loader->changed, &loader->lock);
			continue;
		}
		loader->first = load->next;
		if (!loader->first)
			loader->end = &loader->first;
		pthread_mutex_unlock(&loader->lock);
		load_chunk(loader->trace, &loader->unpacker, load);
		pthread_mutex_lock(&loader->lock);
		load->pending = false;
		pthread_cond_signal(&loader->changed);
	}
	pthread_mutex_unlock(&loader->lock);
	return NULL;
}

/* Returns NULL if there is no thread to be had. */
static struct loader *loader_start(const struct trace *trace)
{
	struct loader *loader = xzalloc(sizeof(*loader));

	*loader = (struct loader){
		.trace = trace,
		.unpacker.zstd = ZSTD_createDCtx(),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
		.end = &loader->first,
	};
	if (loader->unpacker.zstd && !pthread_create(&loader->thread, NULL, serve, loader))
		return loader;
	unpacker_free(&loader->unpacker);
	free(loader);
	return NULL;
}

static void loader_ask(struct loader *loader, struct load *load)
{
	pthread_mutex_lock(&loader->lock);
	load->pending = true;
	load->next = NULL;
	*loader->end = load;
	loader->end = &load->next;
	pthread_mutex_unlock(&loader->lock);
	pthread_cond_signal(&loader->changed);
}

static void loader_wait(struct loader *loader, const struct load *load)
{
	pthread_mutex_lock(&loader->lock);
	while (load->pending)
		pthread_cond_wait(&loader->changed, &loader->lock);
	pthread_mutex_unlock(&loader->lock);
}

void loader_stop(struct loader *loader)
{
	pthread_mutex_lock(&loader->lock);
	loader->stopping = true;
	pthread_mutex_unlock(&loader->lock);
	pthread_cond_signal(&loader->changed);
	pthread_join(loader->thread, NULL);
	unpacker_free(&loader->unpacker);
	free(loader);
}

void window_fetch(struct window *window, struct trace *trace, size_t index, struct loader **loader)
{
	const struct trace_lane *lane = &trace->lanes.items[index];
	struct load spare;

	if (window->ahead.offset) {
		loader_wait(*loader, &window->ahead);
		spare = window->load;
		window->load = window->ahead;
		window->ahead = spare;
		window->ahead.offset = 0;
	} else {
		window->load.offset = lane->chunks.items[window->next_chunk];
		load_chunk(trace, &trace->unpacker, &window->load);
	}
	if (++window->next_chunk == lane->chunks.count || trace->fd < 0 ||
	    index * trace->longest_events >= AHEAD_SIZE ||
	    window->load.head.header.raw_size < MIN_SIZE_AHEAD)
		return;
	*loader = *loader ?: loader_start(trace);
	if (!*loader)
		return;
	window->ahead.offset = lane->chunks.items[window->next_chunk];
	loader_ask(*loader, &window->ahead);
}

void window_keep(struct window *window, const struct trace *trace, size_t first)
{
	size_t share = WINDOWS_SIZE / sizeof(u64) / trace->lanes.count, length;
	size_t left = count_words(&window->load.head) - first, count = 0;
	u64 *chunk = window->load.words, *words = chunk + first;
	struct lane_state unread = {};

	window->at = window->rest = 0;
	window->count = left;
	if (trace->fd < 0 || window->load.head.header.raw_size <= share * sizeof(u64))
		return;
	while (count < left && count < share) {
		length = lane_advance(&unread, (const void *)&words[count], left - count);
		/* One word of a malformed record shows that it is. */
		if (!length) {
			left = ++count;
			break;
		}
		if (count && count + length > share)
			break;
		count += length;
	}
	window->load.words = memcpy(xrealloc(NULL, count, sizeof(u64)), words, count * sizeof(u64));
	window->count = count;
	window->rest = count < left ? first + count : 0;
	free(chunk);
}

void window_move(struct window *window, struct trace *trace)
{
	struct load *load = &window->load;

	load_chunk(trace, &trace->unpacker, load);
	if (load->has_head && load->has_words && window->rest < count_words(&load->head)) {
		window_keep(window, trace, window->rest);
		return;
	}
	trace_damaged(trace, load->offset, FILE_CHANGED);
	window->rest = 0;
}
