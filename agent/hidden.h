/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Comes before every file, so that nothing is reached through a table that would need relocating. */
#ifndef __ASSEMBLER__
#pragma GCC visibility push(hidden)
#endif
