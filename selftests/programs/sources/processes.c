// SPDX-License-Identifier: GPL-2.0
#include "scene.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

SCENE(child)
{
	printf("%ld\n", step(40));
}

static void *become_child(void *environment)
{
	tell_tallies();
	execve(arguments[0], (char *[]){ arguments[0], "child", NULL }, environment);
	abort();
}

SCENE(family)
{
	char *command[] = { arguments[0], "child", NULL };
	pid_t child = fork();

	if (!child)
		exit(step(-1));
	await(child);
	child = vfork();
	if (!child)
		_exit(step(-1));
	await(child);
	child = vfork();
	if (!child) {
		execv(command[0], command);
		_exit(1);
	}
	await(child);
	CHECK(!posix_spawn(&child, command[0], NULL, NULL, command, environ));
	await(child);
	CHECK(execl("./none", "none", NULL) && step(1));
	child = fork();
	if (!child)
		become_child((char *[]){ NULL });
	await(child);
	join(start_thread(become_child, environ));
}

SCENE(daemonic)
{
	int ends[2];
	char byte;

	CHECK(!pipe(ends));
	if (fork()) {
		close(ends[1]);
		CHECK(!read(ends[0], &byte, 1));
		return;
	}
	setsid();
	if (fork())
		_exit(0);
	dup2(ends[1], 0);
	close_range(2, ~0U, 0);
	step(1);
	become_child(environ);
}

SCENE(descriptors)
{
	for (int fd = 0; fd < 2048; fd++) {
		if (fcntl(fd, F_GETFD) >= 0)
			printf("%d\n", fd);
	}
	for (char **variable = environ; *variable; variable++)
		puts(*variable);
	step(0);
}

SCENE(whoami)
{
	printf("%d\n", geteuid());
}

static pthread_barrier_t barrier;

static void *take_step(void *waits)
{
	step(0);
	if (waits)
		pthread_barrier_wait(&barrier);
	return NULL;
}

/* Less the ring, whose size is fixed, and of which more is touched the later the tool comes. */
static long private_kib(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	long resident, shared;

	CHECK(fscanf(file, "%*d %ld %ld", &resident, &shared) == 2 && !fclose(file));
	return (resident - shared) * 4;
}

SCENE(threads_in_turn)
{
	for (int i = 0; i < 10000; i++)
		join(start_thread(take_step, NULL));
	CHECK(private_kib() < 64 << 10);
}

SCENE(threads_at_once)
{
	static pthread_t threads[1000];

	pthread_barrier_init(&barrier, NULL, 1000);
	for (int i = 0; i < 1000; i++)
		threads[i] = start_thread(take_step, &barrier);
	for (int i = 0; i < 1000; i++)
		join(threads[i]);
}

#define ALLOW(number)                                      \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

OPAQUE long measure(const char *text)
{
	COUNT();
	return text[0];
}

SCENE(filtered)
{
	struct sock_filter filter[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), ALLOW(SYS_write),
					ALLOW(SYS_exit_group),
					BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS) };

	CHECK(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	CHECK(!syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0,
		       &(struct sock_fprog){ sizeof(filter) / sizeof(*filter), filter }));
	for (long i = 0; i < 100000; i++)
		step(i);
	measure("filtered");
}

OPAQUE long last_words(long *where, int signal)
{
	if (signal)
		kill(getpid(), signal);
	return *where;
}

SCENE(dies)
{
	for (long i = 0; i < 1000; i++)
		step(i);
	last_words(NULL, atoi(arguments[2]));
}

/* Makes more events than there is room for, and then does all that the agent would ask about. */
SCENE(outlives)
{
	meet_test();
	for (long i = 0; i < 3000000; i++)
		step(i);
	join(start_thread(take_step, NULL));
	measure("alone");
	CHECK(!system("true"));
	puts("done");
}

#define MARK 0x5eed5eed5eed5eedL

static void scribble(unsigned long *start, unsigned long *end)
{
	for (unsigned long *at = start; at < end; at++)
		*at = (unsigned long)at * 0x9e3779b97f4a7c15;
}

/* The records that have just been written, again and again, as the tool may have been first. */
static void scribble_on_records(unsigned long *start, const unsigned long *end, int only_time)
{
	unsigned long *at = start;

	for (long round = 0; round < 20; round++) {
		step(MARK + 2 * round);
		while (at < end - 8 && *at != (unsigned long)MARK + 2 * round)
			at++;
		if (only_time)
			at[3] += 8UL << 48; /* the return comes ten seconds or so later */
		else
			scribble(at, at + 3);
	}
}

SCENE(scribbles)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long *start, *end;
	char line[512], modes[5] = "";

	for (long i = 0; i < 1000; i++)
		step(i);
	while (strcmp(modes, "rw-s") != 0)
		CHECK(fgets(line, sizeof(line), maps) &&
		      sscanf(line, "%p-%p %4s", &start, &end, modes));
	if (!strcmp(arguments[2], "records") || !strcmp(arguments[2], "times"))
		scribble_on_records(start, end, *arguments[2] == 't');
	else
		scribble(start + atol(arguments[2]), start + (6 << 20));
	for (long i = 0; i < 100000; i++)
		step(i);
}
