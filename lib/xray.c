// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "lib/ring.h"
#include "lib/sleds.h"
#include "lib/xray.h"

#define MAX_EVENT_TYPES 65536

static call_fn *on_call;
static argument_fn *on_argument;
static custom_fn *on_custom;
static typed_fn *on_typed;

#define HANDLER(name, variable)                                           \
	int __xray_set_##name(__typeof__(variable) handler);              \
	int __xray_remove_##name(void);                                   \
	int __xray_set_##name(__typeof__(variable) handler)               \
	{                                                                 \
		__atomic_store_n(&(variable), handler, __ATOMIC_RELEASE); \
		return 1;                                                 \
	}                                                                 \
	int __xray_remove_##name(void)                                    \
	{                                                                 \
		return __xray_set_##name(NULL);                           \
	}

HANDLER(handler, on_call)
HANDLER(handler_arg1, on_argument)
HANDLER(customevent_handler, on_custom)
HANDLER(typedevent_handler, on_typed)

void fbtrace_xray_call(int32_t id, enum xray_kind kind, uint64_t value, uintptr_t sp)
{
	argument_fn *with_argument = __atomic_load_n(&on_argument, __ATOMIC_ACQUIRE);
	call_fn *plain = __atomic_load_n(&on_call, __ATOMIC_ACQUIRE);

	if (fbtrace_is_on)
		fbtrace_record(fbtrace_sleds_function(id), sp, value,
			       kind == XRAY_SLED_EXIT ? SELF_RETURN :
			       kind == XRAY_SLED_TAIL ? SELF_TAIL :
							SELF_ENTRY);
	if (kind == XRAY_SLED_ARGUMENT && with_argument)
		with_argument(id, kind, value);
	else if (plain)
		plain(id, kind);
}

void fbtrace_xray_custom(void *data, size_t size)
{
	custom_fn *handler = __atomic_load_n(&on_custom, __ATOMIC_ACQUIRE);

	if (handler)
		handler(data, size);
}

void fbtrace_xray_typed(size_t type, const void *data, size_t size)
{
	typed_fn *handler = __atomic_load_n(&on_typed, __ATOMIC_ACQUIRE);

	if (handler)
		handler(type, data, size);
}

/* A type is known by the address of its description. */
uint16_t __xray_register_event_type(const char *description)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static const char *known[MAX_EVENT_TYPES];
	static size_t count;
	size_t id = 0;

	pthread_mutex_lock(&lock);
	while (id < count && known[id] != description)
		id++;
	if (id == count && count < MAX_EVENT_TYPES)
		known[count++] = description;
	pthread_mutex_unlock(&lock);
	return id;
}

static enum status patch(int32_t id, bool on)
{
	bool is_done;

	if (!fbtrace_sleds_count_functions())
		return NOT_INITIALIZED;
	if (!fbtrace_text_try_lock())
		return ONGOING;
	is_done = fbtrace_sleds_patch(id, on);
	fbtrace_text_unlock();
	return is_done ? SUCCESS : FAILED;
}

enum status __xray_patch(void)
{
	return patch(0, true);
}

enum status __xray_unpatch(void)
{
	return patch(0, false);
}

enum status __xray_patch_function(int32_t id)
{
	return patch(id ?: -1, true);
}

enum status __xray_unpatch_function(int32_t id)
{
	return patch(id ?: -1, false);
}

uintptr_t __xray_function_address(int32_t id)
{
	return fbtrace_sleds_function(id);
}

size_t __xray_max_function_id(void)
{
	return fbtrace_sleds_count_functions();
}

/* Before the program's own constructors. */
__attribute__((constructor(101))) void __xray_init(void)
{
	static bool has_run;
	const char *options = getenv("XRAY_OPTIONS") ?: "";

	if (__atomic_exchange_n(&has_run, true, __ATOMIC_ACQ_REL))
		return;
	fbtrace_sleds_init();
	if (strstr(options, "patch_premain=true") || strstr(options, "patch_premain=1"))
		__xray_patch();
}
