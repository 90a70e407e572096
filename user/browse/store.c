// SPDX-License-Identifier: GPL-2.0
#include "browse/store.h"
#include "browse/spool.h"

#define PAGE_BYTES (64U << 10)
#define CACHED_PAGES 128
#define MAX_STRANDS (1U << (63 - STRAND_SHIFT))

struct page {
	u64 first; /* position */
	size_t block;
	u32 size;
	u16 count, failures, least_depth;
};

struct strand {
	VEC(struct page) pages;
	u64 count;
};

struct cached_page {
	const struct page *page;
	u64 last_use;
	struct text bytes;
	VEC(const struct node *) nodes;
};

struct store {
	struct spool *spool;
	size_t nr_blocks;
	bool failed;
	VEC(struct strand) strands;
	struct cached_page cache[CACHED_PAGES], *recent;
	u64 uses;
};

struct store *store_open(void)
{
	struct spool *spool = spool_open();
	struct store *store;

	if (!spool)
		return NULL;
	store = xzalloc(sizeof(*store));
	store->spool = spool;
	return store;
}

void store_close(struct store *store)
{
	for (size_t i = 0; i < CACHED_PAGES; i++) {
		text_free(&store->cache[i].bytes);
		free(store->cache[i].nodes.items);
	}
	vec_for_each(strand, &store->strands)
		free(strand->pages.items);
	free(store->strands.items);
	spool_close(store->spool);
	free(store);
}

static struct strand *strand_of(const struct store *store, u64 position)
{
	return &store->strands.items[position >> STRAND_SHIFT];
}

int store_finish(struct store *store)
{
	if (store->strands.count >= MAX_STRANDS)
		return fail("there are too many tasks to show; choose some with a filter");
	return spool_finish(store->spool);
}

bool store_has_failed(const struct store *store)
{
	return store->failed;
}

void store_begin_strand(struct store *store, struct draft *draft)
{
	*draft = (struct draft){ .next = (u64)store->strands.count << STRAND_SHIFT };
	*vec_add(&store->strands) = (struct strand){};
	store->failed |= store->strands.count >= MAX_STRANDS;
}

static NOINLINE void write_page(struct store *store, struct draft *draft)
{
	struct strand *strand = strand_of(store, draft->next);

	*vec_add(&strand->pages) = (struct page){
		.first = draft->next - draft->count,
		.block = store->nr_blocks++,
		.size = draft->nodes.length,
		.count = draft->count,
		.failures = draft->failures,
		.least_depth = draft->least_depth,
	};
	store->failed |= !spool_add(store->spool, &draft->nodes);
	strand->count += draft->count;
	draft->count = draft->failures = 0;
}

u64 store_commit(struct store *store, struct draft *draft, const struct node *head)
{
	if (!draft->count++ || draft->least_depth > head->depth)
		draft->least_depth = head->depth;
	draft->failures += head->failed;
	draft->next++;
	if (draft->nodes.length >= PAGE_BYTES)
		write_page(store, draft);
	return draft->next - 1;
}

void store_flush(struct store *store, struct draft *draft)
{
	if (draft->count)
		write_page(store, draft);
	text_free(&draft->nodes);
}

static int compare_to_page(const void *key, const void *item)
{
	const struct page *page = item;
	u64 position = *(const u64 *)key;

	return position < page->first ? -1 : position >= page->first + page->count;
}

static const struct page *page_of(const struct store *store, u64 position)
{
	const struct strand *strand = strand_of(store, position);

	return bsearch(&position, strand->pages.items, strand->pages.count, sizeof(struct page),
		       compare_to_page);
}

static void read_page(struct store *store, const struct page *page, struct cached_page *cached)
{
	char *bytes;

	cached->bytes.length = cached->nodes.count = 0;
	bytes = text_extend(&cached->bytes, page->size);
	spool_read(store->spool, page->block, bytes, page->size);
	for (unsigned int i = 0; i < page->count; i++) {
		*vec_add(&cached->nodes) = (const struct node *)bytes;
		bytes += node_size((const struct node *)bytes);
	}
	cached->page = page;
}

static NOINLINE struct cached_page *fetch_page(struct store *store, const struct page *page)
{
	struct cached_page *oldest = store->cache;

	for (struct cached_page *at = store->cache; at < store->cache + CACHED_PAGES; at++) {
		if (at->page == page)
			return at;
		if (at->last_use < oldest->last_use)
			oldest = at;
	}
	read_page(store, page, oldest);
	return oldest;
}

const struct node *store_node(struct store *store, u64 position)
{
	if (!store->recent || compare_to_page(&position, store->recent->page)) {
		store->recent = fetch_page(store, page_of(store, position));
		store->recent->last_use = ++store->uses;
	}
	return store->recent->nodes.items[position - store->recent->page->first];
}

static u64 last_in_strand(const struct store *store, u64 position)
{
	return heading_of(position) + strand_of(store, position)->count - 1;
}

u64 store_last(const struct store *store)
{
	if (!store->strands.count)
		return NOWHERE;
	return last_in_strand(store, (u64)(store->strands.count - 1) << STRAND_SHIFT);
}

u64 store_step(const struct store *store, u64 position, enum direction direction)
{
	if (direction == BACKWARD && position == heading_of(position))
		return position ? last_in_strand(store, position - 1) : NOWHERE;
	if (direction == BACKWARD || position != last_in_strand(store, position))
		return position + direction;
	if (position == store_last(store))
		return NOWHERE;
	return heading_of(position) + (1ULL << STRAND_SHIFT);
}

/* The nearest node past @position that is no deeper than @depth, and that failed if it must. */
static u64 seek(struct store *store, u64 position, enum direction direction, unsigned int depth,
		bool must_fail)
{
	while ((position = store_step(store, position, direction)) != NOWHERE) {
		const struct page *page = page_of(store, position);
		u64 edge = direction == FORWARD ? page->first + page->count - 1 : page->first;

		if (page->least_depth <= depth && page->failures >= must_fail) {
			for (; position != edge + direction; position += direction) {
				const struct node *node = store_node(store, position);

				if (node->depth <= depth && node->failed >= must_fail)
					return position;
			}
		}
		position = edge;
	}
	return NOWHERE;
}

u64 store_next_failure(struct store *store, u64 position, enum direction direction)
{
	return seek(store, position, direction, ~0U, true);
}

u64 store_other_end(struct store *store, u64 position)
{
	const struct node *node = store_node(store, position);

	if (node->kind == NODE_HEADING)
		return last_in_strand(store, position);
	if (node->kind != NODE_OPENING && node->kind != NODE_CLOSING)
		return position;
	return seek(store, position, node->kind == NODE_OPENING ? FORWARD : BACKWARD, node->depth,
		    false);
}

u64 store_parent(struct store *store, u64 position)
{
	unsigned int depth = store_node(store, position)->depth;

	return depth > 1 ? seek(store, position, BACKWARD, depth - 1, false) : heading_of(position);
}

u64 store_count_failures(const struct store *store, u64 heading)
{
	u64 count = 0;

	vec_for_each(page, &strand_of(store, heading)->pages)
		count += page->failures;
	return count;
}

unsigned int store_percent(const struct store *store, u64 position)
{
	u64 before = position - heading_of(position) + 1, all = 0;

	vec_for_each(strand, &store->strands) {
		if (strand == strand_of(store, position))
			before += all;
		all += strand->count;
	}
	return all ? before * 100 / all : 0;
}
