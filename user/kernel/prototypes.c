// SPDX-License-Identifier: GPL-2.0
#include <bpf/libbpf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fbtrace/ring.h>

#include "kernel/btf.h"
#include "kernel/modules.h"
#include "kernel/prototypes.h"

#define BTF_DIRECTORY "/sys/kernel/btf/"
#define SYSTEM_CALL_PREFIX "__x64_sys_"

/* Symbols further apart than this are taken to come from different source files. */
#define SAME_FILE_DISTANCE (128 << 10)

struct object_btf {
	struct btf_converter converter;
	const struct object *object; /* the load that it was read for */
	struct map functions; /* by name: the id, or AMBIGUOUS */
};

/* Functions of that name disagree on their prototype. */
#define AMBIGUOUS ((void *)-1)

/* libbpf takes a split BTF only by its path. */
static struct btf *parse_installed(const char *module, struct btf *base)
{
	struct text raw = {};
	struct btf *btf = NULL;
	int fd = module_read_btf(module, &raw) ? memfd_create("btf", MFD_CLOEXEC) : -1;

	if (fd >= 0) {
		char *path = xasprintf("/proc/self/fd/%d", fd);

		if (write(fd, raw.data, raw.length) == (ssize_t)raw.length)
			btf = btf__parse_raw_split(path, base);
		free(path);
		close(fd);
	}
	text_free(&raw);
	return btf;
}

static void index_functions(struct object_btf *known, const struct btf *base)
{
	const struct btf *btf = known->converter.btf;
	u32 first = base ? btf__type_cnt(base) : 1, end = btf__type_cnt(btf);

	/* Fewer than half of the types are functions. */
	map_reserve(&known->functions, (end - first) / 2);
	for (u32 id = first; id < end; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name;
		void *other;

		if (!btf_is_func(type))
			continue;
		name = btf__name_by_offset(btf, type->name_off) ?: "";
		other = map_add_name(&known->functions, name, strlen(name), (void *)(size_t)id);
		if (other && other != AMBIGUOUS)
			map_set_name(&known->functions, name, strlen(name),
				     btf__type_by_id(btf, (size_t)other)->type == type->type ?
					     (void *)(size_t)id :
					     AMBIGUOUS);
	}
}

/* Returns 0 if there is no function of that name, or if several disagree. */
static u32 find_function_id(const struct object_btf *known, const char *name)
{
	void *id = map_get_name(&known->functions, name, strlen(name));

	return id == AMBIGUOUS ? 0 : (size_t)id;
}

/* Against the BTF of another build of the kernel, a module's would read as nonsense. */
static bool fits_kernel(const struct btf *btf, const struct symbols *symbols,
			const struct object *object)
{
	u32 functions = 0, known = 0;

	for (u32 id = btf__type_cnt(btf__base_btf(btf)); id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id), *prototype;
		const struct symbol *symbol;

		if (!btf_is_func(type))
			continue;
		prototype = btf__type_by_id(btf, type->type);
		if (!prototype || !btf_is_func_proto(prototype))
			return false;
		symbol = symbols_named(symbols, btf__name_by_offset(btf, type->name_off) ?: "");
		while (symbol && symbol->object != object)
			symbol = symbol->namesake;
		functions++;
		known += symbol != NULL;
	}
	return 2 * known > functions;
}

/* A module that is loaded has only such BTF as the kernel has accepted. */
static struct btf *read_btf(const struct prototypes *prototypes, const struct object *object,
			    struct btf *base)
{
	char *path = xasprintf(BTF_DIRECTORY "%s", object->name);
	char *module = xasprintf("/sys/module/%s", object->name);
	struct btf *btf;

	libbpf_set_print(NULL);
	btf = btf__parse_raw_split(path, base);
	if (!btf && base && (!object->loaded || access(module, F_OK))) {
		btf = parse_installed(object->name, base);
		if (btf && !fits_kernel(btf, prototypes->symbols, object)) {
			btf__free(btf);
			btf = NULL;
		}
	}
	free(module);
	free(path);
	return btf;
}

static bool is_same_btf(const struct btf *a, const struct btf *b)
{
	u32 size_a = 0, size_b = 0;
	const void *bytes_a = a ? btf__raw_data(a, &size_a) : NULL;
	const void *bytes_b = b ? btf__raw_data(b, &size_b) : NULL;

	return size_a == size_b && (!bytes_a || !bytes_b || !memcmp(bytes_a, bytes_b, size_a));
}

/* A module that loads again mostly has the same types, which a trace then needs only once. */
static struct object_btf *btf_of(struct prototypes *prototypes, const struct object *object)
{
	size_t length = strlen(object->name);
	struct object_btf *known = map_get_name(&prototypes->objects, object->name, length);
	const struct object *kernel;
	struct btf *base, *btf;

	if (known && known->object == object)
		return known;
	kernel = symbols_object(prototypes->symbols, KERNEL_NAME);
	base = object == kernel ? NULL : btf_of(prototypes, kernel)->converter.btf;
	btf = object == kernel || base ? read_btf(prototypes, object, base) : NULL;
	if (known && is_same_btf(known->converter.btf, btf)) {
		btf__free(btf);
	} else {
		known = xzalloc(sizeof(*known));
		known->converter = (struct btf_converter){ btf, &prototypes->types };
		if (btf)
			index_functions(known, base);
		map_set_name(&prototypes->objects, object->name, length, known);
	}
	known->object = object;
	return known;
}

/*
 * BTF knows a function only by name. A clone's parameters may differ from the
 * source's, and of several functions with one name it may describe any.
 */
static bool name_is_certain(const struct symbols *symbols, const struct symbol *symbol)
{
	if (symbol->nth || strchr(symbol->name, '.'))
		return false;
	for (const struct symbol *other = symbols_named(symbols, symbol->name); other;
	     other = other->namesake) {
		if (other->object == symbol->object && !symbol_is_cold(other) && !other->waiting &&
		    llabs((s64)(other->addr - symbol->addr)) > SAME_FILE_DISTANCE)
			return false;
	}
	return true;
}

/* BTF has only one of a function's names. */
static u32 find_certain_id(const struct prototypes *prototypes, const struct object_btf *known,
			   const struct symbol *symbol)
{
	for (const struct symbol *alias = symbol->first_alias; alias; alias = alias->next_alias) {
		u32 id = find_function_id(known, alias->name);

		if (id && name_is_certain(prototypes->symbols, alias))
			return id;
	}
	return 0;
}

static bool is_system_call(const struct symbol *symbol)
{
	for (symbol = symbol->first_alias; symbol; symbol = symbol->next_alias) {
		if (!strncmp(symbol->name, SYSTEM_CALL_PREFIX, strlen(SYSTEM_CALL_PREFIX)) &&
		    !strchr(symbol->name, '.'))
			return true;
	}
	return false;
}

/* The provider of tracepoints has objects of its own. */
static struct object_btf *btf_named(struct prototypes *prototypes, const char *module)
{
	return btf_of(prototypes, symbols_object(prototypes->symbols, module) ?:
					  symbols_object(prototypes->symbols, KERNEL_NAME));
}

static struct signatures *signatures_of(struct prototypes *prototypes)
{
	if (!prototypes->signatures.converter.types)
		signatures_begin(&prototypes->signatures,
				 btf_named(prototypes, KERNEL_NAME)->converter.btf,
				 &prototypes->types);
	return &prototypes->signatures;
}

/* The stub has the parameters' names even where the iterator has lost them. */
static const struct type *callback_of(struct object_btf *known, const char *name)
{
	static const char *const prefixes[] = { "__probestub_", "__traceiter_" };
	u32 id = 0;

	for (size_t i = 0; !id && i < ARRAY_SIZE(prefixes); i++) {
		char *function = xasprintf("%s%s", prefixes[i], name);

		id = find_function_id(known, function);
		free(function);
	}
	return id ? btf_convert_prototype(&known->converter,
					  btf__type_by_id(known->converter.btf, id)->type) :
		    NULL;
}

/* A callback's first parameter is its own data. */
static const struct type *tracepoint_prototype(struct prototypes *prototypes, const char *module,
					       const char *symbol)
{
	const struct type *callback =
		callback_of(btf_named(prototypes, module), name_in_group(symbol));
	struct type *prototype = map_get(&prototypes->tracepoints, (size_t)callback);

	if (prototype || !callback)
		return prototype;
	prototype = type_new(TYPE_FUNCTION, "", 0);
	prototype->result = types_add(&prototypes->types, type_new(TYPE_VOID, "void", 0));
	for (size_t i = 1; i < callback->members.count; i++) {
		struct member parameter = callback->members.items[i];

		parameter.bit_offset -= parameter.bit_offset == NOT_RECORDED ? 0 : 64;
		type_add_member(prototype, parameter.name, parameter);
	}
	map_set(&prototypes->tracepoints, (size_t)callback, prototype);
	return types_add(&prototypes->types, prototype);
}

static const struct type *prototype_without_code(struct prototypes *prototypes,
						 enum fbtrace_provider provider, const char *module,
						 const char *symbol)
{
	if (provider == FBTRACE_PROVIDER_SYSCALL)
		return signature_of(signatures_of(prototypes), prototypes->device, symbol);
	return provider == FBTRACE_PROVIDER_TRACEPOINT ?
		       tracepoint_prototype(prototypes, module, symbol) :
		       NULL;
}

const struct type *prototype_of(struct prototypes *prototypes, const struct symbol *symbol)
{
	struct object_btf *known;
	u32 id;

	if (symbol->object->provider)
		return prototype_without_code(prototypes, symbol->object->provider,
					      symbol->object->name, symbol->name);
	known = btf_of(prototypes, symbol->object);
	id = find_certain_id(prototypes, known, symbol);
	/* BTF lacks some that override a weak stub, but all have one prototype. */
	if (!id && is_system_call(symbol))
		id = find_function_id(known, SYSTEM_CALL_PREFIX "read");
	return id ? btf_convert_prototype(&known->converter,
					  btf__type_by_id(known->converter.btf, id)->type) :
		    NULL;
}

u32 prototypes_function_id(struct prototypes *prototypes, const struct symbol *symbol)
{
	const struct object_btf *known = btf_of(prototypes, symbol->object);
	u32 id = find_certain_id(prototypes, known, symbol);
	char *name;

	if (id || symbol->nth)
		return id;
	name = xstrndup(symbol->name, plain_length(symbol->name));
	id = strcmp(name, symbol->name) ? find_function_id(known, name) : 0;
	free(name);
	return id;
}

static const struct type *find_for_probe(struct prototypes *prototypes, const struct probe *probe)
{
	struct symbols *symbols = prototypes->symbols;
	const struct object *object = symbols_object(symbols, probe->module);
	const struct symbol *symbol = symbols_find(symbols, object, probe->symbol, probe->nth);

	if (!provider_has_code(probe->provider))
		return prototype_without_code(prototypes, probe->provider, probe->module,
					      probe->symbol);
	/* Its module came after we looked, and may be gone again. */
	if (!symbol) {
		object = module_read_symbols(symbols, probe->module);
		symbol = symbols_find(symbols, object, probe->symbol, probe->nth);
	}
	return symbol ? prototype_of(prototypes, symbol) : NULL;
}

const struct type *prototype_of_probe(struct prototypes *prototypes, const struct probe *probe)
{
	const struct type *prototype = find_for_probe(prototypes, probe);

	return prototype ? naming_apply(&prototypes->naming, &prototypes->types, prototype,
					name_in_group(probe->symbol)) :
			   NULL;
}

const struct btf *prototypes_btf(struct prototypes *prototypes, const struct object *object)
{
	if (object->provider == FBTRACE_PROVIDER_SYSCALL)
		return signatures_of(prototypes)->converter.btf;
	return (object->provider ? btf_named(prototypes, object->name) : btf_of(prototypes, object))
		->converter.btf;
}

const char *prototypes_home(const struct prototypes *prototypes, const struct btf *btf, u32 id)
{
	const struct btf *base = btf__base_btf(btf);

	map_for_each(entry, &prototypes->objects) {
		const struct object_btf *known = entry->value;

		if (known->converter.btf == btf && base && id >= btf__type_cnt(base))
			return known->object->name;
	}
	return KERNEL_NAME;
}

static unsigned int registers_up_to(u32 bit_offset, const struct type *type)
{
	return (bit_offset / 8 + type->size + sizeof(u64) - 1) / sizeof(u64);
}

unsigned int prototype_registers(const struct type *prototype, enum fbtrace_point point)
{
	unsigned int count = 0;

	if (!prototype)
		return point == FBTRACE_ENTRY ? FBTRACE_MAX_ARGS : 1;
	if (point == FBTRACE_RETURN)
		return registers_up_to(0, prototype->result);
	vec_for_each(parameter, &prototype->members) {
		if (parameter->bit_offset != NOT_RECORDED &&
		    count < registers_up_to(parameter->bit_offset, parameter->type))
			count = registers_up_to(parameter->bit_offset, parameter->type);
	}
	return count;
}
