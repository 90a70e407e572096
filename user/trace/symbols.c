// SPDX-License-Identifier: GPL-2.0
#include "trace/symbols.h"
#include "trace/probe.h"

#define BUCKETS (1U << 16)
#define BLOCK_SIZE (64U << 10)

struct object *symbols_object(const struct symbols *symbols, const char *name)
{
	vec_for_each(object, &symbols->objects) {
		if (!(*object)->is_replaced && !strcmp((*object)->name, name))
			return *object;
	}
	return NULL;
}

struct object *symbols_add_object(struct symbols *symbols, const char *name, bool loaded)
{
	struct object *object = xzalloc(sizeof(*object)), *old = symbols_object(symbols, name);

	if (old)
		old->is_replaced = true;
	object->name = xstrdup(name);
	object->loaded = loaded;
	*vec_add(&symbols->objects) = object;
	return object;
}

static u32 hash_plain_name(const char *name)
{
	u64 hash = 0;

	while (*name && *name != '.')
		hash = (hash + (u8)*name++) * 0x9e3779b97f4a7c15ULL;
	return hash >> 32;
}

static bool same_plain_name(const char *a, const char *b)
{
	return plain_length(a) == plain_length(b) && !memcmp(a, b, plain_length(a));
}

/* Returns the link to the first symbol of that plain name, or else the end of its bucket. */
static struct symbol **find_link(const struct symbols *symbols, const char *name, u32 hash)
{
	struct symbol **link = &symbols->buckets[hash % BUCKETS];

	while (*link && ((*link)->hash != hash || !same_plain_name((*link)->name, name)))
		link = &(*link)->next_in_bucket;
	return link;
}

static void link_namesakes(struct symbols *symbols, struct symbol *symbol)
{
	struct symbol **link = find_link(symbols, symbol->name, symbol->hash), *other = *link;

	if (!other) {
		*link = symbol;
		return;
	}
	for (;; other = other->namesake) {
		if (other->object == symbol->object && !strcmp(other->name, symbol->name)) {
			other->nth = other->nth ?: 1;
			symbol->nth = other->nth + 1;
		}
		if (!other->namesake)
			break;
	}
	other->namesake = symbol;
}

static void link_aliases(struct symbol *symbol)
{
	struct object *object = symbol->object;
	const struct symbol *previous =
		object->symbols.count ? object->symbols.items[object->symbols.count - 1] : NULL;
	struct symbol *first;

	/* The kernel's own symbols are in order, which saves hashing most of them. */
	if (!strcmp(object->name, KERNEL_NAME)) {
		first = previous && previous->addr == symbol->addr ? previous->first_alias : NULL;
	} else {
		first = map_get(&object->by_addr, symbol->addr);
		if (!first)
			map_set(&object->by_addr, symbol->addr, symbol);
	}

	symbol->first_alias = first ?: symbol;
	if (first) {
		symbol->next_alias = first->next_alias;
		first->next_alias = symbol;
	}
}

static struct symbol *allocate(struct symbols *symbols, size_t name_size)
{
	size_t size = (sizeof(struct symbol) + name_size + sizeof(u64) - 1) & -sizeof(u64);

	if (symbols->room < size) {
		symbols->room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
		*vec_add(&symbols->blocks) = xzalloc(symbols->room);
	}
	symbols->room -= size;
	return (void *)(symbols->blocks.items[symbols->blocks.count - 1] + symbols->room);
}

struct symbol *symbols_add(struct symbols *symbols, struct object *object, const char *name,
			   u64 addr, bool waiting)
{
	size_t size = strlen(name) + 1;
	struct symbol *symbol = allocate(symbols, size);

	symbols->buckets = symbols->buckets ?: xzalloc(BUCKETS * sizeof(struct symbol *));
	memcpy(symbol->name, name, size);
	symbol->hash = hash_plain_name(name);
	symbol->object = object;
	symbol->addr = addr;
	symbol->order = symbols->count++;
	symbol->waiting = waiting;
	link_namesakes(symbols, symbol);
	link_aliases(symbol);
	*vec_add(&object->symbols) = symbol;
	return symbol;
}

void symbols_free(struct symbols *symbols)
{
	vec_for_each(entry, &symbols->objects) {
		struct object *object = *entry;

		free(object->symbols.items);
		map_free(&object->by_addr);
		free(object->name);
		free(object);
	}
	free(symbols->objects.items);
	vec_for_each(block, &symbols->blocks)
		free(*block);
	free(symbols->blocks.items);
	free(symbols->buckets);
}

struct symbol *symbols_named(const struct symbols *symbols, const char *name)
{
	return symbols->buckets ? *find_link(symbols, name, hash_plain_name(name)) : NULL;
}

/* An @nth of 0 finds the first. */
struct symbol *symbols_find(const struct symbols *symbols, const struct object *object,
			    const char *name, unsigned int nth)
{
	for (struct symbol *symbol = symbols_named(symbols, name); symbol;
	     symbol = symbol->namesake) {
		if (symbol->object == object && !strcmp(symbol->name, name) &&
		    (!nth || symbol->nth == nth))
			return symbol;
	}
	return NULL;
}

bool symbol_is_cold(const struct symbol *symbol)
{
	const char *suffix = strstr(symbol->name, ".cold");

	return suffix && (!suffix[5] || suffix[5] == '.');
}

/* Of a function's names, the higher this is, the more it tells a reader. */
int symbol_rank(const struct symbol *symbol)
{
	const char *name = symbol->name;

	if (!strcmp(name, "init_module") || !strcmp(name, "cleanup_module"))
		return 0;
	/* The linker's marks at the start of a section. */
	if (*name == '_' &&
	    (strstr(name, "text_start") || strstr(name, "text_end") || !strcmp(name, "_stext")))
		return 0;
	return strncmp(name, "__x64_", strlen("__x64_")) ? 1 : 2;
}

const struct symbol *symbol_best_alias(const struct symbol *symbol)
{
	const struct symbol *best = symbol->first_alias;

	for (symbol = best->next_alias; symbol; symbol = symbol->next_alias) {
		if (symbol_rank(symbol) > symbol_rank(best))
			best = symbol;
	}
	return best;
}
