// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fnmatch.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/debug_file.h"
#include "trace/debug_files.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* A file or a tree. A tree is listed only when it is needed, and only once. */
struct debug_place {
	char *path;
	bool listed;
	VEC(char *) files;
};

struct places {
	VEC(struct debug_place) list;
};

struct debug_files {
	struct places named, of_kernel, of_modules;
};

struct search {
	const char *module, *id;
	struct elf_file found;
	char *near_miss; /* why a file of the right name would not do */
};

static bool try_file(struct search *search, const char *path)
{
	const char *flaw = NULL;
	struct elf_file file;
	struct stat status;
	struct text id = {};
	Dwarf_Addr bias;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	file = elf_file_open(path);
	if (!file.module)
		flaw = "cannot be read as ELF";
	else if (!elf_file_build_id(file, &id) || strcmp(text_string(&id), search->id) != 0)
		flaw = "is from another build";
	else if (!dwfl_module_getdwarf(file.module, &bias))
		flaw = "has no debug info";
	text_free(&id);

	if (!flaw) {
		search->found = file;
		return true;
	}
	if (!search->near_miss)
		search->near_miss = xasprintf("%s %s", path, flaw);
	dwfl_end(file.session);
	return false;
}

static bool try_links(struct search *search, const char *directory)
{
	char *path = xasprintf("%s/.build-id/%.2s/%s.debug", directory, search->id, search->id + 2);
	bool found = try_file(search, path);

	free(path);
	return found;
}

/* A build tree also has vmlinux.o and vmlinux.a, which are huge and of no use. */
static bool is_kernel_file(const char *name)
{
	return !fnmatch(KERNEL_NAME "?(-*|.debug)", name, FNM_EXTMATCH);
}

static const char *module_suffix(const char *name)
{
	return fnmatch("*.ko?(.debug)?(.gz|.xz|.zst)", name, FNM_EXTMATCH) ? NULL :
									     strstr(name, ".ko");
}

static bool is_binary(const char *name)
{
	return is_kernel_file(name) || module_suffix(name);
}

static bool is_named_for(const char *path, const char *module)
{
	const char *name = basename(path), *suffix = module_suffix(name);

	if (!strcmp(module, KERNEL_NAME))
		return is_kernel_file(name);
	for (; suffix && name < suffix; name++, module++) {
		if (*module != (*name == '-' ? '_' : *name))
			return false;
	}
	return suffix && !*module;
}

static void list_files(struct debug_place *place)
{
	FTS *tree = fts_open((char *[]){ place->path, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	const FTSENT *entry;

	place->listed = true;
	if (!tree)
		return;
	while ((entry = fts_read(tree))) {
		if (is_binary(entry->fts_name))
			*vec_add(&place->files) = xstrdup(entry->fts_path);
	}
	fts_close(tree);
}

static bool try_place(struct search *search, struct debug_place *place)
{
	struct stat status;

	if (stat(place->path, &status))
		return false;
	/* A file that is named for something else is not worth a complaint. */
	if (!S_ISDIR(status.st_mode))
		return (is_named_for(place->path, search->module) ||
			!is_binary(basename(place->path))) &&
		       try_file(search, place->path);
	if (try_links(search, place->path))
		return true;
	if (!place->listed)
		list_files(place);
	vec_for_each(path, &place->files) {
		if (is_named_for(*path, search->module) && try_file(search, *path))
			return true;
	}
	return false;
}

static bool try_places(struct search *search, struct places *places)
{
	vec_for_each(place, &places->list) {
		if (try_place(search, place))
			return true;
	}
	return false;
}

/* It may have kept its debug info, or name the file that has. */
static bool try_program(struct search *search, const char *path)
{
	struct stat status;
	struct elf_file file;
	char link[32];
	bool found;
	int fd;

	if (try_file(search, path))
		return true;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	file = elf_file_open(path);
	fd = file.module ? debug_file_open(dwfl_module_getelf(file.module, &(Dwarf_Addr){ 0 }),
					   path, "") :
			   -1;
	dwfl_end(file.session);
	if (fd < 0)
		return false;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	found = try_file(search, link);
	close(fd);
	return found;
}

struct elf_file debug_files_find(struct debug_files *files, const char *module, const char *id,
				 const char *path)
{
	struct places *usual = strcmp(module, KERNEL_NAME) ? &files->of_modules : &files->of_kernel;
	struct search search = { .module = module, .id = id };
	bool found = search.id &&
		     (try_places(&search, &files->named) || try_links(&search, DEBUG_ROOT) ||
		      (path ? try_program(&search, path) : try_places(&search, usual)));

	if (!found && files->named.list.count)
		warning("no source lines for %s: %s", module,
			search.id ? search.near_miss ?: "its debug info was not found" :
				    "the trace does not name one build of it");
	free(search.near_miss);
	return search.found;
}

static void add_place(struct places *places, const char *before, const char *name,
		      const char *after)
{
	*vec_add(&places->list) =
		(struct debug_place){ .path = xasprintf("%s%s%s", before, name, after) };
}

struct debug_files *debug_files_open(const char *release, const char *const *places, size_t count)
{
	struct debug_files *files = xzalloc(sizeof(*files));

	for (size_t i = 0; i < count; i++)
		add_place(&files->named, "", places[i], "");
	/* A trace does not get to choose which tree is searched. */
	if (!release || !isalnum((u8)*release) || strchr(release, '/'))
		return files;
	add_place(&files->of_kernel, DEBUG_ROOT "/boot/vmlinux-", release, "");
	add_place(&files->of_kernel, DEBUG_ROOT "/lib/modules/", release, "/vmlinux");
	add_place(&files->of_kernel, "/boot/vmlinux-", release, "");
	add_place(&files->of_kernel, "/lib/modules/", release, "/build/vmlinux");
	add_place(&files->of_modules, DEBUG_ROOT "/lib/modules/", release, "");
	add_place(&files->of_modules, "/lib/modules/", release, "");
	add_place(&files->of_modules, "/lib/modules/", release, "/build");
	return files;
}

static void free_places(struct places *places)
{
	vec_for_each(place, &places->list) {
		vec_free_all(&place->files);
		free(place->path);
	}
	free(places->list.items);
}

void debug_files_close(struct debug_files *files)
{
	free_places(&files->named);
	free_places(&files->of_kernel);
	free_places(&files->of_modules);
	free(files);
}
