// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <unistd.h>

#include "lib/synth.h"

#define MAX_CPUS 16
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

void synth_end(void)
{
	if (!synth.writing)
		return;
	synth_flush();
	CHECK(!writer_end(&synth.writer));
	memset(synth.lanes, 0, sizeof(synth.lanes));
	synth.writing = false;
}

struct trace *synth_open(void)
{
	struct trace *trace;

	synth_end();
	trace = trace_open(synth.path);
	CHECK(trace);
	return trace;
}

const char *synth_show(void (*view)(struct trace *))
{
	struct trace *trace = synth_open();

	view(trace);
	CHECK(!trace_close(trace));
	CHECK_TEXT(take_stderr(), "");
	return take_stdout();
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
			.point = point,
			.flags = function.flags,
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
	synth_append_head(head);
	synth_append(stored, head.header.stored_size);
	free(stored);
}

static void declare_sample_functions(void)
{
	const struct type *number = make_scalar(TYPE_INTEGER, 4, true);
	const struct type *mode = make_type(TYPE_ENUM, 4, false, MEMBERS(MEMBER("ON", .at = 1)));
	const struct type *pair = make_type(
		TYPE_STRUCT, 8, false, MEMBERS(MEMBER("a", number, 3, 5), MEMBER("b", mode, 32)));

	declare("outer", .prototype = make_prototype(number, MEMBERS(MEMBER("n", number),
								     MEMBER("pair", pair, 64))));
	declare("inner", "ext4");
}

const struct synth_file *synth_sample(void)
{
	struct writer *writer = synth_begin();

	writer_info(writer, "host", "example");
	declare_sample_functions();
	writer_clock(writer, (struct clock_pair){ 1, 1 });
	for (u64 round = 1; round <= SAMPLE_ROUNDS; round++) {
		for (u32 cpu = 0; cpu < 2; cpu++) {
			u64 time = (round << 33) + cpu;

			run_task(cpu, 7 + cpu, "cat");
			enter(time, "outer", round, 1ULL << 32);
			set_context(FBTRACE_CONTEXT_IRQ);
			enter(time + 10, "inner", cpu);
			miss(time + 20, "inner");
			set_context(FBTRACE_CONTEXT_TASK);
			leave(time + 30, "outer", -2);
			lose(5, time + 40, time + 50);
			end_task(time + 60, 7 + cpu);
		}
		/* Ticks equal nanoseconds, so a damaged sample changes no time. */
		writer_clock(writer, (struct clock_pair){ round << 34, round << 34 });
		synth_flush();
	}
	return synth_save();
}
