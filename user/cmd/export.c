// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/reading.h"
#include "export/export.h"

/* clang-format off */
static const struct export_format *const formats[] = {
	&export_chrome,
	&export_folded,
	&export_flamegraph,
	&export_dot,
	&export_csv,
	&export_dat,
	&export_xray,
	&export_samples,
};

static const char help[] =
	"usage: fbtrace export --format FORMAT [-o OUT] [OPTION]... [FILE]\n"
	"\n"
	"Converts a trace for another tool. FILE is " DEFAULT_TRACE " unless given, and - is\n"
	"standard input. This needs neither root nor the module.\n"
	"\n"
	"  --format FORMAT       one of those below\n"
	"  -o, --output OUT      write here, not to standard output; an existing OUT is\n"
	"                        kept as OUT.old\n"
	"\n"
	"Formats:\n"
	"  chrome                a timeline in JSON, for Perfetto and speedscope\n"
	"  folded                stacks with their self time, for flame graph tools\n"
	"  flamegraph            an SVG for a browser, with zoom and search\n"
	"  dot                   the call graph, and the control flow of functions\n"
	"                        with :branch probes, for Graphviz\n"
	"  csv                   a row for each event\n"
	"  trace.dat             for trace-cmd report\n"
	"  xray                  for llvm-xray; its names go to OUT.map\n"
	"  llvm-sample           the counts of :branch probes by source line, for\n"
	"                        clang -fprofile-sample-use\n"
	"\n"
	READING_HELP
	"\n"
	"Example:\n"
	"  fbtrace export --format flamegraph --task cat -o cat.svg out.trace\n";
/* clang-format on */

static const struct export_format *find_format(const char *name)
{
	char known[256] = "", *end = known;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (name && !strcmp(name, formats[i]->name))
			return formats[i];
		if (i)
			end = stpcpy(end, i + 1 < ARRAY_SIZE(formats) ? ", " : " or ");
		end = stpcpy(end, formats[i]->name);
	}
	if (name)
		usage_error(&verb_export, "'%s' is not a format; use %s", name, known);
	usage_error(&verb_export, "give a --format: %s", known);
}

static void check_output(const struct export_format *format, const char *path)
{
	bool is_stdout = !strcmp(path, "-");
	struct stat status;

	if (!*path)
		usage_error(&verb_export, "-o needs a file name");
	if (format->companion && (is_stdout || (!stat(path, &status) && !S_ISREG(status.st_mode))))
		usage_error(&verb_export, "%s is two files, OUT and OUT%s, so name a file with -o",
			    format->name, format->companion);
	if (format->binary && is_stdout && isatty(STDOUT_FILENO))
		usage_error(&verb_export,
			    "%s is binary, and the output is a terminal; redirect it or use -o",
			    format->name);
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "output", required_argument, NULL, 'o' },
		READING_OPTIONS,
		HELP_OPTION,
		{},
	};
	struct reading reading = { .verb = &verb_export };
	const struct export_format *format;
	const char *name = NULL, *path = "-";
	struct trace *trace;
	int option, result = -1;

	while ((option = next_option(&verb_export, argc, argv, ":ho:" READING_LETTERS, options)) !=
	       -1) {
		if (option == OPTION_FORMAT)
			name = optarg;
		else if (option == 'o')
			path = optarg;
		else
			reading_option(&reading, option);
	}
	format = find_format(name);
	check_output(format, path);
	trace = reading_open(&reading, trace_operand(&verb_export, argc, argv));
	if (trace) {
		result = export_trace(trace, format, path);
		result |= reading_close(trace);
	}
	reading_free(&reading);
	return result ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_export = { "export", "Convert a trace for another tool", help, run };
