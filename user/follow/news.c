// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "follow/news.h"

#define MAX_WARNINGS 100

void newsdesk_warn(struct newsdesk *desk, const char *format, ...)
{
	char message[1024], *copy;
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	pthread_mutex_lock(&desk->lock);
	if (desk->warned.count < MAX_WARNINGS &&
	    !map_get_name(&desk->warned, message, strlen(message))) {
		copy = xstrdup(message);
		map_set_name(&desk->warned, copy, strlen(copy), copy);
		*vec_add(&desk->news.warnings) = xstrdup(message);
	}
	pthread_mutex_unlock(&desk->lock);
}

void newsdesk_add_event(struct newsdesk *desk, struct task_event event)
{
	event.region.path = event.region.path ? xstrdup(event.region.path) : NULL;
	pthread_mutex_lock(&desk->lock);
	*vec_add(&desk->news.events) = event;
	pthread_mutex_unlock(&desk->lock);
}

static void move_text(struct text *to, struct text *from)
{
	if (from->length)
		text_add_bytes(to, from->data, from->length);
	text_free(from);
}

void newsdesk_add_descriptions(struct newsdesk *desk, struct news *news)
{
	pthread_mutex_lock(&desk->lock);
	move_text(&desk->news.types, &news->types);
	move_text(&desk->news.probes, &news->probes);
	/* Each time they are all there. */
	if (news->outputs.length)
		desk->news.outputs.length = 0;
	move_text(&desk->news.outputs, &news->outputs);
	vec_for_each(fact, &news->facts)
		*vec_add(&desk->news.facts) = *fact;
	free(news->facts.items);
	desk->news.nr_sites = news->nr_sites;
	pthread_mutex_unlock(&desk->lock);
}

struct news newsdesk_take(struct newsdesk *desk)
{
	struct news news;

	pthread_mutex_lock(&desk->lock);
	news = desk->news;
	desk->news = (struct news){ .nr_sites = news.nr_sites };
	pthread_mutex_unlock(&desk->lock);
	return news;
}

void news_free(struct news *news)
{
	text_free(&news->types);
	text_free(&news->probes);
	text_free(&news->outputs);
	vec_for_each(event, &news->events)
		free(event->region.path);
	free(news->events.items);
	free(news->facts.items);
	vec_free_all(&news->warnings);
}

void newsdesk_free(struct newsdesk *desk)
{
	news_free(&desk->news);
	map_for_each(entry, &desk->warned)
		free(entry->value);
	map_free(&desk->warned);
}
