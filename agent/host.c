// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A process as the clause machine's host: what programs can see, and where their updates go. */
#include "agent/firing.h"
#include "agent/read.h"
#include "agent/system.h"
#include "core/machine.h"
#include "core/native.h"

#define MAX_ID_NAPS 10

/* In trampolines.S. No load can be made without a check, so the second always gives up. */
extern const u8 agent_leave[], agent_no_load[];

agent_compile_fn agent_compile;

u32 agent_compile(const struct agent_program *program, u32 *places, u8 *bytes, unsigned long addr)
{
	struct fbt_native_host host = { .leave = (unsigned long)agent_leave,
					.name_in_task = offsetof(struct agent_slot, comm),
					.literals = program->literals };
	struct fbt_native native = { &host, program->start, places };
	u32 size;

	for (int i = 0; i < FBT_LOAD_SIZES; i++)
		host.loads[i] = (unsigned long)agent_no_load;
	size = fbt_native_measure(&native);
	if (bytes)
		fbt_native_assemble(&native, bytes, addr);
	return size;
}

/* Every chunk is ready from the start. */
void fbt_pool_ask_for_more(struct fbt_pool *pool)
{
}

void fbt_firing_fault(struct fbt_firing *firing, enum fbtrace_fault fault)
{
	count_fault(fault);
}

/* Under a filter, a new thread has to wait until its parent tells it who it is. */
static const struct agent_slot *named_slot(const struct fbt_firing *firing)
{
	const struct agent_slot *slot = firing->visit->thread->slot;

	for (int naps = 0; naps < MAX_ID_NAPS && !smp_load_acquire(&slot->tid); naps++)
		system_nap(&slot->tid, 0);
	return slot;
}

static u32 process_id(const struct fbt_firing *firing)
{
	return READ_ONCE(named_slot(firing)->outer_pid) ?: named_slot(firing)->pid;
}

static u32 refresh(u32 *known, long number)
{
	long id = system_call(number, 0, 0, 0, 0, 0);

	if (id >= 0)
		*known = id;
	return *known;
}

static u64 thread_variable(const struct fbt_firing *firing, enum fbtrace_variable variable)
{
	struct agent_slot *slot = firing->visit->thread->slot;

	switch (variable) {
	case FBTRACE_VARIABLE_PID:
		return process_id(firing);
	case FBTRACE_VARIABLE_TID:
		return READ_ONCE(named_slot(firing)->outer_tid) ?: slot->tid;
	case FBTRACE_VARIABLE_PPID:
		return refresh(&slot->ppid, __NR_getppid);
	case FBTRACE_VARIABLE_UID:
		return refresh(&slot->uid, __NR_getuid);
	case FBTRACE_VARIABLE_GID:
		return refresh(&slot->gid, __NR_getgid);
	case FBTRACE_VARIABLE_CGROUP:
		return slot->cgroup;
	case FBTRACE_VARIABLE_CPU:
		return read_cpu();
	default:
		return 0;
	}
}

enum fbtrace_fault fbt_firing_variable(struct fbt_firing *firing, enum fbtrace_variable variable,
				       u64 *value)
{
	const struct agent_clock *clock = current_clock();
	const struct visit *visit = firing->visit;

	switch (variable) {
	case FBTRACE_VARIABLE_TIMESTAMP:
		*value = agent_ns(clock, visit->time);
		break;
	case FBTRACE_VARIABLE_WALL_TIME:
		*value = agent_ns(clock, visit->time) + clock->wall_offset;
		break;
	case FBTRACE_VARIABLE_DURATION:
		if (!firing->call || !firing->call->has_entry)
			return FBTRACE_FAULT_NO_ENTRY;
		*value = agent_scale(clock, visit->time - firing->call->frame.time);
		break;
	case FBTRACE_VARIABLE_RESULT:
	case FBTRACE_VARIABLE_RESULT_HIGH:
		if (!firing->has_values)
			return FBTRACE_FAULT_NO_RESULT;
		*value = firing->values[variable - FBTRACE_VARIABLE_RESULT];
		break;
	case FBTRACE_VARIABLE_CALLER:
		*value = firing->site->kind == AGENT_POINT ? 0 : *(const u64 *)site_sp(visit->regs);
		break;
	case FBTRACE_VARIABLE_IS_NEW_CALL:
		*value = firing->is_new_call;
		break;
	case FBTRACE_VARIABLE_OFFSET:
		*value = firing->site->offset;
		break;
	default:
		*value = thread_variable(firing, variable);
	}
	return FBTRACE_FAULT_NONE;
}

enum fbtrace_fault fbt_firing_argument(struct fbt_firing *firing, unsigned int word, u64 *value)
{
	const struct fbt_machine *machine = &firing->visit->workspace->machine;
	const struct visit *visit = firing->visit;

	*value = 0;
	if (word < machine->nr_arguments)
		*value = machine->arguments[word];
	else if (firing_is_return(firing))
		return FBTRACE_FAULT_NO_ENTRY;
	else if (firing->site->kind == AGENT_ENTRY &&
		 !read_all(visit->thread, visit->regs, value,
			   site_sp(visit->regs) + (1 + word - FBTRACE_MAX_ARGS) * sizeof(u64),
			   sizeof(u64)))
		return FBTRACE_FAULT_ADDRESS;
	return FBTRACE_FAULT_NONE;
}

const char *fbt_firing_literal(struct fbt_firing *firing, u32 offset)
{
	return firing->program->literals + offset;
}

const char *fbt_firing_name(struct fbt_firing *firing, enum fbtrace_name name, u64 *bound)
{
	const struct agent_function *function = firing->site->function;

	*bound = name == FBTRACE_NAME_TASK     ? FBTRACE_TASK_NAME_SIZE :
		 name == FBTRACE_NAME_FUNCTION ? function->name_length :
						 FBTRACE_MAX_STRING;
	return name == FBTRACE_NAME_TASK     ? firing->visit->thread->slot->comm :
	       name == FBTRACE_NAME_FUNCTION ? function->name :
					       function->module;
}

void fbt_firing_lend_memory(struct fbt_firing *firing, struct fbt_memory *memory)
{
	memory->areas[FBTRACE_AREA_GLOBALS] =
		(struct fbt_area){ image.globals, FBTRACE_GLOBALS_SIZE };
	memory->areas[FBTRACE_AREA_SCRATCH] =
		(struct fbt_area){ firing_scratch(firing), FBTRACE_SCRATCH_SIZE };
	memory->zeroes = image.zeroes;
	memory->variables = image.variables;
	memory->task = firing->visit->thread->index + 1;
}

/* The checker refuses what would need these two. */
bool fbt_firing_descends_from(struct fbt_firing *firing, u64 pid)
{
	return false;
}

int fbt_firing_path(struct fbt_firing *firing, enum fbtrace_pointee kind, u64 addr, char *to)
{
	return -1;
}

/* One serves all of a firing's stacks. */
static void take_sample(struct fbt_firing *firing)
{
	struct fbtrace_field *field = firing->sample = firing_sample_room(firing);
	struct fbtrace_sample *sample = (struct fbtrace_sample *)field->data;
	const struct visit *visit = firing->visit;

	sample->time = visit->time;
	fbt_copy_words(sample->registers, visit->regs->gprs, AGENT_RIP);
	sample->registers[AGENT_RSP] = site_sp(visit->regs);
	sample->registers[AGENT_RIP] = site_address(visit->regs);
	sample->start = (site_sp(visit->regs) & -sizeof(u64)) - AGENT_RED_ZONE;
	sample->size = read_some(visit->thread, visit->regs, sample->words, sample->start,
				 FBTRACE_MAX_SAMPLE - sizeof(*field) - sizeof(*sample));
	*field = (struct fbtrace_field){ FBTRACE_FIELD_SAMPLE,
					 .size = sizeof(*sample) + sample->size };
}

/* Here every stack is the user's. */
enum fbtrace_fault fbt_firing_put(struct fbt_firing *firing, struct fbt_machine *machine,
				  const struct fbtrace_insn *insn)
{
	bool is_output = insn->op == FBTRACE_OP_PUT_OUTPUT;
	struct fbtrace_field *field = fbt_field_start(
		machine, is_output ? FBTRACE_FIELD_OUTPUT : FBTRACE_FIELD_USER_STACK,
		is_output ? 0 : insn->imm * sizeof(u64));

	if (!field)
		return FBTRACE_FAULT_OUTPUT_FULL;
	field->index = insn->imm;
	if (!is_output) {
		field->flags = FBTRACE_FIELD_UNWIND;
		field->data[0] = 0; /* the tool knows the process */
		if (!firing->sample)
			take_sample(firing);
	}
	fbt_field_finish(machine, field, is_output ? 0 : sizeof(u64));
	return FBTRACE_FAULT_NONE;
}

/* Only the tool can unwind a stack, or name an address, which means another thing in each process. */
static bool is_for_tool(const u64 *key, const u64 *end)
{
	const struct fbtrace_field *field;

	for (; key < end; key += FBTRACE_FIELD_WORDS(field->size)) {
		field = (const struct fbtrace_field *)key;
		if (field->kind == FBTRACE_FIELD_USER_STACK ||
		    (field->kind == FBTRACE_FIELD_INTEGER && field->flags & FBTRACE_FIELD_CODE))
			return true;
	}
	return false;
}

static enum fbtrace_fault leave_to_tool(struct fbt_firing *firing, struct fbt_machine *machine,
					unsigned int words, enum fbtrace_aggregation function,
					__int128 value)
{
	struct fbt_record record = { .tag = FBTRACE_TAG(AGENT_REC_UPDATE, 1),
				     .fields = &machine->output[machine->length - words],
				     .sample = firing->sample };
	enum fbtrace_fault fault = fbt_put_update(machine, words, function, value);

	record.field_words = machine->output + machine->length - record.fields;
	return fault					    ?:
		       write_record(firing->visit, &record) ? FBTRACE_FAULT_NONE :
							      FBTRACE_FAULT_TABLE_FULL;
}

enum fbtrace_fault fbt_firing_aggregate(struct fbt_firing *firing, struct fbt_machine *machine,
					unsigned int words, enum fbtrace_aggregation function,
					__int128 value)
{
	const struct fbt_tables *tables = &image.tables[smp_load_acquire(&image.tables_index)];
	const struct visit *visit = firing->visit;
	u64 *key = &machine->output[machine->length - words];

	if (is_for_tool(key, key + words))
		return leave_to_tool(firing, machine, words, function, value);
	return fbt_table_update(
		       (struct fbt_tables *)tables,
		       &visit->thread->slot->tables[visit->level - visit->thread->seat.levels], key,
		       words, function, value) ?
		       FBTRACE_FAULT_NONE :
		       FBTRACE_FAULT_TABLE_FULL;
}

enum fbtrace_fault fbt_firing_update(struct fbt_firing *firing, struct fbt_machine *machine,
				     const struct fbtrace_insn *insn)
{
	return fbt_machine_update(firing, machine, insn);
}
