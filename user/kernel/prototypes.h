/* SPDX-License-Identifier: GPL-2.0 */
/* Functions' prototypes, where they are certain. BTF is read when it is first needed. */
#ifndef KERNEL_PROTOTYPES_H
#define KERNEL_PROTOTYPES_H

#include "kernel/naming.h"
#include "kernel/signatures.h"

/* Set the first two and zero the rest. */
struct prototypes {
	struct symbols *symbols;
	const struct device *device;
	struct types types;
	struct signatures signatures;
	struct naming naming;
	struct map tracepoints; /* their prototypes, by those of their callbacks */
	struct map objects; /* their BTF, by name */
};

const struct type *prototype_of(struct prototypes *prototypes, const struct symbol *symbol);
/* As a trace is to have it, with the names of flags. */
const struct type *prototype_of_probe(struct prototypes *prototypes, const struct probe *probe);
/* In its object's BTF: of the function, or of the one that it is a clone of; or 0. */
u32 prototypes_function_id(struct prototypes *prototypes, const struct symbol *symbol);
/* NULL if the object has none. That of system calls has their types too. */
const struct btf *prototypes_btf(struct prototypes *prototypes, const struct object *object);
/* The name of the object that defines a type. */
const char *prototypes_home(const struct prototypes *prototypes, const struct btf *btf, u32 id);

/* How many words hold the arguments, or the result. @prototype may be NULL. */
unsigned int prototype_registers(const struct type *prototype, enum fbtrace_point point);

#endif
