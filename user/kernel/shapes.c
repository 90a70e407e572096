// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <sys/utsname.h>

#include "kernel/elf_notes.h"
#include "kernel/modules.h"
#include "kernel/shapes.h"
#include "trace/debug_files.h"

struct lengths {
	u32 *items;
	unsigned int count, capacity;
};

static void add_length(struct lengths *lengths, u64 length)
{
	if (lengths->count < lengths->capacity)
		lengths->items[lengths->count] = length;
	lengths->count++;
}

static bool find_listed(struct shapes *shapes, const char *owner, const char *member,
			struct lengths *lengths)
{
	char *start = xasprintf("\n%s %s ", owner, member), *at;

	if (!shapes->listed.length) {
		text_add_char(&shapes->listed, '\n');
		read_array_shapes(&shapes->listed);
	}
	at = strstr(text_string(&shapes->listed), start);
	for (at = at ? at + strlen(start) - 1 : NULL; at && *at == ' ';)
		add_length(lengths, strtoul(at + 1, &at, 10));
	free(start);
	return lengths->count;
}

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr(die, DW_AT_type, &attribute), type) &&
	       !dwarf_peel_type(type, type);
}

static void read_lengths(Dwarf_Die *array, struct lengths *lengths)
{
	Dwarf_Attribute attribute;
	Dwarf_Word bound;
	Dwarf_Die range;

	for (int end = dwarf_child(array, &range); !end; end = dwarf_siblingof(&range, &range)) {
		if (!dwarf_formudata(dwarf_attr(&range, DW_AT_upper_bound, &attribute), &bound))
			add_length(lengths, bound + 1);
		else if (!dwarf_formudata(dwarf_attr(&range, DW_AT_count, &attribute), &bound))
			add_length(lengths, bound);
	}
}

static bool find_member(Dwarf_Die *owner, const char *name, struct lengths *lengths)
{
	Dwarf_Die member, type;

	for (int end = dwarf_child(owner, &member); !end; end = dwarf_siblingof(&member, &member)) {
		const char *own = dwarf_diename(&member);

		if (!type_of(&member, &type))
			continue;
		if (!own && find_member(&type, name, lengths))
			return true;
		if (own && !strcmp(own, name)) {
			read_lengths(&type, lengths);
			return true;
		}
	}
	return false;
}

static void find_described(Dwfl_Module *module, const struct array_name *name,
			   struct lengths *lengths)
{
	Dwarf_Die *unit = NULL, die;
	Dwarf_Addr bias;

	while ((unit = dwfl_module_nextcu(module, unit, &bias))) {
		for (int end = dwarf_child(unit, &die); !end; end = dwarf_siblingof(&die, &die)) {
			if ((dwarf_tag(&die) == DW_TAG_structure_type ||
			     dwarf_tag(&die) == DW_TAG_union_type) &&
			    !strcmp(dwarf_diename(&die) ?: "", name->owner) &&
			    find_member(&die, name->member, lengths))
				return;
		}
	}
}

static Dwfl_Module *debug_info_of(struct shapes *shapes, const char *module)
{
	struct elf_file *file = map_get_name(&shapes->by_module, module, strlen(module));
	struct utsname system;
	struct text id = {};

	if (file)
		return file->module;
	uname(&system);
	shapes->files = shapes->files ?: debug_files_open(system.release, NULL, 0);
	file = xzalloc(sizeof(*file));
	/* Until a module is about to run, sysfs does not have it. */
	if (read_build_id(module, &id) || module_read_build_id(module, &id))
		*file = debug_files_find(shapes->files, module, text_string(&id), NULL);
	map_set_name(&shapes->by_module, xstrdup(module), strlen(module), file);
	text_free(&id);
	return file->module;
}

unsigned int shapes_find(struct shapes *shapes, const struct array_name *name, u32 *lengths,
			 unsigned int capacity)
{
	struct lengths found = { lengths, 0, capacity };
	bool is_kernels = !strcmp(name->module, KERNEL_NAME);

	if (!(is_kernels && (find_listed(shapes, name->owner, name->member, &found) ||
			     find_listed(shapes, "-", name->member, &found))) &&
	    debug_info_of(shapes, name->module))
		find_described(debug_info_of(shapes, name->module), name, &found);
	return found.count > 1 && found.count <= capacity ? found.count : 0;
}
