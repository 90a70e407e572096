/* SPDX-License-Identifier: GPL-2.0 */
/* The prototypes of system calls, which the kernel has only as text. They are made into BTF. */
#ifndef KERNEL_SIGNATURES_H
#define KERNEL_SIGNATURES_H

#include "kernel/btf.h"
#include "kernel/device.h"

/* All zeroes is a new one. */
struct signatures {
	struct btf_converter converter;
	struct map named_types; /* of the kernel's BTF */
	struct map known; /* by symbol */
};

/* @base may be NULL. */
void signatures_begin(struct signatures *signatures, struct btf *base, struct types *types);
const struct type *signature_of(struct signatures *signatures, const struct device *device,
				const char *symbol);

#endif
