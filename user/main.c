// SPDX-License-Identifier: GPL-2.0
#include <fbtrace/version.h>

#include "base/terminal.h"
#include "cmd/complete.h"
#include "lang/suggest.h"
#include "rehearse/guest.h"

static const struct verb *const verbs[] = {
	&verb_list,	&verb_probe, &verb_record, &verb_trace, &verb_top,
	&verb_snapshot, &verb_emit,  &verb_report, &verb_view,	&verb_export,
	&verb_info,	&verb_diff,  &verb_doctor, NULL,
};

static void print_help(FILE *file)
{
	fputs("usage: fbtrace COMMAND [OPTION]...\n"
	      "       fbtrace --version\n"
	      "\n"
	      "Traces the entries and returns of functions, in programs and in the kernel.\n"
	      "\n",
	      file);
	for (size_t i = 0; verbs[i]; i++)
		fprintf(file, "  %-8s %s\n", verbs[i]->name, verbs[i]->summary);
	fputs("\n"
	      "'fbtrace COMMAND --help', 'man fbtrace' and 'man fbtrace-language' say more.\n"
	      "\n"
	      "Example:\n"
	      "  fbtrace record -p 'vfs_*' -- cat /etc/hostname\n"
	      "  fbtrace report --tree\n",
	      file);
}

static const struct verb *find_verb(const char *name)
{
	struct suggestions near = { .typed = name };

	for (size_t i = 0; verbs[i]; i++) {
		if (!strcmp(name, verbs[i]->name))
			return verbs[i];
		suggest_consider(&near, verbs[i]->name);
	}
	if (near.count)
		fail("'%s' is not a command; did you mean %s?", name, near.names[0]);
	else
		fail("'%s' is not a command; see 'fbtrace --help'", name);
	exit(EXIT_USAGE);
}

static bool asks_for(const char *word, const char *command, const char *letter)
{
	return !strcmp(word, command) || !strcmp(word, letter) ||
	       (!strncmp(word, "--", 2) && !strcmp(word + 2, command));
}

int main(int argc, char **argv)
{
	guest_take_over(argc, argv);
	reserve_standard_descriptors();
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--complete"))
		complete(verbs, argc - 2, argv + 2);
	else if (asks_for(argv[1], "version", "-V"))
		puts("fbtrace " FBTRACE_VERSION);
	else if (!asks_for(argv[1], "help", "-h"))
		return find_verb(argv[1])->run(argc - 1, argv + 1);
	else if (argc > 2)
		fputs(find_verb(argv[2])->help, stdout);
	else
		print_help(stdout);
	return output_end() ? EXIT_FAILURE : EXIT_SUCCESS;
}
