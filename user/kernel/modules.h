/* SPDX-License-Identifier: GPL-2.0 */
/* The modules that are installed for the running kernel. */
#ifndef KERNEL_MODULES_H
#define KERNEL_MODULES_H

#include "base/text.h"
#include "trace/symbols.h"

/* Loads fbtrace.ko, or says why not. */
int module_load_self(void);

/* Adds the functions of an installed module that are not in memory, as waiting. */
struct object *module_read_symbols(struct symbols *symbols, const char *name);
bool module_is_builtin(const char *name);
bool module_read_btf(const char *name, struct text *btf);
bool module_read_build_id(const char *name, struct text *id);

#endif
