// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rehearse/guest_io.h"
#include "rehearse/load.h"

#define PAGE 4096
#define ROUNDS_TO_AWAIT 3
/* Emulated CPUs take turns, so a load that never rests would starve the steps. */
#define REST_US 20000
#define NICENESS 10

static bool passes(int to, int from)
{
	static u8 sent[PAGE], received[PAGE];

	memset(sent, *sent + 1, sizeof(sent));
	return write(to, sent, PAGE) == PAGE && read(from, received, PAGE) == PAGE &&
	       !memcmp(sent, received, PAGE);
}

static bool use_processes(void)
{
	pid_t pid = fork();

	if (!pid) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		execl(GUEST_TOOL, GUEST_TOOL, "--version", NULL);
		_exit(EXIT_FAILURE);
	}
	return pid > 0 && !child_wait(pid);
}

static bool use_files(void)
{
	int to = mkdir("load", 0700) ? -1 : creat("load/old", 0600);
	int from = rename("load/old", "load/new") ? -1 : open("load/new", O_RDONLY);

	return passes(to, from) && !fsync(to) && !close(to) && !close(from) &&
	       !unlink("load/new") && !rmdir("load");
}

static bool use_pipes(void)
{
	int ends[2];

	return !pipe(ends) && passes(ends[1], ends[0]) && !close(ends[0]) && !close(ends[1]);
}

static bool use_sockets(void)
{
	struct sockaddr_in place = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
	struct sockaddr *address = (struct sockaddr *)&place;
	socklen_t size = sizeof(place);
	int server, whole = PAGE;

	if (bind(listener, address, size) || listen(listener, 1) ||
	    getsockname(listener, address, &size) || connect(client, address, size))
		return false;
	server = accept(listener, NULL, NULL);
	return !setsockopt(server, SOL_SOCKET, SO_RCVLOWAT, &whole, sizeof(whole)) &&
	       passes(client, server) && !close(client) && !close(server) && !close(listener);
}

static bool use_memory(void)
{
	const size_t size = 16 * PAGE;
	u8 *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return false;
	memset(memory, 1, size);
	memory = mremap(memory, size, 2 * size, MREMAP_MAYMOVE);
	return memory != MAP_FAILED && !mprotect(memory, size, PROT_READ) &&
	       memory[size - 1] == 1 && !memory[size] && !munmap(memory, 2 * size);
}

static volatile sig_atomic_t signalled;

static void on_signal(int number)
{
	signalled = true;
}

static bool use_timers(void)
{
	struct itimerspec soon = { .it_value.tv_nsec = NSEC_PER_MSEC };
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	u64 expired;

	signalled = false;
	signal(SIGUSR1, on_signal);
	return !timerfd_settime(timer, 0, &soon, NULL) &&
	       read(timer, &expired, sizeof(expired)) > 0 && !close(timer) && !raise(SIGUSR1) &&
	       signalled;
}

static struct worker {
	const char *name;
	bool (*round)(void);
	pid_t pid;
} workers[] = {
	{ "processes", use_processes }, { "files", use_files },	  { "pipes", use_pipes },
	{ "sockets", use_sockets },	{ "memory", use_memory }, { "timers", use_timers },
};

/* Of each worker, in memory that they share. */
static volatile u64 *rounds;

static _Noreturn void work(size_t index)
{
	setpriority(PRIO_PROCESS, 0, NICENESS);
	for (errno = 0; workers[index].round(); errno = 0) {
		rounds[index]++;
		usleep(REST_US);
	}
	fail("%s: %s", workers[index].name, errno ? strerror(errno) : "a wrong result");
	_exit(EXIT_FAILURE);
}

void load_start(void)
{
	rounds = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (rounds == MAP_FAILED)
		give_up("cannot start the load: %s", strerror(errno));
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++) {
		workers[i].pid = fork();
		if (workers[i].pid < 0)
			give_up("cannot start the load: %s", strerror(errno));
		if (!workers[i].pid)
			work(i);
	}
	load_await();
}

void load_await(void)
{
	u64 before[ARRAY_SIZE(workers)];

	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		before[i] = rounds[i];
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++) {
		while (rounds[i] < before[i] + ROUNDS_TO_AWAIT) {
			if (waitpid(workers[i].pid, NULL, WNOHANG))
				give_up("the load on %s went wrong", workers[i].name);
			usleep(REST_US);
		}
	}
}

void load_stop(void)
{
	load_await();
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++) {
		kill(workers[i].pid, SIGKILL);
		child_wait(workers[i].pid);
	}
}
