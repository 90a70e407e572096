// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

#define _SDT_HAS_SEMAPHORES 1
#include <signal.h>
#include <sys/sdt.h>

__attribute__((section(".probes"))) volatile unsigned short shop_sold_out_semaphore;

struct order {
	int id;
	const char *item;
	struct order *next;
};

OPAQUE int price(const struct order *order)
{
	COUNT();
	if (order->id == 7)
		usleep(50000);
	return (int)step(order->id * 10);
}

OPAQUE int serve(struct order *order)
{
	COUNT();
	if (shop_sold_out_semaphore)
		STAP_PROBE3(shop, sold_out, order->id, order->item, -5L);
	return order->id % 5 ? price(order) + 1 : -2;
}

OPAQUE void *serve_ten(void *data)
{
	struct order last = { 99, "last" };

	for (int i = 0; i < 10; i++) {
		step(serve(&(struct order){ i, i % 2 ? "tea" : "coffee", &last }));
	}
	return NULL;
}

SCENE(shop)
{
	serve_ten(NULL);
}

static void *take_steps(void *data)
{
	for (long i = 0; i < 100000; i++)
		step(i);
	return NULL;
}

SCENE(crowd)
{
	pid_t child = fork();
	pthread_t thread = start_thread(take_steps, NULL);

	take_steps(NULL);
	join(thread);
	if (child)
		await(child);
}

SCENE(crash)
{
	for (long i = 0; i < 2000000; i++)
		step(i);
	raise(SIGSEGV);
}

SCENE(lingers)
{
	serve_ten(NULL);
	meet_test();
}
