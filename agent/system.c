// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <linux/futex.h>

#include "agent/system.h"
#include "agent/seat.h"

#define NAP_NS 10000000

/* In trampolines.S. */
void agent_clear_id_flag(void);

static u32 nr_calling;

long system_call(long number, long a, long b, long c, long d, long e)
{
	long result = -ENOSYS;

	/* It is no call of the program's. The trampoline will put the flags back. */
	if (image.tells_kernel)
		agent_clear_id_flag();
	fbt_fetch_add(&nr_calling, 1);
	if (!READ_ONCE(process.is_filtered)) {
		register long r10 asm("r10") = d, r8 asm("r8") = e, r9 asm("r9") = 0;

		asm volatile("syscall"
			     : "=a"(result)
			     : "0"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			     : "rcx", "r11", "memory");
	}
	fbt_fetch_add(&nr_calling, -1);
	return result;
}

static void spin(const u32 *word, u32 value)
{
	u64 start = read_ticks();

	while (READ_ONCE(*word) == value &&
	       agent_scale(&image.clocks[0], read_ticks() - start) < NAP_NS)
		__builtin_ia32_pause();
}

void system_forswear(void)
{
	xchg(&process.is_filtered, true);
	WRITE_ONCE(image.shared->has_spinners, true);
	/* One that a signal handler has jumped out of never ends. */
	for (int tries = 0; tries < 10 && READ_ONCE(nr_calling); tries++)
		spin(&nr_calling, READ_ONCE(nr_calling));
}

void system_after_fork(void)
{
	nr_calling = 0;
}

void system_nap(const u32 *word, u32 value)
{
	const long timeout[] = { 0, NAP_NS };

	if (system_call(__NR_futex, (long)word, FUTEX_WAIT, value, (long)timeout, 0) == -ENOSYS)
		spin(word, value);
}
