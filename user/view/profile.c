// SPDX-License-Identifier: GPL-2.0
#include "view/profile.h"
#include "trace/filter.h"
#include "view/instant.h"

#define CACHE_LINE 64

static const char *const measure_names[MEASURE_COUNTER] = {
	"calls", "total", "self", "running", "asleep", "runnable", "min", "median", "p99", "max",
};

struct gathering {
	struct profile *profile;
	struct tally **tallies; /* by the function's index */
	struct map instants; /* by name */
	struct text name;
	visit_fn *also;
	void *also_data;
};

static struct tally *tally_of(struct profile *profile, const struct function *function)
{
	char *key = xasprintf("%s:%s#%u", function->module, function->name, function->nth);
	struct tally *tally = map_get_name(&profile->by_key, key, strlen(key));

	if (tally) {
		free(key);
	} else {
		tally = xzalloc(sizeof(*tally));
		tally->module = xstrdup(function->module);
		tally->name = xstrdup(function->name);
		tally->label = xstrdup(function->label);
		tally->key = key;
		tally->nth = function->nth;
		map_set_name(&profile->by_key, key, strlen(key), tally);
	}
	tally->points |= function->points;
	return tally;
}

static NOINLINE void count_instant(struct gathering *gathering, const struct event *event)
{
	struct text *name = &gathering->name;
	struct instant_count *instant;

	name->length = 0;
	if (event->kind == EVENT_BRANCH)
		text_add(name, "at branches (see --edges)");
	else
		text_add_instant_name(name, event);
	instant = map_get_name(&gathering->instants, name->data, name->length);
	if (!instant) {
		instant = xzalloc(sizeof(*instant));
		instant->name = xstrdup(text_string(name));
		map_set_name(&gathering->instants, instant->name, name->length, instant);
		*vec_add(&gathering->profile->instants) = instant;
	}
	instant->count++;
}

static void count_lone_return(struct tally *tally, const struct step *step)
{
	if (step->event->kind == EVENT_MISSED) {
		tally->omitted[OMITTED_MISSED]++;
	} else if (step_is_open(step)) {
		tally->omitted[OMITTED_OPEN]++;
	} else if (step->function->points == FBTRACE_BOTH_POINTS) {
		tally->omitted[OMITTED_UNMATCHED] += !step->timed;
	} else if (!step->entry_filtered) {
		tally->lone_returns++;
		tally->untimed_returns += !step->timed;
	}
}

static NOINLINE void count_call(struct tally *tally, const struct step *step)
{
	if (step->kind == STEP_LONE_RETURN)
		count_lone_return(tally, step);
	else if (step->kind == STEP_LONE_ENTRY)
		tally->lone_entries++;
	else if (step->kind == STEP_ABANDON)
		tally->omitted[step->reason == ABANDON_MISSED	? OMITTED_MISSED :
			       step->reason == ABANDON_UNWOUND	? OMITTED_UNWOUND :
			       step->reason == ABANDON_FILTERED ? OMITTED_CUT :
								  OMITTED_OPEN]++;
	if (tally->longest_open < step->so_far)
		tally->longest_open = step->so_far;
	if (!step->timed)
		return;
	cost_add(&tally->total, &step->costs->total);
	cost_add(&tally->self, &step->costs->self);
	distribution_add(&tally->durations, step->duration);
}

/* Thousands of tallies do not fit the cache, but an entry tells which will be needed. */
static void prefetch_tally(const struct tally *tally)
{
	for (size_t at = 0; at < offsetof(struct tally, lone_entries); at += CACHE_LINE)
		__builtin_prefetch((const char *)tally + at);
}

static bool visit(void *data, const struct step *step)
{
	struct gathering *gathering = data;

	if (step->kind == STEP_ENTER) {
		prefetch_tally(gathering->tallies[step->function->index]);
	} else if (step->kind == STEP_RETURN && step->costs->is_mere_time) {
		struct tally *tally = gathering->tallies[step->function->index];

		tally->total.time += step->costs->total.time;
		tally->self.time += step->costs->self.time;
		distribution_add(&tally->durations, step->duration);
	} else if (step->kind == STEP_INSTANT) {
		count_instant(gathering, step->event);
	} else if (step->kind == STEP_LOST) {
		gathering->profile->lost += step->event->lost;
		gathering->profile->gaps++;
	} else if (step->kind == STEP_PAUSE && !step->depth) {
		gathering->profile->runnable_outside += step->pause->end - step->pause->woken;
	} else if (step->function) {
		count_call(gathering->tallies[step->function->index], step);
	}
	return true;
}

static bool visit_both(void *data, const struct step *step)
{
	struct gathering *gathering = data;

	return visit(data, step) && gathering->also(gathering->also_data, step);
}

static void finish_tally(struct tally *tally)
{
	tally->calls = tally->durations.count + tally->untimed_returns;
	/* A lone entry and a lone return may be the same call. */
	if (tally->lone_entries > tally->lone_returns)
		tally->calls += tally->lone_entries - tally->lone_returns;
	tally->median = distribution_percentile(&tally->durations, 50);
	tally->p99 = distribution_percentile(&tally->durations, 99);
}

struct profile *profile_gather_with(struct trace *trace, visit_fn *also, void *data)
{
	const u8 *marks = trace->filter ? trace->filter->marks : NULL;
	struct profile *profile = xzalloc(sizeof(*profile));
	struct gathering gathering = {
		.profile = profile,
		.tallies = xzalloc((trace->catalog.functions.count + 1) * sizeof(struct tally *)),
		.also = also,
		.also_data = data,
	};
	struct walk *walk;

	profile->name = xstrdup(trace->name);
	profile->has_switches = trace_has_switches(trace);
	for (unsigned int i = 0; i < FBTRACE_MAX_COUNTERS; i++) {
		if (trace_counter(trace, i))
			profile->counters[i] = xstrdup(trace_counter(trace, i));
	}
	vec_for_each(function, &trace->catalog.functions) {
		if (!marks || marks[(*function)->index] & FILTER_KEEP)
			gathering.tallies[(*function)->index] = tally_of(profile, *function);
	}

	walk = calls_begin(trace, also ? visit_both : visit, &gathering);
	calls_show_all_pauses(walk);
	calls_end(walk);

	map_for_each(entry, &profile->by_key) {
		finish_tally(entry->value);
		if (tally_has_events(entry->value))
			*vec_add(&profile->tallies) = entry->value;
	}
	free(gathering.tallies);
	map_free(&gathering.instants);
	text_free(&gathering.name);
	return profile;
}

struct profile *profile_gather(struct trace *trace)
{
	return profile_gather_with(trace, NULL, NULL);
}

void profile_free(struct profile *profile)
{
	map_for_each(entry, &profile->by_key) {
		struct tally *tally = entry->value;

		distribution_free(&tally->durations);
		free(tally->module);
		free(tally->name);
		free(tally->label);
		free(tally->key);
		free(tally);
	}
	vec_for_each(instant, &profile->instants) {
		free((*instant)->name);
		free(*instant);
	}
	for (size_t i = 0; i < ARRAY_SIZE(profile->counters); i++)
		free(profile->counters[i]);
	map_free(&profile->by_key);
	free(profile->instants.items);
	free(profile->tallies.items);
	free(profile->name);
	free(profile);
}

static bool needs_switches(enum measure measure)
{
	return measure >= MEASURE_RUNNING && measure <= MEASURE_RUNNABLE;
}

const char *measure_name(const struct profile *profile, enum measure measure)
{
	if (measure >= MEASURE_COUNTER)
		return profile->counters[measure - MEASURE_COUNTER];
	return needs_switches(measure) && !profile->has_switches ? NULL : measure_names[measure];
}

int measure_parse(const struct trace *trace, const char *name, enum measure *measure)
{
	struct text keys = {};
	int result = 0;

	for (*measure = 0; *measure < MEASURE_NAME; ++*measure) {
		const char *key = *measure < MEASURE_COUNTER ?
					  measure_names[*measure] :
					  trace_counter(trace, *measure - MEASURE_COUNTER);

		if (!key || (needs_switches(*measure) && !trace_has_switches(trace)))
			continue;
		if (!strcmp(name, key))
			break;
		text_addf(&keys, "%s, ", key);
	}
	if (*measure == MEASURE_NAME && strcmp(name, "name") != 0)
		result = fail("%s has no '%s' to sort by; use %sor name", trace->name, name,
			      text_string(&keys));
	text_free(&keys);
	return result;
}

u64 tally_value(const struct tally *tally, enum measure measure)
{
	switch (measure) {
	case MEASURE_CALLS:
		return tally->calls;
	case MEASURE_TOTAL:
		return tally->total.time;
	case MEASURE_SELF:
		return tally->self.time;
	case MEASURE_RUNNING:
		return cost_running(&tally->total);
	case MEASURE_ASLEEP:
		return tally->total.asleep;
	case MEASURE_RUNNABLE:
		return tally->total.waiting;
	case MEASURE_MIN:
		return tally->durations.min;
	case MEASURE_MEDIAN:
		return tally->median;
	case MEASURE_P99:
		return tally->p99;
	case MEASURE_MAX:
		return tally->durations.max;
	case MEASURE_NAME:
		return 0;
	default:
		return tally->total.counters[measure - MEASURE_COUNTER];
	}
}

bool tally_has_events(const struct tally *tally)
{
	u64 count = tally->calls;

	for (enum omission omission = 0; omission < OMISSIONS; omission++)
		count += tally->omitted[omission];
	return count;
}

int tally_compare_names(const struct tally *a, const struct tally *b)
{
	return strcmp(a->name, b->name) ?: strverscmp(a->key, b->key);
}

static int largest_first(const void *a, const void *b, void *data)
{
	const struct tally *x = *(struct tally *const *)a, *y = *(struct tally *const *)b;
	enum measure measure = *(enum measure *)data;
	u64 first = tally_value(x, measure), second = tally_value(y, measure);

	/* Entry probes alone give no times to tell functions apart by. */
	if (first == second && measure != MEASURE_NAME) {
		first = x->calls;
		second = y->calls;
	}
	return first != second ? (first < second) - (first > second) : tally_compare_names(x, y);
}

void profile_sort(struct profile *profile, enum measure measure)
{
	if (profile->tallies.count)
		qsort_r(profile->tallies.items, profile->tallies.count, sizeof(struct tally *),
			largest_first, &measure);
}
