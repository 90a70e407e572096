// SPDX-License-Identifier: GPL-2.0
#include "source/build_ids.h"
#include "kernel/elf_notes.h"
#include "trace/build_id.h"

struct module_build {
	char *name;
	char *written; /* the last id, or NULL */
	/* The first probe of a load whose id is yet to be read. */
	char *symbol;
	u16 nth;
	enum fbtrace_kind kind;
	s32 offset;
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

	if (!module) {
		module = xzalloc(sizeof(*module));
		module->name = xstrdup(probe->module);
		map_set_name(&ids->modules, module->name, length, module);
	}
	if (!module->symbol) {
		module->symbol = xstrdup(probe->symbol);
		module->nth = probe->nth;
		module->kind = probe->kind;
		module->offset = probe->offset;
	} else if (module->nth == probe->nth && module->kind == probe->kind &&
		   module->offset == probe->offset && !strcmp(module->symbol, probe->symbol)) {
		/* It was armed again, so a load has come and gone unread. */
		write_id(module, "unknown", writer);
	}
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

		if (!module->symbol || !read_build_id(module->name, &id))
			continue;
		write_id(module, text_string(&id), writer);
		text_free(&id);
		free(module->symbol);
		module->symbol = NULL;
	}
}

void build_ids_free(struct build_ids *ids)
{
	map_for_each(entry, &ids->modules) {
		struct module_build *module = entry->value;

		free(module->name);
		free(module->written);
		free(module->symbol);
		free(module);
	}
	map_free(&ids->modules);
}
