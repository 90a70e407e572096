/* SPDX-License-Identifier: GPL-2.0 */
/* How a trace names the build id of the kernel or a module. */
#ifndef TRACE_BUILD_ID_H
#define TRACE_BUILD_ID_H

/* The module's name completes the info key. It repeats if another build was loaded. */
#define BUILD_ID_KEY "build_id."

#endif
