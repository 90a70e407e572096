// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>

#include "base/units.h"
#include "cmd/reading.h"
#include "lang/lexer.h"
#include "lang/words.h"
#include "lang/suggest.h"
#include "trace/calls.h"

static bool parse_range(char *text, struct id_range *range)
{
	const char *first_text = strsep(&text, "-");
	u64 first, last;

	if (!parse_number(first_text, 0, ~0U, &first) ||
	    !parse_number(text ?: first_text, first, ~0U, &last))
		return false;
	*range = (struct id_range){ first, last };
	return true;
}

static void ids_option(const struct reading *reading, const char *name, struct id_set *set)
{
	char *copy = xstrdup(optarg);

	for (char *rest = copy; rest;) {
		if (!parse_range(strsep(&rest, ","), vec_add(&set->ranges)))
			usage_error(reading->verb, "%s takes numbers, as in 0,2-3, not '%s'", name,
				    optarg);
	}
	free(copy);
}

static bool parse_moment(const char *text, u64 *ns, bool *is_relative)
{
	*ns = 0;
	*is_relative = *text == '+';
	text += *is_relative;
	return !text[strspn(text, "0.")] || (isdigit((u8)*text) && parse_seconds(text, ns));
}

static void time_range_option(struct reading *reading)
{
	char *from = xstrdup(optarg), *until = from;

	strsep(&until, ",");
	if (!until || !parse_moment(from, &reading->from, &reading->from_is_relative) ||
	    !parse_moment(until, &reading->until, &reading->until_is_relative))
		usage_error(reading->verb,
			    "--time takes FROM,TO, as in 15.2,15.25 or +5ms, and not '%s'", optarg);
	if (*until && reading->from_is_relative == reading->until_is_relative &&
	    reading->from > reading->until)
		usage_error(reading->verb, "--time %s ends before it starts", optarg);
	if (*until && !reading->until && !reading->until_is_relative)
		reading->until = 1;
	free(from);
}

/* The output shows a C++ or Rust name with no provider, and that is how users will paste it. */
static bool is_scoped_name(const char *text)
{
	char *first = xstrndup(text, strcspn(text, ":"));
	bool is_provider = !*first ||
			   is_one_of(first, "fbt syscall tracepoint rawtp dtrace profile");

	free(first);
	return strstr(text, "::") && !is_provider && !user_prefix(text);
}

static void specs_option(const struct reading *reading, struct specs *specs)
{
	char *text = xasprintf("%s%s", is_scoped_name(optarg) ? "user:" : "", optarg);

	if (specs_parse(specs, text))
		exit(EXIT_USAGE);
	free(text);
	vec_for_each(spec, &specs->list) {
		if (spec->points != FBTRACE_BOTH_POINTS)
			usage_error(reading->verb, "'%s': a filter takes whole calls, so no point",
				    spec->text);
	}
}

void reading_option(struct reading *reading, int option)
{
	struct filter *filter = &reading->filter;

	if (option == OPTION_TASK)
		option = *optarg && !optarg[strspn(optarg, "0123456789,-")] ? OPTION_TID :
									      OPTION_COMM;
	switch (option) {
	case 'f':
		specs_option(reading, &reading->functions);
		break;
	case 'x':
		specs_option(reading, &reading->exclusions);
		break;
	case OPTION_GRAPH:
		specs_option(reading, &reading->roots);
		break;
	case OPTION_HIDE:
		specs_option(reading, &reading->hidden);
		break;
	case OPTION_COLLAPSE:
		specs_option(reading, &reading->collapsed);
		break;
	case OPTION_NO_IRQS:
		filter->no_interrupts = true;
		break;
	case OPTION_DEPTH:
		filter->depth = number_option(reading->verb, "--depth", optarg, CALLS_MAX_DEPTH);
		break;
	case OPTION_SLOWER_THAN:
		filter->slower_than = time_option(reading->verb, "--slower-than", optarg);
		break;
	case OPTION_COMM:
		*vec_add(&filter->comms) = xstrdup(optarg);
		break;
	case OPTION_PID:
		ids_option(reading, "--pid", &filter->pids);
		break;
	case OPTION_TID:
		ids_option(reading, "--tid", &filter->tids);
		break;
	case OPTION_CPU:
		ids_option(reading, "--cpu", &filter->cpus);
		break;
	case OPTION_TIME:
		time_range_option(reading);
		break;
	default:
		return;
	}
	reading->filters = true;
}

/* A program's function answers to its demangled name too, with or without "user:". */
static bool names_function(const struct spec *spec, const struct function *function)
{
	if (!provider_is_user(function->provider))
		return !provider_is_user(spec->provider) &&
		       spec_matches_module(spec, function->module) &&
		       spec_matches_function(spec, function->symbol, function->nth);
	return (!spec->module || spec_matches_object(spec, function->module,
						     !strcmp(function->label, function->name))) &&
	       (spec_matches_function(spec, function->name, function->nth) ||
		(!is_glob(spec->function) && !strcmp(spec->function, function->symbol)));
}

/* Replaces the bits of @mask with @mark, in the functions that the specs name. */
static void mark_functions(u8 *marks, const struct trace *trace, const struct specs *specs, u8 mask,
			   u8 mark)
{
	vec_for_each(spec, &specs->list) {
		struct suggestions near = { .typed = spec->function };
		bool any = false;

		vec_for_each(entry, &trace->catalog.functions) {
			const struct function *function = *entry;

			if (names_function(spec, function)) {
				marks[function->index] = (marks[function->index] & ~mask) | mark;
				any = true;
			}
		}
		if (any)
			continue;
		vec_for_each(function, &trace->catalog.functions)
			suggest_consider(&near, (*function)->name);
		warning("'%s' names no function that %s probed%s%s%s", spec->text, trace->name,
			near.count ? "; did you mean " : "", near.count ? near.names[0] : "",
			near.count ? "?" : "");
	}
}

static void choose_functions(struct reading *reading, const struct trace *trace)
{
	size_t count = trace->catalog.functions.count;
	u8 *marks;

	reading->filter.chooses_functions = reading->functions.list.count ||
					    reading->exclusions.list.count ||
					    reading->roots.list.count;
	if (!reading->filter.chooses_functions && !reading->hidden.list.count &&
	    !reading->collapsed.list.count)
		return;
	marks = reading->filter.marks = xrealloc(reading->filter.marks, count + 1, 1);
	memset(marks, reading->functions.list.count ? 0 : FILTER_KEEP, count);
	mark_functions(marks, trace, &reading->functions, FILTER_KEEP, FILTER_KEEP);
	mark_functions(marks, trace, &reading->exclusions, FILTER_KEEP, 0);
	mark_functions(marks, trace, &reading->roots, FILTER_ROOT, FILTER_ROOT);
	mark_functions(marks, trace, &reading->hidden, 0, FILTER_HIDE | FILTER_VEIL);
	mark_functions(marks, trace, &reading->collapsed, 0, FILTER_VEIL);
	reading->filter.has_roots = reading->roots.list.count;
}

struct trace *reading_open(struct reading *reading, const char *path)
{
	struct trace *trace = trace_open(path);
	u64 first = 0;

	if (!trace)
		return NULL;
	vec_for_each(item, &trace->info) {
		if (!strcmp(item->key, "warning"))
			warning("while recording, %s", item->value);
	}
	trace->shows_progress = true;
	if (!reading->filters)
		return trace;

	choose_functions(reading, trace);
	if (reading->from_is_relative || reading->until_is_relative)
		first = events_first_time(trace);
	reading->filter.from = reading->from + (reading->from_is_relative ? first : 0);
	reading->filter.until = reading->until + (reading->until_is_relative ? first : 0);
	trace->filter = &reading->filter;
	return trace;
}

int reading_close(struct trace *trace)
{
	if (trace->met_a_task && !trace->kept_a_task)
		warning("no task in %s has that name or id", trace->name);
	return trace_close(trace);
}

void reading_free(struct reading *reading)
{
	filter_free(&reading->filter);
	specs_free(&reading->functions);
	specs_free(&reading->exclusions);
	specs_free(&reading->roots);
	specs_free(&reading->hidden);
	specs_free(&reading->collapsed);
}
