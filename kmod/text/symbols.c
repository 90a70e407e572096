// SPDX-License-Identifier: GPL-2.0
/*
 * The tool gets its symbols here and not from /proc/kallsyms, which is ten times
 * slower to read and whose addresses kptr_restrict may hide.
 */
#include "compat/compat.h"
#include "text/symbols.h"

/* Stops a walk of the kernel's symbols, which are in order of address. */
#define PAST_TEXT INT_MAX

struct walk {
	const struct fbt_object *object;
	fbt_symbol_fn *visit;
	void *data;
};

static int visit_unless_padding(const struct walk *walk, const char *name, unsigned long addr,
				size_t length)
{
	if (str_has_prefix(name, "__pfx_") || !fbt_object_contains(walk->object, addr))
		return 0;
	return walk->visit(walk->data, name, addr, length);
}

static FBT_SYMBOL_CALLBACK(on_kernel_symbol, data, name, addr)
{
	if (addr >= (unsigned long)fbt_kernel.text_end)
		return PAST_TEXT;
	return visit_unless_padding(data, name, addr, 0);
}

static int walk_module(const struct walk *walk, bool init)
{
	const struct mod_kallsyms *table = fbt_object_symbols(walk->object);
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < table->num_symtab; i++) {
		const Elf_Sym *symbol = &table->symtab[i];

		if (symbol->st_shndx != SHN_UNDEF && ELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
		    within_module_init(symbol->st_value, walk->object->module) == init)
			err = visit_unless_padding(walk, table->strtab + symbol->st_name,
						   symbol->st_value, symbol->st_size);
		cond_resched();
	}
	return err;
}

int fbt_symbols_walk(const struct fbt_object *object, fbt_symbol_fn *visit, void *data)
{
	struct walk walk = { object, visit, data };
	int err;

	/* Init functions come last, so that their going changes no namesake's number. */
	if (object->module)
		return walk_module(&walk, false) ?: walk_module(&walk, true);
	err = kernel_call(kallsyms_on_each_symbol)(on_kernel_symbol, &walk);
	return err == PAST_TEXT ? 0 : err;
}

/* Does the module have this symbol at this address? It may have been reloaded. */
bool fbt_symbols_confirm(const struct fbt_object *object, const char *name, unsigned long addr)
{
	const struct mod_kallsyms *table = fbt_object_symbols(object);
	unsigned int i;

	for (i = 0; i < table->num_symtab; i++) {
		if (table->symtab[i].st_value == addr &&
		    !strcmp(table->strtab + table->symtab[i].st_name, name))
			return true;
	}
	return false;
}
