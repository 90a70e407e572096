// SPDX-License-Identifier: GPL-2.0
/*
 * Writing to text, many sites at a time.
 *
 * text_poke switches address space and flushes the TLB on every call, which is
 * nearly all the cost of arming. So writes that follow each other closely go
 * out as one, with the bytes between them rewritten as they stand. That cannot
 * undo anybody's change, since every patcher holds text_mutex, and no CPU can
 * fetch anything new from a byte that is given its own value.
 */
#include <linux/smp.h>
#include <asm/sync_core.h>

#include "compat/unexported.h"
#include "text/poke.h"

/* No longer than a page, so that each page it touches holds a site. */
static u8 pending[PAGE_SIZE];
static unsigned long pending_addr;
static size_t pending_length;

void fbt_poke_flush(void)
{
	if (pending_length)
		kernel_call(text_poke)((void *)pending_addr, pending, pending_length);
	pending_length = 0;
	cond_resched();
}

/* The write may wait for a flush or a sync, and bytes may land in any order. */
void fbt_poke(unsigned long addr, const u8 *bytes, size_t length)
{
	unsigned long end = pending_addr + pending_length;

	lockdep_assert_held(fbt_kernel.text_mutex);
	if (!pending_length || addr < end || addr + length - pending_addr > sizeof(pending)) {
		fbt_poke_flush();
		pending_addr = end = addr;
	}
	memcpy(pending + pending_length, (const void *)end, addr - end);
	memcpy(pending + (addr - pending_addr), bytes, length);
	pending_length = addr + length - pending_addr;
}

static void serialise(void *unused)
{
	sync_core();
}

/* On return, every CPU runs the new bytes and has finished any trap on the old ones. */
void fbt_poke_sync(void)
{
	fbt_poke_flush();
	on_each_cpu(serialise, NULL, 1);
}
