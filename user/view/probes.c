// SPDX-License-Identifier: GPL-2.0
#include "view/probes.h"
#include "base/json.h"
#include "view/words.h"

#define ROW_FORMAT "%6s  %-44s %-10s %5s %12s"

static const char *state_of(const struct probe *probe)
{
	return probe->addr ? "armed" : probe->refusal ? "refused" : "waiting";
}

void text_add_probe_heading(struct text *text)
{
	text_addf(text, ROW_FORMAT "\n", "ID", "PROBE", "ENGINE", "SITES", "HITS");
}

void text_add_probe(struct text *text, const struct probe *probe, const char *refusal)
{
	struct text site = {}, engines = {};
	char id[16] = "-", sites[16], hits[24];

	if (probe->id)
		snprintf(id, sizeof(id), "%u", probe->id);
	snprintf(sites, sizeof(sites), "%u", probe->nr_sites);
	snprintf(hits, sizeof(hits), "%llu", probe->hits);
	text_add_spec(&site, probe->provider, probe->module, probe->symbol, probe->nth);
	if (probe->kind == FBTRACE_KIND_INSTRUCTION)
		text_add_offset(&site, probe->offset);
	else if (probe->kind != FBTRACE_KIND_POINT)
		text_addf(&site, ":%s", probe_point_name(probe));
	text_add_engines(&engines, probe);

	text_addf(text, ROW_FORMAT, id, text_string(&site), text_string(&engines), sites, hits);
	if (!probe->addr)
		text_addf(text, "  %s%s%s", state_of(probe), refusal ? ": " : "", refusal ?: "");
	text_add_char(text, '\n');
	text_free(&site);
	text_free(&engines);
}

void json_probe(struct text *text, const struct probe *probe, const char *refusal)
{
	json_begin(text);
	json_unsigned(text, "id", probe->id);
	json_key(text, "func");
	text_add_json(text, probe->symbol, probe_name_length(probe));
	json_string(text, "provider", provider_name(probe->provider, probe->symbol));
	json_string(text, "point", probe_point_name(probe));
	if (probe->kind == FBTRACE_KIND_INSTRUCTION)
		json_signed(text, "offset", probe->offset);
	json_key(text, "engine");
	text_add_char(text, '"');
	text_add_engines(text, probe);
	text_add_char(text, '"');
	json_string(text, "module", probe->module);
	json_string(text, "symbol", probe->symbol);
	if (probe->nth)
		json_unsigned(text, "nth", probe->nth);
	json_string(text, "state", state_of(probe));
	if (refusal)
		json_string(text, "reason", refusal);
	if (probe->addr)
		json_address(text, "addr", probe->addr);

	json_key(text, "sites");
	text_add_char(text, '[');
	for (unsigned int i = 0; i < probe->nr_sites; i++) {
		json_separate(text);
		json_add_address(text, probe->addr + probe->sites[i].offset);
	}
	text_add_char(text, ']');
	json_unsigned(text, "hits", probe->hits);
	json_end_line(text);
}

static void add_declaration(struct text *text, const struct type *type, const char *name)
{
	const char *inner = strstr(type->name, "(*");
	int length = inner ? inner + strspn(inner, "(*") - type->name : (int)strlen(type->name);

	text_addf(text, "%.*s%s%s%s", length, type->name,
		  length && type->name[length - 1] == '*' ? "" : " ", name, type->name + length);
}

void text_add_prototype(struct text *text, const char *name, const struct type *prototype)
{
	if (!prototype) {
		text_addf(text, "%s(?)", name);
		return;
	}
	add_declaration(text, prototype->result, name);
	text_add(text, prototype->members.count ? "(" : "(void");
	vec_for_each(parameter, &prototype->members) {
		if (parameter != prototype->members.items)
			text_add(text, ", ");
		add_declaration(text, parameter->type, parameter->name);
	}
	text_add_char(text, ')');
}
