// SPDX-License-Identifier: GPL-2.0
#include "cmd/probe_options.h"

void probing_parse(struct specs *specs, const char *text)
{
	if (specs_parse(specs, text))
		exit(EXIT_USAGE);
}

void probing_parse_clauses(struct probing *probing, const char *text)
{
	if (script_parse(&probing->script, text))
		exit(EXIT_USAGE);
}

void probing_option(struct probing *probing, const struct verb *verb, int option)
{
	switch (option) {
	case 's':
		if (script_parse_file(&probing->script, optarg))
			exit(EXIT_USAGE);
		break;
	case 'x':
		probing_parse(&probing->exclusions, optarg);
		break;
	case OPTION_ENGINE:
		probing->engine = engine_option(verb, optarg);
		break;
	case OPTION_NO_ARGS:
		probing->requests.no_args = true;
		break;
	case OPTION_PATH:
		probing->path = true;
		break;
	case OPTION_STRSIZE:
		probing->requests.compiler.string_size =
			number_option(verb, "--strsize", optarg, FBTRACE_MAX_STRING);
		break;
	case OPTION_AGGSIZE:
		probing->requests.table_size = size_option(verb, "--aggsize", optarg,
							   FBTRACE_MIN_TABLE, FBTRACE_MAX_TABLE);
		break;
	default:
		break;
	}
}
