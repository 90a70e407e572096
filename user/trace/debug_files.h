/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the debug info of one very build of the kernel, a module or a program. Only local files are tried. */
#ifndef TRACE_DEBUG_FILES_H
#define TRACE_DEBUG_FILES_H

#include "base/elf_file.h"
#include "trace/probe.h"

struct debug_files *debug_files_open(const char *release, const char *const *places, size_t count);
/*
 * Gives no session if it is not there, and then says why if the user named places.
 * @path is where a program or a library was, or NULL for the kernel and its modules.
 */
struct elf_file debug_files_find(struct debug_files *files, const char *module, const char *id,
				 const char *path);
void debug_files_close(struct debug_files *files);

#endif
