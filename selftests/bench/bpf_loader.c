// SPDX-License-Identifier: GPL-2.0
/*
 * usage: bpf_loader OBJECT ONLY_PID PROGRAM...
 *
 * Attaches the programs, prints "ready", and sleeps until its input ends. Only
 * then does it read the ring, printing the pid of each record and of each
 * call that was counted.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bpf_record.h"

static void load(struct bpf_object *object, __u32 only_pid, char **names)
{
	struct bpf_map *constants = bpf_object__find_map_by_name(object, ".rodata");
	struct bpf_program *program;

	for (program = NULL; (program = bpf_object__next_program(object, program));)
		bpf_program__set_autoload(program, false);
	for (; *names; names++) {
		program = bpf_object__find_program_by_name(object, *names);
		if (!program)
			errx(1, "there is no program '%s'", *names);
		bpf_program__set_autoload(program, true);
	}
	if (!constants || bpf_map__set_initial_value(constants, &only_pid, sizeof(only_pid)))
		errx(1, "cannot set only_pid");
	if (bpf_object__load(object))
		err(1, "cannot load the programs");
}

static int print_pid(void *context __attribute__((unused)), void *data, size_t size)
{
	const struct record *record = data;

	return size < sizeof(*record) ? -1 : printf("%u\n", record->pid);
}

static void print_counted(int map)
{
	int cpus = libbpf_num_possible_cpus();
	__u64 *counts = calloc(cpus, sizeof(*counts));

	for (__u32 pid, *last = NULL; !bpf_map_get_next_key(map, last, &pid); last = &pid) {
		if (!counts || bpf_map_lookup_elem(map, &pid, counts))
			errx(1, "cannot read the counts");
		for (int cpu = 0; cpu < cpus; cpu++) {
			while (counts[cpu]--)
				printf("%u\n", pid);
		}
	}
	free(counts);
}

int main(int argc, char **argv)
{
	struct bpf_object *object;
	struct ring_buffer *ring;

	if (argc < 4)
		errx(2, "usage: bpf_loader OBJECT ONLY_PID PROGRAM...");
	object = bpf_object__open(argv[1]);
	if (!object)
		err(1, "cannot open %s", argv[1]);
	load(object, strtoul(argv[2], NULL, 10), argv + 3);
	ring = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "ring"), print_pid, NULL,
				NULL);
	if (!ring)
		err(1, "cannot map the ring");
	for (char **name = argv + 3; *name; name++) {
		if (!bpf_program__attach(bpf_object__find_program_by_name(object, *name)))
			err(1, "cannot attach %s", *name);
	}

	puts("ready");
	fflush(stdout);
	while (getchar() != EOF)
		;
	if (ring_buffer__consume(ring) < 0)
		errx(1, "cannot read the ring");
	print_counted(bpf_object__find_map_fd_by_name(object, "counts"));
	return 0;
}
