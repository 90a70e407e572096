// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "view/disassembly.h"
#include "view/probes.h"
#include "view/words.h"

#define JUMP_SIZE 5
#define LOCK_PREFIX 0xf0

struct listing {
	char bytes[FBTRACE_SITE_BYTES * 3 + 1];
	char code[MAX_CODE_TEXT];
};

static struct listing list_site(const struct probe *probe, const struct fbtrace_site_info *site,
				const u8 *bytes)
{
	size_t length = site->length < FBTRACE_SITE_BYTES ? site->length : FBTRACE_SITE_BYTES;
	struct listing listing = {};

	if (site->engine == FBTRACE_ENGINE_JUMP && length < JUMP_SIZE)
		length = JUMP_SIZE;
	for (size_t i = 0; i < length; i++)
		snprintf(listing.bytes + strlen(listing.bytes), sizeof(" 00"), i ? " %02x" : "%02x",
			 bytes[i]);

	if (bytes[0] == LOCK_PREFIX)
		snprintf(listing.code, sizeof(listing.code), "lock (illegal here, so it traps)");
	else
		snprintf(listing.code, sizeof(listing.code), "%s",
			 disassemble(bytes, FBTRACE_SITE_BYTES, probe->addr + site->offset).text);
	return listing;
}

static const char *site_engine(const struct fbtrace_site_info *site)
{
	return site->engine ? engine_name(site->engine) : "none";
}

static bool is_displaced(const struct probe *probe, const struct fbtrace_site_info *site)
{
	return (!kind_is_boundary(probe->kind) || provider_is_user(probe->provider)) &&
	       site->engine && !memcmp(site->before, site->after, sizeof(site->after));
}

void text_add_sites(struct text *text, const struct probe *probe)
{
	for (unsigned int i = 0; i < probe->nr_sites; i++) {
		const struct fbtrace_site_info *site = &probe->sites[i];
		struct listing before = list_site(probe, site, site->before);
		struct listing after = list_site(probe, site, site->after);

		text_add_label(text, probe->module, probe->name ?: probe->symbol,
			       strlen(probe->name ?: probe->symbol), probe->nth);
		text_add_offset(text, site->offset);
		text_addf(text, "  %s (%s) at %#llx, ", probe_point_name(probe),
			  site_kind_name(site->kind), probe->addr + site->offset);
		if (site->engine)
			text_addf(text, "by %s\n", site_engine(site));
		else if (!kind_is_boundary(probe->kind))
			text_addf(text, "not counted: %s\n", skip_text(site->skip));
		else
			text_add(text, "by a hook that is set on entry\n");
		text_addf(text, "    before  %-24s %s\n", before.bytes, before.code);
		if (is_displaced(probe, site))
			text_add(text,
				 "    after   served by a jump among the instructions before it\n");
		else
			text_addf(text, "    after   %-24s %s\n", after.bytes, after.code);
	}
}

void json_sites(struct text *text, const struct probe *probe)
{
	for (unsigned int i = 0; i < probe->nr_sites; i++) {
		const struct fbtrace_site_info *site = &probe->sites[i];
		struct listing before = list_site(probe, site, site->before);
		struct listing after = list_site(probe, site, site->after);

		json_begin(text);
		json_string(text, "module", probe->module);
		json_string(text, "func", probe->name ?: probe->symbol);
		json_string(text, "point", probe_point_name(probe));
		json_signed(text, "offset", site->offset);
		json_address(text, "addr", probe->addr + site->offset);
		json_string(text, "kind", site_kind_name(site->kind));
		json_string(text, "engine", site_engine(site));
		if (!kind_is_boundary(probe->kind) && !site->engine)
			json_string(text, "reason", skip_name(site->skip));
		json_string(text, "before", before.bytes);
		json_string(text, "before_code", before.code);
		json_string(text, "after", after.bytes);
		json_string(text, "after_code", after.code);
		json_end_line(text);
	}
}
