// SPDX-License-Identifier: GPL-2.0
/* Parsing and matching probe specs. */
#include "lang/spec.h"
#include "lib/harness.h"

static struct specs specs;

static int parse(const char *text)
{
	trying("%s", text);
	specs_free(&specs);
	specs = (struct specs){};
	return specs_parse(&specs, text);
}

/* "module function nth points" for each spec. */
static const char *parsed(const char *text)
{
	CHECK(!parse(text));
	vec_for_each(spec, &specs.list)
		printf("%s%s %s %u %s%s", spec == specs.list.items ? "" : ", ", spec->module ?: "-",
		       spec->function, spec->nth,
		       spec->points & FBTRACE_POINT_BIT(FBTRACE_ENTRY) ? "E" : "",
		       spec->points & FBTRACE_POINT_BIT(FBTRACE_RETURN) ? "R" : "");
	return take_stdout();
}

static const char *refusal(const char *text)
{
	CHECK_EQUAL(parse(text), -1);
	return take_stderr();
}

TEST(plain_spelling)
{
	CHECK_TEXT(parsed("vfs_read"), "- vfs_read 0 ER");
	CHECK_TEXT(parsed("vfs_read:entry"), "- vfs_read 0 E");
	CHECK_TEXT(parsed("ext4:ext4_*"), "ext4 ext4_* 0 ER");
	CHECK_TEXT(parsed("vmlinux:s_next#2:return"), "vmlinux s_next 2 R");
	CHECK_TEXT(parsed("f.isra.0"), "- f.isra.0 0 ER");
}

TEST(final_word_is_always_the_point)
{
	CHECK_TEXT(parsed("entry"), "- entry 0 ER");
	CHECK_TEXT(parsed("ext4:entry"), "- ext4 0 E");
	CHECK_TEXT(parsed("ext4:entry:return"), "ext4 entry 0 R");
}

TEST(dtrace_spelling)
{
	CHECK_TEXT(parsed("fbt::vfs_read:entry"), "- vfs_read 0 E");
	CHECK_TEXT(parsed("fbt:ext4::return"), "ext4 * 0 R");
	CHECK_TEXT(parsed("fbt::vfs_read"), "- vfs_read 0 ER");
	CHECK_TEXT(parsed("fbt::vfs_read:*"), "- vfs_read 0 ER");
	CHECK_TEXT(parsed("fbt:::"), "- * 0 ER");
}

TEST(branches_and_offsets)
{
	static const struct {
		const char *text, *rest;
		enum fbtrace_provider provider;
		s32 offset;
	} cases[] = {
		{ "f:branch", "- f 0 E", FBTRACE_PROVIDER_BRANCH, 0 },
		{ "m:f*#2:branch", "m f* 2 E", FBTRACE_PROVIDER_BRANCH, 0 },
		{ "branch", "- branch 0 ER", FBTRACE_PROVIDER_FUNCTION, 0 },
		{ "f+26", "- f 0 E", FBTRACE_PROVIDER_INSTRUCTION, 26 },
		{ "f+032", "- f 0 E", FBTRACE_PROVIDER_INSTRUCTION, 26 },
		{ "m:f#2+0x1a", "m f 2 E", FBTRACE_PROVIDER_INSTRUCTION, 26 },
		{ "f-0x1a", "- f 0 E", FBTRACE_PROVIDER_INSTRUCTION, -26 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CHECK_TEXT(parsed(cases[i].text), cases[i].rest);
		CHECK_EQUAL(specs.list.items->provider, cases[i].provider);
		CHECK_EQUAL(specs.list.items->offset, cases[i].offset);
	}
	CHECK_CONTAINS(refusal("f+"), "an offset is written as in C");
	CHECK_CONTAINS(refusal("f+1a"), "an offset is written as in C");
	CHECK_CONTAINS(refusal("f+-1"), "an offset is written as in C");
	CHECK_CONTAINS(refusal("f+0x80000000"), "an offset is written as in C");
	CHECK_CONTAINS(refusal("f+4:return"), "an offset or a point, not both");
	CHECK_CONTAINS(refusal("f+4:branch"), "an offset or a point, not both");
	CHECK_CONTAINS(refusal("+4"), "the function's name is missing");
}

TEST(lists)
{
	CHECK_TEXT(parsed(" a:entry ,b,\tm:c "), "- a 0 E, - b 0 ER, m c 0 ER");
}

TEST(dashes_in_modules_are_underscores)
{
	CHECK_TEXT(parsed("snd-hda-intel:*"), "snd_hda_intel * 0 ER");
	CHECK_TEXT(parsed("ext[2-4]:*"), "ext[2-4] * 0 ER");
}

TEST(mistakes_are_explained)
{
	CHECK_CONTAINS(refusal(""), "the function's name is missing");
	CHECK_CONTAINS(refusal("a,,b"), "the function's name is missing");
	CHECK_CONTAINS(refusal("ext4:"), "the function's name is missing");
	CHECK_CONTAINS(refusal(":f"), "the module's name is missing");
	CHECK_CONTAINS(refusal("m:f:exit"), "'exit' is not a point");
	CHECK_CONTAINS(refusal("fbt::f:exit"), "'exit' is not a point");
	CHECK_CONTAINS(refusal("io::read:start"), "no such provider");
	CHECK_CONTAINS(refusal("a:b:c:d:e"), "too many colons");
	CHECK_CONTAINS(refusal("f#0"), "'#' takes a number from 1");
	CHECK_CONTAINS(refusal("f#x"), "'#' takes a number from 1");
	CHECK_CONTAINS(refusal("f#65536"), "'#' takes a number from 1");
	CHECK_CONTAINS(refusal("f\033g"), "cannot hold '\\x1b'");
}

TEST(name_length_is_limited)
{
	char name[FBTRACE_MAX_NAME + 1] = {};

	memset(name, 'a', FBTRACE_MAX_NAME);
	CHECK_CONTAINS(refusal(name), "a function's name has at most");
	CHECK(!parse(name + 1));
}

static bool matches(const char *text, const char *symbol, unsigned int nth)
{
	CHECK(!parse(text));
	return spec_matches_function(specs.list.items, symbol, nth);
}

TEST(globs)
{
	CHECK(matches("vfs_*", "vfs_", 0) && !matches("vfs_*", "vfs", 0));
	CHECK(matches("*_read", "vfs_read", 0) && !matches("*_read", "vfs_readv", 0));
	CHECK(matches("ext[2-4]_?", "ext3_a", 0) && !matches("ext[!3]_?", "ext3_a", 0));
	CHECK(!matches("vfs_read", "vfs_readv", 0) && !matches("vfs_readv", "vfs_read", 0));
}

TEST(clones_and_numbers)
{
	CHECK(matches("f", "f.isra.0", 0) && matches("*f", "f.part.1", 0));
	CHECK(!matches("f.isra.0", "f", 0) && !matches("f.isra.0", "f.isra.1", 0));
	CHECK(matches("f#2", "f", 2) && !matches("f#2", "f", 1));
	CHECK(matches("f#1", "f", 0) && !matches("f#1", "f.isra.0", 0));
}
