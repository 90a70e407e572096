// SPDX-License-Identifier: GPL-2.0
/* Where report --errors says that an errno came from. */
#include <errno.h>

#include "lib/show.h"
#include "trace/errnos.h"
#include "trace/filter.h"
#include "view/errors.h"
#include "view/failures.h"

#define ERR(name) ((u64)-errno_number(#name))

static u64 now;

/* The functions a to d return an int, and the others what their names say. */
static void begin(void)
{
	static const char *const plain[] = { "a", "b", "c", "d" };
	const struct type *integer, *pointer;

	synth_begin();
	integer = make_scalar(TYPE_INTEGER, 4, true);
	pointer = make_scalar(TYPE_POINTER, 8, false);
	for (size_t i = 0; i < ARRAY_SIZE(plain); i++)
		declare(plain[i],
			.prototype = make_prototype(integer, MEMBERS(MEMBER("n", integer))));
	declare("pointer", .prototype = make_prototype(pointer, MEMBERS(MEMBER("name", pointer))));
	declare("ulong", .prototype = make_prototype(make_scalar(TYPE_INTEGER, 8, false), NULL));
	declare("uint", .prototype = make_prototype(make_scalar(TYPE_INTEGER, 4, false), NULL));
	declare("void", .prototype = make_prototype(make_scalar(TYPE_VOID, 0, false), NULL));
}

static void in(const char *function)
{
	enter(++now, function, 1);
}

static void out(const char *function, u64 result)
{
	leave(++now, function, result);
}

static void leaf(const char *function, u64 result)
{
	in(function);
	out(function, result);
}

/* "EIO a > b*;" has a sign for each link, and a star at the origin. */
static bool describe(void *text, const struct failed_call *failed)
{
	static const char *const signs[LINKS] = { "",		" > ",
						  " kept ",	" translated ",
						  " changed ",	" retried ",
						  " indirect ", " contains " };

	text_addf(text, "%s%s ", failed->caller_open ? "open " : "",
		  errno_name(-failed->path->error));
	for (const struct failure *call = failed->path; call; call = call->next)
		text_addf(text, "%s%s%s%s%s", call->site->function->name, call->guessed ? "?" : "",
			  call->gap ? "!" : "", call == failure_origin(failed->path) ? "*" : "",
			  signs[call->link]);
	text_add_char(text, ';');
	return true;
}

static const char *paths_of(const char *function)
{
	static struct text text;
	struct trace *trace = synth_open();
	struct filter filter = {};

	if (function) {
		filter.marks = xzalloc(trace->catalog.functions.count);
		vec_for_each(entry, &trace->catalog.functions)
			filter.marks[(*entry)->index] =
				strcmp((*entry)->name, function) ? 0 : FILTER_KEEP;
		trace->filter = &filter;
	}
	text.length = 0;
	failures_walk(trace, describe, &text);
	CHECK(!trace_close(trace));
	filter_free(&filter);
	return text_string(&text);
}

#define CHECK_PATHS(expected) CHECK_TEXT(paths_of(NULL), expected)

TEST(handled_errors_are_not_the_answer)
{
	begin();
	in("a");
	leaf("b", ERR(ENOENT));
	out("a", 0);

	in("a");
	leaf("b", ERR(ENOPARAM));
	leaf("c", 0);
	in("b");
	leaf("d", 0);
	out("b", ERR(EINVAL));
	out("a", ERR(EINVAL));

	in("a");
	leaf("b", ERR(ENOPARAM));
	leaf("c", 0);
	out("a", ERR(EINVAL));

	in("a");
	leaf("b", ERR(EAGAIN));
	leaf("b", 0);
	out("a", ERR(EAGAIN));
	CHECK_PATHS("EINVAL a > b*;EINVAL a*;EAGAIN a* retried b;");
}

TEST(every_type_of_result)
{
	begin();
	in("a");
	in("uint");
	in("clone");
	in("ulong");
	leaf("pointer", ERR(ENOMEM));
	leave_by_tail(++now, "ulong", ERR(ENOMEM));
	out("clone", (u32)ERR(ENOMEM));
	out("uint", (u32)ERR(ENOMEM));
	out("a", 0x1234ULL << 32 | (u32)ERR(ENOMEM));

	leaf("uint", ERR(EIO));
	leaf("void", ERR(EIO));
	leaf("ulong", (u32)ERR(EIO));
	leaf("pointer", 0xffff8880fffffffb);
	leaf("clone", 0xffff8880fffffffb);
	leaf("a", -4000);
	CHECK_PATHS("ENOMEM a > uint? > clone? > ulong > pointer*;");
}

TEST(cleanup)
{
	begin();
	in("a");
	leaf("b", ERR(EIO));
	leaf("void", ERR(EIO));
	leaf("clone", ERR(EIO));
	out("a", ERR(EIO));

	in("a");
	leaf("b", ERR(EIO));
	leaf("c", ERR(EBUSY));
	leaf("d", 0);
	out("a", ERR(EIO));
	CHECK_PATHS("EIO a > b*;EIO a kept b*;");
}

TEST(changed_errnos)
{
	begin();
	in("a");
	leaf("b", ERR(ERESTARTSYS));
	leaf("c", 0);
	out("a", ERR(EINTR));

	in("a");
	leaf("b", ERR(ENOIOCTLCMD));
	out("a", ERR(ENOTTY));

	in("a");
	in("b");
	leaf("c", ERR(EAGAIN));
	out("b", ERR(EAGAIN));
	out("a", ERR(ENETUNREACH));
	CHECK_PATHS("EINTR a translated b*;ENOTTY a translated b*;ENETUNREACH a* changed b > c;");
}

static void fail_under(int levels, u64 result)
{
	in("a");
	for (int i = 0; i < levels; i++)
		in("void");
	leaf("b", ERR(EIO));
	for (int i = 0; i < levels; i++)
		out("void", 0);
	out("a", result);
}

TEST(through_calls_that_do_not_fail)
{
	begin();
	fail_under(1, ERR(EIO));
	fail_under(1, ERR(EPERM));
	fail_under(3, ERR(EIO));
	CHECK_PATHS("EIO a* indirect void contains b;EPERM a*;EIO a*;");
}

TEST(interrupts_and_other_tasks)
{
	begin();
	in("a");
	set_context(FBTRACE_CONTEXT_IRQ);
	leaf("b", ERR(EIO));
	run_task(0, 8, "other");
	leaf("c", ERR(EIO));
	run_task(0, 7, "cat");
	out("a", ERR(EIO));
	CHECK_PATHS("EIO b*;EIO a*;EIO c*;");
}

TEST(the_filter_picks_the_call)
{
	begin();
	in("a");
	in("b");
	in("b");
	leaf("c", ERR(EIO));
	out("b", ERR(EIO));
	out("b", ERR(EIO));
	out("a", 0);
	CHECK_PATHS("");
	CHECK_TEXT(paths_of("b"), "EIO b > b > c*;");
}

static void lose_some(void)
{
	lose(5, now + 1, now + 2);
	now += 2;
	run_task(0, 7, "cat");
}

TEST(losses)
{
	begin();
	leaf("d", ERR(EIO));
	in("a");
	lose_some();
	out("a", ERR(EIO));

	in("a");
	in("b");
	lose_some();
	leaf("c", ERR(EPERM));
	out("b", ERR(EPERM));
	out("a", ERR(EPERM));

	in("a");
	leaf("b", ERR(EBUSY));
	CHECK_PATHS("EIO d*;EIO a!*;EPERM a! > b! > c*;open EBUSY b*;");
}

static struct errno_set only;
static bool as_json;

static void show(struct trace *trace)
{
	struct line_table *lines = line_table_open(trace, NULL, 0);

	view_errors(trace, lines, &only, as_json);
	line_table_close(lines);
}

static void make_two_paths(void)
{
	begin();
	for (int i = 0; i < 300; i++)
		leaf("d", ERR(ENOENT));
	in("a");
	add_field(FBTRACE_FIELD_ARGUMENT, 0, 0, "x\033", 2);
	enter_rich(++now, "pointer", 0x1000);
	leaf("clone", (u32)ERR(EAGAIN));
	out("pointer", ERR(EIO));
	leave_by_tail(++now, "a", ERR(EIO));
}

TEST(text)
{
	make_two_paths();
	CHECK_TEXT(synth_show(show),
		   "PATH    CALLS  ERRNO   CALL  ORIGIN\n"
		   "   1        1  EIO     a     pointer\n"
		   "   2      300  ENOENT  d     d\n"
		   "\n"
		   "1. EIO from pointer in cat-7 at 0.000000606\n"
		   "  a(n=1) = -EIO  tail call at +0x30\n"
		   "   pointer(name=\"x\\x1b\") = ERR_PTR(-EIO)  at +0x20  [origin]\n"
		   "    perhaps because the last callee with a result failed:\n"
		   "    clone(arg0=0x1) = -EAGAIN?  at +0x20\n"
		   "\n"
		   "2. ENOENT from d, 300 times, such as in cat-7 at 0.000000600\n"
		   "  d(n=1) = -ENOENT  at +0x20  [origin]\n");
}

TEST(json_of_one_errno)
{
	const char *json;

	make_two_paths();
	as_json = true;
	*vec_add(&only.list) = EIO;
	json = synth_show(show);
	CHECK_EQUAL(strcspn(json, "\n") + 1, strlen(json));
	CHECK_CONTAINS(json, "\"func\":\"a\",\"errno\":\"EIO\",\"origin\":\"pointer\",\"path\":[{");
	CHECK_CONTAINS(json, "\"offset\":48,\"tail\":true,\"link\":\"passed\"},{");
	CHECK_CONTAINS(json, "\"link\":\"changed\"}],\"lead\":[{");
	CHECK_CONTAINS(json, "\"errno\":\"EAGAIN\",\"guessed\":true,\"offset\":32}]}\n");
}

/* The arguments of the first return were in a chunk that is gone by the second. */
TEST(a_return_has_no_arguments_but_its_own)
{
	const struct event *event;
	struct events *events;
	struct trace *trace;

	begin();
	add_words(FBTRACE_FIELD_FRAME, 0, WORDS(1, 0, 42));
	leave_rich(10, "a", 0);
	synth_flush();
	for (now = 10; now < 20;)
		out("b", ERR(EIO));
	trace = synth_open();
	events = events_open(trace);
	while ((event = events_next(events)))
		CHECK_EQUAL(event->nr_entry_values, event->time == 10);
	events_close(events);
	CHECK(!trace_close(trace));
}
