// SPDX-License-Identifier: GPL-2.0
/* /dev/fbtrace: an open file's state, and passing its commands on under the lock. */
#include <linux/miscdevice.h>
#include <linux/poll.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "clock.h"
#include "counters.h"
#include "counts.h"
#include "device.h"
#include "flight.h"
#include "lock.h"
#include "modules.h"
#include "places.h"
#include "probe.h"
#include "scripts.h"
#include "stores.h"
#include "symbols.h"
#include "types.h"
#include "validate.h"

#define START_FLAGS (2 * FBTRACE_START_GREET - 1)

struct client {
	struct fbt_recording *private;

	/* Set once, by the start and the rings last, so mmap and poll read them with no lock. */
	struct fbt_recording *started;
	struct fbt_outfit outfit;

	/* Orders the start, the stop and what depends on them, with no wait for anyone's arming. */
	struct mutex lock;
	bool stopped;

	/* As they were at the stop, since the standing recording may then get a new reader. */
	struct fbt_buffer last_notes;
	struct fbt_buffer last_counts;
	int last_error; /* of gathering the counts, which are then not whole */
	struct fbt_clock last_clock;
	u64 end;
};

static struct fbt_recording *standing;

static struct fbt_ring *rings_of(const struct client *client)
{
	return smp_load_acquire(&client->outfit.rings);
}

static bool is_running(const struct client *client)
{
	return rings_of(client) && !client->stopped;
}

static struct fbt_recording *choose_recording(const struct client *client, u32 flags)
{
	return flags & FBTRACE_STANDING ? standing : client->private;
}

static int copy_answers(const struct fbtrace_add *add, const struct fbt_batch *batch)
{
	size_t size = batch->count * sizeof(*batch->requests);

	return copy_to_user(u64_to_user_ptr(add->requests), batch->requests, size) ? -EFAULT : 0;
}

static int add_batch(struct client *client, struct fbtrace_add *add, struct fbt_batch *batch)
{
	struct fbt_buffer buffer = {};
	int err;

	batch->script = fbt_script_load(&add->script);
	if (IS_ERR(batch->script))
		return PTR_ERR(batch->script);
	err = fbt_validate_requests(add, batch);
	/* Find out now, while nothing has changed, if the answers cannot be written. */
	err = err ?: copy_answers(add, batch);
	err = err ?: mutex_lock_interruptible(&fbt_lock);
	if (err) {
		fbt_scripts_drop(batch->script);
		return err;
	}
	err = fbt_probes_add(choose_recording(client, add->flags), batch,
			     add->flags & FBTRACE_ADD_DRY_RUN ? &buffer : NULL);
	mutex_unlock(&fbt_lock);

	err = copy_answers(add, batch) ?: err ?: fbt_buffer_reply(&buffer, &add->reply);
	fbt_buffer_free(&buffer);
	return err;
}

static int do_add(struct client *client, void *argument)
{
	struct fbtrace_add *add = argument;
	struct fbt_batch batch = { .count = add->nr_requests, .string_size = add->string_size };
	int err;

	if (add->flags & ~(FBTRACE_STANDING | FBTRACE_ADD_DRY_RUN) ||
	    add->string_size > FBTRACE_MAX_STRING)
		return -EINVAL;
	if (add->nr_requests > FBTRACE_MAX_PROBES || add->names_size > FBTRACE_MAX_NAMES)
		return -E2BIG;

	batch.requests =
		vmemdup_user(u64_to_user_ptr(add->requests), batch.count * sizeof(*batch.requests));
	if (IS_ERR(batch.requests))
		return PTR_ERR(batch.requests);
	batch.names = vmemdup_user(u64_to_user_ptr(add->names), add->names_size);
	err = PTR_ERR_OR_ZERO(batch.names);
	if (!err) {
		err = add_batch(client, add, &batch);
		kvfree(batch.names);
	}
	kvfree(batch.requests);
	return err;
}

static int do_del(struct client *client, void *argument)
{
	const struct fbtrace_del *del = argument;
	struct fbt_recording *recording = choose_recording(client, del->flags);
	int err = 0;
	u32 *ids;

	if (del->flags & ~(FBTRACE_STANDING | FBTRACE_DEL_ALL))
		return -EINVAL;
	if (del->nr_ids > FBTRACE_MAX_PROBES * FBTRACE_POINTS)
		return -E2BIG;
	ids = vmemdup_user(u64_to_user_ptr(del->ids), del->nr_ids * sizeof(*ids));
	if (IS_ERR(ids))
		return PTR_ERR(ids);

	mutex_lock(&fbt_lock);
	if (del->flags & FBTRACE_DEL_ALL)
		fbt_probes_clear(recording);
	else
		err = fbt_probes_delete(recording, ids, del->nr_ids);
	mutex_unlock(&fbt_lock);
	kvfree(ids);
	return err;
}

static int do_welcome(struct client *client, void *argument)
{
	if (!is_running(client))
		return -EINVAL;
	mutex_lock(&fbt_lock);
	fbt_modules_welcome(client->started, *(u64 *)argument);
	mutex_unlock(&fbt_lock);
	return 0;
}

static int reply_with(struct fbt_buffer *buffer, struct fbtrace_reply *reply, int err)
{
	err = err ?: fbt_buffer_reply(buffer, reply);
	fbt_buffer_free(buffer);
	return err;
}

static int do_symbols(struct client *client, void *argument)
{
	struct fbtrace_symbols *query = argument;
	const struct fbt_object *object;
	struct fbt_buffer buffer = {};
	int err = 0;

	mutex_lock(&fbt_lock);
	list_for_each_entry(object, &fbt_objects, link) {
		if (!query->load || query->load == object->load)
			err = err ?: fbt_symbols_describe(object, &buffer);
	}
	mutex_unlock(&fbt_lock);
	return reply_with(&buffer, &query->reply, err);
}

static int do_probes(struct client *client, void *argument)
{
	struct fbtrace_query *query = argument;
	struct fbt_buffer buffer = {};
	int err;

	if (query->flags & ~FBTRACE_STANDING || query->position)
		return -EINVAL;
	mutex_lock(&fbt_lock);
	err = fbt_probes_describe(choose_recording(client, query->flags), &buffer);
	mutex_unlock(&fbt_lock);
	return reply_with(&buffer, &query->reply, err);
}

static int do_counts(struct client *client, void *argument)
{
	struct fbtrace_query *query = argument;
	struct fbt_buffer buffer = {};
	int err;

	if (query->flags || query->position || !rings_of(client))
		return -EINVAL;
	mutex_lock(&fbt_lock);
	if (client->stopped)
		err = client->last_error ?: fbt_buffer_copy(&buffer, &client->last_counts);
	else
		err = fbt_counts_gather(client->started, &buffer);
	mutex_unlock(&fbt_lock);
	return reply_with(&buffer, &query->reply, err);
}

static int reply_with_part(struct fbt_buffer *buffer, struct fbtrace_query *query, u32 next,
			   int err)
{
	err = reply_with(buffer, &query->reply, err);
	if (!err)
		query->position = next;
	return err;
}

static int do_rows(struct client *client, void *argument)
{
	struct fbtrace_query *query = argument;
	struct fbt_buffer buffer = {};
	u32 next = query->position;
	int err;

	if (query->flags || !rings_of(client))
		return -EINVAL;
	err = fbt_stores_read_rows(&client->outfit.stores, &next, &buffer);
	return reply_with_part(&buffer, query, next, err);
}

static int do_open_calls(struct client *client, void *argument)
{
	struct fbt_clock clock = client->last_clock;
	struct fbtrace_query *query = argument;
	struct fbt_buffer buffer = {};
	u32 next = query->position;
	u64 now = client->end;
	int err;

	if (query->flags || !rings_of(client))
		return -EINVAL;
	if (!client->stopped) {
		preempt_disable();
		clock = client->started->sink.clock;
		now = READ_ONCE(client->started->sink.end) ?: fbt_clock_read(&clock);
		preempt_enable();
	}
	err = fbt_stores_read_open_calls(&client->outfit.stores, &clock, now, &next, &buffer);
	return reply_with_part(&buffer, query, next, err);
}

static int do_notes(struct client *client, void *argument)
{
	struct fbtrace_query *query = argument;
	struct fbt_buffer buffer = {}, *notes;
	int err = 0;

	if (query->flags || query->position || !rings_of(client))
		return -EINVAL;
	/* A recorder asks on every round, and must not stall behind somebody's arming. */
	query->reply.size = 0;
	if (!READ_ONCE(client->stopped) && !READ_ONCE(client->started->notes.size))
		return 0;

	mutex_lock(&fbt_lock);
	notes = client->stopped ? &client->last_notes : &client->started->notes;
	query->reply.size = notes->size;
	if (notes->size > query->reply.capacity)
		err = -EMSGSIZE;
	else
		swap(buffer, *notes);
	mutex_unlock(&fbt_lock);
	return reply_with(&buffer, &query->reply, err);
}

static bool is_valid_start(const struct fbtrace_start *start)
{
	return !(start->flags & ~START_FLAGS) && start->scope < FBTRACE_SCOPES &&
	       is_power_of_2(start->ring_size) && start->ring_size >= FBTRACE_RING_MIN &&
	       start->ring_size <= FBTRACE_RING_MAX && start->depth <= FBTRACE_MAX_DEPTH &&
	       start->nr_pids <= FBTRACE_MAX_PIDS &&
	       !start->nr_pids == (start->scope != FBTRACE_SCOPE_PROCESSES);
}

static int do_start(struct client *client, void *argument)
{
	struct fbtrace_start *start = argument;
	u32 *pids;
	int err;

	if (!is_valid_start(start))
		return -EINVAL;
	if (rings_of(client))
		return -EALREADY;
	pids = vmemdup_user(u64_to_user_ptr(start->pids), start->nr_pids * sizeof(*pids));
	if (IS_ERR(pids))
		return PTR_ERR(pids);

	err = mutex_lock_interruptible(&fbt_lock);
	if (!err) {
		client->started = choose_recording(client, start->flags);
		err = fbt_recording_start(client->started, start, pids, &client->outfit);
		mutex_unlock(&fbt_lock);
	}
	kvfree(pids);
	return err;
}

static int do_status(struct client *client, void *argument)
{
	struct fbt_recording *recording = client->started;

	if (!is_running(client))
		return -EINVAL;
	if (fbt_clock_has_failed(&recording->sink.clock)) {
		mutex_lock(&fbt_lock);
		fbt_clock_review(recording);
		mutex_unlock(&fbt_lock);
	}
	smp_store_mb(recording->sink.has_news, false);
	fbt_recording_sum_up(recording, argument);
	return 0;
}

static int do_stop(struct client *client, void *argument)
{
	if (!is_running(client))
		return -EINVAL;
	mutex_lock(&fbt_lock);
	fbt_recording_stop(client->started, argument);
	WRITE_ONCE(client->stopped, true);
	swap(client->last_notes, client->started->notes);
	client->last_clock = client->started->sink.clock;
	client->end = client->started->sink.end;
	client->last_error = fbt_counts_gather(client->started, &client->last_counts);
	mutex_unlock(&fbt_lock);
	return 0;
}

static int do_counters(struct client *client, void *argument)
{
	struct fbt_counters *counters;

	if (rings_of(client) || client->outfit.counters)
		return -EALREADY;
	counters = fbt_counters_create(argument);
	if (!IS_ERR(counters))
		client->outfit.counters = counters;
	return PTR_ERR_OR_ZERO(counters);
}

static bool is_in_flight(const struct client *client)
{
	return is_running(client) && client->started->sink.flight;
}

static int do_hold(struct client *client, void *argument)
{
	if (!is_in_flight(client))
		return -EINVAL;
	fbt_flight_hold(client->started, argument);
	return 0;
}

static int do_release(struct client *client, void *argument)
{
	if (!is_in_flight(client))
		return -EINVAL;
	fbt_flight_release(&client->started->sink);
	return 0;
}

static int do_type(struct client *client, void *argument)
{
	struct fbtrace_event_type *answer = argument;
	const struct fbtrace_event_type *type = fbt_type_find(answer->id);

	if (!type)
		return -ENOENT;
	*answer = *type;
	return 0;
}

static int do_lookup(struct client *client, void *argument)
{
	return fbt_place_look_up(argument);
}

static int do_tail_caller(struct client *client, void *argument)
{
	return fbt_place_find_tail_caller(argument);
}

static int do_version(struct client *client, void *argument)
{
	*(struct fbtrace_version *)argument = (struct fbtrace_version){ FBTRACE_ABI, FBTRACE_ABI };
	return 0;
}

static const struct command {
	unsigned int code;
	int (*run)(struct client *client, void *argument);
	bool locks_client;
	bool defines; /* lockdown forbids new probes and recordings, as it does new kprobes */
} commands[] = {
	{ FBTRACE_IOC_VERSION, do_version },
	{ FBTRACE_IOC_SYMBOLS, do_symbols },
	{ FBTRACE_IOC_ADD, do_add, .defines = true },
	{ FBTRACE_IOC_DEL, do_del },
	{ FBTRACE_IOC_PROBES, do_probes },
	{ FBTRACE_IOC_WELCOME, do_welcome, .locks_client = true },
	{ FBTRACE_IOC_START, do_start, .locks_client = true, .defines = true },
	{ FBTRACE_IOC_STOP, do_stop, .locks_client = true },
	{ FBTRACE_IOC_NOTES, do_notes },
	{ FBTRACE_IOC_ROWS, do_rows },
	{ FBTRACE_IOC_COUNTERS, do_counters, .locks_client = true },
	{ FBTRACE_IOC_HOLD, do_hold, .locks_client = true },
	{ FBTRACE_IOC_RELEASE, do_release, .locks_client = true },
	{ FBTRACE_IOC_TYPE, do_type },
	{ FBTRACE_IOC_COUNTS, do_counts },
	{ FBTRACE_IOC_STATUS, do_status, .locks_client = true },
	{ FBTRACE_IOC_OPEN_CALLS, do_open_calls, .locks_client = true },
	{ FBTRACE_IOC_LOOKUP, do_lookup },
	{ FBTRACE_IOC_TAIL_CALLER, do_tail_caller },
};

static int run_command(const struct command *command, struct client *client, void *argument)
{
	int err;

	if (!command->locks_client)
		return command->run(client, argument);
	if (mutex_lock_interruptible(&client->lock))
		return -EINTR;
	err = command->run(client, argument);
	mutex_unlock(&client->lock);
	return err;
}

/* Not only at the open, since the file may be passed on or the kernel locked down. */
static int check_permission(bool defines)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EACCES;
	return defines ? security_locked_down(LOCKDOWN_KPROBES) : 0;
}

static void *copy_in(const void __user *user, unsigned int code)
{
	if (code & IOC_IN)
		return memdup_user(user, _IOC_SIZE(code));
	return kzalloc(_IOC_SIZE(code), GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
}

static int copy_out(void __user *user, const void *argument, unsigned int code)
{
	return code & IOC_OUT && copy_to_user(user, argument, _IOC_SIZE(code)) ? -EFAULT : 0;
}

static long device_ioctl(struct file *file, unsigned int code, unsigned long address)
{
	const struct command *command = commands;
	void __user *user = (void __user *)address;
	void *argument;
	int err;

	while (command->code != code) {
		if (++command == commands + ARRAY_SIZE(commands))
			return -ENOTTY;
	}
	err = check_permission(command->defines);
	if (err)
		return err;

	argument = copy_in(user, code);
	if (IS_ERR(argument))
		return PTR_ERR(argument);
	/* Copying out first finds read-only memory while nothing has changed yet. */
	err = copy_out(user, argument, code) ?: run_command(command, file->private_data, argument);
	err = copy_out(user, argument, code) ?: err;
	kfree(argument);
	return err;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct client *client = file->private_data;
	const struct fbt_ring *rings = rings_of(client);

	if (!rings)
		return -EINVAL;
	return check_permission(false) ?: fbt_rings_mmap(rings, vma);
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	struct client *client = file->private_data;
	const struct fbt_ring *rings = rings_of(client);
	struct fbt_sink *sink;
	__poll_t events = 0;

	if (!rings)
		return EPOLLERR;
	sink = &client->started->sink;
	poll_wait(file, &sink->readers, wait);
	if (READ_ONCE(sink->exit_status) >= 0)
		events |= EPOLLHUP;
	if (test_bit(FBT_HELD_BY_PROGRAM, &sink->holds))
		events |= EPOLLPRI;
	if (READ_ONCE(sink->has_news) || READ_ONCE(client->started->notes.size) ||
	    fbt_rings_worth_reading(rings, READ_ONCE(sink->flight)))
		events |= EPOLLIN | EPOLLRDNORM;
	return events;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct client *client;
	int err = check_permission(true);

	if (err)
		return err;
	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;

	mutex_lock(&fbt_lock);
	client->private = fbt_recording_create(false);
	mutex_unlock(&fbt_lock);
	if (!client->private) {
		kfree(client);
		return -ENOMEM;
	}
	mutex_init(&client->lock);
	file->private_data = client;
	return nonseekable_open(inode, file);
}

/* Mappings hold the file, so none is left. */
static int device_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;
	struct fbtrace_status unread;

	do_stop(client, &unread);
	mutex_lock(&fbt_lock);
	fbt_recording_destroy(client->private);
	mutex_unlock(&fbt_lock);

	fbt_rings_free(client->outfit.rings);
	fbt_stores_free(&client->outfit.stores);
	fbt_counters_free(client->outfit.counters);
	fbt_buffer_free(&client->last_notes);
	fbt_buffer_free(&client->last_counts);
	kfree(client);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = FBTRACE_DEVICE,
	.fops = &operations,
	.mode = 0600,
};

static void destroy_standing(void)
{
	mutex_lock(&fbt_lock);
	fbt_recording_destroy(standing);
	mutex_unlock(&fbt_lock);
}

int __init fbt_device_init(void)
{
	int err;

	mutex_lock(&fbt_lock);
	standing = fbt_recording_create(true);
	mutex_unlock(&fbt_lock);
	if (!standing)
		return -ENOMEM;

	err = misc_register(&device);
	if (err)
		destroy_standing();
	return err;
}

void fbt_device_exit(void)
{
	misc_deregister(&device);
	destroy_standing();
}
