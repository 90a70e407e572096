// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libkmod.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <fbtrace/ioctl.h>

#include "base/elf_file.h"
#include "kernel/modules.h"
#include "kernel/setting.h"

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

static struct elf_file open_file(const char *name)
{
	struct kmod_module *module = look_up(name);
	const char *path = module ? kmod_module_get_path(module) : NULL;
	struct elf_file file = path ? elf_file_open(path) : (struct elf_file){};

	kmod_module_unref(module);
	return file;
}

static Elf_Data *find_section(Elf *elf, const char *name)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!strcmp(elf_section_name(elf, section), name))
			return elf_getdata(section, NULL);
	}
	return NULL;
}

static void add_functions(struct symbols *symbols, struct object *object, Dwfl_Module *module,
			  bool init)
{
	for (int i = 0, count = dwfl_module_getsymtab(module); i < count; i++) {
		const struct symbol *known;
		GElf_Word index;
		GElf_Addr addr;
		GElf_Sym entry;
		Elf *elf;
		const char *name =
			dwfl_module_getsym_info(module, i, &entry, &addr, &index, &elf, NULL);

		if (!name || GELF_ST_TYPE(entry.st_info) != STT_FUNC || index == SHN_UNDEF ||
		    !strncmp(name, "__pfx_", strlen("__pfx_")) ||
		    strlen(name) >= FBTRACE_MAX_NAME ||
		    !strncmp(elf_section_name(elf, elf_getscn(elf, index)), ".init",
			     strlen(".init")) != init)
			continue;
		known = symbols_find(symbols, object, name, 0);
		if (!known || known->waiting)
			symbols_add(symbols, object, name, (u64)index << 32 | entry.st_value, true);
	}
}

/* For a module that is loaded, that leaves its init functions, for the next load. */
struct object *module_read_symbols(struct symbols *symbols, const char *name)
{
	struct object *object = symbols_object(symbols, name);
	struct elf_file file = object && object->file_read ? (struct elf_file){} : open_file(name);

	if (file.module) {
		object = object ?: symbols_add_object(symbols, name, false);
		object->file_read = true;
		/* Namesakes are numbered in this order by the module too. */
		add_functions(symbols, object, file.module, false);
		add_functions(symbols, object, file.module, true);
	}
	dwfl_end(file.session);
	return object;
}

bool module_read_btf(const char *name, struct text *btf)
{
	struct elf_file file = open_file(name);
	Elf_Data *data = NULL;
	Elf *elf = NULL;

	/* dwfl_module_getelf() would relocate the whole module first. */
	dwfl_module_getsym_info(file.module, 0, &(GElf_Sym){}, &(GElf_Addr){ 0 }, NULL, &elf, NULL);
	/* With a base of its own, its type ids are not the running kernel's until it is loaded. */
	if (!find_section(elf, ".BTF.base"))
		data = find_section(elf, ".BTF");
	if (data && data->d_buf)
		text_add_bytes(btf, data->d_buf, data->d_size);
	dwfl_end(file.session);
	return btf->length;
}

bool module_read_build_id(const char *name, struct text *id)
{
	struct elf_file file = open_file(name);
	bool found = elf_file_build_id(file, id);

	dwfl_end(file.session);
	return found;
}
