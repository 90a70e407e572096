/* SPDX-License-Identifier: GPL-2.0 */
/* Which arguments are worth following, and what the module must know to follow them. */
#ifndef KERNEL_POINTEES_H
#define KERNEL_POINTEES_H

#include <bpf/btf.h>

#include <fbtrace/ioctl.h>

#include "trace/types.h"

enum fbtrace_pointee pointee_of(const struct type *prototype, const struct member *parameter,
				bool with_names);
/* @prototype may be NULL. @with_names adds files, dentries and tasks. */
void choose_pointees(const struct type *prototype, bool with_names, u8 pointees[FBTRACE_MAX_ARGS]);
/* All zeroes if the BTF, which may be NULL, does not tell. */
struct fbtrace_mounts find_mount_offsets(const struct btf *btf);

#endif
