// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What a compiler calls on its own, even where there is no library. */
#include "core/base.h"

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);

/* Most copies are of a few words, which a string instruction is slow to start on. */
void *memmove(void *to, const void *from, size_t size)
{
	const u8 *source = from;
	u8 *target = to;
	u64 word;

	if ((size_t)(target - source) < size) {
		while (size--)
			target[size] = source[size];
		return to;
	}
	for (; size >= sizeof(word); size -= sizeof(word)) {
		__builtin_memcpy(&word, source, sizeof(word));
		__builtin_memcpy(target, &word, sizeof(word));
		source += sizeof(word);
		target += sizeof(word);
	}
	while (size--)
		*target++ = *source++;
	return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
	return memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size)
{
	void *at = to;

	asm volatile("rep stosb" : "+D"(at), "+c"(size) : "a"(byte) : "memory");
	return to;
}
