// SPDX-License-Identifier: GPL-2.0
/* Where x86-64 puts parameters that are no plain integers, and how C spells them. */
#include "kernel/btf.h"
#include "lib/harness.h"
#include "view/probes.h"

enum {
	LONG = 1,
	DOUBLE,
	LONG_DOUBLE,
	WIDE,
	MIXED
};

static void free_converter(struct btf_converter *converter)
{
	map_free(&converter->converted);
	btf_dump__free(converter->dump);
	text_free(&converter->name);
	types_free(converter->types);
	btf__free(converter->btf);
}

/* Gives the argument word of each parameter, or -1. The list of types ends with 0. */
static void check_words(int result, const int *parameters, const int *words)
{
	struct types types = {};
	struct btf_converter converter = { btf__new_empty(), &types };
	const struct type *prototype;
	int id;

	btf__add_int(converter.btf, "long", 8, BTF_INT_SIGNED);
	btf__add_float(converter.btf, "double", 8);
	btf__add_float(converter.btf, "long double", 16);
	btf__add_int(converter.btf, "__int128", 16, BTF_INT_SIGNED);
	btf__add_struct(converter.btf, "mixed", 16);
	btf__add_field(converter.btf, "real", DOUBLE, 0, 0);
	btf__add_field(converter.btf, "whole", LONG, 64, 0);
	id = btf__add_func_proto(converter.btf, result);
	for (; *parameters; parameters++)
		btf__add_func_param(converter.btf, "p", *parameters);

	prototype = btf_convert_prototype(&converter, id);
	vec_for_each(member, &prototype->members) {
		CHECK_EQUAL(member->bit_offset, *words < 0 ? NOT_RECORDED : *words * 64U);
		words++;
	}
	free_converter(&converter);
}

#define LIST(...) ((const int[]){ __VA_ARGS__ })

TEST(a_double_takes_no_integer_register)
{
	check_words(DOUBLE, LIST(LONG, DOUBLE, LONG, MIXED, LONG, 0), LIST(0, -1, 1, -1, 3));
}

TEST(the_ninth_double_is_on_the_stack)
{
	check_words(0,
		    LIST(DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE, DOUBLE,
			 LONG, 0),
		    LIST(-1, -1, -1, -1, -1, -1, -1, -1, 6, 0));
}

TEST(sixteen_bytes_are_aligned_on_the_stack)
{
	check_words(LONG_DOUBLE, LIST(WIDE, WIDE, WIDE, LONG, LONG_DOUBLE, LONG, WIDE, 0),
		    LIST(0, 2, 4, 6, 8, 10, 12));
}

TEST(prototypes_are_spelled_as_in_c)
{
	struct btf *btf = btf__new_empty();
	struct types types = {};
	struct btf_converter converter = { btf, &types };
	int byte = btf__add_int(btf, "char", 1, BTF_INT_SIGNED);
	int string = btf__add_ptr(btf, btf__add_const(btf, byte));
	int first = btf__add_ptr(btf, btf__add_struct(btf, "twin", 0));
	int second = btf__add_ptr(btf, btf__add_struct(btf, "twin", 0));
	int unnamed = btf__add_ptr(btf, btf__add_union(btf, NULL, 0));
	int callback = btf__add_func_proto(btf, byte), id;
	struct text text = {};

	btf__add_func_param(btf, NULL, first);
	callback = btf__add_ptr(btf, callback);
	id = btf__add_func_proto(btf, string);
	btf__add_func_param(btf, "fn", callback);
	btf__add_func_param(btf, "other", second);
	btf__add_func_param(btf, "any", unnamed);
	text_add_prototype(&text, "f", btf_convert_prototype(&converter, id));
	CHECK_TEXT(
		text_string(&text),
		"const char *f(char (*fn)(struct twin *), struct twin *other, union {...} *any)");
	text_free(&text);
	free_converter(&converter);
}
