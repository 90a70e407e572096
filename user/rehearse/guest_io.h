/* SPDX-License-Identifier: GPL-2.0 */
/* How the guest's first process reports, and runs other programs. */
#ifndef REHEARSE_GUEST_IO_H
#define REHEARSE_GUEST_IO_H

#include <sys/types.h>

#include "base/text.h"
#include "rehearse/protocol.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* These fail with -1 and errno. */
int port_open(enum port port);
int report_open(void);
int write_setting(const char *path, const char *value);

/* Returns once all that was written to the port has left. */
void port_send(int port, const struct text *bytes);

void report_step(const char *check, const char *doing);
/* These are about the last step. */
PRINTF(2) void report(const char *status, const char *format, ...);
PRINTF(1) _Noreturn void give_up(const char *format, ...);
_Noreturn void report_end(void);

pid_t child_start(const char *const *words, int output, int errors);
/* Returns the status as a shell would. */
int child_wait(pid_t pid);

#endif
