// SPDX-License-Identifier: GPL-2.0
/* Makes a known number of system calls. usage: workload WHAT COUNT */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STACK_SIZE (64 << 10)
#define CONTENDERS 4

static int fds[2];
static long count;

static void do_getppid(void)
{
	for (long i = 0; i < count; i++)
		syscall(SYS_getppid);
}

static void do_read(void)
{
	int fd = open("/dev/zero", O_RDONLY);
	char buffer[77];

	for (long i = 0; i < count; i++) {
		if (read(fd, buffer, sizeof(buffer)) != sizeof(buffer))
			err(1, "read");
	}
}

static void do_open(void)
{
	for (long i = 0; i < count; i++) {
		if (close(open("/dev/null", O_RDONLY)))
			err(1, "open");
	}
}

static void do_access(void)
{
	for (long i = 0; i < count; i++) {
		if (access("/dev/null", F_OK))
			err(1, "access");
	}
}

/* Opens a name whose NUL is the last byte of a mapping, and then one in no mapping at all. */
static void do_edge(void)
{
	static const char name[] = "/no/such/edge";
	char *pages = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED || munmap(pages + 4096, 4096))
		err(1, "mmap");
	open(memcpy(pages + 4096 - sizeof(name), name, sizeof(name)), O_RDONLY);
	open(pages + 4096, O_RDONLY);
}

/* With no libc in between, which has no frame pointers. */
static long innermost(void)
{
	long result = SYS_getppid;

	asm volatile("syscall"
		     : "+a"(result)
		     : "r"(__builtin_frame_address(0))
		     : "rcx", "r11", "memory");
	return result;
}

static long middle(void)
{
	return innermost() + 1;
}

static void do_nested(void)
{
	for (long i = 0; i < count; i++)
		middle();
}

static pthread_t *start_threads(long number, void *(*run)(void *), pid_t *tids)
{
	pthread_t *threads = calloc(number, sizeof(*threads));
	pthread_attr_t attributes;

	if (!threads || pipe(fds))
		err(1, "setting up");
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (long i = 0; i < number; i++) {
		if (pthread_create(&threads[i], &attributes, run, tids ? &tids[i] : NULL))
			errx(1, "cannot start a thread");
	}
	return threads;
}

static void join_threads(pthread_t *threads, long number)
{
	for (long i = 0; i < number; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void *sleep_on_pipe(void *tid)
{
	char byte;

	__atomic_store_n((pid_t *)tid, gettid(), __ATOMIC_RELEASE);
	if (read(fds[0], &byte, 1) != 1)
		err(1, "read");
	return NULL;
}

static int sleeps_on_pipe(pid_t tid)
{
	char text[64] = "";
	int fd;

	snprintf(text, sizeof(text), "/proc/self/task/%d/syscall", tid);
	fd = open(text, O_RDONLY);
	memset(text, 0, sizeof(text));
	if (fd >= 0 && (read(fd, text, sizeof(text) - 1) < 0 || close(fd)))
		err(1, "syscall");
	/* The number of read, where a thread that can run says "running". */
	return !strncmp(text, "0 ", 2);
}

/* Says "asleep" once every thread is, and wakes them when standard input ends. */
static void do_sleepers(void)
{
	pid_t *tids = calloc(count, sizeof(*tids));
	pthread_t *threads = start_threads(count, sleep_on_pipe, tids);

	for (long i = 0; tids && i < count; i++) {
		while (!sleeps_on_pipe(__atomic_load_n(&tids[i], __ATOMIC_ACQUIRE)))
			usleep(1000);
	}
	puts("asleep");
	fflush(stdout);
	while (getchar() != EOF)
		;
	for (long i = 0; i < count; i++) {
		if (write(fds[1], "x", 1) != 1)
			err(1, "write");
	}
	join_threads(threads, count);
	free(tids);
	puts("woken");
}

static void *pass_bytes(void *unused)
{
	sigset_t pending;
	char byte = 0;

	for (long i = 0; i < count; i++) {
		/* A pipe may need no spinlock. Descriptors take a plain one, and signals the _irq form. */
		if (write(fds[1], &byte, 1) != 1 || read(fds[0], &byte, 1) != 1 ||
		    close(dup(fds[0])) || sigpending(&pending))
			err(1, "pipe");
	}
	return NULL;
}

static void do_contend(void)
{
	join_threads(start_threads(CONTENDERS, pass_bytes, NULL), CONTENDERS);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} works[] = {
		{ "getppid", do_getppid }, { "read", do_read },		{ "open", do_open },
		{ "access", do_access },   { "sleepers", do_sleepers }, { "contend", do_contend },
		{ "edge", do_edge },	   { "nested", do_nested },
	};

	for (size_t i = 0; argc == 3 && i < sizeof(works) / sizeof(works[0]); i++) {
		if (!strcmp(argv[1], works[i].name)) {
			count = strtol(argv[2], NULL, 10);
			works[i].run();
			return 0;
		}
	}
	errx(2, "usage: workload WHAT COUNT");
}
