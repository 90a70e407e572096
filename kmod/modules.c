// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "base/lock.h"
#include "compat/unexported.h"
#include "handlers.h"
#include "modules.h"
#include "recording/follow.h"
#include "recording/greeting.h"
#include "text/text.h"

static struct fbt_object *object_of(const struct module *module)
{
	struct fbt_object *object;

	list_for_each_entry(object, &fbt_objects, link) {
		if (object->module == module)
			return object;
	}
	return NULL;
}

static struct fbt_object *add_object(struct module *module, bool has_init)
{
	struct fbt_object *object = kzalloc(sizeof(*object), GFP_KERNEL);

	if (object) {
		object->module = module;
		object->load = module ? ++fbt_last_load : 0;
		object->has_init = has_init;
		list_add_tail(&object->link, &fbt_objects);
	}
	return object;
}

static void free_object(struct fbt_object *object)
{
	list_del(&object->link);
	fbt_object_drop_index(object);
	kfree(object);
}

static void arrive(struct module *module, bool has_init)
{
	struct fbt_object *object = add_object(module, has_init);
	struct fbt_recording *recording;

	if (!object) {
		pr_warn("out of memory: %s cannot be probed\n", module->name);
		return;
	}
	list_for_each_entry(recording, &fbt_recordings, link) {
		fbt_tell_recorder(recording, object, FBTRACE_NOTE_ARRIVAL);
		fbt_follow_arrival(recording, object);
	}
	fbt_wait_for_welcome(object->load);
}

static void depart(struct fbt_object *object, bool init_only)
{
	struct fbt_recording *recording;

	list_for_each_entry(recording, &fbt_recordings, link) {
		fbt_follow_departure(recording, object, init_only);
		if (!init_only)
			fbt_tell_recorder(recording, object, FBTRACE_NOTE_DEPARTURE);
	}
	fbt_text_forget(object, init_only);
	object->has_init = false;
	if (!init_only)
		free_object(object);
}

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	struct fbt_object *object;

	/* We are on the list from the start, and only to be refused. */
	if (data == THIS_MODULE)
		return NOTIFY_DONE;

	mutex_lock(&fbt_lock);
	if (state == MODULE_STATE_GOING)
		fbt_handlers_drop(data);
	object = object_of(data);
	if (!object && state != MODULE_STATE_GOING)
		arrive(data, state == MODULE_STATE_COMING);
	else if (object && state != MODULE_STATE_COMING)
		depart(object, state == MODULE_STATE_LIVE);
	mutex_unlock(&fbt_lock);
	return NOTIFY_OK;
}

/* Last, so that jump labels, static calls and the kprobe blacklist are in place. */
static struct notifier_block notifier = { .notifier_call = on_module, .priority = INT_MIN };

/* A module that is not live yet will still send its notice. */
static int __init add_loaded_objects(void)
{
	struct module *module;
	bool ok;

	ok = add_object(NULL, false) && add_object(THIS_MODULE, false);
	mutex_lock(fbt_kernel.module_mutex);
	list_for_each_entry_reverse(module, fbt_kernel.modules, list) {
		if (ok && module->state == MODULE_STATE_LIVE && !object_of(module))
			ok = add_object(module, false);
	}
	mutex_unlock(fbt_kernel.module_mutex);
	return ok ? 0 : -ENOMEM;
}

int __init fbt_modules_init(void)
{
	int err = register_module_notifier(&notifier);

	if (err)
		return err;
	mutex_lock(&fbt_lock);
	err = add_loaded_objects();
	mutex_unlock(&fbt_lock);
	if (err)
		fbt_modules_exit();
	return err;
}

/* No function is claimed any more. */
void fbt_modules_exit(void)
{
	struct fbt_object *object, *next;

	unregister_module_notifier(&notifier);
	list_for_each_entry_safe(object, next, &fbt_objects, link)
		free_object(object);
}
