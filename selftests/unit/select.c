// SPDX-License-Identifier: GPL-2.0
/* From specs to functions. */
#include "lang/select.h"
#include "lib/harness.h"

static struct symbols symbols;
static struct selection selection;
static const struct clause just_record;
static struct specs specs[8];
static size_t nr_specs;

/* Names that are joined by '=' share an address. */
static void add_object(const char *module, bool loaded, const char *names)
{
	struct object *object = symbols_add_object(&symbols, module, loaded);
	static u64 addr = 0x1000;

	while (*names) {
		size_t length = strcspn(names, " =");
		char *name = xstrndup(names, length);

		symbols_add(&symbols, object, name, addr, !loaded);
		free(name);
		addr += names[length] == '=' ? 0 : 0x100;
		names += length + (names[length] != '\0');
	}
}

static const struct spec *spec_of(const char *text)
{
	if (!selection.symbols) {
		add_object(KERNEL_NAME, true,
			   "vfs_read vfs_write vfs_read.cold s_next s_next fill.isra.0 fill.part.0 "
			   "__do_sys_getpid=__x64_sys_getpid=__ia32_sys_getpid");
		add_object("ext4", true, "init_module=ext4_init s_next ext4_read");
		add_object("xfs", false, "xfs_read");
		selection.symbols = &symbols;
	}
	CHECK(nr_specs < ARRAY_SIZE(specs) && !specs_parse(&specs[nr_specs], text));
	return specs[nr_specs++].list.items;
}

static size_t add(const char *text)
{
	return selection_add(&selection, spec_of(text), &just_record)->symbols.count;
}

/* Lists the choices by the names that a report would use, and starts afresh. */
static const char *chosen(void)
{
	static struct text text;

	text.length = 0;
	selection_sort(&selection);
	vec_for_each(entry, &selection.choices) {
		const struct choice *choice = *entry;
		const struct symbol *symbol = choice->symbol;
		struct probe probe = { .symbol = symbol->name, .flags = choice->flags };

		if (!choice->points)
			continue;
		text_add(&text, text.length ? " " : "");
		text_add_label(&text, symbol->object->name, symbol->name, probe_name_length(&probe),
			       symbol->nth);
		if (choice->points != FBTRACE_BOTH_POINTS)
			text_addf(&text, ":%s", point_name(__builtin_ctz(choice->points)));
	}
	selection_free(&selection);
	selection = (struct selection){ .symbols = &symbols };
	return text_string(&text);
}

static const char *choice_of(const char *text)
{
	add(text);
	return chosen();
}

TEST(overlapping_specs_choose_once_in_order)
{
	add("vfs_write:entry");
	add("vfs_*:return");
	add("vfs_read:return");
	CHECK_TEXT(chosen(), "vfs_read:return vfs_write");
}

TEST(clones)
{
	CHECK_TEXT(choice_of("fill"), "fill fill");
	CHECK_TEXT(choice_of("fill.isra.0"), "fill.isra.0");
	CHECK_TEXT(choice_of("fil*"), "fill.isra.0 fill.part.0");
}

TEST(cold_parts_only_by_their_full_name)
{
	CHECK_TEXT(choice_of("vfs_read"), "vfs_read");
	CHECK_TEXT(choice_of("vfs_read*"), "vfs_read");
	CHECK_TEXT(choice_of("vfs_read.cold"), "vfs_read.cold");
}

TEST(duplicates)
{
	CHECK_TEXT(choice_of("s_next"), "s_next#1 s_next#2 ext4:s_next");
	CHECK_TEXT(choice_of("s_next#2"), "s_next#2");
	CHECK_TEXT(choice_of("ext4:s_next"), "ext4:s_next");
}

TEST(globs_pick_the_most_telling_alias)
{
	CHECK_TEXT(choice_of("*getpid"), "__x64_sys_getpid");
	CHECK_TEXT(choice_of("ext4:*init*"), "ext4:ext4_init");
}

TEST(typed_alias_wins)
{
	add("*getpid");
	add("__ia32_sys_getpid");
	add("__x64_*");
	CHECK_TEXT(chosen(), "__ia32_sys_getpid");
}

TEST(unloaded_module_only_by_name)
{
	CHECK_TEXT(choice_of("*_read"), "vfs_read ext4:ext4_read");
	CHECK_TEXT(choice_of("x*:*"), "");
	CHECK_TEXT(choice_of("xfs:*"), "xfs:xfs_read");
}

TEST(exclusions)
{
	add("vfs_*");
	add("*getpid");
	CHECK(selection_exclude(&selection, spec_of("vfs_read:return")));
	CHECK(selection_exclude(&selection, spec_of("__do_sys_getpid")));
	CHECK(!selection_exclude(&selection, spec_of("s_next")));
	CHECK_TEXT(chosen(), "vfs_read:entry vfs_write");
}

TEST(graph_root_cannot_be_excluded)
{
	add("vfs_*");
	selection_add(&selection, spec_of("vfs_read"), &(struct clause){ .is_root = true });
	CHECK(selection_exclude(&selection, spec_of("*")));
	CHECK_TEXT(chosen(), "vfs_read");
}

static const char *explanation(const char *text)
{
	CHECK_EQUAL(add(text), 0);
	CHECK_EQUAL(explain_no_match(&symbols, specs[nr_specs - 1].list.items), -1);
	return take_stderr();
}

TEST(no_match_is_explained)
{
	CHECK_CONTAINS(explanation("vfs_raed"), "no function vfs_raed; did you mean vfs_read?");
	CHECK_CONTAINS(explanation("list_add"), "it was inlined into its callers");
	CHECK_CONTAINS(explanation("vfs_"), "try 'vfs_*'");
	CHECK_CONTAINS(explanation("zz*"), "'zz*' matches no function");
	CHECK_CONTAINS(explanation("ext4:vfs_read"), "vfs_read is in vmlinux, not in ext4");
	CHECK_CONTAINS(explanation("__pfx_vfs_read"), "not code; probe vfs_read");
	CHECK_CONTAINS(explanation("s_next#3"), "fbtrace list 's_next*'");
}
