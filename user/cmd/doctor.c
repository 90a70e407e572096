// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/terminal.h"
#include "cmd/cmd.h"
#include "kernel/checkup.h"

static const char help[] =
	"usage: fbtrace doctor [--json]\n"
	"\n"
	"Says whether this machine can trace, and what to do if not. It changes nothing,\n"
	"and does not load the module. Only trying the engines needs root and the module.\n"
	"The exit status is 1 if a check fails.\n"
	"\n"
	"  --json   one JSON object a finding\n"
	"\n"
	"Example:\n"
	"  fbtrace doctor\n";

static const char *const status_names[] = {
	[FINDING_OK] = "ok",
	[FINDING_UNKNOWN] = "unknown",
	[FINDING_WARNING] = "warning",
	[FINDING_FAILURE] = "failure",
};

static void add_json(struct text *out, const struct finding *finding)
{
	json_begin(out);
	json_string(out, "check", finding->check);
	json_string(out, "status", status_names[finding->status]);
	json_string(out, "message", finding->message);
	if (finding->remedy)
		json_string(out, "remedy", finding->remedy);
	json_end_line(out);
}

static void add_lines(struct text *out, const struct finding *finding)
{
	text_add_colour(out, finding->status >= FINDING_WARNING ? COLOUR_TROUBLE : COLOUR_NORMAL);
	text_addf(out, "%-8s %-11s", status_names[finding->status], finding->check);
	text_add_colour(out, COLOUR_NORMAL);
	text_add_printable(out, finding->message, strlen(finding->message));
	text_add_char(out, '\n');
	if (finding->remedy)
		text_addf(out, "%-8s %-11s-> %s\n", "", "", finding->remedy);
}

static int run(int argc, char **argv)
{
	bool json = json_option(&verb_doctor, argc, argv), failed = false;
	struct findings findings;
	struct text out = {};
	struct facts facts;

	if (optind < argc)
		usage_error(&verb_doctor, "'%s' is one word too many", argv[optind]);

	facts_gather(&facts);
	findings = checkup(&facts);
	colour_begin();
	vec_for_each(finding, &findings.list) {
		(json ? add_json : add_lines)(&out, finding);
		failed |= finding->status == FINDING_FAILURE;
	}
	text_flush(&out, stdout);
	text_free(&out);
	findings_free(&findings);
	text_free(&facts.config);
	return output_end() || failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_doctor = { "doctor", "Check whether this machine can trace", help, run };
