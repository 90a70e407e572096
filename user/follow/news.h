/* SPDX-License-Identifier: GPL-2.0 */
/* What the keeper has to tell the recorder, which runs on another thread. */
#ifndef FOLLOW_NEWS_H
#define FOLLOW_NEWS_H

#include <pthread.h>

#include "base/map.h"
#include "base/text.h"
#include "process/task_events.h"

struct news {
	struct text types, probes, outputs; /* encoded as for a trace */
	u32 nr_sites; /* that have been described, these included */
	VEC(struct task_event) events; /* of code that was mapped. They own their paths */
	VEC(const struct info_item *) facts; /* are their patchings' */
	VEC(char *) warnings;
};

/* All zeroes is an empty one. */
struct newsdesk {
	pthread_mutex_t lock;
	struct news news;
	struct map warned;
};

/* Each is said once. */
PRINTF(2) void newsdesk_warn(struct newsdesk *desk, const char *format, ...);
void newsdesk_add_event(struct newsdesk *desk, struct task_event event);
/* Empties the texts and the facts of @news. */
void newsdesk_add_descriptions(struct newsdesk *desk, struct news *news);
struct news newsdesk_take(struct newsdesk *desk);
void newsdesk_free(struct newsdesk *desk);
void news_free(struct news *news);

#endif
