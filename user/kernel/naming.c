// SPDX-License-Identifier: GPL-2.0
#include "kernel/naming.h"
#include "kernel/elf_notes.h"

const struct constants *naming_constants(struct naming *naming)
{
	struct text bytes = {};

	if (!naming->has_read) {
		read_constants(&bytes);
		constants_begin(&naming->constants, &bytes);
		naming->has_read = true;
	}
	return &naming->constants;
}

static const struct type *named(struct naming *naming, struct types *types, const struct type *type,
				const char *name, const char *owner)
{
	const struct type *names;
	struct type *copy;
	bool by_owner = false;
	const char *set = type->kind != TYPE_INTEGER ?
				  NULL :
				  constants_set_for(naming_constants(naming),
						    (struct role){ type->name, name, owner },
						    &by_owner);

	if (!set)
		return type;
	names = map_get_name(&naming->sets, set, strlen(set));
	if (!names) {
		names = types_add(types, constants_type(&naming->constants, set));
		map_set_name(&naming->sets, set, strlen(set), (void *)names);
	}
	copy = map_get(&naming->integers, (u64)type->id << 32 | names->id);
	if (copy)
		return copy;
	copy = type_new(TYPE_INTEGER, type->name, type->size);
	copy->is_signed = type->is_signed;
	copy->names = names;
	map_set(&naming->integers, (u64)type->id << 32 | names->id, copy);
	return types_add(types, copy);
}

const struct type *naming_apply(struct naming *naming, struct types *types,
				const struct type *prototype, const char *owner)
{
	const struct type *result = named(naming, types, prototype->result, NULL, owner);
	VEC(const struct type *) key = {};
	bool differs = result != prototype->result;
	struct type *copy;

	*vec_add(&key) = prototype;
	vec_for_each(parameter, &prototype->members) {
		const struct type *type =
			named(naming, types, parameter->type, parameter->name, owner);

		differs |= type != parameter->type;
		*vec_add(&key) = type;
	}
	copy = differs ? map_get_name(&naming->prototypes, (const char *)key.items,
				      key.count * sizeof(void *)) :
			 (struct type *)prototype;
	if (copy) {
		free(key.items);
		return copy;
	}
	copy = type_new(TYPE_FUNCTION, "", 0);
	copy->result = result;
	for (size_t i = 0; i < prototype->members.count; i++) {
		struct member parameter = prototype->members.items[i];

		parameter.type = key.items[1 + i];
		type_add_member(copy, parameter.name, parameter);
	}
	map_set_name(&naming->prototypes, (const char *)key.items, key.count * sizeof(void *),
		     copy);
	return types_add(types, copy);
}
