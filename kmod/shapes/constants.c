// SPDX-License-Identifier: GPL-2.0
/* The note that <fbtrace/constant.h> describes. */
#include <linux/elf.h>
#include <linux/fcntl.h>
#include <linux/fs.h>
#include <linux/gfp.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/namei.h>
#include <linux/net.h>
#include <linux/sched.h>
#include <linux/signal.h>
#include <linux/socket.h>

#include <fbtrace/constant.h>
#include <fbtrace/ioctl.h>

enum {
#define CONSTANT(set, name, value, mask) +1
	COUNT = 0
#include "shapes/constant_table.h"
#undef CONSTANT
};

#define CONSTANT(set, name, value, mask) { set, name, (__force u64)(value), (__force u64)(mask) },

static const struct {
	struct elf64_note head;
	char owner[sizeof(FBTRACE_DEVICE)];
	struct fbtrace_constant constants[COUNT];
} note __used __aligned(4) __section(".note.fbtrace") = {
	{ sizeof(note.owner), sizeof(note.constants), FBTRACE_NOTE_OF_CONSTANTS },
	FBTRACE_DEVICE,
	{
#include "shapes/constant_table.h"
	},
};
