// SPDX-License-Identifier: GPL-2.0
#include "base/outfile.h"
#include "cmd/recording.h"

#define PID_LIMIT (1U << 22)

static void pid_option(const struct verb *verb, struct workload *workload)
{
	char *copy = xstrdup(optarg);

	for (char *rest = copy; rest;)
		*vec_add(&workload->processes) =
			number_option(verb, "--pid", strsep(&rest, ","), PID_LIMIT);
	if (workload->processes.count > FBTRACE_MAX_PIDS)
		usage_error(verb, "--pid takes at most %u processes", FBTRACE_MAX_PIDS);
	free(copy);
}

void recording_option(struct recording *recording, int option)
{
	struct fbtrace_start *start = &recording->kernel.start;
	struct probing *probing = &recording->kernel.probing;
	const struct verb *verb = recording->verb;

	switch (option) {
	case OPTION_GRAPH:
		if (script_parse_roots(&probing->script, optarg))
			exit(EXIT_USAGE);
		break;
	case OPTION_DEPTH:
		start->depth = number_option(verb, "--depth", optarg, FBTRACE_MAX_DEPTH);
		probing->counts_levels = true;
		break;
	case OPTION_SLOWER_THAN:
		start->slower_than = time_option(verb, "--slower-than", optarg);
		probing->requests.compiler.holds = true;
		break;
	case OPTION_INTERVAL:
		recording->session.interval = time_option(verb, "--interval", optarg);
		break;
	case OPTION_NO_SCHED:
		recording->no_sched = true;
		break;
	case OPTION_EVENTS:
		recording->events_suffice = true;
		break;
	case OPTION_NO_EVENTS:
		recording->no_events = true;
		break;
	case OPTION_COUNTER:
		if (counters_parse(&recording->kernel.counters, optarg))
			exit(EXIT_USAGE);
		break;
	case OPTION_DRY_RUN:
		recording->session.dry_run = true;
		break;
	case 'b':
		start->ring_size =
			size_option(verb, "-b", optarg, FBTRACE_RING_MIN, FBTRACE_RING_MAX);
		break;
	case 'd':
		recording->session.workload.duration = time_option(verb, "-d", optarg);
		break;
	case OPTION_PID:
		pid_option(verb, &recording->session.workload);
		break;
	case 'a':
		recording->all = true;
		break;
	default:
		probing_option(probing, verb, option);
	}
}

int recording_take_command(struct recording *recording, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--") != 0)
			continue;
		if (i + 1 < argc)
			recording->session.workload.command = argv + i + 1;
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

static bool shapes_probes(const struct kernel_source *kernel)
{
	const struct probing *probing = &kernel->probing;
	const struct requests *requests = &probing->requests;

	return probing->engine || probing->path || probing->exclusions.list.count ||
	       requests->no_args || requests->compiler.string_size || requests->table_size ||
	       kernel->start.depth || kernel->start.slower_than;
}

static void check_options(const struct recording *recording)
{
	const struct kernel_source *kernel = &recording->kernel;
	const struct session *session = &recording->session;
	const struct verb *verb = recording->verb;

	if (recording->all && session->workload.processes.count)
		usage_error(verb, "-a and --pid contradict each other");
	if (!kernel->probing.script.clauses.count && (shapes_probes(kernel) || session->dry_run))
		usage_error(
			verb,
			"options that shape probes need probes of their own; standing ones stay as they were added");
	if (kernel->probing.script.takes_snapshots && !session->recorder.in_flight)
		usage_error(verb, "snapshot() needs 'fbtrace record --flight'");
	if (recording->no_sched && kernel->counters.request.count)
		usage_error(
			verb,
			"--counter needs the context switches, to tell one task's counts from another's");
	if (recording->no_events && recording->events_suffice)
		usage_error(verb, "--events and --no-events contradict each other");
	if (session->prints && session->path && outfile_is_stdout(session->path))
		usage_error(verb, "the events go to standard output, so the trace cannot");
}

static struct event_source *set_up_kernel(struct recording *recording)
{
	const struct session *session = &recording->session;
	struct kernel_source *kernel = &recording->kernel;
	struct fbtrace_start *start = &kernel->start;

	if (probing_has_graph(&kernel->probing) && !script_count(&kernel->probing.script, false))
		probing_parse_clauses(&kernel->probing, "*");
	kernel->standing = !kernel->probing.script.clauses.count && !recording->events_suffice;
	kernel->dry_run = session->dry_run;
	kernel->prints = session->prints;

	start->pids = (size_t)session->workload.processes.items;
	start->nr_pids = session->workload.processes.count;
	if (start->nr_pids)
		start->scope = FBTRACE_SCOPE_PROCESSES;
	else if (session->workload.command && !recording->all)
		start->scope = FBTRACE_SCOPE_CHILDREN;
	if (!recording->no_sched)
		start->flags |= FBTRACE_START_SWITCHES;
	if (!recording->no_events && (session->path || session->recorder.live_events))
		start->flags |= FBTRACE_START_TYPED;
	return kernel_source(kernel);
}

int recording_run(struct recording *recording, char *command)
{
	struct recorder *recorder = &recording->session.recorder;
	int status;

	check_options(recording);
	recorder->command = command;
	recorder->types = &recording->kernel.probing.requests.prototypes.types;
	*vec_add(&recorder->sources) = set_up_kernel(recording);
	status = session_run(&recording->session);
	free(command);
	return status;
}
