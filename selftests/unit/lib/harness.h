/* SPDX-License-Identifier: GPL-2.0 */
/* Each test runs in a process of its own, with its output captured, until a check fails. */
#ifndef UNIT_HARNESS_H
#define UNIT_HARNESS_H

#include "base/text.h"

void add_test(const char *file, const char *name, void (*run)(void));

#define TEST(name)                                                \
	static void test_##name(void);                            \
	static __attribute__((constructor)) void add_##name(void) \
	{                                                         \
		add_test(__FILE__, #name, test_##name);           \
	}                                                         \
	static void test_##name(void)

#define HERE __FILE__, __LINE__

PRINTF(3) _Noreturn void failed(const char *file, int line, const char *format, ...);
void check_equal(const char *file, int line, const char *what, u64 actual, u64 expected);
void check_text(const char *file, int line, const char *actual, const char *expected);
void check_contains(const char *file, int line, const char *actual, const char *part);

#define CHECK(condition) ((condition) ? (void)0 : failed(HERE, "%s is false", #condition))
#define CHECK_EQUAL(actual, expected) check_equal(HERE, #actual, actual, expected)
#define CHECK_TEXT(actual, expected) check_text(HERE, actual, expected)
#define CHECK_CONTAINS(actual, part) check_contains(HERE, actual, part)

/* Names the case of a loop, for the message if it fails. */
PRINTF(1) void trying(const char *format, ...);

/* What was written since the last call. It lasts until the next. */
const char *take_stdout(void);
const char *take_stderr(void);

/* The same sequence in every run. */
u64 random_word(void);

static inline u64 random_below(u64 limit)
{
	return random_word() % limit;
}

#endif
