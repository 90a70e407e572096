// SPDX-License-Identifier: GPL-2.0
/*
 * A function is found in the debug file by its symbol, so it does not matter
 * where the kernel or the module was loaded. Addresses matter only to tell
 * namesakes apart, and to follow an offset into a cold part. A user function has
 * its file's own address in the trace, and needs none of that.
 */
#include <dwarf.h>

#include "trace/debug_files.h"
#include "trace/line_table.h"

/* Loading moves code by a multiple of these. */
#define KERNEL_ALIGNMENT (2UL << 20)
#define MODULE_ALIGNMENT 4096UL
#define MAX_NAMESPACES 32
/* DW_AT_GNU_discriminator, which elfutils does not name. */
#define AT_DISCRIMINATOR 0x2136

struct code_symbol {
	const char *name;
	Dwarf_Addr addr; /* as libdw has it */
	u64 position; /* as the kernel has it, but for where it was loaded */
	u64 size;
	struct code_symbol *namesake; /* the next of the same plain name */
};

struct binary {
	char *name;
	struct elf_file file;
	bool is_relocatable;
	VEC(struct code_symbol) symbols;
	struct map by_plain_name;
	Dwarf_Die unit, subprogram; /* of the last address; the next is mostly in them too */
};

struct line_table {
	const struct trace *trace;
	struct debug_files *files;
	struct map binaries; /* by module */
	struct map answers; /* by function and offset; one with no file means that it is unknown */
};

struct code_section {
	bool is_code;
	u64 position;
};

struct code_sections {
	VEC(struct code_section) list; /* by index */
};

/* The loader packs a module's code in the file's order, with the init code apart. */
static struct code_sections lay_out(Elf *elf)
{
	struct code_sections sections = {};
	u64 core = 0, init = 0;

	*vec_add(&sections.list) = (struct code_section){};
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		struct code_section *section = vec_add(&sections.list);
		GElf_Shdr header;
		u64 *end;

		section->is_code = gelf_getshdr(scn, &header) && header.sh_flags & SHF_EXECINSTR;
		if (!section->is_code)
			continue;
		end = strncmp(elf_section_name(elf, scn), ".init", strlen(".init")) ? &core : &init;
		if (header.sh_addralign)
			*end += -*end & (header.sh_addralign - 1);
		section->position = *end;
		*end += header.sh_size;
	}
	return sections;
}

static void read_symbols(struct binary *binary)
{
	Dwfl_Module *module = binary->file.module;
	int count = dwfl_module_getsymtab(module);
	struct code_sections sections;
	GElf_Ehdr header;
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);

	if (!gelf_getehdr(elf, &header))
		return;
	binary->is_relocatable = header.e_type == ET_REL;
	sections = lay_out(elf);
	for (int i = 0; i < count; i++) {
		struct code_symbol symbol = {};
		GElf_Word index;
		GElf_Sym raw;

		symbol.name =
			dwfl_module_getsym_info(module, i, &raw, &symbol.addr, &index, NULL, NULL);
		if (!symbol.name || !*symbol.name || index >= sections.list.count ||
		    !sections.list.items[index].is_code)
			continue;
		symbol.size = raw.st_size;
		symbol.position = raw.st_value;
		if (binary->is_relocatable)
			symbol.position += sections.list.items[index].position;
		*vec_add(&binary->symbols) = symbol;
	}
	free(sections.list.items);

	vec_for_each(symbol, &binary->symbols) {
		size_t length = plain_length(symbol->name);

		symbol->namesake = map_get_name(&binary->by_plain_name, symbol->name, length);
		map_set_name(&binary->by_plain_name, symbol->name, length, symbol);
	}
}

/* NULL unless all that was probed under this name is known to be one build. */
static const char *build_id_of(const struct trace *trace, const char *module)
{
	char *key = xasprintf(BUILD_ID_KEY "%s", module);
	const char *id = trace_info(trace, key);

	vec_for_each(item, &trace->info) {
		if (id && !strcmp(item->key, key) && strcmp(item->value, id) != 0)
			id = NULL;
	}
	free(key);
	return id && strlen(id) > 2 && !id[strspn(id, "0123456789abcdef")] ? id : NULL;
}

static struct binary *binary_of(struct line_table *lines, const struct function *function)
{
	const char *module = function->module, *path;
	struct binary *binary = map_get_name(&lines->binaries, module, strlen(module));
	char *key;

	if (binary)
		return binary;
	binary = xzalloc(sizeof(*binary));
	binary->name = xstrdup(module);
	map_set_name(&lines->binaries, binary->name, strlen(module), binary);
	key = xasprintf(PATH_KEY "%s", module);
	path = provider_is_user(function->provider) ? trace_info(lines->trace, key) ?: "" : NULL;
	free(key);
	binary->file =
		debug_files_find(lines->files, module, build_id_of(lines->trace, module), path);
	if (binary->file.session && !path)
		read_symbols(binary);
	return binary;
}

/* Of namesakes, only the right one is at a distance that loading could have caused. */
static const struct code_symbol *find_symbol(const struct binary *binary,
					     const struct code_symbol *family,
					     const struct function *function)
{
	u64 alignment = binary->is_relocatable ? MODULE_ALIGNMENT : KERNEL_ALIGNMENT;
	const struct code_symbol *found = NULL;

	for (const struct code_symbol *symbol = family; symbol; symbol = symbol->namesake) {
		if (strcmp(symbol->name, function->symbol) != 0 ||
		    (function->nth && (function->addr - symbol->position) % alignment))
			continue;
		if (found)
			return NULL;
		found = symbol;
	}
	return found;
}

/* Returns 0 unless the offset leads into the function or its cold part. */
static Dwarf_Addr find_address(const struct binary *binary, const struct function *function,
			       s32 offset)
{
	const struct code_symbol *family = map_get_name(&binary->by_plain_name, function->symbol,
							plain_length(function->symbol));
	const struct code_symbol *symbol = find_symbol(binary, family, function);

	if (!symbol)
		return 0;
	if ((u64)offset < symbol->size)
		return symbol->addr + offset;
	for (const struct code_symbol *part = family; part; part = part->namesake) {
		u64 distance = symbol->position + offset - part->position;

		if (distance < part->size && strstr(part->name, ".cold"))
			return part->addr + distance;
	}
	return 0;
}

static bool find_unit(Dwarf *dwarf, Dwarf_Addr addr, Dwarf_Die *unit)
{
	Dwarf_CU *next = NULL;

	if (dwarf_addrdie(dwarf, addr, unit))
		return true;
	/* Clang writes no index of addresses. */
	while (!dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL)) {
		if (dwarf_haspc(unit, addr) > 0)
			return true;
	}
	return false;
}

/* Moves to the child that holds the address. */
static bool descend(Dwarf_Die *scope, Dwarf_Addr addr)
{
	if (dwarf_child(scope, scope))
		return false;
	while (dwarf_haspc(scope, addr) <= 0) {
		if (dwarf_siblingof(scope, scope))
			return false;
	}
	return true;
}

/* Clang puts a function inside its namespace, which has no addresses. */
static bool find_subprogram(Dwarf_Die *parent, Dwarf_Addr addr, Dwarf_Die *found, int depth)
{
	Dwarf_Die child;

	for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_haspc(&child, addr) > 0) {
			*found = child;
			return true;
		}
		if (dwarf_tag(&child) == DW_TAG_namespace && depth < MAX_NAMESPACES &&
		    find_subprogram(&child, addr, found, depth + 1))
			return true;
	}
	return false;
}

/* Sets the binary's unit and subprogram. Returns the row of the line table, or NULL. */
static Dwarf_Line *locate(struct binary *binary, const struct function *function, s32 offset,
			  Dwarf_Addr *addr)
{
	Dwarf_Addr bias;
	Dwarf *dwarf = dwfl_module_getdwarf(binary->file.module, &bias);

	*addr = function->addr + offset;
	if (!provider_is_user(function->provider)) {
		*addr = find_address(binary, function, offset);
		if (!*addr)
			return NULL;
		*addr -= bias;
	}
	if (!binary->subprogram.addr || dwarf_haspc(&binary->subprogram, *addr) <= 0) {
		binary->subprogram = (Dwarf_Die){};
		if (!find_unit(dwarf, *addr, &binary->unit))
			return NULL;
		find_subprogram(&binary->unit, *addr, &binary->subprogram, 0);
	}
	return dwarf_getsrc_die(&binary->unit, *addr);
}

static const char *unit_directory(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
}

/* As the build knew it: "mm/shmem.c". */
static const char *short_path(Dwarf_Die *unit, const char *path)
{
	const char *directory = unit_directory(unit);
	size_t length = directory ? strlen(directory) : 0;

	if (!path)
		return NULL;
	if (length && !strncmp(path, directory, length) && path[length] == '/')
		path += length + 1;
	while (!strncmp(path, "./", 2))
		path += 2;
	return path;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

static void find_inlining(Dwarf_Die *unit, Dwarf_Die scope, Dwarf_Addr addr, struct file_line *line)
{
	Dwarf_Files *files;

	if (!scope.addr || dwarf_getsrcfiles(unit, &files, NULL))
		return;
	while (descend(&scope, addr)) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		if (!line->inlined) {
			line->inlined_file = line->file;
			line->inlined_line = line->line;
			line->file = short_path(
				unit, dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), NULL,
						    NULL));
			line->line = number_of(&scope, DW_AT_call_line);
		}
		line->inlined = dwarf_diename(&scope) ?: "?";
	}
}

static bool look_up(struct binary *binary, const struct function *function, s32 offset,
		    struct file_line *line)
{
	Dwarf_Addr addr;
	Dwarf_Line *row = locate(binary, function, offset, &addr);
	int number;

	if (dwarf_lineno(row, &number))
		return false;
	*line = (struct file_line){
		.file = short_path(&binary->unit, dwarf_linesrc(row, NULL, NULL)), .line = number
	};
	if (!line->file)
		return false;
	find_inlining(&binary->unit, binary->subprogram, addr, line);
	return line->file && line->line;
}

bool line_table_find(struct line_table *lines, const struct function *function, s32 offset,
		     struct file_line *line)
{
	struct binary *binary = binary_of(lines, function);
	u64 key = (u64)function->index << 32 | (u32)offset;
	struct file_line *answer;

	if (!binary->file.session)
		return false;
	answer = map_get(&lines->answers, key);
	if (!answer) {
		answer = xzalloc(sizeof(*answer));
		if (!look_up(binary, function, offset, answer))
			answer->file = NULL;
		map_set(&lines->answers, key, answer);
	}
	*line = *answer;
	return line->file;
}

static struct source_frame frame_of(Dwarf_Die *scope)
{
	Dwarf_Attribute attribute;
	int first = 0;

	dwarf_decl_line(scope, &first);
	return (struct source_frame){
		dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute)) ?:
			dwarf_diename(scope)						      ?:
												"",
		first
	};
}

size_t line_table_frames(struct line_table *lines, const struct function *function, s32 offset,
			 struct source_frame *frames)
{
	struct binary *binary = binary_of(lines, function);
	struct source_frame *last = frames;
	Dwarf_Addr addr = 0;
	Dwarf_Line *row = binary->file.session ? locate(binary, function, offset, &addr) : NULL;
	Dwarf_Die scope = binary->subprogram;
	int number;

	if (dwarf_lineno(row, &number) || !number || !scope.addr)
		return 0;
	for (*last = frame_of(&scope); descend(&scope, addr);) {
		if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
			continue;
		if (last + 1 == frames + MAX_SOURCE_FRAMES)
			return 0;
		last->line = number_of(&scope, DW_AT_call_line);
		last->discriminator = number_of(&scope, AT_DISCRIMINATOR);
		*++last = frame_of(&scope);
	}
	last->line = number;
	dwarf_linediscriminator(row, &last->discriminator);
	return last + 1 - frames;
}

struct line_table *line_table_open(const struct trace *trace, const char *const *places,
				   size_t count)
{
	struct line_table *lines = xzalloc(sizeof(*lines));

	lines->trace = trace;
	lines->files = debug_files_open(trace_info(trace, "kernel"), places, count);
	return lines;
}

void line_table_close(struct line_table *lines)
{
	map_for_each(entry, &lines->binaries) {
		struct binary *binary = entry->value;

		dwfl_end(binary->file.session);
		map_free(&binary->by_plain_name);
		free(binary->symbols.items);
		free(binary->name);
		free(binary);
	}
	map_free(&lines->binaries);
	map_for_each(entry, &lines->answers)
		free(entry->value);
	map_free(&lines->answers);
	debug_files_close(lines->files);
	free(lines);
}
