/* SPDX-License-Identifier: GPL-2.0 */
/* Types, messages and memory, for every part of the tool. */
#ifndef BASE_BASE_H
#define BASE_BASE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define NSEC_PER_SEC 1000000000ULL
#define NSEC_PER_MSEC 1000000ULL
#define PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
/* For the rare part of a hot function, which would make every call save registers. */
#define NOINLINE __attribute__((__noinline__))
#define ALWAYS_INLINE inline __attribute__((always_inline))

#define EXIT_USAGE 2

/* These write a line to standard error. Control characters in it are escaped. */
PRINTF(1) void note(const char *format, ...);
PRINTF(1) void warning(const char *format, ...);
/* Returns -1, which is how functions that have explained themselves fail. */
PRINTF(1) int fail(const char *format, ...);

/* A line of standard error that the next such line, or any message, replaces. */
void progress_show(const char *line);
void progress_clear(void);

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

/* These exit if there is no memory. */
void *xzalloc(size_t size);
void *xrealloc(void *memory, size_t count, size_t size);
char *xstrdup(const char *string);
char *xstrndup(const char *string, size_t length);
PRINTF(1) char *xasprintf(const char *format, ...);

/* A growing array. All zeroes is an empty one. */
#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

void *vec_grow(void *items, size_t *capacity, size_t size);

/* Returns the new item, uninitialised. Pointers to the others go stale. */
#define vec_add(vec)                                                                  \
	((vec)->count == (vec)->capacity || !(vec)->items ?                           \
		 (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity,       \
						sizeof(__typeof__(*(vec)->items)))) : \
		 (void)0,                                                             \
	 &(vec)->items[(vec)->count++])

/* An empty one may have no items, which qsort() must not be given. */
#define vec_sort(vec, compare)                                                                   \
	((vec)->count ?                                                                          \
		 qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare) : \
		 (void)0)

#define vec_for_each(item, vec)                              \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

/* For one that owns what its items point to. */
#define vec_free_all(vec)                \
	do {                             \
		vec_for_each(owned, vec) \
			free(*owned);    \
		free((vec)->items);      \
	} while (0)

#endif
