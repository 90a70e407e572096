// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/outfile.h"
#include "base/patience.h"
#include "base/terminal.h"
#include "base/units.h"
#include "cmd/flight.h"
#include "process/readers.h"

#define DEFAULT_RING_SIZE (16U << 20)
/* By default, the rings together take no more than one part in this many of the memory. */
#define MEMORY_SHARE 32
#define PID_LIMIT (1U << 22)
#define READER_POLL_MS 50

static void pid_option(struct session *session)
{
	char *copy = xstrdup(optarg);

	for (char *rest = copy; rest;)
		*vec_add(&session->workload.processes) =
			number_option(session->verb, "--pid", strsep(&rest, ","), PID_LIMIT);
	if (session->workload.processes.count > FBTRACE_MAX_PIDS)
		usage_error(session->verb, "--pid takes at most %u processes", FBTRACE_MAX_PIDS);
	free(copy);
}

void session_option(struct session *session, int option)
{
	struct fbtrace_start *start = &session->recorder.start;
	const struct verb *verb = session->verb;

	switch (option) {
	case OPTION_GRAPH:
		if (script_parse_roots(&session->probing.script, optarg))
			exit(EXIT_USAGE);
		break;
	case OPTION_DEPTH:
		start->depth = number_option(verb, "--depth", optarg, FBTRACE_MAX_DEPTH);
		session->probing.counts_levels = true;
		break;
	case OPTION_SLOWER_THAN:
		start->slower_than = time_option(verb, "--slower-than", optarg);
		session->probing.requests.compiler.holds = true;
		break;
	case OPTION_INTERVAL:
		session->interval = time_option(verb, "--interval", optarg);
		break;
	case OPTION_NO_SCHED:
		session->no_sched = true;
		break;
	case OPTION_EVENTS:
		session->events_suffice = true;
		break;
	case OPTION_NO_EVENTS:
		session->no_events = true;
		break;
	case OPTION_COUNTER:
		if (counters_parse(&session->recorder.counters, optarg))
			exit(EXIT_USAGE);
		break;
	case OPTION_DRY_RUN:
		session->dry_run = true;
		break;
	case 'b':
		start->ring_size =
			size_option(verb, "-b", optarg, FBTRACE_RING_MIN, FBTRACE_RING_MAX);
		break;
	case 'd':
		session->workload.duration = time_option(verb, "-d", optarg);
		break;
	case OPTION_PID:
		pid_option(session);
		break;
	case 'a':
		session->all = true;
		break;
	default:
		probing_option(&session->probing, verb, option);
	}
}

int session_take_command(struct session *session, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--") != 0)
			continue;
		if (i + 1 < argc)
			session->workload.command = argv + i + 1;
		return i;
	}
	return argc;
}

char *join_command(int argc, char **argv)
{
	struct text text = {};

	text_add(&text, "fbtrace");
	for (int i = 0; i < argc; i++)
		text_addf(&text, strpbrk(argv[i], " *?[#;|&<>()$") ? " '%s'" : " %s", argv[i]);
	text_string(&text);
	return text.data;
}

static void add_part(struct text *text, const char *part)
{
	text_addf(text, "%s%s", text->length ? ", " : "", part);
}

char *describe_totals(const struct recorder *recorder, const char *file)
{
	const struct totals *totals = &recorder->writer.totals;
	bool has_branches = recorder->live->catalog.branch_probes.count;
	struct text text = {};

	if (totals->events || totals->lost ||
	    !(recorder->aggregates || has_branches || totals->open))
		text_addf(&text, "%llu event%s, %llu lost", totals->events, plural(totals->events),
			  totals->lost);
	if (totals->open)
		text_addf(&text, "%s%llu slow call%s still open", text.length ? ", " : "",
			  totals->open, plural(totals->open));
	if (recorder->aggregates && !text.length)
		add_part(&text, "aggregations only");
	if (has_branches)
		add_part(&text, "branches counted");
	if (totals->missed)
		text_addf(&text, ", %llu return%s missed", totals->missed, plural(totals->missed));
	if (file)
		text_addf(&text, ", %llu bytes in %s", recorder->writer.bytes, file);
	text_string(&text);
	return text.data;
}

static u32 default_ring_size(void)
{
	u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	u64 each = memory / MEMORY_SHARE / sysconf(_SC_NPROCESSORS_ONLN);
	u32 size = DEFAULT_RING_SIZE;

	while (size > each && size > FBTRACE_RING_MIN)
		size /= 2;
	return size;
}

static bool has_own_probes(const struct session *session)
{
	return script_count(&session->probing.script, false);
}

static void settle_flags(struct session *session)
{
	struct fbtrace_start *start = &session->recorder.start;

	if (session->probing.script.takes_snapshots && !session->flight)
		usage_error(session->verb, "snapshot() needs 'fbtrace record --flight'");
	if (session->no_sched && session->recorder.counters.request.count)
		usage_error(
			session->verb,
			"--counter needs the context switches, to tell one task's counts from another's");
	if (session->no_events && session->events_suffice)
		usage_error(session->verb, "--events and --no-events contradict each other");
	if (!session->no_sched)
		start->flags |= FBTRACE_START_SWITCHES;
	if (session->flight)
		start->flags |= FBTRACE_START_FLIGHT;
	if (!session->no_events && (session->path || session->recorder.live_events))
		start->flags |= FBTRACE_START_TYPED;
}

static void extend(void *probing, const struct object *module)
{
	probing_extend(probing, module);
}

static void settle_options(struct session *session)
{
	struct fbtrace_start *start = &session->recorder.start;
	struct probing *probing = &session->probing;

	if (probing_has_graph(probing) && !has_own_probes(session))
		probing_parse_clauses(probing, "*");
	start->pids = (size_t)session->workload.processes.items;
	start->nr_pids = session->workload.processes.count;
	if (session->all && start->nr_pids)
		usage_error(session->verb, "-a and --pid contradict each other");
	if (!has_own_probes(session) &&
	    (probing->engine || probing->requests.no_args || probing->path ||
	     probing->exclusions.list.count || start->depth || session->dry_run ||
	     start->slower_than || probing->requests.compiler.string_size ||
	     probing->requests.table_size))
		usage_error(
			session->verb,
			"options that shape probes need probes of their own; standing ones stay as they were added");

	if (start->nr_pids)
		start->scope = FBTRACE_SCOPE_PROCESSES;
	else if (session->workload.command && !session->all)
		start->scope = FBTRACE_SCOPE_CHILDREN;
	settle_flags(session);
	start->ring_size = start->ring_size ?: default_ring_size();
	session->recorder.device = &probing->device;
	session->recorder.prototypes = &probing->requests.prototypes;
	session->recorder.on_arrival = probing_has_graph(probing) ? extend : NULL;
	session->recorder.data = probing;
	session->owns_stdout = session->path && outfile_is_stdout(session->path);
	if (session->owns_stdout && session->prints)
		usage_error(session->verb, "the events go to standard output, so the trace cannot");
}

/* Reads the types as well, so that the first round is not held up while the rings fill. */
static int check_standing_probes(struct session *session, struct probes *probes)
{
	if (device_probes(&session->probing.device, probes))
		return -1;
	if (!probes->list.count)
		return fail(
			"there are no probes; name some with -p, add them with 'fbtrace probe add', or give --events for typed events alone");
	vec_for_each(probe, &probes->list)
		prototype_of_probe(&session->probing.requests.prototypes, probe);
	return 0;
}

static int arm(struct session *session)
{
	struct probing *probing = &session->probing;
	bool standing = !has_own_probes(session) && !session->events_suffice;
	struct probes probes = {};
	int result;

	result = probing_open(probing, standing);
	if (progress_due())
		progress_show("fbtrace: arming");
	if (!result && standing)
		result = check_standing_probes(session, &probes);
	else if (!result && has_own_probes(session))
		result = probing_select(probing) ?:
				 probing_add(probing, session->dry_run ? &probes : NULL);
	if (!result && session->dry_run)
		note("would add %zu probe%s", probes.list.count, plural(probes.list.count));
	progress_clear();
	probes_free(&probes);
	return result;
}

/* Each line that we print would make a terminal or a pipeline call what is probed. */
static void ignore_readers(struct fbtrace_start *start)
{
	size_t count = find_output_readers(start->ignored, ARRAY_SIZE(start->ignored));
	struct text pids = {};

	for (size_t i = 0; i < count; i++)
		text_addf(&pids, " %u", start->ignored[i]);
	if (count)
		note("not tracing what reads this output: process%s%s", count == 1 ? "" : "es",
		     text_string(&pids));
	text_free(&pids);
}

static int record_until_over(struct session *session)
{
	struct recorder *recorder = &session->recorder;
	u64 next_rows = monotonic_ns() + session->interval;

	while (workload_wait(&session->workload, recorder->device->fd, session->round_ms)) {
		if (recorder_round(recorder))
			return -1;
		if (session->workload.asked)
			note("SIGUSR1 asks for a snapshot, which only 'record --flight' takes");
		session->workload.asked = false;
		if (session->on_round && !session->on_round(session))
			break;
		if (!session->interval || monotonic_ns() < next_rows)
			continue;
		next_rows = monotonic_ns() + session->interval;
		if (recorder_take_rows(recorder))
			return -1;
		if (session->on_interval && !session->on_interval(session))
			break;
	}
	return 0;
}

static void note_totals(const struct session *session, const struct outfile *file)
{
	char *line = describe_totals(&session->recorder, file->fd >= 0 ? file->name : NULL);

	note("%s", line);
	if (session->recorder.writer.totals.lost)
		note("to lose fewer, use a larger -b or fewer probes");
	free(line);
}

/* The old trace is displaced last, and is put back if the command cannot be run after all. */
static int begin(struct session *session, struct outfile *file)
{
	if (outfile_propose(file) || workload_begin(&session->workload, session->owns_stdout))
		return -1;
	outfile_confirm(file);
	session->workload.output_fd = session->prints ? STDOUT_FILENO : file->fd;
	return 0;
}

static int record(struct session *session, struct outfile *file, const char *command)
{
	struct recorder *recorder = &session->recorder;
	int result;

	if (session->prints && recorder->start.scope == FBTRACE_SCOPE_ALL)
		ignore_readers(&recorder->start);
	if (recorder_start(recorder))
		return -1;
	patience_watch(file->fd);
	result = recorder_attach(recorder, file->fd, file->name, command);
	if (recorder->counters.request.count && !(recorder->start.flags & FBTRACE_START_SWITCHES))
		warning("--counter shows nothing unless both ends of calls are recorded");
	if (session->flight)
		return flight_run(session, result);
	result = recorder_finish(recorder, result			?:
						   begin(session, file) ?:
									  record_until_over(session));
	patience_watch(-1);
	if (session->on_end)
		session->on_end(session);
	if (!result && !session->only_aggregates)
		note_totals(session, file);
	return result;
}

static int check_output(const struct session *session)
{
	if (session->flight && !outfile_is_ordinary(session->path))
		return fail("--flight numbers its snapshots, so -o must name an ordinary file");
	return session->path ? outfile_check(session->path) : 0;
}

static int open_output(struct session *session, struct outfile *file)
{
	if (!session->path || session->flight)
		return 0;
	while (outfile_awaits_reader(file, session->path)) {
		if (!workload_wait(&session->workload, -1, READER_POLL_MS))
			return fail("nobody has opened %s to read it, so nothing was recorded",
				    session->path);
	}
	return file->fd >= 0 ? 0 : outfile_open(file, session->path);
}

int session_run(struct session *session, char *command)
{
	const struct fbtrace_status *end = &session->recorder.status;
	struct workload *workload = &session->workload;
	struct outfile file = { .fd = -1 };
	int result, status;

	settle_options(session);
	result = workload_check(workload)				?:
			 (session->dry_run ? 0 : check_output(session)) ?:
									  arm(session);
	if (!result && !session->dry_run)
		result = workload_prepare(workload)	     ?:
				 open_output(session, &file) ?:
							       record(session, &file, command);
	result |= outfile_close(&file) | output_end();
	recorder_free(&session->recorder);
	probing_close(&session->probing);
	free(command);

	status = workload_end(workload);
	if (result)
		return status ?: EXIT_FAILURE;
	return end->exited ? end->exit_status : status;
}
