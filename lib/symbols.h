/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The names of the program's functions, from its files. */
#ifndef LIB_SYMBOLS_H
#define LIB_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct self_symbol {
	uintptr_t addr, size;
	const char *name;
};

struct self_file {
	struct self_file *next;
	char name[256];
	bool is_executable;
	uintptr_t bias, start, end;
	void *bytes;
	size_t size;
	struct self_symbol *symbols; /* in order */
	size_t count;
};

/* With too little memory or no access, a file has no symbols. */
struct self_file *fbtrace_files_read(void);
void fbtrace_files_free(struct self_file *files);
/* These return NULL if there is none. */
const struct self_file *fbtrace_file_at(const struct self_file *files, uintptr_t addr);
const struct self_symbol *fbtrace_symbol_at(const struct self_file *file, uintptr_t addr);

#endif
