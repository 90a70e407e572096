/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a binary's debug file, where packages put it. Only local files are tried. */
#ifndef BASE_DEBUG_FILE_H
#define BASE_DEBUG_FILE_H

#include <libelf.h>

/* Returns a descriptor, or -1. @path is as the process sees it, under @root. */
int debug_file_open(Elf *elf, const char *path, const char *root);

#endif
