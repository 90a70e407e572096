// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <stdio.h>

#include "program/dwarf_types.h"

#define MAX_DEPTH 64
#define MAX_MEMBERS 0xffff
#define MAX_TYPES (1U << 20)
#define NONE (~0ULL)
/* In a map, for a type that is being converted. The others have their ids plus this. */
#define IN_PROGRESS 1

bool die_follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *to)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), to);
}

u64 die_number(Dwarf_Die *die, unsigned int name, u64 otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? otherwise :
										      value;
}

static const char *name_of(Dwarf_Die *die, const char *otherwise)
{
	const char *name = dwarf_diename(die);

	return name && *name ? name : otherwise;
}

/* Takes what libbpf has returned. */
static u32 added(struct dwarf_types *types, int id, u8 oddities)
{
	if (id <= 0)
		return 0;
	while (types->oddities.count <= (size_t)id)
		*vec_add(&types->oddities) = 0;
	types->oddities.items[id] = oddities;
	return id;
}

/* Every unit has its own copy of a type. Takes @key. */
static u32 recall(struct dwarf_types *types, char *key)
{
	u32 id = (size_t)map_get_name(&types->by_key, key, strlen(key));

	if (id)
		free(key);
	else
		*vec_add(&types->keys) = key;
	return id;
}

static u32 remember(struct dwarf_types *types, const char *key, u32 id)
{
	if (id)
		map_set_name(&types->by_key, key, strlen(key), (void *)(size_t)id);
	return id;
}

static u32 add_pair(struct dwarf_types *types, const char *name, u32 half, u32 size,
		    const char *first, const char *second)
{
	u32 id = added(types, btf__add_struct(types->btf, name, size),
		       ODD_AGGREGATE | (size > 16 ? ODD_UNSURE : 0));

	btf__add_field(types->btf, first, (int)half, 0, 0);
	btf__add_field(types->btf, second, (int)half, size * 4, 0);
	return id;
}

static u32 add_base(struct dwarf_types *types, const char *name, u64 encoding, u64 size)
{
	char *key = xasprintf("%s %llu %llu", name, encoding, size);
	u32 id = recall(types, key);
	bool is_quad = strstr(name, "128") && encoding == DW_ATE_float;

	if (id)
		return id;
	if (encoding == DW_ATE_complex_float)
		id = add_pair(types, name, add_base(types, "part", DW_ATE_float, size / 2), size,
			      "real", "imaginary");
	else if (encoding == DW_ATE_float && !is_quad)
		id = added(types, btf__add_float(types->btf, name, size), 0);
	else
		id = added(types,
			   btf__add_int(types->btf, name, size,
					encoding == DW_ATE_boolean ? BTF_INT_BOOL :
					encoding == DW_ATE_signed ||
							encoding == DW_ATE_signed_char ?
								     BTF_INT_SIGNED :
								     0),
			   is_quad			    ? ODD_VECTOR :
			   encoding == DW_ATE_decimal_float ? ODD_UNSURE :
							      0);
	return remember(types, key, id);
}

static u32 convert(struct dwarf_types *types, Dwarf_Die *die, bool is_pointee);

static u32 type_of(struct dwarf_types *types, Dwarf_Die *die, bool is_pointee)
{
	Dwarf_Die type;

	return die_follow(die, DW_AT_type, &type) ? convert(types, &type, is_pointee) : 0;
}

static bool is_composite(Dwarf_Die *die)
{
	int tag = dwarf_tag(die);

	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* A pointer, a typedef or a qualifier. If it leads to a struct's bare name, that is put right later. */
static u32 add_referrer(struct dwarf_types *types, Dwarf_Die *die, bool is_pointee)
{
	int tag = dwarf_tag(die);
	bool is_pointer = tag != DW_TAG_typedef && tag != DW_TAG_const_type;
	u32 target = type_of(types, die, is_pointee || is_pointer), id;
	const char *name = tag == DW_TAG_typedef ? name_of(die, "?") : "";
	char *key = xasprintf("%d %u %s", is_pointer ? 0 : tag, target, name);
	Dwarf_Die next;

	id = recall(types, key);
	if (id)
		return id;
	id = added(types,
		   is_pointer		 ? btf__add_ptr(types->btf, (int)target) :
		   tag == DW_TAG_typedef ? btf__add_typedef(types->btf, name, (int)target) :
					   btf__add_const(types->btf, (int)target),
		   is_pointer ? 0 : oddities_of(types, target));
	if (id && types->is_deep && btf_is_fwd(btf__type_by_id(types->btf, target)) &&
	    die_follow(die, DW_AT_type, &next) && !dwarf_peel_type(&next, &next))
		*vec_add(&types->pending) = (struct pending_struct){ id, next };
	return remember(types, key, id);
}

static u32 add_array(struct dwarf_types *types, Dwarf_Die *die)
{
	u32 id = type_of(types, die, false), index = add_base(types, "int", DW_ATE_signed, 4);
	u8 oddities = oddities_of(types, id) | ODD_AGGREGATE;
	VEC(u32) lengths = {};
	Dwarf_Word size = 0;
	Dwarf_Die range;

	if (dwarf_hasattr(die, DW_AT_GNU_vector)) {
		dwarf_aggregate_size(die, &size);
		oddities = size >= 16 ? ODD_VECTOR : ODD_UNSURE;
	}
	for_each_child(range, die) * vec_add(&lengths) =
		die_number(&range, DW_AT_count, die_number(&range, DW_AT_upper_bound, NONE) + 1);
	while (id && lengths.count)
		id = added(types,
			   btf__add_array(types->btf, (int)index, (int)id,
					  lengths.items[--lengths.count]),
			   oddities);
	free(lengths.items);
	return id;
}

/* Namesakes from other scopes are told apart by their lines. */
static char *key_of(Dwarf_Die *die)
{
	if (!dwarf_diename(die))
		return xasprintf("%p", die->addr);
	return xasprintf("%d %s %d %llu", dwarf_tag(die), dwarf_diename(die), dwarf_bytesize(die),
			 die_number(die, DW_AT_decl_line, 0));
}

static u32 add_enum(struct dwarf_types *types, Dwarf_Die *die)
{
	char *key = key_of(die);
	u32 id = recall(types, key), base = id ? 0 : type_of(types, die, false), count = 0;
	const struct btf_type *integer =
		btf__type_by_id(types->btf, btf__resolve_type(types->btf, base));
	bool is_signed = !integer || !btf_is_int(integer) ||
			 btf_int_encoding(integer) & BTF_INT_SIGNED;
	int size = dwarf_bytesize(die);
	Dwarf_Die item;

	if (id)
		return id;
	id = added(types,
		   btf__add_enum64(types->btf, name_of(die, NULL), size > 0 ? size : 4, is_signed),
		   0);
	for_each_child(item, die)
	{
		if (id && dwarf_tag(&item) == DW_TAG_enumerator && count++ < MAX_MEMBERS)
			btf__add_enum64_value(types->btf, name_of(&item, "?"),
					      die_number(&item, DW_AT_const_value, 0));
	}
	return remember(types, key, id);
}

/* One of its own that copies it, or moves it, or ends it. */
static bool is_special_member(Dwarf_Die *owner, Dwarf_Die *function)
{
	const char *name = name_of(function, ""), *class = name_of(owner, "");
	unsigned int count = 0;
	bool takes_own = false;
	Dwarf_Die parameter, type;

	if (dwarf_hasattr(function, DW_AT_virtuality))
		return true;
	if (dwarf_hasattr(function, DW_AT_deleted) ||
	    die_number(function, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
		return false;
	if (*name == '~' || strlen(name) != strcspn(class, "<") ||
	    strncmp(name, class, strlen(name)) != 0)
		return *name == '~';
	for_each_child(parameter, function)
	{
		if (dwarf_tag(&parameter) != DW_TAG_formal_parameter || ++count != 2)
			continue;
		takes_own = die_follow(&parameter, DW_AT_type, &type) &&
			    (dwarf_tag(&type) == DW_TAG_reference_type ||
			     dwarf_tag(&type) == DW_TAG_rvalue_reference_type) &&
			    die_follow(&type, DW_AT_type, &type) &&
			    !dwarf_peel_type(&type, &type) && !strcmp(name_of(&type, ""), class);
	}
	return takes_own;
}

struct member_draft {
	const char *name;
	u32 type, bit_size;
	u64 bit_offset;
};

static bool draft_member(struct dwarf_types *types, Dwarf_Die *die, struct member_draft *member)
{
	u64 old_offset = die_number(die, DW_AT_bit_offset, NONE);

	*member = (struct member_draft){ name_of(die, NULL), type_of(types, die, false),
					 die_number(die, DW_AT_bit_size, 0) };
	member->bit_offset = die_number(die, DW_AT_data_bit_offset,
					8 * die_number(die, DW_AT_data_member_location, 0));
	/* Before DWARF 4, bits were counted from the top of a word. */
	if (old_offset != NONE)
		member->bit_offset += 8 * dwarf_bytesize(die) - old_offset - member->bit_size;
	return member->type;
}

static u32 add_composite(struct dwarf_types *types, Dwarf_Die *die)
{
	u64 convention = die_number(die, DW_AT_calling_convention, 0);
	char *key = key_of(die);
	u32 id = recall(types, key), size = dwarf_bytesize(die) > 0 ? dwarf_bytesize(die) : 0;
	VEC(struct member_draft) members = {};
	struct member_draft member; /* BTF cannot say that it starts further on in the stack. */
	u8 oddities = ODD_AGGREGATE | (die_number(die, DW_AT_alignment, 0) > 16 ? ODD_UNSURE : 0);
	Dwarf_Die child;

	if (id)
		return id;
	for_each_child(child, die)
	{
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_subprogram && is_special_member(die, &child)) ||
		    dwarf_hasattr(&child, DW_AT_virtuality)) {
			oddities |= ODD_BY_REFERENCE;
		} else if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
			   !dwarf_hasattr(&child, DW_AT_declaration) &&
			   members.count < MAX_MEMBERS) {
			if (draft_member(types, &child, &member))
				*vec_add(&members) = member;
			oddities |= member.type ? oddities_of(types, member.type) : ODD_UNSURE;
		}
	}
	if (convention)
		oddities = (oddities & ~ODD_BY_REFERENCE) |
			   (convention == DW_CC_pass_by_reference ? ODD_BY_REFERENCE : 0);
	if (oddities & ODD_VECTOR)
		oddities = (oddities & ~ODD_VECTOR) | ODD_UNSURE;
	id = added(types,
		   (dwarf_tag(die) == DW_TAG_union_type ? btf__add_union : btf__add_struct)(
			   types->btf, name_of(die, NULL), size),
		   oddities);
	vec_for_each(each, &members) {
		if (id)
			btf__add_field(types->btf, each->name, (int)each->type, each->bit_offset,
				       each->bit_size);
	}
	free(members.items);
	return remember(types, key, id);
}

static u32 add_bare_name(struct dwarf_types *types, Dwarf_Die *die)
{
	char *key = dwarf_diename(die) ? xasprintf("fwd %s", dwarf_diename(die)) :
					 xasprintf("fwd %p", die->addr);
	u32 id = recall(types, key);

	return id    ?:
		       remember(types, key,
				added(types,
				      btf__add_fwd(types->btf, name_of(die, "?"),
						   dwarf_tag(die) == DW_TAG_union_type ?
							   BTF_FWD_UNION :
							   BTF_FWD_STRUCT),
				      ODD_UNSURE));
}

static u32 add_struct(struct dwarf_types *types, Dwarf_Die *die, bool is_pointee)
{
	const char *name = name_of(die, "");
	Dwarf_Die whole;

	if (!is_pointee && die_follow(die, DW_AT_signature, &whole))
		return convert(types, &whole, false);
	if (!is_pointee && dwarf_hasattr(die, DW_AT_declaration))
		die = map_get_name(&types->definitions, name, strlen(name)) ?: die;
	return is_pointee || dwarf_hasattr(die, DW_AT_declaration) ? add_bare_name(types, die) :
								     add_composite(types, die);
}

static u32 add_function(struct dwarf_types *types, Dwarf_Die *die)
{
	u32 result = type_of(types, die, true), id;
	VEC(u32) parameters = {};
	Dwarf_Die child;

	for_each_child(child, die)
	{
		if (dwarf_tag(&child) == DW_TAG_formal_parameter) {
			id = type_of(types, &child, true);
			*vec_add(&parameters) = id;
		}
	}
	id = added(types, btf__add_func_proto(types->btf, (int)result), ODD_UNSURE);
	vec_for_each(parameter, &parameters)
		btf__add_func_param(types->btf, NULL, (int)*parameter);
	free(parameters.items);
	return id;
}

static u32 add_type(struct dwarf_types *types, Dwarf_Die *die, bool is_pointee)
{
	Dwarf_Die target;
	u32 word;

	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return add_base(types, name_of(die, "?"), die_number(die, DW_AT_encoding, 0),
				dwarf_bytesize(die));
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
	case DW_TAG_unspecified_type:
	case DW_TAG_typedef:
	case DW_TAG_const_type:
		return add_referrer(types, die, is_pointee);
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return type_of(types, die, is_pointee);
	case DW_TAG_array_type:
		return add_array(types, die);
	case DW_TAG_enumeration_type:
		return add_enum(types, die);
	case DW_TAG_subroutine_type:
		return add_function(types, die);
	case DW_TAG_ptr_to_member_type:
		word = add_base(types, "long", DW_ATE_signed, sizeof(u64));
		return die_follow(die, DW_AT_type, &target) &&
				       dwarf_tag(&target) == DW_TAG_subroutine_type ?
			       add_pair(types, "method", word, 2 * sizeof(u64), "pointer",
					"adjustment") :
			       word;
	default:
		return is_composite(die) ? add_struct(types, die, is_pointee) : 0;
	}
}

/* Only a pointer can lead back to a type, and so a circle anywhere else is damage. */
static u32 convert(struct dwarf_types *types, Dwarf_Die *die, bool is_pointee)
{
	struct map *converted = &types->converted[is_pointee];
	size_t known = (size_t)map_get(converted, (size_t)die->addr);
	u32 id;

	if (known || types->depth == MAX_DEPTH || btf__type_cnt(types->btf) > MAX_TYPES)
		return known ? known - IN_PROGRESS : 0;
	map_set(converted, (size_t)die->addr, (void *)IN_PROGRESS);
	types->depth++;
	id = add_type(types, die, is_pointee);
	types->depth--;
	map_set(converted, (size_t)die->addr, (void *)((size_t)id + IN_PROGRESS));
	return id;
}

u32 dwarf_types_convert(struct dwarf_types *types, Dwarf_Die *die)
{
	return convert(types, die, false);
}

u32 dwarf_types_type_of(struct dwarf_types *types, Dwarf_Die *die)
{
	return type_of(types, die, false);
}

void dwarf_types_define(struct dwarf_types *types, Dwarf_Die *die)
{
	const char *name = is_composite(die) && !dwarf_hasattr(die, DW_AT_declaration) ?
				   dwarf_diename(die) :
				   NULL;

	if (!name || map_get_name(&types->definitions, name, strlen(name)))
		return;
	*vec_add(&types->dies) = memcpy(xzalloc(sizeof(*die)), die, sizeof(*die));
	map_set_name(&types->definitions, name, strlen(name),
		     types->dies.items[types->dies.count - 1]);
}

void dwarf_types_complete(struct dwarf_types *types)
{
	while (types->pending.count) {
		struct pending_struct pending = types->pending.items[--types->pending.count];
		u32 id = is_composite(&pending.die) ? convert(types, &pending.die, false) : 0;

		/* libbpf has no call to change a type, nor any way to refer to one that is yet to come. */
		if (id)
			((struct btf_type *)btf__type_by_id(types->btf, pending.referrer))->type =
				id;
	}
}

void dwarf_types_free(struct dwarf_types *types)
{
	map_free(&types->converted[0]);
	map_free(&types->converted[1]);
	map_free(&types->by_key);
	map_free(&types->definitions);
	vec_free_all(&types->keys);
	vec_free_all(&types->dies);
	free(types->oddities.items);
	free(types->pending.items);
}
