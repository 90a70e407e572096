// SPDX-License-Identifier: GPL-2.0
#include "trace/symbols.h"
#include "trace/probe.h"

#define USUAL_COUNT 50000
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
	object->provider = symbols->provider;
	*vec_add(&symbols->objects) = object;
	return object;
}

static void link_namesakes(struct symbols *symbols, struct symbol *symbol)
{
	struct symbol *other = map_add_name(&symbols->by_plain_name, symbol->name,
					    plain_length(symbol->name), symbol);

	if (!other)
		return;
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

	if (!symbols->count && !symbols->provider)
		map_reserve(&symbols->by_plain_name, USUAL_COUNT);
	memcpy(symbol->name, name, size);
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
	vec_free_all(&symbols->blocks);
	map_free(&symbols->by_plain_name);
}

struct symbol *symbols_named(const struct symbols *symbols, const char *name)
{
	return map_get_name(&symbols->by_plain_name, name, plain_length(name));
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
