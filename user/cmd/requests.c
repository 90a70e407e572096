// SPDX-License-Identifier: GPL-2.0
/* Putting a function's types and compiled clauses into the request for it. */
#include "cmd/probing.h"

static struct probing *probing_of(struct world *world)
{
	return (struct probing *)((char *)world - offsetof(struct probing, world));
}

static const struct btf *module_btf(struct world *world, size_t index, const char **name)
{
	struct probing *probing = probing_of(world);

	vec_for_each(entry, &probing->symbols.objects) {
		const struct object *object = *entry;
		const struct btf *btf = object->load && !object->until && !object->is_replaced ?
						prototypes_btf(&probing->prototypes, object) :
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
	struct probing *probing = probing_of(world);
	const struct array_name name = {
		prototypes_home(&probing->prototypes, btf, struct_id),
		btf__name_by_offset(btf, btf__type_by_id(btf, struct_id)->name_off) ?: "",
		member,
	};

	return shapes_find(&probing->shapes, &name, lengths, MAX_DIMENSIONS);
}

void requests_begin(struct probing *probing)
{
	probing->world = (struct world){ module_btf, dimensions };
	probing->prototypes.symbols = &probing->symbols;
	probing->compiler.script = &probing->script;
}

static struct target target_of(struct probing *probing, const struct symbol *symbol,
			       enum fbtrace_place place, bool by_glob)
{
	struct prototypes *prototypes = &probing->prototypes;

	return (struct target){
		.name = symbol->name,
		.btf = prototypes_btf(prototypes, symbol->object) ?:
								    prototypes_btf(prototypes,
										   symbols_object(&probing->symbols, KERNEL_NAME)),
		.btf_id = prototypes_function_id(prototypes, symbol),
		.prototype = place ? NULL : prototype_of(prototypes, symbol),
		.is_instruction = place,
		.by_glob = by_glob,
		.world = &probing->world,
	};
}

static bool suits(struct probing *probing, const struct use *use, const struct spec *spec,
		  const struct symbol *symbol, bool explain)
{
	struct target target;

	if (!use->clause->body)
		return true;
	target = target_of(probing, symbol, spec->place, !use->is_named);
	return clause_suits(&probing->compiler, use, &target, explain);
}

bool clause_suits_symbol(void *probing, const struct use *use, const struct spec *spec,
			 const struct symbol *symbol)
{
	return suits(probing, use, spec, symbol, false);
}

int explain_unsuited(struct probing *probing, const struct clause *clause,
		     const struct match *match)
{
	const struct use use = use_of(clause, match->spec);

	suits(probing, &use, match->spec, match->unsuited, true);
	if (match->nr_unsuited > 1)
		note("nor does the clause fit the %zu other functions of '%s'",
		     match->nr_unsuited - 1, match->spec->text);
	return -1;
}

static void set_registers(const struct probing *probing, const struct type *prototype,
			  u8 *registers)
{
	registers[FBTRACE_ENTRY] = probing->no_args ? 0 :
						      prototype_registers(prototype, FBTRACE_ENTRY);
	registers[FBTRACE_RETURN] = prototype_registers(prototype, FBTRACE_RETURN);
}

int request_choice(struct probing *probing, const struct choice *choice,
		   struct fbtrace_request *request)
{
	struct target target =
		target_of(probing, choice->symbol, choice->key.place, !choice->named);
	struct compiled compiled;

	if (place_has_branches(choice->key.place))
		return 0;
	if (compile_function(&probing->compiler, &target, &choice->demand, &compiled))
		return -1;
	request->points = compiled.points;
	request->root_program = compiled.root_program;
	memcpy(request->programs, compiled.programs, sizeof(request->programs));
	set_registers(probing, target.prototype, request->registers);
	if (probing->no_args)
		return 0;
	if (choice->key.place) {
		request->registers[FBTRACE_ENTRY] = FBTRACE_MAX_ARG_WORDS;
		return 0;
	}
	request->strings = prototype_strings(target.prototype);
	request->flags |= FBTRACE_PROBE_CALL_SITE;
	return 0;
}

void request_script(const struct probing *probing, struct batch *batch, struct text *description)
{
	const struct compiler *compiler = &probing->compiler;
	u32 flags = probing->script.flags;

	vec_for_each(output, &probing->script.outputs)
		output_encode(output, description);
	batch->string_size = compiler_string_size(compiler);
	batch->script = (struct fbtrace_script){
		.code = (size_t)compiler->code.items,
		.programs = (size_t)compiler->programs.items,
		.literals = (size_t)compiler->literals.bytes.data,
		.description = (size_t)description->data,
		.nr_insns = compiler->code.count,
		.nr_programs = compiler->programs.count,
		.literals_size = compiler->literals.bytes.length,
		.description_size = description->length,
		.nr_outputs = probing->script.outputs.count,
		.table_size = probing->is_sequel || !(flags & FBTRACE_SCRIPT_AGGREGATES) ?
				      0 :
				      probing->table_size,
		.flags = probing->is_sequel ? FBTRACE_SCRIPT_SEQUEL : flags,
	};
}
