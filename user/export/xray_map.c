// SPDX-License-Identifier: GPL-2.0
/*
 * LLVM numbers the functions of the section xray_instr_map from 1, and looks up
 * their addresses among the symbols. The addresses are made up; there is no code.
 */
#include <errno.h>
#include <libelf.h>

#include "export/binary.h"
#include "export/xray_map.h"

#define TEXT_ADDRESS 0x1000
#define FUNCTION_SIZE 16
#define MAX_RESERVED (1U << 20)

enum section {
	TEXT = 1,
	SLEDS,
	SYMBOLS,
	STRINGS, /* the names of the sections too */
	SECTIONS
};

struct sled {
	u64 address;
	u64 function;
	u8 kind; /* 0 is an entry */
	u8 always_instrument;
	u8 version; /* 0 has absolute addresses */
	u8 padding[13];
};

static u32 begin_name(struct xray_map *map)
{
	text_add_char(&map->names, '\0');
	return map->names.length;
}

void xray_map_reserve(struct xray_map *map, u32 count)
{
	for (; map->nr_reserved < count && map->nr_reserved < MAX_RESERVED; map->nr_reserved++)
		*vec_add(&map->offsets) = 0;
}

u32 xray_map_add(struct xray_map *map, const struct function *function, const char *prefix)
{
	u32 id = function->xray_id;

	if (*prefix || !id || id > map->nr_reserved || map->offsets.items[id - 1]) {
		vec_add(&map->offsets);
		id = map->offsets.count;
	}
	map->offsets.items[id - 1] = begin_name(map);
	text_add(&map->names, prefix);
	text_add_symbol(&map->names, function);
	return id;
}

static bool add_section(Elf *elf, const Elf64_Shdr *wanted, void *bytes)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf64_Shdr *header = elf64_getshdr(section);
	Elf_Data *data = elf_newdata(section);

	if (!header || !data)
		return false;
	*header = *wanted;
	data->d_buf = bytes;
	data->d_size = wanted->sh_size;
	data->d_align = sizeof(u64);
	return true;
}

static bool write_elf(Elf *elf, struct xray_map *map, struct sled *sleds, Elf64_Sym *symbols)
{
	static const char *const names[SECTIONS] = {
		[TEXT] = ".text",
		[SLEDS] = "xray_instr_map",
		[SYMBOLS] = ".symtab",
		[STRINGS] = ".strtab",
	};
	size_t count = map->offsets.count;
	Elf64_Shdr sections[SECTIONS] = {
		[TEXT] = { .sh_type = SHT_NOBITS,
			   .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
			   .sh_addr = TEXT_ADDRESS,
			   .sh_size = count * FUNCTION_SIZE },
		[SLEDS] = { .sh_type = SHT_PROGBITS, .sh_size = count * sizeof(*sleds) },
		[SYMBOLS] = { .sh_type = SHT_SYMTAB,
			      .sh_size = (count + 1) * sizeof(*symbols),
			      .sh_link = STRINGS,
			      .sh_info = 1, /* the first global one */
			      .sh_entsize = sizeof(*symbols) },
		[STRINGS] = { .sh_type = SHT_STRTAB },
	};
	Elf64_Ehdr *header = elf64_newehdr(elf);

	if (!header)
		return false;
	header->e_ident[EI_DATA] = ELFDATA2LSB;
	header->e_version = EV_CURRENT;
	header->e_type = ET_EXEC;
	header->e_machine = EM_X86_64;
	header->e_shstrndx = STRINGS;
	for (enum section i = TEXT; i < SECTIONS; i++) {
		sections[i].sh_name = begin_name(map);
		text_add(&map->names, names[i]);
	}
	sections[STRINGS].sh_size = begin_name(map);

	return add_section(elf, &sections[TEXT], NULL) &&
	       add_section(elf, &sections[SLEDS], sleds) &&
	       add_section(elf, &sections[SYMBOLS], symbols) &&
	       add_section(elf, &sections[STRINGS], map->names.data) &&
	       elf_update(elf, ELF_C_WRITE) >= 0;
}

int xray_map_write(struct xray_map *map, struct sink *out)
{
	struct sled *sleds = xzalloc((map->offsets.count + 1) * sizeof(*sleds));
	Elf64_Sym *symbols = xzalloc((map->offsets.count + 1) * sizeof(*symbols));
	int result = 0;
	Elf *elf;

	for (size_t i = 0; i < map->offsets.count; i++) {
		sleds[i].address = sleds[i].function = TEXT_ADDRESS + i * FUNCTION_SIZE;
		symbols[i + 1] = (Elf64_Sym){
			.st_name = map->offsets.items[i],
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = TEXT,
			.st_value = sleds[i].function,
			.st_size = FUNCTION_SIZE,
		};
	}
	elf_version(EV_CURRENT);
	errno = 0;
	elf = elf_begin(out->fd, ELF_C_WRITE, NULL);
	if (!elf || !write_elf(elf, map, sleds, symbols))
		result = fail("cannot write %s: %s", out->name,
			      errno ? strerror(errno) : elf_errmsg(-1));
	elf_end(elf);
	free(symbols);
	free(sleds);
	return result;
}

void xray_map_free(struct xray_map *map)
{
	text_free(&map->names);
	free(map->offsets.items);
}
