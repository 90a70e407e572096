// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/outfile.h"
#include "base/terminal.h"
#include "base/units.h"
#include "base/workload.h"
#include "cmd/cmd.h"
#include "cmd/probing.h"
#include "kernel/recorder.h"

#define DEFAULT_RING_SIZE (16U << 20)
/* By default, the rings together take no more than one part in this many of the memory. */
#define MEMORY_SHARE 32
/* A quiet ring sends no wake-up, and what is still in it when the tool is killed is lost. */
#define ROUND_MS 200

static const char help[] =
	"usage: fbtrace record [OPTION]... [-- COMMAND [ARGUMENT]...]\n"
	"\n"
	"Records until Ctrl-C, SIGTERM, -d or the end of COMMAND. With COMMAND, only it\n"
	"and its descendants are traced, and fbtrace exits with its status.\n"
	"\n"
	"  -o, --output FILE     the trace (" DEFAULT_TRACE "; - is standard output);\n"
	"                        an existing FILE is kept as FILE.old\n"
	"  -p, --probe SPEC      probe these, for this recording only; with none, the\n"
	"                        probes from 'fbtrace probe add' are used\n"
	"  -x, --exclude SPEC    leave these out\n"
	"  --graph SPEC          record only while a task is inside one of these;\n"
	"                        implies -p '*' when there is no -p\n"
	"  --depth N             record only N levels of calls\n"
	"  --engine E            auto (the default), int3, lock or jump\n"
	"  --no-args             do not record arguments\n"
	"  --dry-run             check the probes, and record nothing\n"
	"  -b, --buffer SIZE     the ring of each CPU, from 16K to 1G (16M)\n"
	"  -d, --duration TIME   stop after this many seconds, or as in 500ms\n"
	"  --pid PID             trace only the threads of this process\n"
	"  -a, --all             trace every task, even with a COMMAND\n"
	"\n"
	"Examples:\n"
	"  fbtrace record -p 'vfs_*' -- cat /etc/hostname\n"
	"  fbtrace record --graph do_sys_openat2 --depth 4 -- cat /etc/hostname\n";

struct recording {
	struct probing probing;
	struct recorder recorder;
	struct workload workload;
	const char *path;
	bool all, dry_run;
};

static u32 default_ring_size(void)
{
	u64 memory = (u64)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	u64 each = memory / MEMORY_SHARE / sysconf(_SC_NPROCESSORS_ONLN);
	u32 size = DEFAULT_RING_SIZE;

	while (size > each && size > FBTRACE_RING_MIN)
		size /= 2;
	return size;
}

/* Rounds up to a power of two. */
static u32 ring_size_option(const char *value)
{
	u32 size = FBTRACE_RING_MIN;
	u64 wanted;

	if (!parse_size(value, &wanted) || !wanted || wanted > FBTRACE_RING_MAX)
		usage_error(&verb_record, "-b takes a size from 16K to 1G, not '%s'", value);
	while (size < wanted)
		size *= 2;
	return size;
}

static u32 number_option(const char *name, const char *value, u32 max)
{
	u64 number;

	if (!parse_number(value, 1, max, &number))
		usage_error(&verb_record, "%s takes a number from 1 to %u, not '%s'", name, max,
			    value);
	return number;
}

static void take_option(struct recording *recording, int option)
{
	struct fbtrace_start *start = &recording->recorder.start;
	struct probing *probing = &recording->probing;

	switch (option) {
	case 'o':
		recording->path = optarg;
		break;
	case 'p':
		probing_parse(&probing->specs, optarg);
		break;
	case 'x':
		probing_parse(&probing->exclusions, optarg);
		break;
	case OPTION_GRAPH:
		probing_parse(&probing->roots, optarg);
		break;
	case OPTION_DEPTH:
		start->depth = number_option("--depth", optarg, FBTRACE_MAX_DEPTH);
		break;
	case OPTION_ENGINE:
		probing->engine = engine_option(&verb_record, optarg);
		break;
	case OPTION_NO_ARGS:
		probing->no_args = true;
		break;
	case OPTION_DRY_RUN:
		recording->dry_run = true;
		break;
	case 'b':
		start->ring_size = ring_size_option(optarg);
		break;
	case 'd':
		if (!parse_seconds(optarg, &recording->workload.duration))
			usage_error(&verb_record, "-d takes a positive time, not '%s'", optarg);
		break;
	case OPTION_PID:
		start->pid = number_option("--pid", optarg, 1U << 22);
		break;
	default:
		recording->all = true;
	}
}

static bool uses_standing_probes(const struct recording *recording)
{
	return !recording->probing.specs.list.count;
}

static void parse_options(struct recording *recording, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "probe", required_argument, NULL, 'p' },
		{ "exclude", required_argument, NULL, 'x' },
		{ "graph", required_argument, NULL, OPTION_GRAPH },
		{ "depth", required_argument, NULL, OPTION_DEPTH },
		{ "engine", required_argument, NULL, OPTION_ENGINE },
		{ "no-args", no_argument, NULL, OPTION_NO_ARGS },
		{ "dry-run", no_argument, NULL, OPTION_DRY_RUN },
		{ "buffer", required_argument, NULL, 'b' },
		{ "duration", required_argument, NULL, 'd' },
		{ "pid", required_argument, NULL, OPTION_PID },
		{ "all", no_argument, NULL, 'a' },
		HELP_OPTION,
		{},
	};
	struct fbtrace_start *start = &recording->recorder.start;
	struct probing *probing = &recording->probing;
	int option;

	while ((option = next_option(&verb_record, argc, argv, "+:ho:p:x:b:d:a", options)) != -1)
		take_option(recording, option);
	if (optind < argc)
		recording->workload.command = argv + optind;
	if (probing->roots.list.count && uses_standing_probes(recording))
		probing_parse(&probing->specs, "*");

	if (recording->all && start->pid)
		usage_error(&verb_record, "-a and --pid contradict each other");
	if (uses_standing_probes(recording) &&
	    (probing->engine || probing->no_args || probing->exclusions.list.count ||
	     start->depth || recording->dry_run))
		usage_error(
			&verb_record,
			"--engine, --no-args, -x, --depth and --dry-run need -p or --graph; standing probes stay as they were added");

	if (start->pid)
		start->scope = FBTRACE_SCOPE_PROCESS;
	else if (recording->workload.command && !recording->all)
		start->scope = FBTRACE_SCOPE_CHILDREN;
	recording->workload.process = (pid_t)start->pid;
	start->ring_size = start->ring_size ?: default_ring_size();
}

/* Reads the types as well, so that the first round is not held up while the rings fill. */
static int check_standing_probes(struct recording *recording, struct probes *probes)
{
	if (device_probes(&recording->probing.device, probes))
		return -1;
	if (!probes->list.count)
		return fail(
			"there are no probes; name some with -p, or add them with 'fbtrace probe add'");
	vec_for_each(probe, &probes->list)
		prototype_of_probe(&recording->probing.prototypes, probe);
	return 0;
}

static int arm(struct recording *recording)
{
	struct probing *probing = &recording->probing;
	bool standing = uses_standing_probes(recording);
	struct probes probes = {};
	int result = probing_open(probing, standing);

	if (progress_due())
		progress_show("fbtrace: arming");
	if (!result && standing)
		result = check_standing_probes(recording, &probes);
	else if (!result)
		result = probing_select(probing) ?:
				 probing_add(probing, recording->dry_run ? &probes : NULL);
	if (!result && recording->dry_run)
		note("would add %zu probe%s", probes.list.count, plural(probes.list.count));
	progress_clear();
	free(probes.list.items);
	return result;
}

static char *describe_totals(const struct writer *writer, const char *suffix)
{
	struct text text = {};

	text_addf(&text, "%llu event%s, %llu lost, ", writer->totals.events,
		  plural(writer->totals.events), writer->totals.lost);
	if (writer->totals.missed)
		text_addf(&text, "%llu return%s missed, ", writer->totals.missed,
			  plural(writer->totals.missed));
	text_addf(&text, "%llu bytes%s", writer->bytes, suffix);
	text_string(&text);
	return text.data;
}

static int record_until_over(struct recording *recording)
{
	struct recorder *recorder = &recording->recorder;

	while (workload_wait(&recording->workload, recorder->device->fd, ROUND_MS)) {
		if (recorder_round(recorder))
			return -1;
		/* A command's own output would run into the line. */
		if (!recording->workload.command && progress_due()) {
			char *line = describe_totals(&recorder->writer, "; Ctrl-C stops");

			progress_show(line);
			free(line);
		}
	}
	return 0;
}

static void note_totals(const struct writer *writer)
{
	char *line = describe_totals(writer, "");

	note("%s in %s", line, writer->name);
	if (writer->totals.lost)
		note("to lose fewer, use a larger -b or fewer probes");
	free(line);
}

static char *join_command(int argc, char **argv)
{
	struct text text = {};

	text_add(&text, "fbtrace");
	for (int i = 0; i < argc; i++)
		text_addf(&text, strpbrk(argv[i], " *?[#;|&<>()$") ? " '%s'" : " %s", argv[i]);
	text_string(&text);
	return text.data;
}

/* The old trace is displaced last, when nothing else can go wrong before the first event. */
static int record(struct recording *recording, struct outfile *file, const char *command)
{
	struct recorder *recorder = &recording->recorder;
	bool failed;

	if (recorder_start(recorder))
		return -1;
	failed = recorder_attach(recorder, file->fd, file->name, command) ||
		 workload_begin(&recording->workload, !strcmp(recording->path, "-")) ||
		 outfile_publish(file) || record_until_over(recording);
	if (recorder_finish(recorder, failed))
		return -1;
	note_totals(&recorder->writer);
	return 0;
}

static int run(int argc, char **argv)
{
	struct recording recording = { .path = DEFAULT_TRACE };
	char *command = join_command(argc, argv);
	struct outfile file = { .fd = -1 };
	bool prepared;
	int result, status = 0;

	parse_options(&recording, argc, argv);
	recording.recorder.device = &recording.probing.device;
	recording.recorder.prototypes = &recording.probing.prototypes;

	result = arm(&recording);
	prepared = !result && !recording.dry_run &&
		   !(result = workload_prepare(&recording.workload));
	if (prepared)
		result = outfile_open(&file, recording.path) ?: record(&recording, &file, command);
	result |= outfile_close(&file);
	recorder_free(&recording.recorder);
	probing_close(&recording.probing);
	free(command);

	if (prepared)
		status = workload_end(&recording.workload);
	return status ?: result ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_record = { "record", "Record events to a trace", help, run };
