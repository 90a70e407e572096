/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* What <xray/xray_interface.h> declares for C++, and what the trampolines call. */
#ifndef LIB_XRAY_H
#define LIB_XRAY_H

#include <stddef.h>

#include "lib/sled_bytes.h"

enum status {
	NOT_INITIALIZED,
	SUCCESS,
	ONGOING,
	FAILED
};

typedef void call_fn(int32_t id, int kind);
typedef void argument_fn(int32_t id, int kind, uint64_t argument);
typedef void custom_fn(void *data, size_t size);
typedef void typed_fn(size_t type, const void *data, size_t size);

void __xray_init(void);
enum status __xray_patch(void);
enum status __xray_unpatch(void);
enum status __xray_patch_function(int32_t id);
enum status __xray_unpatch_function(int32_t id);
uintptr_t __xray_function_address(int32_t id);
size_t __xray_max_function_id(void);
uint16_t __xray_register_event_type(const char *description);

/* @value is the first argument, or at an exit the result. */
void fbtrace_xray_call(int32_t id, enum xray_kind kind, uint64_t value, uintptr_t sp);
void fbtrace_xray_custom(void *data, size_t size);
void fbtrace_xray_typed(size_t type, const void *data, size_t size);

#endif
