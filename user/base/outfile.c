// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/outfile.h"

#define MAX_LINKS 40
#define COPY_SIZE 65536

static bool is_same_file(const struct stat *status, int fd)
{
	struct stat other;

	return !fstat(fd, &other) && status->st_dev == other.st_dev &&
	       status->st_ino == other.st_ino;
}

/* Such a link, as /dev/stdout leads to, stands for an open file and not for a name. */
static bool is_in_proc(const char *link)
{
	int fd = open(link, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct statfs system;
	bool found = fd >= 0 && !fstatfs(fd, &system) && system.f_type == PROC_SUPER_MAGIC;

	if (fd >= 0)
		close(fd);
	return found;
}

/* Returns NULL unless the path leads to an ordinary file, or to nothing yet. */
static char *find_target(const char *path)
{
	char *target, link[PATH_MAX];
	struct stat status;
	ssize_t length;

	/* This also leaves it to the kernel to forbid a link, as in a sticky directory. */
	if (!strcmp(path, "-") ||
	    (stat(path, &status) ? errno != ENOENT : !S_ISREG(status.st_mode)))
		return NULL;
	target = xstrdup(path);
	for (int i = 0; (length = readlink(target, link, sizeof(link))) > 0; i++) {
		int directory = *link == '/' ? 0 : (int)(basename(target) - target);
		char *next = i < MAX_LINKS && !is_in_proc(target) ?
				     xasprintf("%.*s%.*s", directory, target, (int)length, link) :
				     NULL;

		free(target);
		target = next;
		if (!target)
			break;
	}
	return target;
}

bool outfile_is_ordinary(const char *path)
{
	char *target = find_target(path);
	bool found = target;

	free(target);
	return found;
}

static bool is_null_device(const struct stat *status)
{
	struct stat null;

	return S_ISCHR(status->st_mode) && !stat("/dev/null", &null) &&
	       null.st_rdev == status->st_rdev;
}

bool outfile_is_stdout(const char *path)
{
	struct stat status;

	return !strcmp(path, "-") ||
	       (!outfile_is_ordinary(path) && !stat(path, &status) && !is_null_device(&status) &&
		is_same_file(&status, STDOUT_FILENO));
}

bool outfile_awaits_reader(struct outfile *file, const char *path)
{
	struct stat status;

	if (outfile_is_stdout(path) || stat(path, &status) || !S_ISFIFO(status.st_mode))
		return false;
	*file = (struct outfile){ open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC), path };
	if (file->fd < 0)
		return errno == ENXIO;
	fcntl(file->fd, F_SETFL, 0);
	return false;
}

/* Returns a descriptor that holds the lock, or else a negative errno. */
static int lock_file(const char *path, int kind)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0)
		return -errno;
	if (!flock(fd, kind | LOCK_NB) || errno != EWOULDBLOCK)
		return fd;
	close(fd);
	return -EWOULDBLOCK;
}

static int explain_busy(const char *path)
{
	return fail("another fbtrace is still writing %s; choose another name with -o", path);
}

static int check_not_busy(const char *path)
{
	int lock = lock_file(path, LOCK_SH);

	if (lock >= 0)
		close(lock);
	return lock == -EWOULDBLOCK ? explain_busy(path) : 0;
}

static int check_displacing(const char *target)
{
	char *old = xasprintf("%s.old", target);
	struct stat status;
	int result = check_not_busy(target);

	if (!result && !access(target, F_OK) && !lstat(old, &status))
		result = S_ISDIR(status.st_mode) ?
				 fail("cannot keep %s as %s: %s", target, old, strerror(EISDIR)) :
				 check_not_busy(old);
	free(old);
	return result;
}

/* Comes before the open, which would empty a log. */
static int check_not_stderr(const char *path)
{
	struct stat status;

	if ((strcmp(path, "-") ? stat(path, &status) : fstat(STDOUT_FILENO, &status)) ||
	    S_ISCHR(status.st_mode) || !is_same_file(&status, STDERR_FILENO))
		return 0;
	return fail("%s is standard error too, and messages would corrupt the trace",
		    strcmp(path, "-") ? path : "standard output");
}

static int check_stream(struct outfile *file)
{
	char again[32];
	struct stat status;

	if (isatty(file->fd))
		return fail("%s is a terminal, and a trace is binary; redirect it", file->name);
	if ((fcntl(file->fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return fail("%s is not open for writing", file->name);
	if (fstat(file->fd, &status) || !S_ISREG(status.st_mode))
		return 0;
	/* Opened afresh, so that a shell which shares the descriptor does not keep the lock. */
	snprintf(again, sizeof(again), "/proc/self/fd/%d", file->fd);
	file->lock = open(again, O_RDONLY | O_CLOEXEC);
	flock(file->lock, LOCK_EX | LOCK_NB);
	return 0;
}

int outfile_open(struct outfile *file, const char *path)
{
	*file = (struct outfile){ .fd = -1, .name = path, .target = find_target(path) };
	if (file->target ? check_displacing(file->target) : check_not_stderr(path))
		return -1;
	if (file->target) {
		file->temporary = xasprintf("%s.XXXXXX", file->target);
		file->fd = mkostemp(file->temporary, O_CLOEXEC);
	} else if (outfile_is_stdout(path)) {
		file->name = "standard output";
		file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else {
		file->fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
	}
	if (file->fd < 0)
		return fail("cannot create %s: %s", file->name, strerror(errno));
	if (!file->target)
		return check_stream(file);
	flock(file->fd, LOCK_EX | LOCK_NB);
	return 0;
}

int outfile_check(const char *path)
{
	struct outfile file;
	int result;

	if (!outfile_is_ordinary(path) && !outfile_is_stdout(path))
		return check_not_stderr(path);
	result = outfile_open(&file, path);
	return outfile_close(&file) | result;
}

int outfile_claim(struct outfile *file, const char *path)
{
	/* Some file systems have only the one, and some only the other. */
	if (renameat2(AT_FDCWD, file->temporary, AT_FDCWD, path, RENAME_NOREPLACE)) {
		if (errno != EINVAL || link(file->temporary, path))
			return errno;
		unlink(file->temporary);
	}
	free(file->temporary);
	file->temporary = NULL;
	return 0;
}

static void put_back(struct outfile *file)
{
	char *old = xasprintf("%s.old", file->target);

	if (file->displaced_one)
		rename(old, file->target);
	else if (!file->temporary)
		unlink(file->target);
	if (file->oldest)
		rename(file->oldest, old);
	free(old);
}

static int displace(struct outfile *file, int lock)
{
	char *old = xasprintf("%s.old", file->target);
	struct stat status;
	int result = 0;

	file->oldest = xasprintf("%s.old", file->temporary);
	/* Somebody may have published theirs between our open and our lock. */
	if (lock == -EWOULDBLOCK ||
	    (lock >= 0 && !stat(file->target, &status) && !is_same_file(&status, lock)))
		result = explain_busy(file->target);
	else if (!lstat(old, &status) && S_ISDIR(status.st_mode))
		result = check_displacing(file->target);
	if (result || rename(old, file->oldest)) {
		free(file->oldest);
		file->oldest = NULL;
	}
	if (!result && rename(file->target, old))
		result = fail("cannot keep %s as %s: %s", file->target, old, strerror(errno));
	file->displaced_one = !result;
	free(old);
	return result;
}

int outfile_propose(struct outfile *file)
{
	int lock, error;

	if (!file->temporary)
		return 0;
	file->is_provisional = true;
	lock = lock_file(file->target, LOCK_EX);
	error = lock == -ENOENT ? 0 : displace(file, lock);
	if (lock >= 0)
		close(lock);
	error = error ?: outfile_claim(file, file->target);
	if (error == EEXIST) {
		file->displaced_one = false;
		outfile_confirm(file);
		return explain_busy(file->target);
	}
	return error > 0 ? fail("cannot create %s: %s", file->name, strerror(error)) : error;
}

void outfile_confirm(struct outfile *file)
{
	if (file->oldest)
		unlink(file->oldest);
	file->is_provisional = false;
}

int outfile_publish(struct outfile *file)
{
	if (outfile_propose(file))
		return -1;
	outfile_confirm(file);
	return 0;
}

int outfile_close(struct outfile *file)
{
	int result = 0;

	if (file->is_provisional)
		put_back(file);
	if (file->fd >= 0 && file->temporary)
		unlink(file->temporary);
	/* A network file system may report a full disk only now. */
	if (file->fd >= 0 && close(file->fd))
		result = fail("cannot write %s: %s", file->name, strerror(errno));
	if (file->lock > 0)
		close(file->lock);
	free(file->target);
	free(file->temporary);
	free(file->oldest);
	*file = (struct outfile){ .fd = -1, .name = file->name };
	return result;
}

int copy_file(int from, int to)
{
	char block[COPY_SIZE];
	ssize_t size;

	for (off_t at = 0; (size = pread(from, block, sizeof(block), at)) > 0; at += size) {
		size = write(to, block, size);
		if (size <= 0)
			return size ? errno : ENOSPC;
	}
	return size ? errno : 0;
}
