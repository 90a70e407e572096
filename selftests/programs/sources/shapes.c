// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

#include <sys/mman.h>
#include <sys/resource.h>

typedef int shape_fn(int number);

shape_fn loops_back, loops_to_entry, switches, hard_after, starts_with_load, starts_with_compare,
	starts_with_call, starts_with_branch, starts_with_condition, starts_with_endbr, guest,
	has_guest, reads_own_table, reads_next_table;
void one_byte(void);

#define TRY(name) printf(#name " %d\n", name(i))

SCENE(shapes)
{
	for (int i = 0; i < 16; i++) {
		TRY(loops_back);
		TRY(loops_to_entry);
		TRY(switches);
		TRY(hard_after);
		TRY(starts_with_load);
		TRY(starts_with_compare);
		TRY(starts_with_call);
		TRY(starts_with_branch);
		TRY(starts_with_condition);
		TRY(starts_with_endbr);
		TRY(guest);
		TRY(has_guest);
		TRY(reads_own_table);
		TRY(reads_next_table);
		one_byte();
	}
}

OPAQUE __attribute__((cold)) long complain(long number)
{
	COUNT();
	return printf("odd %ld\n", number);
}

OPAQUE long has_cold_part(long number)
{
	COUNT();
	if (number % 4 == 3) {
		complain(number);
		return complain(-number) * 1000 + number;
	}
	return number;
}

long another_name_for_it(long number) __attribute__((alias("has_cold_part")));

__attribute__((noinline)) static long cloned(long number, long factor)
{
	COUNT();
	return step(number) * factor;
}

SCENE(parts)
{
	for (long i = 0; i < 8; i++)
		printf("%ld %ld\n", i % 2 ? another_name_for_it(i) : has_cold_part(i),
		       cloned(i, 3));
}

OPAQUE long last_of_chain(long number)
{
	COUNT();
	return number * 2;
}

OPAQUE long jumps_on(long number, long (*next)(long))
{
	COUNT();
	return next(number + 1);
}

OPAQUE long first_of_chain(long number)
{
	COUNT();
	return jumps_on(number + 1, last_of_chain);
}

OPAQUE long jumps_out(const char *digits)
{
	COUNT();
	return strtol(digits, NULL, 10);
}

SCENE(tails)
{
	printf("%ld\n", first_of_chain(1));
	printf("%ld\n", jumps_out("12"));
}

OPAQUE long eat_stack(long left)
{
	volatile char room[1 << 16];

	COUNT();
	room[0] = 1;
	return left ? eat_stack(left - 1) + room[0] : 0;
}

SCENE(growth)
{
	for (int i = 0; i < 1536; i++)
		CHECK(sbrk(1 << 20) != (void *)-1);
	for (char *at = (char *)(16 << 20); at < (char *)(48 << 20); at += 16 << 20) {
		CHECK(at > (char *)main && at < (char *)sbrk(0) ?:
								  mmap(at, 4096, PROT_READ,
								       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == at);
	}
	printf("%ld\n", eat_stack(120));
}
