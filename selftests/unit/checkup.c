// SPDX-License-Identifier: GPL-2.0
/* What the doctor says of machines that no guest is. */
#include <fbtrace/version.h>

#include "kernel/checkup.h"
#include "lib/harness.h"

static struct facts facts;

static VEC(struct rule {
	char *option;
	bool is_needed; /* or else forbidden */
}) rules;

/* Those by which the module's build refuses a kernel. */
static void read_rules(void)
{
	FILE *file = fopen("kmod/compat/config.h", "re");
	char text[8192] = "";

	CHECK(file && fread(text, 1, sizeof(text) - 1, file) && feof(file));
	fclose(file);
	for (const char *at = text; (at = strstr(at, "defined(CONFIG_")); at++) {
		const char *option = at + strlen("defined(");

		*vec_add(&rules) =
			(struct rule){ xstrndup(option, strcspn(option, ")")), at[-1] == '!' };
	}
	CHECK(rules.count > 5);
}

/* Every option is as the build wants it, but for those that start with @flipped. */
static void configure(const char *flipped)
{
	if (!rules.count)
		read_rules();
	facts.config.length = 0;
	text_addf(&facts.config, "#\nCONFIG_MODULES=y\n");
	if (strcmp(flipped, "CONFIG_RETHOOK") != 0)
		text_addf(&facts.config, "CONFIG_RETHOOK=y\n");
	vec_for_each(rule, &rules) {
		if (rule->is_needed == (strncmp(rule->option, flipped, strlen(flipped)) != 0))
			text_addf(&facts.config, "%s=y\n", rule->option);
		else
			text_addf(&facts.config, "# %s is not set\n%s_TOO=y\n", rule->option,
				  rule->option);
	}
}

/* The module is installed, and not loaded yet. */
static void start_healthy(void)
{
	facts = (struct facts){
		.release = "6.1.0-9-amd64",
		.lockdown = "[none] integrity confidentiality",
		.has_btf = true,
		.privileged = true,
		.installed = { "/m/fbtrace.ko", FBTRACE_VERSION, "6.1.0-9-amd64", "" },
	};
	configure("nothing");
}

/* The findings of @status, a line each. */
static const char *found(enum finding_status status)
{
	struct findings findings = checkup(&facts);
	static struct text text;

	text.length = 0;
	vec_for_each(finding, &findings.list) {
		CHECK_EQUAL(!finding->remedy, finding->status == FINDING_OK);
		if (finding->status == status)
			text_addf(&text, "%s: %s: %s\n", finding->check, finding->message,
				  finding->remedy ?: "");
	}
	findings_free(&findings);
	return text_string(&text);
}

TEST(it_asks_for_the_options_that_the_build_does)
{
	start_healthy();
	CHECK_TEXT(found(FINDING_FAILURE), "");
	CHECK_TEXT(found(FINDING_WARNING), "");
	vec_for_each(rule, &rules) {
		bool has_alternative = strstr(rule->option, "UNWINDER");

		trying("%s", rule->option);
		configure(rule->option);
		if (has_alternative) {
			CHECK_TEXT(found(FINDING_FAILURE), "");
			configure("CONFIG_UNWINDER");
		}
		CHECK_CONTAINS(found(FINDING_FAILURE), rule->option);
	}
}

TEST(the_version_decides_nothing)
{
	static const char *const releases[] = { "5.14.0-503.el9.x86_64", "6.8.0-45-generic",
						"9.0" };

	start_healthy();
	for (size_t i = 0; i < ARRAY_SIZE(releases); i++) {
		snprintf(facts.release, sizeof(facts.release), "%s", releases[i]);
		snprintf(facts.installed.release, sizeof(facts.installed.release), "%s",
			 releases[i]);
		CHECK_TEXT(found(FINDING_FAILURE), "");
		CHECK_TEXT(found(FINDING_WARNING), "");
	}
}

TEST(it_says_what_is_lost_without_rethook)
{
	start_healthy();
	configure("CONFIG_RETHOOK");
	CHECK_TEXT(found(FINDING_FAILURE), "");
	CHECK_CONTAINS(found(FINDING_WARNING), "tail call has no result");
}

TEST(without_a_configuration_it_does_not_guess)
{
	start_healthy();
	facts.config.length = 0;
	CHECK_TEXT(found(FINDING_FAILURE), "");
	CHECK_CONTAINS(found(FINDING_OK), "config: ");
	*facts.installed.release = '\0';
	CHECK_TEXT(found(FINDING_FAILURE), "");
	CHECK_CONTAINS(found(FINDING_UNKNOWN), "config: ");
}

TEST(lockdown_and_signatures)
{
	start_healthy();
	strcpy(facts.lockdown, "none [integrity] confidentiality");
	CHECK_CONTAINS(found(FINDING_FAILURE), "is not signed: sign it");
	strcpy(facts.installed.signer, "My key");
	CHECK_TEXT(found(FINDING_FAILURE), "");
	CHECK_CONTAINS(found(FINDING_UNKNOWN), "signed by 'My key'");
	strcpy(facts.lockdown, "none integrity [confidentiality]");
	CHECK_CONTAINS(found(FINDING_FAILURE), "forbids tracing");

	*facts.lockdown = *facts.installed.signer = '\0';
	CHECK_TEXT(found(FINDING_FAILURE), "");
	facts.signatures_enforced = true;
	CHECK_CONTAINS(found(FINDING_FAILURE), "is not signed");
}

TEST(each_thing_that_keeps_the_module_out)
{
	start_healthy();
	strcpy(facts.installed.version, "0.0.1");
	CHECK_CONTAINS(found(FINDING_WARNING), "not of the tool's version");
	strcpy(facts.installed.release, "6.1.0-8-amd64");
	CHECK_CONTAINS(found(FINDING_WARNING), "built for Linux 6.1.0-8-amd64");
	*facts.installed.path = '\0';
	CHECK_CONTAINS(found(FINDING_FAILURE), "nor installed");
	facts.modules_disabled = true;
	CHECK_CONTAINS(found(FINDING_FAILURE), "modules_disabled");
	facts.xen_pv = true;
	CHECK_CONTAINS(found(FINDING_FAILURE), "Xen PV");
}

TEST(tracing_with_less_is_no_failure)
{
	start_healthy();
	facts.has_btf = false;
	facts.loaded = true;
	facts.trial = TRIAL_MADE;
	facts.refusals[FBTRACE_ENGINE_JUMP] = FBTRACE_REFUSE_FTRACE_OFF;
	CHECK_TEXT(found(FINDING_FAILURE), "");
	CHECK_CONTAINS(found(FINDING_WARNING), "no BTF");
	CHECK_CONTAINS(found(FINDING_WARNING), "an earlier version is loaded");
	CHECK_CONTAINS(found(FINDING_WARNING), "jump cannot");
	facts.refusals[FBTRACE_ENGINE_INT3] = FBTRACE_REFUSE_KPROBE;
	CHECK_CONTAINS(found(FINDING_FAILURE), "int3 cannot");
}
