// SPDX-License-Identifier: GPL-2.0
#include "binary/pointers.h"

#ifndef SHT_RELR
#define SHT_RELR 19
#endif

struct taker {
	void (*take)(void *data, const struct pointer *pointer);
	void *data;
};

static void read_relocations(const struct binary *binary, Elf_Scn *section, struct taker taker)
{
	Elf_Data *data = elf_getdata(section, NULL), *symbols;
	GElf_Shdr header = {}, table = {};
	GElf_Rela relocation;
	Elf_Scn *link;

	gelf_getshdr(section, &header);
	link = elf_getscn(binary->elf, header.sh_link);
	gelf_getshdr(link, &table);
	symbols = elf_getdata(link, NULL);
	for (int i = 0; gelf_getrela(data, i, &relocation); i++) {
		struct pointer pointer = { relocation.r_offset, .is_relocated = true };
		GElf_Sym symbol = {};

		gelf_getsym(symbols, GELF_R_SYM(relocation.r_info), &symbol);
		if (!GELF_R_SYM(relocation.r_info) || symbol.st_shndx != SHN_UNDEF)
			pointer.target = symbol.st_value + relocation.r_addend;
		if (GELF_R_TYPE(relocation.r_info) == R_X86_64_JUMP_SLOT)
			pointer.lazy_name = elf_strptr(binary->elf, table.sh_link, symbol.st_name);
		taker.take(taker.data, &pointer);
	}
}

static void read_words(const struct binary *binary, const struct section *section,
		       struct taker taker)
{
	u64 start = (section->addr + sizeof(u64) - 1) & -sizeof(u64);
	size_t size;
	const u8 *bytes = binary_bytes(binary, start, &size);

	for (size_t at = 0; at + sizeof(u64) <= size; at += sizeof(u64)) {
		struct pointer pointer = { start + at };

		memcpy(&pointer.target, bytes + at, sizeof(u64));
		if (binary_has_code_at(binary, pointer.target))
			taker.take(taker.data, &pointer);
	}
}

void pointers_read(const struct binary *binary,
		   void (*take)(void *data, const struct pointer *pointer), void *data)
{
	const struct taker taker = { take, data };
	bool is_packed = false;

	vec_for_each(section, &binary->sections) {
		is_packed |= section->type == SHT_RELR;
		if (section->type == SHT_RELA)
			read_relocations(binary, section->handle, taker);
	}
	/* A packed relocation has its target in the place itself. */
	vec_for_each(section, &binary->sections) {
		bool is_writable = section->flags & SHF_WRITE;

		if (binary->is_fixed ? (is_writable || section->type == SHT_PROGBITS) &&
					       !(section->flags & SHF_EXECINSTR) &&
					       !strstr(section->name, "eh_frame") :
				       is_packed && is_writable)
			read_words(binary, section, taker);
	}
}
