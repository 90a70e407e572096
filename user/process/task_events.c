// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#include "process/task_events.h"

/* Several hundred execs on each CPU between two reads. */
#define DATA_SIZE (512 * 1024)

struct task_record {
	u32 pid, ppid;
	u32 tid, ptid;
};

struct mmap2_record {
	u32 pid, tid;
	u64 addr, len, pgoff;
	u32 maj, min;
	u64 ino, ino_generation;
	u32 prot, flags;
	char filename[];
};

struct task_events {
	VEC(struct perf_event_mmap_page *) rings;
	VEC(struct task_event) pending;
	size_t ring_size;
	u64 newest;
	bool warned_of_loss;
	u64 record[65536 / sizeof(u64)]; /* a record's size has 16 bits */
};

/* Returns 0 or an errno. */
static int watch_cpu(struct task_events *events, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.mmap = 1,
		.mmap2 = 1,
		.task = 1,
		.comm = 1,
		.comm_exec = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	void *ring;
	int error;

	if (fd < 0)
		return errno;
	ring = mmap(NULL, events->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	error = ring == MAP_FAILED ? errno : 0;
	/* The mapping keeps the event alive. */
	close(fd);
	if (!error)
		*vec_add(&events->rings) = ring;
	return error;
}

struct task_events *task_events_open(void)
{
	struct task_events *events = xzalloc(sizeof(*events));
	long cpus = sysconf(_SC_NPROCESSORS_CONF);
	int failure = 0;

	events->ring_size = getpagesize() + DATA_SIZE;
	for (int cpu = 0; cpu < cpus; cpu++) {
		int error = watch_cpu(events, cpu);

		/* ENODEV is an offline CPU. */
		if (error && error != ENODEV)
			failure = error;
	}
	if (failure || !events->rings.count)
		warning("cannot follow new processes with perf (%s): user stacks may lack names",
			strerror(failure ?: ENODEV));
	return events;
}

static void take_record(struct task_events *events, const struct perf_event_header *header)
{
	const struct mmap2_record *map = (const void *)(header + 1);
	const struct task_record *task = (const void *)(header + 1);
	struct task_event event = { .pid = task->pid };

	if (header->type == PERF_RECORD_LOST) {
		if (!events->warned_of_loss)
			warning("processes changed too fast to follow: user stacks may be misnamed");
		events->warned_of_loss = true;
		return;
	}
	/* The process is outside our pid namespace. */
	if (!event.pid)
		return;

	if (header->type == PERF_RECORD_FORK && task->pid == task->tid) {
		event.type = TASK_FORK;
		event.parent = task->ppid;
	} else if (header->type == PERF_RECORD_EXIT && task->pid == task->tid) {
		event.type = TASK_EXIT;
	} else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC) {
		event.type = TASK_EXEC;
	} else if (header->type == PERF_RECORD_MMAP2) {
		event.type = TASK_MMAP;
		event.region = (struct code_region){
			.start = map->addr,
			.end = map->addr + map->len,
			.offset = map->pgoff,
			.device = makedev(map->maj, map->min),
			.inode = map->ino,
			.path = xstrdup(strcmp(map->filename, "//anon") ? map->filename : ""),
		};
	} else {
		return;
	}

	memcpy(&event.time, (const char *)header + header->size - sizeof(u64), sizeof(u64));
	if (event.time > events->newest)
		events->newest = event.time;
	*vec_add(&events->pending) = event;
}

static void drain(struct task_events *events, struct perf_event_mmap_page *ring)
{
	const char *data = (const char *)ring + ring->data_offset;
	u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

	for (u64 tail = ring->data_tail; tail < head;) {
		size_t at = tail % DATA_SIZE;
		/* Records are aligned, so a header never wraps. */
		size_t size = ((const struct perf_event_header *)(data + at))->size;
		size_t first = size < DATA_SIZE - at ? size : DATA_SIZE - at;

		if (!size)
			break;
		memcpy(events->record, data + at, first);
		memcpy((char *)events->record + first, data, size - first);
		take_record(events, (const void *)events->record);
		tail += size;
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

static int by_time(const void *left, const void *right)
{
	const struct task_event *a = left, *b = right;

	/* A coarse clock makes ties, and the types are in the order of a process's life. */
	if (a->time == b->time)
		return (int)a->type - (int)b->type;
	return a->time < b->time ? -1 : 1;
}

void task_events_read(struct task_events *events, task_event_handler *handle, void *context)
{
	struct task_event *pending;
	size_t done = 0;
	u64 horizon;

	/*
	 * One pass can see an event yet miss its cause, on a CPU that was read
	 * earlier. A second pass finds every cause of what the first one saw.
	 * Anything newer waits for the next call.
	 */
	vec_for_each(ring, &events->rings)
		drain(events, *ring);
	if (!events->pending.count)
		return;
	horizon = events->newest;
	vec_for_each(ring, &events->rings)
		drain(events, *ring);

	pending = events->pending.items;
	qsort(pending, events->pending.count, sizeof(*pending), by_time);
	for (; done < events->pending.count && pending[done].time <= horizon; done++) {
		handle(context, &pending[done]);
		free(pending[done].region.path);
	}
	events->pending.count -= done;
	memmove(pending, pending + done, events->pending.count * sizeof(*pending));
}

void task_events_close(struct task_events *events)
{
	vec_for_each(ring, &events->rings)
		munmap(*ring, events->ring_size);
	vec_for_each(event, &events->pending)
		free(event->region.path);
	free(events->rings.items);
	free(events->pending.items);
	free(events);
}
