/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Writing to the program's own code, for one caller at a time. */
#ifndef LIB_TEXT_H
#define LIB_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These bytes stay writable until the next call of either. */
bool fbtrace_text_open(const uint8_t *bytes, size_t size);
void fbtrace_text_close(void);
/* Puts the distance to @target into the four bytes before @end. Returns false if it is too far. */
bool fbtrace_text_aim(uint8_t *end, void (*target)(void));
bool fbtrace_text_is_aimed(const uint8_t *end, void (*target)(void));

/* Where the tool has put a jump over a sled, that goes on in a stub. Returns it, or NULL. */
uint8_t *fbtrace_text_follow(uint8_t *sled);

extern bool fbtrace_text_is_busy;

static inline bool fbtrace_text_try_lock(void)
{
	return !__atomic_exchange_n(&fbtrace_text_is_busy, true, __ATOMIC_ACQUIRE);
}

static inline void fbtrace_text_unlock(void)
{
	fbtrace_text_close();
	__atomic_store_n(&fbtrace_text_is_busy, false, __ATOMIC_RELEASE);
}

#endif
