// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "inject/proc.h"
#include "process/maps.h"
#include "program/early.h"

/* As the kernel has them. */
#define MAX_SCRIPTS 4
#define SCRIPT_HEAD_SIZE 256

struct paths {
	VEC(char *) list;
};

/* Returns NULL if it is no script. */
static char *script_interpreter(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char head[SCRIPT_HEAD_SIZE + 1] = {}, *name = head + strlen("#!");
	bool is_script = fd >= 0 && read(fd, head, SCRIPT_HEAD_SIZE) > 0 && !strncmp(head, "#!", 2);

	close(fd);
	name += strspn(name, " \t");
	return is_script ? xstrndup(name, strcspn(name, " \t\n")) : NULL;
}

static bool find_loader(const char *path, char loader[PATH_MAX])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool found = false;
	GElf_Phdr segment;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	for (int i = 0;
	     !found && gelf_getclass(elf) == ELFCLASS64 && gelf_getphdr(elf, i, &segment); i++)
		found = segment.p_type == PT_INTERP &&
			pread(fd, loader, PATH_MAX - 1, (off_t)segment.p_offset) > 0;
	loader[PATH_MAX - 1] = '\0';
	elf_end(elf);
	close(fd);
	return found;
}

/* Takes "libc.so.6 => /lib/libc.so.6 (0x7f...)", or the same with no arrow. */
static void add_listed(struct paths *paths, char *line)
{
	char *arrow = strstr(line, " => "), *end = strrchr(line, '('), *path;

	if (!end || end == line)
		return;
	end[-1] = '\0';
	line = arrow ? arrow + strlen(" => ") : line + strspn(line, " \t");
	path = strchr(line, '/') ? realpath(line, NULL) : NULL;
	vec_for_each(known, &paths->list) {
		if (path && !strcmp(*known, path)) {
			free(path);
			return;
		}
	}
	if (path)
		*vec_add(&paths->list) = path;
}

/* The loaders of glibc and of musl both do this. */
static void ask_loader(struct paths *paths, char *loader)
{
	char *arguments[] = { loader, "--list", paths->list.items[0], NULL }, *line = NULL;
	posix_spawn_file_actions_t actions;
	size_t size = 0;
	FILE *listing;
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	if (posix_spawn(&child, loader, &actions, NULL, arguments, environ))
		child = 0;
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	listing = fdopen(ends[0], "r");
	while (listing && getline(&line, &size, listing) > 0)
		add_listed(paths, line);
	free(line);
	if (listing)
		fclose(listing);
	if (child)
		waitpid(child, NULL, 0);
}

/* The executable, which for a script is its interpreter; and then its libraries. */
static struct paths libraries_of(const char *program, bool *is_script)
{
	char *path = xstrdup(program), *next, loader[PATH_MAX] = {};
	struct paths paths = {};

	for (int i = 0; i < MAX_SCRIPTS && (next = script_interpreter(path)); i++) {
		free(path);
		path = next;
		*is_script = true;
	}
	*vec_add(&paths.list) = realpath(path, NULL) ?: xstrdup(path);
	if (find_loader(path, loader) && !strncmp(basename(loader), "ld", strlen("ld")))
		ask_loader(&paths, loader);
	free(path);
	return paths;
}

int early_add_command(struct patchings *patchings, const char *program)
{
	struct paths paths = libraries_of(program, &patchings->may_meet_more);
	int result = 0;

	vec_for_each(path, &paths.list) {
		int fd = result ? -1 : open(*path, O_RDONLY | O_CLOEXEC);

		if (fd >= 0)
			result = patchings_add_early(patchings, fd, *path, "",
						     path == paths.list.items);
		else if (path == paths.list.items)
			result = fail("cannot read %s: %s", *path, strerror(errno));
	}
	vec_free_all(&paths.list);
	return result;
}

static int add_region(struct patchings *patchings, pid_t tid, const struct region *region,
		      bool is_executable)
{
	int fd = open_mapped_file(tid, &region->code), result;
	char root[32], *path;

	if (fd < 0)
		return is_executable ?
			       fail("cannot open %s: %s", region->code.path, strerror(errno)) :
			       0;
	snprintf(root, sizeof(root), "/proc/%d/root", tid);
	path = region_path(region);
	result = patchings_add_early(patchings, fd, path, root, is_executable);
	free(path);
	return result;
}

int early_add_process(struct patchings *patchings, pid_t pid)
{
	pid_t tid = live_thread(pid);
	struct maps maps = maps_read(tid);
	const struct region *last = NULL;
	u64 executable = 0;
	int result = 0;

	vec_for_each(region, &maps.list) {
		if (!executable && region_is_executable(region, tid)) {
			executable = region->code.inode;
			result = add_region(patchings, tid, region, true);
		}
	}
	if (!executable)
		result = fail(
			"process %d is not there, is the kernel's own, or may not be looked at",
			pid);
	vec_for_each(region, &maps.list) {
		if (result || !region_may_be_library(region) || region->code.inode == executable ||
		    (last && last->code.inode == region->code.inode))
			continue;
		result = add_region(patchings, tid, last = region, false);
	}
	maps_free(&maps);
	return result;
}
