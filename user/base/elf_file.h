/* SPDX-License-Identifier: GPL-2.0 */
/* One ELF file as libdwfl sees it. No other file is looked for, here or on the network. */
#ifndef BASE_ELF_FILE_H
#define BASE_ELF_FILE_H

#include <elfutils/libdwfl.h>

#include "base/text.h"

struct elf_file {
	Dwfl *session; /* the caller ends it, whatever the result */
	Dwfl_Module *module; /* NULL if the file cannot be read */
};

/* The file may be packed with gzip, xz or zstd. */
struct elf_file elf_file_open(const char *path);
/* For a file that must not be mapped. The session takes over @elf, and @debug_fd unless it is -1. */
struct elf_file elf_file_adopt(Elf *elf, int debug_fd);
/* Adds it in hex, or returns false if there is none. */
bool elf_file_build_id(struct elf_file file, struct text *id);
void text_add_build_id(struct text *text, const u8 *bytes, size_t size);
/* "" if it has none. */
const char *elf_section_name(Elf *elf, Elf_Scn *section);

#endif
