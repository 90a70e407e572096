// SPDX-License-Identifier: GPL-2.0
#include "drain/blocks.h"

#define TIME_BITS 48
/* A record is none if it is this many ticks older than its thread, or newer than our look at it. */
#define MAX_SKEW (1LL << 30)

struct block_reader {
	u64 time; /* of the next record */
	const u64 *at, *end;
	struct user_thread *thread;
	u32 index, cpu, order;
	bool is_last; /* nothing will be added past the end */
	bool is_damaged, is_released;
};

static const u64 *start_of(const struct blocks *blocks, u32 index)
{
	return blocks->threads->arena->image->blocks + (u64)index * AGENT_BLOCK_WORDS;
}

static void give_up(struct blocks *blocks, struct block_reader *reader)
{
	blocks->nr_damaged++;
	reader->is_damaged = true;
	reader->at = reader->end;
	if (reader->thread->process)
		pairing_take_loss(blocks->threads->pairing, &reader->thread->strand,
				  reader->thread->strand.speaker.cpu,
				  (struct fbtrace_gap){ 0, reader->thread->born, blocks->now });
}

/* Returns false at the end. */
static ALWAYS_INLINE bool peek(struct blocks *blocks, struct block_reader *reader)
{
	const struct agent_record *record = (const void *)reader->at;
	s64 lead;

	if (reader->at == reader->end)
		return false;
	lead = (s64)((((u64)record->time_high << 32 | record->time_low) - blocks->now)
		     << (64 - TIME_BITS)) >>
	       (64 - TIME_BITS);
	reader->time = blocks->now + lead;
	if (reader->end - reader->at >= (ptrdiff_t)AGENT_RECORD_WORDS &&
	    reader->time < blocks->seen_at + MAX_SKEW &&
	    reader->time + MAX_SKEW > reader->thread->born)
		return true;
	give_up(blocks, reader);
	return false;
}

static void add_new(struct blocks *blocks)
{
	const struct arena *arena = blocks->threads->arena;

	for (u32 word = 0; word * 64 < arena->image->nr_blocks; word++) {
		for (u64 taken = ~READ_ONCE(arena->shared->free_blocks[word]); taken;
		     taken &= taken - 1) {
			u32 index = word * 64 + __builtin_ctzll(taken), serial;
			const struct agent_block *block = &arena->shared->blocks[index];
			struct block_reader *reader;
			struct user_thread *thread;

			serial = index < arena->image->nr_blocks && !blocks->by_index[index] ?
					 smp_load_acquire(&block->serial) :
					 0;
			thread = serial ? blocks->threads
						  ->by_slot[READ_ONCE(block->slot) % AGENT_SLOTS] :
					  NULL;
			if (!thread || thread->serial != serial)
				continue;
			reader = xzalloc(sizeof(*reader));
			*reader = (struct block_reader){ 0,
							 start_of(blocks, index),
							 start_of(blocks, index),
							 thread,
							 index,
							 block->cpu % TRACE_MAX_CPUS,
							 block->order };
			*vec_add(&blocks->all) = blocks->by_index[index] = reader;
			thread->nr_blocks++;
		}
	}
}

static void note_head(struct blocks *blocks, struct block_reader *reader)
{
	const struct agent_block *block = &blocks->threads->arena->shared->blocks[reader->index];
	const u64 *head;

	reader->is_last = smp_load_acquire(&block->is_full) || reader->thread->has_gone;
	head = smp_load_acquire(&block->head);
	if (reader->is_damaged)
		return;
	if ((u64)head % sizeof(u64) || head < reader->end ||
	    head > start_of(blocks, reader->index + 1))
		give_up(blocks, reader);
	else
		reader->end = head;
}

bool blocks_look(struct blocks *blocks, u64 now)
{
	bool any = false;

	if (!blocks->by_index) {
		blocks->by_index = xzalloc(blocks->threads->arena->image->nr_blocks *
					   sizeof(struct block_reader *));
		blocks->scratch = xzalloc((AGENT_BLOCK_WORDS + MAX_RICH_WORDS) * sizeof(u64));
	}
	blocks->now = now;
	add_new(blocks);
	vec_for_each(reader, &blocks->all) {
		note_head(blocks, *reader);
		any |= (*reader)->at != (*reader)->end || (*reader)->is_last;
	}
	blocks->seen_at = __rdtscp(&(unsigned int){ 0 });
	return any;
}

static bool is_site(const struct blocks *blocks, u32 id)
{
	return id >= FBTRACE_FIRST_SITE && id < blocks->nr_sites;
}

/* Fields are copied before they are checked, as the process can still change them. */
static bool take_rich(struct blocks *blocks, struct block_reader *reader, struct raw_event *event)
{
	struct pairing *pairing = blocks->threads->pairing;
	u64 header = READ_ONCE(event->values[0]), *unwound = blocks->scratch + AGENT_BLOCK_WORDS;
	u32 words = header >> 32, nr_values = FBTRACE_TAG_WORDS((u32)header) - 1;
	u32 pid = reader->thread->strand.speaker.task.pid;
	long field_words;

	if (words > reader->end - reader->at || nr_values > words ||
	    nr_values > FBTRACE_MAX_ARG_WORDS + 1)
		return false;
	memcpy(blocks->scratch, reader->at, words * sizeof(u64));
	reader->at += words;
	if (event->id == AGENT_REC_UPDATE)
		return places_take_update(&pairing->places, pid, event->time, blocks->scratch,
					  words);
	field_words = places_take_fields(&pairing->places, pid, event->time,
					 blocks->scratch + nr_values, words - nr_values, unwound);
	*event = (struct raw_event){ event->time,     event->sp,
				     event->cpu,      FBTRACE_TAG_ID((u32)header),
				     blocks->scratch, nr_values,
				     unwound,	      field_words };
	if (field_words < 0 || !is_site(blocks, event->id))
		return false;
	pairing_take_event(pairing, &reader->thread->strand, event);
	return true;
}

static NOINLINE bool take_other(struct blocks *blocks, struct block_reader *reader,
				struct raw_event *event)
{
	static const u8 sizes[] = {
		[AGENT_REC_CPU] = 1,
		[AGENT_REC_LOST] = WORDS_OF(struct fbtrace_gap),
		[AGENT_REC_RICH] = 1,
		[AGENT_REC_UPDATE] = 1,
		[AGENT_REC_SIGNAL_STACK] = WORDS_OF(struct agent_span),
		[AGENT_REC_SWAP_CONTEXT] = 2,
		[AGENT_REC_SET_CONTEXT] = 2,
		[AGENT_REC_TARGET] = WORDS_OF(struct agent_new_target),
	};
	struct pairing *pairing = blocks->threads->pairing;
	struct strand *strand = &reader->thread->strand;
	u32 chained = event->id ^ FBTRACE_TAG_ID(AGENT_CHAINS);

	if (is_site(blocks, chained) && !event->nr_values) {
		event->id = chained;
		pairing_take_chain(pairing, strand, event);
		return true;
	}
	if (!event->id || event->id >= ARRAY_SIZE(sizes) || event->nr_values != sizes[event->id])
		return false;
	if (event->id == AGENT_REC_RICH || event->id == AGENT_REC_UPDATE)
		return take_rich(blocks, reader, event);
	if (event->id == AGENT_REC_TARGET)
		return counts_take_target(&blocks->threads->counts, reader->thread->index,
					  strand->speaker.task.pid, event->time,
					  *(const struct agent_new_target *)event->values);
	if (event->id == AGENT_REC_CPU)
		reader->cpu = event->values[0] % TRACE_MAX_CPUS;
	else if (event->id == AGENT_REC_LOST)
		thread_take_loss(blocks->threads, reader->thread, event->cpu,
				 *(const struct fbtrace_gap *)event->values, reader->time);
	else if (event->id == AGENT_REC_LANDING)
		pairing_take_landing(pairing, strand, event);
	else if (event->id == AGENT_REC_SIGNAL_STACK)
		memcpy(&strand->signal_stack, event->values, sizeof(strand->signal_stack));
	else
		pairing_take_switch(pairing, strand, event, event->id == AGENT_REC_SWAP_CONTEXT);
	return true;
}

/* Takes at least one record. Returns false at the end. */
static bool take_records(struct blocks *blocks, struct block_reader *reader, u64 until)
{
	struct pairing *pairing = blocks->threads->pairing;

	reader->thread->has_spoken = true;
	do {
		const struct agent_record *record = (const void *)reader->at;
		u32 tag = READ_ONCE(record->tag), words = FBTRACE_TAG_WORDS(tag);
		struct raw_event event = { pairing_time(pairing, reader->time),
					   (u64)record->sp_high << 32 | record->sp_low,
					   reader->cpu,
					   FBTRACE_TAG_ID(tag),
					   record->data,
					   words - AGENT_RECORD_WORDS };

		if (event.nr_values > FBTRACE_MAX_ARG_WORDS + 1 ||
		    words > reader->end - reader->at) {
			give_up(blocks, reader);
			return false;
		}
		reader->at += words;
		if (is_site(blocks, event.id))
			pairing_take_event(pairing, &reader->thread->strand, &event);
		else if (!take_other(blocks, reader, &event))
			give_up(blocks, reader);
		if (!peek(blocks, reader))
			return false;
	} while (reader->time < until);
	return true;
}

static void release_if_done(struct blocks *blocks, struct block_reader *reader)
{
	struct agent_shared *shared = blocks->threads->arena->shared;

	if (reader->is_released || !reader->is_last ||
	    (reader->at != reader->end && (reader->thread->process || !reader->thread->has_gone)))
		return;
	reader->is_released = true;
	reader->thread->nr_blocks--;
	blocks->by_index[reader->index] = NULL;
	shared->blocks[reader->index] = (struct agent_block){};
	agent_set_bit(shared->free_blocks, reader->index);
}

static bool comes_first(const struct block_reader *a, const struct block_reader *b)
{
	return a->time != b->time ? a->time < b->time : (s32)(a->order - b->order) < 0;
}

static void sift_down(struct blocks *blocks, size_t at)
{
	struct block_reader **heap = blocks->heap.items, *reader = heap[at];

	for (size_t child; (child = 2 * at + 1) < blocks->heap.count; at = child) {
		child += child + 1 < blocks->heap.count &&
			 comes_first(heap[child + 1], heap[child]);
		if (!comes_first(heap[child], reader))
			break;
		heap[at] = heap[child];
	}
	heap[at] = reader;
}

void blocks_read(struct blocks *blocks, u64 until)
{
	struct block_reader **heap;

	blocks->heap.count = 0;
	vec_for_each(reader, &blocks->all) {
		if ((*reader)->thread->process && peek(blocks, *reader))
			*vec_add(&blocks->heap) = *reader;
	}
	for (size_t i = blocks->heap.count / 2; i--;)
		sift_down(blocks, i);
	for (heap = blocks->heap.items; blocks->heap.count && heap[0]->time <= until;) {
		u64 turn_ends = until;

		for (size_t i = 1; i < 3 && i < blocks->heap.count; i++)
			turn_ends = heap[i]->time < turn_ends ? heap[i]->time : turn_ends;
		if (!take_records(blocks, heap[0], turn_ends)) {
			release_if_done(blocks, heap[0]);
			heap[0] = heap[--blocks->heap.count];
		}
		sift_down(blocks, 0);
	}
}

void blocks_check_rest(struct blocks *blocks)
{
	vec_for_each(reader, &blocks->all) {
		if (peek(blocks, *reader) && (*reader)->time > blocks->seen_at)
			give_up(blocks, *reader);
	}
}

void blocks_release(struct blocks *blocks)
{
	size_t kept = 0;

	vec_for_each(reader, &blocks->all) {
		release_if_done(blocks, *reader);
		if ((*reader)->is_released)
			free(*reader);
		else
			blocks->all.items[kept++] = *reader;
	}
	blocks->all.count = kept;
}

bool blocks_run_short(const struct blocks *blocks)
{
	size_t full = 0;

	vec_for_each(reader, &blocks->all)
		full += (*reader)->end - (*reader)->at > AGENT_BLOCK_WORDS / 2;
	return full > blocks->threads->arena->image->nr_blocks / 2;
}

void blocks_free(struct blocks *blocks)
{
	vec_free_all(&blocks->all);
	free(blocks->heap.items);
	free(blocks->by_index);
	free(blocks->scratch);
}
