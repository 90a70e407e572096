// SPDX-License-Identifier: GPL-2.0
#include "cmd/listing.h"
#include "base/json.h"
#include "view/probes.h"

static void add_json(struct text *out, const struct listed *listed, const char *prototype)
{
	json_begin(out);
	json_string(out, "module", listed->module);
	json_string(out, "provider", provider_name(listed->provider, listed->symbol));
	json_string(out, "func", listed->name);
	if (strcmp(listed->name, listed->symbol) != 0)
		json_string(out, "symbol", listed->symbol);
	if (listed->nth)
		json_unsigned(out, "nth", listed->nth);
	if (listed->addr)
		json_address(out, "addr", listed->addr);
	if (prototype)
		json_string(out, "prototype", prototype);
	if (listed->reason) {
		json_string(out, "refused", listed->has_some ? "return" : "all");
		json_string(out, "reason", listed->reason);
		json_string(out, "message", listed->message);
	}
	json_end_line(out);
}

void listing_add(struct listing *listing, const struct listed *listed)
{
	const char *name = provider_is_user(listed->provider) ? listed->name : listed->symbol;
	struct text label = {}, prototype = {};

	text_add_spec(&label, listed->provider, listed->module, name, listed->nth);
	if (listed->reason && listed->has_some && provider_has_code(listed->provider))
		text_add(&label, listing->refused ? ":return" : ":entry");
	if (listing->verbose)
		text_add_prototype(&prototype, listing->json ? name : text_string(&label),
				   listed->prototype);

	if (listing->json) {
		add_json(&listing->out, listed,
			 listing->verbose && listed->prototype ? text_string(&prototype) : NULL);
	} else if (listing->refused) {
		text_addf(&listing->out, "%-40s %s: %s\n", text_string(&label), listed->reason,
			  listed->message);
	} else {
		const struct text *line = listing->verbose ? &prototype : &label;

		text_add_printable(&listing->out, line->data, line->length);
		text_add_char(&listing->out, '\n');
	}
	text_flush_if_long(&listing->out, stdout);
	text_free(&label);
	text_free(&prototype);
}

void listing_add_sites(struct listing *listing, const struct probe *probe)
{
	(listing->json ? json_sites : text_add_sites)(&listing->out, probe);
	text_flush_if_long(&listing->out, stdout);
}
