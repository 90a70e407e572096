// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "base/terminal.h"
#include "base/units.h"
#include "cmd/cmd.h"
#include "lang/suggest.h"
#include "trace/probe.h"

void usage_error(const struct verb *verb, const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	fail("%s; see 'fbtrace %s --help'", message, verb->name);
	exit(EXIT_USAGE);
}

/* getopt gives one answer for a name that is wrong, is cut too short, or takes no value. */
static void reject_long_option(const struct verb *verb, const char *word,
			       const struct option *options)
{
	char typed[64];
	struct suggestions near = { .typed = typed };
	struct text longer = {};

	snprintf(typed, sizeof(typed), "%.*s", (int)strcspn(word + 2, "="), word + 2);
	for (const struct option *option = options; option->name; option++) {
		if (option->val == optopt)
			usage_error(verb, "--%s takes no value", option->name);
		if (!strncmp(option->name, typed, strlen(typed)))
			text_addf(&longer, "%s--%s", longer.length ? " or " : "", option->name);
		suggest_consider(&near, option->name);
	}
	if (longer.length)
		usage_error(verb, "--%s could be %s", typed, text_string(&longer));
	if (near.count)
		usage_error(verb, "unknown option %s; the nearest is --%s", word, near.names[0]);
	usage_error(verb, "unknown option %s", word);
}

/* These add up. Most others have one value, and a second would silently replace the first. */
static bool takes_many(int option)
{
	static const int many[] = { 'p',
				    's',
				    'n',
				    'D',
				    'U',
				    'I',
				    'x',
				    'f',
				    OPERAND,
				    OPTION_COMM,
				    OPTION_COUNTER,
				    OPTION_CPU,
				    OPTION_DEBUG_DIR,
				    OPTION_ERRNO,
				    OPTION_GRAPH,
				    OPTION_PID,
				    OPTION_TASK,
				    OPTION_TID };

	for (size_t i = 0; i < ARRAY_SIZE(many); i++) {
		if (option == many[i])
			return true;
	}
	return false;
}

static void reject_second_value(const struct verb *verb, int option, const struct option *options,
				const char **values)
{
	while (options->name && options->val != option)
		options++;
	if (options->has_arg != required_argument || takes_many(option))
		return;
	if (values[option] && strcmp(values[option], optarg) != 0)
		usage_error(verb, "--%s takes one value, and was given '%s' and '%s'",
			    options->name, values[option], optarg);
	values[option] = optarg;
}

/* @letters starts with a colon, after any plus sign, and includes h. */
int next_option(const struct verb *verb, int argc, char **argv, const char *letters,
		const struct option *options)
{
	static const char *values[OPTIONS_END];
	int option;

	if (optind <= 1)
		memset(values, 0, sizeof(values));
	opterr = 0;
	option = getopt_long(argc, argv, letters, options, NULL);
	if (option == 'h') {
		fputs(verb->help, stdout);
		exit(output_end() ? EXIT_FAILURE : EXIT_SUCCESS);
	}
	if (option == ':')
		usage_error(verb, "%s needs a value", argv[optind - 1]);
	if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
		usage_error(verb, "unknown option -%c", optopt);
	if (option == '?')
		reject_long_option(verb, argv[optind - 1], options);
	reject_second_value(verb, option, options, values);
	return option;
}

enum fbtrace_engine engine_option(const struct verb *verb, const char *value)
{
	for (enum fbtrace_engine engine = 0; engine < FBTRACE_ENGINES; engine++) {
		if (!strcmp(value, engine_name(engine)))
			return engine;
	}
	usage_error(verb, "'%s' is not an engine; use auto, int3, lock or jump", value);
}

u32 number_option(const struct verb *verb, const char *name, const char *value, u32 max)
{
	u64 number;

	if (!parse_number(value, 1, max, &number))
		usage_error(verb, "%s takes a number from 1 to %u, not '%s'", name, max, value);
	return number;
}

u32 size_option(const struct verb *verb, const char *name, const char *value, u32 min, u32 max)
{
	u32 size = min;
	u64 wanted;

	if (!parse_size(value, &wanted) || !wanted || wanted > max)
		usage_error(verb, "%s takes a size from %uK to %uM, not '%s'", name, min >> 10,
			    max >> 20, value);
	while (size < wanted)
		size *= 2;
	return size;
}

u64 time_option(const struct verb *verb, const char *name, const char *value)
{
	u64 ns;

	if (!parse_seconds(value, &ns))
		usage_error(verb, "%s takes a positive time, such as 2 or 500ms, not '%s'", name,
			    value);
	return ns;
}

bool json_option(const struct verb *verb, int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		HELP_OPTION,
		{},
	};
	bool json = false;

	while (next_option(verb, argc, argv, ":h", options) != -1)
		json = true;
	return json;
}

const char *trace_operand(const struct verb *verb, int argc, char **argv)
{
	if (argc - optind > 1)
		usage_error(verb, "give one trace, not %d", argc - optind);
	return optind < argc ? argv[optind] : DEFAULT_TRACE;
}
