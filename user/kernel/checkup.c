// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include <fbtrace/version.h>

#include "kernel/checkup.h"
#include "kernel/refusal.h"
#include "trace/probe.h"

#define SIGNING "see 'Secure Boot' in fbtrace-install(7)"

struct exam {
	struct facts *facts;
	const char *config; /* empty if there is none */
	const char *check;
	struct findings findings;
};

PRINTF(4)
static void find(struct exam *exam, enum finding_status status, const char *remedy,
		 const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	*vec_add(&exam->findings.list) =
		(struct finding){ exam->check, status, xstrdup(message), remedy };
}

/* The build refuses for want of the same, in kmod/compat/config.h. */
static const char *const needed_options[] = {
	"MODULES",    "X86_64",	     "DYNAMIC_FTRACE_WITH_DIRECT_CALLS", "KPROBES", "KALLSYMS_ALL",
	"JUMP_LABEL", "TRACEPOINTS", "HAVE_STATIC_CALL_INLINE",
};

static bool has_option(const struct exam *exam, const char *name)
{
	char line[128];

	snprintf(line, sizeof(line), "\nCONFIG_%s=y", name);
	return strstr(exam->config, line);
}

/* The module does not compile for a kernel that lacks what it needs. */
static bool module_is_built(const struct facts *facts)
{
	return facts->loaded || !strcmp(facts->installed.release, facts->release);
}

static void check_kernel(struct exam *exam)
{
	if (exam->facts->xen_pv)
		find(exam, FINDING_FAILURE, "run the guest as PVH or HVM",
		     "this is a Xen PV guest, which fbtrace does not support");
	else
		find(exam, FINDING_OK, NULL, "Linux %s", exam->facts->release);
}

static void check_config(struct exam *exam)
{
	struct text missing = {};

	for (size_t i = 0; i < ARRAY_SIZE(needed_options); i++) {
		if (!has_option(exam, needed_options[i]))
			text_addf(&missing, "%sCONFIG_%s", missing.length ? ", " : "",
				  needed_options[i]);
	}
	if (!has_option(exam, "UNWINDER_ORC") && !has_option(exam, "UNWINDER_FRAME_POINTER"))
		text_addf(&missing, "%sCONFIG_UNWINDER_ORC or CONFIG_UNWINDER_FRAME_POINTER",
			  missing.length ? ", " : "");
	if (has_option(exam, "CFI") || has_option(exam, "CFI_CLANG"))
		find(exam, FINDING_FAILURE, "boot a kernel without CONFIG_CFI or CONFIG_CFI_CLANG",
		     "the kernel is built with kCFI, which fbtrace does not support");
	else if (has_option(exam, "DEBUG_NOTIFIERS"))
		find(exam, FINDING_FAILURE, "boot a kernel without CONFIG_DEBUG_NOTIFIERS",
		     "the kernel checks each notifier that it calls, so a trap would recurse");
	else if (!missing.length || (!*exam->config && module_is_built(exam->facts)))
		find(exam, FINDING_OK, NULL, "the kernel has the options that fbtrace needs");
	else if (!*exam->config)
		find(exam, FINDING_UNKNOWN, "install the kernel's headers, which hold it",
		     "the kernel's configuration is not in /proc, /boot or /lib/modules");
	else
		find(exam, FINDING_FAILURE,
		     "boot a kernel that is built with these, as Debian's are",
		     "the kernel lacks %s", text_string(&missing));
	text_free(&missing);
}

static void check_tail_calls(struct exam *exam)
{
	if (*exam->config && !has_option(exam, "RETHOOK"))
		find(exam, FINDING_WARNING,
		     "for that, boot a kernel with CONFIG_RETHOOK, of Linux 5.18 or later",
		     "the kernel has no rethook, so a call that leaves by a tail call has no result or duration");
}

static void check_btf(struct exam *exam)
{
	if (exam->facts->has_btf)
		find(exam, FINDING_OK, NULL, "arguments and results have names and types");
	else
		find(exam, FINDING_WARNING,
		     "use arg0 to arg5, or boot a kernel with CONFIG_DEBUG_INFO_BTF",
		     "the kernel has no BTF, so arguments and results are raw registers");
}

static void check_lockdown(struct exam *exam)
{
	const struct facts *facts = exam->facts;

	if (strstr(facts->lockdown, "[confidentiality]"))
		find(exam, FINDING_FAILURE, "boot with lockdown=integrity instead",
		     "the kernel is in confidentiality lockdown, which forbids tracing");
	else if (strstr(facts->lockdown, "[integrity]"))
		find(exam, FINDING_OK, NULL, "integrity, which allows tracing by a signed module");
	else if (!*facts->lockdown && has_option(exam, "SECURITY_LOCKDOWN_LSM"))
		find(exam, FINDING_UNKNOWN, "mount securityfs on /sys/kernel/security",
		     "/sys/kernel/security/lockdown cannot be read");
	else
		find(exam, FINDING_OK, NULL, "none");
}

static void check_loaded(struct exam *exam)
{
	const char *version = exam->facts->loaded_version;

	if (exam->facts->trial == TRIAL_NO_ANSWER)
		find(exam, FINDING_FAILURE, "see the error above",
		     "it is loaded, but the tool cannot use it");
	else if (strcmp(version, FBTRACE_VERSION) != 0)
		find(exam, FINDING_WARNING,
		     "run 'rmmod fbtrace', and load the module that came with the tool",
		     "%s is loaded, and the tool is " FBTRACE_VERSION,
		     *version ? version : "an earlier version");
	else
		find(exam, FINDING_OK, NULL, "%s is loaded", version);
}

static void check_module(struct exam *exam)
{
	const struct facts *facts = exam->facts;
	const char *path = facts->installed.path;
	bool needs_signature = facts->signatures_enforced ||
			       (*facts->lockdown && !strstr(facts->lockdown, "[none]"));

	if (facts->loaded)
		check_loaded(exam);
	else if (facts->modules_disabled)
		find(exam, FINDING_FAILURE, "reboot, and load the module before that is set",
		     "it is not loaded, and kernel.modules_disabled is 1");
	else if (!*path)
		find(exam, FINDING_FAILURE,
		     "install the kernel's headers and fbtrace-dkms, or run 'make install'",
		     "it is not loaded, nor installed for Linux %s", facts->release);
	else if (strcmp(facts->installed.release, facts->release) != 0)
		find(exam, FINDING_WARNING, "if it does not load, run 'make install' again",
		     "%s was built for Linux %s", path, facts->installed.release);
	else if (needs_signature && !*facts->installed.signer)
		find(exam, FINDING_FAILURE, "sign it; " SIGNING,
		     "this kernel loads only signed modules, and %s is not signed", path);
	else if (needs_signature)
		find(exam, FINDING_UNKNOWN, "if it does not load, enrol the key; " SIGNING,
		     "%s is signed by '%s', which the kernel must trust", path,
		     facts->installed.signer);
	else if (strcmp(facts->installed.version, FBTRACE_VERSION) != 0)
		find(exam, FINDING_WARNING, "install the module that came with the tool",
		     "%s is not of the tool's version, " FBTRACE_VERSION, path);
	else
		find(exam, FINDING_OK, NULL, "%s will be loaded when it is needed", path);
}

static void check_permission(struct exam *exam)
{
	if (exam->facts->user_namespace)
		find(exam, FINDING_FAILURE, "run fbtrace on the host",
		     "this is a user namespace, as in a container, where nobody may trace");
	else if (!exam->facts->privileged)
		find(exam, FINDING_WARNING, "trace as root, as with sudo",
		     "without CAP_SYS_ADMIN, you can only trace programs and read traces");
	else
		find(exam, FINDING_OK, NULL, "you have CAP_SYS_ADMIN");
}

/* auto makes do with either of jump and int3. */
static void check_engines(struct exam *exam)
{
	const struct facts *facts = exam->facts;
	bool none = facts->refusals[FBTRACE_ENGINE_JUMP] && facts->refusals[FBTRACE_ENGINE_INT3];

	if (facts->trial != TRIAL_MADE) {
		find(exam, FINDING_UNKNOWN,
		     "as root, run 'modprobe fbtrace' and then 'fbtrace doctor'",
		     "only the loaded module can try them, and only for root");
		return;
	}
	for (int engine = FBTRACE_ENGINE_INT3; engine < FBTRACE_ENGINES; engine++) {
		enum fbtrace_refusal refusal = facts->refusals[engine];

		if (refusal)
			find(exam, none ? FINDING_FAILURE : FINDING_WARNING, refusal_text(refusal),
			     "%s cannot probe vfs_read: %s", engine_name(engine),
			     refusal_name(refusal));
		else
			find(exam, FINDING_OK, NULL, "%s is available", engine_name(engine));
	}
}

/* A guest cannot tell how many threads emulate it. */
static void check_emulator(struct exam *exam)
{
	if (exam->facts->emulated_smp)
		find(exam, FINDING_WARNING, "start QEMU with KVM, or with -accel tcg,thread=single",
		     "if QEMU emulates these CPUs in parallel, patching can end in an int3 oops");
}

struct findings checkup(struct facts *facts)
{
	static const struct {
		const char *name;
		void (*run)(struct exam *exam);
	} checks[] = {
		{ "kernel", check_kernel },	    { "config", check_config },
		{ "tail-calls", check_tail_calls }, { "btf", check_btf },
		{ "lockdown", check_lockdown },	    { "module", check_module },
		{ "permission", check_permission }, { "engines", check_engines },
		{ "emulator", check_emulator },
	};
	struct exam exam = { .facts = facts, .config = text_string(&facts->config) };

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		exam.check = checks[i].name;
		checks[i].run(&exam);
	}
	return exam.findings;
}

void findings_free(struct findings *findings)
{
	vec_for_each(finding, &findings->list)
		free(finding->message);
	free(findings->list.items);
}
