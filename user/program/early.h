/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the files that a script is checked against before anything runs. */
#ifndef PROGRAM_EARLY_H
#define PROGRAM_EARLY_H

#include <sys/types.h>

#include "program/patchings.h"

/* Its executable, and the libraries that the loader says it starts with. None of its own code runs. */
int early_add_command(struct patchings *patchings, const char *program);
/* What it has mapped now. */
int early_add_process(struct patchings *patchings, pid_t pid);

#endif
