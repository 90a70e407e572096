// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "base/alloc.h"

#define STEP 8
#define MAX_SIZE 512

static struct kmem_cache *caches[MAX_SIZE / STEP + 1];

static struct kmem_cache **cache_for(size_t size)
{
	return &caches[DIV_ROUND_UP(size, STEP)];
}

void *fbt_alloc(size_t size)
{
	char name[16];

	if (size > MAX_SIZE)
		return kzalloc(size, GFP_KERNEL);
	if (!*cache_for(size)) {
		snprintf(name, sizeof(name), "fbtrace-%zu", ALIGN(size, STEP));
		*cache_for(size) = kmem_cache_create(name, ALIGN(size, STEP), 0, 0, NULL);
	}
	return *cache_for(size) ? kmem_cache_zalloc(*cache_for(size), GFP_KERNEL) : NULL;
}

void fbt_free(void *object, size_t size)
{
	if (size > MAX_SIZE)
		kfree(object);
	else
		kmem_cache_free(*cache_for(size), object);
}

void fbt_alloc_exit(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(caches); i++)
		kmem_cache_destroy(caches[i]);
}
