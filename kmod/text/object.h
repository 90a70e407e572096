/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel proper or a module, and who else has a claim on its text. */
#ifndef FBT_TEXT_OBJECT_H
#define FBT_TEXT_OBJECT_H

#include <linux/list.h>
#include <linux/module.h>

#define FBT_KERNEL_NAME "vmlinux"

enum fbt_owner_kind {
	FBT_OWNER_JUMP_LABEL, /* @to is its target */
	FBT_OWNER_STATIC_CALL,
	FBT_OWNER_FIXUP, /* an instruction that may fault; @to is its fixup */
	FBT_OWNER_BLACKLIST, /* kprobes avoid the text from here up to @to */
};

struct fbt_owner {
	unsigned long addr;
	unsigned long to;
	enum fbt_owner_kind kind;
};

struct fbt_owners {
	struct fbt_owner *items; /* by address */
	size_t count;
};

struct fbt_object {
	struct list_head link;
	struct module *module; /* NULL for the kernel proper */
	u64 load; /* its number among the loads of modules; 0 for the kernel proper */
	bool has_init; /* its init text is still there */

	bool indexed;
	struct fbt_owners instructions;
	struct fbt_owners blacklist;
	struct fbt_owners blacklisted_names; /* by hash: to look one up can take milliseconds */
};

static inline const char *fbt_object_name(const struct fbt_object *object)
{
	return object->module ? object->module->name : FBT_KERNEL_NAME;
}

/* Is it the kernel's own, from the start, and neither a module's nor allocated? */
static inline bool fbt_is_in_kernel_image(const void *pointer)
{
	return (unsigned long)pointer - __START_KERNEL_map < MODULES_VADDR - __START_KERNEL_map;
}

/* Those whose text is in memory. The list and these need fbt_lock. */
extern struct list_head fbt_objects;
extern u64 fbt_last_load;

struct fbt_object *fbt_object_find(const char *name);
bool fbt_object_contains(const struct fbt_object *object, unsigned long addr);
const struct mod_kallsyms *fbt_object_symbols(const struct fbt_object *object);
unsigned long fbt_object_symbol_end(const struct fbt_object *object, unsigned long addr,
				    unsigned long size);
int fbt_object_index(struct fbt_object *object);
void fbt_object_drop_index(struct fbt_object *object);

/* These need the index. */
const struct fbt_owner *fbt_owner_from(const struct fbt_object *object, unsigned long addr);
bool fbt_object_blacklists(const struct fbt_object *object, unsigned long addr);
bool fbt_object_blacklists_name(const struct fbt_object *object, const char *name);

#endif
