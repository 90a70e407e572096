// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "base/temporary.h"
#include "browse/store.h"

#define PAGE_BYTES (64U << 10)
#define CACHED_PAGES 128
#define MAX_STRANDS (1U << (63 - STRAND_SHIFT))
#define COMPRESSION_LEVEL (-1)

struct page {
	u64 first; /* position */
	off_t offset;
	u32 stored_size, raw_size;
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
	int fd;
	off_t size;
	bool failed;
	VEC(struct strand) strands;
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
	struct text stored;
	struct cached_page cache[CACHED_PAGES], *recent;
	u64 uses;
};

struct store *store_open(void)
{
	int fd = temporary_open();
	struct store *store;

	if (fd < 0) {
		fail("cannot make the index in %s: %s; set TMPDIR to another directory",
		     temporary_directory(), strerror(errno));
		return NULL;
	}
	store = xzalloc(sizeof(*store));
	store->fd = fd;
	store->compressor = ZSTD_createCCtx();
	store->decompressor = ZSTD_createDCtx();
	if (store->compressor && store->decompressor)
		return store;
	fail("out of memory");
	store_close(store);
	return NULL;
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
	ZSTD_freeCCtx(store->compressor);
	ZSTD_freeDCtx(store->decompressor);
	text_free(&store->stored);
	close(store->fd);
	free(store);
}

static struct strand *strand_of(const struct store *store, u64 position)
{
	return &store->strands.items[position >> STRAND_SHIFT];
}

static void give_up(struct store *store, const char *reason)
{
	if (!store->failed)
		fail("cannot write the index in %s: %s; set TMPDIR, or choose less with a filter",
		     temporary_directory(), reason);
	store->failed = true;
}

bool store_has_failed(const struct store *store)
{
	return store->failed;
}

void store_begin_strand(struct store *store, struct draft *draft)
{
	if (store->strands.count == MAX_STRANDS - 1)
		give_up(store, "too many tasks");
	*draft = (struct draft){ .next = (u64)store->strands.count << STRAND_SHIFT };
	*vec_add(&store->strands) = (struct strand){};
}

static void *stored_room(struct store *store, size_t size)
{
	store->stored.length = 0;
	return text_extend(&store->stored, size);
}

static void append(struct store *store, const char *bytes, size_t size)
{
	while (size && !store->failed) {
		ssize_t written = write(store->fd, bytes, size);

		if (written <= 0) {
			give_up(store, strerror(errno));
			return;
		}
		store->size += written;
		bytes += written;
		size -= written;
	}
}

static NOINLINE void write_page(struct store *store, struct draft *draft)
{
	struct strand *strand = strand_of(store, draft->next);
	size_t room = ZSTD_compressBound(draft->nodes.length);
	size_t size = ZSTD_compressCCtx(store->compressor, stored_room(store, room), room,
					draft->nodes.data, draft->nodes.length, COMPRESSION_LEVEL);

	if (ZSTD_isError(size))
		give_up(store, ZSTD_getErrorName(size));
	*vec_add(&strand->pages) = (struct page){
		.first = draft->next - draft->count,
		.offset = store->size,
		.stored_size = size,
		.raw_size = draft->nodes.length,
		.count = draft->count,
		.failures = draft->failures,
		.least_depth = draft->least_depth,
	};
	append(store, store->stored.data, size);
	strand->count += draft->count;
	draft->nodes.length = draft->count = draft->failures = 0;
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
	void *stored = stored_room(store, page->stored_size);
	ssize_t size = pread(store->fd, stored, page->stored_size, page->offset);
	char *bytes;

	cached->bytes.length = cached->nodes.count = 0;
	bytes = text_extend(&cached->bytes, page->raw_size);
	if (size < 0 || ZSTD_decompressDCtx(store->decompressor, bytes, page->raw_size, stored,
					    size) != page->raw_size) {
		fail("cannot read the index in %s: %s", temporary_directory(),
		     size < 0 ? strerror(errno) : "it has changed");
		exit(EXIT_FAILURE);
	}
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
