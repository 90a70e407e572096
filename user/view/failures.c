// SPDX-License-Identifier: GPL-2.0
/*
 * Each open call remembers the latest failures among its callees, one for each
 * errno, and each with the path below it. If the call fails too, it picks the
 * one that explains its errno and the others are dropped as handled. So paths
 * grow from the bottom, and nothing but the open calls holds any.
 *
 * The kernel's failures matter when they get out of it. A program has no such edge,
 * so there a failure is reported from the call that has not passed it on.
 */
#include <errno.h>

#include "trace/errnos.h"
#include "view/failures.h"
#include "view/pointee.h"

#define MAX_SUSPECTS 8
#define MAX_HELD_SIZE (64U << 20)

/* The arguments of netlink_ack. */
#define ACK_ERROR 2
#define ACK_DETAILS 3

/* The kernel's own, which libc does not define. */
enum {
	ERESTARTSYS = 512,
	ERESTARTNOINTR,
	ERESTARTNOHAND,
	ENOIOCTLCMD,
	ERESTART_RESTARTBLOCK,
	EOPENSTALE = 518,
	ENOPARAM,
	ENOTSUPP = 524,
};

struct suspect {
	struct failure *failure;
	u64 results; /* the caller's count, with this one */
	bool retried;
	struct failed_call
		due; /* if it is to be reported unless it is passed on; borrows the path */
};

struct open_call {
	enum fbtrace_context context;
	size_t entry; /* where it starts among the thread's entries */
	unsigned int nr_values;
	bool forgot;
	bool is_of_program;
	u64 results; /* how many callees gave one */
	unsigned int nr_suspects;
	struct suspect suspects[MAX_SUSPECTS]; /* the latest last */
	struct failure *buried; /* the latest path through a callee that did not fail */
	struct failed_call last; /* the last suspect, if the filter keeps it; borrows the path */
};

struct calls {
	VEC(struct open_call) open;
	struct text entries;
	/* Held back, as its caller may yet turn up as a return with no entry. */
	struct failed_call outermost;
	bool moved_on; /* other calls have returned since */
};

struct search {
	failed_fn *report;
	void *data;
	size_t held;
	u64 lost_until;
	bool lost, stopped;
};

static struct failure *hold(struct failure *failure)
{
	if (failure)
		failure->references++;
	return failure;
}

static void release(struct search *search, struct failure *failure)
{
	while (failure && !--failure->references) {
		struct failure *next = failure->next;

		search->held -= sizeof(*failure) + failure->size;
		free(failure);
		failure = next;
	}
}

static const struct type *result_type(const struct function *function)
{
	return function->prototype ? function->prototype->result : NULL;
}

static bool has_result(const struct step *step)
{
	const struct type *type = result_type(step->function);

	return step->event->nr_values && (!type || type->kind != TYPE_VOID);
}

static int error_of(s64 value)
{
	return errno_name(value) ? (int)-value : 0;
}

static const struct suspect *last_suspect(const struct open_call *call)
{
	return call->nr_suspects ? &call->suspects[call->nr_suspects - 1] : NULL;
}

static const struct suspect *suspect_with(const struct open_call *call, int error)
{
	for (unsigned int i = 0; i < call->nr_suspects; i++) {
		if (call->suspects[i].failure->error == error)
			return &call->suspects[i];
	}
	return NULL;
}

/* A program's -1 or NULL says only that it has failed, and the last call within it says why. */
static int find_user_error(const struct type *type, const struct open_call *call, u64 result)
{
	unsigned int spare = type ? 64 - type->size * 8 : 32;
	const struct suspect *last = last_suspect(call);
	s64 value;

	if (type && type->kind != TYPE_POINTER && (type->kind != TYPE_INTEGER || !type->is_signed))
		return 0;
	value = (s64)(result << spare) >> spare;
	if (type && type->kind == TYPE_POINTER ? !value || value == -1 : value == -1)
		return last ? last->failure->error : 0;
	return type && type->kind == TYPE_INTEGER ? error_of(value) : 0;
}

static int find_error(const struct step *step, const struct open_call *call, bool *guessed)
{
	const struct type *type = result_type(step->function);
	u64 value;
	int error;

	if (!has_result(step))
		return 0;
	value = step->event->values[0];
	*guessed = !type;
	if (step->function->provider == FBTRACE_PROVIDER_USER)
		return find_user_error(type, call, value);
	/* Writing an int to eax clears the top of rax. */
	if (!type)
		return error_of(value >> 32 ? (s64)value : (s32)value);
	if (type->kind != TYPE_INTEGER && type->kind != TYPE_POINTER && type->kind != TYPE_ENUM)
		return 0;
	if (type->kind != TYPE_ENUM && (type->is_signed || type->size == sizeof(u64))) {
		unsigned int spare = 64 - type->size * 8;

		return error_of((s64)(value << spare) >> spare);
	}
	/* An unsigned int or an enum can hand an errno on, but is more often a mask. */
	*guessed = true;
	error = type->size == sizeof(s32) ? error_of((s32)value) : 0;
	return suspect_with(call, error) ? error : 0;
}

static bool is_restart(int error)
{
	return error == ERESTARTSYS || error == ERESTARTNOINTR || error == ERESTARTNOHAND ||
	       error == ERESTART_RESTARTBLOCK;
}

static bool translates(const struct open_call *call, const struct suspect *suspect, int to)
{
	int from = suspect->failure->error;

	if (is_restart(from))
		return to == EINTR || is_restart(to);
	/* These mean "ask another", so they count only if no other was asked. */
	if (suspect->results != call->results)
		return false;
	return (from == ENOIOCTLCMD && (to == ENOTTY || to == EINVAL)) ||
	       (from == ENOPARAM && to == EINVAL) || (from == ENOTSUPP && to == EOPNOTSUPP) ||
	       (from == EOPENSTALE && (to == ESTALE || to == ECHILD));
}

static int buried_error(const struct failure *path)
{
	while (path && !path->error)
		path = path->next;
	return path ? path->error : 0;
}

static enum link find_cause(const struct open_call *call, int error, struct failure **cause)
{
	const struct suspect *alike = suspect_with(call, error), *last = last_suspect(call);

	if (alike && !alike->retried) {
		*cause = alike->failure;
		return alike->results == call->results ? LINK_PASSED : LINK_KEPT;
	}
	if (last && !last->retried) {
		*cause = last->failure;
		if (translates(call, last, error))
			return LINK_TRANSLATED;
		if (last->results == call->results)
			return LINK_CHANGED;
	}
	if (buried_error(call->buried) == error) {
		*cause = call->buried;
		return LINK_INDIRECT;
	}
	*cause = alike ? alike->failure : NULL;
	return alike ? LINK_RETRIED : LINK_NONE;
}

/* What a call that did not fail may have handed on through a pointer. */
static struct failure *find_buried(const struct open_call *call)
{
	const struct suspect *last = last_suspect(call);

	if (last && !last->retried && !(call->buried && call->buried->call > last->failure->call))
		return last->failure;
	/* Any further down, and some error is sure to match by chance. */
	return call->buried && call->buried->next->error ? call->buried : NULL;
}

static struct failure *new_failure(struct search *search, const struct step *step,
				   const struct open_call *call, const struct text *entries)
{
	size_t size = entries->length - call->entry;
	struct failure *failure = xzalloc(sizeof(*failure) + size);

	failure->site = step->event->site;
	failure->call = step->call;
	failure->result = step->event->nr_values ? step->event->values[0] : 0;
	failure->references = 1;
	failure->has_entry = step->kind == STEP_RETURN || step->event->entry_time;
	failure->gap = step->kind != STEP_RETURN ? GAP_ENTRY :
		       call->forgot		 ? GAP_CALLEES :
						   GAP_NONE;
	failure->nr_values = call->nr_values;
	failure->size = size;
	if (size)
		memcpy(failure->entry, entries->data + call->entry, size);
	search->held += sizeof(*failure) + size;
	return failure;
}

/* Returns NULL if neither the call nor anything in it is worth remembering. */
static struct failure *judge(struct search *search, const struct step *step,
			     const struct open_call *call, const struct text *entries)
{
	bool guessed = false;
	int error = find_error(step, call, &guessed);
	struct failure *failure, *cause = error || call->is_of_program ? NULL : find_buried(call);

	if (!error && !cause)
		return NULL;
	failure = new_failure(search, step, call, entries);
	failure->error = error;
	failure->guessed = error && guessed;
	failure->link = error ? find_cause(call, error, &cause) : LINK_CONTAINS;
	failure->next = hold(cause);
	return failure;
}

static void report(struct search *search, const struct failed_call *failed)
{
	search->stopped = search->stopped || !search->report(search->data, failed);
}

static void drop_suspect(struct search *search, struct open_call *call, unsigned int index)
{
	struct suspect *suspect = &call->suspects[index];

	if (suspect->due.path && suspect->failure->references == 1)
		report(search, &suspect->due);
	release(search, suspect->failure);
	memmove(suspect, suspect + 1, (--call->nr_suspects - index) * sizeof(*suspect));
}

static bool is_explained(const struct failure *failure)
{
	return failure->link != LINK_NONE && failure->link < LINK_CHANGED;
}

static void add_suspect(struct search *search, struct open_call *caller,
			const struct failed_call *failed, bool kept)
{
	struct failure *failure = failed->path;
	const struct suspect *alike = suspect_with(caller, failure->error);

	/* A void clone that cleans up leaves in rax the errno that it found there. */
	if (alike && failure->guessed && !is_explained(failure) &&
	    alike->failure->site->function != failure->site->function &&
	    alike->results == caller->results)
		return;
	if (alike || caller->nr_suspects == MAX_SUSPECTS)
		drop_suspect(search, caller, alike ? alike - caller->suspects : 0);
	caller->suspects[caller->nr_suspects++] =
		(struct suspect){ .failure = hold(failure), .results = ++caller->results };
	caller->last = kept && !caller->is_of_program ? *failed : (struct failed_call){};
	if (kept && caller->is_of_program)
		caller->suspects[caller->nr_suspects - 1].due = *failed;
}

static void note_success(struct open_call *caller, const struct step *step)
{
	/* With no prototype, it may as well be void. */
	caller->results += has_result(step) && step->function->prototype;
	for (unsigned int i = 0; i < caller->nr_suspects; i++) {
		if (caller->suspects[i].failure->site->function == step->function)
			caller->suspects[i].retried = true;
	}
}

static void tell_caller(struct search *search, struct open_call *caller, const struct step *step,
			const struct failed_call *failed)
{
	struct failure *failure = failed->path;

	if (!failure || !failure->error)
		note_success(caller, step);
	if (!failure)
		return;
	if (search->held > MAX_HELD_SIZE) {
		caller->forgot = true;
	} else if (failure->error) {
		add_suspect(search, caller, failed, !step->hidden && step->depth);
	} else {
		release(search, caller->buried);
		caller->buried = hold(failure);
	}
}

static void settle_outermost(struct search *search, struct calls *calls, bool stands)
{
	if (calls->outermost.path && stands)
		report(search, &calls->outermost);
	release(search, calls->outermost.path);
	calls->outermost.path = NULL;
}

static struct open_call *top_call(const struct calls *calls)
{
	return calls->open.count ? &calls->open.items[calls->open.count - 1] : NULL;
}

static struct open_call *push_call(struct calls *calls, const struct step *step)
{
	const struct event *event = step->event;
	bool is_entry = event->kind == EVENT_ENTRY;
	struct open_call *call = vec_add(&calls->open);

	call->context = step->context;
	call->entry = calls->entries.length;
	call->nr_values = is_entry ? event->nr_values : event->nr_entry_values;
	call->forgot = false;
	call->is_of_program = step->function->provider == FBTRACE_PROVIDER_USER;
	call->results = call->nr_suspects = 0;
	call->buried = call->last.path = NULL;
	if (call->nr_values)
		text_add_bytes(&calls->entries, is_entry ? event->values : event->entry_values,
			       call->nr_values * sizeof(u64));
	if (event->fields.at != event->fields.end)
		text_add_bytes(&calls->entries, event->fields.at,
			       (event->fields.end - event->fields.at) * sizeof(u64));
	thread_set_view_size(step->thread,
			     calls->open.capacity * sizeof(*call) + calls->entries.capacity);
	return call;
}

static void pop_call(struct search *search, struct calls *calls)
{
	struct open_call *call = &calls->open.items[--calls->open.count];

	while (call->nr_suspects)
		drop_suspect(search, call, 0);
	release(search, call->buried);
	calls->entries.length = call->entry;
}

/* Whoever acknowledges a request has called its handler before. */
static struct failure *find_handler(const struct calls *calls, int error)
{
	for (size_t i = calls->open.count; i--;) {
		const struct suspect *suspect = suspect_with(&calls->open.items[i], error);

		if (suspect)
			return suspect->failure;
	}
	return NULL;
}

/* Netlink answers in a message, while the system call succeeds. Returns 0 unless this one did. */
static int find_sent_error(const struct calls *calls, const struct step *step)
{
	const struct open_call *call = top_call(calls);
	const struct suspect *last = last_suspect(call);
	const char *name = step->function->name;

	if (*name != 'n')
		return 0;
	if (!strcmp(name, "netlink_ack") && call->nr_values > ACK_ERROR)
		return error_of((s32)((const u64 *)(calls->entries.data + call->entry))[ACK_ERROR]);
	/* EMSGSIZE only asks for the next buffer. */
	if (!strcmp(name, "netlink_dump") && last && step->event->nr_values &&
	    !(s32)step->event->values[0] && last->failure->error != EMSGSIZE &&
	    !last->failure->guessed)
		return last->failure->error;
	return 0;
}

static void report_sent(struct search *search, struct calls *calls, const struct step *step)
{
	int error = step->hidden ? 0 : find_sent_error(calls, step);
	struct failure *failure;

	if (!error)
		return;
	failure = new_failure(search, step, top_call(calls), &calls->entries);
	failure->error = error;
	failure->is_sent = true;
	failure->next = hold(find_handler(calls, error));
	failure->link = failure->next ? LINK_PASSED : LINK_NONE;
	settle_outermost(search, calls, true);
	report(search, &(struct failed_call){ failure, step->thread->task, step->context,
					      step->event->cpu, step->event->time });
	release(search, failure);
}

static void take_return(struct search *search, struct calls *calls, const struct step *step)
{
	struct failed_call failed = { .path = judge(search, step, top_call(calls),
						    &calls->entries) };
	struct open_call *caller;

	if (failed.path)
		failed = (struct failed_call){ .path = failed.path,
					       .task = step->thread->task,
					       .context = step->context,
					       .cpu = step->event->cpu,
					       .time = step->event->time };
	report_sent(search, calls, step);
	pop_call(search, calls);
	caller = top_call(calls);
	calls->moved_on |= !caller;
	/* An interrupt returns nothing to the call that it hit. */
	if (caller && caller->context == step->context)
		tell_caller(search, caller, step, &failed);

	if (failed.path && failed.path->error && !step->hidden && !step->depth) {
		settle_outermost(search, calls, true);
		calls->outermost = failed;
		calls->moved_on = false;
		hold(failed.path);
		if (caller || search->held > MAX_HELD_SIZE)
			settle_outermost(search, calls, true);
	}
	release(search, failed.path);
}

static void take_lone_return(struct search *search, struct calls *calls, const struct step *step)
{
	struct open_call *call = push_call(calls, step);

	/* It began before the recording or in a loss, so what has returned since was within it. */
	if (calls->open.count == 1 && step->function->points == FBTRACE_BOTH_POINTS &&
	    calls->outermost.path && calls->outermost.time > search->lost_until &&
	    calls->outermost.context == step->context && !step->hidden) {
		add_suspect(search, call, &calls->outermost, false);
		call->results += calls->moved_on;
		settle_outermost(search, calls, false);
	}
	take_return(search, calls, step);
}

/* A failure that was the last thing to happen in the call may well have been its end. */
static void take_abandoned(struct search *search, struct calls *calls)
{
	struct open_call *call = top_call(calls);

	if (call->last.path && last_suspect(call)->results == call->results) {
		call->last.caller_open = true;
		settle_outermost(search, calls, true);
		report(search, &call->last);
	}
	pop_call(search, calls);
}

static void take_loss(struct search *search, const struct event *loss)
{
	search->lost = true;
	if (search->lost_until < loss->lost_until)
		search->lost_until = loss->lost_until;
}

static void end_thread(struct search *search, struct calls *calls)
{
	settle_outermost(search, calls, true);
	text_free(&calls->entries);
	free(calls->open.items);
	free(calls);
}

static struct calls *calls_of(struct thread *thread)
{
	if (!thread->view)
		thread->view = xzalloc(sizeof(struct calls));
	return thread->view;
}

static bool visit(void *data, const struct step *step)
{
	struct search *search = data;

	if (step->kind == STEP_ENTER)
		push_call(calls_of(step->thread), step);
	else if (step->kind == STEP_RETURN)
		take_return(search, calls_of(step->thread), step);
	else if (step->kind == STEP_LONE_RETURN && step->event->kind == EVENT_RETURN)
		take_lone_return(search, calls_of(step->thread), step);
	else if (step->kind == STEP_ABANDON)
		take_abandoned(search, calls_of(step->thread));
	else if (step->kind == STEP_THREAD_END)
		end_thread(search, calls_of(step->thread));
	else if (step->kind == STEP_LOST)
		take_loss(search, step->event);
	return !search->stopped;
}

bool failures_walk(struct trace *trace, failed_fn *reporter, void *data)
{
	struct search search = { .report = reporter, .data = data };

	calls_walk_all(trace, visit, &search);
	return search.lost;
}

const struct failure *failure_origin(const struct failure *path)
{
	while (is_explained(path))
		path = path->next;
	return path;
}

struct event failure_entry(const struct failure *failure)
{
	return (struct event){ .kind = EVENT_ENTRY,
			       .site = failure->site,
			       .values = failure->entry,
			       .nr_values = failure->nr_values,
			       .fields = { failure->entry + failure->nr_values,
					   failure->entry + failure->size / sizeof(u64) } };
}

const struct fbtrace_field *failure_message(const struct failure *failure)
{
	return failure->is_sent ? find_pointee(failure_entry(failure).fields, ACK_DETAILS * 64) :
				  NULL;
}

struct event failure_return(const struct failure *failure)
{
	return (struct event){ .kind = EVENT_RETURN,
			       .site = failure->site,
			       .values = &failure->result,
			       .nr_values = 1 };
}
