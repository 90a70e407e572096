/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the two halves of a rehearsal agree on. The host boots a guest whose root holds little
 * but the tool and the module, and the tool is that guest's first process.
 *
 * The guest reports in lines of "WORD CHECK MESSAGE". The word "step" says what it is about
 * to do, and "ok", "warning" or "failure" how that went. Its last line is REPORT_END.
 */
#ifndef REHEARSE_PROTOCOL_H
#define REHEARSE_PROTOCOL_H

#define GUEST_INIT "/fbtrace-rehearsal"
#define GUEST_TOOL "/bin/fbtrace"
#define GUEST_LIBRARIES "/libraries"
#define GUEST_MODULE "/fbtrace.ko"
/* If this is there, it is run in place of the steps. */
#define GUEST_JOB "/job"
#define JOB_TRACE "out.trace"

#define REPORT_END "end"
/* Each step starts with this on the console, which thus tells the boot from the rest. */
#define CONSOLE_MARK "rehearsal: "

/* The serial ports, from ttyS0 on. */
enum port {
	PORT_CONSOLE,
	PORT_REPORT,
	PORT_JOB_OUTPUT,
	PORT_JOB_TRACE,
	PORTS
};

#endif
