// SPDX-License-Identifier: GPL-2.0
#include "lang/scope.h"

#define MAX_KEYED (FBTRACE_DYNAMIC_ID(~0U) - FBTRACE_FIRST_DYNAMIC)
#define MAX_DYNAMIC_SIZE (FBTRACE_MAX_DYNAMIC_WORDS * sizeof(u64))

static enum storage space_of(enum storage storage)
{
	return storage > STORAGE_TAG ? STORAGE_GLOBAL : storage;
}

struct entity *scope_find(const struct scope *scope, enum storage storage, const char *name)
{
	struct entity *entity = map_get_name(&scope->names[space_of(storage)], name, strlen(name));

	return entity && !entity->is_withdrawn ? entity : NULL;
}

struct entity *scope_add(struct scope *scope, enum storage storage, const char *name,
			 const struct node *origin)
{
	struct map *names = &scope->names[space_of(storage)];
	struct entity *entity = *name ? map_get_name(names, name, strlen(name)) : NULL;

	if (!entity) {
		entity = xzalloc(sizeof(*entity));
		entity->name = xstrdup(name);
		if (*name)
			map_set_name(names, entity->name, strlen(name), entity);
		*vec_add(&scope->entities) = entity;
	}
	*entity = (struct entity){ entity->name, storage, .origin = origin };
	*vec_add(&scope->recent) = entity;
	return entity;
}

void scope_settle(struct scope *scope, bool keeps)
{
	vec_for_each(entity, &scope->recent)
		(*entity)->is_withdrawn = !keeps;
	scope->recent.count = 0;
}

struct shape *scope_add_shape(struct scope *scope)
{
	struct shape *shape = xzalloc(sizeof(*shape));

	shape->name = "";
	*vec_add(&scope->shapes) = shape;
	return shape;
}

static bool give_place(struct scope *scope, struct entity *variable)
{
	/* The other half of the scratch is for strings, and for alloca(). */
	static const u64 limits[] = { [STORAGE_GLOBAL] = FBTRACE_GLOBALS_SIZE,
				      [STORAGE_TASK] = MAX_DYNAMIC_SIZE,
				      [STORAGE_LOCAL] = FBTRACE_SCRATCH_SIZE / 2 };
	u64 size = (ctype_size(variable->type) + sizeof(u64) - 1) & -sizeof(u64);
	u64 *used = &scope->sizes[variable->storage];

	variable->has_place = true;
	if (variable->nr_keys) {
		variable->place = FBTRACE_FIRST_DYNAMIC + scope->nr_keyed++;
		return scope->nr_keyed <= MAX_KEYED && size <= MAX_DYNAMIC_SIZE;
	}
	variable->place = *used;
	*used += size;
	return *used <= limits[variable->storage];
}

const struct entity *scope_lay_out(struct scope *scope)
{
	vec_for_each(entry, &scope->entities) {
		struct entity *entity = *entry;

		if (entity_is_variable(entity) && !entity->is_withdrawn && !entity->has_place &&
		    !give_place(scope, entity))
			return entity;
	}
	return NULL;
}

void scope_free(struct scope *scope)
{
	if (!scope)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(scope->names); i++)
		map_free(&scope->names[i]);
	vec_for_each(entity, &scope->entities)
		free((*entity)->name);
	vec_for_each(shape, &scope->shapes)
		free((*shape)->fields.items);
	map_for_each(entry, &scope->key_classes)
		free(entry->value);
	map_free(&scope->key_classes);
	map_free(&scope->definitions);
	vec_free_all(&scope->entities);
	vec_free_all(&scope->shapes);
	free(scope->recent.items);
	free(scope);
}
