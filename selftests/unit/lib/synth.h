/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Synthetic traces, written by the tool's own writer into a file in memory.
 * There is one at a time. It starts on CPU 0 in the task cat-7, with no clock
 * samples, so that ticks are nanoseconds.
 */
#ifndef UNIT_SYNTH_H
#define UNIT_SYNTH_H

#include "lib/harness.h"
#include "trace/events.h"
#include "trace/writer.h"

#define WORDS(...) (const u64[]){ __VA_ARGS__ }, sizeof((u64[]){ __VA_ARGS__ }) / sizeof(u64)

/* Returns the writer, for info and clock samples. */
struct writer *synth_begin(void);
/* Ends the chunk of every lane. */
void synth_flush(void);
void synth_end(void);
/* Ends the trace if need be. */
struct trace *synth_open(void);

/* Functions. One that an event names first has both points and no prototype. */

#define RETURN_OFFSET 0x20
#define TAIL_OFFSET 0x30

enum synth_site {
	AT_ENTRY,
	AT_RETURN,
	AT_TAIL,
	SYNTH_SITES
};

struct synth_function {
	const char *symbol;
	const char *module;
	const struct type *prototype;
	unsigned int points;
	u16 nth;
	u8 flags;
	bool conditional;
};

void synth_declare(struct synth_function function);
#define declare(...) synth_declare((struct synth_function){ .symbol = __VA_ARGS__ })
u32 site_id(const char *symbol, enum synth_site site);

/* Types. A list of members ends with an empty one. */

struct synth_member {
	const char *name;
	const struct type *type;
	u64 at; /* the offset in bits, or an enumerator's value */
	u32 bits;
};

#define MEMBERS(...) ((const struct synth_member[]){ __VA_ARGS__, {} })
#define MEMBER(...)                 \
	{                           \
		.name = __VA_ARGS__ \
	}

const struct type *make_type(enum type_kind kind, u32 size, bool is_signed,
			     const struct synth_member *members);
const struct type *make_prototype(const struct type *result, const struct synth_member *members);

static inline const struct type *make_scalar(enum type_kind kind, u32 size, bool is_signed)
{
	return make_type(kind, size, is_signed, NULL);
}

/* Records, which go to the lane that was chosen last. */

void on_lane(u32 cpu, enum fbtrace_lane lane);
void put_record(u64 time, u32 id, const u64 *data, size_t count);
void put_task(struct fbtrace_task task);
/* Chooses the main lane of @cpu and introduces a task there. */
void run_task(u32 cpu, u32 tid, const char *comm);
void set_context(enum fbtrace_context context);
void lose(u64 count, u64 first, u64 last);

#define enter(time, symbol, ...) put_record(time, site_id(symbol, AT_ENTRY), WORDS(__VA_ARGS__))
#define leave(time, symbol, ...) put_record(time, site_id(symbol, AT_RETURN), WORDS(__VA_ARGS__))
#define leave_by_tail(time, symbol, ...) \
	put_record(time, site_id(symbol, AT_TAIL), WORDS(__VA_ARGS__))
#define miss(time, symbol) put_record(time, FBTRACE_REC_MISSED, WORDS(site_id(symbol, AT_TAIL)))
#define end_task(time, key) put_record(time, FBTRACE_REC_EXIT, WORDS(key))
#define switch_out(time, key, state, ...) \
	put_record(time, FBTRACE_REC_SWITCH_OUT, WORDS((u64)(state) << 32 | (key), ##__VA_ARGS__))
#define switch_in(time, key, ...) put_record(time, FBTRACE_REC_SWITCH_IN, WORDS(key, ##__VA_ARGS__))
void wake(u64 time, u32 key, struct fbtrace_task waker);

/* Fields, which gather until a rich record or a row takes them. */

/* Returns the output's number. */
u16 declare_output(enum output_kind kind, enum fbtrace_aggregation function, const char *text);
void add_field(enum fbtrace_field_kind kind, u8 flags, u16 index, const void *data, size_t size);
void add_words(enum fbtrace_field_kind kind, u8 flags, const u64 *words, size_t count);
void add_output(u16 number);
void add_integer(u64 value, u16 size, u8 flags);
void add_string(const char *string, u8 flags);

void put_rich(u64 time, u32 id, const u64 *values, size_t count);
/* Describes the type too. */
void put_typed(u64 time, const struct fbtrace_event_type *type);
void put_row(u64 count, __int128 value);
/* Writes the rows that were put since the last one. */
void put_snapshot(void);

#define enter_rich(time, symbol, ...) put_rich(time, site_id(symbol, AT_ENTRY), WORDS(__VA_ARGS__))
#define leave_rich(time, symbol, ...) put_rich(time, site_id(symbol, AT_RETURN), WORDS(__VA_ARGS__))

/* The file itself, for what the writer would never write. */

struct synth_chunk {
	struct chunk_head head;
	size_t start, payload, end;
};

struct synth_file {
	struct text bytes;
	VEC(struct synth_chunk) chunks;
};

const char *synth_path(void);
/* Ends the trace and returns a copy, which lasts until the next call. */
const struct synth_file *synth_save(void);
void synth_replace(const void *bytes, size_t size);
void synth_append(const void *bytes, size_t size);
/* Appends a head with the right magic and checksum, whatever else it claims. */
void synth_append_head(struct chunk_head head);
/* Fills in the payload's sizes too. */
void synth_append_chunk(struct chunk_head head, const void *payload, size_t size);

/* Has every chunk type and record kind, and SAMPLE_ROUNDS chunks on each of two CPUs. */
#define SAMPLE_ROUNDS 3
const struct synth_file *synth_sample(void);

#endif
