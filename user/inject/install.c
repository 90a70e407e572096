// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "inject/install.h"
#include "inject/proc.h"

#define NR_FILES 2
#define PAGE_BYTES 4096
/* What a call's pointers lead to. It lies in the slack after the page that a fork wipes. */
struct notepad {
	char path[64];
	int ends[2];
	struct msghdr message;
	struct iovec data;
	char control[CMSG_SPACE(NR_FILES * sizeof(int))] __attribute__((aligned(8)));
};

struct installer {
	struct arena *arena;
	struct tracee *tracee;
	u64 notepad;
	long fds[NR_FILES];
};

#define IN_NOTEPAD(installer, member) ((installer)->notepad + offsetof(struct notepad, member))

static u64 private_size(const struct arena *arena)
{
	return (u64)arena->image->private_end - arena_process(arena);
}

static u64 shared_size(const struct arena *arena)
{
	return arena->image->shared_end - (u8 *)arena->shared;
}

static bool has_room_for_us(const struct arena *arena, pid_t tid)
{
	struct rlimit space = { RLIM_INFINITY }, data = { RLIM_INFINITY };

	prlimit(tid, RLIMIT_AS, NULL, &space);
	prlimit(tid, RLIMIT_DATA, NULL, &data);
	return space.rlim_cur / AGENT_SHARE_OF_LIMIT >
		       AGENT_IMAGE_SIZE + private_size(arena) + shared_size(arena) &&
	       data.rlim_cur / AGENT_SHARE_OF_LIMIT > private_size(arena);
}

/* In another pid namespace, that path is some other process's. */
static bool is_same_file(const struct installer *in, long fd, int own)
{
	char *path = xasprintf("/proc/%d/fd/%ld", in->tracee->tid, fd);
	struct stat a, b;
	bool same = !stat(path, &a) && !fstat(own, &b) && a.st_dev == b.st_dev &&
		    a.st_ino == b.st_ino;

	free(path);
	return same;
}

static void close_files(struct installer *in)
{
	for (int i = 0; i < NR_FILES; i++) {
		if (in->fds[i] >= 0)
			TRACEE_CALL(in->tracee, SYS_close, in->fds[i]);
		in->fds[i] = -1;
	}
}

static bool open_by_path(struct installer *in, const int *own)
{
	struct proc_status status;
	struct notepad notepad = {};

	if (!proc_status(in->tracee->tid, &status) || status.inner_pid != status.pid ||
	    status.uid != getuid())
		return false;
	for (int i = 0; i < NR_FILES; i++) {
		snprintf(notepad.path, sizeof(notepad.path), "/proc/%d/fd/%d", getpid(), own[i]);
		memory_write(in->tracee->memory, in->notepad, &notepad, sizeof(notepad));
		in->fds[i] = TRACEE_CALL(in->tracee, SYS_openat, AT_FDCWD, IN_NOTEPAD(in, path),
					 O_RDWR | O_CLOEXEC);
		if (in->fds[i] < 0 || !is_same_file(in, in->fds[i], own[i])) {
			close_files(in);
			return false;
		}
	}
	return true;
}

static bool send_files(pid_t tid, int their_end, const int *own)
{
	struct notepad local = { .data = { "", 1 } };
	struct proc_status status = {};
	int process = proc_status(tid, &status) ? (int)syscall(SYS_pidfd_open, status.pid, 0) : -1;
	int end = (int)syscall(SYS_pidfd_getfd, process, their_end, 0);
	struct cmsghdr *header = (struct cmsghdr *)local.control;
	bool is_sent;

	local.message = (struct msghdr){ .msg_iov = &local.data,
					 .msg_iovlen = 1,
					 .msg_control = header,
					 .msg_controllen = sizeof(local.control) };
	*header = (struct cmsghdr){ CMSG_LEN(NR_FILES * sizeof(int)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), own, NR_FILES * sizeof(int));
	is_sent = sendmsg(end, &local.message, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
	close(end);
	close(process);
	return is_sent;
}

/* For one that cannot see our descriptors: another user's, or a container's. */
static bool pass_by_socket(struct installer *in, const int *own)
{
	struct notepad notepad = {
		.message = { .msg_iov = (void *)IN_NOTEPAD(in, data),
			     .msg_iovlen = 1,
			     .msg_control = (void *)IN_NOTEPAD(in, control),
			     .msg_controllen = sizeof(notepad.control) },
		.data = { (void *)IN_NOTEPAD(in, path), 1 },
	};
	struct cmsghdr *header = (struct cmsghdr *)notepad.control;
	int memory = in->tracee->memory, ends[2], fds[NR_FILES];
	bool has_come;

	if (!memory_write(memory, in->notepad, &notepad, sizeof(notepad)) ||
	    TRACEE_CALL(in->tracee, SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0,
			IN_NOTEPAD(in, ends)) ||
	    !memory_read(memory, IN_NOTEPAD(in, ends), ends, sizeof(ends)))
		return false;
	has_come = send_files(in->tracee->tid, ends[0], own) &&
		   TRACEE_CALL(in->tracee, SYS_recvmsg, ends[1], IN_NOTEPAD(in, message),
			       MSG_DONTWAIT | MSG_CMSG_CLOEXEC) == 1 &&
		   memory_read(memory, in->notepad, &notepad, sizeof(notepad));
	memcpy(fds, CMSG_DATA(header), sizeof(fds));
	for (int i = 0; has_come && i < NR_FILES; i++)
		in->fds[i] = header->cmsg_len >= CMSG_LEN((i + 1) * sizeof(int)) ? fds[i] : -1;
	TRACEE_CALL(in->tracee, SYS_close, ends[0]);
	TRACEE_CALL(in->tracee, SYS_close, ends[1]);
	return in->fds[NR_FILES - 1] >= 0;
}

static bool map(struct tracee *tracee, u64 addr, u64 size, int protection, long fd)
{
	int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;

	if (TRACEE_CALL(tracee, SYS_mmap, addr, size, protection, flags | MAP_FIXED_NOREPLACE,
			fd) != (long)addr)
		return false;
	/* A core file has no use for gigabytes of zeroes, nor a thread for a huge page. */
	TRACEE_CALL(tracee, SYS_madvise, addr, size, MADV_DONTDUMP);
	if (fd < 0)
		TRACEE_CALL(tracee, SYS_madvise, addr, size, MADV_NOHUGEPAGE);
	return true;
}

static const char *map_files(struct installer *in)
{
	const struct arena *arena = in->arena;
	const int own[NR_FILES] = { arena->image_fd, arena->shared_fd };

	if (!open_by_path(in, own) && !pass_by_socket(in, own))
		return "the agent's memory cannot be passed to it";
	if (!map(in->tracee, arena_base(arena), AGENT_IMAGE_SIZE, PROT_READ | PROT_EXEC,
		 in->fds[0]))
		return "it may not map the agent's code";
	if (map(in->tracee, (u64)arena->shared, shared_size(arena), PROT_READ | PROT_WRITE,
		in->fds[1]))
		return NULL;
	TRACEE_CALL(in->tracee, SYS_munmap, arena_base(arena), AGENT_IMAGE_SIZE);
	return "it has no room for the agent's memory";
}

static bool is_filtered(pid_t tid)
{
	struct proc_status own, other;

	return !proc_status(getpid(), &own) || !proc_status(tid, &other) ||
	       other.filters > own.filters;
}

void install_silence(struct arena *arena, int memory)
{
	memory_write(memory, arena_process(arena) + offsetof(struct agent_process, is_filtered),
		     &(u32){ true }, sizeof(u32));
	WRITE_ONCE(arena->shared->has_spinners, true);
}

const char *install_agent(struct arena *arena, struct tracee *tracee)
{
	struct installer in = {
		arena, tracee, (u64)arena->image->is_same_process + PAGE_BYTES, { -1, -1 }
	};
	const struct {
		u64 entry;
		u32 is_filtered;
		struct fbt_pool pool;
	} start = { tracee->regs.rip, false, arena->cell_pool };
	u64 wiped = (u64)arena->image->is_same_process;
	const char *why;

	_Static_assert(sizeof(start) == offsetof(struct agent_process, nr_areas),
		       "it is the start of that");
	if (!has_room_for_us(arena, tracee->tid))
		return "its address space is limited, and the agent would take too much of it";
	if (!map(tracee, arena_process(arena), private_size(arena), PROT_READ | PROT_WRITE, -1))
		return "it has no room for the agent's memory";
	why = TRACEE_CALL(tracee, SYS_madvise, wiped, PAGE_BYTES, MADV_WIPEONFORK) ||
			      !memory_write(tracee->memory, wiped, &(u8){ true }, 1) ||
			      !memory_write(tracee->memory, arena_process(arena), &start,
					    sizeof(start)) ?
		      "its memory cannot be set up" :
		      map_files(&in);
	close_files(&in);
	if (why)
		TRACEE_CALL(tracee, SYS_munmap, arena_process(arena), private_size(arena));
	return why;
}

int install_thread(struct arena *arena, struct tracee *tracee, u32 flags,
		   struct agent_span signal_stack)
{
	struct proc_status status;
	int index = proc_status(tracee->tid, &status) ?
			    agent_claim(arena->shared->free_slots, AGENT_SLOTS) :
			    -1;
	struct agent_slot *slot;

	tracee->regs.gs_base = index < 0 ? arena_base(arena) + arena->image->nobody :
					   arena_thread(arena, index);
	if (index < 0)
		return -1;
	if (is_filtered(tracee->tid))
		install_silence(arena, tracee->memory);
	memory_write(tracee->memory, tracee->regs.gs_base + SEAT_COUNTS,
		     &(u64){ (u64)agent_counts_of(arena->image, index) }, sizeof(u64));
	slot = &arena->shared->slots[index];
	memcpy(slot->comm, status.comm, sizeof(slot->comm));
	slot->flags = flags | AGENT_ANNOUNCED |
		      (status.inner_tid != (u32)tracee->tid ? AGENT_FOREIGN : 0);
	slot->pid = status.inner_pid;
	slot->tid = status.inner_tid;
	slot->outer_pid = status.pid;
	slot->outer_tid = tracee->tid;
	slot->parent = index;
	slot->ppid = status.ppid;
	slot->uid = status.uid;
	slot->gid = status.gid;
	slot->cgroup = proc_cgroup(tracee->tid);
	slot->signal_stack = signal_stack;
	slot->born = __rdtsc();
	agent_publish_slot(arena->shared, slot);
	return index;
}
