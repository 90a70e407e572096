// SPDX-License-Identifier: GPL-2.0
#include "trace/catalog.h"
#include "base/demangle.h"

/* In the file, this shares a byte with the flags of the request. */
#define FLAG_CONDITIONAL 0x80
/* And the provider one with the kind, where that does not tell it. */
#define PROVIDER_SHIFT 4

/* For the catalog's size: these with their places in tables, less their strings. */
#define FUNCTION_SIZE 640
#define INNER_PROBE_SIZE 256

/* Under call depth tracking, a jump lands in the padding before its function. */
#define PADDING_SIZE 16

static u64 tail_target(const struct probe *probe, const struct fbtrace_site_info *site)
{
	const u8 *end = site->before + site->length;
	s32 distance;

	if ((site->kind != FBTRACE_SITE_TAIL && site->kind != FBTRACE_SITE_TAIL_CONDITIONAL) ||
	    site->length < 2 || site->length > sizeof(site->before))
		return FBTRACE_SOMEWHERE;
	if (site->length > sizeof(distance))
		memcpy(&distance, end - sizeof(distance), sizeof(distance));
	else
		distance = (end[-1] ^ 0x80) - 0x80;
	return probe->addr + site->offset + site->length + distance;
}

bool function_may_jump_to(const struct function *function, const struct function *callee)
{
	vec_for_each(target, &function->tail_targets) {
		if (*target == FBTRACE_SOMEWHERE || callee->addr - *target <= PADDING_SIZE)
			return true;
	}
	return !function->tail_targets.count;
}

/* The kernel's functions have none in the file, whichever kind of probe they have. */
static u8 saved_provider(const struct probe *probe)
{
	return probe->provider <= FBTRACE_PROVIDER_INSTRUCTION ? 0 : probe->provider;
}

void catalog_encode(const struct probe *probe, const struct type *prototype, struct text *out)
{
	size_t item = begin_item(out);

	put_string(out, probe->module);
	put_string(out, probe->symbol);
	put_number(out, probe->addr, sizeof(u64));
	put_number(out, probe->nth, sizeof(u16));
	put_number(out, probe->flags | (probe->conditional ? FLAG_CONDITIONAL : 0), sizeof(u8));
	put_number(out, prototype ? prototype->id : 0, sizeof(u32));
	put_number(out, probe->kind | saved_provider(probe) << PROVIDER_SHIFT, sizeof(u8));
	if (probe->provider == FBTRACE_PROVIDER_USER) {
		put_string(out, probe->name);
		put_number(out, probe->is_in_executable, sizeof(u8));
		put_number(out, probe->xray_id, sizeof(u32));
	}
	put_number(out, probe->first_site, sizeof(u32));
	put_number(out, probe->nr_sites, sizeof(u16));
	for (unsigned int i = 0; i < probe->nr_sites; i++) {
		put_number(out, probe->sites[i].offset, sizeof(s32));
		put_number(out, probe->sites[i].kind, sizeof(u8));
		put_number(out, probe->sites[i].engine, sizeof(u8));
	}
	if (kind_has_branches(probe->kind))
		branch_probe_encode(probe, out);
	for (unsigned int i = 0;
	     probe->kind == FBTRACE_KIND_RETURN && !probe->name && i < probe->nr_sites; i++) {
		if (probe->sites[i].kind >= FBTRACE_SITE_TAIL)
			put_number(out, tail_target(probe, &probe->sites[i]), sizeof(u64));
	}
	end_item(out, item);
}

static const char *full_name(const struct probe *probe)
{
	if (provider_is_user(probe->provider))
		return probe->name ?: probe->symbol;
	return saved_provider(probe) ? name_in_group(probe->symbol) : probe->symbol;
}

/* "ext4:ext4_lookup" on every line of a tree says nothing new. */
static bool module_is_obvious(const struct probe *probe)
{
	if (probe->provider == FBTRACE_PROVIDER_USER)
		return probe->is_in_executable;
	return saved_provider(probe) ||
	       !strncmp(probe->symbol, probe->module, strlen(probe->module));
}

static struct function *new_function(const struct probe *probe)
{
	struct function *function = xzalloc(sizeof(*function));
	const char *name = full_name(probe), *shown = probe->name ?: probe->symbol;
	size_t length = probe->flags & FBTRACE_PROBE_PLAIN_NAME ? plain_length(name) : strlen(name);
	struct text label = {};

	function->module = xstrdup(probe->module);
	function->symbol = xstrdup(probe->symbol);
	function->provider = saved_provider(probe);
	function->name = xstrndup(name, length);
	function->addr = probe->addr;
	function->nth = probe->nth;
	function->xray_id = probe->xray_id;
	function->is_part = strstr(name + length, ".part.");
	function->enters_irq = !function->provider &&
			       (!strcmp(name, "irq_enter_rcu") || !strcmp(name, "irq_enter"));

	if (function->provider == FBTRACE_PROVIDER_SYSCALL)
		text_add(&label, "syscall:");
	text_add_label(&label, module_is_obvious(probe) ? KERNEL_NAME : probe->module, shown,
		       name - shown + length, probe->nth);
	function->label = xstrdup(text_string(&label));
	text_free(&label);
	return function;
}

/* A module's address may be another module's later. */
static struct function *find_or_add_function(struct catalog *catalog, const struct probe *probe)
{
	char *key = xasprintf("%llx:%s:%s", probe->addr, probe->module, probe->symbol);
	struct function *function = map_get_name(&catalog->by_key, key, strlen(key));

	if (function) {
		free(key);
		return function;
	}
	function = new_function(probe);
	function->key = key;
	catalog->size += FUNCTION_SIZE + 5 * strlen(key) + 4 * strlen(function->label);
	function->index = catalog->functions.count;
	map_set_name(&catalog->by_key, key, strlen(key), function);
	*vec_add(&catalog->functions) = function;

	function->original =
		map_add_name(&catalog->by_label, function->label, strlen(function->label), function) ?:
			function;
	return function;
}

static struct site *site_entry(struct catalog *catalog, u32 id)
{
	struct site **page = &catalog->pages[id / CATALOG_PAGE_SITES];

	if (!*page) {
		*page = xzalloc(CATALOG_PAGE_SITES * sizeof(**page));
		catalog->size += CATALOG_PAGE_SITES * sizeof(**page);
	}
	return &(*page)[id % CATALOG_PAGE_SITES];
}

static bool add_branch_probe(struct catalog *catalog, struct branch_probe *probe,
			     struct cursor *item)
{
	if (!branch_probe_decode(probe, item)) {
		branch_probe_free(probe);
		return false;
	}
	catalog->size += INNER_PROBE_SIZE + probe->branches.capacity * sizeof(struct branch);
	vec_for_each(branch, &probe->branches)
		catalog->size +=
			branch->destination ? 4 * sizeof(u64) + strlen(branch->destination) : 0;
	vec_for_each(part, &probe->parts)
		catalog->size += 4 * sizeof(*part) + part->size;
	probe->has_counts = !probe->branches.count;
	if (probe->branches.count)
		map_set(&catalog->by_first_site, probe->first_site, probe);
	*vec_add(&catalog->branch_probes) = probe;
	return true;
}

static bool decode_sites(struct catalog *catalog, struct function *function,
			 const struct probe *probe, struct cursor *item)
{
	struct branch_probe *branches =
		kind_has_branches(probe->kind) ? xzalloc(sizeof(*branches)) : NULL;

	for (unsigned int i = 0; i < probe->nr_sites; i++) {
		struct site *site = site_entry(catalog, probe->first_site + i);
		u8 engine;

		site->function = function;
		site->probe_kind = probe->kind;
		site->has_call_site = probe->kind == FBTRACE_KIND_ENTRY &&
				      probe->flags & FBTRACE_PROBE_CALL_SITE;
		if (probe->kind == FBTRACE_KIND_ENTRY)
			function->entry = site;
		site->offset = (s32)get_number(item, sizeof(s32));
		site->kind = get_number(item, sizeof(u8));
		engine = get_number(item, sizeof(u8));
		if (branches)
			*vec_add(&branches->branches) = (struct branch){ .offset = site->offset,
									 .kind = site->kind,
									 .engine = engine };
	}
	while (probe->kind == FBTRACE_KIND_RETURN &&
	       item->end - item->at >= (ptrdiff_t)sizeof(u64)) {
		*vec_add(&function->tail_targets) = get_number(item, sizeof(u64));
		catalog->size += 2 * sizeof(u64);
	}
	if (!branches)
		return true;
	branches->function = function;
	branches->first_site = probe->first_site;
	if (!add_branch_probe(catalog, branches, item))
		return false;
	function->branches = branches;
	return true;
}

bool catalog_decode(struct catalog *catalog, struct cursor *item)
{
	const size_t site_size = sizeof(s32) + 2 * sizeof(u8);
	const struct type *prototype;
	struct function *function;
	struct probe probe = {};
	struct text name = {};

	probe.module = get_string(item);
	probe.symbol = get_string(item);
	probe.addr = get_number(item, sizeof(u64));
	probe.nth = get_number(item, sizeof(u16));
	probe.flags = get_number(item, sizeof(u8));
	prototype = map_get(&catalog->types.by_id, get_number(item, sizeof(u32)));
	probe.kind = get_number(item, sizeof(u8));
	probe.provider = probe.kind >> PROVIDER_SHIFT;
	probe.kind &= (1U << PROVIDER_SHIFT) - 1;
	if (probe.provider == FBTRACE_PROVIDER_USER) {
		probe.name = get_string(item);
		probe.is_in_executable = get_number(item, sizeof(u8));
		probe.xray_id = get_number(item, sizeof(u32));
	}
	probe.first_site = get_number(item, sizeof(u32));
	probe.nr_sites = get_number(item, sizeof(u16));
	if (!cursor_has(item, probe.nr_sites * site_size) ||
	    probe.first_site > (u32)FBTRACE_LAST_SITE - probe.nr_sites)
		return false;

	if (probe.kind >= FBTRACE_KINDS || probe.kind == FBTRACE_KIND_TYPED ||
	    (probe.provider >= FBTRACE_PROVIDERS && !provider_is_user(probe.provider)) ||
	    strlen(probe.name ?: "") >= FBTRACE_MAX_NAME ||
	    strlen(probe.module) >= FBTRACE_MAX_NAME || strlen(probe.symbol) >= FBTRACE_MAX_NAME)
		return false;

	/* A program that has recorded itself has only symbols. */
	if (probe.name && !*probe.name) {
		text_add_demangled(&name, probe.symbol);
		name.length = name.length < FBTRACE_MAX_NAME ? name.length : FBTRACE_MAX_NAME - 1;
		probe.name = text_string(&name);
	}
	function = find_or_add_function(catalog, &probe);
	text_free(&name);
	if (!(probe.flags & FLAG_CONDITIONAL) && kind_is_boundary(probe.kind))
		function->points |= FBTRACE_POINT_BIT(probe.kind);
	function->has_returns |= probe.kind == FBTRACE_KIND_RETURN;
	if (prototype && prototype->kind == TYPE_FUNCTION)
		function->prototype = prototype;
	if (probe.kind >= FBTRACE_KIND_INSTRUCTION)
		catalog->size += probe.nr_sites * (INNER_PROBE_SIZE + strlen(function->label));
	catalog->nr_probes++;
	return decode_sites(catalog, function, &probe, item);
}

bool catalog_decode_counts(struct catalog *catalog, struct cursor *item)
{
	struct branch_probe *probe =
		map_get(&catalog->by_first_site, get_number(item, sizeof(u32)));

	return probe && branch_probe_decode_counts(probe, item);
}

void catalog_free(struct catalog *catalog)
{
	vec_for_each(entry, &catalog->functions) {
		struct function *function = *entry;

		free(function->module);
		free(function->symbol);
		free(function->name);
		free(function->label);
		free(function->key);
		free(function->tail_targets.items);
		free(function);
	}
	vec_for_each(probe, &catalog->branch_probes)
		branch_probe_free(*probe);
	free(catalog->branch_probes.items);
	map_free(&catalog->by_first_site);
	free(catalog->functions.items);
	for (size_t i = 0; i < ARRAY_SIZE(catalog->pages); i++)
		free(catalog->pages[i]);
	map_free(&catalog->by_key);
	map_free(&catalog->by_label);
	types_free(&catalog->types);
}
