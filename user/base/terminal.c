// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/patience.h"
#include "base/terminal.h"
#include "base/units.h"

#define PROGRESS_INTERVAL (250 * NSEC_PER_MSEC)

static bool use_colour;
static FILE *pager;

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

void reserve_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", (fd ? O_RDONLY : O_WRONLY) | O_CLOEXEC);
	}
}

bool is_capable_terminal(int fd)
{
	return isatty(fd) && strcmp(setting("TERM") ?: "dumb", "dumb") != 0;
}

void colour_begin(void)
{
	use_colour = is_capable_terminal(STDOUT_FILENO) && !setting("NO_COLOR");
}

void output_begin(void)
{
	const char *command = getenv("PAGER");

	if (!is_capable_terminal(STDOUT_FILENO))
		return;
	colour_begin();
	if (!command)
		command = "if command -v less >/dev/null; then exec less; else exec cat; fi";
	if (!*command)
		return;

	/* Leave at once if it all fits, pass colour on, and keep the screen. */
	setenv("LESS", "FRX", 0);
	pager = popen(command, "w");
	if (!pager)
		return;
	dup2(fileno(pager), STDOUT_FILENO);
	/* Or warnings would be drawn over. */
	if (isatty(STDERR_FILENO))
		dup2(fileno(pager), STDERR_FILENO);
}

static bool reader_is_gone(void)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	return poll(&output, 1, 0) > 0 && output.revents & POLLERR;
}

int output_end(void)
{
	int result = 0;

	/* A reader that has had enough, as head does, is no failure. */
	if ((fflush(stdout) || ferror(stdout)) && !reader_is_gone())
		result = fail("cannot write the output: %s", output_error(STDOUT_FILENO, errno));
	if (pager) {
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		pclose(pager);
	}
	return result;
}

void text_add_colour(struct text *text, enum colour colour)
{
	static const char *const codes[] = {
		[COLOUR_NORMAL] = "\033[0m",
		[COLOUR_HEADING] = "\033[1m",
		[COLOUR_FAINT] = "\033[2m",
		[COLOUR_TROUBLE] = "\033[31m",
	};

	if (use_colour)
		text_add(text, codes[colour]);
}

bool progress_due(void)
{
	static u64 next;
	u64 now = monotonic_ns();

	if (now < next)
		return false;
	next = now + PROGRESS_INTERVAL;
	return is_capable_terminal(STDERR_FILENO);
}
