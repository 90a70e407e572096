// SPDX-License-Identifier: GPL-2.0
#include "base/json.h"
#include "base/terminal.h"
#include "cmd/probe_options.h"
#include "kernel/refusal.h"
#include "view/probes.h"

static const char help[] =
	"usage: fbtrace list [-v] [--refused] [--engine E] [--json] [SPEC]...\n"
	"       fbtrace list --sites [--engine E] [--json] SPEC...\n"
	"\n"
	"Lists the functions that can be probed. One whose returns cannot be is shown\n"
	"as NAME:entry. The specs 'tracepoint:*' and 'syscall:*' list those instead.\n"
	"\n"
	"  -v, --verbose   add prototypes\n"
	"  --refused       list those that cannot be probed instead, with the reasons\n"
	"  --sites         show each site's bytes and code, before and after patching\n"
	"  --engine E      as if probing with auto (the default), int3, lock or jump\n"
	"  --json          one JSON object a line\n"
	"\n"
	"Example:\n"
	"  fbtrace list -v 'vfs_*'\n";

struct listing {
	struct probing probing;
	bool verbose, refused, sites, json;
	struct text out;
};

static void parse_options(struct listing *listing, int argc, char **argv)
{
	static const struct option options[] = {
		{ "verbose", no_argument, NULL, 'v' },
		{ "refused", no_argument, NULL, OPTION_REFUSED },
		{ "sites", no_argument, NULL, OPTION_SITES },
		{ "engine", required_argument, NULL, OPTION_ENGINE },
		{ "json", no_argument, NULL, OPTION_JSON },
		HELP_OPTION,
		{},
	};
	int option;

	while ((option = next_option(&verb_list, argc, argv, ":hv", options)) != -1) {
		listing->verbose |= option == 'v';
		listing->refused |= option == OPTION_REFUSED;
		listing->sites |= option == OPTION_SITES;
		listing->json |= option == OPTION_JSON;
		if (option == OPTION_ENGINE)
			listing->probing.engine = engine_option(&verb_list, optarg);
	}
	if (listing->sites && (optind == argc || listing->refused))
		usage_error(&verb_list, "--sites takes a function, and no --refused");
	if (optind == argc)
		probing_parse_clauses(&listing->probing, "*");
	for (int i = optind; i < argc; i++)
		probing_parse_clauses(&listing->probing, argv[i]);
}

/* The points that can be probed. The module tries the entry first. */
static unsigned int usable_points(const struct choice *choice)
{
	if (!choice->refusal)
		return choice->points;
	return choice->refused_point == FBTRACE_RETURN ?
		       choice->points & FBTRACE_POINT_BIT(FBTRACE_ENTRY) :
		       0;
}

static void add_json(struct listing *listing, const struct symbol *symbol,
		     const struct choice *choice, const char *prototype)
{
	struct text *out = &listing->out;

	json_begin(out);
	json_string(out, "module", symbol->object->name);
	json_string(out, "provider", provider_name(choice->key.provider, symbol->name));
	json_string(out, "func", name_in_group(symbol->name));
	if (name_in_group(symbol->name) != symbol->name)
		json_string(out, "symbol", symbol->name);
	if (symbol->nth)
		json_unsigned(out, "nth", symbol->nth);
	if (!symbol->waiting && provider_has_code(choice->key.provider))
		json_address(out, "addr", symbol->addr);
	if (prototype)
		json_string(out, "prototype", prototype);
	if (choice->refusal) {
		json_string(out, "refused", usable_points(choice) ? "return" : "all");
		json_string(out, "reason", refusal_name(choice->refusal));
		json_string(out, "message", refusal_text(choice->refusal));
	}
	json_end_line(out);
}

static void add_function(struct listing *listing, const struct symbol *symbol,
			 const struct choice *choice)
{
	const struct type *type =
		listing->verbose ? prototype_of(&listing->probing.requests.prototypes, symbol) :
				   NULL;
	struct text label = {}, prototype = {};

	text_add_spec(&label, choice->key.provider, symbol->object->name, symbol->name,
		      symbol->nth);
	if (choice->refusal && usable_points(choice))
		text_add(&label, listing->refused ? ":return" : ":entry");
	if (listing->verbose)
		text_add_prototype(&prototype, listing->json ? symbol->name : text_string(&label),
				   type);

	if (listing->json)
		add_json(listing, symbol, choice, type ? text_string(&prototype) : NULL);
	else if (listing->refused)
		text_addf(&listing->out, "%-40s %s: %s\n", text_string(&label),
			  refusal_name(choice->refusal), refusal_text(choice->refusal));
	else
		text_addf(&listing->out, "%s\n",
			  text_string(listing->verbose ? &prototype : &label));
	text_free(&label);
	text_free(&prototype);
}

static void print_functions(struct listing *listing)
{
	const struct selection *selection = &listing->probing.selection;
	struct map printed = {};

	vec_for_each(match, &selection->matches) {
		vec_for_each(symbol, &match->symbols) {
			struct choice *choice = selection_choice(selection, match->spec, *symbol);

			if (map_get(&printed, (size_t)*symbol) ||
			    !(listing->refused ? choice->refusal : usable_points(choice)))
				continue;
			map_set(&printed, (size_t)*symbol, choice);
			add_function(listing, *symbol, choice);
			text_flush_if_long(&listing->out, stdout);
		}
	}
	map_free(&printed);
}

static void print_sites(struct listing *listing, const struct probes *probes)
{
	vec_for_each(probe, &probes->list) {
		if (listing->json)
			json_sites(&listing->out, probe);
		else
			text_add_sites(&listing->out, probe);
		text_flush_if_long(&listing->out, stdout);
	}
}

static int run(int argc, char **argv)
{
	struct listing listing = {};
	struct probing *probing = &listing.probing;
	struct probes probes = {};
	int result;

	parse_options(&listing, argc, argv);
	result = probing_open(probing, false) ?: probing_select(probing);
	if (!result)
		result = listing.sites ? probing_add(probing, &probes) :
					 probing_submit(probing, &probes);
	if (!result) {
		output_begin();
		if (listing.sites)
			print_sites(&listing, &probes);
		else
			print_functions(&listing);
		text_flush(&listing.out, stdout);
	}
	/* Before the pager is waited for, so that the module is not held meanwhile. */
	probing_close(probing);
	probes_free(&probes);
	text_free(&listing.out);
	return output_end() || result ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_list = { "list", "List the functions that can be probed", help, run };
