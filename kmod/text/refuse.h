/* SPDX-License-Identifier: GPL-2.0 */
/* Functions that no engine may touch. */
#ifndef FBT_TEXT_REFUSE_H
#define FBT_TEXT_REFUSE_H

#include <fbtrace/probe.h>

#include "text/object.h"

enum fbtrace_refusal fbt_vet_function(struct fbt_object *object, unsigned long addr,
				      unsigned long *end, unsigned long *fentry);
bool fbt_is_cold_part(const char *name);

#endif
