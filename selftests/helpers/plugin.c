// SPDX-License-Identifier: GPL-2.0
/* Built twice, into libraries that differ only in the name of this function. */
#include <unistd.h>

static __attribute__((noinline)) int NAME(void)
{
	return getppid() + 1;
}

int enter(void);

int enter(void)
{
	return NAME() + 1;
}
