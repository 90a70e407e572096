// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdint.h>

#include "core/variables.h"
#include "harness.h"
#include "native_host.h"
#include "record/pool.h"
#include "trace/fields.h"

u64 memory[64] __attribute__((aligned(512)));

void die(const char *format, ...)
{
	struct text line = {};
	char message[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	text_add_printable(&line, message, strlen(message));
	puts(text_string(&line));
	fflush(stdout);
	abort(); /* which has a fuzzer save its input */
}

static u64 random_word(void)
{
	static u64 state = 0x2545f4914f6cdd1d;

	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state;
}

u64 random_below(u64 limit)
{
	return (random_word() >> 8) % limit;
}

u64 random_value(void)
{
	static const u8 edges[] = { 0, 1, 7, 8, 15, 16, 31, 32, 63 };
	u64 value = (1ULL << edges[random_below(ARRAY_SIZE(edges))]) + random_below(5) - 2;

	if (!random_below(3))
		return random_word();
	return random_below(2) ? value : -value;
}

struct fbtrace_insn random_insn(void)
{
	static const s32 limits[] = { 3, 9, 70, FBTRACE_MAX_STRING + 2 };

	return (struct fbtrace_insn){
		.op = random_below(FBTRACE_OPS + 1),
		.dst = random_below(FBTRACE_REGISTERS + 1),
		.a = random_below(FBTRACE_REGISTERS + 1),
		.b = random_below(random_below(4) ? FBTRACE_REGISTERS + 1 : 256),
		.imm = random_below(8) ? (s32)random_below(limits[random_below(4)]) :
					 (s32)random_value(),
	};
}

static bool is_readable(u64 addr, size_t size)
{
	return addr - (uintptr_t)memory <= sizeof(memory) - size;
}

enum fbtrace_fault fbt_firing_variable(struct fbt_firing *firing, enum fbtrace_variable variable,
				       __u64 *value)
{
	*value = variable == FBTRACE_VARIABLE_TASK ? (uintptr_t)&mock_task :
		 variable == FBTRACE_VARIABLE_TID  ? (u32)firing->variables[variable] :
						     firing->variables[variable];
	return FBTRACE_FAULT_NONE;
}

enum fbtrace_fault fbt_firing_argument(struct fbt_firing *firing, unsigned int word, __u64 *value)
{
	*value = firing->arguments[word];
	return FBTRACE_FAULT_NONE;
}

/* In the kernel, these are memory like any other. */
struct mock_task mock_task = { { "cat\0old name", "f", "vmlinux" } };
static const char *literals_start, *literals_end;

/* Apart, so that the sanitizer sees a write past any of them. */
static u64 globals[FBTRACE_GLOBALS_SIZE / sizeof(u64)], scratch[FBTRACE_SCRATCH_SIZE / sizeof(u64)];
static const u64 zeroes[FBTRACE_MAX_DYNAMIC_WORDS + 1];
static struct fbt_pool pool;
static struct fbt_variables variables = { &pool };

void fbt_firing_lend_memory(struct fbt_firing *firing, struct fbt_memory *lent)
{
	if (!pool.chunks)
		pool_begin(&pool, 16 << 20);
	*lent = (struct fbt_memory){ { { (u8 *)globals, sizeof(globals) },
				       { (u8 *)scratch, sizeof(scratch) } },
				     &variables,
				     zeroes,
				     .task = 1 };
}

u64 take_written_memory(void)
{
	const u64 key[] = { FBTRACE_DYNAMIC_TASK, 1 };
	struct fbt_variable *own = pool.chunks ? fbt_variable_find(&variables, key, 2) : NULL;
	u64 hash = 0;

	for (size_t i = 0; i < WRITTEN_WORDS; i++) {
		hash = (hash + globals[i]) * FBT_HASH_FACTOR + scratch[i];
		globals[i] = scratch[i] = 0;
	}
	for (size_t i = 0; own && i < own->value_words; i++) {
		hash += fbt_value_of(own)[i] * (2 * i + 1);
		fbt_value_of(own)[i] = 0;
	}
	return hash;
}

bool fbt_firing_descends_from(struct fbt_firing *firing, u64 pid)
{
	return pid == 1;
}

int fbt_firing_path(struct fbt_firing *firing, enum fbtrace_pointee kind, u64 addr, char *to)
{
	return addr ? sprintf(to, "/path/%u", kind) : -1;
}

static bool copy_within(void *to, u64 addr, size_t size, const void *start, const void *end)
{
	size_t there;

	if (addr < (uintptr_t)start || addr >= (uintptr_t)end)
		return false;
	there = size < (uintptr_t)end - addr ? size : (uintptr_t)end - addr;
	memmove(to, (void *)(uintptr_t)addr, there);
	memset((u8 *)to + there, 0, size - there);
	return true;
}

bool fbt_firing_read(void *to, __u64 addr, unsigned int size)
{
	return (size <= sizeof(memory) && is_readable(addr, size) &&
		memcpy(to, (void *)(uintptr_t)addr, size)) ||
	       copy_within(to, addr, size, globals, globals + ARRAY_SIZE(globals)) ||
	       copy_within(to, addr, size, scratch, scratch + ARRAY_SIZE(scratch)) ||
	       copy_within(to, addr, size, mock_task.names, mock_task.names + FBTRACE_NAMES) ||
	       copy_within(to, addr, size, literals_start, literals_end);
}

const char *fbt_firing_literal(struct fbt_firing *firing, __u32 offset)
{
	literals_start = firing->literals;
	literals_end = literals_start + firing->literals_size;
	return firing->literals + offset;
}

const char *fbt_firing_name(struct fbt_firing *firing, enum fbtrace_name name, __u64 *bound)
{
	*bound = name == FBTRACE_NAME_TASK ? FBTRACE_TASK_NAME_SIZE : strlen(mock_task.names[name]);
	return mock_task.names[name];
}

/* A stack has no frames here, and shows the depth that was asked for. */
enum fbtrace_fault fbt_firing_put(struct fbt_firing *firing, struct fbt_machine *machine,
				  const struct fbtrace_insn *insn)
{
	enum fbtrace_field_kind kind = insn->op == FBTRACE_OP_PUT_OUTPUT ? FBTRACE_FIELD_OUTPUT :
				       insn->op == FBTRACE_OP_PUT_STACK	 ? FBTRACE_FIELD_STACK :
									   FBTRACE_FIELD_USER_STACK;
	struct fbtrace_field *field = fbt_field_start(machine, kind, 0);

	if (!field)
		return FBTRACE_FAULT_OUTPUT_FULL;
	field->index = insn->imm;
	fbt_field_finish(machine, field, 0);
	return FBTRACE_FAULT_NONE;
}

static void describe(struct text *text, const u64 *words, size_t count)
{
	for (size_t i = 0; i < count;) {
		const struct fbtrace_field *field = (const void *)&words[i];

		i += FBTRACE_FIELD_WORDS(field->size);
		check(i <= count);
		if (field->kind == FBTRACE_FIELD_OUTPUT)
			text_addf(text, " #%u", field->index);
		else if (field->kind == FBTRACE_FIELD_STRING)
			text_addf(text, " '%.*s'%s",
				  field->flags & FBTRACE_FIELD_UNREADABLE ? 0 : (int)field->size,
				  (const char *)field->data,
				  field->flags & FBTRACE_FIELD_CUT ? "..." : "");
		else if (field->kind != FBTRACE_FIELD_INTEGER)
			text_addf(text, " %sstack%u", field->kind == FBTRACE_FIELD_STACK ? "" : "u",
				  field->index);
		else if (field->flags & FBTRACE_FIELD_CODE)
			text_addf(text, " code:%llx", field->data[0]);
		else if (field->flags & FBTRACE_FIELD_SIGNED)
			text_addf(text, " %lld", field->data[0]);
		else
			text_addf(text, " %lluu", field->data[0]);
	}
}

void check_output(const struct fbt_machine *machine)
{
	struct fields fields = { machine->output, machine->output + machine->length };

	check(machine->length <= FBTRACE_MAX_OUTPUT_WORDS);
	while (fields_next(&fields))
		;
	check(fields.at == fields.end);
}

enum fbtrace_fault fbt_firing_aggregate(struct fbt_firing *firing, struct fbt_machine *machine,
					unsigned int words, enum fbtrace_aggregation function,
					__int128 value)
{
	text_addf(&firing->log, " %s", aggregation_name(function));
	describe(&firing->log, machine->output + machine->length - words, words);
	if (function != FBTRACE_AGGREGATE_COUNT) {
		text_add(&firing->log, " = ");
		text_add_wide(&firing->log, value);
	}
	return FBTRACE_FAULT_NONE;
}

enum fbtrace_fault fbt_firing_update(struct fbt_firing *firing, struct fbt_machine *machine,
				     const struct fbtrace_insn *insn)
{
	return fbt_machine_update(firing, machine, insn);
}

void fbt_firing_fault(struct fbt_firing *firing, enum fbtrace_fault fault)
{
	firing->faults++;
}

static bool compile_all(struct build *build, const struct target *target)
{
	struct demand demand = {};
	bool suits = !compiler_declare(&build->compiler, target);

	vec_for_each(clause, &build->script.clauses) {
		struct use use = { *clause, .is_bare = true, .is_named = true };

		vec_for_each(spec, &(*clause)->specs.list) {
			use.points |= spec->points;
			use.is_bare &= spec->is_bare;
		}
		if ((*clause)->handles_errors)
			suits = suits && !compiler_check_handler(&build->compiler, *clause, target);
		suits = suits && clause_suits(&build->compiler, &use, target, true);
		*vec_add(&demand.uses.list) = use;
	}
	suits = suits && !compile_function(&build->compiler, target, &demand, &build->compiled);
	free(demand.uses.list.items);
	return suits;
}

bool try_build(struct build *build, const struct target *target, const char *text, bool holds)
{
	struct compiler *compiler = &build->compiler;

	*build = (struct build){ .compiler = { .script = &build->script, .holds = holds } };
	build->is_parsed = !script_parse(&build->script, text) && !script_complete(&build->script);
	if (!build->is_parsed || !compile_all(build, target))
		return false;
	if (!fbt_verify(compiler->code.items, compiler->code.count, compiler->literals.bytes.data,
			compiler->literals.bytes.length))
		die("the verifier refuses %s", text);
	return true;
}

void must_build(struct build *build, const struct target *target, const char *text)
{
	if (!try_build(build, target, text, 0))
		die("cannot compile %s", text);
}

void build_free(struct build *build)
{
	compiler_reset(&build->compiler);
	script_free(&build->script);
}

const struct fbtrace_program *program_at(const struct build *build, enum fbtrace_point point)
{
	u32 number = build->compiled.programs[point];

	check(number && number <= build->compiler.programs.count);
	return &build->compiler.programs.items[number - 1];
}

void run(const struct build *build, enum fbtrace_point point, struct fbt_firing *firing,
	 struct fbt_machine *machine)
{
	for (int i = 0; i < FBTRACE_REGISTERS; i++)
		machine->registers[i] = random_word();
	firing->literals = build->compiler.literals.bytes.data;
	firing->literals_size = build->compiler.literals.bytes.length;
	literals_start = literals_end = NULL;
	firing->faults = 0;
	fbt_machine_reset(machine);
	(firing->is_native ? run_natively : fbt_machine_run)(
		firing, machine, &build->compiler.code.items[program_at(build, point)->start]);
	if (machine->exits)
		text_addf(&firing->log, " exit=%u", machine->exit_status);
}

void expect(const struct target *target, struct fbt_firing *firing, const char *text,
	    const char *wanted)
{
	static struct fbt_machine machine;
	struct text *log = &firing->log;
	struct build build;

	must_build(&build, target, text);
	run(&build, build.compiled.programs[FBTRACE_RETURN] ? FBTRACE_RETURN : FBTRACE_ENTRY,
	    firing, &machine);
	if (machine.record)
		text_add(log, " record");
	describe(log, machine.output, machine.length);
	if (firing->faults)
		text_addf(log, " faults=%u", firing->faults);
	if (strcmp(text_string(log) + !!log->length, wanted) != 0)
		die("%s gave [%s ], not [ %s ]", text, text_string(log), wanted);
	text_free(log);
	*log = (struct text){};
	build_free(&build);
}

static char *captured;
static size_t captured_size;
static FILE *real_stderr;

void capture_start(void)
{
	real_stderr = stderr;
	free(captured);
	stderr = open_memstream(&captured, &captured_size);
}

const char *capture_end(void)
{
	fclose(stderr);
	stderr = real_stderr;
	return captured;
}
