// SPDX-License-Identifier: GPL-2.0
#include <libgen.h>
#include <libkmod.h>
#include <unistd.h>

#include <fbtrace/ioctl.h>

#include "rehearse/module_file.h"

static struct kmod_ctx *new_context(const char *directory)
{
	struct kmod_ctx *context = kmod_new(directory, NULL);

	if (context)
		kmod_set_log_priority(context, 0);
	return context;
}

static void read_info(struct module_file *file, const struct kmod_module *module)
{
	struct kmod_list *list = NULL, *item;

	if (kmod_module_get_info(module, &list) < 0)
		return;
	kmod_list_foreach(item, list) {
		const char *key = kmod_module_info_get_key(item);
		const char *value = kmod_module_info_get_value(item) ?: "";

		if (!strcmp(key, "vermagic"))
			snprintf(file->release, sizeof(file->release), "%.*s",
				 (int)strcspn(value, " "), value);
		if (strcmp(key, "signature") != 0)
			text_addf(&file->info, "%s: %s\n", key, value);
	}
	kmod_module_info_free_list(list);
}

struct module_file module_file_open(const char *path)
{
	struct module_file file = { .path = xstrdup(path) };
	struct kmod_ctx *context = new_context(NULL);
	struct kmod_module *module;

	if (context && !kmod_module_new_from_path(context, path, &module)) {
		read_info(&file, module);
		kmod_module_unref(module);
	}
	kmod_unref(context);
	return file;
}

static struct module_file find_built(void)
{
	char *tool = realpath("/proc/self/exe", NULL);
	char *path = xasprintf("%s/" FBTRACE_DEVICE ".ko", tool ? dirname(tool) : ".");
	struct module_file file = {};

	if (!access(path, F_OK))
		file = module_file_open(path);
	free(path);
	free(tool);
	return file;
}

static struct module_file find_installed(const char *release)
{
	char *directory = xasprintf("/lib/modules/%s", release);
	struct kmod_ctx *context = new_context(directory);
	struct module_file file = {};
	struct kmod_module *module;

	if (context && !kmod_module_new_from_name(context, FBTRACE_DEVICE, &module)) {
		if (kmod_module_get_path(module))
			file = module_file_open(kmod_module_get_path(module));
		kmod_module_unref(module);
	}
	kmod_unref(context);
	free(directory);
	return file;
}

struct module_file module_file_find(const char *release)
{
	struct module_file built = find_built(), installed;

	if (!strcmp(built.release, release))
		return built;
	installed = find_installed(release);
	if (!installed.path)
		return built;
	module_file_free(&built);
	return installed;
}

void module_file_free(struct module_file *file)
{
	free(file->path);
	text_free(&file->info);
}
