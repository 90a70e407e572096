/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sleds of clang's -fxray-instrument, GCC's listed nops, and its calls of __return__. Each moves
 * as one plain instruction, and the library that patches a sled follows it to its stub.
 */
#ifndef BINARY_SLEDS_H
#define BINARY_SLEDS_H

#include "binary/binary.h"
#include "lib/sled_bytes.h"

/* Fills in the binary's, before anything else is decoded. */
void sleds_read(struct binary *binary);

#endif
