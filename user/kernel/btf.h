/* SPDX-License-Identifier: GPL-2.0 */
/* From BTF to a trace's types, with parameters placed as x86-64 passes them. */
#ifndef KERNEL_BTF_H
#define KERNEL_BTF_H

#include <bpf/btf.h>

#include "trace/types.h"

struct btf_converter {
	struct btf *btf; /* NULL if the object has none */
	struct types *types;
	struct map converted; /* by BTF id */
	struct btf_dump *dump;
	struct text name;
};

/* Returns NULL if @id is no prototype. */
const struct type *btf_convert_prototype(struct btf_converter *converter, u32 id);

#endif
