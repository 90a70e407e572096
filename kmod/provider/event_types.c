// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/stringhash.h>
#include <linux/xarray.h>

#include <fbtrace/kernel.h>

#include "provider/event_types.h"

/* So that no ordinary user can take them all. */
#define IDS_KEPT_FOR_ROOT 4096

struct entry {
	struct hlist_node by_name;
	struct fbtrace_event_type type; /* zeroes after each name, so that it can be compared */
};

static DEFINE_MUTEX(types_lock);
static DEFINE_HASHTABLE(by_name, 10);
static DEFINE_XARRAY_FLAGS(by_id, XA_FLAGS_ALLOC);

static bool copy_name(char *to, const char *from, size_t size)
{
	size_t i;

	for (i = 0; i < size && from[i]; i++) {
		if (!isascii(from[i]) || !(isalnum(from[i]) || strchr("_.-", from[i])))
			return false;
		to[i] = from[i];
	}
	return i && i < size;
}

static bool copy_type(struct fbtrace_event_type *to, const struct fbtrace_event_type *from)
{
	int i, earlier;

	for (i = 0; i < FBTRACE_MAX_FIELDS && from->fields[i].name[0]; i++) {
		struct fbtrace_event_field *field = &to->fields[i];

		field->type = from->fields[i].type;
		if (!copy_name(field->name, from->fields[i].name, sizeof(field->name)) ||
		    field->type < FBTRACE_SIGNED || field->type > FBTRACE_BYTES)
			return false;
		for (earlier = 0; earlier < i; earlier++) {
			if (!strcmp(to->fields[earlier].name, field->name))
				return false;
		}
	}
	return !from->reserved && copy_name(to->name, from->name, sizeof(to->name));
}

/* Returns the entry that has the name, which is @new if none had. */
static struct entry *insert(struct entry *new, bool for_user)
{
	u32 hash = full_name_hash(NULL, new->type.name, strlen(new->type.name));
	struct xa_limit ids = for_user ? XA_LIMIT(FBTRACE_FIRST_USER_TYPE, FBTRACE_LAST_TYPE) :
					 XA_LIMIT(1, FBTRACE_FIRST_USER_TYPE - 1);
	struct entry *entry;
	int err;

	hash_for_each_possible(by_name, entry, by_name, hash) {
		if ((entry->type.id >= FBTRACE_FIRST_USER_TYPE) == for_user &&
		    !strcmp(entry->type.name, new->type.name))
			return entry;
	}
	if (for_user && !ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN))
		ids.max -= IDS_KEPT_FOR_ROOT;
	err = xa_alloc(&by_id, &new->type.id, new, ids, GFP_KERNEL);
	if (err)
		return ERR_PTR(err == -EBUSY ? -ENOSPC : err);
	hash_add(by_name, &new->by_name, hash);
	return new;
}

int fbt_type_register(struct fbtrace_event_type *type, bool for_user)
{
	struct entry *new = kzalloc(sizeof(*new), GFP_KERNEL_ACCOUNT), *entry;
	int err;

	if (!new)
		return -ENOMEM;
	mutex_lock(&types_lock);
	entry = copy_type(&new->type, type) ? insert(new, for_user) : ERR_PTR(-EINVAL);
	mutex_unlock(&types_lock);

	err = PTR_ERR_OR_ZERO(entry);
	if (!err && memcmp(entry->type.fields, new->type.fields, sizeof(type->fields)) != 0)
		err = -EEXIST;
	if (!err)
		WRITE_ONCE(type->id, entry->type.id);
	else if (err == -EEXIST && for_user)
		*type = entry->type;
	if (entry != new)
		kfree(new);
	return err;
}

int fbtrace_register_type(struct fbtrace_event_type *type)
{
	return fbt_type_register(type, false) ?: type->id;
}
EXPORT_SYMBOL_GPL(fbtrace_register_type);

const struct fbtrace_event_type *fbt_type_find(unsigned int id)
{
	const struct entry *entry = xa_load(&by_id, id);

	return entry ? &entry->type : NULL;
}

void fbt_types_exit(void)
{
	struct entry *entry;
	unsigned long id;

	xa_for_each(&by_id, id, entry)
		kfree(entry);
	xa_destroy(&by_id);
}
