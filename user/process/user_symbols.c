// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/elf_symbols.h"
#include "process/mappings.h"
#include "process/user_symbols.h"

struct user_symbols {
	struct mappings *mappings;
};

struct user_symbols *user_symbols_start(void)
{
	struct user_symbols *symbols = xzalloc(sizeof(*symbols));

	symbols->mappings = mappings_start();
	return symbols;
}

void user_symbols_poll(struct user_symbols *symbols)
{
	mappings_poll(symbols->mappings);
}

/*
 * Unless @exact, accepts that inode on another device, since overlayfs and btrfs show
 * stat() other numbers than they show in a mapping; overlayfs may add high bits too.
 * Any other is a replacement, or another container's, and its symbols would be wrong.
 */
static int open_if_same(const char *path, const struct code_file *file, bool exact)
{
	/* The traced process chose the path, and just opening a device can have effects. */
	int handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	char again[32];
	int fd = -1;

	if (handle < 0)
		return -1;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode) &&
	    (status.st_dev == file->device ? status.st_ino == file->inode :
					     !exact && (u32)status.st_ino == (u32)file->inode)) {
		snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
		fd = open(again, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	}
	close(handle);
	return fd;
}

static int open_mapped_file(u32 pid, const struct mapping *mapping)
{
	const struct code_file *file = mapping->file;
	char *mapped = xasprintf("/proc/%u/map_files/%llx-%llx", pid, mapping->start, mapping->end);
	char *rooted = xasprintf("/proc/%u/root%s", pid, file->path);
	const struct {
		const char *path;
		bool exact;
	} tries[] = {
		{ file->path, true }, { mapped, true },	 { rooted, true },
		{ rooted, false },    { mapped, false }, { file->path, false },
	};
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(tries) && fd < 0; i++)
		fd = open_if_same(tries[i].path, file, tries[i].exact);
	free(mapped);
	free(rooted);
	return fd;
}

/* The process has gone, but its container may not have. */
static int open_through_others(const struct code_file *file)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	int fd = -1;

	while (processes && fd < 0 && (entry = readdir(processes))) {
		char *path = xasprintf("/proc/%s/root%s", entry->d_name, file->path);

		fd = isdigit((u8)*entry->d_name) ? open_if_same(path, file, false) : -1;
		free(path);
	}
	if (processes)
		closedir(processes);
	return fd;
}

static struct elf_symbols *symbols_of(u32 pid, const struct mapping *mapping)
{
	struct code_file *file = mapping->file;
	int fd;

	if (file->symbols || !file->inode || file->path[0] != '/' || file->unreachable_from == pid)
		return file->symbols;
	fd = open_mapped_file(pid, mapping);
	if (fd < 0 && !file->unreachable_from)
		fd = open_through_others(file);
	if (fd < 0) {
		file->unreachable_from = pid;
		return NULL;
	}
	file->symbols = elf_symbols_read(fd);
	close(fd);
	return file->symbols;
}

struct user_code user_symbols_code(struct user_symbols *symbols, u32 pid, u64 time, u64 addr)
{
	const struct mapping *mapping = mappings_find(symbols->mappings, pid, time, addr);
	struct elf_symbols *table = mapping ? symbols_of(pid, mapping) : NULL;
	u64 offset = mapping ? addr - mapping->start + mapping->offset : addr;

	return (struct user_code){ mapping ? mapping->file->key : 0, offset,
				   table ? elf_symbols_frame(table, offset) : NULL };
}

u64 user_symbols_name(struct user_symbols *symbols, u32 pid, u64 time, u64 addr,
		      bool is_return_address, struct text *name)
{
	u64 back = is_return_address && addr;
	const struct mapping *mapping = mappings_find(symbols->mappings, pid, time, addr - back);
	const struct elf_symbols *table;
	const char *function;
	u64 offset, distance;

	if (!mapping) {
		text_addf(name, "0x%llx", addr);
		return 0;
	}
	offset = addr - mapping->start + mapping->offset;
	table = symbols_of(pid, mapping);
	function = table ? elf_symbols_find(table, offset - back, &distance) : NULL;
	if (function)
		text_addf(name, "%s+0x%llx", function, distance + back);
	else
		text_addf(name, "%s+0x%llx", basename(mapping->file->path), offset);
	return mapping->time;
}

void user_symbols_free(struct user_symbols *symbols)
{
	if (!symbols)
		return;
	mappings_free(symbols->mappings);
	free(symbols);
}
