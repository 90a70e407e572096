// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/terminal.h"
#include "cmd/cmd.h"
#include "kernel/checkup.h"
#include "rehearse/rehearse.h"
#include "rehearse/verdict.h"

#define DEFAULT_STEP_LIMIT (300 * NSEC_PER_SEC)

static const char help[] =
	"usage: fbtrace doctor [--json]\n"
	"       fbtrace doctor --rehearse [OPTION]...\n"
	"\n"
	"Says whether this machine can trace, and what to do if not. It changes nothing,\n"
	"and does not load the module. Only trying the engines needs root and the module.\n"
	"The exit status is 1 if a check fails.\n"
	"\n"
	"A rehearsal boots this machine's kernel in a throwaway QEMU guest, loads the\n"
	"module there, probes every function under load, and says whether it held. It\n"
	"takes a few minutes and needs no root. A failure leaves a log for a bug report.\n"
	"\n"
	"  --json               one JSON object a finding\n"
	"  -r, --rehearse       rehearse, in place of the checks\n"
	"  -k, --kernel FILE    the image to boot (the running kernel's)\n"
	"  -m, --module FILE    the module (the one beside the tool, or the installed one)\n"
	"  -q, --qemu FILE      the emulator (qemu-system-x86_64)\n"
	"  -t, --timeout TIME   how long one step may take before it is a hang (300s)\n"
	"  -j, --job PATH       add this directory's files to the guest and run its 'job'\n"
	"                       in place of the steps; an out.trace comes back to it\n"
	"  --dry-run            only look for QEMU, the image and the module\n"
	"\n"
	"Examples:\n"
	"  fbtrace doctor\n"
	"  fbtrace doctor --rehearse\n";

static void show_json(const struct finding *finding, const char *log)
{
	struct text out = {};

	json_begin(&out);
	json_string(&out, "check", finding->check);
	json_string(&out, "status", finding_status_name(finding->status));
	json_string(&out, "message", finding->message);
	if (finding->remedy)
		json_string(&out, "remedy", finding->remedy);
	if (log)
		json_string(&out, "log", log);
	json_end_line(&out);
	text_flush(&out, stdout);
	text_free(&out);
}

/* The message names the log. */
static void show_lines(const struct finding *finding, const char *log)
{
	struct text out = {};

	text_add_colour(&out, finding->status >= FINDING_WARNING ? COLOUR_TROUBLE : COLOUR_NORMAL);
	text_addf(&out, "%-8s %-11s", finding_status_name(finding->status), finding->check);
	text_add_colour(&out, COLOUR_NORMAL);
	text_add_printable(&out, finding->message, strlen(finding->message));
	text_add_char(&out, '\n');
	if (finding->remedy)
		text_addf(&out, "%-8s %-11s-> %s\n", "", "", finding->remedy);
	text_flush(&out, stdout);
	text_free(&out);
}

static bool examine(void (*show)(const struct finding *finding, const char *log))
{
	struct findings findings;
	struct facts facts;
	bool failed = false;

	facts_gather(&facts);
	findings = checkup(&facts);
	vec_for_each(finding, &findings.list) {
		show(finding, NULL);
		failed |= finding->status == FINDING_FAILURE;
	}
	findings_free(&findings);
	text_free(&facts.config);
	return !failed;
}

static void take_rehearsal_option(struct rehearsal_options *rehearsal, int option)
{
	if (option == 'k')
		rehearsal->image = optarg;
	else if (option == 'm')
		rehearsal->module = optarg;
	else if (option == 'q')
		rehearsal->qemu = optarg;
	else if (option == 'j')
		rehearsal->job = optarg;
	else if (option == 't')
		rehearsal->step_limit = time_option(&verb_doctor, "--timeout", optarg);
	else
		rehearsal->dry_run = true;
}

static int run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "rehearse", no_argument, NULL, 'r' },
		{ "kernel", required_argument, NULL, 'k' },
		{ "module", required_argument, NULL, 'm' },
		{ "qemu", required_argument, NULL, 'q' },
		{ "timeout", required_argument, NULL, 't' },
		{ "job", required_argument, NULL, 'j' },
		{ "dry-run", no_argument, NULL, OPTION_DRY_RUN },
		HELP_OPTION,
		{},
	};
	struct rehearsal_options rehearsal = { .step_limit = DEFAULT_STEP_LIMIT,
					       .show = show_lines };
	bool rehearses = false, needs_rehearsal = false, well;
	int option;

	while ((option = next_option(&verb_doctor, argc, argv, ":hrk:m:q:t:j:", options)) != -1) {
		if (option == OPTION_JSON) {
			rehearsal.show = show_json;
		} else if (option == 'r') {
			rehearses = true;
		} else {
			take_rehearsal_option(&rehearsal, option);
			needs_rehearsal = true;
		}
	}
	if (optind < argc)
		usage_error(&verb_doctor, "'%s' is one word too many", argv[optind]);
	if (needs_rehearsal && !rehearses)
		usage_error(&verb_doctor, "every option but --json needs --rehearse");
	if (rehearsal.job && rehearsal.show == show_json)
		usage_error(&verb_doctor, "a job prints what it likes, so no --json");

	colour_begin();
	well = rehearses ? rehearse(&rehearsal) : examine(rehearsal.show);
	return output_end() || !well ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_doctor = { "doctor", "Check whether this machine can trace", help, run };
