// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

__attribute__((constructor)) OPAQUE void before_main(void)
{
	COUNT();
}

__attribute__((destructor)) OPAQUE void after_main(void)
{
	COUNT();
}

static void *work(void *data)
{
	char *copy = strdup("twelve");

	printf("%ld\n", step((long)strlen(copy)));
	free(copy);
	return data;
}

SCENE(all)
{
	pid_t child;

	join(start_thread(work, NULL));
	fflush(stdout);
	child = fork();
	if (!child)
		exit(!!work(NULL));
	await(child);
}

#ifdef OWN_MALLOC
OPAQUE void *malloc(size_t size)
{
	static _Alignas(16) char heap[1 << 20];
	static size_t used;

	COUNT();
	return heap + __atomic_fetch_add(&used, (size + 15) & -16, __ATOMIC_RELAXED);
}

OPAQUE void *calloc(size_t count, size_t size)
{
	return malloc(count * size);
}

OPAQUE void *realloc(void *old, size_t size)
{
	return memcpy(malloc(size), old, old ? size : 0);
}

OPAQUE void free(void *memory)
{
}
#endif
