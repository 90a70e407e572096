// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lang/preprocess.h"
#include "lang/script_text.h"
#include "lang/words.h"

/* It comes by standard input, since cpp would stumble on a #! line. */
static int write_input(const char *path, const char *text)
{
	int fd = memfd_create("script", MFD_CLOEXEC);
	char *name = xstrdup(path);
	bool failed;

	for (char *c = name; (c = strpbrk(c, "\"\\\r\n"));)
		*c = '?';
	text += starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	text += starts_with(text, "#!") ? strcspn(text, "\r\n") : 0;
	failed = fd < 0 || dprintf(fd, "#line 1 \"%s\"\n%s\n", name, text) < 0 ||
		 lseek(fd, 0, SEEK_SET);
	free(name);
	if (failed && fd >= 0)
		close(fd);
	return failed ? -1 : fd;
}

/* Returns 0 or an error number. */
static int spawn(const struct preprocessor *preprocessor, const char *path, int input, int output,
		 pid_t *child)
{
	char *directory = xstrdup(path);
	/* Without -std, "linux" and "unix" would be macros. The rest keeps GCC's extensions out. */
	char *const fixed[] = { "cpp",
				"-std=c11",
				"-D__SUNW_D=1",
				"-U__GNUC__",
				"-D__attribute__(x)=",
				"-D__extension__=",
				"-D__signed__=signed",
				"-D__builtin_va_list=struct { long words[3]; }",
				"-iquote",
				dirname(directory) };
	posix_spawn_file_actions_t actions;
	VEC(char *) words = {};
	int error;

	for (size_t i = 0; i < ARRAY_SIZE(fixed); i++)
		*vec_add(&words) = fixed[i];
	vec_for_each(option, &preprocessor->options)
		*vec_add(&words) = *option;
	*vec_add(&words) = NULL;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	error = posix_spawnp(child, fixed[0], &actions, NULL, words.items, environ);
	posix_spawn_file_actions_destroy(&actions);
	free(words.items);
	free(directory);
	return error;
}

int preprocess(const struct preprocessor *preprocessor, const char *path, struct text *text,
	       size_t limit)
{
	int input = write_input(path, text_string(text)), ends[2], error, status = 0;
	ssize_t got = 1;
	pid_t child;

	if (input < 0 || pipe2(ends, O_CLOEXEC))
		return fail("cannot preprocess %s: %s", path, strerror(errno));
	error = spawn(preprocessor, path, input, ends[1], &child);
	close(input);
	close(ends[1]);
	text_grow(text, limit);
	for (text->length = 0; got > 0 && text->length<limit; text->length += got> 0 ? got : 0)
		got = read(ends[0], text->data + text->length, limit - text->length);
	close(ends[0]);
	if (error)
		return fail("cannot run cpp, the C preprocessor: %s", strerror(error));
	waitpid(child, &status, 0);
	return status && text->length < limit ? fail("the preprocessor failed on %s", path) : 0;
}
