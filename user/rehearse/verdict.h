/* SPDX-License-Identifier: GPL-2.0 */
/* From what the guest reported, and what its kernel said, to findings. */
#ifndef REHEARSE_VERDICT_H
#define REHEARSE_VERDICT_H

#include "kernel/checkup.h"

/* All zeroes is one that has heard nothing. */
struct verdict {
	struct findings findings;
	size_t taken; /* bytes of the report */
	char step[128]; /* what the guest is doing; empty until it has booted */
	bool ended, failed;
};

const char *finding_status_name(enum finding_status status);

PRINTF(5)
void verdict_add(struct verdict *verdict, const char *check, enum finding_status status,
		 const char *remedy, const char *format, ...);
/* Takes the whole lines that are new in @report, and returns whether there were any. */
bool verdict_read(struct verdict *verdict, const struct text *report);
/* For when the guest is gone. @fate is what became of it, such as "it hung". */
void verdict_close(struct verdict *verdict, const struct text *console, const char *fate);
const char *verdict_step(const struct verdict *verdict);

#endif
