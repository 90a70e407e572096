// SPDX-License-Identifier: GPL-2.0
/* Arguments, members and strings, through BTF. */
#include <stdint.h>

#include "fixture.h"

static struct fbt_firing firing;

static void expect_value(const char *expression, const char *value)
{
	char *text = xasprintf("f { trace(%s) }", expression);
	char *wanted = xasprintf("record #0 %s", value);

	expect(&structs, &firing, text, wanted);
	free(text);
	free(wanted);
}

static void set_up(void)
{
	struct pair pair = { -1, { 2, -3 }, 4 };
	char *label = memcpy((char *)&memory[32], "label", sizeof("label"));
	struct item items[] = {
		{ (struct item *)memory + 1, "first", label, { 0x4321 }, 5, -9, pair },
		{ NULL, "12345678", NULL, { -2 }, 0, 0, pair },
	};

	memcpy(memory, items, sizeof(items));
	firing.arguments[0] = (uintptr_t)memory;
	memcpy(&firing.arguments[1], &pair, sizeof(pair));
	firing.arguments[3] = 4096;
	firing.arguments[4] = 0xdead00000006;
	memcpy(&firing.variables[FBTRACE_VARIABLE_RESULT], &pair, sizeof(pair));
}

int main(void)
{
	set_up();
	expect_value("item->next->number", "-2");
	expect_value("(*item).bytes[1]", "67u");
	expect_value("item->small - 6", "-1");
	expect_value("item->negative", "-9");
	expect_value("item[1].pair.parts[item->small - 4]", "-3");
	expect_value("(item + 1)->number + (1 + item - item)", "-1");
	expect_value("item->next[-1].number", "17185");
	expect_value("*&item->pair.high", "4");
	expect_value("((struct item *)arg0)->number == ((item_t *)arg0)->number", "1");
	expect_value("**(char **)(arg0 + 16)", "108");
	expect_value("pair.low + pair.parts[1] * args[1].high", "-13");
	expect_value("args.cpu", "6");
	expect_value("GREEN + ENOENT + ERESTARTSYS + (item->next->next == NULL)", "522");

	expect_value("item->name", "'first'");
	expect_value("item->next->name", "'12345678'");
	expect_value("str(item->label, 3)", "'lab'");
	expect_value("str(item->label, 3) == \"lab\" && str(item->label, 3) != \"label\"", "1");
	expect_value("item->next->name == \"12345678\" && item->next->name != \"1234567\"", "1");
	expect_value("item->label == \"label\" && \"first\" == item->name", "1");
	expect_value("execname != \"cat\" || item->name == item->next->name", "0");
	expect_value("count ? item->label : \"none\"", "'label'");
	expect_value("!count ? probemod : item->name", "'first'");

	expect(&structs, &firing, "f { printf(\"%-8s %lu%%\\n\", item->label, count) }",
	       "record #0 'label' 4096u");
	expect(&structs, &firing, "f:return { trace(retval); trace(arg1); trace(count) }",
	       "record #0 -1 #1 -1 #2 4096u");
	/* With no :return, they are the entry's even where the clause runs at the return. */
	expect(&structs, &firing, "f { trace(retval); trace(arg3); trace(args[2]) }",
	       "record #0 -1 #1 4096 #2 4096u");
	expect(&returns_pair, &firing, "f { trace(retval.high) }", "record #0 4");
	return 0;
}
