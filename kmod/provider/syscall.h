/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FBT_PROVIDER_SYSCALL_H
#define FBT_PROVIDER_SYSCALL_H

#include <fbtrace/ioctl.h>

int fbt_syscall_signature(struct fbtrace_signature *signature);

#endif
