#!/usr/bin/env -S fbtrace trace -s
/* SPDX-License-Identifier: GPL-2.0 */
/* Where in the kernel tasks wait, and for how many microseconds. */
#pragma D option quiet

schedule:return { @[execname, stack()] = sum(duration); }

END { normalize(@, 1000); }
