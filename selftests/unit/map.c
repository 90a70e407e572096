// SPDX-License-Identifier: GPL-2.0
/* The hash table. */
#include "base/map.h"
#include "lib/harness.h"

static struct map map;

TEST(empty)
{
	map_remove(&map, 1);
	CHECK(!map_get(&map, 0) && !map_get_name(&map, "a", 1));
	CHECK_EQUAL(map.count, 0);
}

static void compare_with_array(size_t nr_keys, unsigned int shift)
{
	void **array = xzalloc(nr_keys * sizeof(*array));
	size_t present = 0, visited = 0;

	trying("%zu keys, shifted by %u", nr_keys, shift);
	for (size_t round = 1; round <= 20000; round++) {
		u64 key = random_below(nr_keys);

		CHECK(map_get(&map, key << shift) == array[key]);
		present -= array[key] != NULL;
		array[key] = random_below(3) ? (void *)round : NULL;
		present += array[key] != NULL;
		if (array[key])
			map_set(&map, key << shift, array[key]);
		else
			map_remove(&map, key << shift);
		CHECK_EQUAL(map.count, present);
	}
	map_for_each(entry, &map) {
		CHECK(entry->value == array[entry->key >> shift]);
		visited++;
	}
	CHECK_EQUAL(visited, present);
	map_free(&map);
	free(array);
}

/* Keys that differ only in their top bits collide, which makes removal move entries. */
TEST(agrees_with_an_array)
{
	compare_with_array(12, 0);
	compare_with_array(60, 48);
	compare_with_array(3000, 0);
	compare_with_array(3000, 32);
}

TEST(adding_keeps_the_first_value)
{
	int first, second;

	CHECK(!map_add_name(&map, "fill", 4, &first));
	map_reserve(&map, 1000);
	CHECK(map_add_name(&map, "fill", 4, &second) == &first);
	CHECK(map_get_name(&map, "fill", 4) == &first);
	CHECK_EQUAL(map.count, 1);
}

TEST(names_are_compared_by_their_bytes)
{
	int plain, clone, a, b;

	map_set_name(&map, "fill.isra.0", 4, &plain);
	map_set_name(&map, "fill.isra.0", 11, &clone);
	CHECK(map_get_name(&map, "fill", 4) == &plain);
	CHECK(map_get_name(&map, "fill.isra.0", 11) == &clone);
	CHECK(!map_get_name(&map, "fill", 3));

	/* These two have one hash. */
	map_set_name(&map, "\x02\x01", 2, &a);
	map_set_name(&map, "\x01\x84", 2, &b);
	CHECK(map_get_name(&map, "\x02\x01", 2) == &a && map_get_name(&map, "\x01\x84", 2) == &b);
}
