// SPDX-License-Identifier: GPL-2.0
/* The forms that a script may take. */
#include <unistd.h>

#include "fixture.h"

/* In a shape, a clause is its specs, each with its points, and then {} if it has a body. */
static const struct {
	const char *text, *shape;
} cases[] = {
	{ "#!/usr/sbin/dtrace -s\nfbt::vfs_read:entry\n/1/\n{ stack(); ustack(); }\n",
	  "vfs_read1{}" },
	{ "\xef\xbb\xbf#!/bin/x\r\n#pragma D option quiet\r\nf\r\n/1/\r\n{\r\n}\r\n", "f1{}" },
	{ "#!/bin/x\r// y\rf\r/1/\r{\r}\r", "f1{}" },
	{ "/* a */ f /* b */ , // c\n g:return /* d */ { /* e */ trace(1) // f\n } // g",
	  "f1g2{}" },
	{ "s_next#2 vfs_*/pid/ *:entry\nvfs_*/* all */", "s_next3 vfs_*1{} *1 vfs_*3" },
	{ "f /a / b/ { trace(a / b) }", "f1{}" },
	{ "f /a/b/c > 1/", "f1{}" },
	{ "f /a / b / 2/ g:entry /a/2/", "f1{} g1{}" },
	{ "f /a / *b/ g", "f1{} g3" },
	{ "f /a/ g /b/ h, i /retval/", "f1{} g1{} h2i2{}" },
	{ "f\n/a/\ng\n/b/\n{ trace(1); }", "f1{} g1{}" },
	{ "f /a ? b / c : d/", "f1{}" },
	{ "f /a / b->c/ g /a / b.c/ h /a / b[1]/", "f1{} g1{} h1{}" },
	{ "f /a / b - 1/ g /a / b * c/", "f1{} g1{}" },
	{ "f /comm == \"a/{b\"/{;;trace('/');;};g{}", "f1{} g3" },
};

static void check_shape(const char *text, const char *wanted)
{
	struct script script = {};
	struct text shape = {};

	if (script_parse(&script, text))
		die("cannot parse %s", text);
	vec_for_each(clause, &script.clauses) {
		text_add(&shape, shape.length ? " " : "");
		vec_for_each(spec, &(*clause)->specs.list)
			text_addf(&shape, "%s%u", spec->function, spec->points);
		text_add(&shape, (*clause)->body ? "{}" : "");
	}
	if (strcmp(text_string(&shape), wanted) != 0)
		die("%s was read as %s", text, text_string(&shape));
	text_free(&shape);
	script_free(&script);
}

static void from_file(void)
{
	static const char text[] =
		"#pragma D option quiet\r\n#pragma D option strsize=1k\r\n"
		"#pragma D option flowindent\r\n"
		"f { printf(\"%d\\t\\x41\\n\", 1); trace( a + 1 ); @n = count() }";
	char path[] = "/tmp/fbtrace-script-XXXXXX";
	struct script script = {};
	int fd = mkstemp(path), result;

	check(write(fd, text, strlen(text)) == (ssize_t)strlen(text) && !close(fd));
	capture_start();
	result = script_parse_file(&script, path, NULL);
	unlink(path);
	check(strstr(capture_end(), ":3:18: flowindent is ignored; use --tree"));
	check(!result && script.options.quiet && script.options.string_size == 1024);
	check(script.outputs.count == 3);
	check(!strcmp(script.outputs.items[0].text, "%d\tA\n"));
	check(!strcmp(script.outputs.items[1].text, "a + 1"));
	check(!strcmp(script.outputs.items[2].text, "n"));
	script_free(&script);
}

/* However a script is mistyped, it is refused or compiles to code that the verifier takes. */
static void mistyped(void)
{
	static const char *const sound[] = {
		"f /item->next->name == \"a\\n\" && pair.parts[1] / 2/ { @a[comm, stack(3)] = sum(count) }",
		"f:return { printf(\"%s %d\", count ? item->label : \"\", -*(int *)&item[1].number) }",
		"#pragma D option strsize=8\nf { trace((struct item *)arg0 - item); exit('a' << 1ms) }",
	};
	struct build build;

	for (int i = 0; i < 20000; i++) {
		const char *from = sound[i % ARRAY_SIZE(sound)];
		size_t length = strlen(from), cut = random_below(length), at = random_below(length);
		size_t resume = cut + random_below(6);
		char *text = xasprintf("%.*s%.*s%s", (int)cut, from, (int)random_below(6),
				       from + at, resume < length && i % 7 ? from + resume : "");
		bool built;

		capture_start();
		built = try_build(&build, &structs, text, i % 2);
		if (built == !!strstr(capture_end(), "error: "))
			die("%s: the result and the messages disagree", text);
		build_free(&build);
		free(text);
	}
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		check_shape(cases[i].text, cases[i].shape);
	from_file();
	mistyped();
	return 0;
}
