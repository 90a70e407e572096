// SPDX-License-Identifier: GPL-2.0
#include "source/namer.h"
#include "trace/rows.h"

/* A key has no time of its own. */
#define TIME_OF_KEYS (~0ULL)
/* Under call depth tracking, a call lands in the padding before its function. */
#define PADDING_SIZE 16
#define MODULES_START 0xffffffffc0000000ULL
#define AFTER_ALL_EVENTS (1ULL << 62) /* in ticks */

struct module_code {
	const struct object *object;
	VEC(const struct symbol *) functions; /* by address */
};

static int by_address(const void *a, const void *b)
{
	u64 x = (*(const struct symbol *const *)a)->addr,
	    y = (*(const struct symbol *const *)b)->addr;

	return (x > y) - (x < y);
}

static void index_new_modules(struct namer *namer)
{
	while (namer->objects_seen < namer->symbols->objects.count) {
		struct module_code code = { namer->symbols->objects.items[namer->objects_seen++] };

		if (!code.object->load)
			continue;
		vec_for_each(symbol, &code.object->symbols) {
			if (!(*symbol)->waiting && (*symbol)->length)
				*vec_add(&code.functions) = *symbol;
		}
		if (!code.functions.count)
			continue;
		qsort(code.functions.items, code.functions.count, sizeof(struct symbol *),
		      by_address);
		*vec_add(&namer->modules) = code;
	}
}

static const struct symbol *last_up_to(const struct symbol *const *symbols, size_t count, u64 addr)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (symbols[middle]->addr <= addr)
			low = middle + 1;
		else
			count = middle;
	}
	return low ? symbols[low - 1] : NULL;
}

static const struct symbol *find_in_kernel(const struct namer *namer, u64 addr)
{
	const struct object *kernel = namer->symbols->objects.items[0];

	return addr < kernel->text_end ? last_up_to((const struct symbol **)kernel->symbols.items,
						    kernel->symbols.count, addr) :
					 NULL;
}

static bool was_loaded(const struct object *object, u64 ticks)
{
	return ticks == TIME_OF_KEYS ||
	       (object->since <= ticks && (!object->until || ticks <= object->until));
}

static const struct symbol *find_in_module(const struct module_code *code, u64 addr)
{
	const struct symbol *symbol =
		last_up_to(code->functions.items, code->functions.count, addr);

	return symbol && addr - symbol->addr < symbol->length ? symbol : NULL;
}

static const struct symbol *find_function(struct namer *namer, u64 addr, u64 ticks)
{
	const struct symbol *symbol = find_in_kernel(namer, addr);

	index_new_modules(namer);
	for (size_t i = namer->modules.count; !symbol && i--;) {
		if (was_loaded(namer->modules.items[i].object, ticks))
			symbol = find_in_module(&namer->modules.items[i], addr);
	}
	return symbol;
}

/* A key counts the code of every module that has had its address, so it gets all their names. */
static bool name_shared_key(struct namer *namer, const struct place *place)
{
	size_t count = 0;

	index_new_modules(namer);
	vec_for_each(code, &namer->modules) {
		const struct symbol *symbol = find_in_module(code, place->addr - place->is_return);
		char *name = symbol ? xasprintf("%s+0x%llx", symbol_best_alias(symbol)->name,
						place->addr - symbol->addr) :
				      NULL;

		if (name && !strstr(text_string(&namer->name), name))
			text_addf(&namer->name, "%s%s", count++ ? " or " : "", name);
		free(name);
	}
	namer->name.length = count > 1 ? namer->name.length : 0;
	return count > 1;
}

/* For data, and for code that the kernel has generated. */
static const struct fbtrace_lookup *look_up(struct namer *namer, u64 addr)
{
	struct fbtrace_lookup *lookup = map_get(&namer->looked_up, addr);

	if (!lookup) {
		lookup = xzalloc(sizeof(*lookup));
		lookup->addr = addr;
		if (!device_look_up(namer->device, lookup))
			lookup->start = 0;
		map_set(&namer->looked_up, addr, lookup);
	}
	return lookup->start ? lookup : NULL;
}

static void forget_lookups(struct namer *namer)
{
	map_for_each(entry, &namer->looked_up)
		free(entry->value);
	map_free(&namer->looked_up);
}

static const char *stands_for_caller(const struct symbol *symbol, u64 addr)
{
	if (!symbol || symbol->addr != addr)
		return NULL;
	if (!strcmp(symbol->name, "arch_rethook_trampoline"))
		return AFTER_TAIL_CALL;
	return strcmp(symbol->name, "return_to_handler") ? NULL : AFTER_GRAPH_TRACER;
}

static void name_kernel_place(struct namer *namer, const struct place *place, u64 ticks)
{
	const char *replaced = stands_for_caller(find_in_kernel(namer, place->addr), place->addr);
	u64 addr = place->addr - place->is_return;
	const struct symbol *symbol = find_function(namer, addr, ticks);
	const struct fbtrace_lookup *other = symbol ? NULL : look_up(namer, addr);

	if (place->is_return && replaced) {
		text_add(&namer->name, replaced);
	} else if (symbol || other) {
		text_add(&namer->name, symbol ? symbol_best_alias(symbol)->name : other->name);
		text_add_char(&namer->name, '+');
		text_add_hex(&namer->name, place->addr - (symbol ? symbol->addr : other->start));
	}
}

static bool name_is_final(const struct namer *namer, const struct name *name)
{
	if (name->place.is_user)
		return false;
	/* A target in a function's padding has been given its name, with no offset. */
	return find_in_kernel(namer, name->place.addr) ||
	       (!name->place.is_return && !strchr(name->text, '+'));
}

/*
 * One that was given before the code was @mapped will not do, for another lane may have
 * a different name in between. A key has no time, so any name is as good as another.
 */
static void give_name(struct namer *namer, const struct place *place, const struct name *known,
		      u64 ticks, u64 mapped)
{
	const char *name = text_string(&namer->name);

	while (known && known->since > ticks)
		known = known->older;
	if (!*name || (known && ticks == TIME_OF_KEYS))
		return;
	if (!known || strcmp(known->text, name) != 0 ||
	    (mapped && clock_to_ns(&namer->writer->live->clock, known->since) < mapped))
		writer_name(namer->writer, place, ticks == TIME_OF_KEYS ? 0 : ticks, name);
}

static void take_place(struct namer *namer, struct place place, u64 ticks)
{
	const struct name *known = names_find(&namer->writer->live->names, &place);
	u64 mapped = 0;

	if (known && name_is_final(namer, known))
		return;
	namer->name.length = 0;
	if (!place.is_user && ticks == TIME_OF_KEYS && name_shared_key(namer, &place)) {
		if (!known || strcmp(known->text, text_string(&namer->name)) != 0)
			writer_name(namer->writer, &place, AFTER_ALL_EVENTS,
				    text_string(&namer->name));
		return;
	}
	if (place.is_user)
		mapped = user_stacks_name(namer->users, &place, ticks, &namer->name);
	else
		name_kernel_place(namer, &place, ticks);
	give_name(namer, &place, known, ticks, mapped);
}

/* Names the function that made a tail call of @callee, if the call site led elsewhere first. */
static void take_call(struct namer *namer, u64 call_site, u64 callee, u64 ticks)
{
	const struct place place = tail_caller_place(call_site, callee);
	const u64 pair = call_site << 32 | (u32)callee;
	const struct symbol *symbol;
	u64 caller;

	/* Code does not change, so once is enough until a module takes another's place. */
	if (map_get(&namer->calls, pair))
		return;
	map_set(&namer->calls, pair, namer);
	if (stands_for_caller(find_in_kernel(namer, call_site), call_site))
		return;
	caller = device_tail_caller(namer->device, call_site, callee);
	if (!caller)
		return;
	symbol = find_function(namer, caller, ticks);
	namer->name.length = 0;
	text_add(&namer->name, symbol ? symbol_best_alias(symbol)->name : UNKNOWN_TAIL_CALLER);
	give_name(namer, &place, names_find(&namer->writer->live->names, &place), ticks, 0);
}

void namer_take_targets(struct namer *namer, const struct probe *probe)
{
	for (unsigned int i = 0; i < probe->nr_sites; i++) {
		struct place place = { .addr = probe->targets[i] };
		const struct symbol *symbol = find_function(namer, place.addr, TIME_OF_KEYS);
		const struct symbol *next = symbol;

		if (probe->sites[i].kind == FBTRACE_INNER_CALL && place.addr % PADDING_SIZE &&
		    (!symbol || symbol->addr != place.addr))
			next = find_function(namer, (place.addr | (PADDING_SIZE - 1)) + 1,
					     TIME_OF_KEYS);
		if (next && next != symbol)
			writer_name(namer->writer, &place, 0, symbol_best_alias(next)->name);
		else if (symbol && symbol->addr != probe->addr)
			take_place(namer, place, symbol->object->since);
	}
}

/* This round may have events from both sides of the change, so the next starts afresh too. */
void namer_note_module(struct namer *namer)
{
	writer_forget_places(namer->writer);
	map_free(&namer->calls);
	namer->may_be_stale = true;
}

void namer_round(struct namer *namer)
{
	if (namer->may_be_stale)
		namer_note_module(namer);
	namer->may_be_stale = false;
	forget_lookups(namer);
	if (namer->users->symbols)
		user_symbols_poll(namer->users->symbols);
}

/* Code that the kernel has generated, and a module's data, go without. */
static void take_module(struct namer *namer, u64 addr, u64 ticks)
{
	const struct place place = { addr, .is_return = IS_MODULE };
	const struct symbol *symbol = find_function(namer, addr, ticks);

	namer->name.length = 0;
	if (symbol || (addr < MODULES_START && look_up(namer, addr)))
		text_add(&namer->name, symbol ? symbol->object->name : KERNEL_NAME);
	give_name(namer, &place, names_find(&namer->writer->live->names, &place), ticks, 0);
}

static void take_fields(void *namer, struct fields fields, u64 ticks)
{
	const struct fbtrace_field *field;

	while ((field = fields_next(&fields))) {
		for (size_t i = 0, count = field_count_places(field); i < count; i++)
			take_place(namer, field_place(field, i), ticks);
		if (field->kind == FBTRACE_FIELD_INTEGER && field_count_places(field))
			take_module(namer, field->data[0], ticks);
	}
}

static void take_last_value(void *data, u32 id, struct place place, u64 ticks)
{
	struct namer *namer = data;
	const struct site *site = catalog_site(&namer->writer->live->catalog, id);

	take_place(namer, place, ticks);
	if (site && place.is_return)
		take_call(namer, place.addr, site->function->addr, ticks);
}

/* Only the types that occur are described. If this fails, the reader reports the event. */
static void take_event_type(void *data, u16 id)
{
	struct namer *namer = data;
	struct fbtrace_event_type type;

	if (!map_get(&namer->writer->live->event_types, id) &&
	    !device_event_type(namer->device, id, &type))
		writer_event_type(namer->writer, &type);
}

static size_t unwind(void *namer, struct fields fields, u64 *to)
{
	return user_stacks_unwind(((struct namer *)namer)->users, fields, to);
}

void namer_hook(struct namer *namer)
{
	struct writer *writer = namer->writer;

	writer->on_fields = take_fields;
	writer->on_place = take_last_value;
	writer->on_event_type = take_event_type;
	writer->unwind = namer->users->symbols ? unwind : NULL;
	writer->data = namer;
}

void namer_take_rows(struct namer *namer, const u8 *rows, size_t size)
{
	const struct fbtrace_row *row;

	for (size_t at = 0; at < size; at += row->size) {
		row = (const void *)(rows + at);
		take_fields(namer, raw_row_key(row), TIME_OF_KEYS);
	}
}

void namer_free(struct namer *namer)
{
	vec_for_each(code, &namer->modules)
		free(code->functions.items);
	free(namer->modules.items);
	map_free(&namer->calls);
	forget_lookups(namer);
	text_free(&namer->name);
}
