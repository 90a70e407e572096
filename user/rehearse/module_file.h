/* SPDX-License-Identifier: GPL-2.0 */
/* The module that is to be rehearsed, as a file. Nothing here loads it. */
#ifndef REHEARSE_MODULE_FILE_H
#define REHEARSE_MODULE_FILE_H

#include "base/text.h"

struct module_file {
	char *path; /* NULL if the search found nothing */
	char release[128]; /* that it was built for; empty if it is no module */
	struct text info; /* as lines */
};

struct module_file module_file_open(const char *path);
/* The one beside the tool, unless only the installed one is for @release. */
struct module_file module_file_find(const char *release);
void module_file_free(struct module_file *file);

#endif
