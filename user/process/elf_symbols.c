// SPDX-License-Identifier: GPL-2.0
#include <gelf.h>

#include "base/map.h"
#include "base/text.h"
#include "process/elf_symbols.h"

struct segment {
	u64 offset;
	u64 size;
	u64 addr;
};

struct function {
	u64 addr;
	u64 size;
	size_t name; /* an offset in the names */
	unsigned int rank; /* of the names for one address, the lowest is shown */
};

struct elf_symbols {
	VEC(struct segment) segments;
	VEC(struct function) functions;
	struct text names;
	Elf *elf; /* has no hold on its file any more */
	Dwarf_CFI *cfi;
	struct map frames; /* by address */
};

/* In the map, for an address that has no rules. */
static char no_frame;

static void read_segments(struct elf_symbols *symbols, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			*vec_add(&symbols->segments) = (struct segment){ header.p_offset,
									 header.p_filesz,
									 header.p_vaddr };
}

/* Exported names first, and then "read" before "__read", though libc makes the former weak. */
static unsigned int rank_of(const GElf_Sym *symbol, const char *name)
{
	int binding = GELF_ST_BIND(symbol->st_info);

	return !symbol->st_size << 3 | (binding == STB_LOCAL) << 2 | (name[0] == '_') << 1 |
	       (binding == STB_WEAK);
}

static void read_table(struct elf_symbols *symbols, Elf *elf, Elf_Scn *section, size_t strings)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		const char *name;

		if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
			continue;
		name = elf_strptr(elf, strings, symbol.st_name);
		if (!name || !*name)
			continue;
		*vec_add(&symbols->functions) = (struct function){
			.addr = symbol.st_value,
			.size = symbol.st_size,
			.name = symbols->names.length,
			.rank = rank_of(&symbol, name),
		};
		text_add_bytes(&symbols->names, name, strlen(name) + 1);
	}
}

static void read_functions(struct elf_symbols *symbols, Elf *elf, u32 table_type)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_type == table_type) {
			read_table(symbols, elf, section, header.sh_link);
			return;
		}
	}
}

/* The best name for an address comes last, which is where a search lands. */
static int by_address(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	if (a->addr != b->addr)
		return a->addr < b->addr ? -1 : 1;
	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	return (a->name < b->name) - (a->name > b->name);
}

struct elf_symbols *elf_symbols_read(int fd)
{
	struct elf_symbols *symbols = xzalloc(sizeof(*symbols));
	Elf *elf;

	elf_version(EV_CURRENT);
	/* Not mapped: whoever truncated the file would kill us with SIGBUS. */
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!elf)
		return symbols;
	read_segments(symbols, elf);
	read_functions(symbols, elf, SHT_SYMTAB);
	if (!symbols->functions.count)
		read_functions(symbols, elf, SHT_DYNSYM);
	symbols->cfi = dwarf_getcfi_elf(elf);
	elf_cntl(elf, ELF_C_FDDONE);
	symbols->elf = elf;

	if (symbols->functions.count)
		qsort(symbols->functions.items, symbols->functions.count, sizeof(struct function),
		      by_address);
	return symbols;
}

static const char *function_at(const struct elf_symbols *symbols, u64 addr, u64 *distance)
{
	size_t low = 0, high = symbols->functions.count;
	const struct function *function;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols->functions.items[middle].addr <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return NULL;
	function = &symbols->functions.items[low - 1];
	*distance = addr - function->addr;
	/* In a stripped file, what follows a function is likely another without a name. */
	return *distance < (function->size ?: 1) ? symbols->names.data + function->name : NULL;
}

static bool address_at(const struct elf_symbols *symbols, u64 offset, u64 *addr)
{
	vec_for_each(segment, &symbols->segments) {
		*addr = offset - segment->offset + segment->addr;
		if (offset - segment->offset < segment->size)
			return true;
	}
	return false;
}

const char *elf_symbols_find(const struct elf_symbols *symbols, u64 offset, u64 *distance)
{
	u64 addr;

	return address_at(symbols, offset, &addr) ? function_at(symbols, addr, distance) : NULL;
}

const struct frame_rules *elf_symbols_frame(struct elf_symbols *symbols, u64 offset)
{
	void *known;
	u64 addr;

	if (!symbols->cfi || !address_at(symbols, offset, &addr))
		return NULL;
	known = map_get(&symbols->frames, addr);
	if (!known) {
		known = (void *)frame_rules_read(symbols->cfi, addr) ?: &no_frame;
		map_set(&symbols->frames, addr, known);
	}
	return known == &no_frame ? NULL : known;
}

void elf_symbols_free(struct elf_symbols *symbols)
{
	if (!symbols)
		return;
	map_for_each(entry, &symbols->frames) {
		if (entry->value != &no_frame)
			frame_rules_free(entry->value);
	}
	map_free(&symbols->frames);
	dwarf_cfi_end(symbols->cfi);
	elf_end(symbols->elf);
	free(symbols->segments.items);
	free(symbols->functions.items);
	text_free(&symbols->names);
	free(symbols);
}
