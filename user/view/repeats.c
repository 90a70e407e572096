// SPDX-License-Identifier: GPL-2.0
#include "view/repeats.h"
#include "base/units.h"

#define MAX_PERIOD 24
#define WINDOW (3 * MAX_PERIOD)

/* A call is unlike its neighbours if it takes this long, and this many times as long. */
#define NOTABLE_TIME NSEC_PER_MSEC
#define NOTABLE_FACTOR 10

static size_t first_of_level(const struct repeats *repeats)
{
	return repeats->levels.count ? repeats->levels.items[repeats->levels.count - 1].first : 0;
}

void repeats_enter(struct repeats *repeats, u64 shape, u64 start)
{
	*vec_add(&repeats->levels) = (struct level){ repeats->items.count, shape, start };
}

static void let_go(struct repeats *repeats, size_t count)
{
	size_t first = first_of_level(repeats), left = repeats->items.count - first - count;
	struct item *items = repeats->items.items;

	for (size_t i = 0; repeats->levels.count && i < count; i++) {
		struct level *level = &repeats->levels.items[repeats->levels.count - 1];

		level->shape = shape_add(level->shape, items[first + i].shape);
	}
	if (left)
		memmove(items + first, items + first + count, left * sizeof(*items));
	repeats->items.count -= count;
}

struct item repeats_leave(struct repeats *repeats)
{
	const struct level *level;

	let_go(repeats, repeats->items.count - first_of_level(repeats));
	level = &repeats->levels.items[--repeats->levels.count];
	return (struct item){ level->shape, .start = level->start };
}

static bool are_alike(const struct item *a, const struct item *b, size_t count)
{
	for (; count--; a++, b++) {
		u64 longer = a->time > b->time ? a->time : b->time;

		if (a->shape != b->shape ||
		    (longer > NOTABLE_TIME && longer / NOTABLE_FACTOR > a->time + b->time - longer))
			return false;
	}
	return true;
}

/* Drops the items from @from on, which come to @times repeats, in favour of the fold. */
static void absorb(struct repeats *repeats, struct item *fold, const struct item *from,
		   unsigned int times)
{
	struct item grown = *fold;

	for (; from < repeats->items.items + repeats->items.count; from++)
		grown.time += from->time;
	grown.repeats += times;
	grown.shape = shape_add(shape_add(~1ULL, grown.period), grown.repeats);
	for (const struct item *item = fold - grown.period; item < fold; item++)
		grown.shape = shape_add(grown.shape, item->shape);
	*fold = grown;
	repeats->items.count = fold + 1 - repeats->items.items;
}

/* It takes three of a kind to start a fold, since two would save nothing. */
static bool fold_once(struct repeats *repeats)
{
	struct item *end = repeats->items.items + repeats->items.count;
	size_t count = repeats->items.count - first_of_level(repeats);

	for (size_t period = 1; period <= MAX_PERIOD && 2 * period < count; period++) {
		struct item *last = end - period, *fold = last - 1, *second = last - period;

		if (fold->period == period && are_alike(fold - period, last, period)) {
			absorb(repeats, fold, last, 1);
			return true;
		}
		if (3 * period <= count && end[-1].shape == last[-1].shape &&
		    second->start >= repeats->printed &&
		    are_alike(second - period, second, period) &&
		    are_alike(second - period, last, period)) {
			*second = (struct item){ .time = second->time,
						 .start = second->start,
						 .period = period,
						 .follows_pattern = (second - period)->start >=
								    repeats->printed };
			absorb(repeats, second, second + 1, 2);
			return true;
		}
	}
	return false;
}

const struct item *repeats_add(struct repeats *repeats, struct item item)
{
	bool folded = false;

	if (repeats->items.count - first_of_level(repeats) >= 2 * WINDOW)
		let_go(repeats, WINDOW);
	*vec_add(&repeats->items) = item;
	while (fold_once(repeats))
		folded = true;
	return folded ? &repeats->items.items[repeats->items.count - 1] : NULL;
}

bool repeats_goes_on(const struct repeats *repeats)
{
	size_t count = repeats->levels.count ? repeats->levels.items[0].first :
					       repeats->items.count;
	const struct item *items = repeats->items.items;

	for (size_t back = 1; back <= MAX_PERIOD + 1 && back < count; back++) {
		if (items[count - 1].period ||
		    items[count - 1].shape == items[count - 1 - back].shape)
			return true;
	}
	return false;
}

/* A fold that has been printed cannot grow. Without it, what it followed can start another. */
void repeats_set_printed(struct repeats *repeats, u64 printed)
{
	struct level *level = repeats->levels.items;
	size_t kept = 0, levels = repeats->levels.count;

	repeats->printed = printed;
	for (size_t i = 0; i <= repeats->items.count; i++) {
		for (; levels && level->first == i; levels--)
			level++->first = kept;
		if (i < repeats->items.count &&
		    (!repeats->items.items[i].period || repeats->items.items[i].start >= printed))
			repeats->items.items[kept++] = repeats->items.items[i];
	}
	repeats->items.count = kept;
}

size_t repeats_size(const struct repeats *repeats)
{
	return repeats->items.capacity * sizeof(struct item) +
	       repeats->levels.capacity * sizeof(struct level);
}

void repeats_free(struct repeats *repeats)
{
	free(repeats->items.items);
	free(repeats->levels.items);
}
