/* SPDX-License-Identifier: GPL-2.0 */
/* What 'fbtrace list' prints of each probe, be it the kernel's or a program's. */
#ifndef CMD_LISTING_H
#define CMD_LISTING_H

#include "arm/probing.h"
#include "process/workload.h"

struct listing {
	struct probing probing;
	struct workload workload; /* whose files are meant, if any */
	bool verbose, refused, sites, json;
	struct text out;
};

struct listed {
	enum fbtrace_provider provider;
	const char *module, *name, *symbol;
	unsigned int nth;
	u64 addr; /* or 0 */
	const struct type *prototype;
	bool has_some; /* of what was asked for, though something is refused */
	const char *reason, *message; /* or NULL */
};

void listing_add(struct listing *listing, const struct listed *listed);
void listing_add_sites(struct listing *listing, const struct probe *probe);

#endif
