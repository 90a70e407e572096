// SPDX-License-Identifier: GPL-2.0
/* The kernel as the clause machine's host: what programs can see, and where their updates go. */
#include <linux/cred.h>

#include "core/machine.h"
#include "fire/capture.h"
#include "fire/firing.h"
#include "fire/process.h"
#include "fire/stream.h"

static_assert(TASK_COMM_LEN == FBTRACE_TASK_NAME_SIZE);

struct fbt_machines __percpu *fbt_machines __ro_after_init;

void fbt_firing_fault(struct fbt_firing *firing, enum fbtrace_fault fault)
{
	fbt_count_fault(firing->cpu, fault);
}

/* Those that are seldom wanted, or that native code mostly has at hand. */
static noinline enum fbtrace_fault event_variable(struct fbt_firing *firing,
						  enum fbtrace_variable variable, u64 *value)
{
	const struct fbt_event *event = firing->event;

	if (variable <= FBTRACE_VARIABLE_TID)
		*value = fbt_visible_id(firing->enabling->clauses->script->pid_ns,
					variable == FBTRACE_VARIABLE_PID ? PIDTYPE_TGID :
									   PIDTYPE_PID);
	else if (variable == FBTRACE_VARIABLE_CALLER)
		*value = fbt_capture_caller(event);
	else if (variable == FBTRACE_VARIABLE_OFFSET)
		*value = event->ip - event->function;
	else if (variable == FBTRACE_VARIABLE_IP)
		*value = event->ip;
	else if (variable == FBTRACE_VARIABLE_FLAGS && fbt_regs_of(event))
		*value = event->regs->flags;
	else if (event->kind == FBTRACE_KIND_RETURN &&
		 (variable == FBTRACE_VARIABLE_RESULT || variable == FBTRACE_VARIABLE_RESULT_HIGH))
		*value = event->values[variable - FBTRACE_VARIABLE_RESULT];
	else if (variable == FBTRACE_VARIABLE_STACK_DEPTH)
		*value = fbt_capture_depth(event);
	else if (variable >= FBTRACE_VARIABLE_PPID)
		*value = fbt_process_variable(firing, variable);
	else
		return FBTRACE_FAULT_NO_ENTRY;
	return FBTRACE_FAULT_NONE;
}

static noinline enum fbtrace_fault get_timestamp(struct fbt_firing *firing, u64 *value)
{
	*value = fbt_clock_timestamp(&firing->cpu->sink->clock, fbt_firing_time(firing));
	return FBTRACE_FAULT_NONE;
}

/* It needs no stack frame of its own, which would be most of the cost of these. */
enum fbtrace_fault fbt_firing_variable(struct fbt_firing *firing, enum fbtrace_variable variable,
				       u64 *value)
{
	if (variable == FBTRACE_VARIABLE_TIMESTAMP)
		return get_timestamp(firing, value);
	/* A firing that has a frame has its time too. */
	if (variable == FBTRACE_VARIABLE_DURATION && firing->frame)
		*value = fbt_frame_age(firing->frame, &firing->cpu->sink->clock, firing->time);
	else if (variable == FBTRACE_VARIABLE_UID)
		*value = __kuid_val(current_uid());
	else if (variable == FBTRACE_VARIABLE_CPU)
		*value = raw_smp_processor_id();
	else if (variable == FBTRACE_VARIABLE_IS_NEW_CALL)
		*value = firing->is_new_call;
	else
		return event_variable(firing, variable, value);
	return FBTRACE_FAULT_NONE;
}

enum fbtrace_fault fbt_firing_argument(struct fbt_firing *firing, unsigned int word, u64 *value)
{
	const struct fbt_frame *frame = firing->frame;
	const struct fbt_event *event = firing->event;

	if (event->kind == FBTRACE_KIND_RETURN) {
		if (!frame || word >= frame->facts.nr_args)
			return FBTRACE_FAULT_NO_ENTRY;
		*value = frame->args[word];
	} else if (word < event->nr_values) {
		*value = event->values[word];
	} else if (!event->ip || fbt_regs_of(event) || event->kind == FBTRACE_KIND_PATH ||
		   !fbt_capture(value, (u64)&event->sp[1 + word - event->nr_values], sizeof(u64))) {
		/* The function may take fewer than it is asked for, and a stack has an end. */
		*value = 0;
		return FBTRACE_FAULT_ADDRESS;
	}
	return FBTRACE_FAULT_NONE;
}

bool fbt_firing_read(void *to, u64 addr, unsigned int size)
{
	return fbt_capture(to, addr, size);
}

void fbt_firing_lend_memory(struct fbt_firing *firing, struct fbt_memory *memory)
{
	size_t index = raw_smp_processor_id() * FBTRACE_LANES + fbt_lane_of(firing->event->context);
	const struct fbt_stores *stores = firing->cpu->sink->stores;
	void *scratch = smp_load_acquire(&stores->scratch);

	memory->areas[FBTRACE_AREA_SCRATCH] =
		scratch ? (struct fbt_area){ scratch + index * FBTRACE_SCRATCH_SIZE,
					     FBTRACE_SCRATCH_SIZE } :
			  (struct fbt_area){};
	memory->variables = smp_load_acquire(&stores->variables);
	memory->areas[FBTRACE_AREA_GLOBALS] =
		memory->variables ? (struct fbt_area){ stores->globals, FBTRACE_GLOBALS_SIZE } :
				    (struct fbt_area){};
	memory->zeroes = memory->variables ? stores->globals + FBTRACE_GLOBALS_SIZE : NULL;
	memory->task = (unsigned long)current;
}

const char *fbt_firing_literal(struct fbt_firing *firing, u32 offset)
{
	return firing->enabling->clauses->script->literals + offset;
}

const char *fbt_firing_name(struct fbt_firing *firing, enum fbtrace_name name, u64 *bound)
{
	const struct fbt_clauses *clauses = firing->enabling->clauses;

	if (name == FBTRACE_NAME_TASK) {
		*bound = TASK_COMM_LEN;
		return current->comm;
	}
	*bound = name == FBTRACE_NAME_FUNCTION ? clauses->function_length : FBTRACE_MAX_MODULE;
	return name == FBTRACE_NAME_FUNCTION ? clauses->function : clauses->module;
}

/* One serves all of a firing's user stacks. It takes no more than a quarter of the lane. */
static bool take_sample(struct fbt_firing *firing)
{
	const struct fbt_lane *lane =
		&firing->cpu->streams[fbt_lane_of(firing->event->context)].lane;
	u32 room = min_t(u64, lane->words * sizeof(u64) / 4,
			 FBTRACE_MAX_SAMPLE - sizeof(*firing->sample));

	if (firing->sample)
		return true;
	firing->sample = fbt_firing_sample_room(firing);
	if (!firing->sample)
		return false;
	*firing->sample = (struct fbtrace_field){ .kind = FBTRACE_FIELD_SAMPLE };
	firing->sample->size = fbt_capture_sample(firing->sample, fbt_firing_time(firing), room);
	return true;
}

static u32 fill_user_stack(struct fbt_firing *firing, struct fbtrace_field *field, u32 depth)
{
	field->data[0] = fbt_visible_id(firing->cpu->sink->pid_ns, PIDTYPE_TGID);
	if (fbt_has_user_stack()) {
		field->flags = take_sample(firing) ? FBTRACE_FIELD_UNWIND : FBTRACE_FIELD_CUT;
		field->index = depth;
	}
	return sizeof(u64);
}

enum fbtrace_fault fbt_firing_put(struct fbt_firing *firing, struct fbt_machine *machine,
				  const struct fbtrace_insn *insn)
{
	bool is_output = insn->op == FBTRACE_OP_PUT_OUTPUT;
	struct fbtrace_field *field = fbt_field_start(machine, FBTRACE_FIELD_OUTPUT,
						      is_output ? 0 : insn->imm * sizeof(u64));
	u32 size = 0;

	if (!field)
		return FBTRACE_FAULT_OUTPUT_FULL;
	if (is_output) {
		field->index = firing->enabling->clauses->script->first_output + insn->imm;
	} else if (insn->op == FBTRACE_OP_PUT_STACK) {
		field->kind = FBTRACE_FIELD_STACK;
		size = fbt_capture_stack(field, firing->event, insn->imm);
	} else {
		field->kind = FBTRACE_FIELD_USER_STACK;
		size = fill_user_stack(firing, field, insn->imm);
	}
	fbt_field_finish(machine, field, size);
	return FBTRACE_FAULT_NONE;
}

static struct fbtrace_field *first_to_unwind(u64 *key, const u64 *end)
{
	struct fbtrace_field *field;

	for (; key < end; key += FBTRACE_FIELD_WORDS(field->size)) {
		field = (struct fbtrace_field *)key;
		if (field->kind == FBTRACE_FIELD_USER_STACK && field->flags & FBTRACE_FIELD_UNWIND)
			return field;
	}
	return NULL;
}

/* Returns false if the key needs no unwinding, or has to go without so that the update counts. */
static noinline bool leave_to_recorder(struct fbt_firing *firing, u64 *key, unsigned int words,
				       enum fbtrace_aggregation function, __int128 value)
{
	struct fbtrace_field *stack = first_to_unwind(key, key + words);
	struct fbt_machine *machine = firing->machine;

	if (!stack)
		return false;
	if (!fbt_put_update(machine, words, function, value) &&
	    fbt_stream_write_update(firing->cpu, key, machine->output + machine->length - key,
				    firing->sample))
		return true;
	for (; stack; stack = first_to_unwind(key, key + words))
		stack->flags = FBTRACE_FIELD_CUT;
	fbt_firing_fault(firing, FBTRACE_FAULT_NO_SAMPLE);
	return false;
}

/* Nearly every update is of a row that is there. */
enum fbtrace_fault fbt_firing_update(struct fbt_firing *firing, struct fbt_machine *machine,
				     const struct fbtrace_insn *insn)
{
	const struct fbt_tables *tables = smp_load_acquire(&firing->cpu->sink->stores->tables);
	struct fbtrace_row *row = NULL;
	u64 value;

	if (likely(tables && !firing->sample && !machine->holds &&
		   fbt_lane_of(firing->event->context) == FBTRACE_LANE_MAIN))
		row = fbt_table_find(tables, &firing->cpu->tables[FBTRACE_LANE_MAIN],
				     &machine->output[machine->key],
				     machine->length - machine->key);
	if (unlikely(!row))
		return fbt_machine_update(firing, machine, insn);
	machine->length = machine->key;
	value = machine->registers[insn->a];
	fbt_row_update(row, insn->b, value, insn->imm ? (s64)value >> 63 : 0);
	return FBTRACE_FAULT_NONE;
}

enum fbtrace_fault fbt_firing_aggregate(struct fbt_firing *firing, struct fbt_machine *machine,
					unsigned int words, enum fbtrace_aggregation function,
					__int128 value)
{
	struct fbt_tables *tables = smp_load_acquire(&firing->cpu->sink->stores->tables);
	struct fbt_table *table = &firing->cpu->tables[fbt_lane_of(firing->event->context)];
	u64 *key = &machine->output[machine->length - words];

	if (firing->sample && leave_to_recorder(firing, key, words, function, value))
		return FBTRACE_FAULT_NONE;
	return tables && fbt_table_update(tables, table, key, words, function, value) ?
		       FBTRACE_FAULT_NONE :
		       FBTRACE_FAULT_TABLE_FULL;
}
