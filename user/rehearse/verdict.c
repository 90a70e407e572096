// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>

#include "rehearse/protocol.h"
#include "rehearse/verdict.h"

#define SEE_CONSOLE "see the console in the log"

/* Most of these end in a panic, but a stall does not, and a panic does not say why. */
static const char *const troubles[] = {
	"WARNING: ",	 "BUG: ",	   "kernel BUG at",
	"Oops",		 "UBSAN: ",	   "general protection fault",
	"Kernel panic",	 "detected stall", "blocked for more than",
	"Missing ENDBR",
};

const char *finding_status_name(enum finding_status status)
{
	static const char *const names[] = {
		[FINDING_OK] = "ok",
		[FINDING_UNKNOWN] = "unknown",
		[FINDING_WARNING] = "warning",
		[FINDING_FAILURE] = "failure",
	};

	return names[status];
}

void verdict_add(struct verdict *verdict, const char *check, enum finding_status status,
		 const char *remedy, const char *format, ...)
{
	char message[1024], *both;
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	/* A finding owns only its message, so the check's name lies behind that. */
	both = xasprintf("%s%c%s", message, 0, check);
	*vec_add(&verdict->findings.list) =
		(struct finding){ both + strlen(message) + 1, status, both, remedy };
	verdict->failed |= status == FINDING_FAILURE;
}

static bool take_line(struct verdict *verdict, const char *line)
{
	char word[16], check[16];
	int message = 0;

	if (verdict->ended)
		return false;
	verdict->ended = !strcmp(line, REPORT_END);
	if (sscanf(line, "%15s %15s %n", word, check, &message) != 2 || !line[message])
		return verdict->ended;
	if (!strcmp(word, "step")) {
		snprintf(verdict->step, sizeof(verdict->step), "%s", line + message);
		return true;
	}
	for (enum finding_status status = 0; status <= FINDING_FAILURE; status++) {
		if (!strcmp(word, finding_status_name(status))) {
			verdict_add(verdict, check, status, status ? SEE_CONSOLE : NULL, "%s",
				    line + message);
			return true;
		}
	}
	return false;
}

bool verdict_read(struct verdict *verdict, const struct text *report)
{
	size_t before = verdict->taken;

	while (verdict->taken < report->length) {
		const char *start = report->data + verdict->taken;
		const char *end = memchr(start, '\n', report->length - verdict->taken);
		char *line;

		if (!end)
			break;
		line = xstrndup(start, end - start);
		if (!take_line(verdict, line))
			verdict_add(verdict, "guest", FINDING_FAILURE, SEE_CONSOLE,
				    "its report is garbled: '%s'", line);
		free(line);
		verdict->taken += end + 1 - start;
	}
	return verdict->taken != before;
}

/* Returns the first line of trouble, less its time, to be freed; or NULL. */
static char *find_trouble(const char *line, const char *end)
{
	for (const char *next; line < end; line = next + 1) {
		next = memchr(line, '\n', end - line) ?: end;
		for (size_t i = 0; i < ARRAY_SIZE(troubles); i++) {
			const char *stamp;

			if (!memmem(line, next - line, troubles[i], strlen(troubles[i])))
				continue;
			stamp = *line == '[' ? memmem(line, next - line, "] ", 2) : NULL;
			line = stamp ? stamp + 2 : line;
			return xstrndup(line, next - line - (next[-1] == '\r'));
		}
	}
	return NULL;
}

const char *verdict_step(const struct verdict *verdict)
{
	return *verdict->step ? verdict->step : "booting";
}

void verdict_close(struct verdict *verdict, const struct text *console, const char *fate)
{
	const char *start = console->data ?: "", *end = start + console->length;
	const char *mark = memmem(start, console->length, CONSOLE_MARK, strlen(CONSOLE_MARK));
	/* A boot warns of the emulated CPU's flaws, which is none of the module's doing. */
	char *trouble = mark ? find_trouble(mark, end) : NULL;
	const char *panic = memmem(start, console->length, "Kernel panic", strlen("Kernel panic"));

	if (!mark && panic)
		trouble = find_trouble(panic, end);
	if (trouble)
		verdict_add(verdict, "kernel", FINDING_FAILURE, SEE_CONSOLE, "%s", trouble);
	if (!verdict->ended)
		verdict_add(verdict, "guest", FINDING_FAILURE, SEE_CONSOLE, "%s while %s", fate,
			    verdict_step(verdict));
	free(trouble);
}
