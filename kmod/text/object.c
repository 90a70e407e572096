// SPDX-License-Identifier: GPL-2.0
/*
 * A jump label or a static call looks like any other instruction, so only the
 * kernel's tables can tell. They are sorted by key or not at all; this gathers
 * them by address, once for each object.
 */
#include <linux/kprobes.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/stringhash.h>

#include "compat/unexported.h"
#include "text/object.h"

struct tables {
	const struct jump_entry *labels;
	const struct static_call_site *calls;
	const struct exception_table_entry *fixups;
	size_t nr_labels, nr_calls, nr_fixups;
};

LIST_HEAD(fbt_objects);
u64 fbt_last_load;

struct fbt_object *fbt_object_find(const char *name)
{
	struct fbt_object *object;

	list_for_each_entry(object, &fbt_objects, link) {
		if (!strcmp(fbt_object_name(object), name))
			return object;
	}
	return NULL;
}

bool fbt_object_contains(const struct fbt_object *object, unsigned long addr)
{
	if (!object->module)
		return addr >= (unsigned long)fbt_kernel.text &&
		       addr < (unsigned long)fbt_kernel.text_end;
	return within_module_core(addr, object->module) ||
	       (object->has_init && within_module_init(addr, object->module));
}

/* Of a module. The full table goes with the init text, which waits for our notifier. */
const struct mod_kallsyms *fbt_object_symbols(const struct fbt_object *object)
{
	return object->has_init ? rcu_dereference_protected(object->module->kallsyms, true) :
				  &object->module->core_kallsyms;
}

/* kallsyms' @size reaches to the next symbol, in a module even across other sections. */
unsigned long fbt_object_symbol_end(const struct fbt_object *object, unsigned long addr,
				    unsigned long size)
{
	const struct mod_kallsyms *table = object->module ? fbt_object_symbols(object) : NULL;
	unsigned int i;

	for (i = 0; table && i < table->num_symtab; i++) {
		if (table->symtab[i].st_value == addr && table->symtab[i].st_size)
			return addr + min_t(unsigned long, size, table->symtab[i].st_size);
	}
	return addr + size;
}

static struct tables tables_of(const struct module *module)
{
	if (module)
		return (struct tables){
			.labels = module->jump_entries,
			.nr_labels = module->num_jump_entries,
			.calls = module->static_call_sites,
			.nr_calls = module->num_static_call_sites,
			.fixups = module->extable,
			.nr_fixups = module->num_exentries,
		};
	return (struct tables){
		.labels = fbt_kernel.jump_labels,
		.nr_labels = fbt_kernel.jump_labels_end - fbt_kernel.jump_labels,
		.calls = fbt_kernel.static_calls,
		.nr_calls = fbt_kernel.static_calls_end - fbt_kernel.static_calls,
		.fixups = fbt_kernel.fixups,
		.nr_fixups = fbt_kernel.fixups_end - fbt_kernel.fixups,
	};
}

static void add_owner(struct fbt_owners *owners, enum fbt_owner_kind kind, unsigned long addr,
		      unsigned long to)
{
	owners->items[owners->count++] = (struct fbt_owner){ .addr = addr, .to = to, .kind = kind };
}

static int by_address(const void *a, const void *b)
{
	unsigned long x = ((const struct fbt_owner *)a)->addr;
	unsigned long y = ((const struct fbt_owner *)b)->addr;

	return (x > y) - (x < y);
}

static void sort_owners(struct fbt_owners *owners)
{
	sort(owners->items, owners->count, sizeof(*owners->items), by_address, NULL);
	/* A sentinel, so that a walk needs no bound. */
	owners->items[owners->count].addr = ULONG_MAX;
}

static int index_instructions(struct fbt_object *object)
{
	struct fbt_owners *owners = &object->instructions;
	struct tables t;
	size_t i;

	/* The loader trims the exception table under this lock, some time after init. */
	mutex_lock(fbt_kernel.module_mutex);
	t = tables_of(object->module);
	mutex_unlock(fbt_kernel.module_mutex);

	owners->items = kvcalloc(t.nr_labels + t.nr_calls + t.nr_fixups + 1, sizeof(*owners->items),
				 GFP_KERNEL);
	if (!owners->items)
		return -ENOMEM;
	for (i = 0; i < t.nr_labels; i++)
		add_owner(owners, FBT_OWNER_JUMP_LABEL, jump_entry_code(&t.labels[i]),
			  jump_entry_target(&t.labels[i]));
	for (i = 0; i < t.nr_calls; i++)
		add_owner(owners, FBT_OWNER_STATIC_CALL,
			  (unsigned long)offset_to_ptr(&t.calls[i].addr), 0);
	for (i = 0; i < t.nr_fixups; i++)
		add_owner(owners, FBT_OWNER_FIXUP, (unsigned long)offset_to_ptr(&t.fixups[i].insn),
			  (unsigned long)offset_to_ptr(&t.fixups[i].fixup));
	sort_owners(owners);
	return 0;
}

/* This comes before the object's first fence, so none of ours is on the list. */
static int index_blacklist(struct fbt_object *object)
{
	struct fbt_owners *owners = &object->blacklist, *names = &object->blacklisted_names;
	const struct kprobe_blacklist_entry *entry;
	char name[KSYM_SYMBOL_LEN];
	size_t count = 0;

	lockdep_assert_held(fbt_kernel.kprobe_mutex);
	list_for_each_entry(entry, fbt_kernel.kprobe_blacklist, list)
		count += fbt_object_contains(object, entry->start_addr);

	owners->items = kvcalloc(count + 1, sizeof(*owners->items), GFP_KERNEL);
	names->items = kvcalloc(count + 1, sizeof(*names->items), GFP_KERNEL);
	if (!owners->items || !names->items)
		return -ENOMEM;
	list_for_each_entry(entry, fbt_kernel.kprobe_blacklist, list) {
		if (owners->count == count || !fbt_object_contains(object, entry->start_addr))
			continue;
		add_owner(owners, FBT_OWNER_BLACKLIST, entry->start_addr, entry->end_addr);
		sprint_symbol_no_offset(name, entry->start_addr);
		*strchrnul(name, ' ') = '\0';
		add_owner(names, FBT_OWNER_BLACKLIST, hashlen_string(NULL, name), 0);
	}
	sort_owners(owners);
	sort_owners(names);
	return 0;
}

int fbt_object_index(struct fbt_object *object)
{
	int err;

	if (object->indexed)
		return 0;
	err = index_instructions(object) ?: index_blacklist(object);
	if (err)
		fbt_object_drop_index(object);
	object->indexed = !err;
	return err;
}

void fbt_object_drop_index(struct fbt_object *object)
{
	kvfree(object->instructions.items);
	kvfree(object->blacklist.items);
	kvfree(object->blacklisted_names.items);
	object->instructions = object->blacklist = object->blacklisted_names =
		(struct fbt_owners){};
	object->indexed = false;
}

static const struct fbt_owner *first_from(const struct fbt_owners *owners, unsigned long addr)
{
	size_t low = 0, high = owners->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (owners->items[middle].addr < addr)
			low = middle + 1;
		else
			high = middle;
	}
	return &owners->items[low];
}

/* The first owned instruction at or after @addr; the last has the address ULONG_MAX. */
const struct fbt_owner *fbt_owner_from(const struct fbt_object *object, unsigned long addr)
{
	return first_from(&object->instructions, addr);
}

bool fbt_object_blacklists(const struct fbt_object *object, unsigned long addr)
{
	const struct fbt_owner *after = first_from(&object->blacklist, addr + 1);

	return after != object->blacklist.items && addr < after[-1].to;
}

bool fbt_object_blacklists_name(const struct fbt_object *object, const char *name)
{
	u64 hash = hashlen_string(NULL, name);

	return first_from(&object->blacklisted_names, hash)->addr == hash;
}
