/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions that the kernel thinks safe to probe, and that are not for us.
 * They are found by walking the running kernel's own calls.
 */
#ifndef FBT_TEXT_UNSAFE_H
#define FBT_TEXT_UNSAFE_H

#include <fbtrace/probe.h>

#include "text/object.h"

int fbt_unsafe_init(void);
/* @name is without the suffix of a clone. */
enum fbtrace_refusal fbt_unsafe_reason(const struct fbt_object *object, unsigned long addr,
				       const char *name);

#endif
