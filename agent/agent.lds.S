/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The image runs at any address just as it is: it has no data, and nothing to relocate. */
#include "agent/layout.h"

SECTIONS
{
	.image 0 : { KEEP(*(.header)) *(.text*) *(.rodata*) }
	.eh_frame : { agent_frames = .; KEEP(*(.eh_frame)) agent_frames_end = .; }
	.data : { *(.data*) *(.got) *(.rela*) }
	.bss AGENT_IMAGE_SIZE (NOLOAD) : { *(.bss.first) *(.bss*) }
	/DISCARD/ : { *(.note*) *(.comment) *(.got.plt) *(.igot.plt) *(.iplt) }
}

ASSERT(SIZEOF(.data) == 0, "the agent can have no initialised data")
ASSERT(SIZEOF(.bss) <= AGENT_PROCESS_SIZE, "the agent's own memory is too large")
