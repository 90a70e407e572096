// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fbtrace/version.h>

#include "base/temporary.h"
#include "rehearse/log.h"

#define SUFFIX ".log"

static bool is_layout(char c)
{
	return c == '\t' || c == '\r' || c == '\n';
}

/* A crashing guest can write anything, and somebody will cat this. */
static void add_section(struct text *log, const char *title, const struct text *body)
{
	text_addf(log, "== %s\n%s", title, body->length ? "" : "(none)\n");
	for (size_t at = 0; at < body->length; at++) {
		size_t start = at;

		while (at < body->length && !is_layout(body->data[at]))
			at++;
		text_add_printable(log, body->data + start, at - start);
		if (at == body->length)
			text_add_char(log, '\n');
		else if (body->data[at] != '\r')
			text_add_char(log, body->data[at]);
	}
	text_add_char(log, '\n');
}

static void add_line_of(struct text *text, const char *path, const char *start)
{
	FILE *file = fopen(path, "re");
	char line[BUFSIZ];

	if (!file)
		return;
	while (fgets(line, sizeof(line), file)) {
		if (!strncmp(line, start, strlen(start))) {
			text_add(text, line);
			break;
		}
	}
	fclose(file);
}

static void add_versions(struct text *text, const struct props *props)
{
	struct utsname system;

	uname(&system);
	text_addf(text, "fbtrace " FBTRACE_VERSION "\nhost: Linux %s %s\n", system.release,
		  system.version);
	add_line_of(text, "/etc/os-release", "PRETTY_NAME");
	add_line_of(text, "/proc/cpuinfo", "model name");
	text_addf(text, "image: %s\n", props->image.version);
}

static void compose(struct text *log, const struct props *props, const struct qemu *qemu,
		    const struct verdict *verdict)
{
	struct text findings = {}, versions = {}, config = {};

	vec_for_each(finding, &verdict->findings.list)
		text_addf(&findings, "%-8s %-11s%s\n", finding_status_name(finding->status),
			  finding->check, finding->message);
	add_versions(&versions, props);
	image_config(&props->image, &config);

	add_section(log, "Findings", &findings);
	add_section(log, "Versions", &versions);
	add_section(log, "Module", &props->module.info);
	add_section(log, "QEMU", &props->qemu_version);
	add_section(log, "QEMU's command", &qemu->command);
	add_section(log, "QEMU's messages", &qemu->messages.text);
	add_section(log, "Console", &qemu->ports[PORT_CONSOLE].text);
	add_section(log, "Kernel configuration", &config);
	text_free(&findings);
	text_free(&versions);
	text_free(&config);
}

char *log_write(const struct props *props, const struct qemu *qemu, const struct verdict *verdict)
{
	char *path = xasprintf("%s/fbtrace-rehearsal-XXXXXX" SUFFIX, temporary_directory());
	struct text log = {};
	int fd;

	compose(&log, props, qemu, verdict);
	/* A short write sets none. */
	errno = ENOSPC;
	fd = mkostemps(path, strlen(SUFFIX), O_CLOEXEC);
	if (fd < 0 || write(fd, log.data, log.length) != (ssize_t)log.length) {
		fail("cannot write a log in %s: %s; set TMPDIR", temporary_directory(),
		     strerror(errno));
		if (fd >= 0)
			unlink(path);
		free(path);
		path = NULL;
	}
	if (fd >= 0)
		close(fd);
	text_free(&log);
	return path;
}
