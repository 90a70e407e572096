/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The sleds that clang's -fxray-instrument leaves in the executable. */
#ifndef LIB_SLEDS_H
#define LIB_SLEDS_H

#include "lib/text.h"

/* Ids count from 1. These two need the third to have been called. */
size_t fbtrace_sleds_count_functions(void);
uintptr_t fbtrace_sleds_function(int32_t id);
void fbtrace_sleds_init(void);
/* Of one function, or with 0 of all. The caller has the lock of the text. */
bool fbtrace_sleds_patch(int32_t id, bool on);

#endif
