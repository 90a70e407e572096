/* SPDX-License-Identifier: GPL-2.0 */
/* What fast.h knows of the C structures. jump.c checks each of these. */
#ifndef FBT_FIRE_LAYOUT_H
#define FBT_FIRE_LAYOUT_H

#define SITE_NEXT 8
#define SITE_BOUNDARY 16
#define SITE_RESUME 24
#define SITE_TAG_STEP 32
#define SITE_SIZE 56 /* the boundary of a function follows the site of its ftrace nop */

#define BOUNDARY_ENTRY 0
#define BOUNDARY_RETURN 24

#define PROBE_SOLE 0
#define PROBE_FIRST 8
#define PROBE_DETOURS 17

#define ENABLING_NEXT 0
#define ENABLING_PLAIN_CPUS 8
#define ENABLING_HITS 16
#define ENABLING_TAG 24
#define ENABLING_NR_VALUES 28

#define CPU_TASK 0
#define CPU_RECORD_IN 8
#define CPU_IGNORE_IN 12
#define CPU_HEAD 32
#define CPU_LIMIT 40
#define CPU_TIME 48
#define CPU_LAP 56
#define CPU_CONTROL 64

/* Functions are far enough apart for the bits of an address to serve as its hash. */
#define FBT_TABLE_SIZE (1 << 17)
#define FBT_TABLE_MASK ((FBT_TABLE_SIZE - 1) << 3)

#endif
