// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/outfile.h"
#include "base/patience.h"
#include "base/terminal.h"
#include "base/units.h"
#include "record/session.h"

#define READER_POLL_MS 50

static int record_until_over(struct session *session)
{
	struct recorder *recorder = &session->recorder;
	u64 next_rows = monotonic_ns() + session->interval;

	while (workload_wait(&session->workload, session->round_ms)) {
		if (recorder_round(recorder))
			return -1;
		if (session->workload.asked)
			note("SIGUSR1 asks for a snapshot, which only 'record --flight' takes");
		session->workload.asked = false;
		if (session->on_round && !session->on_round(session))
			break;
		if (recorder->status.exited)
			break;
		if (!session->interval || monotonic_ns() < next_rows)
			continue;
		next_rows = monotonic_ns() + session->interval;
		if (recorder_take_rows(recorder))
			return -1;
		if (session->on_interval && !session->on_interval(session))
			break;
	}
	return 0;
}

static void note_totals(const struct session *session, const struct outfile *file)
{
	char *line = recorder_describe(&session->recorder, file->fd >= 0 ? file->name : NULL);

	note("%s", line);
	if (session->recorder.writer.totals.lost)
		note("to lose fewer, use a larger -b or fewer probes");
	free(line);
}

/* The old trace is displaced last, and is put back if the command cannot be run after all. */
static int begin(struct session *session, struct outfile *file)
{
	if (outfile_propose(file) || workload_begin(&session->workload, session->owns_stdout))
		return -1;
	outfile_confirm(file);
	session->workload.output_fd = session->prints ? STDOUT_FILENO : file->fd;
	return 0;
}

static int record(struct session *session, struct outfile *file)
{
	struct recorder *recorder = &session->recorder;
	int result;

	if (recorder_start(recorder))
		return -1;
	vec_for_each(source, &recorder->sources)
		*vec_add(&session->workload.fds) = (*source)->fd;
	patience_watch(file->fd);
	result = recorder_attach(recorder, file->fd, file->name);
	if (recorder->in_flight)
		return flight_run(recorder, &session->workload, session->path, session->limits,
				  result);
	result = recorder_finish(recorder,
				 result || begin(session, file) || record_until_over(session));
	patience_watch(-1);
	if (session->on_end)
		session->on_end(session);
	if (!result && !session->only_aggregates &&
	    (!session->is_quiet || recorder->writer.totals.lost))
		note_totals(session, file);
	return result;
}

static int check_output(const struct session *session)
{
	if (session->recorder.in_flight && !outfile_is_ordinary(session->path))
		return fail("--flight numbers its snapshots, so -o must name an ordinary file");
	return session->path ? outfile_check(session->path) : 0;
}

static int open_output(struct session *session, struct outfile *file)
{
	if (!session->path || session->recorder.in_flight)
		return 0;
	while (outfile_awaits_reader(file, session->path)) {
		if (!workload_wait(&session->workload, READER_POLL_MS))
			return fail("nobody has opened %s to read it, so nothing was recorded",
				    session->path);
	}
	return file->fd >= 0 ? 0 : outfile_open(file, session->path);
}

static int hold_command(struct session *session)
{
	if (workload_hold(&session->workload, session->owns_stdout))
		return -1;
	session->on_hold(session, session->workload.child);
	return 0;
}

int session_run(struct session *session)
{
	const struct fbtrace_status *end = &session->recorder.status;
	struct workload *workload = &session->workload;
	struct outfile file = { .fd = -1 };
	int result, status;

	session->owns_stdout = session->path && outfile_is_stdout(session->path);
	result = workload_check(workload) || (!session->dry_run && check_output(session)) ||
		 (session->on_hold && hold_command(session)) || recorder_arm(&session->recorder);
	if (!result && !session->dry_run)
		result = workload_prepare(workload) || open_output(session, &file) ||
			 record(session, &file);
	result |= outfile_close(&file) | output_end();
	vec_for_each(source, &session->recorder.sources)
		result |= (*source)->has_failed;
	recorder_free(&session->recorder);

	status = workload_end(workload);
	if (result)
		return status ?: EXIT_FAILURE;
	return end->exited ? end->exit_status : status;
}
