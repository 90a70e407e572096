/* SPDX-License-Identifier: GPL-2.0 */
/* Showing probes and their sites. */
#ifndef VIEW_PROBES_H
#define VIEW_PROBES_H

#include "trace/probe.h"
#include "trace/types.h"

void text_add_probe_heading(struct text *text);
/* @refusal is the name of the probe's refusal, if it has one. */
void text_add_probe(struct text *text, const struct probe *probe, const char *refusal);
void json_probe(struct text *text, const struct probe *probe, const char *refusal);

/* With their bytes and disassembly, before and after patching: sites.c. */
void text_add_sites(struct text *text, const struct probe *probe);
void json_sites(struct text *text, const struct probe *probe);

/* "ssize_t vfs_read(struct file *file, ...)"; @prototype may be NULL. */
void text_add_prototype(struct text *text, const char *name, const struct type *prototype);

#endif
