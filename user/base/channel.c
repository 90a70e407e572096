// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/channel.h"
#include "base/units.h"

#define BACKLOG 16

union rights {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static const char *directory_path(void)
{
	static char path[32];

	snprintf(path, sizeof(path), "/tmp/fbtrace-%u", geteuid());
	return geteuid() ? path : "/run/fbtrace";
}

/* Anyone may have been first to make one in /tmp. */
static bool directory_is_ours(void)
{
	struct stat status;

	if (lstat(directory_path(), &status))
		return false;
	errno = EACCES;
	return S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 022);
}

static struct sockaddr_un address_of(pid_t pid)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s/%d", directory_path(), pid);
	return address;
}

static int close_and_fail(int fd)
{
	int error = errno;

	close(fd);
	errno = error;
	return -1;
}

int channel_connect(pid_t pid)
{
	struct sockaddr_un address = address_of(pid);
	int channel = directory_is_ours() ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0) : -1;

	if (channel < 0 || !connect(channel, (struct sockaddr *)&address, sizeof(address)))
		return channel;
	/* Its owner was killed. */
	if (errno == ECONNREFUSED)
		unlink(address.sun_path);
	return close_and_fail(channel);
}

static bool listens(pid_t pid)
{
	int channel = channel_connect(pid);

	return channel >= 0 && !close(channel);
}

int channel_listen(void)
{
	struct sockaddr_un address = address_of(getpid());
	int listener;

	if ((mkdir(directory_path(), 0700) && errno != EEXIST) || !directory_is_ours())
		return -1;
	listens(getpid());
	listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener >= 0 && (bind(listener, (struct sockaddr *)&address, sizeof(address)) ||
			      listen(listener, BACKLOG)))
		return close_and_fail(listener);
	return listener;
}

void channel_close(int listener)
{
	struct sockaddr_un address = address_of(getpid());

	if (listener < 0)
		return;
	unlink(address.sun_path);
	close(listener);
}

int channel_accept(int listener)
{
	/* A peer that says nothing must not hold us up. */
	const struct timeval patience = { .tv_sec = 2 };
	int channel = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (channel >= 0)
		setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	return channel;
}

struct pids channel_find(void)
{
	DIR *directory = opendir(directory_path());
	const struct dirent *entry;
	struct pids pids = {};
	u64 pid;

	if (!directory)
		return pids;
	while ((entry = readdir(directory))) {
		if (parse_number(entry->d_name, 1, INT_MAX, &pid) && listens((pid_t)pid))
			*vec_add(&pids.list) = (pid_t)pid;
	}
	closedir(directory);
	return pids;
}

int channel_send(int channel, const struct message *message)
{
	struct iovec bytes = { (void *)message, sizeof(*message) };
	struct msghdr packet = { .msg_iov = &bytes, .msg_iovlen = 1 };
	union rights rights = { .header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };

	if (message->fd >= 0) {
		memcpy(CMSG_DATA(&rights.header), &message->fd, sizeof(int));
		packet.msg_control = &rights;
		packet.msg_controllen = sizeof(rights);
	}
	return sendmsg(channel, &packet, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

int channel_receive(int channel, struct message *message)
{
	struct iovec bytes = { message, sizeof(*message) };
	union rights rights = {};
	struct msghdr packet = {
		.msg_iov = &bytes,
		.msg_iovlen = 1,
		.msg_control = &rights,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	ssize_t size = recvmsg(channel, &packet, MSG_CMSG_CLOEXEC);

	message->fd = -1;
	message->text[sizeof(message->text) - 1] = '\0';
	if (size < 0)
		return -1;
	if (rights.header.cmsg_type == SCM_RIGHTS)
		memcpy(&message->fd, CMSG_DATA(&rights.header), sizeof(int));
	if (size == sizeof(*message))
		return 0;
	errno = ECONNRESET;
	return message->fd < 0 ? -1 : close_and_fail(message->fd);
}
