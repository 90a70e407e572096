// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "clock.h"
#include "compat/unexported.h"
#include "follow.h"
#include "handlers.h"
#include "lock.h"
#include "modules.h"

LIST_HEAD(fbt_objects);

static u64 last_load;
static unsigned long welcomes;
static DECLARE_WAIT_QUEUE_HEAD(guests);

struct fbt_object *fbt_object_find(const char *name)
{
	struct fbt_object *object;

	list_for_each_entry(object, &fbt_objects, link) {
		if (!strcmp(fbt_object_name(object), name))
			return object;
	}
	return NULL;
}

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
		object->load = module ? ++last_load : 0;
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

static int add_note(struct fbt_recording *recording, const struct fbt_object *object,
		    enum fbtrace_note kind, u64 ticks)
{
	struct fbtrace_module_note *note = fbt_buffer_add_item(&recording->notes, sizeof(*note));

	if (!note)
		return -ENOMEM;
	note->note = kind;
	note->load = object->load;
	note->ticks = ticks;
	strscpy(note->name, fbt_object_name(object), sizeof(note->name));
	return 0;
}

int fbt_modules_describe(struct fbt_recording *recording, u64 known)
{
	const struct fbt_object *object;
	int err = 0;

	recording->welcomed = last_load;
	list_for_each_entry(object, &fbt_objects, link) {
		if (object->load > known)
			err = err ?: add_note(recording, object, FBTRACE_NOTE_ARRIVAL, 0);
	}
	return err;
}

static void tell_recorder(struct fbt_recording *recording, const struct fbt_object *object,
			  enum fbtrace_note kind)
{
	if (!recording->running)
		return;
	if (add_note(recording, object, kind, fbt_clock_sample(&recording->sink.clock).ticks))
		pr_warn("out of memory: a recorder does not hear of %s\n", fbt_object_name(object));
	wake_up_interruptible(&recording->sink.readers);
}

void fbt_modules_welcome(struct fbt_recording *recording, u64 load)
{
	recording->welcomed = max(recording->welcomed, min(load, last_load));
	recording->is_late = false;
	WRITE_ONCE(welcomes, welcomes + 1);
	wake_up_all(&guests);
}

static bool owes_welcome(const struct fbt_recording *recording, u64 load)
{
	return recording->running && recording->greets && recording->welcomed < load;
}

static bool must_wait(u64 load)
{
	const struct fbt_recording *recording;

	list_for_each_entry(recording, &fbt_recordings, link) {
		if (owes_welcome(recording, load) && !recording->is_late)
			return true;
	}
	return false;
}

/*
 * Only a recorder can compile clauses for the module's types, and that must be done
 * before its init function runs. Drops fbt_lock meanwhile.
 */
static void wait_for_welcome(u64 load)
{
	long left = FBTRACE_GREETING_SECONDS * HZ;
	struct fbt_recording *recording;

	while (left > 0 && must_wait(load)) {
		unsigned long seen = welcomes;

		mutex_unlock(&fbt_lock);
		left = wait_event_killable_timeout(guests, READ_ONCE(welcomes) != seen, left);
		mutex_lock(&fbt_lock);
	}
	list_for_each_entry(recording, &fbt_recordings, link) {
		if (owes_welcome(recording, load)) {
			recording->is_late = true;
			this_cpu_inc(recording->sink.cpus->faults[FBTRACE_FAULT_NO_WELCOME]);
		}
	}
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
		tell_recorder(recording, object, FBTRACE_NOTE_ARRIVAL);
		fbt_follow_arrival(recording, object);
	}
	wait_for_welcome(object->load);
}

static void depart(struct fbt_object *object, bool init_only)
{
	struct fbt_recording *recording;

	list_for_each_entry(recording, &fbt_recordings, link) {
		fbt_follow_departure(recording, object, init_only);
		if (!init_only)
			tell_recorder(recording, object, FBTRACE_NOTE_DEPARTURE);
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
