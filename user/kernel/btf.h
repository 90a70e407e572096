/* SPDX-License-Identifier: GPL-2.0 */
/* From BTF to a trace's types, with parameters placed as x86-64 passes them. */
#ifndef KERNEL_BTF_H
#define KERNEL_BTF_H

#include <bpf/btf.h>

#include "trace/types.h"

struct btf_converter {
	struct btf *btf; /* NULL if the object has none */
	struct types *types;
	bool has_floats; /* which are then shown as numbers, and small arrays by their elements */
	struct map converted; /* by BTF id */
	struct btf_dump *dump;
	struct text name;
};

/* Anything larger is passed and returned in memory. */
#define MAX_IN_REGISTERS 16
#define VECTOR_REGISTERS 8

/* How a value is passed. A word that has only floating-point numbers takes a vector register. */
struct passing {
	bool in_memory;
	bool is_aligned_16;
	u8 integer_words, float_words; /* a bit for each */
};

struct passing btf_passing(const struct btf *btf, const struct type *type);

static inline bool passing_is_x87(struct passing passing)
{
	return passing.float_words == 3 && passing.is_aligned_16;
}

/* Of a parameter or a result. */
const struct type *btf_convert_type(struct btf_converter *converter, u32 id);
/* Returns NULL if @id is no prototype. */
const struct type *btf_convert_prototype(struct btf_converter *converter, u32 id);

#endif
