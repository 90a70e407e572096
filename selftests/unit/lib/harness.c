// SPDX-License-Identifier: GPL-2.0
/* usage: unit [FILE | FILE.TEST]...   Both may be globs. */
#include <fcntl.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/harness.h"

#define TIMEOUT_SECONDS 180 /* the guests may leave it little of a core */

struct test {
	char *file;
	char *name;
	void (*run)(void);
};

/* Shared with the test's process, so that it outlives a crash. */
static struct verdict {
	bool finished;
	char why[512];
	char trying[128];
} * verdict;

static VEC(struct test) tests;

void add_test(const char *file, const char *name, void (*run)(void))
{
	char *stem = xstrndup(basename(file), strcspn(basename(file), "."));

	*vec_add(&tests) = (struct test){ stem, xasprintf("%s.%s", stem, name), run };
}

void failed(const char *file, int line, const char *format, ...)
{
	int length = snprintf(verdict->why, sizeof(verdict->why), "%s:%d: ", basename(file), line);
	va_list args;

	va_start(args, format);
	vsnprintf(verdict->why + length, sizeof(verdict->why) - length, format, args);
	va_end(args);
	_exit(EXIT_FAILURE);
}

void trying(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(verdict->trying, sizeof(verdict->trying), format, args);
	va_end(args);
}

void check_equal(const char *file, int line, const char *what, u64 actual, u64 expected)
{
	if (actual != expected)
		failed(file, line, "%s is %lld, not %lld", what, (s64)actual, (s64)expected);
}

void check_text(const char *file, int line, const char *actual, const char *expected)
{
	size_t start = 0;

	if (!strcmp(actual, expected))
		return;
	fprintf(stderr, "--- expected\n%s\n--- actual\n%s\n", expected, actual);
	for (size_t i = 0; actual[i] == expected[i]; i++) {
		if (actual[i] == '\n')
			start = i + 1;
	}
	failed(file, line, "got '%.*s', not '%.*s'", (int)strcspn(actual + start, "\n"),
	       actual + start, (int)strcspn(expected + start, "\n"), expected + start);
}

void check_contains(const char *file, int line, const char *actual, const char *part)
{
	if (!strstr(actual, part))
		failed(file, line, "'%s' is not in '%s'", part, actual);
}

static const char *take(int fd, struct text *text)
{
	char block[4096];
	ssize_t size;

	text->length = 0;
	while ((size = pread(fd, block, sizeof(block), text->length)) > 0)
		text_add_bytes(text, block, size);
	CHECK(!ftruncate(fd, 0));
	return text_string(text);
}

const char *take_stdout(void)
{
	static struct text text;

	fflush(stdout);
	return take(STDOUT_FILENO, &text);
}

const char *take_stderr(void)
{
	static struct text text;

	return take(STDERR_FILENO, &text);
}

u64 random_word(void)
{
	static u64 state = 0x2545f4914f6cdd1d;

	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state;
}

static int open_capture(void)
{
	int fd = memfd_create("capture", 0);

	if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND)) {
		puts("FAIL unit/harness: cannot make a file for a test's output");
		exit(EXIT_FAILURE);
	}
	return fd;
}

/* Returns the wait status, or -1. */
static int run_apart(const struct test *test, int errors)
{
	pid_t child = fork();
	int status;

	if (child)
		return child > 0 && waitpid(child, &status, 0) == child ? status : -1;
	dup2(open_capture(), STDOUT_FILENO);
	dup2(errors, STDERR_FILENO);
	alarm(TIMEOUT_SECONDS);
	test->run();
	verdict->finished = true;
	exit(EXIT_SUCCESS); /* which looks for leaks */
}

static void add_reason(struct text *why, int status, const char *errors)
{
	const char *report = strstr(errors, "runtime error: ") ?: strstr(errors, "SUMMARY: ");

	if (*verdict->why)
		text_add(why, verdict->why);
	else if (report)
		text_add_bytes(why, report, strcspn(report, "\n"));
	else if (status < 0)
		text_add(why, "cannot start a process");
	else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		text_addf(why, "timed out after %d seconds", TIMEOUT_SECONDS);
	else if (WIFSIGNALED(status))
		text_add(why, strsignal(WTERMSIG(status)));
	else
		text_addf(why, "exited with status %d", WEXITSTATUS(status));
	if (*verdict->trying)
		text_addf(why, " (%s)", verdict->trying);
}

static bool run_test(const struct test *test)
{
	struct text line = {}, errors = {}, why = {};
	int fd = open_capture(), status;
	bool passed;

	*verdict = (struct verdict){};
	status = run_apart(test, fd);
	passed = !status && verdict->finished;
	text_addf(&line, "%s unit/%s", passed ? "PASS" : "FAIL", test->name);
	if (!passed) {
		add_reason(&why, status, take(fd, &errors));
		text_flush(&errors, stderr);
		text_add(&line, ": ");
		text_add_printable(&line, why.data, why.length);
	}
	puts(text_string(&line));
	fflush(stdout);

	close(fd);
	text_free(&line);
	text_free(&errors);
	text_free(&why);
	return passed;
}

static bool is_wanted(const struct test *test, char **patterns)
{
	for (char **pattern = patterns; *pattern; pattern++) {
		if (!fnmatch(*pattern, test->file, 0) || !fnmatch(*pattern, test->name, 0))
			return true;
	}
	return !*patterns;
}

int main(int argc, char **argv)
{
	size_t ran = 0, passed = 0;

	verdict = mmap(NULL, sizeof(*verdict), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	vec_for_each(test, &tests) {
		if (verdict != MAP_FAILED && is_wanted(test, argv + 1)) {
			ran++;
			passed += run_test(test);
		}
	}
	if (!ran)
		puts("FAIL unit/harness: no test ran");
	return ran && passed == ran ? EXIT_SUCCESS : EXIT_FAILURE;
}
