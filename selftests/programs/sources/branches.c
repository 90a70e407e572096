// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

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
