// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rehearse/files.h"

int read_more(int fd, struct text *text)
{
	char bytes[BUFSIZ];
	ssize_t size;

	while ((size = pread(fd, bytes, sizeof(bytes), (off_t)text->length)) > 0)
		text_add_bytes(text, bytes, size);
	return size ? errno : 0;
}

int read_whole(const char *path, struct text *text)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), error;

	if (fd < 0)
		return errno;
	error = read_more(fd, text);
	close(fd);
	return error;
}

int memory_file(const struct text *contents)
{
	int fd = memfd_create("rehearsal", 0);

	if (fd < 0 || !contents->length ||
	    write(fd, contents->data, contents->length) == (ssize_t)contents->length)
		return fd;
	close(fd);
	errno = ENOSPC;
	return -1;
}
