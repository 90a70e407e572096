// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/outfile.h"
#include "base/terminal.h"
#include "base/units.h"
#include "rehearse/initramfs.h"
#include "rehearse/log.h"
#include "rehearse/rehearse.h"

#define TICK (100 * NSEC_PER_MSEC)
/* Where KVM works at all, a boot takes seconds. */
#define KVM_BOOT_LIMIT (60 * NSEC_PER_SEC)

struct rehearsal {
	const struct rehearsal_options *options;
	struct props props;
	struct qemu qemu;
	struct verdict verdict;
	size_t findings_shown, output_shown;
	bool kvm;
};

static void show_news(struct rehearsal *rehearsal)
{
	const struct text *output = &rehearsal->qemu.ports[PORT_JOB_OUTPUT].text;
	const struct findings *findings = &rehearsal->verdict.findings;

	if (rehearsal->output_shown < output->length) {
		progress_clear();
		fwrite(output->data + rehearsal->output_shown, 1,
		       output->length - rehearsal->output_shown, stdout);
		rehearsal->output_shown = output->length;
	}
	while (rehearsal->findings_shown < findings->list.count) {
		progress_clear();
		rehearsal->options->show(&findings->list.items[rehearsal->findings_shown++], NULL);
	}
	fflush(stdout);
}

static void show_progress(const struct rehearsal *rehearsal, u64 waited)
{
	const char *step = verdict_step(&rehearsal->verdict);
	struct text line = {};

	/* A job's output would run into the line. */
	if (rehearsal->output_shown || !progress_due())
		return;
	text_add_printable(&line, step, strlen(step));
	text_addf(&line, ": %llu s; Ctrl-C stops", waited / NSEC_PER_SEC);
	progress_show(text_string(&line));
	text_free(&line);
}

/* Returns what became of the guest. Counting ticks leaves out the time of a Ctrl-Z. */
static const char *watch(struct rehearsal *rehearsal)
{
	struct verdict *verdict = &rehearsal->verdict;
	struct qemu *qemu = &rehearsal->qemu;

	for (u64 waited = 0;; waited += TICK) {
		bool runs = qemu_poll(qemu);

		if (verdict_read(verdict, &qemu->ports[PORT_REPORT].text))
			waited = 0;
		show_news(rehearsal);
		if (!runs || verdict->ended)
			return qemu->status ? "QEMU failed" : "it stopped";
		if (waited >= rehearsal->options->step_limit ||
		    (rehearsal->kvm && !verdict->taken && waited >= KVM_BOOT_LIMIT))
			return "it hung";
		show_progress(rehearsal, waited);
		usleep(TICK / 1000);
	}
}

static void run_guest(struct rehearsal *rehearsal, const struct text *initramfs)
{
	struct verdict *verdict = &rehearsal->verdict;
	struct qemu *qemu = &rehearsal->qemu;
	const char *fate;

	for (rehearsal->kvm = kvm_seems_usable();; rehearsal->kvm = false) {
		int error = qemu_start(qemu, rehearsal->props.qemu, rehearsal->props.image.path,
				       initramfs, rehearsal->kvm);

		if (error) {
			verdict_add(verdict, "qemu", FINDING_FAILURE,
				    "see to the limits, and retry", "cannot start it: %s",
				    strerror(error));
			return;
		}
		fate = watch(rehearsal);
		qemu_stop(qemu);
		if (!rehearsal->kvm || verdict->taken)
			break;
		note("the guest did not boot under KVM; trying the emulator");
		qemu_free(qemu);
	}
	verdict_close(verdict, &qemu->ports[PORT_CONSOLE].text, fate);
}

static int save_trace(const char *directory, const struct text *trace)
{
	char *path = xasprintf("%s/" JOB_TRACE, directory);
	struct outfile file;
	int result = outfile_open(&file, path);

	if (!result) {
		if (write(file.fd, trace->data, trace->length) == (ssize_t)trace->length)
			result = outfile_publish(&file);
		else
			result = fail("cannot write %s", path);
		result |= outfile_close(&file);
	}
	free(path);
	return result;
}

static void perform(struct rehearsal *rehearsal)
{
	const struct text *trace = &rehearsal->qemu.ports[PORT_JOB_TRACE].text;
	const char *job = rehearsal->options->job;
	struct text initramfs;
	char *complaint = initramfs_make(&initramfs, rehearsal->props.module.path, job);

	if (complaint)
		verdict_add(&rehearsal->verdict, "guest", FINDING_FAILURE,
			    "the guest needs a copy, so make it readable", "%s", complaint);
	else
		run_guest(rehearsal, &initramfs);
	if (job && trace->length && save_trace(job, trace))
		verdict_add(&rehearsal->verdict, "job", FINDING_FAILURE,
			    "make its directory writable", "its trace is lost");
	free(complaint);
	text_free(&initramfs);
}

static void conclude(struct rehearsal *rehearsal)
{
	struct finding last = { "rehearsal", FINDING_OK };
	struct text message = {};
	char *log = NULL;

	if (!rehearsal->verdict.failed) {
		text_addf(&message, "the module held on Linux %s, %s",
			  rehearsal->props.image.release,
			  rehearsal->kvm ? "under KVM" : "emulated");
	} else {
		bool began = *rehearsal->verdict.step;

		log = log_write(&rehearsal->props, &rehearsal->qemu, &rehearsal->verdict);
		text_add(&message, began ? "it failed" : "the module was not tried");
		if (log)
			text_addf(&message, "; the log is %s", log);
		last.status = FINDING_FAILURE;
		last.remedy = began ? "do not load this module; report a bug, with the log" :
				      "mend the above, and rehearse again";
	}
	last.message = (char *)text_string(&message);
	progress_clear();
	rehearsal->options->show(&last, log);
	text_free(&message);
	free(log);
}

bool rehearse(const struct rehearsal_options *options)
{
	struct rehearsal rehearsal = { .options = options };

	rehearsal.props =
		props_gather(&rehearsal.verdict, options->image, options->module, options->qemu);
	show_news(&rehearsal);
	if (!options->dry_run) {
		if (!rehearsal.verdict.failed)
			perform(&rehearsal);
		show_news(&rehearsal);
		/* A job proves nothing. */
		if (!options->job || rehearsal.verdict.failed)
			conclude(&rehearsal);
	}
	qemu_free(&rehearsal.qemu);
	props_free(&rehearsal.props);
	findings_free(&rehearsal.verdict.findings);
	return !rehearsal.verdict.failed;
}
