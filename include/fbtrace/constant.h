/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A macro of the kernel's headers. BTF has none, so the module carries some in an ELF note. */
#ifndef FBTRACE_CONSTANT_H
#define FBTRACE_CONSTANT_H

#include <linux/types.h>

#define FBTRACE_NOTE_OF_CONSTANTS 2

struct fbtrace_constant {
	char set[8];
	char name[32];
	__u64 value;
	__u64 mask; /* the bits that must be as in @value, for the name to apply */
} __attribute__((packed));

#endif
