// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "rehearse/guest_io.h"

#define STATUS_CANNOT_RUN 127
#define STATUS_SIGNAL 128

static int report_port = -1;
static const char *current_check;

int port_open(enum port port)
{
	char path[sizeof("/dev/ttyS0")] = "/dev/ttyS";
	struct termios settings;
	int fd;

	path[strlen(path)] = '0' + port;
	fd = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || tcgetattr(fd, &settings))
		return -1;
	cfmakeraw(&settings);
	cfsetspeed(&settings, B115200);
	return tcsetattr(fd, TCSANOW, &settings) ?: fd;
}

void port_send(int port, const struct text *bytes)
{
	for (size_t sent = 0; sent < bytes->length;) {
		ssize_t size = write(port, bytes->data + sent, bytes->length - sent);

		if (size < 0)
			return;
		sent += size;
	}
	tcdrain(port);
}

int write_setting(const char *path, const char *value)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	ssize_t size;

	if (fd < 0)
		return -1;
	size = write(fd, value, strlen(value));
	close(fd);
	return size < 0 ? -1 : 0;
}

int report_open(void)
{
	report_port = port_open(PORT_REPORT);
	return report_port < 0 ? -1 : 0;
}

/* The console gets it too, so that the log shows what led to what. */
static void say(const char *word, const char *message)
{
	char *copy = xasprintf(CONSOLE_MARK "%s\n", message);
	struct text line = {};

	write_setting("/dev/kmsg", copy);
	text_addf(&line, "%s %s %s\n", word, current_check, message);
	port_send(report_port, &line);
	text_free(&line);
	free(copy);
}

static void say_formatted(const char *word, const char *format, va_list args)
{
	char message[512];

	vsnprintf(message, sizeof(message), format, args);
	say(word, message);
}

void report_step(const char *check, const char *doing)
{
	current_check = check;
	say("step", doing);
}

void report(const char *status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say_formatted(status, format, args);
	va_end(args);
}

void give_up(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say_formatted("failure", format, args);
	va_end(args);
	report_end();
}

/* The host ends the guest, so the console must have caught up first. */
void report_end(void)
{
	tcdrain(STDERR_FILENO);
	sleep(1);
	dprintf(report_port, REPORT_END "\n");
	for (;;)
		pause();
}

pid_t child_start(const char *const *words, int output, int errors)
{
	pid_t pid = fork();

	if (pid < 0)
		give_up("cannot fork: %s", strerror(errno));
	if (pid)
		return pid;
	dup2(output, STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	execv(words[0], (char *const *)words);
	perror(words[0]);
	_exit(STATUS_CANNOT_RUN);
}

int child_wait(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) < 0)
		return STATUS_CANNOT_RUN;
	return WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_SIGNAL + WTERMSIG(status);
}
