// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/patience.h"
#include "base/units.h"

#define PATIENCE_SECONDS 3
#define PATIENCE_SIGNAL SIGRTMIN
#define TICK (250 * NSEC_PER_MSEC)

static volatile struct {
	int fd;
	bool was_given_up;
} outputs[] = { { STDOUT_FILENO }, { STDERR_FILENO }, { -1 } };

static sigset_t stop_signals;
static volatile u64 stop_time = ~0ULL;
static bool is_ticking;
static timer_t timer;

static bool is_to_stop(void)
{
	sigset_t pending;

	sigpending(&pending);
	sigandset(&pending, &pending, &stop_signals);
	return !sigisemptyset(&pending) || monotonic_ns() >= stop_time;
}

/* Nobody fills the output while this waits, so any progress of its reader makes room. */
static void on_tick(int signal)
{
	int error = errno, patience = PATIENCE_SECONDS * 1000;

	for (size_t i = 0; i < ARRAY_SIZE(outputs) && is_to_stop(); i++) {
		struct pollfd output = { .fd = outputs[i].fd, .events = POLLOUT };
		int dead;

		if (output.fd < 0 || poll(&output, 1, patience))
			continue;
		dead = open("/dev/null", O_RDONLY | O_CLOEXEC);
		outputs[i].was_given_up = dead >= 0 && dup3(dead, output.fd, O_CLOEXEC) >= 0;
		close(dead);
		/* Several are often one pipe. */
		patience = 100;
	}
	errno = error;
}

void patience_rest(bool rests)
{
	const struct itimerspec period = { .it_interval.tv_nsec = TICK,
					   .it_value.tv_nsec = rests ? 0 : TICK };

	if (is_ticking)
		timer_settime(timer, 0, &period, NULL);
}

static void tick_if_it_can_stall(int fd)
{
	const struct sigaction action = { .sa_handler = on_tick, .sa_flags = SA_RESTART };
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = PATIENCE_SIGNAL };
	struct stat status;

	if (is_ticking || fstat(fd, &status) ||
	    !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(fd)))
		return;
	is_ticking = !sigaction(PATIENCE_SIGNAL, &action, NULL) &&
		     !timer_create(CLOCK_MONOTONIC, &event, &timer);
	patience_rest(false);
}

void patience_begin(const sigset_t *signals)
{
	stop_signals = *signals;
	tick_if_it_can_stall(STDOUT_FILENO);
	tick_if_it_can_stall(STDERR_FILENO);
}

void patience_watch(int fd)
{
	outputs[ARRAY_SIZE(outputs) - 1].fd = fd;
	tick_if_it_can_stall(fd);
}

void patience_stop_at(u64 deadline)
{
	stop_time = deadline;
}

const char *output_error(int fd, int error)
{
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
		if (outputs[i].fd == fd && outputs[i].was_given_up)
			return "it was time to stop, and its reader took nothing for 3 s";
	}
	return strerror(error);
}
