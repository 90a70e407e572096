/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The compilers' sleds, as the library and the tool both know them. */
#ifndef LIB_SLED_BYTES_H
#define LIB_SLED_BYTES_H

#include <stdint.h>

/* A handler is told the same numbers. */
enum xray_kind {
	XRAY_SLED_ENTRY,
	XRAY_SLED_EXIT,
	XRAY_SLED_TAIL,
	XRAY_SLED_ARGUMENT,
	XRAY_SLED_CUSTOM,
	XRAY_SLED_TYPED,
	XRAY_SLED_NOP, /* is none of XRay's, but one that GCC lists */
};

/* From this version on, each address is relative to its own field. */
#define XRAY_RELATIVE_VERSION 2

/* An item of the section xray_instr_map. */
struct xray_sled {
	int64_t address, function;
	uint8_t kind, is_forced, version;
	uint8_t padding[13];
};

#define XRAY_SLED_SIZE 11
#define GCC_NOP "\x0f\x1f\x44\x00\x00"
#define GCC_NOP_SIZE 5

static inline unsigned int xray_sled_size(enum xray_kind kind)
{
	if (kind == XRAY_SLED_NOP)
		return GCC_NOP_SIZE;
	return kind == XRAY_SLED_TYPED ? 22 : kind == XRAY_SLED_CUSTOM ? 17 : XRAY_SLED_SIZE;
}

/* A nop, which comes just before a sled that has moved to a stub. */
#define XRAY_COPY_MARK "\x0f\x1f\x84\x00XRay"
#define XRAY_COPY_MARK_SIZE 8

#endif
