// SPDX-License-Identifier: GPL-2.0
/* The BPF rows. Each program is specialised at compile time, so it does no needless work. */
#include <stdbool.h>
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "bpf_record.h"

char LICENSE[] SEC("license") = "GPL";

/* Set by the loader. */
const volatile __u32 only_pid;

/* Holds a whole run, since nothing reads it until the end. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 16 << 20);
} ring SEC(".maps");

static __always_inline int emit(const __u64 *values, int count, bool test_pid)
{
	__u64 task = bpf_get_current_pid_tgid();
	struct record *record;

	if (test_pid && task >> 32 != only_pid)
		return 0;
	record = bpf_ringbuf_reserve(&ring, sizeof(*record) + count * sizeof(*values), 0);
	if (!record)
		return 0;
	record->time = bpf_ktime_get_ns();
	record->pid = task >> 32;
	record->tid = task;
	for (int i = 0; i < count; i++)
		record->values[i] = values[i];
	bpf_ringbuf_submit(record, 0);
	return 0;
}

/* Defines NAME_entry and NAME_return. An fexit program finds the value after the arguments. */
#define PROGRAMS(name, function, nr_args, test_pid)                  \
	SEC("fentry/" #function) int name##_entry(const __u64 *args) \
	{                                                            \
		return emit(args, nr_args, test_pid);                \
	}                                                            \
	SEC("fexit/" #function) int name##_return(const __u64 *args) \
	{                                                            \
		return emit(args + (nr_args), 1, test_pid);          \
	}

PROGRAMS(plain, __task_pid_nr_ns, 3, false)
PROGRAMS(pid_test, __task_pid_nr_ns, 3, true)
PROGRAMS(tail, __x64_sys_read, 1, false)

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_HASH);
	__uint(max_entries, 4096);
	__type(key, __u32);
	__type(value, __u64);
} counts SEC(".maps");

SEC("fentry/__task_pid_nr_ns") int count_entry(const __u64 *args __attribute__((unused)))
{
	__u32 pid = bpf_get_current_pid_tgid() >> 32;
	__u64 *count = bpf_map_lookup_elem(&counts, &pid), first = 1;

	if (count)
		++*count;
	else
		bpf_map_update_elem(&counts, &pid, &first, BPF_ANY);
	return 0;
}
