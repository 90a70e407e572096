/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * All that core/ asks of its surroundings. It runs in probe context, in the
 * kernel or in a process, so it calls no library, takes no lock and allocates
 * nothing. Outside the kernel the barriers are spelled so that a sanitizer
 * understands them.
 */
#ifndef FBT_CORE_BASE_H
#define FBT_CORE_BASE_H

#include <linux/types.h>

#ifdef __KERNEL__

#include <linux/atomic.h>
#include <linux/compiler.h>
#include <linux/stddef.h>

/* Of 1, 2, 4 or 8 bytes. Returns what was there. */
#define fbt_fetch_add(pointer, value) xadd(pointer, value)

#else

#include <stdbool.h>
#include <stddef.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s8 s8;
typedef __s32 s32;
typedef __s64 s64;

#ifndef __always_inline
#define __always_inline inline __attribute__((always_inline))
#endif
#define noinline __attribute__((__noinline__))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define READ_ONCE(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WRITE_ONCE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)
#define smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define smp_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)
#define xchg(pointer, value) __atomic_exchange_n(pointer, value, __ATOMIC_SEQ_CST)
#define try_cmpxchg(pointer, old, value) \
	__atomic_compare_exchange_n(pointer, old, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
#define fbt_fetch_add(pointer, value) __atomic_fetch_add(pointer, value, __ATOMIC_SEQ_CST)

/* x86 keeps loads in order, and stores. */
#define smp_rmb() __atomic_signal_fence(__ATOMIC_ACQUIRE)
#define smp_wmb() __atomic_signal_fence(__ATOMIC_RELEASE)

#endif

/* A kernel may zero every local variable, and yet lack the way to exempt one. */
#if !defined(__uninitialized) && __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#elif !defined(__uninitialized)
#define __uninitialized
#endif

#define FBT_WORDS(type) (sizeof(type) / sizeof(u64))

/* 2^64 over the golden ratio. The high bits of a product with it depend on all the others. */
#define FBT_HASH_FACTOR 0x9e3779b97f4a7c15ULL

/* Returns the low half. An __int128 would have the kernel's compiler realign the stack. */
static __always_inline u64 fbt_multiply(u64 a, u64 b, u64 *high)
{
	asm("mulq %2" : "+a"(a), "=d"(*high) : "rm"(b) : "cc");
	return a;
}

/* Both halves of each product go on, so every bit of the result depends on all the words. */
static __always_inline u64 fbt_hash(u64 seed, const u64 *words, size_t count)
{
	/* In one statement, or the compiler spends as much again on moving the halves. */
	for (; count; count--)
		asm("xorq %1, %0; mulq %2; xorq %%rdx, %0"
		    : "+&a"(seed)
		    : "rm"(words[count - 1]), "r"(FBT_HASH_FACTOR)
		    : "rdx", "cc");
	return seed;
}

/* Not memcpy, so that a few words can go from wherever the compiler has them. */
static __always_inline void fbt_copy_words(u64 *to, const u64 *from, unsigned int count)
{
	unsigned int i;

	if (__builtin_constant_p(count)) {
#pragma GCC unroll 8
		for (i = 0; i < count; i++)
			to[i] = from[i];
		return;
	}
	while (count--)
		*to++ = *from++;
}

#endif
