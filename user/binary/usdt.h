/* SPDX-License-Identifier: GPL-2.0 */
/* The probes that <sys/sdt.h> leaves in a binary. XRay's events pass for two more. */
#ifndef BINARY_USDT_H
#define BINARY_USDT_H

#include "agent/image.h"
#include "binary/binary.h"

#define XRAY_PROVIDER "xray"

struct marker {
	const char *provider, *name;
	u64 addr;
	u64 semaphore; /* or 0 */
	struct agent_values arguments; /* up to the first that cannot be understood */
	u16 floats; /* a bit for each */
	const char *const *names; /* of the arguments, or NULL */
};

struct markers {
	VEC(struct marker) list;
};

/* They borrow from the binary. */
struct markers markers_read(const struct binary *binary);

#endif
