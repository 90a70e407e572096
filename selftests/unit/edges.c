// SPDX-License-Identifier: GPL-2.0
/* report --edges, on code whose blocks can be worked out by eye. */
#include "lib/verb.h"

#define START 0xffffffff82000000
#define ELSEWHERE 0xffffffff83000000
#define FIRST_SITE 1000
#define MAX_SITES 8
#define MAX_CODE 40

struct sample_site {
	s32 offset;
	u8 kind, skip;
	u64 target;
	struct fbtrace_count count;
};

struct sample {
	const char *symbol;
	struct sample_site sites[MAX_SITES];
	struct {
		s32 offset;
		u32 size;
		u8 bytes[MAX_CODE];
	} parts[2];
	bool unsaved;
};

static struct writer *writer;

static void put_sample(const struct sample *sample)
{
	static u32 first_site = FIRST_SITE;
	struct fbtrace_site_info sites[MAX_SITES] = {};
	struct probe probe = { .module = KERNEL_NAME,
			       .symbol = sample->symbol,
			       .addr = START,
			       .first_site = first_site += MAX_SITES,
			       .sites = sites,
			       .kind = FBTRACE_KIND_BRANCH };
	struct text details = {}, counts = {};

	put_number(&counts, (u64)first_site << 32, sizeof(u64));
	for (const struct sample_site *site = sample->sites; site->kind; site++) {
		sites[probe.nr_sites++] = (struct fbtrace_site_info){
			.offset = site->offset,
			.kind = site->kind,
			.engine = site->skip ? FBTRACE_ENGINE_NONE : FBTRACE_ENGINE_JUMP,
			.skip = site->skip,
		};
		put_number(&details, site->target, sizeof(u64));
		text_add_bytes(&counts, &site->count, sizeof(site->count));
	}
	for (; probe.nr_parts < 2 && sample->parts[probe.nr_parts].size; probe.nr_parts++)
		text_add_bytes(&details, &sample->parts[probe.nr_parts],
			       sizeof(u64) +
				       (sample->parts[probe.nr_parts].size + 7) / 8 * sizeof(u64));
	probe.targets = (const u64 *)details.data;
	writer_probe(writer, &probe, NULL);
	writer_flush(writer);
	((struct fbtrace_counts *)counts.data)->size = counts.length;
	if (!sample->unsaved)
		writer_counts(writer, (const u8 *)counts.data, counts.length);
	text_free(&details);
	text_free(&counts);
}

static struct sample plain = {
	"f",
	{
		{ 0, FBTRACE_INNER_CONDITIONAL, 0, START + 9, { 3, 7 } },
		{ 2, FBTRACE_INNER_CALL, 0, ELSEWHERE, { 7, 0 } },
		{ 7, FBTRACE_INNER_CONDITIONAL, 0, START - 16, { 0, 7 } },
	},
	{ { 0, 12, { 0x74, 7, 0xe8, 0, 0, 0, 0, 0x78, 0xe7, 0xc3, 0xcc, 0x90 } },
	  { -16, 2, { 0x0f, 0x0b } } },
	false,
};

static void begin(const struct sample *sample)
{
	writer = synth_begin();
	writer_name(writer, &(struct place){ .addr = ELSEWHERE }, 0, "kfree+0x0");
	put_sample(sample);
}

TEST(blocks_and_their_counts)
{
	begin(&plain);
	CHECK_TEXT(report("--edges"), "f: 3 sites, 3 by jump, 0 by trap; 1 of 4 blocks never ran\n"
				      "        runs       taken   not taken  offset  instruction\n"
				      "          10           3           7  +0x0    je +0x9\n\n"
				      "           7           7              +0x2    callq kfree\n"
				      "                       0           7  +0x7    js -0x10\n\n"
				      "          10                          +0x9    retq\n\n"
				      "  cold part:\n"
				      "       never                          -0x10   ud2\n");
	CHECK_CONTAINS(
		report("--edges --json"),
		requoted("{'kind':'conditional','module':'vmlinux','func':'f','offset':0,"
			 "'addr':'0xffffffff82000000','taken':3,'not_taken':7,'engine':'jump',"
			 "'target':9,'destination':'f+0x9','code':'je +0x9','block':0,"
			 "'cold':false}\n"));
}

TEST(what_was_not_counted_is_never_zero)
{
	plain.sites[2].skip = FBTRACE_SKIP_JUMP_LABEL;
	begin(&plain);
	CHECK_CONTAINS(report("--edges"),
		       "   ?           ?  +0x7    js -0x10  [not counted: a jump label");
	CHECK_CONTAINS(report("--edges"), "?                          +0x9    retq");
	CHECK(!strstr(report("--edges"), "  never"));
	CHECK_CONTAINS(
		report("--edges --json"),
		requoted("'taken':null,'not_taken':null,'engine':'none','reason':'jump-label'"));
}

TEST(code_with_no_way_in_is_unknown)
{
	plain.parts[0].bytes[11] = 0xc3;
	begin(&plain);
	CHECK_CONTAINS(report("--edges"), "?                          +0xb    retq");
}

/* Linux 7.3 puts a ud1 with an operand where it warns, and goes on after it. */
TEST(the_listing_is_right_after_a_warning)
{
	begin(&(struct sample){
		"f",
		{ { 0, FBTRACE_INNER_CONDITIONAL, 0, START + 7, { 3, 7 } } },
		{ { 0, 11, { 0x74, 5, 0x67, 0x48, 0x0f, 0xb9, 0x3a, 0x48, 0x85, 0xc0, 0xc3 } } } });
	CHECK_CONTAINS(report("--edges"),
		       "           7                          +0x2    ud1 (%edx), %edi\n\n"
		       "          10                          +0x7    testq %rax, %rax\n"
		       "                                      +0xa    retq\n");
}

TEST(a_killed_recorder_saves_no_counts)
{
	plain.unsaved = true;
	begin(&plain);
	CHECK(!run_verb(&verb_report, "--edges --json"));
	CHECK_CONTAINS(take_stderr(), "no saved counts for 1 function");
	CHECK_CONTAINS(take_stdout(),
		       requoted("'not_taken':null,'engine':'jump','reason':'not-saved'"));
	CHECK(!run_verb(&verb_report, "--edges"));
	CHECK(!strstr(take_stdout(), "never"));
}

TEST(idle_functions_are_summed_up)
{
	begin(&plain);
	plain.symbol = "idle";
	for (int i = 0; i < MAX_SITES; i++)
		plain.sites[i].count = (struct fbtrace_count){};
	put_sample(&plain);
	CHECK_CONTAINS(report("--edges"), "ud2\n\nNo counted site ran in 1 function: idle\n");
	CHECK_CONTAINS(report("--edges -f idle"), "idle: 3 sites, 3 by jump, 0 by trap; 4 of 4");
	CHECK(!strstr(report("--edges --json -x idle"), "idle"));

	begin(&plain);
	plain.symbol = "labelled";
	plain.sites[2].skip = FBTRACE_SKIP_JUMP_LABEL;
	put_sample(&plain);
	CHECK_CONTAINS(report("--edges"), "  not counted in labelled: +0x7 (jump-label)\n");
}

TEST(filters_that_cannot_apply_say_so)
{
	static const char *const options[] = { "--edges --cpu 1", "--edges --task cat",
					       "--edges --time 1,2", "--edges --graph f" };

	begin(&plain);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		CHECK(!run_verb(&verb_report, options[i]));
		CHECK_CONTAINS(take_stderr(), "only -f and -x apply");
	}
}

TEST(call_sites)
{
	writer = synth_begin();
	declare("outer", .flags = FBTRACE_PROBE_CALL_SITE);
	declare("inner", .flags = FBTRACE_PROBE_CALL_SITE,
		.points = FBTRACE_POINT_BIT(FBTRACE_ENTRY));
	writer_name(writer, &(struct place){ .addr = 1, .is_return = true }, 0, "un\033seen+0x12");
	writer_name(writer, &(struct place){ .addr = 2, .is_return = true }, 0, AFTER_TAIL_CALL);
	for (u64 time = 10; time < 40; time += 10) {
		enter(time, "outer", 1);
		enter(time + 1, "inner", time == 10 ? 0xabc : 2);
		leave(time + 2, "outer", 0);
	}
	CHECK_TEXT(report("--edges"), "       calls  call site -> function\n"
				      "           3  un\\x1bseen+0x12 -> outer\n"
				      "           2  outer -> inner  (tail call)\n"
				      "           1  0xabc -> inner\n");
	CHECK_CONTAINS(
		report("--edges --json -f inner"),
		requoted("{'kind':'caller','module':'vmlinux','func':'inner','caller':'outer',"
			 "'tail':true,'calls':2}\n"));
}

static s32 random_offset(void)
{
	static const s32 bases[] = { 0, 0, 0, -20, 0x7fffffff - 20, -0x7fffffff - 1 };

	return bases[random_below(ARRAY_SIZE(bases))] + (s32)random_below(20);
}

TEST(nonsense_is_shown_as_it_is)
{
	const size_t count = 300;
	size_t lines = 0;

	writer = synth_begin();
	for (size_t i = 0; i < count; i++) {
		struct sample sample = { .symbol = "a\"\033" };

		for (struct sample_site *site = sample.sites; site < sample.sites + MAX_SITES - 1;
		     site++)
			*site = (struct sample_site){ random_offset(),
						      15 + random_below(8),
						      random_below(4) ? 0 : random_word(),
						      START + random_offset(),
						      { -random_below(3), random_below(3) } };
		for (size_t part = 0; part < ARRAY_SIZE(sample.parts); part++) {
			sample.parts[part].offset = random_offset();
			sample.parts[part].size = random_below(MAX_CODE);
			for (int at = 0; at < MAX_CODE; at++)
				sample.parts[part].bytes[at] = random_below(4) ? random_word() :
										 0xcc;
		}
		put_sample(&sample);
	}
	for (const char *at = report("--edges --json"); *at; at++)
		lines += *at == '\n';
	CHECK_EQUAL(lines, count * (MAX_SITES - 1));
	CHECK_CONTAINS(report("--edges"), "[outside the code in the trace]");
	CHECK(!strchr(report("--edges"), '\033'));
	CHECK(!run_verb(&verb_export, "--format dot"));
	CHECK_CONTAINS(take_stdout(), "label=\"a\\\"\\\\x1b\"");
}
