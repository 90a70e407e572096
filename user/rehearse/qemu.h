/* SPDX-License-Identifier: GPL-2.0 */
/* The guest as a process. It has no network, no disk and none of the host's files. */
#ifndef REHEARSE_QEMU_H
#define REHEARSE_QEMU_H

#include <sys/types.h>

#include "base/text.h"
#include "rehearse/protocol.h"

struct capture {
	int fd;
	struct text text;
};

/* All zeroes is one that has not started. */
struct qemu {
	pid_t pid; /* 0 unless it runs */
	int status; /* as wait() gives it */
	struct text command;
	struct capture ports[PORTS], messages;
};

/* @named is the user's choice, or NULL. Returns a path to free, or NULL. */
char *qemu_find(const char *named);
/* Adds what it answers to --version. */
void qemu_version(const char *program, struct text *version);
bool kvm_seems_usable(void);

/* It ends with the tool, however that ends. Returns 0 or an unexplained errno. */
int qemu_start(struct qemu *qemu, const char *program, const char *image,
	       const struct text *initramfs, bool kvm);
/* Takes in what it has written, and returns whether it still runs. */
bool qemu_poll(struct qemu *qemu);
void qemu_stop(struct qemu *qemu);
void qemu_free(struct qemu *qemu);

#endif
