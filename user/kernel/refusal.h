/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KERNEL_REFUSAL_H
#define KERNEL_REFUSAL_H

#include <fbtrace/probe.h>

/* A short word that scripts may rely on. */
const char *refusal_name(enum fbtrace_refusal refusal);
/* The cause and, where there is one, the remedy. */
const char *refusal_text(enum fbtrace_refusal refusal);

#endif
