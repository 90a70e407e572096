// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "program/debug_info.h"

#define MAX_NESTING 64
#define MAX_PARAMETERS 256

struct found {
	Dwarf_Die die;
	u64 addr;
	bool is_rust, unit_has_types;
	bool is_c;
};

struct walker {
	const struct debug_query *query;
	struct dwarf_types types;
	VEC(struct found) functions;
	VEC(Dwarf_Die) mentioned;
	int language;
	bool has_types;
};

static bool is_c(int language)
{
	/* The last two are C17 and C23, which older headers lack. */
	return language == DW_LANG_C || language == DW_LANG_C89 || language == DW_LANG_C99 ||
	       language == DW_LANG_C11 || language == DW_LANG_ObjC || language == 0x2c ||
	       language == 0x3e;
}

static bool is_known(int language)
{
	return is_c(language) || language == DW_LANG_C_plus_plus ||
	       language == DW_LANG_C_plus_plus_03 || language == DW_LANG_C_plus_plus_11 ||
	       language == DW_LANG_C_plus_plus_14 || language == DW_LANG_Rust || language == 0x2a ||
	       language == 0x2b || language == 0x3a;
}

static bool is_mentioned(const struct walker *w, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);
	Dwarf_Die item;

	if (name && map_get_name(w->query->words, name, strlen(name)))
		return true;
	if (dwarf_tag(die) != DW_TAG_enumeration_type)
		return false;
	for_each_child(item, die)
	{
		if (dwarf_tag(&item) == DW_TAG_enumerator && is_mentioned(w, &item))
			return true;
	}
	return false;
}

static void take_function(struct walker *w, Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (map_get(w->query->declarations, start))
			*vec_add(&w->functions) =
				(struct found){ *die, start, w->language == DW_LANG_Rust };
	}
}

static void walk(struct walker *w, Dwarf_Die *parent, unsigned int depth)
{
	Dwarf_Die die;

	for_each_child(die, parent)
	{
		int tag = dwarf_tag(&die);
		bool is_scope = tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
				tag == DW_TAG_union_type;

		w->has_types |= is_scope || tag == DW_TAG_base_type || tag == DW_TAG_imported_unit;
		if (tag == DW_TAG_subprogram)
			take_function(w, &die);
		if (is_scope)
			dwarf_types_define(&w->types, &die);
		if (w->query->words &&
		    (is_scope || tag == DW_TAG_typedef || tag == DW_TAG_enumeration_type) &&
		    !dwarf_hasattr(&die, DW_AT_declaration) && is_mentioned(w, &die))
			*vec_add(&w->mentioned) = die;
		if (depth < MAX_NESTING &&
		    (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
		     tag == DW_TAG_lexical_block || (is_scope && !is_c(w->language))))
			walk(w, &die, depth + 1);
	}
}

static void walk_units(struct walker *w, Dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die top, split;
	u8 type;

	while (dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &top, &split)) {
		Dwarf_Die *die = type == DW_UT_skeleton && split.addr ? &split : &top;
		size_t first = w->functions.count;

		w->language = dwarf_srclang(die);
		w->has_types = false;
		if (is_known(w->language) || type == DW_UT_partial)
			walk(w, die, 0);
		for (size_t i = first; i < w->functions.count; i++) {
			w->functions.items[i].unit_has_types = w->has_types;
			w->functions.items[i].is_c = is_c(w->language);
		}
	}
}

static u8 register_at(Dwarf_Die *parameter, u64 addr)
{
	Dwarf_Attribute location;
	Dwarf_Op *ops;
	size_t count;

	if (!dwarf_attr(parameter, DW_AT_location, &location) ||
	    dwarf_getlocation_addr(&location, addr, &ops, &count, 1) != 1 || count != 1 ||
	    ops->atom < DW_OP_reg0 || ops->atom > DW_OP_reg31)
		return ANY_REGISTER;
	return ops->atom - DW_OP_reg0;
}

/* Above the return address, as a caller by Microsoft's convention leaves room for. */
static bool lives_in_callers_frame(Dwarf_Die *function, Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *base, *ops;
	size_t count;

	return !dwarf_getlocation(dwarf_attr(function, DW_AT_frame_base, &attribute), &base,
				  &count) &&
	       count == 1 && base->atom == DW_OP_call_frame_cfa &&
	       !dwarf_getlocation(dwarf_attr(parameter, DW_AT_location, &attribute), &ops,
				  &count) &&
	       count == 1 && ops->atom == DW_OP_fbreg && (s64)ops->number >= 0;
}

static u8 whereabouts(struct found *found, Dwarf_Die *instance)
{
	if (!dwarf_hasattr(instance, DW_AT_location))
		return NOWHERE;
	return lives_in_callers_frame(&found->die, instance) ? ON_STACK :
							       register_at(instance, found->addr);
}

/* Finds this instance's own DIE of a parameter. */
static bool find_instance(Dwarf_Die *function, Dwarf_Die *parameter, Dwarf_Die *instance)
{
	Dwarf_Die die, origin;

	for_each_child(die, function)
	{
		if (dwarf_tag(&die) == DW_TAG_GNU_formal_parameter_pack &&
		    find_instance(&die, parameter, instance))
			return true;
		if (die.addr == parameter->addr ||
		    (dwarf_tag(&die) == DW_TAG_formal_parameter &&
		     die_follow(&die, DW_AT_abstract_origin, &origin) &&
		     origin.addr == parameter->addr)) {
			*instance = die;
			return true;
		}
	}
	return false;
}

static void add_parameters(struct walker *w, struct found *found, Dwarf_Die *list,
			   struct declaration *declaration)
{
	Dwarf_Die die, instance;

	for_each_child(die, list)
	{
		const char *name = dwarf_diename(&die);
		bool has_instance;
		u32 type;

		if (dwarf_tag(&die) == DW_TAG_GNU_formal_parameter_pack &&
		    dwarf_tag(list) == DW_TAG_subprogram)
			add_parameters(w, found, &die, declaration);
		if (dwarf_tag(&die) != DW_TAG_formal_parameter)
			continue;
		has_instance = find_instance(&found->die, &die, &instance);
		/* Each of GCC's variants of a constructor has only some of these. */
		if (!has_instance && name &&
		    (!strcmp(name, "__in_chrg") || !strcmp(name, "__vtt_parm")))
			continue;
		type = dwarf_types_type_of(&w->types, &die);
		declaration->is_certain &= type && declaration->parameters.count < MAX_PARAMETERS;
		if (!declaration->is_certain)
			return;
		*vec_add(&declaration->parameters) =
			(struct declared_parameter){ name, type, oddities_of(&w->types, type),
						     has_instance ? whereabouts(found, &instance) :
								    ANY_REGISTER };
	}
}

static void declare(struct walker *w, struct found *found)
{
	struct declaration *declaration = map_get(w->query->declarations, found->addr);
	u8 unwanted = ODD_UNSURE | (found->is_rust ? ODD_AGGREGATE : 0), oddities;
	Dwarf_Die origin = found->die;

	if (declaration->is_certain)
		return;
	/* With link-time optimisation, that is itself an instance. */
	for (int i = 0; i < 3 && dwarf_hasattr(&origin, DW_AT_abstract_origin); i++)
		die_follow(&origin, DW_AT_abstract_origin, &origin);
	declaration->is_certain = die_number(&origin, DW_AT_calling_convention, DW_CC_normal) ==
				  DW_CC_normal;
	declaration->parameters.count = 0;
	declaration->result = dwarf_types_type_of(&w->types, &found->die);
	oddities = declaration->result_oddities = oddities_of(&w->types, declaration->result);
	add_parameters(w, found, &origin, declaration);
	vec_for_each(parameter, &declaration->parameters) {
		const struct btf_type *type = btf__type_by_id(
			w->query->btf, btf__resolve_type(w->query->btf, parameter->type));

		oddities |= parameter->oddities;
		/* With no prototype, a caller passes a double. */
		if (found->is_c && type && btf_is_float(type) && type->size == sizeof(float) &&
		    !dwarf_hasattr_integrate(&origin, DW_AT_prototyped))
			oddities |= ODD_UNSURE;
	}
	/* Rust passes only scalars as C does. With -g1, every function looks like void f(void). */
	if (oddities & unwanted || (!declaration->result && !declaration->parameters.count &&
				    !found->unit_has_types && origin.cu == found->die.cu))
		declaration->is_certain = false;
}

void debug_info_read(const struct binary *binary, const struct debug_query *query)
{
	Dwarf *dwarf = dwfl_module_getdwarf(binary->file.module, &(Dwarf_Addr){ 0 });
	struct walker w = { query, { query->btf, query->words != NULL } };

	walk_units(&w, dwarf);
	walk_units(&w, dwarf ? dwarf_getalt(dwarf) : NULL);
	vec_for_each(found, &w.functions)
		declare(&w, found);
	vec_for_each(die, &w.mentioned)
		dwarf_types_convert(&w.types, die);
	dwarf_types_complete(&w.types);
	dwarf_types_free(&w.types);
	free(w.functions.items);
	free(w.mentioned.items);
}
