// SPDX-License-Identifier: GPL-2.0
#include "trace/errnos.h"

#define FIRST_INTERNAL 512

/* These never reach user space, so libc has no names for them. */
static const char *const internal[] = {
	"ERESTARTSYS",
	"ERESTARTNOINTR",
	"ERESTARTNOHAND",
	"ENOIOCTLCMD",
	"ERESTART_RESTARTBLOCK",
	"EPROBE_DEFER",
	"EOPENSTALE",
	"ENOPARAM",
	NULL,
	"EBADHANDLE",
	"ENOTSYNC",
	"EBADCOOKIE",
	"ENOTSUPP",
	"ETOOSMALL",
	"ESERVERFAULT",
	"EBADTYPE",
	"EJUKEBOX",
	"EIOCBQUEUED",
	"ERECALLCONFLICT",
	"ENOGRACE",
};

const char *errno_name(s64 value)
{
	if (value >= 0 || value <= -FIRST_INTERNAL - (s64)ARRAY_SIZE(internal))
		return NULL;
	return value > -FIRST_INTERNAL ? strerrorname_np((int)-value) :
					 internal[-value - FIRST_INTERNAL];
}
