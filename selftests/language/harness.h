/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles clauses and runs them on the kernel's own interpreter, with a mock firing. */
#ifndef LANGUAGE_HARNESS_H
#define LANGUAGE_HARNESS_H

#include "lang/compile.h"

#include "core/machine.h"
#include "core/verify.h"

struct fbt_firing {
	u64 variables[FBTRACE_VARIABLES];
	u64 arguments[FBTRACE_MAX_ARG_WORDS];
	const char *literals;
	size_t literals_size;
	unsigned int faults;
	bool is_native; /* chooses how run does it */
	struct text log; /* of aggregations and exits */
};

/* Native code reads this, and the interpreter asks the firing. */
extern struct mock_task {
	char names[FBTRACE_NAMES][FBTRACE_TASK_NAME_SIZE];
	u32 tid;
} mock_task;

/* The only memory that a program can read. */
extern u64 memory[64];

/* A hash of the task's own variable and the first words of the other areas, which it clears. */
#define WRITTEN_WORDS 64
u64 take_written_memory(void);

struct build {
	struct script script;
	struct compiler compiler;
	struct compiled compiled;
	bool is_parsed;
};

/* Prints why on one line, and aborts. */
PRINTF(1) __attribute__((noreturn)) void die(const char *format, ...);
#define check(condition) ((condition) ? (void)0 : die("line %d: %s", __LINE__, #condition))

/* The same numbers on every run. The second favours the edges of C's types. */
u64 random_below(u64 limit);
u64 random_value(void);
/* Its operands are in range, or just past it. */
struct fbtrace_insn random_insn(void);

/* Every clause of @text applies to the target, whatever function it names. */
bool try_build(struct build *build, const struct target *target, const char *text, bool holds);
void must_build(struct build *build, const struct target *target, const char *text);
void build_free(struct build *build);
const struct fbtrace_program *program_at(const struct build *build, enum fbtrace_point point);

void run(const struct build *build, enum fbtrace_point point, struct fbt_firing *firing,
	 struct fbt_machine *machine);
/* The output must be a run of whole fields. */
void check_output(const struct fbt_machine *machine);
/*
 * Runs the return, if it has a program, or else the entry, and compares a summary
 * such as `record #0 5 'cat' faults=1`.
 */
void expect(const struct target *target, struct fbt_firing *firing, const char *text,
	    const char *wanted);

/* What goes to standard error between the two. The text lasts until the next capture. */
void capture_start(void);
const char *capture_end(void);

#endif
