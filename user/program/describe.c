// SPDX-License-Identifier: GPL-2.0
#include "program/describe.h"
#include "base/demangle.h"

static u8 site_kind(const struct spot *spot)
{
	if (spot->kind == SPOT_ENTRY || spot->kind == SPOT_POINT)
		return FBTRACE_SITE_PLAIN;
	if (spot->kind == SPOT_RETURN)
		return FBTRACE_SITE_RETURN;
	return spot->is_conditional		? FBTRACE_SITE_TAIL_CONDITIONAL :
	       spot->kind == SPOT_TAIL_INDIRECT ? FBTRACE_SITE_TAIL_INDIRECT :
						  FBTRACE_SITE_TAIL;
}

static struct fbtrace_site_info *add_site(struct description *description,
					  const struct binary *binary, u64 addr, u8 kind)
{
	struct fbtrace_site_info *site = vec_add(&description->sites);
	u64 left = binary->code_end - addr;
	struct insn insn = {};

	insn_decode(binary, addr, binary->code_end, &insn);
	*site = (struct fbtrace_site_info){ (s32)(addr - description->probe.addr), kind,
					    FBTRACE_ENGINE_JUMP, insn.length };
	memcpy(site->before, binary_code(binary, addr),
	       left < sizeof(site->before) ? left : sizeof(site->before));
	memcpy(site->after, site->before, sizeof(site->after));
	return site;
}

static void add_spot(struct description *description, const struct binary *binary,
		     struct spot *spot)
{
	add_site(description, binary, spot->addr, site_kind(spot));
	*vec_add(&description->spots) = spot;
}

/* Leaves it empty for a place in the function itself. */
static char *name_destination(const struct survey *survey, const struct piece *function, u64 addr)
{
	const struct piece *piece = piece_function(piece_at(&survey->pieces, addr));
	const char *import = import_at(survey, addr);
	struct text name = {};

	if (import || (piece && piece != function && piece->label))
		text_add_demangled(&name, import ?: piece->label->name);
	else if (piece && piece != function && !piece->is_gap)
		text_addf(&name, "sub_%llx", piece->start);
	if (!import && name.length && addr != piece->start)
		text_addf(&name, "%c%#llx", addr < piece->start ? '-' : '+',
			  (u64)llabs((s64)(addr - piece->start)));
	name.length = name.length < FBTRACE_MAX_NAME ? name.length : FBTRACE_MAX_NAME - 1;
	text_string(&name);
	return name.data ?: xstrdup("");
}

static void describe_branches(struct description *description, const struct choosing *choosing,
			      const struct wish *wish)
{
	const struct planned_branch *branch = choosing->plan.branches.items + wish->first_branch;
	struct probe *probe = &description->probe;
	struct text *code = &description->code;

	for (u32 left = wish->nr_branches; left--; branch++) {
		const struct insn *insn = &branch->insn;
		struct fbtrace_site_info *site =
			add_site(description, choosing->binary, insn->addr, branch->kind);
		u64 target = insn->is_sled ? insn_end(insn) : insn->relative_at ? 0 : insn->target;

		site->skip = branch->skip;
		site->engine = branch->skip ? FBTRACE_ENGINE_NONE : FBTRACE_ENGINE_JUMP;
		text_add_bytes(code, &target, sizeof(target));
		*vec_add(&description->destinations) =
			name_destination(&choosing->survey, wish->function, target);
	}
	for (const struct piece *part = wish->function; part;
	     part = part->next_part, probe->nr_parts++) {
		text_add_bytes(code,
			       &(struct fbtrace_code){ (s32)(part->start - probe->addr),
						       part->end - part->start },
			       sizeof(struct fbtrace_code));
		text_add_bytes(code, binary_code(choosing->binary, part->start),
			       part->end - part->start);
		text_add_spaces(code, -code->length % sizeof(u64));
	}
	probe->kind = FBTRACE_KIND_BRANCH;
	probe->targets = (const u64 *)code->data;
	probe->destinations = (const char *const *)description->destinations.items;
}

static void describe_function(struct description *description, const struct choosing *choosing,
			      const struct choice *choice, enum fbtrace_point point)
{
	const struct naming_facts *facts = &choosing->names.facts.items[choice->symbol->order];
	const struct wish *wish = choice_wish(choosing, choice);
	struct spot *spots = choosing->plan.spots.list.items + wish->first_spot;
	const struct sled *sled =
		map_get(&choosing->binary->sleds_by_function, choice->symbol->addr);
	struct probe *probe = &description->probe;

	snprintf(description->symbol, sizeof(description->symbol), "%s",
		 facts->symbol ?: facts->name);
	probe->symbol = description->symbol;
	probe->name = facts->name;
	probe->addr = choice->symbol->addr;
	probe->kind = (enum fbtrace_kind)point;
	probe->provider = FBTRACE_PROVIDER_USER;
	probe->xray_id = sled && choosing->is_executable ? sled->id : 0;
	if (choice_counts(choice)) {
		describe_branches(description, choosing, wish);
		return;
	}
	probe->flags |= choosing->wants->no_args ? 0 : FBTRACE_PROBE_CALL_SITE;
	for (struct spot *spot = spots; spot < spots + wish->nr_spots; spot++) {
		if (point == FBTRACE_ENTRY ? spot->kind == SPOT_ENTRY : spot_is_exit(spot))
			add_spot(description, choosing->binary, spot);
	}
}

static void describe_marker(struct description *description, const struct choosing *choosing,
			    const struct symbol *symbol)
{
	description->probe.addr = choosing->markers.list.items[symbol->addr].addr;
	vec_for_each(spot, &choosing->plan.spots.list) {
		if (spot->kind == SPOT_POINT && description->sites.count < 0xffff &&
		    marker_is_of(choosing, &choosing->markers.list.items[spot->number], symbol))
			add_spot(description, choosing->binary, spot);
	}
}

bool describe_choice(struct description *description, const struct choosing *choosing,
		     const struct choice *choice, enum fbtrace_point point)
{
	if (!(choice_points(choosing, choice) & FBTRACE_POINT_BIT(point)))
		return false;
	while (description->destinations.count)
		free(description->destinations.items[--description->destinations.count]);
	description->sites.count = description->spots.count = description->code.length = 0;
	description->probe = (struct probe){ .module = choosing->binary->name,
					     .symbol = choice->symbol->name,
					     .nth = choice->symbol->nth,
					     .kind = FBTRACE_KIND_POINT,
					     .provider = FBTRACE_PROVIDER_USDT,
					     .engine = FBTRACE_ENGINE_JUMP,
					     .flags = choice->flags,
					     .is_in_executable = choosing->is_executable };
	if (symbol_is_marker(choice->symbol))
		describe_marker(description, choosing, choice->symbol);
	else
		describe_function(description, choosing, choice, point);
	description->probe.sites = description->sites.items;
	description->probe.nr_sites = description->sites.count;
	return true;
}

void describe_patches(struct description *description, const struct stubs *stubs)
{
	vec_for_each(site, &description->sites) {
		const struct patch *patch =
			stubs_patch_at(stubs, description->probe.addr + site->offset);

		if (patch)
			memcpy(site->after, patch->after,
			       patch->size < sizeof(site->after) ? patch->size :
								   sizeof(site->after));
	}
}

void description_free(struct description *description)
{
	free(description->sites.items);
	free(description->spots.items);
	text_free(&description->code);
	vec_free_all(&description->destinations);
}
