/* SPDX-License-Identifier: GPL-2.0 */
/* A verified script. */
#ifndef FBT_FIRE_SCRIPT_H
#define FBT_FIRE_SCRIPT_H

#include <linux/list.h>

#include <fbtrace/program.h>

struct fbt_program {
	const struct fbtrace_insn *start;
	const void *native; /* NULL if it is interpreted */
	u32 native_size;
	u8 flags;
	u8 saved_words;
};

struct fbt_script {
	struct fbtrace_insn *code;
	struct fbt_program *programs;
	char *literals;
	u32 first_output;
	struct pid_namespace *pid_ns; /* of whoever wrote the numbers in its predicates */

	/* The rest is kept by scripts.c. */
	struct list_head link;
	unsigned int users;
	u32 flags;
	u32 table_size;
	u32 variables_size;
	u32 nr_programs;
	u32 nr_outputs;
	void *description;
	u32 description_size;
};

#endif
