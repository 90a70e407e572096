// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <unistd.h>

#include "drain/counts.h"

static struct agent_counts *area_of(const struct user_counts *counts, u32 slot)
{
	return &counts->arena->image->counts[slot];
}

static off_t file_offset(const struct user_counts *counts, const void *addr)
{
	return (const u8 *)addr - (const u8 *)counts->arena->shared;
}

static struct counted_target *target_named(struct user_counts *counts, struct branch_target target)
{
	char *key = xasprintf("%u %s", target.index, target.name);
	struct counted_target *known = map_get_name(&counts->by_key, key, strlen(key));

	if (known) {
		free(key);
		return known;
	}
	known = xzalloc(sizeof(*known));
	*known = (struct counted_target){ target, key };
	known->target.name = strchr(key, ' ') + 1;
	map_set_name(&counts->by_key, key, strlen(key), known);
	return known;
}

static bool has_code_at(const struct function *function, s64 offset)
{
	vec_for_each(part, &function->branches->parts) {
		if ((u64)(offset - part->offset) < part->size)
			return true;
	}
	return false;
}

/* In a stripped file, only the probes know what its functions are called. */
static const char *name_target(struct user_counts *counts, const struct function *function,
			       s64 offset, struct place place, u64 ticks)
{
	struct text *name = &counts->places->name;

	name->length = 0;
	if (has_code_at(function, offset))
		text_addf(name, "%s%c0x%llx", function->name, offset < 0 ? '-' : '+',
			  (u64)llabs(offset));
	vec_for_each(other, &counts->places->stacks.writer->live->catalog.functions) {
		if (name->length)
			break;
		if ((*other)->addr == function->addr + offset &&
		    !strcmp((*other)->module, function->module))
			text_addf(name, "%s+0x0", (*other)->name);
	}
	if (!name->length)
		user_stacks_name(&counts->places->stacks, &place, ticks, name);
	if (!name->length)
		text_addf(name, "%#llx", place.addr);
	return text_string(name);
}

bool counts_take_target(struct user_counts *counts, u32 slot, u32 pid, u64 ticks,
			struct agent_new_target news)
{
	const struct site *site =
		news.branch < AGENT_MAX_BRANCHES ?
			catalog_site(&counts->places->stacks.writer->live->catalog,
				     USER_BRANCH_BASE + news.branch) :
			NULL;
	const char *name;
	s64 offset;

	if (slot >= AGENT_COUNTING_SLOTS)
		return true;
	if (!site || !site->function->branches || news.entry >= AGENT_TARGETS ||
	    counts->entries[slot].count >= AGENT_TARGETS)
		return false;
	offset = (s64)(news.target - news.site) + site->offset;
	name = name_target(counts, site->function, offset, (struct place){ news.target, pid, true },
			   ticks);
	*vec_add(&counts->entries[slot]) = (struct target_entry){
		target_named(counts, (struct branch_target){ news.branch,
							     offset == (s32)offset ? (s32)offset :
										     INT32_MIN,
							     .name = (char *)name }),
		news.entry
	};
	return true;
}

void counts_clear_targets(struct user_counts *counts, u32 slot)
{
	if (!counts->arena->image->counts || slot >= AGENT_COUNTING_SLOTS)
		return;
	vec_for_each(entry, &counts->entries[slot])
		entry->target->of_ended_threads +=
			area_of(counts, slot)->targets[entry->index].count;
	counts->entries[slot].count = 0;
	fallocate(counts->arena->shared_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
		  file_offset(counts, area_of(counts, slot)->targets),
		  sizeof(area_of(counts, slot)->targets));
}

/* Reading a page that no thread has written would fill it. */
static void add_area(const struct user_counts *counts, u32 slot, u64 *sums)
{
	const u64 *words = area_of(counts, slot)->words;
	off_t start = file_offset(counts, words),
	      end = start + (off_t)sizeof(area_of(counts, slot)->words);
	int fd = counts->arena->shared_fd;

	for (off_t at = start; (at = lseek(fd, at, SEEK_DATA)) >= 0 && at < end;) {
		for (off_t hole = lseek(fd, at, SEEK_HOLE); at < hole && at < end;
		     at += sizeof(u64))
			sums[(at - start) / sizeof(u64)] +=
				READ_ONCE(words[(at - start) / sizeof(u64)]);
	}
}

static int by_branch_and_count(const void *a, const void *b)
{
	const struct branch_target *x = a, *y = b;

	if (x->index != y->index)
		return x->index < y->index ? -1 : 1;
	return (x->count < y->count) - (x->count > y->count) ?: strcmp(x->name, y->name);
}

static struct branch_targets sum_targets(struct user_counts *counts)
{
	struct branch_targets all = {};

	map_for_each(entry, &counts->by_key) {
		struct counted_target *target = entry->value;

		target->target.count = target->of_ended_threads;
	}
	for (u32 slot = 0; slot < AGENT_COUNTING_SLOTS; slot++) {
		vec_for_each(entry, &counts->entries[slot])
			entry->target->target.count +=
				READ_ONCE(area_of(counts, slot)->targets[entry->index].count);
	}
	map_for_each(entry, &counts->by_key)
		*vec_add(&all.list) = ((struct counted_target *)entry->value)->target;
	vec_sort(&all.list, by_branch_and_count);
	return all;
}

static size_t find_first(const struct branch_targets *targets, u32 branch)
{
	size_t low = 0, high = targets->list.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (targets->list.items[middle].index < branch)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void counts_write(struct user_counts *counts, struct writer *writer)
{
	struct branch_targets targets;
	struct text item = {};
	u64 *sums;

	if (!counts->arena->image->counts)
		return;
	sums = xzalloc(sizeof(area_of(counts, 0)->words));
	targets = sum_targets(counts);

	for (u32 slot = 0; slot < AGENT_COUNTING_SLOTS; slot++)
		add_area(counts, slot, sums);
	vec_for_each(entry, &writer->live->catalog.branch_probes) {
		const struct branch_probe *probe = *entry;
		size_t first = probe->first_site - USER_BRANCH_BASE, start = item.length;

		if (probe->function->provider != FBTRACE_PROVIDER_USER || !probe->branches.count)
			continue;
		text_add_bytes(&item, &(struct fbtrace_counts){ 0, probe->first_site },
			       sizeof(struct fbtrace_counts));
		text_add_bytes(&item, sums + 2 * first,
			       probe->branches.count * sizeof(struct fbtrace_count));
		for (size_t i = find_first(&targets, first);
		     i < targets.list.count && item.length - start < CHUNK_MAX_RAW / 2; i++) {
			struct branch_target target = targets.list.items[i];

			target.index -= first;
			if (target.index >= probe->branches.count)
				break;
			if (target.count)
				branch_target_encode(&target, &item);
		}
		while (item.length % sizeof(u64))
			text_add_char(&item, '\0');
		((struct fbtrace_counts *)(item.data + start))->size = item.length - start;
	}
	if (item.length)
		writer_counts(writer, (const u8 *)item.data, item.length);
	text_free(&item);
	free(targets.list.items);
	free(sums);
}

void counts_free(struct user_counts *counts)
{
	map_for_each(entry, &counts->by_key) {
		free(((struct counted_target *)entry->value)->key);
		free(entry->value);
	}
	map_free(&counts->by_key);
	for (u32 slot = 0; slot < AGENT_COUNTING_SLOTS; slot++)
		free(counts->entries[slot].items);
}
