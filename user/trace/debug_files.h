/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the debug info of one very build of the kernel or a module. Only local files are tried. */
#ifndef TRACE_DEBUG_FILES_H
#define TRACE_DEBUG_FILES_H

#include <elfutils/libdwfl.h>

#include "trace/probe.h"

struct debug_file {
	Dwfl *session; /* NULL if there is none; the caller ends it */
	Dwfl_Module *module;
};

struct debug_files *debug_files_open(const char *release, const char *const *places, size_t count);
/* If the user named places and it is not there, this warns and says why. */
struct debug_file debug_files_find(struct debug_files *files, const char *module, const char *id);
void debug_files_close(struct debug_files *files);

#endif
