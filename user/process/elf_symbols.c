// SPDX-License-Identifier: GPL-2.0
#include "base/elf_file.h"
#include "base/map.h"
#include "process/elf_symbols.h"

struct segment {
	u64 offset;
	u64 size;
	u64 addr;
};

struct function {
	u64 addr;
	u64 size;
	const char *name;
	unsigned int rank; /* of the names for one address, the lowest is shown */
	int index;
};

struct elf_symbols {
	VEC(struct segment) segments;
	VEC(struct function) functions;
	struct elf_file file; /* has no hold on its descriptor any more */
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

/* Into a table of our own, as dwfl_module_addrinfo() would go through all of them each time. */
static void read_functions(struct elf_symbols *symbols)
{
	Dwfl_Module *module = symbols->file.module;

	for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
		GElf_Sym symbol = {};
		GElf_Addr addr;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &addr, NULL, NULL, NULL);
		int type = GELF_ST_TYPE(symbol.st_info);

		if (name && *name && (type == STT_FUNC || type == STT_GNU_IFUNC) &&
		    symbol.st_shndx != SHN_UNDEF)
			*vec_add(&symbols->functions) =
				(struct function){ symbol.st_value, symbol.st_size, name,
						   rank_of(&symbol, name), i };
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
	return b->index - a->index;
}

struct elf_symbols *elf_symbols_read(int fd)
{
	struct elf_symbols *symbols = xzalloc(sizeof(*symbols));
	Elf *elf;

	elf_version(EV_CURRENT);
	/* Not mapped: whoever truncated the file would kill us with SIGBUS. */
	elf = elf_begin(fd, ELF_C_READ, NULL);
	read_segments(symbols, elf);
	if (!symbols->segments.count) {
		elf_end(elf);
		return symbols;
	}
	symbols->file = elf_file_adopt(elf);
	read_functions(symbols);
	symbols->cfi = dwfl_module_eh_cfi(symbols->file.module, &(Dwarf_Addr){ 0 });
	elf_cntl(elf, ELF_C_FDDONE);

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
	return *distance < (function->size ?: 1) ? function->name : NULL;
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
	dwfl_end(symbols->file.session);
	free(symbols->segments.items);
	free(symbols->functions.items);
	free(symbols);
}
