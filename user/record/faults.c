// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "record/faults.h"

static const struct {
	const char *text;
	bool is_urgent; /* as the user may want to stop, and start again differently */
} faults[FBTRACE_FAULTS] = {
	[FBTRACE_FAULT_ADDRESS] = { "an address could not be read" },
	[FBTRACE_FAULT_DIVISION] = { "a division by zero dropped its action" },
	[FBTRACE_FAULT_OUTPUT_FULL] = { "an action was dropped, as its event passed 8 KiB" },
	[FBTRACE_FAULT_LONG_STRINGS] = { "a comparison was dropped, as its strings passed 4,096 bytes" },
	[FBTRACE_FAULT_NO_ENTRY] = { "a return was passed over, as its call began before the recording or was forgotten" },
	[FBTRACE_FAULT_TABLE_FULL] = { "an aggregation dropped an update: it was full, or grew faster than memory could be found (see --aggsize)",
				       true },
	[FBTRACE_FAULT_NO_CELL] = { "a call was forgotten, as there was no memory to keep track of it in",
				    true },
	[FBTRACE_FAULT_NO_SAMPLE] = { "a key's user stack has no frames, as the ring was full (see -b)",
				      true },
	[FBTRACE_FAULT_NOT_RUN] = { "a clause did not run, as a tail call could not be hooked or NMIs nested" },
	[FBTRACE_FAULT_SWITCH_LOST] = { "a full ring dropped a context switch or a wake-up, so times asleep and counters may be wrong" },
	[FBTRACE_FAULT_COUNTER] = { "the counters could not be read, as on a CPU that had been offline, so counts are too low" },
	[FBTRACE_FAULT_PAYLOAD] = { "a typed event was dropped, as its values passed 1,024 bytes" },
	[FBTRACE_FAULT_NO_WELCOME] = { "a module loaded before its probes were ready, so its first calls are missing",
				       true },
	[FBTRACE_FAULT_BOUNDS] = { "an index was outside its array" },
	[FBTRACE_FAULT_NO_SCRATCH] = { "a clause ran out of its 64 KiB of scratch memory" },
	[FBTRACE_FAULT_TOO_MUCH_WORK] = { "a firing would have copied or searched over 2 MiB" },
	[FBTRACE_FAULT_NO_RESULT] = { "a call had no result to give, as it left by a jump to a function that is not probed" },
	[FBTRACE_FAULT_OPERAND] = { "a subroutine was given a value that it cannot take" },
	[FBTRACE_FAULT_NO_VARIABLE] = { "an assignment was dropped: the dynamic variables were full, or grew faster than memory could be found (see dynvarsize)",
					true },
};

void faults_warn(void *writer, const char *message)
{
	warning("%s", message);
	writer_info(writer, "warning", message);
}

void faults_add(struct fbtrace_status *sum, const struct fbtrace_status *status)
{
	for (int fault = 0; fault < FBTRACE_FAULTS; fault++)
		sum->faults[fault] += status->faults[fault];
	sum->stray_calls += status->stray_calls;
	sum->tsc_failed |= status->tsc_failed;
}

bool faults_announce(const struct fbtrace_status *before, const struct fbtrace_status *now)
{
	bool any = false;

	for (int fault = 0; fault < FBTRACE_FAULTS; fault++) {
		u64 count = now->faults[fault] - before->faults[fault];

		if (faults[fault].is_urgent && count)
			warning("%llu time%s just now, %s", count, plural(count),
				faults[fault].text);
		any |= faults[fault].is_urgent && count;
	}
	return any;
}

void faults_sum_up(const struct fbtrace_status *status, struct writer *writer)
{
	char message[256];

	for (int fault = FBTRACE_FAULT_NONE + 1; fault < FBTRACE_FAULTS; fault++) {
		u64 count = status->faults[fault];

		snprintf(message, sizeof(message), "%llu time%s, %s", count, plural(count),
			 faults[fault].text);
		if (count)
			faults_warn(writer, message);
	}
	snprintf(message, sizeof(message),
		 "%llu calls went to a livepatch's replacement of a probed function",
		 status->stray_calls);
	if (status->stray_calls)
		faults_warn(writer, message);
	if (status->tsc_failed)
		faults_warn(
			writer,
			"the kernel stopped trusting the TSC, so times from before that may be wrong; record again");
}
