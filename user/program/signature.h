/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a function's arguments and result are, by the System V ABI, and where they go
 * among an event's words. Those start as the kernel's do, with the six registers and
 * then the stack. Whatever is passed in a vector register comes after that.
 */
#ifndef PROGRAM_SIGNATURE_H
#define PROGRAM_SIGNATURE_H

#include "binary/usdt.h"
#include "kernel/btf.h"
#include "program/debug_info.h"

struct signature {
	const struct type *prototype; /* NULL unless it is certain */
	struct agent_values values[FBTRACE_POINTS];
};

/* These two add types to the BTF, and so come before any use of that. */
void declaration_prepare(struct btf *btf, struct declaration *declaration);
void marker_declare(struct btf *btf, const struct marker *marker, struct declaration *declaration);

/* @declaration may be NULL. */
struct signature signature_of_function(struct btf_converter *converter,
				       const struct declaration *declaration);
const struct type *prototype_of_marker(struct btf_converter *converter,
				       const struct declaration *declaration);

#endif
