// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/patience.h"
#include "base/units.h"
#include "process/workload.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNAL 128

#define DEFAULT_PATH "/bin:/usr/bin"
#define SECONDS_TO_END 5 /* for a command that has been told to */

static int cannot_run(struct workload *workload, int error)
{
	workload->status = error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	return fail("cannot run %s: %s", workload->command[0], strerror(error));
}

static int why_not_runnable(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return errno;
	return !S_ISREG(status.st_mode) || eaccess(path, X_OK) ? EACCES : 0;
}

/* Done here, the search is no part of the command, and a failure comes before any arming. */
static int find_program(struct workload *workload)
{
	const char *name = workload->command[0], *path = getenv("PATH") ?: DEFAULT_PATH;
	int error = ENOENT;

	for (path = strchr(name, '/') ? "" : path; *name; path += strcspn(path, ":") + 1) {
		int length = (int)strcspn(path, ":"), reason;

		workload->program = xasprintf("%.*s%s%s", length, path, length ? "/" : "", name);
		reason = why_not_runnable(workload->program);
		if (!reason)
			return 0;
		free(workload->program);
		workload->program = NULL;
		error = reason == EACCES || strchr(name, '/') ? reason : error;
		if (!path[length])
			break;
	}
	return cannot_run(workload, error);
}

int workload_check(struct workload *workload)
{
	sigset_t harmless;

	sigemptyset(&harmless);
	sigaddset(&harmless, SIGUSR1);
	sigaddset(&harmless, SIGUSR2);
	sigprocmask(SIG_BLOCK, &harmless, &workload->old_mask);
	workload->signals = workload->process_fd = -1;
	return workload->command ? find_program(workload) : 0;
}

static void start_clock(struct workload *workload)
{
	if (!workload->duration)
		return;
	workload->deadline = monotonic_ns() + workload->duration;
	patience_stop_at(workload->deadline);
}

/* It is over when all have ended, so it is enough to watch one at a time. */
static void watch_next_process(struct workload *workload)
{
	if (workload->process_fd >= 0)
		close(workload->process_fd);
	for (workload->process_fd = -1; workload->processes_ended < workload->processes.count;
	     workload->processes_ended++) {
		workload->process_fd = (int)syscall(
			SYS_pidfd_open, workload->processes.items[workload->processes_ended], 0);
		if (workload->process_fd >= 0 || errno != ESRCH)
			return;
	}
}

int workload_prepare(struct workload *workload)
{
	struct sigaction hangup;
	sigset_t wanted, blocked;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGINT);
	sigaddset(&wanted, SIGTERM);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&wanted, SIGHUP);
	patience_begin(&wanted);
	sigaddset(&wanted, SIGCHLD);
	sigaddset(&wanted, SIGUSR1);
	/* A closed pipe and a file size limit should fail the write, which says why. */
	blocked = wanted;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &blocked, NULL);

	start_clock(workload);
	if (!workload->command)
		watch_next_process(workload);
	workload->signals = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
	return workload->signals < 0 ? fail("cannot wait for signals: %s", strerror(errno)) : 0;
}

static int spawn(struct workload *workload, bool keep_off_stdout)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	int error;

	posix_spawn_file_actions_init(&actions);
	if (keep_off_stdout)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &workload->old_mask);
	error = posix_spawn(&workload->child, workload->program, &actions, &attributes,
			    workload->command, environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	if (!error)
		return 0;
	workload->child = 0;
	return cannot_run(workload, error);
}

int workload_hold(struct workload *workload, bool keep_off_stdout)
{
	int ends[2], error;
	char go;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return cannot_run(workload, errno);
	workload->child = fork();
	if (workload->child) {
		error = errno;
		close(ends[1]);
		workload->leash = ends[0];
		workload->child = workload->child > 0 ? workload->child : 0;
		return workload->child ? 0 : cannot_run(workload, error);
	}
	close(ends[0]);
	if (keep_off_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	sigprocmask(SIG_SETMASK, &workload->old_mask, NULL);
	if (read(ends[1], &go, 1) == 1) {
		execv(workload->program, workload->command);
		error = errno;
		send(ends[1], &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(STATUS_CANNOT_RUN);
}

/* A child that is not told to go, or that cannot, is gone when this returns. */
static int release(struct workload *workload, bool goes)
{
	int error = 0;

	if (goes && send(workload->leash, "", 1, MSG_NOSIGNAL) == 1)
		while (read(workload->leash, &error, sizeof(error)) < 0 && errno == EINTR)
			;
	close(workload->leash);
	workload->leash = 0;
	if (goes && !error)
		return 0;
	if (workload->child)
		waitpid(workload->child, NULL, 0);
	workload->child = 0;
	return error ? cannot_run(workload, error) : 0;
}

int workload_begin(struct workload *workload, bool keep_off_stdout)
{
	start_clock(workload);
	if (workload->leash)
		return release(workload, true);
	return workload->command ? spawn(workload, keep_off_stdout) : 0;
}

static bool reap(struct workload *workload)
{
	siginfo_t info = {};
	int status;

	/* While another of our threads holds it under ptrace, any wait sees its stops too. */
	if (!workload->child ||
	    waitid(P_PID, workload->child, &info, WEXITED | WNOHANG | WNOWAIT) || !info.si_pid ||
	    info.si_code == CLD_TRAPPED ||
	    waitpid(workload->child, &status, WNOHANG) != workload->child)
		return false;
	workload->child = 0;
	workload->status = WIFEXITED(status) ? WEXITSTATUS(status) :
					       STATUS_SIGNAL + WTERMSIG(status);
	return true;
}

static bool take_signals(struct workload *workload)
{
	struct signalfd_siginfo info;
	bool over = false;

	while (read(workload->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD) {
			over |= reap(workload);
			continue;
		}
		if (info.ssi_signo == SIGUSR1) {
			workload->asked = true;
			continue;
		}
		over = true;
		workload->signal = (int)info.ssi_signo;
		patience_stop_at(0);
		/* A terminal has sent its own to the whole process group. */
		if (workload->child && info.ssi_code != SI_KERNEL)
			kill(workload->child, workload->signal);
	}
	return over;
}

static int sleep_on(struct pollfd *fds, size_t count, int timeout_ms)
{
	int ready;

	patience_rest(true);
	ready = poll(fds, count, timeout_ms);
	patience_rest(false);
	return ready;
}

bool workload_wait(struct workload *workload, int timeout_ms)
{
	enum {
		SIGNALS,
		PROCESS,
		OUTPUT,
		OTHERS
	};
	struct pollfd fds[OTHERS + workload->fds.count];
	u64 now = monotonic_ns();
	bool over;

	if (workload->deadline && now >= workload->deadline)
		return false;
	if (workload->deadline && timeout_ms < 0)
		timeout_ms = INT_MAX;
	if (workload->deadline && workload->deadline - now < timeout_ms * NSEC_PER_MSEC)
		timeout_ms = (int)((workload->deadline - now) / NSEC_PER_MSEC) + 1;
	if (workload->processes_ended && workload->processes_ended == workload->processes.count)
		return false;

	fds[SIGNALS] = (struct pollfd){ workload->signals, POLLIN };
	fds[PROCESS] = (struct pollfd){ workload->process_fd, POLLIN };
	fds[OUTPUT] = (struct pollfd){ workload->output_fd ?: -1 };
	for (size_t i = OTHERS; i < ARRAY_SIZE(fds); i++)
		fds[i] = (struct pollfd){ workload->fds.items[i - OTHERS], POLLIN | POLLPRI };
	if (sleep_on(fds, ARRAY_SIZE(fds), timeout_ms) <= 0)
		return true;
	if (fds[PROCESS].revents) {
		workload->processes_ended++;
		watch_next_process(workload);
	}
	over = (fds[SIGNALS].revents && take_signals(workload)) || fds[OUTPUT].revents;
	for (size_t i = OTHERS; i < ARRAY_SIZE(fds); i++)
		over |= fds[i].revents & POLLHUP;
	return !over;
}

bool workload_linger(struct workload *workload, int fd, int timeout_ms)
{
	struct pollfd fds[] = { { workload->signals, POLLIN }, { fd, POLLIN } };
	int earlier = workload->signal;
	bool goes_on;

	sleep_on(fds, ARRAY_SIZE(fds), timeout_ms);
	workload->signal = 0;
	take_signals(workload);
	goes_on = !workload->signal;
	workload->signal = workload->signal ?: earlier;
	return goes_on;
}

static void end_command(struct workload *workload)
{
	u64 deadline = monotonic_ns() + SECONDS_TO_END * NSEC_PER_SEC;
	bool is_our_doing = !workload->signal;

	if (is_our_doing)
		kill(workload->child, SIGTERM);
	while (workload->child && monotonic_ns() < deadline && workload_linger(workload, -1, 100))
		;
	if (workload->child)
		warning("%s has not ended, and is left running as process %d", workload->command[0],
			workload->child);
	if (workload->child && workload->signal)
		workload->status = STATUS_SIGNAL + workload->signal;
	else if (is_our_doing && workload->status == STATUS_SIGNAL + SIGTERM)
		workload->status = 0;
}

int workload_end(struct workload *workload)
{
	if (workload->leash)
		release(workload, false);
	if (workload->signals >= 0)
		take_signals(workload);
	if (workload->child)
		end_command(workload);
	if (workload->signals >= 0)
		close(workload->signals);
	if (workload->process_fd >= 0)
		close(workload->process_fd);
	free(workload->processes.items);
	free(workload->fds.items);
	free(workload->program);
	return workload->status;
}
