#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* What the CPUs are doing: the commonest stacks, sampled 99 times a second. */
#pragma D option quiet

profile-99 /pid/ { @[execname, stack(), ustack()] = count(); }

END { trunc(@, 50); }
