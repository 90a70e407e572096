// SPDX-License-Identifier: GPL-2.0
#include "scene.h"
#include <dlfcn.h>

#define TURNS 100000
#define THREADS 4

OPAQUE long doubled(long number)
{
	return 2 * number;
}

OPAQUE long negated(long number)
{
	return -number;
}

static long (*volatile operations[])(long) = { doubled, negated, doubled, labs };

/* Has a switch by a table, a call through a pointer, and a branch that is seldom taken. */
OPAQUE long interpret(long turns)
{
	volatile long sum = 0;

	for (long i = 0; i < turns; i++) {
		switch (i % 10) {
		case 0:
			sum += doubled(i);
			break;
		case 1:
			sum ^= i;
			break;
		case 2:
			sum -= 7;
			break;
		case 3:
			sum *= 3;
			break;
		case 4:
			sum >>= 2;
			break;
		case 5:
			sum |= 1;
			break;
		}
		sum = (sum + operations[i % 4](i)) % 1000003;
		if (i % 1000 == 999)
			sum = negated(sum);
	}
	return sum;
}

SCENE(alone)
{
	printf("%ld\n", interpret(TURNS));
}

static void *work(void *data)
{
	return (void *)interpret(TURNS);
}

/* Twice, so that the second lot take over the slots of the first; and then a child. */
SCENE(together)
{
	pthread_t threads[THREADS];
	pid_t child;

	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < THREADS; i++)
			threads[i] = start_thread(work, NULL);
		for (int i = 0; i < THREADS; i++)
			join(threads[i]);
		usleep(200000);
	}
	child = fork();
	interpret(TURNS);
	if (child)
		await(child);
}

/* Returns 1 if the first is the less, by flags from before a system call. */
long is_less(long first, long second);
asm(".text; .p2align 4; .type is_less, @function; is_less: .cfi_startproc\n"
    "	cmp %rsi, %rdi; jne 1f; xor %eax, %eax; ret\n"
    "1:	mov $39, %eax; syscall; mov $0, %eax; jge 2f; mov $1, %eax\n"
    "2:	ret; .cfi_endproc; .size is_less, . - is_less; .p2align 4\n");

static volatile int state;

#define THREADED(name, type)                                                                     \
	OPAQUE long name(const char *code, int mode)                                             \
	{                                                                                        \
		static const type places[] = { &&add - &&add, &&triple - &&add, &&end - &&add }; \
		long sum = 0;                                                                    \
                                                                                                 \
		switch (mode) {                                                                  \
		case 0:                                                                          \
			state = 3;                                                               \
			break;                                                                   \
		case 1:                                                                          \
			state += 9;                                                              \
			break;                                                                   \
		case 2:                                                                          \
			state ^= 5;                                                              \
			break;                                                                   \
		case 3:                                                                          \
			state *= 7;                                                              \
			break;                                                                   \
		case 4:                                                                          \
			state -= 11;                                                             \
			break;                                                                   \
		case 5:                                                                          \
			sum = state;                                                             \
		}                                                                                \
		goto *(&&add + places[(int)*code++]);                                            \
add:                                                                                             \
		sum += state;                                                                    \
triple:                                                                                          \
		sum *= 3;                                                                        \
		goto *(&&add + places[(int)*code++]);                                            \
end:                                                                                             \
		return sum;                                                                      \
	}

THREADED(by_shorts, short)
THREADED(by_ints, int)
THREADED(by_longs, long)

SCENE(oddities)
{
	static const char code[] = { 0, 1, 0, 1, 1, 2 };

	printf("%ld %ld\n", is_less(1, 5), is_less(5, 1));
	printf("%ld %ld %ld\n", by_shorts(code, 0), by_ints(code, 0), by_longs(code, 0));
}

OPAQUE long repeat(long (*operation)(long), long turns)
{
	long sum = 0;

	while (turns--)
		sum += operation(turns);
	return sum;
}

SCENE(reloads)
{
	for (long i = 0; i < 2; i++) {
		void *library = dlopen(arguments[2 + i], RTLD_NOW);

		repeat(dlsym(library, i ? "work_of_two" : "work_of_one"), i ? 1000 : 10);
		CHECK(!dlclose(library));
	}
}
