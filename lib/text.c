// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/sled_bytes.h"
#include "lib/text.h"

#define PAGE_BYTES 4096UL
#define JUMP 0xe9
/* How far into a stub its copy of a sled may be. */
#define MAX_LEAD 256

bool fbtrace_text_is_busy;

static uintptr_t open_start, open_end;

void fbtrace_text_close(void)
{
	if (open_end)
		mprotect((void *)open_start, open_end - open_start, PROT_READ | PROT_EXEC);
	open_start = open_end = 0;
}

bool fbtrace_text_open(const uint8_t *bytes, size_t size)
{
	uintptr_t start = (uintptr_t)bytes & -PAGE_BYTES;
	uintptr_t end = ((uintptr_t)bytes + size + PAGE_BYTES - 1) & -PAGE_BYTES;

	if (start >= open_start && end <= open_end)
		return true;
	fbtrace_text_close();
	if (mprotect((void *)start, end - start, PROT_READ | PROT_WRITE | PROT_EXEC))
		return false;
	open_start = start;
	open_end = end;
	return true;
}

bool fbtrace_text_aim(uint8_t *end, void (*target)(void))
{
	int64_t distance = (int64_t)((uintptr_t)target - (uintptr_t)end);
	int32_t near = (int32_t)distance;

	if (near == distance)
		memcpy(end - sizeof(near), &near, sizeof(near));
	return near == distance;
}

bool fbtrace_text_is_aimed(const uint8_t *end, void (*target)(void))
{
	int32_t distance;

	memcpy(&distance, end - sizeof(distance), sizeof(distance));
	return (uintptr_t)(end + distance) == (uintptr_t)target;
}

uint8_t *fbtrace_text_follow(uint8_t *sled)
{
	int32_t distance;

	if (*sled != JUMP)
		return sled;
	memcpy(&distance, sled + 1, sizeof(distance));
	sled += 1 + sizeof(distance) + distance;
	for (int i = 0; i < MAX_LEAD; i++) {
		if (!memcmp(sled + i, XRAY_COPY_MARK, XRAY_COPY_MARK_SIZE))
			return sled + i + XRAY_COPY_MARK_SIZE;
	}
	return NULL;
}

/* Whichever thread had the lock is not in the child. */
__attribute__((constructor(101))) static void expect_forks(void)
{
	pthread_atfork(NULL, NULL, fbtrace_text_unlock);
}
