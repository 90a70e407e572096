// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "agent/firing.h"
#include "agent/read.h"
#include "core/held.h"
#include "core/strings.h"

#define READ_VECTOR(n)                                             \
	case n:                                                    \
		asm volatile("movq %%xmm" #n ", %0" : "=r"(word)); \
		break

/* No code of the agent touches them, so they are still the program's. */
static u64 read_vector(unsigned int index)
{
	u64 word = 0;

	switch (index) {
		READ_VECTOR(0);
		READ_VECTOR(1);
		READ_VECTOR(2);
		READ_VECTOR(3);
		READ_VECTOR(4);
		READ_VECTOR(5);
		READ_VECTOR(6);
		READ_VECTOR(7);
	}
	return word;
}

/* Saving the whole state raises no exception, whatever is in it. Restoring it undoes the rest. */
static noinline u64 read_x87(unsigned int index)
{
	struct {
		u32 environment[7];
		u8 stack[80];
	} state;
	u64 words[2] = {};

	asm volatile("fnsave %0; frstor %0" : "=m"(state));
	__builtin_memcpy(words, state.stack, 10);
	return words[index];
}

static u64 read_register(const struct regs *regs, enum agent_register number)
{
	if (number == AGENT_RSP)
		return site_sp(regs);
	return number < AGENT_RIP  ? regs->gprs[number] :
	       number == AGENT_RIP ? site_address(regs) :
				     0;
}

static noinline u64 read_rare_source(const struct visit *visit, const struct agent_source *source)
{
	const struct regs *regs = visit->regs;
	u64 word = 0;

	switch (source->kind) {
	case AGENT_CONSTANT:
		return source->offset;
	case AGENT_REGISTER:
		return read_register(regs, source->base) >> source->scale;
	case AGENT_VECTOR:
		return read_vector(source->base);
	case AGENT_X87:
		return read_x87(source->base);
	case AGENT_STACK:
		return *(const u64 *)(site_sp(regs) + source->offset);
	default:
		if (!read_all(visit->thread, regs, &word,
			      read_register(regs, source->base) + source->offset +
				      read_register(regs, source->index) * source->scale,
			      source->size))
			count_fault(FBTRACE_FAULT_ADDRESS);
		return word;
	}
}

static u64 read_source(const struct visit *visit, const struct agent_source *source)
{
	unsigned int spare = 64 - source->size * 8;
	u64 word;

	if (likely(source->kind == AGENT_REGISTER && !source->size))
		return visit->regs->gprs[source->base];
	word = read_rare_source(visit, source);
	if (!source->size)
		return word;
	return source->is_signed ? (u64)((s64)(word << spare) >> spare) : word << spare >> spare;
}

void firing_gather(struct fbt_firing *firing)
{
	const struct agent_values *values = firing->site->values;

	/* A program may ask for both words of any result. */
	firing->values[0] = firing->values[1] = 0;
	for (unsigned int i = 0; firing->has_values && i < values->count; i++)
		firing->values[i] = read_source(firing->visit, &values->sources[i]);
}

static struct fbt_machine *machine_of(const struct fbt_firing *firing)
{
	return &firing->visit->workspace->machine;
}

static void start_machine(struct fbt_firing *firing)
{
	struct fbt_machine *machine = machine_of(firing);
	const struct call *call = firing->call;

	firing->visit->workspace->cached = 0;
	firing->sample = NULL;
	fbt_machine_reset(machine);
	machine->firing = firing;
	machine->task = firing->visit->thread->slot;
	if (firing_is_return(firing)) {
		machine->results = firing->has_values ? firing->values : NULL;
		machine->arguments = call ? call->frame.args : NULL;
		machine->nr_arguments = call ? call->frame.facts.nr_args : 0;
	} else {
		machine->results = NULL;
		machine->arguments = firing->values;
		machine->nr_arguments = firing->site->values->count;
	}
}

static u64 *epoch_of(const struct visit *visit)
{
	return &visit->thread->slot->epochs[visit->level - visit->thread->seat.levels];
}

/* The tool frees no variable and takes no rows until the programs of an epoch have ended. */
static void begin_epoch(const struct visit *visit)
{
	if (image.has_epochs)
		xchg(epoch_of(visit), READ_ONCE(image.epoch));
}

static void end_epoch(const struct visit *visit)
{
	if (image.has_epochs)
		smp_store_release(epoch_of(visit), 0);
}

static void run(struct fbt_firing *firing, const struct agent_program *program)
{
	const void *code = program->native;

	firing->program = program;
	asm volatile("call *%0"
		     : "+a"(code)
		     : "b"(machine_of(firing))
		     : "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc", "memory");
}

bool firing_passes_root(struct fbt_firing *firing)
{
	start_machine(firing);
	begin_epoch(firing->visit);
	run(firing, firing->site->function->root_program);
	end_epoch(firing->visit);
	return machine_of(firing)->record;
}

static struct fbtrace_field *put_bytes(struct fbt_machine *machine, u64 addr, u64 size)
{
	u32 kept = size < FBTRACE_MAX_STRING ? size : FBTRACE_MAX_STRING;
	struct fbtrace_field *field = fbt_field_start(machine, FBTRACE_FIELD_ARGUMENT, kept);

	if (!field || !fbt_firing_read(field->data, addr, kept))
		return NULL;
	field->flags = kept < size ? FBTRACE_FIELD_CUT : 0;
	fbt_field_finish(machine, field, kept);
	return field;
}

static void put_strings(struct fbt_machine *machine, const struct agent_values *values,
			const u64 *words, bool is_result)
{
	for (unsigned int i = 0; values->strings >> i && i < values->shown; i++) {
		u32 length = machine->length;
		struct fbtrace_field *field;

		if (!(values->strings >> i & 1) || !words[i])
			continue;
		field = values->is_sized ? put_bytes(machine, words[i], words[i + 1]) :
					   fbt_put_string(machine, FBTRACE_FIELD_ARGUMENT, words[i],
							  ~0ULL, image.string_size);
		if (field && !(field->flags & FBTRACE_FIELD_UNREADABLE))
			field->index = is_result ? FBTRACE_RESULT_WORD : i;
		else
			machine->length = length;
	}
}

static void save_entry(const struct fbt_firing *firing)
{
	struct fbt_frame *frame = &firing->call->frame;

	frame->time = firing->visit->time;
	frame->where.cpu = read_cpu();
	frame->facts.nr_args = firing->site->values->count;
	fbt_copy_words(frame->args, firing->values, frame->facts.nr_args);
}

/* The entry's clauses run now, while memory is as the call found it. */
static void hold_entry(struct fbt_firing *firing, const struct agent_program *program)
{
	struct fbt_machine *machine = machine_of(firing);

	machine->holds = true;
	run(firing, program);
	put_strings(machine, firing->site->values, firing->values, false);
	if (!fbt_hold(&call_cells, &firing->visit->level->stock, &firing->call->frame, machine,
		      firing->sample))
		count_fault(FBTRACE_FAULT_NO_CELL);
}

/* Returns the words of output that are the entry's, or -1 if the call was not slow. */
static int release_entry(struct fbt_firing *firing)
{
	const struct call *call = firing->call;

	if (!call || !call->has_entry) {
		count_fault(FBTRACE_FAULT_NO_ENTRY);
		return -1;
	}
	if (agent_scale(current_clock(), firing->visit->time - call->frame.time) <
	    image.slower_than)
		return -1;
	firing->sample = fbt_fetch_held(&call->frame, call->frame.facts.held, machine_of(firing),
					firing_sample_room(firing));
	return (int)fbt_release_held(firing, machine_of(firing), call->frame.facts.held);
}

static void complete_return(struct fbt_firing *firing, u8 flags, unsigned int entry_words)
{
	const struct agent_values *arguments = firing->site->function->arguments;
	const struct call *call = firing->call;

	if (!(flags & FBTRACE_PROGRAM_FRAME) || !call || !call->has_entry)
		return;
	if (!fbt_put_frame(machine_of(firing), &call->frame,
			   flags & FBTRACE_PROGRAM_WHOLE_CALL ? FBTRACE_FIELD_WHOLE_CALL : 0,
			   arguments->shown, entry_words))
		count_fault(FBTRACE_FAULT_OUTPUT_FULL);
	if (!(flags & FBTRACE_PROGRAM_HOLDS))
		put_strings(machine_of(firing), arguments, call->frame.args, false);
}

static bool write_event(struct fbt_firing *firing)
{
	const struct agent_site *site = firing->site;
	const struct fbt_machine *machine = machine_of(firing);
	struct fbt_record record = {
		.nr_values = firing->has_values ? site->values->shown : 0,
		.values = firing->values,
		.has_call_site = site->kind == AGENT_ENTRY &&
				 site->function->flags & FBTRACE_PROBE_CALL_SITE,
		.call_site = (const unsigned long *)site_sp(firing->visit->regs),
		.field_words = machine->length,
		.fields = machine->output,
		.sample = firing->sample,
	};

	record.tag = FBTRACE_TAG(site - image.sites, 1 + record.nr_values + record.has_call_site);
	return write_record(firing->visit, &record);
}

static void take_effect(struct fbt_firing *firing, u8 flags, unsigned int entry_words)
{
	struct fbt_machine *machine = machine_of(firing);
	u32 none = 0;

	if (machine->record || flags & FBTRACE_PROGRAM_ALWAYS) {
		if (firing_is_return(firing))
			complete_return(firing, flags, entry_words);
		put_strings(machine, firing->site->values, firing->values,
			    firing_is_return(firing));
		if (write_event(firing) && machine->snapshot)
			fbt_fetch_add(&image.shared->snapshots, 1);
	}
	if (machine->exits && !READ_ONCE(image.shared->exit_status)) {
		WRITE_ONCE(image.shared->exit_time, firing->visit->time);
		try_cmpxchg(&image.shared->exit_status, &none, machine->exit_status + 1U);
	}
}

static void deliver_to_program(struct fbt_firing *firing, const struct agent_program *program)
{
	int entry_words = 0;

	if (!firing_is_return(firing) && program->flags & FBTRACE_PROGRAM_FRAME && firing->call)
		save_entry(firing);
	if (program->flags & FBTRACE_PROGRAM_HOLDS) {
		entry_words = firing_is_return(firing) ? release_entry(firing) : -1;
		if (!firing_is_return(firing) && firing->call)
			hold_entry(firing, program);
		if (entry_words < 0)
			return;
	}
	run(firing, program);
	take_effect(firing, program->flags, entry_words);
}

void firing_deliver(struct fbt_firing *firing)
{
	const struct agent_program *program =
		firing->site->function->programs[firing_is_return(firing)];

	start_machine(firing);
	if (!program) {
		take_effect(firing, FBTRACE_PROGRAM_ALWAYS, 0);
		return;
	}
	begin_epoch(firing->visit);
	deliver_to_program(firing, program);
	end_epoch(firing->visit);
}
