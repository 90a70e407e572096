// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>

static volatile int stops;
static int ends[2];

OPAQUE long fibonacci(long n)
{
	return n < 2 ? n : fibonacci(n - 1) + step(fibonacci(n - 2) - 1);
}

static void *compute(void *data)
{
	while (!stops)
		CHECK(fibonacci(10) == 55 && !usleep(50));
	return NULL;
}

static void *await_epoll(void *data)
{
	struct epoll_event event = { EPOLLIN };
	int set = epoll_create1(0);

	CHECK(!epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event) &&
	      epoll_wait(set, &event, 1, -1) == 1);
	return NULL;
}

static void *make_threads(void *data)
{
	while (!stops)
		CHECK(!join(start_thread((void *(*)(void *))step, (void *)-1L)) &&
		      !poll(NULL, 0, 1));
	return NULL;
}

SCENE(busy)
{
	pthread_t threads[10];

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	CHECK(!pipe(ends));
	for (int i = 0; i < 10; i++)
		threads[i] = start_thread(i < 8	 ? compute :
					  i == 8 ? await_epoll :
						   make_threads,
					  NULL);
	meet_test();
	stops = 1;
	CHECK(write(ends[1], "", 1) == 1);
	for (int i = 0; i < 10; i++)
		join(threads[i]);
}

/* Takes as many steps as each byte says. */
SCENE(obedient)
{
	char count = 0;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	free(strdup(arguments[0]));
	prctl(PR_SET_DUMPABLE, !arguments[2]);
	do {
		while (count--)
			step(count);
		CHECK(write(1, "ready\n", 6) == 6);
	} while (read(0, &count, 1) == 1);
}
