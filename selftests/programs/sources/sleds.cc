// SPDX-License-Identifier: GPL-2.0
/* Prints all that XRay's interface shows, so that two runtimes can be compared. */
#include <cstdio>
#include <xray/xray_interface.h>

#define TRACED [[clang::xray_always_instrument]] __attribute__((noinline))

extern "C" {

TRACED double scale(double number, long factor)
{
	return number * (double)factor;
}

[[clang::xray_log_args(1)]] TRACED long logged(long number)
{
	asm volatile("" : "+r"(number));
	return number + 1;
}

TRACED long jumps(long number)
{
	return logged(number * 2);
}

TRACED void tells(uint16_t type, const char *text, size_t size)
{
	__xray_customevent("hello, world", 5);
	__xray_typedevent(type, text, size);
}
}

static void on_call(int32_t id, XRayEntryType kind)
{
	printf("call %d %d %g\n", id, kind, 0.5 * id);
}

static void on_argument(int32_t id, XRayEntryType kind, uint64_t argument)
{
	printf("argument %d %d %lu\n", id, kind, argument);
}

static void on_custom(void *data, size_t size)
{
	printf("custom %.*s\n", (int)size, (char *)data);
}

/* Later headers have a wider type. */
template <typename Type> static void on_typed(Type type, const void *data, size_t size)
{
	printf("typed %u %s %zu\n", (unsigned int)type, (const char *)data, size);
}

static void work(const char *title, int status)
{
	static const char first[] = "first", second[] = "second";
	static volatile long three = 3;

	printf("%s: %d\n", title, status);
	printf("%g\n", scale(0.5 * (double)three, three));
	printf("%ld\n", jumps(three));
	__xray_register_event_type(first);
	tells(__xray_register_event_type(second), "a\0b", three);
}

static int32_t id_of(uintptr_t function)
{
	for (size_t id = 1; id <= __xray_max_function_id(); id++) {
		if (__xray_function_address((int32_t)id) == function)
			return (int32_t)id;
	}
	return 0;
}

int main()
{
	printf("%zu functions; %d %d %d %d\n", __xray_max_function_id(), id_of((uintptr_t)scale),
	       id_of((uintptr_t)logged), id_of((uintptr_t)jumps), id_of((uintptr_t)tells));
	work("handler, with no patches", __xray_set_handler(on_call));
	work("all", __xray_patch());
	work("first argument", __xray_set_handler_arg1(on_argument));
	work("events",
	     __xray_set_customevent_handler(on_custom) + __xray_set_typedevent_handler(on_typed));
	work("all but one", __xray_unpatch_function(id_of((uintptr_t)jumps)));
	work("none", __xray_unpatch());
	work("one", __xray_patch_function(id_of((uintptr_t)scale)));
	work("no such id", __xray_patch_function(1000) + __xray_unpatch_function(0));
	work("again", __xray_patch());
	work("plain handler", __xray_remove_handler_arg1() + __xray_remove_typedevent_handler());
	work("no handler", __xray_remove_handler() + __xray_remove_customevent_handler());
}
