/* SPDX-License-Identifier: GPL-2.0 */
/* A recording's dynamic variables, with the worker that sweeps them. */
#ifndef FBT_RECORDING_VARIABLES_H
#define FBT_RECORDING_VARIABLES_H

#include "core/variables.h"

/* They take at most @size bytes. Returns NULL if memory is short. */
struct fbt_variables *fbt_variables_create(size_t size);
/* No probe uses them any more. They may be NULL. */
void fbt_variables_destroy(struct fbt_variables *variables);

#endif
