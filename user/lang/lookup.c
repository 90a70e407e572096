// SPDX-License-Identifier: GPL-2.0
/*
 * BTF has one name space for all source files, and C does not. Where a name has
 * several meanings, the evidence is, in order: the function's prototype, its source
 * file, and its module. Other modules are searched only if none of those has it.
 */
#include <stdint.h>

#include "lang/lookup.h"
#include "lang/memo.h"

#define MAX_LISTED 8

static const char *name_at(const struct btf *btf, u32 offset)
{
	return btf__name_by_offset(btf, offset) ?: "";
}

static u32 first_own_id(const struct btf *btf)
{
	return btf__base_btf(btf) ? btf__type_cnt(btf__base_btf(btf)) : 1;
}

static void add_enumerator(struct meanings *all, struct meaning meaning, const char *name)
{
	const struct btf_type *type = btf__type_by_id(meaning.btf, meaning.id);
	bool wide = btf_is_enum64(type);

	for (int i = 0; i < btf_vlen(type); i++) {
		u32 offset = wide ? btf_enum64(type)[i].name_off : btf_enum(type)[i].name_off;

		if (strcmp(name_at(meaning.btf, offset), name) != 0)
			continue;
		meaning.type = INTEGER_TYPE(wide ? 8 : 4, btf_kflag(type));
		meaning.value =
			ctype_wrap(meaning.type, wide ? btf_enum64_value(&btf_enum64(type)[i]) :
							(u64)btf_enum(type)[i].val);
		/* An enumerator is an int if it fits one. */
		if (meaning.type.is_signed ? meaning.value == ctype_wrap(INT_TYPE, meaning.value) :
					     meaning.value <= INT32_MAX)
			meaning.type = INT_TYPE;
		*vec_add(&all->list) = meaning;
	}
}

static void search(struct meanings *all, const struct lookup *lookup, struct meaning meaning)
{
	for (u32 end = btf__type_cnt(meaning.btf); meaning.id < end; meaning.id++) {
		const struct btf_type *type = btf__type_by_id(meaning.btf, meaning.id);
		unsigned int kind = btf_is_any_enum(type) ? BTF_KIND_ENUM : btf_kind(type);

		if (lookup->kind == KIND_ENUMERATOR && kind == BTF_KIND_ENUM) {
			add_enumerator(all, meaning, lookup->name);
		} else if (kind == lookup->kind &&
			   !strcmp(name_at(meaning.btf, type->name_off), lookup->name)) {
			meaning.type = ctype_from_btf(meaning.btf, meaning.id);
			*vec_add(&all->list) = meaning;
		}
	}
}

static void search_modules(struct meanings *all, const struct lookup *lookup)
{
	struct world *world = lookup->target->world;
	struct meaning meaning = {};

	for (size_t i = 0; world && (meaning.btf = world->module_btf(world, i, &meaning.module));
	     i++) {
		meaning.id = first_own_id(meaning.btf);
		if (meaning.btf != lookup->target->btf)
			search(all, lookup, meaning);
	}
}

static const struct meanings *find_all(struct map *cache, const struct lookup *lookup)
{
	const struct btf *btf = lookup->target->btf;
	struct meanings all = {}, *known;
	struct text key = {};

	key_add(&key, (uintptr_t)btf);
	key_add(&key, lookup->kind);
	key_add(&key, lookup->nth != 0);
	text_add(&key, lookup->name);
	known = memo_get(cache, &key);
	if (!known) {
		if (btf)
			search(&all, lookup, (struct meaning){ .btf = btf, .id = 1 });
		if (!all.list.count || lookup->nth)
			search_modules(&all, lookup);
		known = memo_add(cache, &key, &all, sizeof(all));
	}
	text_free(&key);
	return known;
}

void lookup_cache_free(struct map *cache)
{
	map_for_each(entry, cache)
		free(((struct meanings *)entry->value)->list.items);
	memo_free(cache);
}

static bool look_alike(struct ctype a, struct ctype b)
{
	return a.base == b.base && a.pointers == b.pointers && a.is_signed == b.is_signed &&
	       ctype_size(a) == ctype_size(b) && !strcmp(ctype_tag(a), ctype_tag(b));
}

static bool same_members(struct ctype a, struct ctype b)
{
	const struct btf_type *x = btf__type_by_id(a.btf, a.id), *y = btf__type_by_id(b.btf, b.id);

	for (int i = 0; btf_vlen(x) == btf_vlen(y) && i < btf_vlen(x); i++) {
		const struct btf_member *m = &btf_members(x)[i], *n = &btf_members(y)[i];

		if (m->offset != n->offset ||
		    strcmp(name_at(a.btf, m->name_off), name_at(b.btf, n->name_off)) != 0 ||
		    !look_alike(ctype_from_btf(a.btf, m->type), ctype_from_btf(b.btf, n->type)))
			return false;
	}
	return btf_vlen(x) == btf_vlen(y);
}

/* BTF often has several copies of one definition. */
static bool are_same(const struct meaning *a, const struct meaning *b)
{
	return a->value == b->value && look_alike(a->type, b->type) &&
	       (a->type.base != CTYPE_STRUCT || same_members(a->type, b->type));
}

typedef bool evidence_fn(const struct target *target, const struct meaning *meaning);

static bool is_anywhere(const struct target *target, const struct meaning *meaning)
{
	return true;
}

static bool is_made_from(const struct btf *btf, u32 id, u32 wanted)
{
	for (int links = 0; id && id != wanted && links < TYPE_MAX_DEPTH; links++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		id = btf_is_ptr(type) || btf_is_mod(type) || btf_is_typedef(type) ? type->type : 0;
	}
	return id == wanted;
}

static bool is_in_prototype(const struct target *target, const struct meaning *meaning)
{
	if (!target->prototype)
		return false;
	vec_for_each(parameter, &target->prototype->members) {
		if (is_made_from(target->btf, parameter->type->btf_id, meaning->id))
			return true;
	}
	return is_made_from(target->btf, target->prototype->result->btf_id, meaning->id);
}

/* Newer encoders sort the functions by name, which leaves no trace of their files. */
static bool keeps_files_together(const struct btf *btf)
{
	size_t functions = 0, ascending = 0;
	const char *last = "";

	for (u32 id = btf__type_cnt(btf) - 1; id >= first_own_id(btf) && functions < 1000; id--) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (!btf_is_func(type))
			continue;
		functions++;
		ascending += !*last || strcmp(name_at(btf, type->name_off), last) <= 0;
		last = name_at(btf, type->name_off);
	}
	return ascending < functions - functions / 8;
}

static bool is_about_functions(const struct btf_type *type)
{
	return btf_is_func(type) || btf_is_func_proto(type) || btf_is_decl_tag(type);
}

/* A file's functions follow the types that it is the first to use. */
static bool is_in_source_file(const struct target *target, const struct meaning *meaning)
{
	u32 id = target->btf_id;

	if (meaning->id >= id || meaning->id < first_own_id(target->btf))
		return false;
	while (id > meaning->id && is_about_functions(btf__type_by_id(target->btf, id)))
		id--;
	while (id > meaning->id && !btf_is_func(btf__type_by_id(target->btf, id)))
		id--;
	return id == meaning->id && keeps_files_together(target->btf);
}

static bool is_in_module(const struct target *target, const struct meaning *meaning)
{
	return btf__base_btf(target->btf) && meaning->id >= first_own_id(target->btf);
}

/* Returns NULL unless the evidence is for one meaning, or for copies of it. */
static const struct meaning *weigh(const struct lookup *lookup, evidence_fn *evidence)
{
	const struct meaning *found = NULL;

	vec_for_each(meaning, &lookup->all->list) {
		if (!evidence(lookup->target, meaning))
			continue;
		if (found && !are_same(found, meaning))
			return NULL;
		found = found ?: meaning;
	}
	return found;
}

const struct meaning *look_up(struct map *cache, struct lookup *lookup)
{
	const struct meaning *found;

	lookup->all = find_all(cache, lookup);
	if (lookup->nth)
		return lookup->nth <= lookup->all->list.count ?
			       &lookup->all->list.items[lookup->nth - 1] :
			       NULL;
	found = weigh(lookup, is_anywhere);
	if (found || !lookup->all->list.count || lookup->all->list.items[0].module)
		return found;
	found = weigh(lookup, is_in_prototype);
	lookup->by_function = !found;
	return found ?: weigh(lookup, is_in_source_file) ?: weigh(lookup, is_in_module);
}

static void add_meaning(struct text *text, const struct lookup *lookup, size_t index)
{
	const struct meaning *meaning = &lookup->all->list.items[index];
	const struct btf_type *type = btf__type_by_id(meaning->btf, meaning->id);

	if (lookup->kind == KIND_ENUMERATOR) {
		text_addf(text, meaning->type.is_signed ? "%lld" : "%llu", meaning->value);
		text_addf(text, " in enum %.40s",
			  type->name_off ? name_at(meaning->btf, type->name_off) : "{...}");
	} else {
		text_addf(text, "%.40s#%zu of %u bytes", lookup->name, index + 1,
			  ctype_size(meaning->type));
		if (btf_is_composite(type) && btf_vlen(type) && btf_members(type)->name_off)
			text_addf(text, " that starts with %.40s",
				  name_at(meaning->btf, btf_members(type)->name_off));
	}
	if (meaning->module)
		text_addf(text, " (%s)", meaning->module);
}

void text_add_meanings(struct text *text, const struct lookup *lookup)
{
	for (size_t i = 0; i < lookup->all->list.count && i < MAX_LISTED; i++) {
		text_add(text, i ? ", " : "");
		add_meaning(text, lookup, i);
	}
	if (lookup->all->list.count > MAX_LISTED)
		text_addf(text, ", and %zu more", lookup->all->list.count - MAX_LISTED);
}

bool names_some_parameter(const struct btf *btf, const char *name)
{
	for (u32 id = 1, end = btf__type_cnt(btf); id < end; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		for (int i = 0; btf_is_func_proto(type) && i < btf_vlen(type); i++) {
			if (!strcmp(name_at(btf, btf_params(type)[i].name_off), name))
				return true;
		}
	}
	return false;
}
