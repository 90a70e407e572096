// SPDX-License-Identifier: GPL-2.0
/* Near matches for a misspelt name. */
#include "lang/suggest.h"
#include "lib/harness.h"

static const char *suggested(const char *typed, const char *const *names)
{
	struct suggestions suggestions = { .typed = typed };
	static struct text text;

	while (*names)
		suggest_consider(&suggestions, *names++);
	text.length = 0;
	text_add_suggestions(&text, &suggestions);
	return text_string(&text);
}

#define SUGGESTED(typed, ...) suggested(typed, (const char *[]){ __VA_ARGS__, NULL })

TEST(each_kind_of_slip)
{
	CHECK_TEXT(SUGGESTED("kfre", "kfree"), "kfree");
	CHECK_TEXT(SUGGESTED("kfreee", "kfree"), "kfree");
	CHECK_TEXT(SUGGESTED("kfrea", "kfree"), "kfree");
	CHECK_TEXT(SUGGESTED("fkree", "kfree"), "kfree");
}

TEST(short_names_allow_fewer_edits)
{
	CHECK_TEXT(SUGGESTED("kfraa", "kfree"), "");
	CHECK_TEXT(SUGGESTED("vfs_wrxxe", "vfs_write"), "vfs_write");
	CHECK_TEXT(SUGGESTED("vfs_wxxxe", "vfs_write"), "");
}

TEST(only_the_nearest_are_kept)
{
	CHECK_TEXT(SUGGESTED("vfs_reed", "vfs_readv", "vfs_read", "vfs_readx"), "vfs_read");
}

TEST(at_most_three_and_each_once)
{
	CHECK_TEXT(SUGGESTED("fx", "fx", "fa", "fa", "fb"), "fa or fb");
	CHECK_TEXT(SUGGESTED("fx", "fa", "fb", "fc", "fd"), "fa, fb or fc");
}

TEST(very_long_names_are_passed_over)
{
	char name[400] = {};

	memset(name, 'a', sizeof(name) - 1);
	CHECK_TEXT(SUGGESTED(name + 1, name, "a"), "");
}
