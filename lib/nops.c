// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <string.h>

#include "lib/nops.h"
#include "lib/sled_bytes.h"

#define CALL 0xe8
/* As long as a call, whatever follows it, and it changes only the flags. */
#define TEST 0xa9

extern uint8_t *const __start___mcount_loc[] __attribute__((weak));
extern uint8_t *const __stop___mcount_loc[] __attribute__((weak));
extern uint8_t *const __start___return_loc[] __attribute__((weak));
extern uint8_t *const __stop___return_loc[] __attribute__((weak));

void __fentry__(void);
void __return__(void);

/* A thread that is running it sees one whole instruction at every step. */
static bool patch_nop(uint8_t *bytes, void (*hook)(void), bool on)
{
	bool is_fresh = bytes && !memcmp(bytes, GCC_NOP, GCC_NOP_SIZE);

	if (!bytes)
		return false;

	/* Without -mnop-mcount the list has calls, which the tool may have changed. */
	if (is_fresh ? !on :
		       !fbtrace_text_is_aimed(bytes + GCC_NOP_SIZE, hook) ||
			       *bytes != (on ? TEST : CALL))
		return true;
	if (!fbtrace_text_open(bytes, GCC_NOP_SIZE))
		return false;
	if (is_fresh) {
		__atomic_store_n(bytes, TEST, __ATOMIC_SEQ_CST);
		if (!fbtrace_text_aim(bytes + GCC_NOP_SIZE, hook))
			return false;
	}
	__atomic_store_n(bytes, on ? CALL : TEST, __ATOMIC_SEQ_CST);
	return true;
}

static bool patch_list(uint8_t *const *at, uint8_t *const *end, void (*hook)(void), bool on)
{
	bool is_done = true;

	for (; at < end; at++)
		is_done &= !*at || patch_nop(fbtrace_text_follow(*at), hook, on);
	return is_done;
}

bool fbtrace_nops_patch(bool on)
{
	return patch_list(__start___mcount_loc, __stop___mcount_loc, __fentry__, on) &&
	       patch_list(__start___return_loc, __stop___return_loc, __return__, on);
}

uintptr_t fbtrace_nops_original(uintptr_t end)
{
	for (uint8_t *const *at = __start___mcount_loc; at < __stop___mcount_loc; at++) {
		if (*at && (uintptr_t)fbtrace_text_follow(*at) + GCC_NOP_SIZE == end)
			return (uintptr_t)*at;
	}
	return 0;
}
