// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "process/maps.h"

/* As in "55d0-55d1 r-xp 00002000 08:01 1234   /bin/cat". Not by sscanf(), which would be most of the time. */
static struct region parse_line(char *at)
{
	struct region region = {};
	unsigned int major;

	region.code.start = strtoull(at, &at, 16);
	region.code.end = strtoull(at + 1, &at, 16);
	region.is_writable = at[2] == 'w';
	region.is_code = at[3] == 'x';
	region.is_shared = at[4] == 's';
	region.code.offset = strtoull(at + strlen(" r-xp"), &at, 16);
	major = strtoul(at, &at, 16);
	region.code.device = makedev(major, strtoul(at + 1, &at, 16));
	region.code.inode = strtoull(at, &at, 10);
	at += strspn(at, " ");
	region.code.path = xstrndup(at, strcspn(at, "\n"));
	return region;
}

struct maps maps_read(pid_t tid)
{
	char *path = xasprintf("/proc/%d/maps", tid), *line = NULL;
	FILE *file = fopen(path, "re");
	struct maps maps = {};
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0)
		*vec_add(&maps.list) = parse_line(line);
	if (file)
		fclose(file);
	free(line);
	free(path);
	return maps;
}

static int is_in_region(const void *addr, const void *item)
{
	const struct code_region *region = item;

	return *(const u64 *)addr < region->start ? -1 : *(const u64 *)addr >= region->end;
}

const struct region *maps_find(const struct maps *maps, u64 addr)
{
	return maps->list.count ? bsearch(&addr, maps->list.items, maps->list.count,
					  sizeof(struct region), is_in_region) :
				  NULL;
}

bool region_may_be_library(const struct region *region)
{
	return region->is_code && !region->is_shared && region->code.inode &&
	       *region->code.path == '/';
}

bool region_is_executable(const struct region *region, pid_t tid)
{
	char link[32], path[PATH_MAX];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/%d/exe", tid);
	length = region_may_be_library(region) ? readlink(link, path, sizeof(path)) : -1;
	return length > 0 && strlen(region->code.path) == (size_t)length &&
	       !memcmp(region->code.path, path, length);
}

char *region_path(const struct region *region)
{
	const char *path = region->code.path, *mark = strrchr(path, ' ');

	return xstrndup(path,
			mark && !strcmp(mark, " (deleted)") ? (size_t)(mark - path) : strlen(path));
}

void maps_free(struct maps *maps)
{
	vec_for_each(region, &maps->list)
		free(region->code.path);
	free(maps->list.items);
}

/*
 * Unless @exact, accepts that inode on another device, since overlayfs and btrfs show
 * stat() other numbers than they show in a mapping; overlayfs may add high bits too.
 * Any other is a replacement, or another container's, and its symbols would be wrong.
 */
static int open_if_same(const char *path, const struct code_region *region, bool exact)
{
	/* The traced process chose the path, and just opening a device can have effects. */
	int handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	char again[32];
	int fd = -1;

	if (handle < 0)
		return -1;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) &&
	    (status.st_dev == region->device ?
		     status.st_ino == region->inode :
		     !exact && (u32)status.st_ino == (u32)region->inode)) {
		snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
		fd = open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	}
	close(handle);
	return fd;
}

int open_mapped_file(pid_t pid, const struct code_region *region)
{
	char *mapped = xasprintf("/proc/%d/map_files/%llx-%llx", pid, region->start, region->end);
	char *rooted = xasprintf("/proc/%d/root%s", pid, region->path);
	char *own = xasprintf("/proc/%d/exe", pid);
	const struct {
		const char *path;
		bool exact;
	} tries[] = {
		{ region->path, true }, { mapped, true },  { rooted, true },	    { own, true },
		{ rooted, false },	{ mapped, false }, { region->path, false }, { own, false },
	};
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(tries) && fd < 0; i++)
		fd = open_if_same(tries[i].path, region, tries[i].exact);
	free(mapped);
	free(rooted);
	free(own);
	return fd;
}

/* The process has gone, but its container may not have. */
int open_through_others(const struct code_region *region)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	int fd = -1;

	while (processes && fd < 0 && (entry = readdir(processes))) {
		char *path = xasprintf("/proc/%s/root%s", entry->d_name, region->path);

		fd = isdigit((u8)*entry->d_name) ? open_if_same(path, region, false) : -1;
		free(path);
	}
	if (processes)
		closedir(processes);
	return fd;
}
