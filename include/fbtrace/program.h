/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The programs that predicates and actions compile to.
 *
 * The machine has sixteen 64-bit registers, which start with no particular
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
 */
#ifndef FBTRACE_PROGRAM_H
#define FBTRACE_PROGRAM_H

#include <linux/types.h>

#define FBTRACE_REGISTERS 16
#define FBTRACE_MAX_RUN 4096 /* instructions from one END to the next */
#define FBTRACE_MAX_CODE (1U << 20) /* instructions in a script */
#define FBTRACE_MAX_STRING 4096
#define FBTRACE_MAX_FRAMES 128
#define FBTRACE_MAX_OUTPUT_WORDS 1024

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
	FBTRACE_OP_ACTION, /* on a fault, go to target imm */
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
	FBTRACE_OP_PUT_STRING, /* string a; marked if it cannot be read, or is cut at imm bytes */
	FBTRACE_OP_PUT_LITERAL, /* these two take imm as LITERAL and NAME do, and cut nothing */
	FBTRACE_OP_PUT_NAME,
	FBTRACE_OP_PUT_STACK, /* of up to imm frames */
	FBTRACE_OP_PUT_USER_STACK,

	/*
	 * Takes the fields since the last ACTION off the output. They are the key,
	 * starting with a PUT_OUTPUT, under which register a goes into the
	 * enum fbtrace_aggregation b: as a signed number, unless imm is 0.
	 */
	FBTRACE_OP_AGGREGATE,

	FBTRACE_OP_SNAPSHOT, /* if the event is recorded, then holds a flight recorder's rings */
	FBTRACE_OPS
};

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
/* All that it does is count in one row, which the task alone decides. */
#define FBTRACE_PROGRAM_TALLIES (1U << 5)

enum fbtrace_screen {
	FBTRACE_SCREEN_NONE,
	FBTRACE_SCREEN_PID,
	FBTRACE_SCREEN_TID,
	FBTRACE_SCREEN_VALUE, /* plus the number of an argument register, or at a return 0 */
	FBTRACE_SCREENS = FBTRACE_SCREEN_VALUE + 6
};

/*
 * A screen turns events away before the machine starts. An event passes if
 * (value & mask) - low <= span, in unsigned 64 bits, so the range may wrap. The
 * module is free to ignore it: the program must make the same test itself.
 */
struct fbtrace_program {
	__u32 start; /* in the script's code */
	__u8 flags;
	__u8 saved_words; /* of arguments, for the frame */
	__u8 screen;
	__u8 reserved;
	__u64 mask;
	__u64 low;
	__u64 span;
};

#endif
