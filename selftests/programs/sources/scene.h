/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A test program plays the scene that its argument names, and counts its own calls.
 * Each process prints them as it ends, as "tally FUNCTION COUNT".
 */
#ifndef SCENE_H
#define SCENE_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define OPAQUE __attribute__((noinline, used))
#else
#define OPAQUE __attribute__((noipa))
#endif

#define CHECK(condition)                                                   \
	do {                                                               \
		if (!(condition)) {                                        \
			dprintf(2, "line %d: %s\n", __LINE__, #condition); \
			_exit(99);                                         \
		}                                                          \
	} while (0)

struct tally {
	const char *function;
	long count;
};

#define COUNT()                                                                     \
	static struct tally tally                                                   \
		__attribute__((section("tallies"), aligned(16))) = { __func__, 0 }; \
	__atomic_fetch_add(&tally.count, 1, __ATOMIC_RELAXED)

struct scene {
	const char *name;
	void (*play)(void);
};

#define SCENE(name)                                                                      \
	static void name(void);                                                          \
	static struct scene scene_##name                                                 \
		__attribute__((section("scenes"), used, aligned(16))) = { #name, name }; \
	static void name(void)

extern struct tally __start_tallies[], __stop_tallies[];
extern struct scene __start_scenes[], __stop_scenes[];
static char **arguments;

static void forget_tallies(void)
{
	for (struct tally *tally = __start_tallies; tally < __stop_tallies; tally++)
		tally->count = 0;
}

__attribute__((destructor(101))) static void tell_tallies(void)
{
	char line[128];

	fflush(stdout);
	for (struct tally *tally = __start_tallies; tally < __stop_tallies; tally++) {
		int length = snprintf(line, sizeof(line), "tally %s %ld\n", tally->function,
				      tally->count);

		CHECK(!tally->count || write(1, line, length) == length);
	}
	forget_tallies();
}

OPAQUE long step(long number)
{
	COUNT();
	return number + 1;
}

static inline pthread_t start_thread(void *(*work)(void *), void *data)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, work, data));
	return thread;
}

static inline void *join(pthread_t thread)
{
	void *result;

	CHECK(!pthread_join(thread, &result));
	return result;
}

static inline void await(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, 0) == child && !status);
}

/* The test waits for the line, and answers with a byte. */
static inline void meet_test(void)
{
	char byte;

	CHECK(write(1, "ready\n", 6) == 6 && read(0, &byte, 1) == 1);
}

int main(int argc, char **argv)
{
	arguments = argv;
	pthread_atfork(NULL, NULL, forget_tallies);
	for (struct scene *scene = __start_scenes; scene < __stop_scenes; scene++) {
		if (argc > 1 && !strcmp(argv[1], scene->name)) {
			scene->play();
			return 0;
		}
	}
	return 98;
}

#endif
