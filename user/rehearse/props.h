/* SPDX-License-Identifier: GPL-2.0 */
/* What a rehearsal needs of the host, and what to do about whatever is missing. */
#ifndef REHEARSE_PROPS_H
#define REHEARSE_PROPS_H

#include "rehearse/image.h"
#include "rehearse/module_file.h"
#include "rehearse/verdict.h"

struct props {
	struct image image;
	struct module_file module;
	char *qemu;
	struct text qemu_version;
};

/* Makes a finding of each. One that is NULL is searched for. */
struct props props_gather(struct verdict *verdict, const char *image, const char *module,
			  const char *qemu);
void props_free(struct props *props);

#endif
