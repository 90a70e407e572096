// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/outfile.h"
#include "cmd/recording.h"
#include "source/local.h"
#include "source/process.h"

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

/* A directory, or else a path as /proc/PID/cgroup shows it. */
static void cgroup_option(const struct verb *verb, struct fbtrace_start *start)
{
	static const char *const roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };
	struct statfs status;

	if (start->flags & FBTRACE_START_CGROUP)
		usage_error(verb, "--cgroup can be given only once");
	for (size_t i = 0; i < ARRAY_SIZE(roots) && !(start->flags & FBTRACE_START_CGROUP); i++) {
		char *path = xasprintf("%s%s", roots[i], optarg);

		if (*optarg && !statfs(path, &status) && status.f_type == CGROUP2_SUPER_MAGIC) {
			start->cgroup = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
			if (start->cgroup < 0)
				usage_error(verb, "--cgroup %s: %s", optarg, strerror(errno));
			start->flags |= FBTRACE_START_CGROUP;
		}
		free(path);
	}
	if (!(start->flags & FBTRACE_START_CGROUP))
		usage_error(verb,
			    "--cgroup %s: there is no such cgroup in the unified (v2) hierarchy",
			    optarg);
}

static void command_option(struct recording *recording)
{
	if (recording->words.we_wordc)
		usage_error(recording->verb, "-c can be given only once");
	if (wordexp(optarg, &recording->words, WRDE_NOCMD) || !recording->words.we_wordc)
		usage_error(recording->verb,
			    "-c takes one simple command; for more, write -- sh -c '...'");
}

void recording_option(struct recording *recording, int option)
{
	struct fbtrace_start *start = &recording->kernel.start;
	struct probing *probing = &recording->kernel.probing;
	const struct verb *verb = recording->verb;

	switch (option) {
	case OPTION_GRAPH:
		script_texts_add(&recording->texts, TEXT_ROOTS, optarg);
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
	case OPTION_SCHED:
		recording->sched = true;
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
	case OPTION_CHILDREN:
		recording->children = true;
		break;
	case OPTION_CGROUP:
		cgroup_option(verb, start);
		break;
	case 'c':
		command_option(recording);
		break;
	case 'a':
		recording->all = true;
		break;
	default:
		probing_option(probing, &recording->texts, verb, option);
	}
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

void recording_parse(struct recording *recording)
{
	struct workload *workload = &recording->session.workload;

	if (recording->words.we_wordc && workload->command)
		usage_error(recording->verb, "give the command by -c or after --, not both");
	if (recording->words.we_wordc)
		workload->command = recording->words.we_wordv;
	probing_parse_texts(&recording->kernel.probing, &recording->texts, recording->verb);
}

static bool shapes_probes(const struct kernel_source *kernel)
{
	const struct probing *probing = &kernel->probing;
	const struct requests *requests = &probing->requests;

	return probing->engine || probing->path || probing->exclusions.list.count ||
	       requests->no_args || requests->names || requests->compiler.string_size ||
	       requests->table_size || kernel->start.depth || kernel->start.slower_than;
}

static void check_user_options(const struct recording *recording)
{
	const struct workload *workload = &recording->session.workload;
	const struct probing *probing = &recording->kernel.probing;

	if (!workload->command && !workload->processes.count)
		usage_error(recording->verb,
			    "user: and usdt: probes need a command after --, or --pid");
	vec_for_each(clause, &probing->script.clauses) {
		vec_for_each(spec, &(*clause)->specs.list) {
			if (spec->is_user_branch && probing_has_graph(probing))
				usage_error(
					recording->verb,
					"'%s' counts all the time, and so cannot go with --graph",
					spec->text);
		}
	}
	if (script_needs_kernel(&probing->script))
		return;
	if (probing->engine && probing->engine != FBTRACE_ENGINE_JUMP)
		usage_error(
			recording->verb,
			"a process is patched with jumps alone, as a trap that was left behind would kill it");
	if (recording->kernel.counters.request.count || probing->requests.names || probing->path ||
	    recording->all || recording->kernel.start.flags & FBTRACE_START_CGROUP)
		usage_error(
			recording->verb,
			"--counter, --names, --path, --cgroup and -a are for probes of the kernel, and there are none");
}

static void check_options(const struct recording *recording)
{
	const struct kernel_source *kernel = &recording->kernel;
	const struct session *session = &recording->session;
	const struct verb *verb = recording->verb;

	if (recording->all && session->workload.processes.count)
		usage_error(verb, "-a and --pid contradict each other");
	if (recording->all && kernel->start.flags & FBTRACE_START_CGROUP)
		usage_error(verb, "-a and --cgroup contradict each other");
	if (recording->children && !session->workload.processes.count && !session->workload.command)
		usage_error(verb, "--children needs --pid");
	if (kernel->probing.script.uses_target && !session->workload.processes.count &&
	    !session->workload.command) {
		script_fail(&kernel->probing.script, kernel->probing.script.uses_target,
			    "$target needs a command, or --pid");
		exit(EXIT_USAGE);
	}
	if (!kernel->probing.script.clauses.count && (shapes_probes(kernel) || session->dry_run))
		usage_error(
			verb,
			"options that shape probes need probes of their own; standing ones stay as they were added");
	if (kernel->probing.script.takes_snapshots && !session->recorder.in_flight)
		usage_error(verb, "snapshot() needs 'fbtrace record --flight'");
	if (kernel->probing.script.gives_orders && session->recorder.in_flight)
		usage_error(
			verb,
			"--flight reads no events until it is asked, and so cannot carry out printa(), clear() and the like");
	if (recording->no_sched && kernel->counters.request.count)
		usage_error(
			verb,
			"--counter needs the context switches, to tell one task's counts from another's");
	if (recording->sched && recording->no_sched)
		usage_error(verb, "--sched and --no-sched contradict each other");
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

	kernel->standing = !kernel->probing.script.clauses.count && !recording->events_suffice &&
			   !recording->sched;
	kernel->dry_run = session->dry_run;
	kernel->prints = session->prints;

	start->pids = (size_t)session->workload.processes.items;
	start->nr_pids = session->workload.processes.count;
	if (start->nr_pids)
		start->scope = recording->children ? FBTRACE_SCOPE_FAMILIES :
						     FBTRACE_SCOPE_PROCESSES;
	else if (session->workload.command && !recording->all && !recording->words.we_wordc &&
		 !(start->flags & FBTRACE_START_CGROUP))
		start->scope = FBTRACE_SCOPE_CHILDREN;
	if (!recording->no_sched)
		start->flags |= FBTRACE_START_SWITCHES;
	if (recording->sched)
		start->flags |= FBTRACE_START_ALL_SWITCHES;
	if (!recording->no_events && (session->path || session->recorder.live_events))
		start->flags |= FBTRACE_START_TYPED;
	return kernel_source(kernel);
}

static void take_target(struct session *session, pid_t child)
{
	struct kernel_source *kernel = &((struct recording *)session)->kernel;

	kernel->probing.script.target = child;
	if (kernel->start.scope == FBTRACE_SCOPE_CHILDREN)
		kernel->start.launcher = child;
}

static void set_up_target(struct recording *recording)
{
	struct script *script = &recording->kernel.probing.script;
	struct session *session = &recording->session;

	if (session->workload.processes.count)
		script->target = session->workload.processes.items[0];
	else if (script->uses_target || script_has_user_probes(script))
		session->on_hold = take_target;
}

static bool needs_kernel(const struct recording *recording)
{
	const struct script *script = &recording->kernel.probing.script;

	if (script_has_user_probes(script))
		return script_needs_kernel(script) || recording->events_suffice || recording->sched;
	return script_needs_kernel(script) || recording->events_suffice ||
	       recording->session.recorder.in_flight;
}

/* A graph with no other probe has every function of the kernel, or of the root's own file. */
static void add_implied_probes(struct probing *probing)
{
	size_t count = script_count(&probing->script, false) ? 0 : probing->script.clauses.count;
	bool has_kernel_root = false;

	for (size_t i = 0; i < count; i++) {
		vec_for_each(spec, &probing->script.clauses.items[i]->specs.list) {
			char *text = xasprintf("user:%s%s*", spec->module ?: "",
					       spec->module ? ":" : "");

			if (provider_is_user(spec->provider))
				probing_parse_clauses(probing, text);
			else
				has_kernel_root = true;
			free(text);
		}
	}
	if (has_kernel_root)
		probing_parse_clauses(probing, "*");
}

static void join_timelines(struct recording *recording)
{
	struct script *script = &recording->kernel.probing.script;
	struct fbtrace_start *start = &recording->kernel.start;

	script->has_two_homes = true;
	/* Its own calls are to show their sleeps, whatever the kernel's probes are. */
	if (!recording->no_sched && !recording->all && !recording->words.we_wordc)
		start->flags |= FBTRACE_START_ALL_SWITCHES;
	if (!script_has_user_roots(script))
		return;
	start->flags |= FBTRACE_START_USER_ROOTS;
	vec_for_each(clause, &script->clauses) {
		vec_for_each(spec, &(*clause)->specs.list) {
			if (spec->provider == FBTRACE_PROVIDER_BRANCH)
				usage_error(
					recording->verb,
					"'%s': the kernel's branches cannot be counted beneath a user: root",
					spec->text);
		}
	}
}

static void add_sources(struct recording *recording)
{
	struct session *session = &recording->session;
	struct probing *probing = &recording->kernel.probing;
	struct event_source *processes = NULL, *other;

	add_implied_probes(probing);
	if (script_has_user_probes(&probing->script)) {
		if (needs_kernel(recording))
			join_timelines(recording);
		processes = process_source((struct process_options){
			probing, &session->workload, &recording->kernel.start, recording->children,
			needs_kernel(recording), session->dry_run });
		*vec_add(&session->recorder.sources) = processes;
	}
	other = needs_kernel(recording) ?
			set_up_kernel(recording) :
			local_source(probing, processes ? process_share(processes) : NULL);
	*vec_add(&session->recorder.sources) = other;
}

int recording_run(struct recording *recording, char *command)
{
	struct recorder *recorder = &recording->session.recorder;
	int status;

	check_options(recording);
	if (script_has_user_probes(&recording->kernel.probing.script))
		check_user_options(recording);
	recorder->command = command;
	recorder->types = &recording->kernel.probing.requests.prototypes.types;
	set_up_target(recording);
	add_sources(recording);
	status = session_run(&recording->session);
	if (recording->words.we_wordc)
		wordfree(&recording->words);
	free(command);
	return status;
}
