// SPDX-License-Identifier: GPL-2.0
#include "source/build_ids.h"
#include "kernel/elf_notes.h"

struct module_build {
	char *name;
	char *written; /* the last id, or NULL */
	char *first; /* names the first probe of a load whose id is yet to be read */
};

static void write_id(struct module_build *module, const char *id, struct writer *writer)
{
	char *key;

	if (module->written && !strcmp(module->written, id))
		return;
	free(module->written);
	module->written = xstrdup(id);
	key = xasprintf(BUILD_ID_KEY "%s", module->name);
	writer_info(writer, key, id);
	free(key);
}

static void note_probe(struct build_ids *ids, const struct probe *probe, struct writer *writer)
{
	size_t length = strlen(probe->module);
	struct module_build *module = map_get_name(&ids->modules, probe->module, length);
	char *name =
		xasprintf("%s %u %u %d", probe->symbol, probe->nth, probe->kind, probe->offset);

	if (!module) {
		module = xzalloc(sizeof(*module));
		module->name = xstrdup(probe->module);
		map_set_name(&ids->modules, module->name, length, module);
	}
	/* It was armed again, so a load has come and gone unread. */
	if (module->first && !strcmp(module->first, name))
		write_id(module, "unknown", writer);
	module->first = module->first ?: xstrdup(name);
	free(name);
}

void build_ids_write(struct build_ids *ids, const struct probes *probes, struct writer *writer)
{
	vec_for_each(probe, &probes->list) {
		if (probe->addr)
			note_probe(ids, probe, writer);
	}
	map_for_each(entry, &ids->modules) {
		struct module_build *module = entry->value;
		struct text id = {};

		if (!module->first || !read_build_id(module->name, &id))
			continue;
		write_id(module, text_string(&id), writer);
		text_free(&id);
		free(module->first);
		module->first = NULL;
	}
}

void build_ids_free(struct build_ids *ids)
{
	map_for_each(entry, &ids->modules) {
		struct module_build *module = entry->value;

		free(module->name);
		free(module->written);
		free(module->first);
		free(module);
	}
	map_free(&ids->modules);
}
