// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/symbols.h"

static bool is_within(const struct self_file *file, uint64_t offset, uint64_t size)
{
	return offset <= file->size && size <= file->size - offset;
}

static const Elf64_Shdr *find_table(const struct self_file *file, const Elf64_Shdr **names)
{
	const Elf64_Ehdr *header = file->bytes;
	const Elf64_Shdr *sections, *table = NULL;

	if (!is_within(file, 0, sizeof(*header)) ||
	    !is_within(file, header->e_shoff, header->e_shnum * sizeof(*table)))
		return NULL;
	sections = (const void *)((const char *)file->bytes + header->e_shoff);
	for (const Elf64_Shdr *at = sections; at < sections + header->e_shnum; at++) {
		if (at->sh_type == SHT_SYMTAB || (at->sh_type == SHT_DYNSYM && !table))
			table = at;
	}
	if (!table || table->sh_link >= header->e_shnum)
		return NULL;
	*names = &sections[table->sh_link];
	return is_within(file, table->sh_offset, table->sh_size) &&
			       is_within(file, (*names)->sh_offset, (*names)->sh_size) ?
		       table :
		       NULL;
}

static int by_address(const void *a, const void *b)
{
	const struct self_symbol *x = a, *y = b;

	return (x->addr > y->addr) - (x->addr < y->addr);
}

static void read_symbols(struct self_file *file)
{
	const Elf64_Shdr *names, *table = find_table(file, &names);
	size_t count = table ? table->sh_size / sizeof(Elf64_Sym) : 0;
	const char *bytes = file->bytes;

	file->symbols = count ? calloc(count, sizeof(*file->symbols)) : NULL;
	if (!file->symbols)
		return;
	for (const Elf64_Sym *at = (const void *)(bytes + table->sh_offset); count--; at++) {
		if (ELF64_ST_TYPE(at->st_info) == STT_FUNC && at->st_size &&
		    at->st_name < names->sh_size &&
		    memchr(bytes + names->sh_offset + at->st_name, 0, names->sh_size - at->st_name))
			file->symbols[file->count++] =
				(struct self_symbol){ file->bias + at->st_value, at->st_size,
						      bytes + names->sh_offset + at->st_name };
	}
	qsort(file->symbols, file->count, sizeof(*file->symbols), by_address);
}

static void map_file(struct self_file *file, const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (fd < 0)
		return;
	file->bytes = fstat(fd, &status) ?
			      MAP_FAILED :
			      mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	file->size = file->bytes == MAP_FAILED ? 0 : status.st_size;
	close(fd);
	read_symbols(file);
}

static int add_file(struct dl_phdr_info *info, size_t size, void *data)
{
	struct self_file **files = data, *file = calloc(1, sizeof(*file));
	bool is_executable = !*files;

	if (!file)
		return -1;
	*file = (struct self_file){ *files, .is_executable = is_executable,
				    .bias = info->dlpi_addr };
	*files = file;
	snprintf(file->name, sizeof(file->name), "%s",
		 is_executable ? program_invocation_short_name : basename(info->dlpi_name));
	for (const Elf64_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum;
	     at++) {
		if (at->p_type != PT_LOAD)
			continue;
		file->start = file->end ? file->start : file->bias + at->p_vaddr;
		file->end = file->bias + at->p_vaddr + at->p_memsz;
	}
	map_file(file, is_executable ? "/proc/self/exe" : info->dlpi_name);
	return 0;
}

struct self_file *fbtrace_files_read(void)
{
	struct self_file *files = NULL;

	dl_iterate_phdr(add_file, &files);
	return files;
}

void fbtrace_files_free(struct self_file *files)
{
	for (struct self_file *next; files; files = next) {
		next = files->next;
		if (files->size)
			munmap(files->bytes, files->size);
		free(files->symbols);
		free(files);
	}
}

const struct self_file *fbtrace_file_at(const struct self_file *files, uintptr_t addr)
{
	while (files && (addr < files->start || addr >= files->end))
		files = files->next;
	return files;
}

static int holds_address(const void *addr, const void *item)
{
	const struct self_symbol *symbol = item;

	return *(const uintptr_t *)addr < symbol->addr ?
		       -1 :
		       *(const uintptr_t *)addr - symbol->addr >= symbol->size;
}

const struct self_symbol *fbtrace_symbol_at(const struct self_file *file, uintptr_t addr)
{
	return file && file->count ? bsearch(&addr, file->symbols, file->count,
					     sizeof(*file->symbols), holds_address) :
				     NULL;
}
