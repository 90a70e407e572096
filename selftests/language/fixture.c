// SPDX-License-Identifier: GPL-2.0
#include "fixture.h"
#include "kernel/btf.h"

#define BITS(type, member) (8 * offsetof(struct type, member))

struct target integers, structs, returns_pair, returns_nothing, no_prototype;

static struct types types;
static struct btf_converter converter = { .types = &types };

/* In the order that they are added. */
enum {
	S8 = 1,
	U8,
	S16,
	U16,
	S32,
	U32,
	S64,
	U64
};

static int add_pair(struct btf *btf)
{
	int parts = btf__add_array(btf, S32, S16, 2);
	int id = btf__add_struct(btf, "pair", sizeof(struct pair));

	btf__add_field(btf, "low", S32, BITS(pair, low), 0);
	btf__add_field(btf, "parts", parts, BITS(pair, parts), 0);
	btf__add_field(btf, "high", S64, BITS(pair, high), 0);
	return id;
}

static int add_item(struct btf *btf, int pair)
{
	int next = btf__add_ptr(btf, btf__add_fwd(btf, "item", BTF_FWD_STRUCT));
	int name = btf__add_array(btf, S32, S8, 8), bytes = btf__add_array(btf, S32, U8, 4);
	int label = btf__add_ptr(btf, btf__add_const(btf, S8));
	int anonymous = btf__add_union(btf, NULL, 4), id;

	btf__add_field(btf, "number", S32, 0, 0);
	btf__add_field(btf, "bytes", bytes, 0, 0);

	id = btf__add_struct(btf, "item", sizeof(struct item));
	btf__add_field(btf, "next", next, BITS(item, next), 0);
	btf__add_field(btf, "name", name, BITS(item, name), 0);
	btf__add_field(btf, "label", label, BITS(item, label), 0);
	btf__add_field(btf, NULL, anonymous, BITS(item, number), 0);
	btf__add_field(btf, "small", U32, BITS(item, number) + 32, 3);
	btf__add_field(btf, "negative", S32, BITS(item, number) + 35, 7);
	btf__add_field(btf, "pair", pair, BITS(item, pair), 0);
	return btf__add_typedef(btf, "item_t", id);
}

static struct target target_of(int prototype)
{
	return (struct target){ .name = "f",
				.btf = converter.btf,
				.prototype = btf_convert_prototype(&converter, prototype) };
}

__attribute__((constructor)) static void make_targets(void)
{
	struct btf *btf = btf__new_empty();
	int pair, item, id;

	converter.btf = btf;
	for (int i = 0; i < U64; i++)
		btf__add_int(btf, "integer", 1 << i / 2, i % 2 ? 0 : BTF_INT_SIGNED);
	pair = add_pair(btf);
	item = btf__add_ptr(btf, add_item(btf, pair));
	btf__add_enum(btf, "colour", 4);
	btf__add_enum_value(btf, "GREEN", 7);

	id = btf__add_func_proto(btf, S64);
	for (int i = 0; i < U64; i++)
		btf__add_func_param(btf, (char[]){ (char)('a' + i), '\0' }, S8 + i);
	integers = target_of(id);

	id = btf__add_func_proto(btf, S32);
	btf__add_func_param(btf, "item", item);
	btf__add_func_param(btf, "pair", pair);
	btf__add_func_param(btf, "count", U64);
	btf__add_func_param(btf, "cpu", S32);
	structs = target_of(id);

	returns_pair = target_of(btf__add_func_proto(btf, pair));
	returns_nothing = target_of(btf__add_func_proto(btf, 0));
	no_prototype = (struct target){ .name = "f", .btf = btf };
}
