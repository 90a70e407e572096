/* SPDX-License-Identifier: GPL-2.0 */
/* The functions among which a resolver chooses. Only the chosen one runs, so all are probed. */
#ifndef BINARY_IFUNC_H
#define BINARY_IFUNC_H

#include "binary/pieces.h"

#define MAX_CANDIDATES 32

/* Returns how many, or 0 if the choice may fall on code elsewhere. */
size_t ifunc_candidates(const struct binary *binary, const struct pieces *pieces, u64 resolver,
			u64 candidates[MAX_CANDIDATES]);

#endif
