/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What the clause machine shares with its host: its state, and the functions that
 * the host defines so that programs can see the event and the world.
 */
#ifndef FBT_CORE_HOST_H
#define FBT_CORE_HOST_H

#include <fbtrace/field.h>
#include <fbtrace/row.h>

#include "core/base.h"

struct fbt_firing; /* the host's own */

struct fbt_variable;
struct fbt_variables;

struct fbt_area {
	u8 *base; /* both are whole words */
	u32 size;
};

/* What a program may write. The host sets the first part, with zeroes for what it does not have. */
struct fbt_memory {
	struct fbt_area areas[FBTRACE_AREA_POINTER];
	struct fbt_variables *variables;
	const void *zeroes; /* as many as a dynamic variable can have, for one that is not there */
	unsigned long task;

	struct fbt_variable *own; /* the task's that has no keys, once it has been found */
	bool has_claimed_own;
	u32 scratch_used;
	u32 work; /* in bytes that were handled */
	char *rest_of_tokens;
	u64 times[2]; /* the host's, so that a firing has one of each; 0 at first */
};

struct fbt_machine {
	/* Every firing clears these, so they share a word. */
	union {
		struct {
			bool record;
			bool snapshot;
			bool exits;
			u8 exit_status;
			bool holds; /* so updates stay in the output, for fbt_machine_release */
			bool has_memory;
			bool has_handler;
			bool undoes_record; /* if this action faults */
		};
		u32 effects; /* the first four, which the host has to act on */
		u64 state;
	};
	u32 length; /* of the output */
	u32 mark; /* its length at the last ACTION */
	u32 key; /* where the last PUT_OUTPUT is */

	/* The host sets these for native code, which asks it only for what is not here. */
	u32 nr_arguments;
	const u64 *arguments;
	const u64 *results; /* or NULL */
	const void *task;
	struct fbt_firing *firing;

	u64 registers[FBTRACE_REGISTERS];
	struct fbt_memory memory;
	u64 random;

	const struct fbtrace_insn *handler, *resume; /* the second is NULL unless it is running */
	unsigned int nr_handled;
	u64 fault, fault_address;

	u64 output[FBTRACE_MAX_OUTPUT_WORDS];
};

enum fbtrace_fault fbt_firing_variable(struct fbt_firing *firing, enum fbtrace_variable variable,
				       u64 *value);
enum fbtrace_fault fbt_firing_argument(struct fbt_firing *firing, unsigned int word, u64 *value);
bool fbt_firing_read(void *to, u64 addr, unsigned int size);
/* These give a string that is safe to read up to its NUL or its bound. */
const char *fbt_firing_literal(struct fbt_firing *firing, u32 offset);
const char *fbt_firing_name(struct fbt_firing *firing, enum fbtrace_name name, u64 *bound);
/* Runs PUT_OUTPUT and the two that put stacks. */
enum fbtrace_fault fbt_firing_put(struct fbt_firing *firing, struct fbt_machine *machine,
				  const struct fbtrace_insn *insn);
/* The key is the last @words of the output, which the caller then takes off. */
enum fbtrace_fault fbt_firing_aggregate(struct fbt_firing *firing, struct fbt_machine *machine,
					unsigned int words, enum fbtrace_aggregation function,
					__int128 value);
/* Runs an AGGREGATE whose key is complete: by fbt_machine_update, or quicker if it can. */
enum fbtrace_fault fbt_firing_update(struct fbt_firing *firing, struct fbt_machine *machine,
				     const struct fbtrace_insn *insn);
void fbt_firing_lend_memory(struct fbt_firing *firing, struct fbt_memory *memory);
/* Is the process that one, or a descendant of it? */
bool fbt_firing_descends_from(struct fbt_firing *firing, u64 pid);
/* Writes up to FBTRACE_MAX_STRING bytes, and returns how many; or -1 if it cannot be read. */
int fbt_firing_path(struct fbt_firing *firing, enum fbtrace_pointee kind, u64 addr, char *to);
void fbt_firing_fault(struct fbt_firing *firing, enum fbtrace_fault fault);

static inline void fbt_machine_reset(struct fbt_machine *machine)
{
	machine->state = 0;
	machine->length = machine->mark = machine->key = 0;
}

/* Most programs have no use for it, and pay nothing. */
static inline struct fbt_memory *fbt_memory_of(struct fbt_firing *firing,
					       struct fbt_machine *machine)
{
	if (!machine->has_memory) {
		struct fbt_memory *memory = &machine->memory;

		/* One by one, since a compiler would make a slow string instruction of the whole. */
		memory->areas[FBTRACE_AREA_FOUND] = (struct fbt_area){};
		memory->own = NULL;
		memory->scratch_used = memory->work = 0;
		memory->rest_of_tokens = NULL;
		memory->times[0] = memory->times[1] = 0;
		fbt_firing_lend_memory(firing, memory);
		machine->has_memory = true;
	}
	return &machine->memory;
}

/*
 * Starts a field with room for @capacity bytes, or returns NULL. It is not part
 * of the output until fbt_field_finish.
 */
static inline struct fbtrace_field *fbt_field_start(struct fbt_machine *machine,
						    enum fbtrace_field_kind kind, u32 capacity)
{
	struct fbtrace_field *field = (struct fbtrace_field *)&machine->output[machine->length];

	if (machine->length + FBTRACE_FIELD_WORDS(capacity) > FBTRACE_MAX_OUTPUT_WORDS)
		return NULL;
	*field = (struct fbtrace_field){ .kind = kind };
	return field;
}

/* In bytes, for a field that has been started. */
static inline u32 fbt_field_room(const struct fbt_machine *machine)
{
	return (FBTRACE_MAX_OUTPUT_WORDS - 1 - machine->length) * sizeof(u64);
}

static inline void fbt_field_finish(struct fbt_machine *machine, struct fbtrace_field *field,
				    u32 size)
{
	/* Keys are compared by whole words. */
	if (size % sizeof(u64))
		field->data[size / sizeof(u64)] &= (1ULL << size % sizeof(u64) * 8) - 1;
	field->size = size;
	machine->length += FBTRACE_FIELD_WORDS(size);
}

#endif
