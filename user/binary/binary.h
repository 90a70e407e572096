/* SPDX-License-Identifier: GPL-2.0 */
/* A program or a shared library, read for patching. All addresses are the file's own. */
#ifndef BINARY_BINARY_H
#define BINARY_BINARY_H

#include "base/elf_file.h"
#include "base/map.h"

struct section {
	const char *name;
	u64 addr, size;
	u64 flags;
	u32 type;
	Elf_Scn *handle;
};

struct label {
	const char *name; /* with no version */
	u64 addr, size;
	bool is_function, is_ifunc;
	u8 binding;
};

/* A compiler's, as the file has it. */
struct sled {
	u64 addr, function;
	u8 kind; /* enum xray_kind */
	u32 id; /* of its function, as XRay counts them */

	/* Of an event. */
	u8 operands
		[3]; /* the registers that its call's arguments come from, as the CPU numbers them */
	u8 call_at; /* where that call's distance is */
	u64 target; /* that the distance gives, if it is measured from the end of the sled */
};

struct binary {
	char *path;
	const char *name; /* without the directory */
	int fd;
	struct elf_file file;
	Elf *elf;
	Dwarf_CFI *cfi; /* or NULL */
	bool is_fixed; /* at its addresses, so that any number in it may be one of them */
	VEC(struct section) sections; /* that are loaded, in order */
	VEC(GElf_Phdr) segments;
	VEC(struct label) labels; /* that it defines, in order */
	VEC(char *) strings;
	struct map by_name;
	struct map imports;

	u64 code_start, code_end; /* around all its code */
	u8 *code;

	VEC(struct sled) sleds;
	struct map sleds_by_address, sleds_by_function;
	u32 nr_xray_ids;
	u64 return_hook; /* GCC's __return__, or 0 */
};

/*
 * Takes @fd. Debug files are looked for under @root, which may be "". Returns NULL
 * and sets @why if it is no x86-64 program or library that can be read.
 */
struct binary *binary_open(int fd, const char *path, const char *root, const char **why);
void binary_close(struct binary *binary);

/* These return NULL if there is none. */
const struct section *binary_section_at(const struct binary *binary, u64 addr);
Elf_Data *binary_section_data(const struct binary *binary, const char *name, u64 *addr);
const struct label *binary_label(const struct binary *binary, const char *name);
/* Gives the bytes from there to the end of the section. */
const u8 *binary_bytes(const struct binary *binary, u64 addr, size_t *size);

bool section_is_plt(const struct section *section);

static inline bool binary_has_code_at(const struct binary *binary, u64 addr)
{
	return addr >= binary->code_start && addr < binary->code_end;
}

static inline const u8 *binary_code(const struct binary *binary, u64 addr)
{
	return binary->code + (addr - binary->code_start);
}

#endif
