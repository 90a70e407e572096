/* SPDX-License-Identifier: GPL-2.0 */
/* The functions of a program or a shared library, and the rules for unwinding them. */
#ifndef PROCESS_ELF_SYMBOLS_H
#define PROCESS_ELF_SYMBOLS_H

#include "process/frame_rules.h"

/* Gives an empty table for a file that is not ELF. Keeps no hold on @fd. */
struct elf_symbols *elf_symbols_read(int fd);
/* Returns the function at an offset in the file, or NULL, and how far into it that is. */
const char *elf_symbols_find(const struct elf_symbols *symbols, u64 offset, u64 *distance);
/* Returns the rules of .eh_frame for an offset in the file, or NULL. */
const struct frame_rules *elf_symbols_frame(struct elf_symbols *symbols, u64 offset);
void elf_symbols_free(struct elf_symbols *symbols);

#endif
