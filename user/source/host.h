/* SPDX-License-Identifier: GPL-2.0 */
/* The tool as the clause machine's host, for a script that has no need of the kernel. */
#ifndef SOURCE_HOST_H
#define SOURCE_HOST_H

#include <fbtrace/ioctl.h>

#include "base/map.h"
#include "base/text.h"
#include "core/machine.h"
#include "record/row_table.h"

/* The variables of a script that runs in processes too. Its times are then the TSC's. */
struct host_share {
	u8 *globals;
	struct fbt_variables *variables; /* or NULL. Another frees them */
	const u8 *start, *end; /* around those */
};

/* It lasts through all firings. Set the first three and zero the rest. */
struct fbt_firing {
	const struct text *literals;
	struct fbtrace_status *status;
	const struct host_share *share; /* or NULL */

	u64 time;
	struct fbtrace_task task;
	struct row_table rows;
	struct fbt_machine machine;

	u8 *memory; /* the globals, then zeroes, then the scratch */
	struct fbt_pool pool;
	struct fbt_variables *variables;
	struct map chunks; /* of the pool, by address */
};

/* @variables_size may be 0. */
void host_begin(struct fbt_firing *host, u64 variables_size);
/* Leaves the outcome in the machine. */
void host_run(struct fbt_firing *host, const struct fbtrace_insn *start);
void host_free(struct fbt_firing *host);

#endif
