// SPDX-License-Identifier: GPL-2.0
/* Enters the kernel from functions of its own. usage: saver [wait] */
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#define ROUNDS 5

static int ends[2];

static int store(const char *path)
{
	int fd = open(path, O_WRONLY);

	if (fd < 0)
		return -1;
	return write(fd, "saved", 5) + close(fd) == 5 ? 0 : -1;
}

static int save(const char *path)
{
	return store(path);
}

static int idle(void)
{
	return (int)write(ends[1], "", 0);
}

static int receive(void)
{
	char byte;

	return (int)read(ends[0], &byte, 1);
}

static void *wake(void *unused)
{
	prctl(PR_SET_NAME, "postman");
	usleep(300000);
	return (void *)write(ends[1], "", 1);
}

int main(int argc, char **argv)
{
	pthread_t waker;

	if (pipe(ends) ||
	    (argc > 1 && (write(1, "ready\n", 6) != 6 || read(0, &(char){ 0 }, 1) != 1)))
		return 1;
	for (int i = 0; i < ROUNDS; i++) {
		if (save("/dev/null") || idle())
			return 1;
	}
	pthread_create(&waker, NULL, wake, NULL);
	return receive() != 1 || !save("/no/such/file");
}
