/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The interpreter of <fbtrace/program.h>, for code that has been verified. */
#ifndef FBT_CORE_MACHINE_H
#define FBT_CORE_MACHINE_H

#include "core/host.h"

/* Comes once after a reset. Appends to the output, and leaves machine->record saying whether it is wanted. */
void fbt_machine_run(struct fbt_firing *firing, struct fbt_machine *machine,
		     const struct fbtrace_insn *start);

/* For native code, which has a call of one of these in the place of a hard instruction. */
typedef enum fbtrace_fault fbt_step_fn(struct fbt_firing *firing, struct fbt_machine *machine,
				       const struct fbtrace_insn *insn);
fbt_step_fn *fbt_machine_step_for(const struct fbtrace_insn *insn);
/* All FBTRACE_TASK_NAME_SIZE bytes of @name can be read. */
enum fbtrace_fault fbt_put_task_name(struct fbt_machine *machine, const char *name);
/* Runs the rest of the program, when that has returned anything but 0. */
void fbt_machine_take_over(struct fbt_machine *machine, const struct fbtrace_insn *insn,
			   enum fbtrace_fault fault, const struct fbtrace_insn *start);

enum fbtrace_fault fbt_machine_update(struct fbt_firing *firing, struct fbt_machine *machine,
				      const struct fbtrace_insn *insn);
/*
 * Takes the updates out of an output that was held, and makes them unless @firing
 * is NULL. An update may use the room of its own field, and none beyond.
 */
void fbt_machine_release(struct fbt_firing *firing, struct fbt_machine *machine);
/* Follows the key of @words that ends the output with what is to be done under it. */
enum fbtrace_fault fbt_put_update(struct fbt_machine *machine, unsigned int words,
				  enum fbtrace_aggregation function, __int128 value);

#endif
