// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <signal.h>

#include "base/map.h"
#include "process/elf_symbols.h"
#include "process/mappings.h"
#include "process/maps.h"

/* What ended images may take up, which is enough for some 25,000 short commands. */
#define MAX_ENDED_BYTES (24 << 20)
/* A JIT compiler can map code for ever, and perf reports no unmapping. */
#define MAX_IMAGE_MAPPINGS 8192

/* An address space: a process from a fork or an exec until its next exec or its exit. */
struct image {
	u32 pid;
	u64 start_time;
	bool from_exec;
	bool reread;
	size_t ended_bytes; /* 0 until it ends */
	VEC(struct mapping) mappings; /* oldest first */
	struct image *older, *newer; /* with the same pid */
	struct image *next_ended;
};

struct mappings {
	struct task_events *events;
	struct map images; /* the newest, by pid */
	struct map files;
	struct image *first_ended, *last_ended;
	size_t ended_bytes;
	bool starting;
};

/*
 * The path counts too: a new file often gets the inode number of a deleted one,
 * and code without a file has nothing else to tell it by.
 */
static u64 file_key(const struct code_region *region)
{
	u64 key = region->device * 0x9e3779b97f4a7c15ULL ^ region->inode;

	for (const char *c = region->path; *c; c++)
		key = (key * 0x100000001b3ULL) ^ (u8)*c;
	return key;
}

static struct code_file *get_file(struct mappings *all, const struct code_region *region)
{
	u64 key = file_key(region);
	struct code_file *file = map_get(&all->files, key);

	if (!file) {
		file = xzalloc(sizeof(*file));
		file->device = region->device;
		file->inode = region->inode;
		file->path = xstrdup(*region->path ? region->path : "[anon]");
		file->key = key;
		map_set(&all->files, key, file);
	}
	file->users++;
	return file;
}

static void put_file(struct mappings *all, struct code_file *file)
{
	if (--file->users)
		return;
	map_remove(&all->files, file->key);
	elf_symbols_free(file->symbols);
	free(file->path);
	free(file);
}

/* Returns the latest mapping, as of @time, with any of the addresses. */
static struct mapping *find_overlap(const struct image *image, u64 time, u64 start, u64 end)
{
	for (size_t i = image->mappings.count; i--;) {
		struct mapping *mapping = &image->mappings.items[i];

		if (mapping->start < end && start < mapping->end && mapping->time <= time)
			return mapping;
	}
	return NULL;
}

/* Drops from the older half, and spares the program and its libraries if it can. */
static void thin_out(struct mappings *all, struct image *image)
{
	struct mapping *items = image->mappings.items;
	size_t half = image->mappings.count / 2, anonymous = 0, kept = 0;

	for (size_t i = 0; i < half; i++)
		anonymous += !items[i].file->inode;
	for (size_t i = 0; i < image->mappings.count; i++) {
		if (i < half && (!items[i].file->inode || anonymous < half / 2))
			put_file(all, items[i].file);
		else
			items[kept++] = items[i];
	}
	image->mappings.count = kept;
}

static void add_mapping(struct mappings *all, struct image *image, u64 time,
			const struct code_region *region)
{
	struct mapping *old = find_overlap(image, ~0ULL, region->start, region->end);
	struct mapping new = {
		.start = region->start,
		.end = region->end,
		.offset = region->inode ? region->offset : 0,
		.time = time,
		.file = get_file(all, region),
	};

	/* mprotect() reports the same code again. */
	if (old && old->file == new.file && old->start == new.start && old->end == new.end &&
	    old->offset == new.offset) {
		put_file(all, new.file);
		return;
	}
	if (image->mappings.count >= MAX_IMAGE_MAPPINGS)
		thin_out(all, image);
	*vec_add(&image->mappings) = new;
}

static void end_image(struct mappings *all, struct image *image)
{
	if (!image || image->ended_bytes)
		return;
	image->ended_bytes = sizeof(*image) + image->mappings.capacity * sizeof(struct mapping);
	all->ended_bytes += image->ended_bytes;
	image->next_ended = NULL;
	if (all->first_ended)
		all->last_ended->next_ended = image;
	else
		all->first_ended = image;
	all->last_ended = image;
}

static struct image *start_image(struct mappings *all, u32 pid, u64 time)
{
	struct image *image = xzalloc(sizeof(*image));

	image->pid = pid;
	image->start_time = time;
	image->older = map_get(&all->images, pid);
	if (image->older)
		image->older->newer = image;
	end_image(all, image->older);
	map_set(&all->images, pid, image);
	return image;
}

static struct image *current_image(struct mappings *all, u32 pid)
{
	return map_get(&all->images, pid) ?: start_image(all, pid, 0);
}

static void free_image(struct mappings *all, struct image *image)
{
	vec_for_each(mapping, &image->mappings)
		put_file(all, mapping->file);
	free(image->mappings.items);
	free(image);
}

static void forget_oldest_ended(struct mappings *all)
{
	struct image *image = all->first_ended;

	all->first_ended = image->next_ended;
	all->ended_bytes -= image->ended_bytes;
	image->ended_bytes = 0;

	/* Only the main thread's exit is known, and others may outlive it. */
	if (!image->newer && (!kill(image->pid, 0) || errno == EPERM))
		return;

	if (image->older)
		image->older->newer = image->newer;
	if (image->newer)
		image->newer->older = image->older;
	else if (image->older)
		map_set(&all->images, image->pid, image->older);
	else
		map_remove(&all->images, image->pid);
	free_image(all, image);
}

/* Adds the code that the process has now, where none is known. */
static void read_maps(struct mappings *all, u32 pid)
{
	struct maps maps = maps_read((pid_t)pid);

	vec_for_each(region, &maps.list) {
		if (region->is_code && !find_overlap(current_image(all, pid), ~0ULL,
						     region->code.start, region->code.end))
			add_mapping(all, current_image(all, pid), 0, &region->code);
	}
	maps_free(&maps);
}

static void follow_fork(struct mappings *all, const struct task_event *event)
{
	const struct image *parent = map_get(&all->images, event->parent);
	struct image *child;

	/* By the time /proc was read, the parent may have exited or run something else. */
	if (all->starting && map_get(&all->images, event->pid))
		return;
	child = start_image(all, event->pid, event->time);
	if (!parent)
		return;
	vec_for_each(mapping, &parent->mappings) {
		*vec_add(&child->mappings) = *mapping;
		child->mappings.items[child->mappings.count - 1].time = event->time;
		mapping->file->users++;
	}
}

static void follow(void *context, const struct task_event *event)
{
	struct mappings *all = context;

	switch (event->type) {
	case TASK_FORK:
		follow_fork(all, event);
		break;
	case TASK_EXEC:
		start_image(all, event->pid, event->time)->from_exec = true;
		break;
	case TASK_MMAP:
		add_mapping(all, current_image(all, event->pid), event->time, &event->region);
		break;
	case TASK_EXIT:
		end_image(all, map_get(&all->images, event->pid));
		break;
	}
}

void mappings_tell(struct mappings *all, const struct task_event *event)
{
	follow(all, event);
}

void mappings_poll(struct mappings *all)
{
	/* Before reading, so that what has just ended lasts until the caller has asked. */
	while (all->ended_bytes > MAX_ENDED_BYTES)
		forget_oldest_ended(all);
	if (all->events)
		task_events_read(all->events, follow, all);
}

struct mappings *mappings_start(bool watches_all)
{
	struct mappings *all = xzalloc(sizeof(*all));
	struct dirent *entry;
	DIR *proc;

	if (!watches_all)
		return all;
	/* Events first, so that nothing falls between them and the snapshot. */
	all->events = task_events_open();
	proc = opendir("/proc");
	if (proc) {
		while ((entry = readdir(proc)))
			if (atoi(entry->d_name) > 0)
				read_maps(all, atoi(entry->d_name));
		closedir(proc);
	} else {
		warning("cannot read /proc (%m): user stacks may lack names");
	}
	all->starting = true;
	mappings_poll(all);
	all->starting = false;
	return all;
}

static const struct mapping *find_in_history(const struct image *image, u64 time, u64 addr)
{
	while (image && image->start_time > time)
		image = image->older;
	for (; image; image = image->older) {
		const struct mapping *mapping = find_overlap(image, time, addr, addr + 1);

		if (mapping)
			return mapping;
		/* Until late in an exec, the saved registers are still the old program's. */
		if (!image->from_exec)
			break;
	}
	return NULL;
}

const struct mapping *mappings_find(struct mappings *all, u32 pid, u64 time, u64 addr)
{
	struct image *image = map_get(&all->images, pid);
	const struct mapping *mapping = find_in_history(image, time, addr);

	if (mapping || !pid)
		return mapping;
	if (image && (image->reread || image->ended_bytes || image->start_time > time))
		return NULL;

	/* Events may be lost or unavailable. One look only: bad stacks miss all the time. */
	read_maps(all, pid);
	image = current_image(all, pid);
	image->reread = true;
	if (!image->mappings.count)
		end_image(all, image);
	return find_in_history(image, time, addr);
}

void mappings_free(struct mappings *all)
{
	if (all->events)
		task_events_close(all->events);
	map_for_each(entry, &all->images) {
		for (struct image *image = entry->value, *older; image; image = older) {
			older = image->older;
			free_image(all, image);
		}
	}
	map_free(&all->images);
	map_free(&all->files);
	free(all);
}
