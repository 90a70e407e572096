// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/lock.h"
#include "commands.h"
#include "compat/unexported.h"
#include "provider/event_types.h"
#include "provider/syscall.h"
#include "recording/batch.h"
#include "recording/clock.h"
#include "recording/commit.h"
#include "recording/describe.h"
#include "recording/flight.h"
#include "recording/greeting.h"
#include "recording/perf.h"
#include "recording/scripts.h"
#include "recording/stores.h"
#include "recording/validate.h"
#include "text/callers.h"

#define START_FLAGS (2 * FBTRACE_START_USER_ROOTS - 1)

static bool is_running(const struct fbt_client *client)
{
	return fbt_rings_of(client) && !client->stopped;
}

static struct fbt_recording *choose_recording(const struct fbt_client *client, u32 flags)
{
	return flags & FBTRACE_STANDING ? client->standing : client->private;
}

static int copy_answers(const struct fbtrace_add *add, const struct fbt_batch *batch)
{
	size_t size = batch->count * sizeof(*batch->requests);

	return copy_to_user(u64_to_user_ptr(add->requests), batch->requests, size) ? -EFAULT : 0;
}

static int add_batch(struct fbt_client *client, struct fbtrace_add *add, struct fbt_batch *batch)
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
	err = fbt_batch_add(choose_recording(client, add->flags), batch,
			    add->flags & FBTRACE_ADD_DRY_RUN ? &buffer : NULL);
	mutex_unlock(&fbt_lock);

	err = copy_answers(add, batch) ?: err ?: fbt_buffer_reply(&buffer, &add->reply);
	fbt_buffer_free(&buffer);
	return err;
}

static int do_add(struct fbt_client *client, void *argument)
{
	struct fbtrace_add *add = argument;
	struct fbt_batch batch = { .count = add->nr_requests,
				   .string_size = add->string_size,
				   .mounts = add->mounts };
	int err;

	if (add->flags & ~(FBTRACE_STANDING | FBTRACE_ADD_DRY_RUN) ||
	    add->string_size > FBTRACE_MAX_STRING || add->mounts.reserved)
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

static int do_del(struct fbt_client *client, void *argument)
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
		fbt_requests_clear(recording);
	else
		err = fbt_requests_delete(recording, ids, del->nr_ids);
	mutex_unlock(&fbt_lock);
	kvfree(ids);
	return err;
}

static int do_welcome(struct fbt_client *client, void *argument)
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

static int add_symbol(void *buffer, const char *name, unsigned long addr, size_t length)
{
	size_t size = strlen(name) + 1;
	struct fbtrace_symbol *item = fbt_buffer_add_item(buffer, struct_size(item, name, size));

	if (!item)
		return -ENOMEM;
	item->length = length;
	item->addr = addr;
	memcpy(item->name, name, size);
	return 0;
}

static int do_symbols(struct fbt_client *client, void *argument)
{
	struct fbtrace_symbols *query = argument;
	const struct fbt_object *object;
	struct fbt_buffer buffer = {};
	int err = 0;

	if (query->provider >= FBTRACE_PROVIDERS || !fbt_providers[query->provider]->list ||
	    query->reserved)
		return -EINVAL;
	mutex_lock(&fbt_lock);
	list_for_each_entry(object, &fbt_objects, link) {
		unsigned long addr = object->load ?: (unsigned long)fbt_kernel.text_end;

		if (query->load && query->load != object->load)
			continue;
		err = err ?: add_symbol(&buffer, fbt_object_name(object), addr, FBTRACE_OBJECT);
		err = err ?: fbt_providers[query->provider]->list(object, add_symbol, &buffer);
	}
	mutex_unlock(&fbt_lock);
	return reply_with(&buffer, &query->reply, err);
}

static int do_probes(struct fbt_client *client, void *argument)
{
	struct fbtrace_query *query = argument;
	struct fbt_buffer buffer = {};
	int err;

	if (query->flags & ~FBTRACE_STANDING || query->position)
		return -EINVAL;
	mutex_lock(&fbt_lock);
	err = fbt_requests_describe(choose_recording(client, query->flags), &buffer);
	mutex_unlock(&fbt_lock);
	return reply_with(&buffer, &query->reply, err);
}

static int do_counts(struct fbt_client *client, void *argument)
{
	struct fbtrace_query *query = argument;
	struct fbt_buffer buffer = {};
	int err;

	if (query->flags || query->position || !fbt_rings_of(client))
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

static int do_rows(struct fbt_client *client, void *argument)
{
	struct fbt_stores *stores = &client->outfit.stores;
	struct fbtrace_query *query = argument;
	struct fbt_buffer buffer = {};
	u32 next = query->position;
	int err = 0;

	if (query->flags & ~FBTRACE_ROWS_TAKE || !fbt_rings_of(client))
		return -EINVAL;
	if (query->flags && !next) {
		mutex_lock(&fbt_lock);
		err = fbt_stores_take_rows(stores, client->stopped ? NULL : &client->started->sink);
		mutex_unlock(&fbt_lock);
	}
	err = err   ?:
		      fbt_tables_read(query->flags ? stores->taken :
						     smp_load_acquire(&stores->tables),
				      &next, &buffer);
	err = reply_with_part(&buffer, query, next, err);
	if (!err && query->flags && !next)
		fbt_stores_drop_taken(stores);
	return err;
}

static int do_open_calls(struct fbt_client *client, void *argument)
{
	struct fbt_clock clock = client->last_clock;
	struct fbtrace_query *query = argument;
	struct fbt_buffer buffer = {};
	u32 next = query->position;
	u64 now = client->end;
	int err;

	if (query->flags || !fbt_rings_of(client))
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

static int do_notes(struct fbt_client *client, void *argument)
{
	struct fbtrace_query *query = argument;
	struct fbt_buffer buffer = {}, *notes;
	int err = 0;

	if (query->flags || query->position || !fbt_rings_of(client))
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
	       !start->nr_pids == (start->scope != FBTRACE_SCOPE_PROCESSES &&
				   start->scope != FBTRACE_SCOPE_FAMILIES);
}

static int do_start(struct fbt_client *client, void *argument)
{
	struct fbtrace_start *start = argument;
	u32 *pids;
	int err;

	if (!is_valid_start(start))
		return -EINVAL;
	if (fbt_rings_of(client))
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

static int do_status(struct fbt_client *client, void *argument)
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

int fbt_client_stop(struct fbt_client *client, void *argument)
{
	if (!is_running(client))
		return -EINVAL;
	mutex_lock(&fbt_lock);
	fbt_recording_stop(client->started, argument);
	WRITE_ONCE(client->stopped, true);
	swap(client->last_notes, client->started->notes);
	fbt_clock_move(&client->last_clock, &client->started->sink.clock);
	client->end = client->started->sink.end;
	client->last_error = fbt_counts_gather(client->started, &client->last_counts);
	mutex_unlock(&fbt_lock);
	return 0;
}

static int do_counters(struct fbt_client *client, void *argument)
{
	struct fbt_counters *counters;

	if (fbt_rings_of(client) || client->outfit.counters)
		return -EALREADY;
	counters = fbt_counters_create(argument);
	if (!IS_ERR(counters))
		client->outfit.counters = counters;
	return PTR_ERR_OR_ZERO(counters);
}

static bool is_in_flight(const struct fbt_client *client)
{
	return is_running(client) && client->started->sink.flight;
}

static int do_hold(struct fbt_client *client, void *argument)
{
	if (!is_in_flight(client))
		return -EINVAL;
	fbt_flight_hold(client->started, argument);
	return 0;
}

static int do_release(struct fbt_client *client, void *argument)
{
	if (!is_in_flight(client))
		return -EINVAL;
	fbt_flight_release(&client->started->sink);
	return 0;
}

static int do_type(struct fbt_client *client, void *argument)
{
	struct fbtrace_event_type *answer = argument;
	const struct fbtrace_event_type *type = fbt_type_find(answer->id);

	if (!type)
		return -ENOENT;
	*answer = *type;
	return 0;
}

static int do_lookup(struct fbt_client *client, void *argument)
{
	return fbt_look_up(argument);
}

static int do_tail_caller(struct fbt_client *client, void *argument)
{
	return fbt_find_tail_caller(argument);
}

static int do_signature(struct fbt_client *client, void *argument)
{
	return fbt_syscall_signature(argument);
}

static int do_version(struct fbt_client *client, void *argument)
{
	*(struct fbtrace_version *)argument = (struct fbtrace_version){ FBTRACE_ABI, FBTRACE_ABI };
	return 0;
}

static const struct fbt_command commands[] = {
	{ FBTRACE_IOC_VERSION, do_version },
	{ FBTRACE_IOC_SYMBOLS, do_symbols },
	{ FBTRACE_IOC_ADD, do_add, .defines = true },
	{ FBTRACE_IOC_DEL, do_del },
	{ FBTRACE_IOC_PROBES, do_probes },
	{ FBTRACE_IOC_WELCOME, do_welcome, .locks_client = true },
	{ FBTRACE_IOC_START, do_start, .locks_client = true, .defines = true },
	{ FBTRACE_IOC_STOP, fbt_client_stop, .locks_client = true },
	{ FBTRACE_IOC_NOTES, do_notes },
	{ FBTRACE_IOC_ROWS, do_rows, .locks_client = true },
	{ FBTRACE_IOC_COUNTERS, do_counters, .locks_client = true },
	{ FBTRACE_IOC_HOLD, do_hold, .locks_client = true },
	{ FBTRACE_IOC_RELEASE, do_release, .locks_client = true },
	{ FBTRACE_IOC_TYPE, do_type },
	{ FBTRACE_IOC_COUNTS, do_counts },
	{ FBTRACE_IOC_STATUS, do_status, .locks_client = true },
	{ FBTRACE_IOC_OPEN_CALLS, do_open_calls, .locks_client = true },
	{ FBTRACE_IOC_LOOKUP, do_lookup },
	{ FBTRACE_IOC_TAIL_CALLER, do_tail_caller },
	{ FBTRACE_IOC_SIGNATURE, do_signature },
};

const struct fbt_command *fbt_command_find(unsigned int code)
{
	const struct fbt_command *command;

	for (command = commands; command < commands + ARRAY_SIZE(commands); command++) {
		if (command->code == code)
			return command;
	}
	return NULL;
}
