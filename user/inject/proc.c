// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "inject/proc.h"

static int open_in(pid_t tid, const char *name, int flags)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", tid, name);
	return open(path, flags | O_CLOEXEC);
}

/* Leaves a string. */
static bool read_small(pid_t tid, const char *name, char *text, size_t size)
{
	int fd = open_in(tid, name, O_RDONLY);
	ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

	if (fd >= 0)
		close(fd);
	text[length > 0 ? length : 0] = '\0';
	return length > 0;
}

/* The first number after @key, or with @is_last the last on that line. */
static u32 number_after(const char *text, const char *key, bool is_last)
{
	const char *at = strstr(text, key);

	if (!at)
		return 0;
	at += strlen(key);
	if (is_last)
		at = memrchr(at, '\t', strcspn(at, "\n")) ?: at;
	return strtoul(at, NULL, 10);
}

bool proc_comm(pid_t tid, char comm[16])
{
	char name[64];

	if (!read_small(tid, "comm", name, sizeof(name)))
		return false;
	name[strlen(name) - 1] = '\0';
	memset(comm, 0, 16);
	memcpy(comm, name, strnlen(name, 15));
	return true;
}

bool proc_status(pid_t tid, struct proc_status *status)
{
	char text[16384];
	const char *state;

	if (!read_small(tid, "status", text, sizeof(text)) || !(state = strstr(text, "\nState:\t")))
		return false;
	*status = (struct proc_status){
		.state = state[strlen("\nState:\t")],
		.pid = number_after(text, "\nTgid:", false),
		.ppid = number_after(text, "\nPPid:", false),
		.tracer = number_after(text, "\nTracerPid:", false),
		.uid = number_after(text, "\nUid:", false),
		.gid = number_after(text, "\nGid:", false),
		.inner_pid = number_after(text, "\nNStgid:", true),
		.inner_tid = number_after(text, "\nNSpid:", true),
		.filters = number_after(text, "\nSeccomp_filters:", false) ?:
				   number_after(text, "\nSeccomp:", false),
		.is_strict = number_after(text, "\nSeccomp:", false) == SECCOMP_MODE_STRICT,
		.no_new_privs = number_after(text, "\nNoNewPrivs:", false),
	};
	status->inner_pid = status->inner_pid ?: status->pid;
	status->inner_tid = status->inner_tid ?: (u32)tid;
	return proc_comm(tid, status->comm);
}

u64 proc_cgroup(pid_t tid)
{
	char text[BUFSIZ], *line, *path;
	struct stat status = {};

	if (!read_small(tid, "cgroup", text, sizeof(text)) ||
	    !(line = strncmp(text, "0::", 3) ? strstr(text, "\n0::") : text))
		return 0;
	line = strstr(line, "::") + 2;
	path = xasprintf("/sys/fs/cgroup%.*s", (int)strcspn(line, "\n"), line);
	stat(path, &status);
	free(path);
	return status.st_ino;
}

struct pids proc_list(pid_t pid)
{
	char *path = pid ? xasprintf("/proc/%d/task", pid) : xstrdup("/proc");
	DIR *directory = opendir(path);
	const struct dirent *entry;
	struct pids pids = {};

	while (directory && (entry = readdir(directory))) {
		if (atoi(entry->d_name) > 0)
			*vec_add(&pids.list) = atoi(entry->d_name);
	}
	if (directory)
		closedir(directory);
	free(path);
	return pids;
}

pid_t live_thread(pid_t pid)
{
	struct pids tids = proc_list(pid);
	struct proc_status status;
	pid_t found = 0;

	vec_for_each(tid, &tids.list) {
		if (!found && proc_status(*tid, &status) && !strchr("ZX", status.state))
			found = *tid;
	}
	free(tids.list.items);
	return found;
}

int proc_memory(pid_t tid)
{
	return open_in(tid, "mem", O_RDWR);
}

bool memory_read(int memory, u64 addr, void *to, size_t size)
{
	return pread(memory, to, size, (off_t)addr) == (ssize_t)size;
}

bool memory_write(int memory, u64 addr, const void *from, size_t size)
{
	return pwrite(memory, from, size, (off_t)addr) == (ssize_t)size;
}
