// SPDX-License-Identifier: GPL-2.0
/* Is built under several names. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>

#define JOIN(a, b) a##b
#define NAMED(prefix, name) JOIN(prefix, name)

long NAMED(work_of_, NAME)(long number);
long enter(long number);
int atoi(const char *digits);
void *open_sibling(void);

__attribute__((noinline)) long NAMED(work_of_, NAME)(long number)
{
	printf("%s %ld\n", __func__, number);
	return number + 1;
}

__attribute__((constructor)) static void construct(void)
{
	NAMED(work_of_, NAME)(0);
}

long enter(long number)
{
	return NAMED(work_of_, NAME)(number) + 1;
}

int atoi(const char *digits)
{
	return ((int (*)(const char *))dlsym(RTLD_NEXT, "atoi"))(digits) + 1000;
}

void *open_sibling(void)
{
	void *volatile library = dlopen("$ORIGIN/libtwo.so", RTLD_NOW);

	return library;
}
