/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The nops that GCC lists in __mcount_loc and __return_loc. */
#ifndef LIB_NOPS_H
#define LIB_NOPS_H

#include "lib/text.h"

/* The caller has the lock of the text. */
bool fbtrace_nops_patch(bool on);

/* The entry's nop whose copy, in a stub of the tool's, ends at this address; or else 0. */
uintptr_t fbtrace_nops_original(uintptr_t end);

#endif
