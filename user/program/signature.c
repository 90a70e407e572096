// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "kernel/pointees.h"
#include "program/signature.h"

#define WORD_BITS 64
#define FIRST_VECTOR 17 /* as DWARF numbers registers */

static const u8 argument_registers[FBTRACE_MAX_ARGS] = { AGENT_RDI, AGENT_RSI, AGENT_RDX,
							 AGENT_RCX, AGENT_R8,  AGENT_R9 };
static const u8 result_registers[FBTRACE_MAX_RESULTS] = { AGENT_RAX, AGENT_RDX };

/* One that is passed or returned by reference is, as far as a register goes, a pointer. */
void declaration_prepare(struct btf *btf, struct declaration *declaration)
{
	vec_for_each(parameter, &declaration->parameters) {
		if (declaration->is_certain && parameter->oddities & ODD_BY_REFERENCE) {
			int pointer = btf__add_ptr(btf, (int)parameter->type);

			declaration->is_certain = pointer > 0;
			parameter->type = pointer;
		}
	}
}

void marker_declare(struct btf *btf, const struct marker *marker, struct declaration *declaration)
{
	for (unsigned int i = 0; i < marker->arguments.count; i++) {
		const struct agent_source *source = &marker->arguments.sources[i];
		char name[16];
		int id;

		snprintf(name, sizeof(name), "%sint%u_t", source->is_signed ? "" : "u",
			 source->size * 8);
		id = marker->floats >> i & 1 && source->size >= sizeof(float) ?
			     btf__add_float(btf, source->size == sizeof(float) ? "float" : "double",
					    source->size) :
			     btf__add_int(btf, name, source->size,
					  source->is_signed ? BTF_INT_SIGNED : 0);
		if (marker->arguments.strings >> i & 1)
			id = btf__add_ptr(btf, btf__add_const(btf, btf__add_int(btf, "char", 1,
										BTF_INT_CHAR)));
		*vec_add(&declaration->parameters) =
			(struct declared_parameter){ marker->names ? marker->names[i] : NULL,
						     id > 0 ? id : 0 };
	}
}

static void add_parameter(struct type *function, const char *name, const struct type *type,
			  u32 bit_offset)
{
	char shown[FBTRACE_MAX_NAME];

	if (name && *name)
		snprintf(shown, sizeof(shown), "%s", name);
	else
		snprintf(shown, sizeof(shown), "arg%zu", function->members.count);
	type_add_member(function, shown, (struct member){ .type = type, .bit_offset = bit_offset });
}

const struct type *prototype_of_marker(struct btf_converter *converter,
				       const struct declaration *declaration)
{
	struct type *function = type_new(TYPE_FUNCTION, "", 0);

	function->result = btf_convert_type(converter, 0);
	vec_for_each(parameter, &declaration->parameters)
		add_parameter(function, parameter->name,
			      btf_convert_type(converter, parameter->type),
			      function->members.count * WORD_BITS);
	return types_add(converter->types, function);
}

static struct agent_source in_register(u8 number)
{
	return (struct agent_source){ AGENT_REGISTER, number };
}

/* Where one value is. */
struct location {
	const struct type *type;
	u32 first_word; /* if it is in the words that every event has; or else NOT_RECORDED */
	unsigned int count; /* otherwise, of its sources */
	struct agent_source sources[2];
};

/* The next that are free. */
struct cursors {
	unsigned int registers, vectors, stack;
};

static void take_registers(struct location *location, struct passing passing, const u8 *registers,
			   struct cursors *next)
{
	location->count = (location->type->size + sizeof(u64) - 1) / sizeof(u64);
	for (unsigned int i = 0; i < location->count && i < ARRAY_SIZE(location->sources); i++) {
		if (passing.integer_words >> i & 1)
			location->sources[i] = in_register(registers[next->registers++]);
		else if (passing.float_words >> i & 1)
			location->sources[i] =
				(struct agent_source){ AGENT_VECTOR, next->vectors++ };
	}
}

static struct location locate(struct btf_converter *converter,
			      const struct declared_parameter *parameter, struct cursors *next)
{
	struct location location = { btf_convert_type(converter, parameter->type), NOT_RECORDED };
	struct passing passing = btf_passing(converter->btf, location.type);
	unsigned int words = (location.type->size + sizeof(u64) - 1) / sizeof(u64);
	unsigned int first = next->registers;

	if (parameter->oddities & ODD_VECTOR && next->vectors < VECTOR_REGISTERS) {
		next->vectors++;
		return location;
	}
	if (!passing.in_memory && !(parameter->oddities & ODD_VECTOR) &&
	    next->registers + __builtin_popcount(passing.integer_words) <= FBTRACE_MAX_ARGS &&
	    next->vectors + __builtin_popcount(passing.float_words) <= VECTOR_REGISTERS) {
		take_registers(&location, passing, argument_registers, next);
		if (next->registers - first == words)
			location.first_word = first;
		else if (!passing.integer_words && !passing.float_words)
			location.count = 0;
		return location;
	}
	next->stack += (passing.is_aligned_16 || parameter->oddities & ODD_VECTOR) &&
		       next->stack % 2;
	if (next->stack + words <= FBTRACE_MAX_ARG_WORDS)
		location.first_word = next->stack;
	next->stack += words;
	return location;
}

/* A compiler may change how it calls a function that only it calls, and DWARF shows where. */
static bool is_borne_out(const struct declared_parameter *parameter,
			 const struct location *location)
{
	const struct agent_source *source = location->sources;
	if (parameter->found_in == ON_STACK)
		return !location->count;
	if (parameter->found_in == ANY_REGISTER || parameter->found_in == NOWHERE ||
	    location->count != 1)
		return true;
	if (parameter->found_in >= FIRST_VECTOR)
		return source->kind == AGENT_VECTOR &&
		       source->base == parameter->found_in - FIRST_VECTOR;
	return !memchr(argument_registers, parameter->found_in, sizeof(argument_registers)) ||
	       (source->kind == AGENT_REGISTER && source->base == parameter->found_in);
}

static const struct type *place_result(struct btf_converter *converter,
				       const struct declaration *declaration,
				       struct agent_values *values, struct cursors *next)
{
	struct location location = { btf_convert_type(converter, declaration->result) };
	struct passing passing = btf_passing(converter->btf, location.type);
	const struct type *type = location.type;

	if (declaration->result_oddities & ODD_VECTOR) {
		type = types_add(converter->types, type_new(TYPE_OPAQUE, type->name, 0));
	} else if (passing_is_x87(passing) && !(declaration->result_oddities & ODD_BY_REFERENCE)) {
		location = (struct location){ .count = 2,
					      .sources = { { AGENT_X87, 0 }, { AGENT_X87, 1 } } };
	} else if (passing.in_memory || declaration->result_oddities & ODD_BY_REFERENCE) {
		/* The caller passes the place for it, and gets that pointer back. */
		next->registers++;
		location = (struct location){ .count = 1, .sources = { in_register(AGENT_RAX) } };
		type = types_add(converter->types, type_new(TYPE_POINTER, type->name, sizeof(u64)));
	} else {
		take_registers(&location, passing, result_registers, &(struct cursors){});
	}
	values->count = values->shown = location.count;
	values->strings = !strcmp(type->name, "const char *");
	memcpy(values->sources, location.sources, sizeof(location.sources));
	return type;
}

static void take_words(struct agent_values *values, unsigned int end)
{
	for (; values->count < end; values->count++)
		values->sources[values->count] = (struct agent_source){};
}

static void place_in_words(struct agent_values *values, const struct location *location)
{
	unsigned int end = location->first_word +
			   (location->type->size + sizeof(u64) - 1) / sizeof(u64);

	take_words(values, end);
	for (unsigned int word = location->first_word; word < end; word++)
		values->sources[word] =
			word < FBTRACE_MAX_ARGS ?
				in_register(argument_registers[word]) :
				(struct agent_source){ AGENT_STACK,
						       .offset = (1 + word - FBTRACE_MAX_ARGS) *
								 (s64)sizeof(u64) };
}

/* A clause's arg0 to arg5 are the registers, whether or not they are recorded. */
static void place_all(struct agent_values *values, struct location *locations, size_t count,
		      const struct cursors *used)
{
	for (size_t i = 0; i < count; i++) {
		if (locations[i].first_word != NOT_RECORDED)
			place_in_words(values, &locations[i]);
	}
	for (struct location *location = locations; location < locations + count; location++) {
		if (location->first_word != NOT_RECORDED || !location->count ||
		    used->stack > FBTRACE_MAX_ARG_WORDS)
			continue;
		take_words(values, used->stack);
		if (values->count + location->count > FBTRACE_MAX_ARG_WORDS)
			continue;
		location->first_word = values->count;
		for (unsigned int i = 0; i < location->count; i++)
			values->sources[values->count++] = location->sources[i];
	}
	values->shown = values->count;
	take_words(values, FBTRACE_MAX_ARGS);
	for (unsigned int i = 0; i < FBTRACE_MAX_ARGS; i++)
		values->sources[i] = in_register(argument_registers[i]);
}

static struct signature raw_signature(void)
{
	struct signature signature = {};
	struct agent_values *results = &signature.values[FBTRACE_RETURN];

	place_all(&signature.values[FBTRACE_ENTRY], NULL, 0, NULL);
	signature.values[FBTRACE_ENTRY].shown = FBTRACE_MAX_ARGS;
	*results = (struct agent_values){ 1, 1, .sources = { in_register(AGENT_RAX) } };
	return signature;
}

struct signature signature_of_function(struct btf_converter *converter,
				       const struct declaration *declaration)
{
	struct cursors next = { .stack = FBTRACE_MAX_ARGS };
	struct signature signature = {};
	struct agent_values *arguments = &signature.values[FBTRACE_ENTRY];
	const struct type *result;
	struct location *locations;
	struct type *function;
	size_t count;

	if (!declaration || !declaration->is_certain)
		return raw_signature();
	result = place_result(converter, declaration, &signature.values[FBTRACE_RETURN], &next);
	count = declaration->parameters.count;
	locations = xzalloc((count + 1) * sizeof(*locations));
	for (size_t i = 0; i < count; i++) {
		locations[i] = locate(converter, &declaration->parameters.items[i], &next);
		if (!is_borne_out(&declaration->parameters.items[i], &locations[i])) {
			free(locations);
			return raw_signature();
		}
		if (declaration->parameters.items[i].found_in == NOWHERE)
			locations[i] = (struct location){ locations[i].type, NOT_RECORDED };
	}
	place_all(arguments, locations, count, &next);
	function = type_new(TYPE_FUNCTION, "", 0);
	function->result = result;
	for (size_t i = 0; i < count; i++)
		add_parameter(function, declaration->parameters.items[i].name, locations[i].type,
			      locations[i].first_word == NOT_RECORDED ?
				      NOT_RECORDED :
				      locations[i].first_word * WORD_BITS);
	for (size_t i = 0; i < count; i++) {
		if (locations[i].first_word != NOT_RECORDED &&
		    pointee_of(function, &function->members.items[i], false) ==
			    FBTRACE_POINTEE_STRING)
			arguments->strings |= 1U << locations[i].first_word;
	}
	free(locations);
	signature.prototype = types_add(converter->types, function);
	return signature;
}
