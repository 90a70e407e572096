// SPDX-License-Identifier: GPL-2.0
#include "base/lock.h"
#include "recording/clock.h"
#include "recording/greeting.h"

static unsigned long welcomes;
static DECLARE_WAIT_QUEUE_HEAD(guests);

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

	recording->welcomed = fbt_last_load;
	list_for_each_entry(object, &fbt_objects, link) {
		if (object->load > known)
			err = err ?: add_note(recording, object, FBTRACE_NOTE_ARRIVAL, 0);
	}
	return err;
}

void fbt_tell_recorder(struct fbt_recording *recording, const struct fbt_object *object,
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
	recording->welcomed = max(recording->welcomed, min(load, fbt_last_load));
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
 * before its init function runs.
 */
void fbt_wait_for_welcome(u64 load)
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
