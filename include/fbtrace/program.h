/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The programs that predicates and actions compile to.
 *
 * The machine has 32 64-bit registers, which start with no particular
 * value, and an output of fields (<fbtrace/field.h>) that it appends to. Every
 * jump goes forward, so a program always ends.
 *
 * A string is two registers in a row: an address, and a bound. It ends at its
 * NUL or after that many bytes, and is read only when it is put or compared.
 *
 * An ACTION covers the instructions up to its target or the next ACTION. A fault,
 * such as a bad pointer, is counted, and takes the output back to where it was at
 * the last ACTION. The run goes on at the target of the ACTION that covers the
 * instruction, or ends if none does. So every way through a program is known from
 * its code, whatever the values.
 *
 * A program reads any memory, but writes only its script's own: the areas of
 * enum fbtrace_area, in which every access is checked as it comes.
 */
#ifndef FBTRACE_PROGRAM_H
#define FBTRACE_PROGRAM_H

#include <linux/types.h>

#define FBTRACE_REGISTERS 32
#define FBTRACE_MAX_RUN 32768 /* instructions from one END to the next */
#define FBTRACE_MAX_CODE (1U << 20) /* instructions in a script */
#define FBTRACE_MAX_STRING 4096
#define FBTRACE_TASK_NAME_SIZE 16 /* all of which can be read, whatever follows the NUL */
#define FBTRACE_MAX_FRAMES 128
#define FBTRACE_MAX_OUTPUT_WORDS 1024
#define FBTRACE_GLOBALS_SIZE (1U << 20)
#define FBTRACE_SCRATCH_SIZE (64U << 10)
#define FBTRACE_MAX_WORK (2U << 20) /* bytes that one firing may copy, clear and search */
#define FBTRACE_MAX_KEYS 8
#define FBTRACE_MAX_HANDLED 64 /* faults in one run that reach its handler */

/* A target is the number of instructions to skip. It may not pass an END. */
struct fbtrace_insn {
	__u8 op;
	__u8 dst;
	__u8 a;
	__u8 b;
	__s32 imm;
};

enum fbtrace_op {
	FBTRACE_OP_END,
	FBTRACE_OP_ACTION, /* on a fault, go to target imm; unless b is 0, undo any RECORD too */
	FBTRACE_OP_JUMP, /* to target imm */
	FBTRACE_OP_JUMP_IF_ZERO, /* to target imm, if register a is */
	FBTRACE_OP_RECORD, /* the event will be recorded, with the output */
	FBTRACE_OP_EXIT, /* ends the recording, with register a as its status */

	FBTRACE_OP_CONSTANT, /* dst = imm, sign-extended */
	FBTRACE_OP_CONSTANT_HIGH, /* the high half of dst = imm */
	FBTRACE_OP_VARIABLE, /* dst = enum fbtrace_variable imm */
	FBTRACE_OP_ARGUMENT, /* dst = argument word imm: six registers, then the stack */
	FBTRACE_OP_LOAD, /* dst = the b bytes (1 to 8) at register a + imm, zero-extended */
	FBTRACE_OP_EXTRACT, /* dst = the imm bits (1 to 64) of register a from bit b, zero-extended */
	FBTRACE_OP_EXTRACT_SIGNED,
	FBTRACE_OP_LITERAL, /* string dst = the one at offset imm of the script's literals */
	FBTRACE_OP_NAME, /* string dst = enum fbtrace_name imm */
	FBTRACE_OP_SAME_STRINGS, /* dst = string a equals string b */

	/* dst = register a OP register b, in 64 bits. A shift takes its count modulo 64. */
	FBTRACE_OP_ADD,
	FBTRACE_OP_SUBTRACT,
	FBTRACE_OP_MULTIPLY,
	FBTRACE_OP_DIVIDE,
	FBTRACE_OP_DIVIDE_SIGNED,
	FBTRACE_OP_REMAINDER,
	FBTRACE_OP_REMAINDER_SIGNED,
	FBTRACE_OP_AND,
	FBTRACE_OP_OR,
	FBTRACE_OP_XOR,
	FBTRACE_OP_SHIFT_LEFT,
	FBTRACE_OP_SHIFT_RIGHT,
	FBTRACE_OP_SHIFT_RIGHT_SIGNED,
	FBTRACE_OP_EQUAL,
	FBTRACE_OP_NOT_EQUAL,
	FBTRACE_OP_LESS,
	FBTRACE_OP_LESS_SIGNED,
	FBTRACE_OP_LESS_EQUAL,
	FBTRACE_OP_LESS_EQUAL_SIGNED,

	/* Each of these appends one field. */
	FBTRACE_OP_PUT_OUTPUT, /* starts the script's output number imm */
	FBTRACE_OP_PUT_INTEGER, /* register a, with the field flags b and the size imm in bytes */
	FBTRACE_OP_PUT_STRING, /* string a; cut at imm bytes; if unreadable, marked, or with b a fault */
	FBTRACE_OP_PUT_LITERAL, /* these two take imm as LITERAL and NAME do, and cut nothing */
	FBTRACE_OP_PUT_NAME,
	FBTRACE_OP_PUT_STACK, /* of up to imm frames */
	FBTRACE_OP_PUT_USER_STACK,

	/*
	 * Takes the fields from the last PUT_OUTPUT on off the output. They are the
	 * key under which register a goes into the enum fbtrace_aggregation b: as a
	 * signed number, unless imm is 0.
	 */
	FBTRACE_OP_AGGREGATE,

	FBTRACE_OP_SNAPSHOT, /* if the event is recorded, then holds a flight recorder's rings */
	FBTRACE_OP_PUT_BYTES, /* the imm bytes at register a, or as many as the next has if fewer */

	/* With a handler, a fault leads there first, and RESUME goes on from that. */
	FBTRACE_OP_HANDLER, /* it starts with the next instruction; jump to target imm */
	FBTRACE_OP_RESUME,
	FBTRACE_OP_FAULT, /* dst = the enum fbtrace_fault being handled; the next = any address */
	FBTRACE_OP_STOP, /* ends the run, if an EXIT has been met */
	FBTRACE_OP_BOUND, /* a fault, unless register a is below imm */

	/* The place is at register a + imm in an area. FBTRACE_ACCESS makes b. */
	FBTRACE_OP_ADDRESS, /* dst = its address */
	FBTRACE_OP_GET, /* dst = its bytes, zero-extended */
	FBTRACE_OP_SET, /* its bytes = dst */
	FBTRACE_OP_INCREASE, /* adds dst to it, and dst = what it was, in one step */
	FBTRACE_OP_COPY, /* fills it with the bytes at dst, as many as the next register has */
	FBTRACE_OP_COPY_STRING, /* fills it with string dst, and zeroes up to the register after that */

	FBTRACE_OP_LOCALS, /* zeroes the first imm bytes of the scratch, and keeps them from CALL */
	FBTRACE_OP_FIND, /* the dynamic variable with dst keys, from register a; b has its flags */
	FBTRACE_OP_CALL, /* dst = enum fbtrace_subroutine b, of the registers from a; see there */
	FBTRACE_OPS
};

enum fbtrace_area {
	FBTRACE_AREA_GLOBALS,
	FBTRACE_AREA_SCRATCH, /* lasts for one firing */
	FBTRACE_AREA_FOUND, /* by the last FIND; if that found none, it reads as 0 and takes no write */
	FBTRACE_AREA_POINTER, /* whichever of the first two the place is in, taken as an address */
	FBTRACE_AREAS
};

#define FBTRACE_ACCESS(area, size) ((area) << 4 | (size))
#define FBTRACE_ACCESS_AREA(access) ((access) >> 4)
#define FBTRACE_ACCESS_SIZE(access) ((access)&0xf) /* 1 to 8, where it matters */

/* A dynamic variable is there from when it is created, and may go whenever it is all zeroes. */
#define FBTRACE_FIND_CREATES (1U << 0)
#define FBTRACE_FIND_IN_TASK (1U << 1)

/* The imm of a FIND. @strings has a bit for each key that is one, and so takes two registers. */
#define FBTRACE_DYNAMIC(id, words, strings) ((__s32)((__u32)(strings) << 24 | (words) << 12 | (id)))
#define FBTRACE_DYNAMIC_ID(imm) ((imm)&0xfff)
#define FBTRACE_DYNAMIC_WORDS(imm) ((imm) >> 12 & 0xfff)
#define FBTRACE_DYNAMIC_STRINGS(imm) ((__u32)(imm) >> 24)
#define FBTRACE_MAX_DYNAMIC_WORDS 0xfff

/* Each task has these, with no keys. */
enum {
	FBTRACE_DYNAMIC_TASK, /* the script's variables that have no keys, in a row */
	FBTRACE_DYNAMIC_SERIAL, /* the host's, as is the next */
	FBTRACE_DYNAMIC_TIME,
	FBTRACE_FIRST_DYNAMIC
};

/* They are D's. A string takes two registers; one that is made has at most imm bytes. */
enum fbtrace_subroutine {
	FBTRACE_CALL_FLATTEN, /* (string): a copy in the scratch, with a NUL */
	FBTRACE_CALL_COMPARE, /* (string, string): below, at or above 0 */
	FBTRACE_CALL_STRLEN,
	FBTRACE_CALL_STRJOIN,
	FBTRACE_CALL_SUBSTR, /* (string, start, length) */
	FBTRACE_CALL_INDEX, /* (string, string, start) */
	FBTRACE_CALL_RINDEX,
	FBTRACE_CALL_STRCHR,
	FBTRACE_CALL_STRRCHR,
	FBTRACE_CALL_STRSTR,
	FBTRACE_CALL_STRTOK,
	FBTRACE_CALL_BASENAME,
	FBTRACE_CALL_DIRNAME,
	FBTRACE_CALL_CLEANPATH,
	FBTRACE_CALL_TOUPPER,
	FBTRACE_CALL_TOLOWER,
	FBTRACE_CALL_LLTOSTR, /* (number, base) */
	FBTRACE_CALL_INET_NTOP, /* (family, address) */
	FBTRACE_CALL_ALLOCA,
	FBTRACE_CALL_COPYIN,
	FBTRACE_CALL_RAND,
	FBTRACE_CALL_PROGENYOF,
	FBTRACE_CALL_SWAP, /* (number, bytes) */
	FBTRACE_CALL_PATH, /* (address, enum fbtrace_pointee) */
	FBTRACE_CALL_JOIN, /* (separator, address of the pointers, size of one) */

	/* These give the value that stands for a bucket. They take (value, is_signed, ...). */
	FBTRACE_CALL_POWER_BUCKET,
	FBTRACE_CALL_LINEAR_BUCKET, /* lowest, highest, step; one less than the lowest if below */
	FBTRACE_CALL_LOG_BUCKET, /* factor, lowest and highest magnitude, steps */
	FBTRACE_SUBROUTINES
};

#define FBTRACE_CALL_REGISTERS 6

enum fbtrace_variable {
	FBTRACE_VARIABLE_PID,
	FBTRACE_VARIABLE_TID,
	FBTRACE_VARIABLE_UID,
	FBTRACE_VARIABLE_CPU,
	FBTRACE_VARIABLE_TIMESTAMP, /* CLOCK_MONOTONIC */
	FBTRACE_VARIABLE_CALLER,
	FBTRACE_VARIABLE_IS_NEW_CALL, /* 0 in a part that its head has called */
	FBTRACE_VARIABLE_DURATION, /* these four at a return only; this in nanoseconds */
	FBTRACE_VARIABLE_OFFSET,
	FBTRACE_VARIABLE_RESULT,
	FBTRACE_VARIABLE_RESULT_HIGH,
	FBTRACE_VARIABLE_FLAGS, /* at an instruction only, which has an offset too */
	FBTRACE_VARIABLE_IP,
	FBTRACE_VARIABLE_PPID,
	FBTRACE_VARIABLE_GID,
	FBTRACE_VARIABLE_TASK, /* its address */
	FBTRACE_VARIABLE_CGROUP, /* the id, in the unified hierarchy */
	FBTRACE_VARIABLE_WALL_TIME,
	FBTRACE_VARIABLE_TASK_TIME, /* that it has run, from no particular start */
	FBTRACE_VARIABLE_STACK_DEPTH,
	FBTRACE_VARIABLES
};

enum fbtrace_name {
	FBTRACE_NAME_TASK,
	FBTRACE_NAME_FUNCTION,
	FBTRACE_NAME_MODULE,
	FBTRACE_NAMES
};

/* Every row also counts its updates, which is all that count and avg add. */
enum fbtrace_aggregation {
	FBTRACE_AGGREGATE_COUNT,
	FBTRACE_AGGREGATE_SUM,
	FBTRACE_AGGREGATE_MIN,
	FBTRACE_AGGREGATE_MAX,
	FBTRACE_AGGREGATE_AVG,
	FBTRACE_AGGREGATE_QUANTIZE, /* adds to the key the value's power of two, with its sign */
	FBTRACE_AGGREGATE_STDDEV, /* adds to the key 0 for a row of the values, and 1 for their squares */

	/* Only a trace names these. Their programs add the bucket to the key, and sum. */
	FBTRACE_AGGREGATE_LQUANTIZE,
	FBTRACE_AGGREGATE_LLQUANTIZE,
	FBTRACE_AGGREGATIONS
};

enum fbtrace_fault {
	FBTRACE_FAULT_NONE,
	FBTRACE_FAULT_ADDRESS,
	FBTRACE_FAULT_DIVISION,
	FBTRACE_FAULT_OUTPUT_FULL,
	FBTRACE_FAULT_LONG_STRINGS, /* they were equal for more than FBTRACE_MAX_STRING bytes */
	FBTRACE_FAULT_NO_ENTRY, /* the call began before the recording, or got no frame */
	FBTRACE_FAULT_TABLE_FULL, /* an aggregation dropped the update */
	FBTRACE_FAULT_NO_CELL, /* there was no memory to keep track of a call in */
	FBTRACE_FAULT_NO_SAMPLE, /* or to pass a user stack on in, so it has no frames */
	FBTRACE_FAULT_NOT_RUN, /* a return could not be hooked, or an NMI landed in another */
	FBTRACE_FAULT_SWITCH_LOST, /* a full ring dropped a context switch or a wake-up */
	FBTRACE_FAULT_COUNTER, /* the counters could not be read on this CPU */
	FBTRACE_FAULT_PAYLOAD, /* a typed event was too big */
	FBTRACE_FAULT_NO_WELCOME, /* a module was tired of waiting for the recorder */
	FBTRACE_FAULT_BOUNDS, /* of an array, or of the memory that a program may write */
	FBTRACE_FAULT_NO_SCRATCH,
	FBTRACE_FAULT_OPERAND, /* of a subroutine, such as a base or an address family */
	FBTRACE_FAULT_NO_VARIABLE, /* an assignment was dropped, and the program went on */
	FBTRACE_FAULT_TOO_MUCH_WORK,
	FBTRACE_FAULT_NO_RESULT, /* a user function left by a jump to code that is not probed */
	FBTRACE_FAULTS
};

/* At an entry: keep the time and the arguments for the return. At a return: fetch them. */
#define FBTRACE_PROGRAM_FRAME (1U << 0)
/*
 * With a frame, at both points: nothing that the programs do takes effect unless
 * the call turns out to be slow. The entry's output then starts the return's.
 */
#define FBTRACE_PROGRAM_HOLDS (1U << 1)
/* When it holds, at a return: a recorded event stands for the entry too. */
#define FBTRACE_PROGRAM_WHOLE_CALL (1U << 2)
/* When it holds, at an entry: the call is wanted even if this program does not record. */
#define FBTRACE_PROGRAM_WANTS_OPEN (1U << 3)
/* Only echoed: it records every event. */
#define FBTRACE_PROGRAM_ALWAYS (1U << 4)

struct fbtrace_program {
	__u32 start; /* in the script's code */
	__u8 flags;
	__u8 saved_words; /* of arguments, for the frame */
	__u16 reserved;
};

#endif
