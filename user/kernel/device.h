/* SPDX-License-Identifier: GPL-2.0 */
/* Talking to the module. Every failure is explained before it is returned. */
#ifndef KERNEL_DEVICE_H
#define KERNEL_DEVICE_H

#include "trace/probe.h"
#include "trace/symbols.h"

struct device {
	int fd;
	u32 recording; /* FBTRACE_STANDING, or 0 for the private one */
	u8 *reply;
	size_t reply_capacity;
};

/* A note that is no probe. Each starts with the same two members. */
union note {
	struct fbtrace_script_note script;
	struct fbtrace_clock_note clock;
	struct fbtrace_module_note module;
};

/* The probes borrow from the device's reply, and so last until its next command. */
struct probes {
	VEC(struct probe) list;
	VEC(const union note *) others;
};

struct batch {
	VEC(struct fbtrace_request) requests;
	struct text names;
	struct fbtrace_script script;
	u32 string_size;
	struct fbtrace_mounts mounts;
};

int device_open(struct device *device, bool standing);
void device_close(struct device *device);

/* These four leave the device's reply alone. A @load of 0 is everything. */
int device_symbols(const struct device *device, struct symbols *symbols, u64 load);
bool device_look_up(const struct device *device, struct fbtrace_lookup *lookup);
bool device_signature(const struct device *device, struct fbtrace_signature *signature);
u64 device_tail_caller(const struct device *device, u64 return_address, u64 callee);

int device_probes(struct device *device, struct probes *probes);
int device_notes(struct device *device, struct probes *probes);
void probes_free(struct probes *probes);

/* Is given a run of whole items. */
typedef void device_part_fn(void *data, const u8 *items, size_t size);
int device_counts(struct device *device, device_part_fn *take, void *data);
int device_rows(struct device *device, bool takes, device_part_fn *take, void *data);
int device_open_calls(struct device *device, device_part_fn *take, void *data);

void batch_add(struct batch *batch, const struct symbol *symbol, struct fbtrace_request request);
void batch_free(struct batch *batch);

/* Returns 1, unexplained, if a required request was refused. With @dry_run, only describes. */
int device_add(struct device *device, struct batch *batch, struct probes *dry_run);
int device_delete(struct device *device, const u32 *ids, size_t count);
int device_clear(struct device *device);

int device_start(struct device *device, struct fbtrace_start *start);
int device_status(struct device *device, struct fbtrace_status *status);
int device_welcome(struct device *device, u64 load);
int device_stop(struct device *device, struct fbtrace_status *status);
int device_event_type(struct device *device, u16 id, struct fbtrace_event_type *type);

bool device_wants_snapshot(const struct device *device);
int device_hold(struct device *device, struct fbtrace_hold *hold);
int device_release(struct device *device);

#endif
