// SPDX-License-Identifier: GPL-2.0
#include "arm/requests.h"
#include "kernel/pointees.h"

static struct requests *requests_of(struct world *world)
{
	return (struct requests *)((char *)world - offsetof(struct requests, world));
}

static const struct btf *module_btf(struct world *world, size_t index, const char **name)
{
	struct requests *requests = requests_of(world);

	vec_for_each(entry, &requests->prototypes.symbols->objects) {
		const struct object *object = *entry;
		const struct btf *btf = object->load && !object->until && !object->is_replaced ?
						prototypes_btf(&requests->prototypes, object) :
						NULL;

		*name = object->name;
		if (btf && !index--)
			return btf;
	}
	return NULL;
}

static unsigned int dimensions(struct world *world, const struct btf *btf, u32 struct_id,
			       const char *member, u32 lengths[MAX_DIMENSIONS])
{
	struct requests *requests = requests_of(world);
	const struct array_name name = {
		prototypes_home(&requests->prototypes, btf, struct_id),
		btf__name_by_offset(btf, btf__type_by_id(btf, struct_id)->name_off) ?: "",
		member,
	};

	return shapes_find(&requests->shapes, &name, lengths, MAX_DIMENSIONS);
}

static bool find_symbol(struct world *world, const char *name, u64 *addr, u64 *size)
{
	struct fbtrace_lookup lookup = {};

	snprintf(lookup.name, sizeof(lookup.name), "%s", name);
	if (!device_look_up(requests_of(world)->prototypes.device, &lookup))
		return false;
	*addr = lookup.start;
	*size = lookup.size;
	return true;
}

static const struct constants *constants(struct world *world)
{
	return naming_constants(&requests_of(world)->prototypes.naming);
}

void requests_begin(struct requests *requests, struct script *script, struct symbols *symbols,
		    const struct device *device)
{
	requests->world = (struct world){ module_btf, dimensions, find_symbol, constants };
	requests->prototypes.device = device;
	requests->prototypes.symbols = symbols;
	requests->compiler.script = script;
}

static struct target kernel_target(struct requests *requests)
{
	struct prototypes *prototypes = &requests->prototypes;

	return (struct target){ "the script",
				requests->own_btf ?:
						    prototypes_btf(prototypes,
								   symbols_object(prototypes->symbols,
										  KERNEL_NAME)),
				.world = &requests->world, .provider = FBTRACE_PROVIDER_TIMER };
}

int requests_declare(struct requests *requests)
{
	struct target kernel;

	if (!requests->compiler.script->declarations.count)
		return 0;
	kernel = kernel_target(requests);
	return compiler_declare(&requests->compiler, &kernel);
}

int requests_check_handler(struct requests *requests, const struct clause *clause)
{
	const struct target kernel = kernel_target(requests);

	return compiler_check_handler(&requests->compiler, clause, &kernel);
}

static struct target target_of(struct requests *requests, const struct symbol *symbol,
			       enum fbtrace_provider provider, bool by_glob)
{
	struct prototypes *prototypes = &requests->prototypes;
	const struct btf *btf = requests->own_btf ?: prototypes_btf(prototypes, symbol->object);

	if (!btf)
		btf = prototypes_btf(prototypes, symbols_object(prototypes->symbols, KERNEL_NAME));
	return (struct target){
		.name = symbol->name,
		.btf = btf,
		.btf_id = provider_has_code(provider) ? prototypes_function_id(prototypes, symbol) :
							0,
		.prototype = provider_is_inner(provider) ? NULL : prototype_of(prototypes, symbol),
		.is_instruction = provider_is_inner(provider),
		.by_glob = by_glob,
		.world = &requests->world,
		.provider = provider,
	};
}

static bool suits(struct requests *requests, const struct use *use, const struct spec *spec,
		  const struct symbol *symbol, bool explain)
{
	struct target target;

	if (!use->clause->body)
		return true;
	target = target_of(requests, symbol, spec->provider, !use->is_named);
	return clause_suits(&requests->compiler, use, &target, explain);
}

bool clause_suits_symbol(void *requests, const struct use *use, const struct spec *spec,
			 const struct symbol *symbol)
{
	return suits(requests, use, spec, symbol, false);
}

int explain_unsuited(struct requests *requests, const struct clause *clause,
		     const struct match *match)
{
	const struct use use = use_of(clause, match->spec);

	suits(requests, &use, match->spec, match->unsuited, true);
	if (match->nr_unsuited > 1)
		note("nor does the clause fit the %zu other functions of '%s'",
		     match->nr_unsuited - 1, match->spec->text);
	return -1;
}

static void set_registers(const struct requests *requests, const struct type *prototype,
			  u8 *registers)
{
	registers[FBTRACE_ENTRY] =
		requests->no_args ? 0 : prototype_registers(prototype, FBTRACE_ENTRY);
	registers[FBTRACE_RETURN] = prototype_registers(prototype, FBTRACE_RETURN);
}

int request_choice(struct requests *requests, const struct choice *choice,
		   struct fbtrace_request *request)
{
	struct target target =
		target_of(requests, choice->symbol, choice->key.provider, !choice->named);
	struct compiled compiled;

	if (choice->key.provider == FBTRACE_PROVIDER_BRANCH)
		return 0;
	if (compile_function(&requests->compiler, &target, &choice->demand, &compiled))
		return -1;
	request->points = compiled.points;
	request->root_program = compiled.root_program;
	memcpy(request->programs, compiled.programs, sizeof(request->programs));
	set_registers(requests, target.prototype, request->registers);
	if (requests->no_args)
		return 0;
	if (provider_is_inner(choice->key.provider)) {
		request->registers[FBTRACE_ONLY_POINT] = FBTRACE_MAX_ARG_WORDS;
		return 0;
	}
	/* Where a profile found the kernel, or else the user's program. */
	if (target.provider == FBTRACE_PROVIDER_TIMER)
		request->registers[FBTRACE_ONLY_POINT] =
			choice->symbol->addr & FBTRACE_TIMER_PROFILE ? 2 : 0;
	choose_pointees(target.prototype, requests->names, request->pointees);
	if (target.provider == FBTRACE_PROVIDER_FUNCTION)
		request->flags |= FBTRACE_PROBE_CALL_SITE;
	return 0;
}

u32 requests_table_size(const struct requests *requests)
{
	u64 size = requests->compiler.script->options.table_size;

	return requests->table_size ?: size && size < FBTRACE_MIN_TABLE ? FBTRACE_MIN_TABLE : size;
}

void request_script(struct requests *requests, struct batch *batch, struct text *description)
{
	const struct compiler *compiler = &requests->compiler;
	u32 flags = compiler->script->flags;

	vec_for_each(output, &compiler->script->outputs)
		output_encode(output, description);
	batch->string_size = compiler_string_size(compiler);
	if (requests->names || compiler->script->follows_mounts)
		batch->mounts = find_mount_offsets(kernel_target(requests).btf);
	batch->script = (struct fbtrace_script){
		.code = (size_t)compiler->code.items,
		.programs = (size_t)compiler->programs.items,
		.literals = (size_t)compiler->literals.bytes.data,
		.description = (size_t)description->data,
		.nr_insns = compiler->code.count,
		.nr_programs = compiler->programs.count,
		.literals_size = compiler->literals.bytes.length,
		.description_size = description->length,
		.nr_outputs = compiler->script->outputs.count,
		.table_size = requests->is_sequel || !(flags & FBTRACE_SCRIPT_AGGREGATES) ?
				      0 :
				      requests_table_size(requests),
		.variables_size = requests->is_sequel || !(flags & FBTRACE_SCRIPT_VARIABLES) ?
					  0 :
					  compiler->script->options.variables_size,
		.flags = requests->is_sequel ? FBTRACE_SCRIPT_SEQUEL : flags,
	};
}
