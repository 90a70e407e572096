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

void script_texts_add(struct script_texts *texts, enum text_kind kind, const char *text)
{
	*vec_add(&texts->list) = (struct given_text){ kind, text };
}

static int parse_text(struct script *script, const struct script_texts *texts,
		      const struct given_text *given)
{
	if (given->kind == TEXT_FILE)
		return script_parse_file(script, given->text,
					 texts->preprocesses ? &texts->preprocessor : NULL);
	return (given->kind == TEXT_ROOTS ? script_parse_roots : script_parse)(script, given->text);
}

/* The operands after the first text are its arguments, if it takes any. */
void probing_parse_texts(struct probing *probing, struct script_texts *texts,
			 const struct verb *verb)
{
	struct macros *macros = &probing->script.macros;

	if (probing->requests.names && probing->requests.no_args)
		usage_error(verb, "--names is about the arguments, which --no-args leaves out");
	if (texts->preprocessor.options.count && !texts->preprocesses)
		usage_error(verb, "-D, -U and -I are for the preprocessor, -C");
	vec_for_each(given, &texts->list) {
		if (given->kind == TEXT_OPERAND && given != texts->list.items)
			*vec_add(&macros->arguments) = given->text;
	}
	vec_for_each(given, &texts->list) {
		if (given->kind == TEXT_OPERAND && given != texts->list.items) {
			if (macros->any_is_used || macros->may_be_unused)
				continue;
			macros->arguments.count = 0;
		}
		if (parse_text(&probing->script, texts, given))
			exit(EXIT_USAGE);
	}
	if (macros_find_unused(macros))
		usage_error(verb, "the script has no use for the argument '%s'",
			    macros_find_unused(macros));
	if (script_complete(&probing->script))
		exit(EXIT_USAGE);
	vec_free_all(&texts->preprocessor.options);
	free(texts->list.items);
}

void probing_option(struct probing *probing, struct script_texts *texts, const struct verb *verb,
		    int option)
{
	switch (option) {
	case 's':
	case 'n':
	case 'p':
	case OPERAND:
		script_texts_add(texts,
				 option == 's'	   ? TEXT_FILE :
				 option == OPERAND ? TEXT_OPERAND :
						     TEXT_CLAUSES,
				 optarg);
		break;
	case 'C':
		texts->preprocesses = true;
		break;
	case 'D':
	case 'U':
	case 'I':
		if (!*optarg)
			usage_error(verb, "-%c needs a value", option);
		*vec_add(&texts->preprocessor.options) = xasprintf("-%c%s", option, optarg);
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
	case OPTION_NAMES:
		probing->requests.names = true;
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

int take_command(struct workload *workload, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--") != 0)
			continue;
		if (i + 1 < argc)
			workload->command = argv + i + 1;
		return i;
	}
	return argc;
}
