/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BENCH_BPF_RECORD_H
#define BENCH_BPF_RECORD_H

#include <linux/types.h>

/* What the BPF programs write: the same facts as one of fbtrace's events. */
struct record {
	__u64 time;
	__u32 pid;
	__u32 tid;
	__u64 values[]; /* the arguments, or the return value */
};

#endif
