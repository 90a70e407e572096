// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <gelf.h>
#include <libkmod.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fbtrace/ioctl.h>

#include "base/unpack.h"
#include "kernel/modules.h"
#include "kernel/setting.h"
#include "trace/build_id.h"

/* Returns NULL unless the module is installed or built in. */
static struct kmod_module *look_up(const char *name)
{
	static struct kmod_ctx *context;
	struct kmod_list *list = NULL, *item;
	struct kmod_module *found = NULL;

	if (!context) {
		context = kmod_new(NULL, NULL);
		if (!context)
			return NULL;
		kmod_set_log_priority(context, 0);
	}
	if (kmod_module_new_from_lookup(context, name, &list))
		return NULL;
	kmod_list_foreach(item, list) {
		struct kmod_module *module = kmod_module_get_module(item);

		if (!found && !strcmp(kmod_module_get_name(module), name))
			found = module;
		else
			kmod_module_unref(module);
	}
	kmod_module_unref_list(list);
	return found;
}

/* In the order in which the kernel looks. */
static const char *why_not_permitted(void)
{
	if (geteuid())
		return "run fbtrace as root";
	if (setting_has(MODULES_DISABLED_SETTING, "1"))
		return "kernel.modules_disabled forbids modules until the next boot";
	if (setting_has(LOCKDOWN_SETTING, "[integrity]") ||
	    setting_has(LOCKDOWN_SETTING, "[confidentiality]"))
		return "the kernel is in lockdown, and loads only modules signed with a key that it trusts";
	return "that takes CAP_SYS_MODULE, which a container lacks; load it on the host";
}

static const char *load_advice(int error)
{
	switch (error) {
	case EPERM:
		return why_not_permitted();
	case EKEYREJECTED:
	case ENOKEY:
		return "this kernel loads only signed modules";
	case ENOEXEC:
	case EINVAL:
		return "it was built for another kernel; run 'make install' again";
	default:
		return "see dmesg";
	}
}

int module_load_self(void)
{
	struct kmod_module *module = look_up(FBTRACE_DEVICE);
	struct utsname system;
	int error;

	if (!module) {
		uname(&system);
		return fail(
			"the fbtrace module is not loaded, nor installed for Linux %s; run 'insmod fbtrace.ko' or 'make install'",
			system.release);
	}
	error = -kmod_module_probe_insert_module(module, 0, NULL, NULL, NULL, NULL);
	kmod_module_unref(module);
	return error ? fail("cannot load the fbtrace module: %s; %s", strerror(error),
			    load_advice(error)) :
		       0;
}

bool module_is_builtin(const char *name)
{
	struct kmod_module *module = look_up(name);
	bool builtin = module && kmod_module_get_initstate(module) == KMOD_MODULE_BUILTIN;

	kmod_module_unref(module);
	return builtin;
}

struct module_file {
	int fd;
	Elf *elf;
};

static void close_file(struct module_file *file)
{
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
}

static bool open_file(struct module_file *file, const char *name)
{
	struct kmod_module *module = look_up(name);
	const char *path = module ? kmod_module_get_path(module) : NULL;

	file->fd = path ? open_unpacked(path) : -1;
	kmod_module_unref(module);
	elf_version(EV_CURRENT);
	/* Unlike elf_begin, this unpacks xz and gzip. */
	file->elf = file->fd >= 0 ? dwelf_elf_begin(file->fd) : NULL;
	if (!file->elf)
		close_file(file);
	return file->elf;
}

static Elf_Data *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, header) &&
		    !strcmp(elf_strptr(elf, names, header->sh_name) ?: "", name))
			return elf_getdata(section, NULL);
	}
	return NULL;
}

static bool is_init_section(Elf *elf, size_t index)
{
	GElf_Shdr header;
	size_t names;

	return !elf_getshdrstrndx(elf, &names) && gelf_getshdr(elf_getscn(elf, index), &header) &&
	       !strncmp(elf_strptr(elf, names, header.sh_name) ?: "", ".init", strlen(".init"));
}

static void add_functions(struct symbols *symbols, struct object *object, Elf *elf, bool init)
{
	GElf_Shdr header;
	Elf_Data *table = find_section(elf, ".symtab", &header);
	GElf_Sym entry;

	for (int i = 0; table && gelf_getsym(table, i, &entry); i++) {
		const char *name = elf_strptr(elf, header.sh_link, entry.st_name);
		const struct symbol *known;

		if (!name || GELF_ST_TYPE(entry.st_info) != STT_FUNC ||
		    entry.st_shndx == SHN_UNDEF || !strncmp(name, "__pfx_", strlen("__pfx_")) ||
		    strlen(name) >= FBTRACE_MAX_NAME ||
		    is_init_section(elf, entry.st_shndx) != init)
			continue;
		known = symbols_find(symbols, object, name, 0);
		if (!known || known->waiting)
			symbols_add(symbols, object, name,
				    (u64)entry.st_shndx << 32 | entry.st_value, true);
	}
}

/* For a module that is loaded, that leaves its init functions, for the next load. */
struct object *module_read_symbols(struct symbols *symbols, const char *name)
{
	struct object *object = symbols_object(symbols, name);
	struct module_file file;

	if ((object && object->file_read) || !open_file(&file, name))
		return object;
	if (!object)
		object = symbols_add_object(symbols, name, false);
	object->file_read = true;
	/* Namesakes are numbered in this order by the module too. */
	add_functions(symbols, object, file.elf, false);
	add_functions(symbols, object, file.elf, true);
	close_file(&file);
	return object;
}

bool module_read_btf(const char *name, struct text *btf)
{
	struct module_file file;
	GElf_Shdr header;
	Elf_Data *data;

	if (!open_file(&file, name))
		return false;
	/* With a base of its own, its type ids are not the running kernel's until it is loaded. */
	data = find_section(file.elf, ".BTF.base", &header) ?
		       NULL :
		       find_section(file.elf, ".BTF", &header);
	if (data && data->d_buf)
		text_add_bytes(btf, data->d_buf, data->d_size);
	close_file(&file);
	return btf->length;
}

bool module_read_build_id(const char *name, struct text *id)
{
	struct module_file file;
	const void *bytes;
	ssize_t size;

	if (!open_file(&file, name))
		return false;
	size = dwelf_elf_gnu_build_id(file.elf, &bytes);
	if (size > 0)
		text_add_build_id(id, bytes, size);
	close_file(&file);
	return size > 0;
}
