/* SPDX-License-Identifier: GPL-2.0 */
#ifndef FBT_BASE_LOCK_H
#define FBT_BASE_LOCK_H

#include <linux/mutex.h>

/*
 * One lock covers recordings, probes, objects and the text. The order is
 *
 *	an open file's lock
 *	fbt_lock
 *	  kprobe_mutex
 *	    module_mutex, or ftrace's locks, or
 *	    cpus_read_lock
 *	      text_mutex
 *
 * The module notifier takes it, so an object's text stays while it is held.
 * No user memory is touched under it, and probe context takes no lock at all.
 */
extern struct mutex fbt_lock;

#endif
