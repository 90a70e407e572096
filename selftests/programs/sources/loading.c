// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

#include <dlfcn.h>

SCENE(ifuncs)
{
	size_t (*volatile measure)(const char *) = strlen;
	void *(*volatile copy)(void *, const void *, size_t) = memcpy;
	static char from[7777], to[7777];

	memset(from, 'x', sizeof(from) - 1);
	for (int i = 0; i < 25; i++)
		CHECK(measure(copy(to, from, sizeof(to))) == sizeof(to) - 1);
}

static void *use_plugin(const char *path, long number)
{
	void *library = dlopen(path, RTLD_NOW);
	long (*enter)(long) = dlsym(library, "enter");

	CHECK(enter(number) == number + 2 && !dlclose(library));
	return enter;
}

SCENE(plugins)
{
	void *first = use_plugin("lib/libone.so", 1);

	CHECK(use_plugin("lib/libtwo.so", 2) == first);
	use_plugin("lib/libone.so", 3);
}

SCENE(callers)
{
	void *library = dlopen("lib/libone.so", RTLD_NOW);

	printf("%d\n", ((int (*)(const char *))dlsym(library, "atoi"))("5"));
	CHECK(((void *(*)(void))dlsym(library, "open_sibling"))());
}
