// SPDX-License-Identifier: GPL-2.0
#include "base/terminal.h"
#include "base/units.h"
#include "cmd/probe_options.h"
#include "kernel/interference.h"
#include "kernel/refusal.h"
#include "view/probes.h"

/* clang-format off */
static const char help[] =
	"usage: fbtrace probe add [OPTION]... CLAUSE...\n"
	"       fbtrace probe list [--json]\n"
	"       fbtrace probe del [--json] SPEC|ID...\n"
	"       fbtrace probe clear [--json]\n"
	"\n"
	"Manages the standing probes, which stay until they are removed, and which\n"
	"'fbtrace record' uses when it is given none.\n"
	"\n"
	"A SPEC is [MODULE:]FUNCTION[#N][:entry|:return|:branch|+OFFSET], or DTrace's\n"
	"fbt:[MODULE]:[FUNCTION]:[entry|return]. MODULE and FUNCTION may be globs.\n"
	"A CLAUSE is SPEC[, SPEC]... [/PREDICATE/] [{ ACTION; ... }]; its actions run\n"
	"while a recording does.\n"
	"\n"
	PROBING_HELP
	"  --dry-run             list what would be added, and change nothing\n"
	"  --json                an object for each probe that is added, listed or removed\n"
	"\n"
	"Example:\n"
	"  fbtrace probe add vfs_read:entry 'ext4:*_iter'\n";
/* clang-format on */

static void warn(void *unused, const char *message)
{
	warning("%s", message);
}

static void warn_of_interference(const struct probes *probes)
{
	struct interference interference = {};

	vec_for_each(probe, &probes->list) {
		if (provider_has_code(probe->provider))
			interference_watch(&interference, probe);
	}
	interference_check(&interference, warn, NULL);
	interference_free(&interference);
}

static void print_probes(const struct probes *probes, bool json)
{
	struct text out = {};

	output_begin();
	if (!json && probes->list.count)
		text_add_probe_heading(&out);
	vec_for_each(probe, &probes->list) {
		const char *refusal = probe->refusal ? refusal_name(probe->refusal) : NULL;

		(json ? json_probe : text_add_probe)(&out, probe, refusal);
		text_flush_if_long(&out, stdout);
	}
	text_flush(&out, stdout);
	text_free(&out);
}

static void note_added(const struct selection *selection, bool dry_run)
{
	size_t added = 0, present = 0;

	vec_for_each(choice, &selection->choices) {
		if ((*choice)->refusal)
			continue;
		added += __builtin_popcount((*choice)->added);
		present += __builtin_popcount((*choice)->points & ~(*choice)->added);
	}
	if (present)
		note("%zu probe%s there already, and unchanged", present,
		     present == 1 ? " is" : "s are");
	note("%s %zu probe%s", dry_run ? "would add" : "added", added, plural(added));
}

static int check_can_stand(const struct probing *probing)
{
	const struct script *script = &probing->script;

	if (script->flags & FBTRACE_SCRIPT_VARIABLES || script->uses_target ||
	    probing->by_provider[FBTRACE_PROVIDER_TIMER].count)
		return fail(
			"timers, $target and variables other than this-> belong to one recording; give this script to 'fbtrace record' or 'fbtrace trace'");
	return 0;
}

static int add(int argc, char **argv)
{
	static const struct option options[] = {
		PROBING_OPTIONS,
		{ "dry-run", no_argument, NULL, OPTION_DRY_RUN },
		{ "json", no_argument, NULL, OPTION_JSON },
		HELP_OPTION,
		{},
	};
	bool dry_run = false, json = false;
	struct script_texts texts = {};
	struct probing probing = {};
	struct probes probes = {};
	int option, result;

	while ((option = next_option(&verb_probe, argc, argv, ":h" PROBING_LETTERS, options)) !=
	       -1) {
		dry_run |= option == OPTION_DRY_RUN;
		json |= option == OPTION_JSON;
		probing_option(&probing, &texts, &verb_probe, option);
	}
	if (optind == argc && !texts.list.count)
		usage_error(&verb_probe, "say what to probe, as in 'fbtrace probe add vfs_read'");
	for (int i = optind; i < argc; i++)
		script_texts_add(&texts, TEXT_OPERAND, argv[i]);
	probing_parse_texts(&probing, &texts, &verb_probe);

	result = probing_open(&probing, true)	   ?:
			 probing_select(&probing)  ?:
			 check_can_stand(&probing) ?:
						     probing_add(&probing, dry_run ? &probes : NULL);
	if (!result && !dry_run && (json || interference_is_possible()))
		result = device_probes(&probing.device, &probes);
	if (!result) {
		warn_of_interference(&probes);
		note_added(&probing.selection, dry_run);
		if (dry_run || json)
			print_probes(&probes, json);
	}
	probing_close(&probing);
	probes_free(&probes);
	return result;
}

/* For the subcommands with at most --json. */
static bool parse_plain_options(int argc, char **argv, bool takes_operands)
{
	bool json = json_option(&verb_probe, argc, argv);

	if (takes_operands && optind == argc)
		usage_error(&verb_probe, "say which probes, by spec or by id");
	if (!takes_operands && optind < argc)
		usage_error(&verb_probe, "'probe %s' takes no '%s'", argv[0], argv[optind]);
	return json;
}

static int list(int argc, char **argv)
{
	bool json = parse_plain_options(argc, argv, false);
	struct probes probes = {};
	struct device device;
	int result = device_open(&device, true) ?: device_probes(&device, &probes);

	if (!result) {
		warn_of_interference(&probes);
		print_probes(&probes, json);
	}
	device_close(&device);
	probes_free(&probes);
	return result;
}

/* A bare function means all of it. */
static bool covers(const struct spec *spec, const struct probe *probe)
{
	if (!provider_has_code(spec->provider) || !provider_has_code(probe->provider))
		return spec->provider == probe->provider &&
		       (probe->kind == FBTRACE_KIND_POINT ||
			spec->points & FBTRACE_POINT_BIT(probe->kind));
	if (spec->provider == FBTRACE_PROVIDER_INSTRUCTION)
		return probe->kind == FBTRACE_KIND_INSTRUCTION && probe->offset == spec->offset;
	if (provider_is_inner(spec->provider))
		return kind_has_branches(probe->kind);
	return !kind_is_boundary(probe->kind) ? spec->points == FBTRACE_BOTH_POINTS :
						spec->points & FBTRACE_POINT_BIT(probe->kind);
}

static bool spec_names(const struct probing *probing, const struct spec *spec,
		       const struct probe *probe)
{
	const struct object *object = symbols_object(&probing->symbols, probe->module);
	const struct symbol *symbol;
	u64 id;

	if (parse_number(spec->text, 0, ~0U, &id))
		return probe->id == id;
	if (!covers(spec, probe) || !spec_matches_module(spec, probe->module))
		return false;
	if (spec_matches_function(spec, probe->symbol, probe->nth))
		return true;

	symbol = symbols_find(&probing->symbols, object, probe->symbol, probe->nth);
	for (symbol = symbol ? symbol->first_alias : NULL; symbol; symbol = symbol->next_alias) {
		if (spec_matches_function(spec, symbol->name, symbol->nth))
			return true;
	}
	return false;
}

static int delete_named(struct probing *probing, const struct specs *specs,
			const struct probes *probes, bool json)
{
	size_t nr_specs = specs->list.count;
	bool *used = xzalloc(nr_specs);
	struct text objects = {};
	VEC(u32) ids = {};
	int result = 0;

	vec_for_each(probe, &probes->list) {
		bool named = false;

		for (size_t i = 0; i < nr_specs; i++) {
			if (spec_names(probing, &specs->list.items[i], probe))
				named = used[i] = true;
		}
		if (named)
			*vec_add(&ids) = probe->id;
		if (named && json)
			json_probe(&objects, probe, NULL);
	}
	for (size_t i = 0; i < nr_specs; i++) {
		if (!used[i])
			result = fail(
				"'%s' matches no probe, so none was removed; see 'fbtrace probe list'",
				specs->list.items[i].text);
	}
	result = result ?: device_delete(&probing->device, ids.items, ids.count);
	if (!result) {
		note("removed %zu probe%s", ids.count, plural(ids.count));
		text_flush(&objects, stdout);
	}
	text_free(&objects);
	free(ids.items);
	free(used);
	return result;
}

static int del(int argc, char **argv)
{
	bool json = parse_plain_options(argc, argv, true);
	struct probing probing = {};
	struct probes probes = {};
	struct specs specs = {};
	int result;

	for (int i = optind; i < argc; i++)
		probing_parse(&specs, argv[i]);
	result = probing_open(&probing, true)			 ?:
			 device_probes(&probing.device, &probes) ?:
			 delete_named(&probing, &specs, &probes, json);
	specs_free(&specs);
	probing_close(&probing);
	probes_free(&probes);
	return result;
}

static int clear(int argc, char **argv)
{
	bool json = parse_plain_options(argc, argv, false);
	struct probes probes = {};
	struct device device;
	int result = device_open(&device, true);

	if (!result && json)
		result = device_probes(&device, &probes);
	result = result ?: device_clear(&device);
	if (!result && json)
		print_probes(&probes, json);
	device_close(&device);
	probes_free(&probes);
	return result;
}

static int run(int argc, char **argv)
{
	static const struct {
		const char *name;
		int (*run)(int argc, char **argv);
	} subcommands[] = { { "add", add }, { "list", list }, { "del", del }, { "clear", clear } };
	static const struct option options[] = { HELP_OPTION, {} };

	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(subcommands); i++) {
		if (!strcmp(argv[1], subcommands[i].name)) {
			int result = subcommands[i].run(argc - 1, argv + 1);

			return output_end() || result ? EXIT_FAILURE : EXIT_SUCCESS;
		}
	}
	next_option(&verb_probe, argc, argv, "+:h", options);
	usage_error(&verb_probe, "'probe' takes add, list, del or clear");
}

const struct verb verb_probe = { "probe", "Add, list and remove standing probes", help, run };
