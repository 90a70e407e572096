// SPDX-License-Identifier: GPL-2.0
/* The interpreter and native code agree with the C compiler, on values and on types. */
#include "expressions.h"
#include "fixture.h"

#define ROUNDS 100

static void compare(const struct expression *expression)
{
	static struct fbt_machine machine;
	const struct fbtrace_field *field = (const void *)&machine.output[1];
	char *text = xasprintf("%s f /%s/ f { trace(%s) }", declarations, expression->text,
			       expression->text);
	struct fbt_firing firing = {};
	struct build build;

	must_build(&build, &integers, text);
	for (int round = 0; round < ROUNDS; round++) {
		u64 wanted;

		for (int i = 0; i < FBTRACE_MAX_ARG_WORDS; i++)
			firing.arguments[i] = random_value();
		wanted = expression->value(firing.arguments);
		firing.is_native = round % 2;
		run(&build, FBTRACE_ENTRY, &firing, &machine);
		if (firing.faults || machine.length != 3 || field->data[0] != wanted)
			die("%s is %#llx, not %#llx", expression->text, field->data[0], wanted);
	}
	if (field->index != expression->size ||
	    !!(field->flags & FBTRACE_FIELD_SIGNED) != expression->is_signed)
		die("%s has the wrong type", expression->text);
	build_free(&build);
	free(text);
}

int main(void)
{
	struct fbt_firing firing = { .arguments = { [4] = 1U << 31, [6] = 1ULL << 63 } };

	for (const struct expression *expression = expressions; expression->text; expression++)
		compare(expression);

	/* C leaves these undefined. */
	expect(&integers, &firing, "f { trace(e / -1); trace(g % -1); trace((1L << 63) / -1) }",
	       "record #0 -2147483648 #1 0 #2 -9223372036854775808");
	expect(&integers, &firing, "f { trace(1 / a); trace(0 && 1 / a); trace(5ms + 0b11) }",
	       "record #1 0 #2 5000003 faults=1");
	return 0;
}
