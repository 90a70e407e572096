// SPDX-License-Identifier: GPL-2.0
#include "base/debug_file.h"
#include "base/elf_file.h"
#include "base/map.h"
#include "process/elf_symbols.h"

struct function {
	u64 addr;
	u64 size;
	const char *name;
	unsigned int rank; /* of the names for one address, the lowest is shown */
	int index;
};

struct elf_symbols {
	VEC(struct function) functions;
	Elf *elf; /* has no hold on its file any more */
	Dwfl *session; /* owns that */
	Dwarf_CFI *cfi;
	struct map frames; /* by offset */
};

/* In the map, for an offset that has no rules. */
static char no_frame;

/* Exported names first, and then "read" before "__read", though libc makes the former weak. */
static unsigned int rank_of(const GElf_Sym *symbol, const char *name)
{
	int binding = GELF_ST_BIND(symbol->st_info);

	return !symbol->st_size << 3 | (binding == STB_LOCAL) << 2 | (name[0] == '_') << 1 |
	       (binding == STB_WEAK);
}

/* Into a table of our own, as dwfl_module_addrinfo() would go through all of them each time. */
static void read_functions(struct elf_symbols *symbols, Dwfl_Module *module)
{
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
	struct elf_file file;
	Elf *elf;

	elf_version(EV_CURRENT);
	/* Not mapped: whoever truncated the file would kill us with SIGBUS. */
	elf = elf_begin(fd, ELF_C_READ, NULL);
	if (!gelf_getphdr(elf, 0, &(GElf_Phdr){})) {
		elf_end(elf);
		return symbols;
	}
	file = elf_file_adopt(elf, debug_file_open(elf, "", ""));
	symbols->elf = elf;
	symbols->session = file.session;
	read_functions(symbols, file.module);
	symbols->cfi = dwfl_module_eh_cfi(file.module, &(Dwarf_Addr){ 0 });
	elf_cntl(elf, ELF_C_FDDONE);

	vec_sort(&symbols->functions, by_address);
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
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(symbols->elf, i, &segment); i++) {
		*addr = offset - segment.p_offset + segment.p_vaddr;
		if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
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
	void *known = map_get(&symbols->frames, offset);
	u64 addr;

	if (!known && symbols->cfi && address_at(symbols, offset, &addr)) {
		known = (void *)frame_rules_read(symbols->cfi, addr) ?: &no_frame;
		map_set(&symbols->frames, offset, known);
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
	dwfl_end(symbols->session);
	free(symbols->functions.items);
	free(symbols);
}
