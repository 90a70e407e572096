// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/demangle.h"
#include "process/elf_symbols.h"
#include "process/mappings.h"
#include "process/maps.h"
#include "process/user_symbols.h"

struct user_symbols {
	struct mappings *mappings;
};

struct user_symbols *user_symbols_start(bool watches_all)
{
	struct user_symbols *symbols = xzalloc(sizeof(*symbols));

	symbols->mappings = mappings_start(watches_all);
	return symbols;
}

void user_symbols_tell(struct user_symbols *symbols, const struct task_event *event)
{
	mappings_tell(symbols->mappings, event);
}

void user_symbols_poll(struct user_symbols *symbols)
{
	mappings_poll(symbols->mappings);
}

static struct elf_symbols *symbols_of(u32 pid, const struct mapping *mapping)
{
	struct code_file *file = mapping->file;
	const struct code_region region = { mapping->start, mapping->end, mapping->offset,
					    file->device,   file->inode,  file->path };
	int fd;

	if (file->symbols || !file->inode || file->path[0] != '/' || file->unreachable_from == pid)
		return file->symbols;
	fd = open_mapped_file((pid_t)pid, &region);
	if (fd < 0 && !file->unreachable_from)
		fd = open_through_others(&region);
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
	text_add_demangled(name, function ?: basename(mapping->file->path));
	text_addf(name, "+0x%llx", function ? distance + back : offset);
	return mapping->time;
}

void user_symbols_free(struct user_symbols *symbols)
{
	if (!symbols)
		return;
	mappings_free(symbols->mappings);
	free(symbols);
}
