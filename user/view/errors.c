// SPDX-License-Identifier: GPL-2.0
/*
 * JSON has a line for each failed call. The text gathers those that took the
 * same path, and puts the rarest first: a failure that matters seldom repeats.
 */
#include <stdint.h>
#include <unistd.h>

#include "base/json.h"
#include "base/terminal.h"
#include "base/units.h"
#include "trace/errnos.h"
#include "view/errors.h"
#include "view/failures.h"
#include "view/file_line.h"
#include "view/pointee.h"
#include "view/value.h"
#include "view/words.h"

#define MAX_GROUPS_SIZE (32U << 20)
#define MAX_INDENT 40

struct group {
	struct text key;
	u64 count;
	struct failed_call last; /* has a copy of the path */
};

struct errors {
	struct line_table *lines;
	const struct errno_set *only;
	struct text out, key;
	VEC(struct group *) groups;
	struct map by_key;
	size_t size;
	u64 count, ungrouped;
	bool showed_lines;
};

static const struct {
	const char *name, *mark, *remark;
} links[LINKS] = {
	[LINK_PASSED] = { .name = "passed" },
	[LINK_KEPT] = { .name = "kept", .mark = "after other calls" },
	[LINK_TRANSLATED] = { .name = "translated", .mark = "translated" },
	[LINK_CHANGED] = { .name = "changed",
			   .remark = "perhaps because the last callee with a result failed:" },
	[LINK_RETRIED] = { .name = "retried",
			   .remark = "or from this call, though a later one succeeded:" },
	[LINK_INDIRECT] = { .name = "indirect",
			    .remark = "or from within this call, if it handed the error on:" },
	[LINK_CONTAINS] = { .name = "contains" },
};

static const struct {
	const char *name, *mark;
} gaps[GAPS] = {
	[GAP_ENTRY] = { "entry", "entry not seen: callees may be missing" },
	[GAP_CALLEES] = { "callees", "too many failures at once: callees are missing" },
};

static bool is_wanted(const struct errno_set *only, const struct failure *path)
{
	const struct failure *end = failure_origin(path)->next;

	for (; path != end; path = path->next) {
		vec_for_each(error, &only->list) {
			if (*error == path->error)
				return true;
		}
	}
	return !only->list.count;
}

/* Every system call is within the dispatcher, whose name therefore says nothing. */
static const struct function *called_function(const struct failure *path)
{
	if (path != failure_origin(path) && !strcmp(path->site->function->name, "x64_sys_call"))
		path = path->next;
	return path->site->function;
}

static void json_failure(struct errors *errors, const struct failure *failure)
{
	struct event entry = failure_entry(failure), result = failure_return(failure);
	struct text *out = &errors->out;

	json_separate(out);
	json_begin(out);
	json_function(out, failure->site->function);
	json_unsigned(out, "call", failure->call);
	if (failure->has_entry)
		json_arguments(out, &entry);
	json_result(out, &result);
	if (failure->guessed) {
		json_string(out, "errno", errno_name(-failure->error));
		json_bool(out, "guessed", true);
	}
	json_signed(out, "offset", failure->site->offset);
	if (site_is_tail(failure->site))
		json_bool(out, "tail", true);
	json_file_line(out, errors->lines, failure->site);
	if (failure->link)
		json_string(out, "link", links[failure->link].name);
	if (failure->gap)
		json_string(out, "missing", gaps[failure->gap].name);
	text_add_char(out, '}');
}

static void json_failures(struct errors *errors, const char *key, const struct failure *failure,
			  const struct failure *end)
{
	json_key(&errors->out, key);
	text_add_char(&errors->out, '[');
	for (; failure != end; failure = failure->next)
		json_failure(errors, failure);
	text_add_char(&errors->out, ']');
}

static bool print_json(void *data, const struct failed_call *failed)
{
	const struct failure *origin = failure_origin(failed->path);
	struct errors *errors = data;
	struct text *out = &errors->out;

	if (!is_wanted(errors->only, failed->path))
		return true;
	json_begin(out);
	json_unsigned(out, "ts", failed->time);
	json_unsigned(out, "cpu", failed->cpu);
	json_task(out, &failed->task);
	json_string(out, "context", context_name(failed->context));
	json_string(out, "func", called_function(failed->path)->name);
	json_string(out, "errno", errno_name(-failed->path->error));
	json_string(out, "origin", origin->site->function->name);
	if (failed->caller_open)
		json_bool(out, "caller_open", true);
	if (failed->path->is_sent)
		json_string(out, "via", "netlink");
	if (failure_message(failed->path)) {
		json_key(out, "message");
		text_add_pointee(out, failure_message(failed->path), true);
	}
	json_failures(errors, "path", failed->path, origin->next);
	if (origin->next)
		json_failures(errors, "lead", origin->next, NULL);
	json_end_line(out);
	text_flush_if_long(out, stdout);
	return !ferror_unlocked(stdout);
}

/* A lead is only a guess, and would split groups by what happened to be cached. */
static void make_key(struct text *key, const struct failed_call *failed)
{
	const struct failure *end = failure_origin(failed->path)->next;
	const struct fbtrace_field *message = failure_message(failed->path);

	key->length = 0;
	if (message)
		text_add_bytes(key, message, sizeof(*message) + message->size);
	text_add_char(key, (char)(failed->context << 1 | failed->caller_open));
	for (const struct failure *failure = failed->path; failure != end;
	     failure = failure->next) {
		u64 words[] = { (uintptr_t)failure->site, failure->error * GAPS + failure->gap };

		text_add_bytes(key, words, sizeof(words));
	}
}

static void free_path(struct errors *errors, struct failure *failure)
{
	while (failure) {
		struct failure *next = failure->next;

		errors->size -= sizeof(*failure) + failure->size;
		free(failure);
		failure = next;
	}
}

static void keep_example(struct errors *errors, struct group *group,
			 const struct failed_call *failed)
{
	free_path(errors, group->last.path);
	group->last = *failed;
	for (struct failure **link = &group->last.path; *link; link = &(*link)->next) {
		size_t size = sizeof(**link) + (*link)->size;

		*link = memcpy(xzalloc(size), *link, size);
		errors->size += size;
	}
}

static bool gather(void *data, const struct failed_call *failed)
{
	struct errors *errors = data;
	bool has_room = errors->size < MAX_GROUPS_SIZE;
	struct group *group;

	if (!is_wanted(errors->only, failed->path))
		return true;
	errors->count++;
	make_key(&errors->key, failed);
	group = map_get_name(&errors->by_key, errors->key.data, errors->key.length);
	if (!group && !has_room) {
		errors->ungrouped++;
		return true;
	}
	if (!group) {
		group = *vec_add(&errors->groups) = xzalloc(sizeof(*group));
		text_add_bytes(&group->key, errors->key.data, errors->key.length);
		map_set_name(&errors->by_key, group->key.data, group->key.length, group);
		errors->size += sizeof(*group) + group->key.capacity;
	}
	group->count++;
	if (has_room && failed->time >= group->last.time)
		keep_example(errors, group, failed);
	return true;
}

static int rarest_then_latest(const void *left, const void *right)
{
	const struct group *a = *(struct group *const *)left, *b = *(struct group *const *)right;

	if (a->count != b->count)
		return a->count < b->count ? -1 : 1;
	return (a->last.time < b->last.time) - (a->last.time > b->last.time);
}

static void widen(int *width, const char *word)
{
	if ((size_t)*width < strlen(word))
		*width = (int)strlen(word);
}

static void add_index(struct errors *errors)
{
	int errno_width = strlen("ERRNO"), call_width = strlen("CALL");
	struct text *out = &errors->out;

	vec_for_each(group, &errors->groups) {
		widen(&errno_width, errno_name(-(*group)->last.path->error));
		widen(&call_width, called_function((*group)->last.path)->label);
	}
	text_add_colour(out, COLOUR_HEADING);
	text_addf(out, "PATH    CALLS  %-*s  %-*s  ORIGIN", errno_width, "ERRNO", call_width,
		  "CALL");
	text_add_colour(out, COLOUR_NORMAL);
	text_add_char(out, '\n');
	for (size_t i = 0; i < errors->groups.count; i++) {
		const struct group *group = errors->groups.items[i];
		const struct failure *path = group->last.path;

		text_addf(out, "%4zu %8llu  %-*s  %-*s  %s", i + 1, group->count, errno_width,
			  errno_name(-path->error), call_width, called_function(path)->label,
			  failure_origin(path)->site->function->label);
		if (failure_message(path)) {
			text_add(out, ": ");
			text_add_pointee(out, failure_message(path), false);
		}
		text_add_char(out, '\n');
		text_flush_if_long(out, stdout);
	}
}

static void add_heading(struct text *out, const struct group *group, size_t number)
{
	const struct failed_call *last = &group->last;

	text_add_char(out, '\n');
	text_add_colour(out, COLOUR_HEADING);
	text_addf(out, "%zu. %s from %s", number, errno_name(-last->path->error),
		  failure_origin(last->path)->site->function->label);
	text_add_colour(out, COLOUR_NORMAL);
	if (group->count > 1)
		text_addf(out, ", %llu times, such as", group->count);
	text_add(out, " in ");
	if (last->context != FBTRACE_CONTEXT_TASK)
		text_addf(out, "%s, interrupting ", context_name(last->context));
	text_add_task(out, &last->task);
	text_add(out, " at ");
	text_add_timestamp(out, last->time, 0);
	if (last->caller_open)
		text_add_mark(out, "its caller was not seen to return");
	text_add_char(out, '\n');
}

static void add_result(struct text *out, const struct failure *failure)
{
	struct event result = failure_return(failure);

	if (failure->is_sent) {
		text_add_colour(out, COLOUR_TROUBLE);
		text_addf(out, " sent -%s", errno_name(-failure->error));
		text_add_colour(out, COLOUR_NORMAL);
		return;
	}
	if (!failure->guessed) {
		text_add_result(out, &result);
		return;
	}
	text_add(out, " = ");
	text_add_colour(out, COLOUR_TROUBLE);
	text_addf(out, "-%s?", errno_name(-failure->error));
	text_add_colour(out, COLOUR_NORMAL);
}

static void add_failure(struct errors *errors, const struct failure *failure, bool is_origin)
{
	struct event entry = failure_entry(failure);
	struct text *out = &errors->out;

	text_add(out, failure->site->function->label);
	if (failure->has_entry)
		text_add_arguments(out, &entry);
	else
		text_add(out, "(...)");
	add_result(out, failure);
	text_add_colour(out, COLOUR_FAINT);
	text_add(out, site_is_tail(failure->site) ? "  tail call at " : "  at ");
	text_add_offset(out, failure->site->offset);
	errors->showed_lines |= text_add_file_line(out, errors->lines, failure->site);
	if (links[failure->link].mark)
		text_addf(out, "  [%s]", links[failure->link].mark);
	text_add_colour(out, COLOUR_NORMAL);
	if (failure->gap)
		text_add_mark(out, gaps[failure->gap].mark);
	if (is_origin)
		text_add_mark(out, "origin");
	text_add_char(out, '\n');
}

static void add_path(struct errors *errors, const struct failure *failure)
{
	const struct failure *origin = failure_origin(failure);
	struct text *out = &errors->out;

	for (size_t indent = 2; failure; failure = failure->next) {
		text_add_spaces(out, indent);
		add_failure(errors, failure, failure == origin);
		indent += indent < MAX_INDENT;
		if (links[failure->link].remark) {
			text_add_spaces(out, indent);
			text_addf(out, "%s\n", links[failure->link].remark);
		}
		text_flush_if_long(out, stdout);
	}
}

static void print_groups(struct errors *errors)
{
	if (!errors->count) {
		note(errors->only->list.count ?
			     "no outermost call failed with that errno; -f picks inner ones" :
			     "no outermost call failed; -f picks inner ones");
		return;
	}
	vec_sort(&errors->groups, rarest_then_latest);
	output_begin();
	add_index(errors);
	for (size_t i = 0; i < errors->groups.count && !ferror_unlocked(stdout); i++) {
		add_heading(&errors->out, errors->groups.items[i], i + 1);
		add_path(errors, errors->groups.items[i]->last.path);
	}
	if (errors->showed_lines)
		text_add(
			&errors->out,
			"\nA line is that of the exit taken, which several return statements may share.\n");
}

static void free_errors(struct errors *errors)
{
	vec_for_each(group, &errors->groups) {
		free_path(errors, (*group)->last.path);
		text_free(&(*group)->key);
		free(*group);
	}
	free(errors->groups.items);
	map_free(&errors->by_key);
	text_free(&errors->key);
	text_free(&errors->out);
}

void view_errors(struct trace *trace, struct line_table *lines, const struct errno_set *only,
		 bool json)
{
	struct errors errors = { .lines = lines, .only = only };

	if (json) {
		trace->shows_progress &= !isatty(STDOUT_FILENO);
		output_begin();
	}
	if (failures_walk(trace, json ? print_json : gather, &errors))
		warning("events were lost: failures may be missing, and handled ones may seem outermost");
	if (errors.ungrouped)
		warning("%llu failed calls are left out, as there are too many paths; filter, or use --json",
			errors.ungrouped);
	if (!json)
		print_groups(&errors);
	text_flush(&errors.out, stdout);
	free_errors(&errors);
}
