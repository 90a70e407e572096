/* SPDX-License-Identifier: GPL-2.0 */
/* Functions' prototypes, where they are certain. BTF is read when it is first needed. */
#ifndef KERNEL_PROTOTYPES_H
#define KERNEL_PROTOTYPES_H

#include "trace/probe.h"
#include "trace/symbols.h"
#include "trace/types.h"

/* Set @symbols and zero the rest. */
struct prototypes {
	struct symbols *symbols;
	struct types types;
	struct map sources; /* by object */
};

const struct type *prototype_of(struct prototypes *prototypes, const struct symbol *symbol);
const struct type *prototype_of_probe(struct prototypes *prototypes, const struct probe *probe);
void prototypes_free(struct prototypes *prototypes);

/* How many registers hold the arguments, or the result. @prototype may be NULL. */
unsigned int prototype_registers(const struct type *prototype, enum fbtrace_point point);

#endif
