// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "process/readers.h"

/* A process's standard output. */
struct output {
	struct stat status;
	char link[PATH_MAX];
};

struct readers {
	u32 *pids;
	size_t count;
	size_t capacity;
};

static bool read_link(int directory, const char *name, char link[PATH_MAX])
{
	ssize_t length = readlinkat(directory, name, link, PATH_MAX - 1);

	if (length < 0)
		return false;
	link[length] = '\0';
	return true;
}

/* Returns a number from fdinfo, or -1. A leading zero makes it octal, as flags are. */
static long fdinfo_field(u32 pid, const char *fd, const char *field)
{
	char path[64], info[1024];
	const char *found;
	ssize_t length;
	int file;

	snprintf(path, sizeof(path), "/proc/%u/fdinfo/%.10s", pid, fd);
	file = open(path, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return -1;
	length = read(file, info, sizeof(info) - 1);
	close(file);
	if (length < 0)
		return -1;
	info[length] = '\0';
	found = strstr(info, field);
	return found ? strtol(found + strlen(field), NULL, 0) : -1;
}

static bool is_read_end(const struct output *output, u32 pid, int fds, const char *fd)
{
	struct stat status;
	long flags;

	if (fstatat(fds, fd, &status, 0) || status.st_dev != output->status.st_dev ||
	    status.st_ino != output->status.st_ino)
		return false;
	flags = fdinfo_field(pid, fd, "flags:");
	return flags >= 0 && !(flags & O_PATH) && (flags & O_ACCMODE) != O_WRONLY;
}

static bool is_master(const struct output *output, u32 pid, int fds, const char *fd,
		      const char *link)
{
	struct stat status;
	char path[64];

	if (fdinfo_field(pid, fd, "tty-index:") != minor(output->status.st_rdev))
		return false;

	/*
	 * Each container numbers its terminals from 0. A master either is in the
	 * slave's devpts, or was opened as /dev/ptmx, next to that devpts.
	 */
	if (!fstatat(fds, fd, &status, 0) && status.st_dev == output->status.st_dev)
		return true;
	snprintf(path, sizeof(path), "/proc/%u/root/dev/pts", pid);
	return !strstr(link, "pts/ptmx") &&
	       (stat(path, &status) || status.st_dev == output->status.st_dev);
}

static bool reads(u32 pid, const struct output *output)
{
	char path[32], link[PATH_MAX];
	struct dirent *entry;
	bool found = false;
	DIR *fds;

	snprintf(path, sizeof(path), "/proc/%u/fd", pid);
	fds = opendir(path);
	if (!fds)
		return false;
	while (!found && (entry = readdir(fds))) {
		const char *fd = entry->d_name;

		/* The name first, as stat() of a file on a dead server would hang. */
		if (fd[0] == '.' || !read_link(dirfd(fds), fd, link))
			continue;
		if (S_ISFIFO(output->status.st_mode))
			found = !strcmp(basename(link), basename(output->link)) &&
				is_read_end(output, pid, dirfd(fds), fd);
		else
			found = !strcmp(basename(link), "ptmx") &&
				is_master(output, pid, dirfd(fds), fd, link);
	}
	closedir(fds);
	return found;
}

static bool is_pipe_or_slave(const struct stat *status)
{
	return S_ISFIFO(status->st_mode) ||
	       (S_ISCHR(status->st_mode) && major(status->st_rdev) == UNIX98_PTY_SLAVE_MAJOR);
}

static bool is_known(const struct readers *readers, u32 pid)
{
	for (size_t i = 0; i < readers->count; i++)
		if (readers->pids[i] == pid)
			return true;
	return false;
}

static void add_readers_of(struct readers *readers, u32 writer)
{
	u32 self = getpid();
	struct output output;
	struct dirent *entry;
	char path[32];
	DIR *proc;

	snprintf(path, sizeof(path), "/proc/%u/fd/1", writer);
	if (stat(path, &output.status) || !is_pipe_or_slave(&output.status) ||
	    !read_link(AT_FDCWD, path, output.link))
		return;
	proc = opendir("/proc");
	if (!proc)
		return;
	while (readers->count < readers->capacity && (entry = readdir(proc))) {
		u32 pid = atoi(entry->d_name);

		if (pid && pid != self && !is_known(readers, pid) && reads(pid, &output))
			readers->pids[readers->count++] = pid;
	}
	closedir(proc);
}

size_t find_output_readers(u32 *pids, size_t capacity)
{
	struct readers readers = { .pids = pids, .capacity = capacity };

	add_readers_of(&readers, getpid());
	/* The list is its own queue. */
	for (size_t i = 0; i < readers.count; i++)
		add_readers_of(&readers, pids[i]);
	return readers.count;
}
