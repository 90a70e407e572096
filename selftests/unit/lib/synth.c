// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "lib/synth.h"

#define MAX_CPUS 16
#define MAX_SEEDS 3 /* from one test */
#define MAX_SEED_SIZE 4096
#define FIRST_ADDRESS 0xffffffff81000000

struct lane {
	struct text words;
	u64 time;
};

static struct {
	int fd;
	char path[32];
	bool writing;
	struct writer writer;
	struct types types;
	VEC(const char *) symbols;
	u16 nr_outputs;
	unsigned int nr_seeds;
	struct text fields, rows;
	struct lane lanes[MAX_CPUS][FBTRACE_LANES], *lane;
} synth;

const char *synth_path(void)
{
	if (!*synth.path) {
		synth.fd = memfd_create("trace", 0);
		CHECK(synth.fd >= 0);
		snprintf(synth.path, sizeof(synth.path), "/proc/self/fd/%d", synth.fd);
	}
	return synth.path;
}

void synth_append(const void *bytes, size_t size)
{
	CHECK_EQUAL(write(synth.fd, bytes, size), size);
}

void synth_replace(const void *bytes, size_t size)
{
	synth_path();
	CHECK(!ftruncate(synth.fd, 0) && !lseek(synth.fd, 0, SEEK_SET));
	synth_append(bytes, size);
}

struct writer *synth_begin(void)
{
	CHECK(!synth.writing);
	synth_replace("", 0);
	types_free(&synth.types);
	synth.types = (struct types){};
	synth.symbols.count = 0;
	synth.nr_outputs = 0;
	synth.lane = NULL;
	synth.writing = true;
	writer_begin(&synth.writer, synth.fd, "the trace", &synth.types);
	return &synth.writer;
}

static void flush_lane(u32 cpu, enum fbtrace_lane index)
{
	struct text *text = &synth.lanes[cpu][index].words;
	size_t count = text->length / sizeof(u64);

	for (size_t at = 0, taken; at < count; at += taken) {
		taken = writer_records(&synth.writer, cpu, index, (u64 *)text->data + at,
				       count - at);
		CHECK(taken);
	}
	text_free(text);
}

void synth_flush(void)
{
	writer_flush(&synth.writer);
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		for (int lane = 0; lane < FBTRACE_LANES; lane++)
			flush_lane(cpu, lane);
	}
}

/* The fuzzer of traces starts from the small ones that the tests make. */
static void save_seed(const char *directory)
{
	char *path = xasprintf("%s/synth-XXXXXX", directory);
	int fd = mkstemp(path);

	CHECK(fd >= 0 && sendfile(fd, synth.fd, &(off_t){ 0 }, MAX_SEED_SIZE) >= 0 && !close(fd));
	free(path);
}

void synth_end(void)
{
	if (!synth.writing)
		return;
	synth_flush();
	CHECK(!writer_end(&synth.writer));
	memset(synth.lanes, 0, sizeof(synth.lanes));
	synth.writing = false;
	if (getenv("SYNTH_SEEDS") && synth.writer.bytes <= MAX_SEED_SIZE &&
	    synth.nr_seeds++ < MAX_SEEDS)
		save_seed(getenv("SYNTH_SEEDS"));
}

struct trace *synth_open(void)
{
	struct trace *trace;

	synth_end();
	trace = trace_open(synth.path);
	CHECK(trace);
	return trace;
}

void synth_declare(struct synth_function function)
{
	static const struct fbtrace_site_info sites[SYNTH_SITES] = {
		[AT_ENTRY] = { .kind = FBTRACE_SITE_FENTRY },
		[AT_RETURN] = { .offset = RETURN_OFFSET, .kind = FBTRACE_SITE_RETURN },
		[AT_TAIL] = { .offset = TAIL_OFFSET, .kind = FBTRACE_SITE_TAIL },
	};
	size_t index = synth.symbols.count;

	*vec_add(&synth.symbols) = function.symbol;
	for (int point = 0; point < FBTRACE_POINTS; point++) {
		enum synth_site first = point == FBTRACE_ENTRY ? AT_ENTRY : AT_RETURN;
		struct probe probe = {
			.module = function.module ?: KERNEL_NAME,
			.symbol = function.symbol,
			.addr = FIRST_ADDRESS + index * 0x100,
			.first_site = FBTRACE_FIRST_SITE + index * SYNTH_SITES + first,
			.nth = function.nth,
			.kind = (enum fbtrace_kind)point,
			.flags = function.flags,
			.conditional = function.conditional,
			.nr_sites = point == FBTRACE_ENTRY ? 1 : 2,
			.sites = &sites[first],
		};

		if ((function.points ?: FBTRACE_BOTH_POINTS) & FBTRACE_POINT_BIT(point))
			writer_probe(&synth.writer, &probe, function.prototype);
	}
}

u32 site_id(const char *symbol, enum synth_site site)
{
	size_t index = 0;

	while (index < synth.symbols.count && strcmp(synth.symbols.items[index], symbol) != 0)
		index++;
	if (index == synth.symbols.count)
		declare(symbol);
	return FBTRACE_FIRST_SITE + index * SYNTH_SITES + site;
}

static const struct type *finish_type(struct type *type, const struct synth_member *member)
{
	for (; member && member->name; member++)
		type_add_member(type, member->name,
				(struct member){ .type = member->type,
						 .bit_offset = member->at,
						 .bit_size = member->bits,
						 .value = member->at });
	return types_add(&synth.types, type);
}

const struct type *make_type(enum type_kind kind, u32 size, bool is_signed,
			     const struct synth_member *members)
{
	struct type *type = type_new(kind, "some_t", size);

	type->is_signed = is_signed;
	return finish_type(type, members);
}

const struct type *make_prototype(const struct type *result, const struct synth_member *members)
{
	struct type *type = type_new(TYPE_FUNCTION, "", 0);

	type->result = result;
	return finish_type(type, members);
}

void on_lane(u32 cpu, enum fbtrace_lane lane)
{
	CHECK(cpu < MAX_CPUS);
	synth.lane = &synth.lanes[cpu][lane];
}

static struct lane *current_lane(void)
{
	if (!synth.lane)
		run_task(0, 7, "cat");
	return synth.lane;
}

void put_record(u64 time, u32 id, const u64 *data, size_t count)
{
	struct lane *lane = current_lane();

	if ((time - lane->time) >> 32) {
		lane->time = time;
		put_record(time, FBTRACE_REC_TIME, &time, 1);
	}
	put_number(&lane->words, FBTRACE_TAG(id, 1 + count), sizeof(u32));
	put_number(&lane->words, time - lane->time, sizeof(u32));
	if (count)
		text_add_bytes(&lane->words, data, count * sizeof(u64));
	lane->time = time;
}

void put_task(struct fbtrace_task task)
{
	u64 words[WORDS_OF(task)];

	memcpy(words, &task, sizeof(task));
	put_record(current_lane()->time, FBTRACE_REC_TASK, words, ARRAY_SIZE(words));
}

void run_task(u32 cpu, u32 tid, const char *comm)
{
	struct fbtrace_task task = { .key = tid, .pid = tid, .tid = tid };

	memcpy(task.comm, comm, strnlen(comm, sizeof(task.comm)));
	on_lane(cpu, FBTRACE_LANE_MAIN);
	put_task(task);
}

void set_context(enum fbtrace_context context)
{
	put_record(current_lane()->time, FBTRACE_REC_CONTEXT, WORDS(context));
}

void lose(u64 count, u64 first, u64 last)
{
	put_record(current_lane()->time, FBTRACE_REC_LOST, WORDS(count, first, last));
}

void wake(u64 time, u32 key, struct fbtrace_task waker)
{
	u64 words[WORDS_OF(struct fbtrace_wake)] = { key };

	memcpy(words + 1, &waker, sizeof(waker));
	put_record(time, FBTRACE_REC_WAKE, words, ARRAY_SIZE(words));
}

u16 declare_output(enum output_kind kind, enum fbtrace_aggregation function, const char *text)
{
	struct text item = {};

	output_encode(&(struct output){ kind, function, (char *)text }, &item);
	writer_outputs(&synth.writer, synth.nr_outputs,
		       (struct cursor){ (u8 *)item.data, (u8 *)item.data + item.length, false });
	text_free(&item);
	return synth.nr_outputs++;
}

void add_field(enum fbtrace_field_kind kind, u8 flags, u16 index, const void *data, size_t size)
{
	struct fbtrace_field field = { kind, flags, index, size };

	text_add_bytes(&synth.fields, &field, sizeof(field));
	if (size)
		text_add_bytes(&synth.fields, data, size);
	while (synth.fields.length % sizeof(u64))
		text_add_char(&synth.fields, '\0');
}

void add_words(enum fbtrace_field_kind kind, u8 flags, const u64 *words, size_t count)
{
	add_field(kind, flags, 0, words, count * sizeof(u64));
}

void add_output(u16 number)
{
	add_field(FBTRACE_FIELD_OUTPUT, 0, number, NULL, 0);
}

void add_integer(u64 value, u16 size, u8 flags)
{
	add_field(FBTRACE_FIELD_INTEGER, flags, size, &value, sizeof(value));
}

void add_string(const char *string, u8 flags)
{
	add_field(FBTRACE_FIELD_STRING, flags, 0, string, strlen(string));
}

static void move_fields(struct text *to)
{
	text_add_bytes(to, text_string(&synth.fields), synth.fields.length);
	synth.fields.length = 0;
}

void put_rich(u64 time, u32 id, const u64 *values, size_t count)
{
	u64 words = count + synth.fields.length / sizeof(u64);

	put_record(time, FBTRACE_REC_RICH, WORDS(words << 32 | FBTRACE_TAG(id, 1 + count)));
	if (count)
		text_add_bytes(&synth.lane->words, values, count * sizeof(u64));
	move_fields(&synth.lane->words);
}

void put_typed(u64 time, const struct fbtrace_event_type *type)
{
	struct text data = {};

	writer_event_type(&synth.writer, type);
	put_number(&data, type->id, sizeof(u64));
	move_fields(&data);
	put_record(time, FBTRACE_REC_TYPED, (const u64 *)data.data, data.length / sizeof(u64));
	text_free(&data);
}

void put_row(u64 count, __int128 value)
{
	struct fbtrace_row row = { sizeof(row) + synth.fields.length, 0, count, (u64)value,
				   (s64)(value >> 64) };

	text_add_bytes(&synth.rows, &row, sizeof(row));
	move_fields(&synth.rows);
}

void put_snapshot(void)
{
	writer_flush(&synth.writer);
	writer_begin_rows(&synth.writer);
	writer_rows(&synth.writer, (const u8 *)synth.rows.data, synth.rows.length);
	writer_end_rows(&synth.writer);
	synth.rows.length = 0;
}

const struct synth_file *synth_save(void)
{
	static struct synth_file file;
	size_t size;

	synth_end();
	size = lseek(synth.fd, 0, SEEK_END);
	file.bytes.length = file.chunks.count = 0;
	text_add_spaces(&file.bytes, size);
	CHECK_EQUAL(pread(synth.fd, file.bytes.data, size, 0), size);

	for (size_t at = sizeof(struct file_header); at < size;) {
		struct synth_chunk *chunk = vec_add(&file.chunks);
		struct chunk_header *header = &chunk->head.header;

		*chunk = (struct synth_chunk){ .start = at };
		memcpy(header, file.bytes.data + at, sizeof(*header));
		memcpy(chunk->head.summary, file.bytes.data + at + sizeof(*header),
		       header->summary_size);
		chunk->payload = at + sizeof(*header) + header->summary_size;
		at = chunk->end = chunk->payload + header->stored_size;
	}
	return &file;
}

void synth_append_head(struct chunk_head head)
{
	head.header.magic = CHUNK_MAGIC;
	head.header.checksum = chunk_checksum(&head);
	synth_append(&head, sizeof(head.header) + head.header.summary_size);
}

void synth_append_chunk(struct chunk_head head, const void *payload, size_t size)
{
	size_t capacity = ZSTD_compressBound(size);
	void *stored = xzalloc(capacity);

	head.header.raw_size = size;
	head.header.stored_size = size ? ZSTD_compress(stored, capacity, payload, size, 1) : 0;
	head.header.stored_crc = 0;
	synth_append_head(head);
	synth_append(stored, head.header.stored_size);
	free(stored);
}

static void declare_sample_functions(void)
{
	const struct type *number = make_scalar(TYPE_INTEGER, 4, true);
	const struct type *pointer = make_scalar(TYPE_POINTER, 8, false);
	const struct type *mode = make_type(TYPE_ENUM, 4, false, MEMBERS(MEMBER("ON", .at = 1)));
	const struct type *pair = make_type(
		TYPE_STRUCT, 8, false, MEMBERS(MEMBER("a", number, 3, 5), MEMBER("b", mode, 32)));

	declare("outer", .prototype = make_prototype(number, MEMBERS(MEMBER("n", number),
								     MEMBER("pair", pair, 64))));
	declare("inner", "ext4");
	declare("slow", .conditional = true,
		.prototype = make_prototype(number, MEMBERS(MEMBER("path", pointer))));
}

enum sample_output {
	SAMPLE_PRINTF,
	SAMPLE_STACK,
	SAMPLE_USER_STACK,
	SAMPLE_CALLER,
	SAMPLE_AVERAGE,
	SAMPLE_HISTOGRAM,
};

static void declare_sample_outputs(struct writer *writer)
{
	declare_output(OUTPUT_PRINTF, 0, "%-4d %.3s\n");
	declare_output(OUTPUT_TRACE, 0, "stack()");
	declare_output(OUTPUT_TRACE, 0, "ustack()");
	declare_output(OUTPUT_TRACE, 0, "caller");
	declare_output(OUTPUT_AGGREGATION, FBTRACE_AGGREGATE_AVG, "mean");
	declare_output(OUTPUT_AGGREGATION, FBTRACE_AGGREGATE_QUANTIZE, "sizes");
	writer_name(writer, &(struct place){ .addr = FIRST_ADDRESS }, 0, "outer");
	writer_name(writer, &(struct place){ 0x401000, 7, .is_user = true }, 0, "main+0x10");
}

static void add_sample_fields(u32 pid)
{
	add_output(SAMPLE_PRINTF);
	add_integer(-1, sizeof(int), FBTRACE_FIELD_SIGNED);
	add_string("passwd", 0);
	add_output(SAMPLE_STACK);
	add_words(FBTRACE_FIELD_STACK, 0, WORDS(FIRST_ADDRESS, FIRST_ADDRESS + 0x1234));
	add_output(SAMPLE_USER_STACK);
	add_words(FBTRACE_FIELD_USER_STACK, FBTRACE_FIELD_CUT, WORDS(pid, 0x401000));
	add_output(SAMPLE_CALLER);
	add_integer(FIRST_ADDRESS, sizeof(u64), FBTRACE_FIELD_CODE);
}

static void put_sample_rows(u64 round)
{
	for (u32 cpu = 0; cpu < 2; cpu++) {
		add_output(SAMPLE_AVERAGE);
		add_string("cat", 0);
		put_row(round, 100 * round * (cpu + 1));
		add_output(SAMPLE_HISTOGRAM);
		add_integer(cpu ? 4 : -1, sizeof(u64), FBTRACE_FIELD_SIGNED);
		put_row(round, cpu ? 5 * round : -round);
	}
	put_snapshot();
}

const struct synth_file *synth_sample(void)
{
	struct writer *writer = synth_begin();

	writer_info(writer, "host", "example");
	writer_info_number(writer, "slower_than", 5);
	declare_sample_functions();
	declare_sample_outputs(writer);
	writer_clock(writer, (struct fbtrace_time){ 1, 1 });
	for (u64 round = 1; round <= SAMPLE_ROUNDS; round++) {
		for (u32 cpu = 0; cpu < 2; cpu++) {
			u64 time = (round << 33) + cpu;

			run_task(cpu, 7 + cpu, "cat");
			add_sample_fields(7 + cpu);
			enter_rich(time, "outer", round, 1ULL << 32);
			set_context(FBTRACE_CONTEXT_IRQ);
			enter(time + 10, "inner", cpu);
			miss(time + 20, "inner");
			set_context(FBTRACE_CONTEXT_TASK);
			leave(time + 30, "outer", -2);
			add_words(FBTRACE_FIELD_FRAME, FBTRACE_FIELD_WHOLE_CALL,
				  WORDS(time + 32, cpu, 0x1000));
			add_field(FBTRACE_FIELD_ARGUMENT, 0, 0, "/etc", 4);
			leave_rich(time + 40, "slow", -2);
			lose(5, time + 45, time + 50);
			end_task(time + 60, 7 + cpu);
		}
		/* Ticks equal nanoseconds, so a damaged sample changes no time. */
		writer_clock(writer, (struct fbtrace_time){ round << 34, round << 34 });
		synth_flush();
		writer_round(writer, (round << 33) + 100);
		put_sample_rows(round);
	}
	return synth_save();
}
