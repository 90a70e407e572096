// SPDX-License-Identifier: GPL-2.0
#include "program/patching.h"
#include "binary/hooks.h"
#include "trace/catalog.h"

#define RETURN_BIT FBTRACE_POINT_BIT(FBTRACE_RETURN)

struct maker {
	struct patching *patching;
	struct choosing *choosing;
	struct arena *arena;
	struct text *probes;
	const char *module;
	const struct agent_program *programs;
	struct description description;
};

static const void *add_string(struct maker *m, const char *string)
{
	return arena_add(m->arena, string, strlen(string) + 1);
}

static void add_programs(struct maker *m)
{
	const struct compiler *compiler = &m->choosing->compiler;
	const struct fbtrace_insn *code =
		arena_add(m->arena, compiler->code.items, compiler->code.count * sizeof(*code));
	const char *literals =
		arena_add(m->arena, compiler->literals.bytes.data, compiler->literals.bytes.length);
	struct agent_program *programs =
		arena_add(m->arena, NULL, compiler->programs.count * sizeof(*programs));

	for (size_t i = 0; !m->arena->is_full && i < compiler->programs.count; i++) {
		programs[i] = (struct agent_program){ code + compiler->programs.items[i].start,
						      NULL, literals,
						      compiler->programs.items[i].flags };
		arena_compile(m->arena, &programs[i]);
	}
	m->programs = programs;
}

static const struct agent_program *program_numbered(const struct maker *m, u32 number)
{
	return number ? &m->programs[number - 1] : NULL;
}

static bool records_all(const struct agent_function *function, enum fbtrace_point point)
{
	const struct agent_program *program = function->programs[point];

	return !(function->silent_points & FBTRACE_POINT_BIT(point)) &&
	       (!program || program->flags & FBTRACE_PROGRAM_ALWAYS);
}

static const struct agent_values *add_values(struct maker *m, struct agent_values values,
					     bool are_arguments)
{
	if (are_arguments && m->choosing->wants->no_args)
		values.shown = values.strings = 0;
	return arena_intern(m->arena, &values, sizeof(values));
}

static void add_parts(struct maker *m, struct agent_function *function, const struct piece *first)
{
	VEC(struct agent_span) parts = {};

	for (const struct piece *part = first; part; part = part->next_part)
		*vec_add(&parts) =
			(struct agent_span){ part->start - first->start, part->end - first->start };
	function->parts = arena_add(m->arena, parts.items, parts.count * sizeof(*parts.items));
	function->nr_parts = parts.count;
	free(parts.items);
}

static const struct agent_function *add_function(struct maker *m, const struct choice *choice)
{
	const struct compiled *compiled = map_get(&m->choosing->compiled, (size_t)choice);
	const struct wish *wish = choice_wish(m->choosing, choice);
	const struct wants *wants = m->choosing->wants;
	const char *name = wish ? m->choosing->names.facts.items[choice->symbol->order].name : "";
	struct agent_function function = {
		.name = add_string(m, name),
		.module = m->module,
		.programs = { program_numbered(m, compiled->programs[FBTRACE_ENTRY]),
			      program_numbered(m, compiled->programs[FBTRACE_RETURN]) },
		.root_program = program_numbered(m, compiled->root_program),
		.family = choice->family,
		.name_length = choice->flags & FBTRACE_PROBE_PLAIN_NAME ? plain_length(name) :
									  strlen(name),
		.flags = choice->flags | (wants->no_args ? 0 : FBTRACE_PROBE_CALL_SITE),
		.silent_points = wants->has_programs ? 0 : compiled->points & ~choice->points,
	};
	const struct agent_program *entry = function.programs[FBTRACE_ENTRY];

	if (wish) {
		add_parts(m, &function, wish->function);
		function.arguments = add_values(
			m, choosing_signature(m->choosing, choice->symbol)->values[FBTRACE_ENTRY],
			true);
	}
	if (wish && wish->points == FBTRACE_BOTH_POINTS) {
		function.is_paired = records_all(&function, FBTRACE_ENTRY) &&
				     records_all(&function, FBTRACE_RETURN);
		function.is_shared = wish->function->is_shared;
		function.has_frame = function.is_shared ||
				     (entry && entry->flags & FBTRACE_PROGRAM_FRAME) ||
				     choice->flags & (FBTRACE_PROBE_HEAD | FBTRACE_PROBE_PART) ||
				     m->arena->image->has_roots || wants->counts_levels;
	}
	return arena_add(m->arena, &function, sizeof(function));
}

/* Sets the spot's tag and its trampoline. */
static void choose_way(const struct maker *m, struct spot *spot, const struct agent_site *site,
		       u32 id)
{
	const struct agent_values *values = site->values;
	bool has_call_site = site->kind == AGENT_ENTRY &&
			     site->function->flags & FBTRACE_PROBE_CALL_SITE;
	bool is_fast = !m->choosing->wants->has_programs && site->kind <= AGENT_TAIL;
	unsigned int count = site->kind == AGENT_TAIL ? 0 : values->shown;

	for (unsigned int i = 0; i < count; i++)
		is_fast &= values->sources[i].kind == AGENT_REGISTER && !values->strings &&
			   (site->kind == AGENT_ENTRY ? i < FBTRACE_MAX_ARGS :
							values->sources[i].base == i);
	spot->tag = FBTRACE_TAG(id, AGENT_RECORD_WORDS + count + has_call_site);
	spot->trampoline = !is_fast ? AGENT_SLOW :
				      (has_call_site ? AGENT_FAST_ENTRY : AGENT_FAST_EXIT) + count;
}

static struct agent_site site_for(struct maker *m, const struct choice *choice,
				  const struct agent_function *function, const struct spot *spot)
{
	struct agent_site site = { function, function->arguments,
				   (s32)(spot->shown_addr - m->description.probe.addr),
				   AGENT_ENTRY };

	if (spot->kind == SPOT_POINT) {
		const struct marker *marker = &m->choosing->markers.list.items[spot->number];
		struct agent_values values = marker->arguments;

		values.shown = values.count;
		site.kind = AGENT_POINT;
		site.values = add_values(m, values, true);
		vec_for_each(known, &m->patching->semaphores) {
			if (*known == marker->semaphore)
				return site;
		}
		if (marker->semaphore)
			*vec_add(&m->patching->semaphores) = marker->semaphore;
	} else if (spot_is_exit(spot)) {
		site.kind = spot->kind == SPOT_RETURN	   ? AGENT_RETURN :
			    spot->kind <= SPOT_TAIL_IMPORT ? AGENT_TAIL :
							     AGENT_INDIRECT_TAIL;
		site.values = add_values(
			m, choosing_signature(m->choosing, choice->symbol)->values[FBTRACE_RETURN],
			false);
	}
	return site;
}

static void add_probe(struct maker *m, const struct choice *choice,
		      const struct agent_function *function, enum fbtrace_point point)
{
	struct description *description = &m->description;

	description->probe.first_site = USER_SITE_BASE + m->arena->nr_sites;
	description->probe.conditional = !records_all(function, point);
	vec_for_each(spot, &description->spots) {
		const struct agent_site site = site_for(m, choice, function, *spot);
		u32 id = arena_add_site(m->arena, &site);

		if (!m->arena->is_full)
			choose_way(m, *spot, &site, id);
	}
	catalog_encode(&description->probe,
		       choosing_signature(m->choosing, choice->symbol)->prototype, m->probes);
}

static void add_exports(struct maker *m, const struct symbol *function)
{
	for (const struct symbol *alias = function->first_alias; alias; alias = alias->next_alias) {
		const struct naming_facts *facts = &m->choosing->names.facts.items[alias->order];
		char *name = facts->is_exported ? xstrdup(facts->symbol) : NULL;

		if (name && map_add_name(&m->patching->exports, name, strlen(name), name))
			free(name);
	}
}

static void add_choice(struct maker *m, const struct choice *choice)
{
	const struct agent_function *function = add_function(m, choice);

	for (enum fbtrace_point point = 0; point < FBTRACE_POINTS && !m->arena->is_full; point++) {
		if (describe_choice(&m->description, m->choosing, choice, point))
			add_probe(m, choice, function, point);
	}
	if (choice_points(m->choosing, choice) & RETURN_BIT)
		add_exports(m, choice->symbol);
}

static void add_branches(struct maker *m, const struct choice *choice)
{
	describe_choice(&m->description, m->choosing, choice, FBTRACE_ONLY_POINT);
	m->description.probe.first_site = USER_BRANCH_BASE + m->choosing->plan.branch_base +
					  choice_wish(m->choosing, choice)->first_branch;
	catalog_encode(&m->description.probe, NULL, m->probes);
}

static void add_probed(struct maker *m)
{
	VEC(struct agent_span) spans = {};

	vec_for_each(piece, &m->choosing->survey.pieces.list) {
		if (plan_sees_return(&m->choosing->plan, piece->start))
			*vec_add(&spans) = (struct agent_span){ piece->start, piece->end };
	}
	m->patching->probed = arena_add(m->arena, spans.items, spans.count * sizeof(*spans.items));
	m->patching->nr_probed = spans.count;
	free(spans.items);
}

static void add_undos(struct patching *patching, struct arena *arena)
{
	VEC(struct agent_undo) undos = {};

	vec_for_each(patch, &patching->stubs.patches) {
		struct agent_undo *undo = vec_add(&undos);

		*undo = (struct agent_undo){ patch->addr, patch->hole_stub,
					     .is_unwinders = patch->is_unwinders,
					     .size = patch->size };
		memcpy(undo->before, patch->before, sizeof(undo->before));
	}
	vec_for_each(loop, &patching->stubs.loops)
		*vec_add(&undos) = (struct agent_undo){ loop->addr, .loop = loop->stub,
							.is_unwinders = loop->is_unwinders };
	vec_for_each(semaphore, &patching->semaphores)
		*vec_add(&undos) = (struct agent_undo){ *semaphore };
	patching->undos = arena_add(arena, undos.items, undos.count * sizeof(*undos.items));
	patching->nr_undos = undos.count;
	free(undos.items);
}

static struct agent_origins add_origins(struct arena *arena, const struct origins *origins)
{
	return (struct agent_origins){ arena_add(arena, origins->list.items,
						 origins->list.count *
							 sizeof(*origins->list.items)),
				       origins->list.count };
}

static void add_fact(struct patching *patching, const char *key, const char *name,
		     const char *value)
{
	*vec_add(&patching->facts) =
		(struct info_item){ xasprintf("%s%s", key, name), xstrdup(value) };
}

/* With these, a reader can find source lines, and XRay's ids that are free. */
static void add_facts(struct patching *patching, const struct binary *binary)
{
	struct text text = {};

	if (elf_file_build_id(binary->file, &text))
		add_fact(patching, BUILD_ID_KEY, binary->name, text_string(&text));
	add_fact(patching, PATH_KEY, binary->name, binary->path);
	text.length = 0;
	text_add_unsigned(&text, binary->nr_xray_ids);
	if (binary->nr_xray_ids)
		add_fact(patching, XRAY_IDS_KEY, "", text_string(&text));
	text_free(&text);
}

int patching_make(struct patching *patching, struct choosing *choosing, struct arena *arena,
		  struct text *probes)
{
	struct maker m = { patching, choosing, arena, probes };
	const struct binary *binary = choosing->binary;
	size_t described = probes->length;
	u64 trampolines[AGENT_TRAMPOLINES];

	patching->is_go = choosing->is_go;
	patching->uses_gs = choosing->survey.uses_gs;
	patching->blindness = choosing->plan.blindness;
	patching->code = (struct agent_span){ binary->code_start, binary->code_end };
	patching->found = choosing->found;
	choosing->found = (struct text){};
	vec_for_each(segment, &binary->segments)
		*vec_add(&patching->segments) = *segment;
	vec_for_each(spot, &choosing->plan.spots.list) {
		if (spot->kind == SPOT_HOOK)
			patching->blindness_without |= hook_blindness(spot);
	}
	if (!choosing->plan.moves.list.count)
		return 0;

	if (choosing->plan.branches.count > AGENT_MAX_BRANCHES - arena->nr_branches)
		return fail("%s is not traced: a recording has room for %u branches", binary->path,
			    AGENT_MAX_BRANCHES);
	choosing->plan.branch_base = arena->nr_branches;
	arena->nr_branches += choosing->plan.branches.count;

	m.module = add_string(&m, binary->name);
	add_programs(&m);
	vec_for_each(choice, &choosing->selection.choices) {
		if (choice_points(choosing, *choice) && !arena->is_full)
			(choice_counts(*choice) ? add_branches : add_choice)(&m, *choice);
	}
	add_probed(&m);
	description_free(&m.description);
	arena_trampolines(arena, trampolines);
	stubs_assemble(&patching->stubs, &choosing->plan, trampolines);
	add_undos(patching, arena);
	patching->origins = add_origins(arena, &patching->stubs.origins);
	if (probes->length > described)
		add_facts(patching, binary);
	if (!arena->is_full)
		return 0;
	probes->length = described;
	return fail(
		"%s is not traced: a recording has room for %u sites, and for %u MiB of what describes them",
		binary->path, AGENT_MAX_SITES, AGENT_IMAGE_SIZE >> 20);
}

void patching_free(struct patching *patching)
{
	map_for_each(entry, &patching->exports)
		free(entry->value);
	map_free(&patching->exports);
	stubs_free(&patching->stubs);
	text_free(&patching->found);
	free(patching->segments.items);
	free(patching->semaphores.items);
	vec_for_each(fact, &patching->facts) {
		free(fact->key);
		free(fact->value);
	}
	free(patching->facts.items);
	free(patching->path);
	free(patching);
}
