/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What an event can carry besides registers, and what an aggregation's key is made of. */
#ifndef FBTRACE_FIELD_H
#define FBTRACE_FIELD_H

#include <linux/types.h>

/* Words of arguments: the six registers, and then the stack. */
#define FBTRACE_MAX_ARG_WORDS 16

#define FBTRACE_MAX_COUNTERS 4

/* The data is padded with zeroes to whole words. */
struct fbtrace_field {
	__u8 kind;
	__u8 flags;
	__u16 index;
	__u32 size; /* of the data, in bytes */
	__u64 data[];
};

#define FBTRACE_FIELD_WORDS(size) (1 + ((__u64)(size) + 7) / 8)

enum fbtrace_field_kind {
	FBTRACE_FIELD_OUTPUT, /* no data; the fields up to the next one belong to output @index */
	FBTRACE_FIELD_INTEGER, /* one word; @index is the size of its C type */
	FBTRACE_FIELD_STRING, /* with no NUL */
	FBTRACE_FIELD_STACK, /* addresses, innermost first */
	FBTRACE_FIELD_USER_STACK, /* the process's id, and then addresses */
	FBTRACE_FIELD_ARGUMENT, /* the string that argument word @index points to */
	FBTRACE_FIELD_FRAME, /* struct fbtrace_frame; the first @index words of fields are the entry's */
	FBTRACE_FIELD_BYTES,
	FBTRACE_FIELD_COUNTERS, /* a word for each; after a frame, as they were at the entry */

	/* These two reach the recorder, but no trace. */
	FBTRACE_FIELD_UPDATE, /* struct fbtrace_update; the @index words before it are its key */
	FBTRACE_FIELD_SAMPLE, /* struct fbtrace_sample; the last of its record */

	FBTRACE_FIELD_SETTINGS, /* only in a trace: the whole key of a row about aggregation @index */
	FBTRACE_FIELD_POINTEE, /* what an argument points to; FBTRACE_POINTEE_INDEX makes @index */
	FBTRACE_FIELD_KINDS
};

/* What of a pointer is recorded besides its value. */
enum fbtrace_pointee {
	FBTRACE_POINTEE_NONE,
	FBTRACE_POINTEE_STRING, /* this alone makes an ARGUMENT field */
	FBTRACE_POINTEE_FIRST_STRING, /* that a struct's first member points to */
	FBTRACE_POINTEE_SOCKET_ADDRESS, /* as many bytes as the next argument says */
	FBTRACE_POINTEE_FILE, /* these three give a path, with no NUL */
	FBTRACE_POINTEE_PATH,
	FBTRACE_POINTEE_DENTRY,
	FBTRACE_POINTEE_TASK, /* a word with its id, and then its name */
	FBTRACE_POINTEES
};

/* In place of an argument's word, for the string that a call returns. */
#define FBTRACE_RESULT_WORD 0xff

#define FBTRACE_POINTEE_INDEX(word, pointee) ((pointee) << 8 | (word))

#define FBTRACE_FIELD_SIGNED (1U << 0)
#define FBTRACE_FIELD_POINTER (1U << 1)
#define FBTRACE_FIELD_CODE (1U << 2) /* an address in kernel text, to be shown by name */
#define FBTRACE_FIELD_CUT (1U << 3) /* a string or a stack went on */
#define FBTRACE_FIELD_UNREADABLE (1U << 4) /* a string's data is its address instead */
#define FBTRACE_FIELD_WHOLE_CALL (1U << 5) /* a frame stands for an entry that was held back */
#define FBTRACE_FIELD_UNWIND (1U << 6) /* a user stack is to get @index frames from the sample */
#define FBTRACE_FIELD_LITERAL (1U << 7) /* a string is from the script's own text */
#define FBTRACE_FIELD_TYPED (1U << 5) /* an integer has the type that its output gives */

/* With FBTRACE_FIELD_CODE: the address stands for all of its function, or of its module. */
#define FBTRACE_FIELD_FUNCTION (1U << 3)
#define FBTRACE_FIELD_MODULE (1U << 4)

/* What a return knows of its entry. */
struct fbtrace_frame {
	__u64 time;
	__u64 cpu;
	__u64 args[];
};

/* One value for an aggregation. The field's flags say whether it is signed. */
struct fbtrace_update {
	__u64 value;
	__u64 function; /* enum fbtrace_aggregation */
};

#define FBTRACE_SAMPLE_REGISTERS 17
#define FBTRACE_MAX_SAMPLE (48U << 10) /* bytes of the whole field */

/* A frame pointer, and the two words that it points to. */
struct fbtrace_link {
	__u64 addr;
	__u64 words[2];
};

/* What it takes to unwind a user stack: a copy of its top, and then the links beyond that. */
struct fbtrace_sample {
	__u64 time;
	__u64 registers[FBTRACE_SAMPLE_REGISTERS]; /* as DWARF numbers them */
	__u64 start; /* of the copy */
	__u64 size; /* in bytes; a page that was not resident reads as zeroes */
	__u64 words[];
};

#endif
