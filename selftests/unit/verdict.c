// SPDX-License-Identifier: GPL-2.0
/* What a rehearsal makes of its guest's report and console. */
#include "rehearse/verdict.h"
#include "lib/harness.h"

#define BEGUN "[    2.0] rehearsal: setting up\r\n"

/* The report comes a byte at a time, as it may from a serial port. */
static void check_verdict(const char *report, const char *console, const char *expected)
{
	struct text heard = {}, said = {}, findings = {};
	struct verdict verdict = {};

	for (; *report; report++) {
		text_add_char(&heard, *report);
		CHECK_EQUAL(verdict_read(&verdict, &heard), *report == '\n');
	}
	if (*console)
		text_add(&said, console);
	verdict_close(&verdict, &said, "it stopped");
	vec_for_each(finding, &verdict.findings.list) {
		text_addf(&findings, "%s/%s/%s\n", finding_status_name(finding->status),
			  finding->check, finding->message);
		CHECK_EQUAL(!finding->remedy, finding->status == FINDING_OK);
	}
	CHECK_TEXT(text_string(&findings), expected);
	CHECK_EQUAL(verdict.failed, !!strstr(expected, "failure/"));
	findings_free(&verdict.findings);
	text_free(&findings);
	text_free(&heard);
	text_free(&said);
}

TEST(results_become_findings)
{
	check_verdict("step arm arming\nok arm all of it\nwarning hotplug not tried\nend\n", BEGUN,
		      "ok/arm/all of it\nwarning/hotplug/not tried\n");
	check_verdict("failure count 1 of 2\nend\n", BEGUN, "failure/count/1 of 2\n");
}

TEST(a_report_must_end)
{
	check_verdict("", "", "failure/guest/it stopped while booting\n");
	check_verdict("step arm arming it\nok arm done\nend", BEGUN,
		      "ok/arm/done\nfailure/guest/it stopped while arming it\n");
}

TEST(a_garbled_report_fails)
{
	check_verdict("fine arm done\nend\n", BEGUN,
		      "failure/guest/its report is garbled: 'fine arm done'\n");
	check_verdict("ok arm\nend\n", BEGUN, "failure/guest/its report is garbled: 'ok arm'\n");
	check_verdict("end\nok a b\n", BEGUN, "failure/guest/its report is garbled: 'ok a b'\n");
}

TEST(the_kernels_first_complaint_overrules_the_report)
{
	check_verdict("end\n", BEGUN "[    3.0] WARNING: at x\r\n[    3.1] Kernel panic\r\n",
		      "failure/kernel/WARNING: at x\n");
	check_verdict("end\n", BEGUN "rcu: INFO: rcu_preempt self-detected stall on CPU",
		      "failure/kernel/rcu: INFO: rcu_preempt self-detected stall on CPU\n");
}

TEST(of_the_boot_only_a_panic_counts)
{
	check_verdict("end\n", "[    0.1] RETBleed: WARNING: vulnerable\r\n" BEGUN, "");
	check_verdict("", "WARNING: vulnerable\r\n[    1.0] Kernel panic - no init\r\n",
		      "failure/kernel/Kernel panic - no init\n"
		      "failure/guest/it stopped while booting\n");
}
