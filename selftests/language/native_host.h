/* SPDX-License-Identifier: GPL-2.0 */
/* Runs programs as native code, in this process. */
#ifndef LANGUAGE_NATIVE_HOST_H
#define LANGUAGE_NATIVE_HOST_H

#include "core/host.h"

/* Takes the place of fbt_machine_run. Only the first six arguments are at hand. */
void run_natively(struct fbt_firing *firing, struct fbt_machine *machine,
		  const struct fbtrace_insn *start);

#endif
