// SPDX-License-Identifier: GPL-2.0
/*
 * No file crashes a command that reads traces, or makes it print anything but
 * text, or JSON where that is due. The header's reserved field, which the reader
 * ignores, chooses the command and the filter, so an input is a trace as it is.
 */
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cmd/cmd.h"
#include "control.h"
#include "fuzzer.h"
#include "trace/format.h"

#define MAX_WORDS 16
#define MAX_OUTPUT (1 << 20) /* and then writing fails, as on a full disk */

enum yield {
	BINARY,
	TEXT,
	JSON
};

static const struct command {
	const struct verb *verb;
	const char *words;
	enum yield yield;
} commands[] = {
	{ &verb_report, "--sched", TEXT },
	{ &verb_report, "--sched --json", JSON },
	{ &verb_report, "--tree", TEXT },
	{ &verb_report, "--tree --no-irqs --collapse *r", TEXT },
	{ &verb_report, "--waits", TEXT },
	{ &verb_report, "--waits --json", JSON },
	{ &verb_report, "--summary", TEXT },
	{ &verb_report, "--summary --json", JSON },
	{ &verb_report, "--hist --sort p99", TEXT },
	{ &verb_report, "--hist --json", JSON },
	{ &verb_report, "--errors", TEXT },
	{ &verb_report, "--errors --json", JSON },
	{ &verb_report, "--edges", TEXT },
	{ &verb_report, "--edges --json", JSON },
	{ &verb_info, "", TEXT },
	{ &verb_info, "--json", JSON },
	{ &verb_diff, "selftests/samples/v1.trace", TEXT },
	{ &verb_diff, "--json selftests/samples/v1.trace", JSON },
	{ &verb_export, "--format chrome", JSON },
	{ &verb_export, "--format folded", TEXT },
	{ &verb_export, "--format flamegraph", TEXT },
	{ &verb_export, "--format dot", TEXT },
	{ &verb_export, "--format csv", TEXT },
	{ &verb_export, "--format trace.dat", BINARY },
	{ &verb_export, "--format xray -o", BINARY },
};

static const char *const filters[] = {
	"",	     "",	"-f *[a-m]",	     "-x *[a-m]",     "--graph *[a-m]",
	"--depth 2", "--cpu 0", "--slower-than 9ns", "--task [a-m]*", "--time +9ns,+9ms",
};

static int input, output;
static char input_path[32], *export_path;
static FILE *complaints;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	input = memfd_create("input", 0);
	output = memfd_create("output", MFD_ALLOW_SEALING);
	complaints = fdopen(dup(STDOUT_FILENO), "w");
	snprintf(input_path, sizeof(input_path), "/proc/self/fd/%d", input);
	export_path = xasprintf("%s.out", **argv);
	if (input < 0 || output < 0 || !complaints || ftruncate(output, MAX_OUTPUT) ||
	    fcntl(output, F_ADD_SEALS, F_SEAL_GROW) || dup2(output, STDOUT_FILENO) < 0)
		abort();
	return 0;
}

static _Noreturn void die(const char *line, const char *why)
{
	fprintf(complaints, "fbtrace %s: %s\n", line, why);
	fflush(complaints);
	abort();
}

static void check_json(const char *line, const char *text, size_t size)
{
	json_error_t error;

	for (size_t at = 0; at < size; at += error.position + 1) {
		json_t *value = json_loadb(
			text + at, size - at,
			JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);

		if (!value)
			die(line, error.text);
		json_decref(value);
	}
}

static void check_output(const char *line, enum yield yield)
{
	size_t size = lseek(output, 0, SEEK_CUR);
	char *text = xzalloc(size);

	if (pread(output, text, size, 0) != (ssize_t)size || lseek(output, 0, SEEK_SET))
		die(line, "cannot take its output");
	if (yield != BINARY && find_control(text, size))
		die(line, "it printed a control character");
	/* A write that fails may take with it what was due before the end. */
	if (yield == JSON && size < MAX_OUTPUT - BUFSIZ)
		check_json(line, text, size);
	free(text);
}

static void run(const struct command *command, const char *filter)
{
	char *line = xasprintf("%s %s %s %s %s", command->verb->name,
			       command->verb == &verb_info ? "" : filter, command->words,
			       strstr(command->words, " -o") ? export_path : "", input_path);
	char *words = xstrdup(line), *argv[MAX_WORDS] = {};
	int argc = 0;

	for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
		argv[argc++] = word;
	optind = 0;
	clearerr(stdout);
	command->verb->run(argc, argv);
	check_output(line, command->yield);
	free(words);
	free(line);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct file_header header = {};

	if (ftruncate(input, 0) || pwrite(input, data, size, 0) != (ssize_t)size)
		abort();
	memcpy(&header, data, size < sizeof(header) ? size : sizeof(header));
	run(&commands[header.reserved % ARRAY_SIZE(commands)],
	    filters[header.reserved / ARRAY_SIZE(commands) % ARRAY_SIZE(filters)]);
	return 0;
}
