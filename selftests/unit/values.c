// SPDX-License-Identifier: GPL-2.0
/* Arguments and results, shown by their types. */
#include "lib/synth.h"
#include "view/value.h"

#define RUBBISH 0xdeadbeef00000000

static struct text shown;

static const char *show(void (*add)(struct text *, const struct event *),
			const struct type *prototype, const u64 *values, size_t count)
{
	struct function function = { .prototype = prototype };
	struct site site = { .function = &function };

	/* A JSON member needs an object to go in. */
	shown.length = 0;
	text_add_char(&shown, '{');
	add(&shown, &(struct event){ .site = &site, .values = values, .nr_values = count });
	return text_string(&shown) + 1;
}

/* Checks a value as the only argument, "x". */
static void check_argument(const char *file, int line, const struct type *type, const char *text,
			   const char *json, const u64 *values, size_t count)
{
	const struct type *prototype = make_prototype(type, MEMBERS(MEMBER("x", type)));
	char expected[256];

	snprintf(expected, sizeof(expected), "(x=%s)", text);
	check_text(file, line, show(text_add_arguments, prototype, values, count), expected);
	snprintf(expected, sizeof(expected), "\"args\":{\"x\":%s}", json);
	check_text(file, line, show(json_arguments, prototype, values, count), expected);
}

#define CHECK_ARGUMENT(type, text, json, ...) \
	check_argument(HERE, type, text, json, WORDS(__VA_ARGS__))

#define RESULT(add, type, ...) show(add, make_prototype(type, NULL), WORDS(__VA_ARGS__))

static const struct type *signed_of(u32 size)
{
	return make_scalar(TYPE_INTEGER, size, true);
}

static const struct type *unsigned_of(u32 size)
{
	return make_scalar(TYPE_INTEGER, size, false);
}

TEST(width_and_sign)
{
	CHECK_ARGUMENT(signed_of(1), "-128", "-128", RUBBISH | 0x1280);
	CHECK_ARGUMENT(unsigned_of(1), "128", "128", RUBBISH | 0x1280);
	CHECK_ARGUMENT(signed_of(2), "-2", "-2", RUBBISH | 0xfffe);
	CHECK_ARGUMENT(signed_of(4), "5", "5", RUBBISH | 5);
	CHECK_ARGUMENT(signed_of(4), "-1", "-1", 0xffffffff);
	CHECK_ARGUMENT(unsigned_of(4), "4294967295", "4294967295", ~0ULL);
	CHECK_ARGUMENT(signed_of(8), "-9223372036854775808", "-9223372036854775808", 1ULL << 63);
	CHECK_ARGUMENT(unsigned_of(8), "0xffffffffffffffff", "18446744073709551615", ~0ULL);
}

TEST(bools_and_pointers)
{
	CHECK_ARGUMENT(make_scalar(TYPE_BOOL, 1, false), "false", "false", RUBBISH | 0x100);
	CHECK_ARGUMENT(make_scalar(TYPE_BOOL, 1, false), "true", "true", 1);
	CHECK_ARGUMENT(make_scalar(TYPE_POINTER, 8, false), "NULL", "\"0x0\"", 0);
	CHECK_ARGUMENT(make_scalar(TYPE_POINTER, 8, false), "0x7f00", "\"0x7f00\"", 0x7f00);
}

TEST(enums)
{
	const struct type *type = make_type(
		TYPE_ENUM, 4, true, MEMBERS(MEMBER("NONE", .at = -1), MEMBER("READ", .at = 1)));

	CHECK_ARGUMENT(type, "READ", "1", RUBBISH | 1);
	CHECK_ARGUMENT(type, "NONE", "-1", 0xffffffff);
	CHECK_ARGUMENT(type, "9", "9", 9);
	CHECK_TEXT(RESULT(text_add_result, type, -1), " = NONE");
}

TEST(bitfields)
{
	const struct type *type = make_type(TYPE_STRUCT, 16, false,
					    MEMBERS(MEMBER("a", unsigned_of(4), 0, 3),
						    MEMBER("b", signed_of(4), 3, 4),
						    MEMBER("across", unsigned_of(8), 60, 8)));

	CHECK_ARGUMENT(type, "{a=5, b=-2, across=33}", "{\"a\":5,\"b\":-2,\"across\":33}",
		       1ULL << 60 | 0xf5, 0xf2);
}

TEST(structs_by_value)
{
	const struct type *uid =
		make_type(TYPE_STRUCT, 4, false, MEMBERS(MEMBER("val", unsigned_of(4))));
	const struct type *type = make_type(
		TYPE_STRUCT, 16, false, MEMBERS(MEMBER("n", signed_of(8)), MEMBER("uid", uid, 96)));

	CHECK_ARGUMENT(type, "{n=-3, uid={val=1000}}", "{\"n\":-3,\"uid\":{\"val\":1000}}", -3,
		       1000ULL << 32);
	CHECK_TEXT(RESULT(text_add_result, type, -3, 1ULL << 32), " = {n=-3, uid={val=1}}");
	CHECK_ARGUMENT(make_scalar(TYPE_OPAQUE, 3, false), "<0102ff>", "\"0102ff\"", 0x77ff0201);
}

TEST(what_was_not_recorded_is_not_guessed)
{
	const struct type *number = signed_of(4);
	const struct type *prototype = make_prototype(
		number, MEMBERS(MEMBER("a", number), MEMBER("stack", number, NOT_RECORDED),
				MEMBER("b", number, 64)));

	CHECK_TEXT(show(text_add_arguments, prototype, WORDS(1, 2)), "(a=1, stack=?, b=2)");
	CHECK_TEXT(show(json_arguments, prototype, WORDS(1)),
		   "\"args\":{\"a\":1,\"stack\":null,\"b\":null}");
	CHECK_TEXT(show(text_add_arguments, prototype, NULL, 0), "()");
}

TEST(no_prototype_means_raw_registers)
{
	CHECK_TEXT(show(text_add_arguments, NULL, WORDS(0, 255)), "(arg0=0x0, arg1=0xff)");
	CHECK_TEXT(show(text_add_result, NULL, WORDS(-2)), " = 0xfffffffffffffffe (-ENOENT?)");
}

TEST(void_has_no_result)
{
	CHECK_TEXT(RESULT(text_add_result, make_scalar(TYPE_VOID, 0, false), 5), "");
	CHECK_TEXT(RESULT(json_result, make_scalar(TYPE_VOID, 0, false), 5), "");
}

TEST(errors)
{
	const struct type *pointer = make_scalar(TYPE_POINTER, 8, false);

	CHECK_TEXT(RESULT(text_add_result, signed_of(4), 0xfffffffe), " = -ENOENT");
	CHECK_TEXT(RESULT(text_add_result, signed_of(8), -512), " = -ERESTARTSYS");
	CHECK_TEXT(RESULT(text_add_result, signed_of(4), -524), " = -ENOTSUPP");
	CHECK_TEXT(RESULT(text_add_result, unsigned_of(8), -12), " = -ENOMEM");
	CHECK_TEXT(RESULT(text_add_result, pointer, -13), " = ERR_PTR(-EACCES)");
	CHECK_TEXT(RESULT(json_result, pointer, -13),
		   "\"retval\":\"0xfffffffffffffff3\",\"errno\":\"EACCES\"");
}

TEST(what_only_looks_like_an_error)
{
	CHECK_TEXT(RESULT(text_add_result, unsigned_of(4), -2), " = 4294967294");
	CHECK_TEXT(RESULT(text_add_result, signed_of(8), 0xfffffffe), " = 4294967294");
	CHECK_TEXT(RESULT(text_add_result, signed_of(4), -400), " = -400");
	CHECK_TEXT(RESULT(text_add_result, signed_of(4), -520), " = -520");
	CHECK_TEXT(RESULT(text_add_result, signed_of(8), 1ULL << 63), " = -9223372036854775808");
}
