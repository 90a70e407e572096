// SPDX-License-Identifier: GPL-2.0
/*
 * trace-cmd's trace.dat, version 6, as if the function graph tracer had made it.
 * What that tracer has no words for is a note: an event that holds text.
 */
#include "base/bits.h"
#include "export/dat_events.h"
#include "export/dat_pages.h"
#include "export/export.h"
#include "view/instant.h"
#include "view/value.h"
#include "view/words.h"

#define OPTION_DONE 0
#define OPTION_TRACE_CLOCK 4
#define TRACE_CLOCK "[mono]\n"

#define MAX_NOTE_NAME 1024

struct dat {
	struct trace *trace;
	struct dat_pages pages;
	u64 now;
	struct {
		const struct function *function; /* NULL unless the last record is an entry */
		u32 cpu, tid;
	} entered;
	u64 *addresses; /* by the function's index */
	struct sink task_names;
	struct text named; /* a bit for each tid */
	struct text name, detail; /* of the next note */
};

/* Readers know a function by its address, which a trace may lack or give to several. */
static u64 *choose_addresses(const struct catalog *catalog)
{
	u64 *addresses = xzalloc((catalog->functions.count + 1) * sizeof(*addresses));
	struct map taken = {};
	u64 spare = 0;

	vec_for_each(function, &catalog->functions) {
		u64 address = (*function)->addr;

		while (!address || map_get(&taken, address))
			address = ++spare;
		map_set(&taken, address, *function);
		addresses[(*function)->index] = address;
	}
	map_free(&taken);
	return addresses;
}

/* To a reader 0 is the idle task, so one outside the recorder's namespace needs another id. */
static u32 tid_of(const struct thread *thread)
{
	return (thread->task.tid && !(thread->task.key & TASK_KEY_CONTEXT)) || !thread->task.key ?
		       thread->task.tid :
		       made_up_tid(thread);
}

/* The file has one name for each id: the last one of the first task that ends with it. */
static void name_task(struct dat *dat, const struct thread *thread)
{
	size_t length = strnlen(thread->task.comm, sizeof(thread->task.comm)), blanks = 0;
	struct text *text = &dat->task_names.text;
	u32 tid = tid_of(thread);

	if (!tid || !length || bits_test(&dat->named, tid))
		return;
	if (tid < TID_LIMIT)
		bits_set(&dat->named, tid);
	text_addf(text, "%d ", (s32)tid);
	/* A reader skips these, and gives up on all names if nothing is left. */
	for (; blanks < length && thread->task.comm[blanks] == ' '; blanks++)
		text_add(text, "\\x20");
	text_add_printable(text, thread->task.comm + blanks, length - blanks);
	text_add_char(text, '\n');
	sink_flush_if_long(&dat->task_names);
}

static void *add_record(struct dat *dat, const struct step *step, enum dat_type type, size_t size)
{
	static const u8 flags[FBTRACE_CONTEXTS] = {
		[FBTRACE_CONTEXT_SOFTIRQ] = DAT_FLAG_SOFTIRQ,
		[FBTRACE_CONTEXT_IRQ] = DAT_FLAG_HARDIRQ,
		[FBTRACE_CONTEXT_NMI] = DAT_FLAG_HARDIRQ | DAT_FLAG_NMI,
	};
	u32 cpu = step->event ? step->event->cpu :
		  step->pause ? step->pause->cpu :
				step->thread->cpu;
	struct dat_common *common = dat_pages_reserve(&dat->pages, cpu, dat->now, size);

	dat->entered.function = NULL;
	common->type = type;
	if (step->thread) {
		common->flags = flags[step->context];
		common->pid = tid_of(step->thread);
		step->thread->view = dat; /* so it needs a name */
	}
	return common;
}

/* An interrupt is indented within the calls that it hit. */
static u32 depth_of(const struct step *step)
{
	u32 depth = step->depth;

	for (enum fbtrace_context context = 0; context < step->context; context++)
		depth += step->thread->depths[context];
	return depth;
}

/* Returns the size of the text as a string. */
static size_t shorten(struct text *text, size_t max_size)
{
	if (text->length >= max_size) {
		text->length = max_size - sizeof("...");
		while ((text->data[text->length] & 0xc0) == 0x80)
			text->length--;
		text_add(text, "...");
	}
	return text->length + 1;
}

static void add_note(struct dat *dat, const struct step *step, enum dat_type type)
{
	struct dat_string name = { sizeof(struct dat_note), shorten(&dat->name, MAX_NOTE_NAME) };
	struct dat_string detail = { .offset = name.offset + name.size };
	struct dat_note *record;

	detail.size = shorten(&dat->detail, DAT_MAX_RECORD - detail.offset);
	record = add_record(dat, step, type, detail.offset + detail.size);
	record->name = name;
	record->detail = detail;
	memcpy((char *)record + name.offset, text_string(&dat->name), name.size);
	memcpy((char *)record + detail.offset, text_string(&dat->detail), detail.size);
	dat->name.length = dat->detail.length = 0;
}

static void add_entry(struct dat *dat, const struct step *step)
{
	struct dat_entry *record = add_record(dat, step, DAT_ENTRY, sizeof(*record));

	record->func = dat->addresses[step->function->index];
	record->depth = depth_of(step);
	dat->entered.function = step->function;
	dat->entered.cpu = step->event->cpu;
	dat->entered.tid = record->common.pid;
}

/*
 * trace-cmd makes one line of an entry and an exit that follows with the same
 * function and pid, on whatever CPU. That would give one idle task's duration
 * to another, and version 3.1 then loses its place among the CPUs.
 */
static void keep_cpus_apart(struct dat *dat, const struct step *step)
{
	if (dat->entered.function == step->function && dat->entered.cpu != step->event->cpu &&
	    dat->entered.tid == tid_of(step->thread))
		add_note(dat, step, DAT_SEPARATOR);
}

static void add_exit(struct dat *dat, const struct step *step)
{
	struct dat_exit *record = add_record(dat, step, DAT_EXIT, sizeof(*record));

	record->func = dat->addresses[step->function->index];
	record->depth = depth_of(step);
	record->calltime = dat->now - step->duration;
	record->rettime = dat->now;
}

static void add_no_return(struct dat *dat, const struct step *step, enum abandon_reason reason)
{
	text_add_symbol(&dat->name, step->function);
	text_add(&dat->detail, abandon_mark(reason));
	add_note(dat, step, DAT_NO_RETURN);
}

static void add_event(struct dat *dat, const struct step *step, const struct event *event)
{
	dat->now = event->time;
	if (step->kind == STEP_ENTER) {
		add_entry(dat, step);
	} else if (step->timed) {
		keep_cpus_apart(dat, step);
		add_exit(dat, step);
	} else if (step->kind == STEP_INSTANT) {
		text_add_instant_name(&dat->name, event);
		text_add_instant_values(&dat->detail, event);
		add_note(dat, step, DAT_INSTANT);
	} else if (step->kind == STEP_LOST) {
		/* Readers show the mark only with a record, and no other may follow. */
		dat_pages_mark_loss(&dat->pages, event->cpu, dat->now, event->lost);
		text_add_loss(&dat->detail, event);
		add_note(dat, step, DAT_LOST);
	} else if (event->kind == EVENT_ENTRY) {
		text_add_symbol(&dat->name, step->function);
		text_add_arguments(&dat->detail, event);
		add_note(dat, step, DAT_LONE_ENTRY);
	} else if (event->kind == EVENT_RETURN) {
		text_add_symbol(&dat->name, step->function);
		text_add_result(&dat->detail, event);
		add_note(dat, step, DAT_LONE_RETURN);
	} else {
		add_no_return(dat, step,
			      step_is_open(step)	   ? ABANDON_OPEN :
			      event->kind == EVENT_UNWOUND ? ABANDON_UNWOUND :
							     ABANDON_MISSED);
	}
}

static bool visit(void *data, const struct step *step)
{
	struct dat *dat = data;

	if (step->event) {
		add_event(dat, step, step->event);
	} else if (step->kind == STEP_ABANDON) {
		add_no_return(dat, step, step->reason);
	} else if (step->kind == STEP_PAUSE) {
		/* Not a sched_switch, which would have to say what ran instead. */
		dat->now = step->pause->end;
		text_add_pause(&dat->detail, step->pause);
		add_note(dat, step, DAT_PAUSE);
	} else if (step->thread->view) {
		name_task(dat, step->thread);
	}
	return !dat->pages.spill.failed && !dat->task_names.failed;
}

static void add_string(struct text *text, const char *string)
{
	text_add_bytes(text, string, strlen(string) + 1);
}

static void add_sized(struct text *text, const char *string)
{
	text_add_as(text, u64, strlen(string));
	text_add(text, string);
}

static void add_formats(struct text *text, enum dat_type first, enum dat_type last)
{
	struct text format = {};

	text_add_as(text, u32, last - first + 1);
	for (enum dat_type type = first; type <= last; type++) {
		format.length = 0;
		text_add_dat_format(&format, type);
		add_sized(text, text_string(&format));
	}
	text_free(&format);
}

static void add_layouts(struct text *text)
{
	text_add(text, "\x17\x08\x44tracing");
	add_string(text, "6");
	text_add_as(text, u8, 0); /* little-endian */
	text_add_as(text, u8, sizeof(u64)); /* a long */
	text_add_as(text, u32, DAT_PAGE_SIZE);
	add_string(text, "header_page");
	add_sized(text, dat_page_format);
	add_string(text, "header_event");
	add_sized(text, dat_header_format);
	add_formats(text, DAT_EXIT, DAT_ENTRY);
	text_add_as(text, u32, 1); /* other systems */
	add_string(text, "fbtrace");
	add_formats(text, DAT_FIRST_NOTE, DAT_TYPES - 1);
}

static void add_names(struct dat *dat, struct sink *out)
{
	struct text symbols = {};

	vec_for_each(function, &dat->trace->catalog.functions) {
		text_addf(&symbols, "%016llx t ", dat->addresses[(*function)->index]);
		text_add_symbol(&symbols, *function);
		text_add_char(&symbols, '\n');
	}
	text_add_as(&out->text, u32, symbols.length);
	text_add(&out->text, text_string(&symbols));
	text_free(&symbols);
	text_add_as(&out->text, u32, 0); /* of trace_printk() formats */
	text_add_as(&out->text, u64, sink_offset(&dat->task_names));
	sink_copy(out, &dat->task_names, 0, sink_offset(&dat->task_names));
}

static void add_cpus(struct dat_pages *pages, struct sink *out)
{
	struct text *text = &out->text;
	u64 start, offset;

	text_add_as(text, u32, pages->nr_cpus);
	add_string(text, "options  ");
	text_add_as(text, u16, OPTION_TRACE_CLOCK);
	text_add_as(text, u32, 0); /* its size: the clock's name follows the table of CPUs */
	text_add_as(text, u16, OPTION_DONE);
	add_string(text, "flyrecord");

	start = sink_offset(out) + (2 * pages->nr_cpus + 1) * sizeof(u64) + strlen(TRACE_CLOCK);
	offset = start = (start + DAT_PAGE_SIZE - 1) / DAT_PAGE_SIZE * DAT_PAGE_SIZE;
	for (u32 cpu = 0; cpu < pages->nr_cpus; cpu++) {
		text_add_as(text, u64, offset);
		text_add_as(text, u64, dat_pages_size(pages, cpu));
		offset += dat_pages_size(pages, cpu);
	}
	add_sized(text, TRACE_CLOCK);
	while (sink_offset(out) < start)
		text_add_char(text, '\0');
	dat_pages_copy(pages, out);
}

static u32 count_cpus(const struct trace *trace)
{
	u32 count = 1;

	vec_for_each(lane, &trace->lanes) {
		if (count <= lane->cpu)
			count = lane->cpu + 1;
	}
	return count;
}

static void convert(struct dat *dat, struct sink *out)
{
	dat->addresses = choose_addresses(&dat->trace->catalog);
	calls_walk(dat->trace, visit, dat);
	if (sink_flush(&dat->pages.spill) && sink_flush(&dat->task_names)) {
		add_layouts(&out->text);
		add_names(dat, out);
		add_cpus(&dat->pages, out);
	}
	free(dat->addresses);
	text_free(&dat->named);
	text_free(&dat->name);
	text_free(&dat->detail);
}

static int write_dat(struct export_job *job)
{
	struct dat dat = { .trace = job->trace, .task_names.fd = -1 };

	if (!dat_pages_open(&dat.pages, count_cpus(job->trace)) &&
	    !sink_open_temporary(&dat.task_names))
		convert(&dat, &job->out);
	return dat_pages_close(&dat.pages) | sink_close_temporary(&dat.task_names);
}

const struct export_format export_dat = { .name = "trace.dat", .binary = true, .write = write_dat };
