/* SPDX-License-Identifier: GPL-2.0 */
/* The ELF notes of the running kernel and its modules, as sysfs shows them. */
#ifndef KERNEL_ELF_NOTES_H
#define KERNEL_ELF_NOTES_H

#include "base/text.h"

/* These add to @text, and return false if there is no such note. */
bool read_build_id(const char *module, struct text *text);
/* See kmod/shapes/list.awk. */
bool read_array_shapes(struct text *text);
/* See <fbtrace/constant.h>. */
bool read_constants(struct text *text);

#endif
