// SPDX-License-Identifier: GPL-2.0
/*
 * Has no frame pointers, like most programs.
 *
 * usage: optimised save | handler | threads COUNT | spin | load LIBRARY...
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile long sink;

static __attribute__((noinline)) void save(int unused)
{
	sink += fsync(STDIN_FILENO);
}

static void *do_nothing(void *unused)
{
	return NULL;
}

static void run_threads(long count)
{
	for (pthread_t thread; count--; pthread_join(thread, NULL)) {
		if (pthread_create(&thread, NULL, do_nothing, NULL))
			errx(1, "cannot create a thread");
	}
}

/* Prints for how long the kernel has seen this task runnable, in nanoseconds. */
static void spin(void)
{
	unsigned long long running, waiting = 0;

	while (waiting < 500000000) {
		FILE *file = fopen("/proc/self/schedstat", "r");

		if (!file || fscanf(file, "%llu %llu", &running, &waiting) != 2)
			err(1, "schedstat");
		fclose(file);
	}
	printf("%llu\n", waiting);
}

static void load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	int (*enter)(void) = library ? dlsym(library, "enter") : NULL;

	if (!enter)
		errx(1, "%s", dlerror());
	sink += enter();
	dlclose(library);
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";

	signal(SIGUSR1, save);
	if (!strcmp(what, "save"))
		save(0);
	else if (!strcmp(what, "handler"))
		raise(SIGUSR1);
	else if (!strcmp(what, "threads") && argc > 2)
		run_threads(strtol(argv[2], NULL, 10));
	else if (!strcmp(what, "spin"))
		spin();
	for (int i = 2; !strcmp(what, "load") && i < argc; i++)
		load(argv[i]);
	return sink == 0x7777;
}
