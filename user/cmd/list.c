// SPDX-License-Identifier: GPL-2.0
#include "base/terminal.h"
#include "cmd/list_programs.h"
#include "cmd/probe_options.h"
#include "kernel/refusal.h"

static const char help[] =
	"usage: fbtrace list [-v] [--refused] [--engine E] [--json] [SPEC]... [-- COMMAND]\n"
	"       fbtrace list --sites [--engine E] [--json] SPEC...\n"
	"\n"
	"Lists the functions that can be probed. One whose returns cannot be is shown\n"
	"as NAME:entry. The specs 'tracepoint:*' and 'syscall:*' list those instead.\n"
	"'user:FILE:*' and 'usdt:FILE:*:*' list a program's or a library's, with no module.\n"
	"\n"
	"  -v, --verbose   add prototypes\n"
	"  --refused       list those that cannot be probed instead, with the reasons\n"
	"  --sites         show each site's bytes and code, before and after patching\n"
	"  --engine E      as if probing with auto (the default), int3, lock or jump\n"
	"  --pid PID       user: and usdt: mean the files of this process, as of COMMAND\n"
	"  --json          one JSON object a line\n"
	"\n"
	"Examples:\n"
	"  fbtrace list -v 'vfs_*'\n"
	"  fbtrace list --refused 'user:/usr/bin/git:*'\n";

static void parse_options(struct listing *listing, int argc, char **argv)
{
	static const struct option options[] = {
		{ "verbose", no_argument, NULL, 'v' },
		{ "refused", no_argument, NULL, OPTION_REFUSED },
		{ "sites", no_argument, NULL, OPTION_SITES },
		{ "engine", required_argument, NULL, OPTION_ENGINE },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "pid", required_argument, NULL, OPTION_PID },
		HELP_OPTION,
		{},
	};
	int option;

	argc = take_command(&listing->workload, argc, argv);
	while ((option = next_option(&verb_list, argc, argv, ":hv", options)) != -1) {
		listing->verbose |= option == 'v';
		listing->refused |= option == OPTION_REFUSED;
		listing->sites |= option == OPTION_SITES;
		listing->json |= option == OPTION_JSON;
		if (option == OPTION_PID)
			*vec_add(&listing->workload.processes) =
				number_option(&verb_list, "--pid", optarg, PID_LIMIT);
		if (option == OPTION_ENGINE)
			listing->probing.engine = engine_option(&verb_list, optarg);
	}
	if (listing->sites && (optind == argc || listing->refused))
		usage_error(&verb_list, "--sites takes a function, and no --refused");
	if (optind == argc)
		probing_parse_clauses(
			&listing->probing,
			listing->workload.command || listing->workload.processes.count ? "user:*" :
											 "*");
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

static void add_function(struct listing *listing, const struct symbol *symbol,
			 const struct choice *choice)
{
	enum fbtrace_provider provider = choice->key.provider;

	listing_add(listing,
		    &(struct listed){
			    provider, symbol->object->name, name_in_group(symbol->name),
			    symbol->name, symbol->nth,
			    !symbol->waiting && provider_has_code(provider) ? symbol->addr : 0,
			    listing->verbose ?
				    prototype_of(&listing->probing.requests.prototypes, symbol) :
				    NULL,
			    usable_points(choice),
			    choice->refusal ? refusal_name(choice->refusal) : NULL,
			    choice->refusal ? refusal_text(choice->refusal) : NULL });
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
		}
	}
	map_free(&printed);
}

static int list_kernel(struct listing *listing)
{
	struct probing *probing = &listing->probing;
	struct probes probes = {};
	int result = probing_open(probing, false) ?: probing_select(probing);

	if (!result)
		result = listing->sites ? probing_add(probing, &probes) :
					  probing_submit(probing, &probes);
	if (!result)
		output_begin();
	for (size_t i = 0; !result && listing->sites && i < probes.list.count; i++)
		listing_add_sites(listing, &probes.list.items[i]);
	if (!result && !listing->sites)
		print_functions(listing);
	/* Before the pager is waited for, so that the module is not held meanwhile. */
	probing_close(probing);
	probes_free(&probes);
	return result;
}

static int run(int argc, char **argv)
{
	struct listing listing = {};
	const struct script *script = &listing.probing.script;
	int result;

	parse_options(&listing, argc, argv);
	if (script_has_user_probes(script) && script_needs_kernel(script))
		usage_error(
			&verb_list,
			"list the probes of the kernel and those of programs one after the other");
	result = script_has_user_probes(script) ? list_programs(&listing) : list_kernel(&listing);
	text_flush(&listing.out, stdout);
	text_free(&listing.out);
	return output_end() || result ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb verb_list = { "list", "List the functions that can be probed", help, run };
