// SPDX-License-Identifier: GPL-2.0 OR MIT
#include <stdlib.h>
#include <string.h>

#include "lib/sled_bytes.h"
#include "lib/sleds.h"

#define MOVE_TO_R10D 0xba41
#define TWO_BYTE_NOP 0x9066
#define CALL 0xe8
#define JUMP 0xe9
#define SHORT_JUMP 0xeb
#define RETURN 0xc3

extern const struct xray_sled __start_xray_instr_map[] __attribute__((weak));
extern const struct xray_sled __stop_xray_instr_map[] __attribute__((weak));

void fbtrace_xray_entry(void);
void fbtrace_xray_exit(void);
void fbtrace_xray_tail(void);
void fbtrace_xray_argument(void);

/* The first sled of each function, and then the end. */
static const struct xray_sled **firsts;
static size_t nr_functions;

static uintptr_t address_in(const struct xray_sled *sled, const int64_t *field)
{
	return *field + (sled->version < XRAY_RELATIVE_VERSION ? 0 : (uintptr_t)field);
}

void fbtrace_sleds_init(void)
{
	const struct xray_sled *sled = __start_xray_instr_map;
	uintptr_t last = 0;

	if (firsts)
		return;
	firsts = calloc(__stop_xray_instr_map - sled + 1, sizeof(const struct xray_sled *));
	for (; firsts && sled < __stop_xray_instr_map; sled++) {
		if (address_in(sled, &sled->function) != last)
			firsts[nr_functions++] = sled;
		last = address_in(sled, &sled->function);
	}
	if (firsts)
		firsts[nr_functions] = sled;
}

size_t fbtrace_sleds_count_functions(void)
{
	return nr_functions;
}

uintptr_t fbtrace_sleds_function(int32_t id)
{
	return id > 0 && (size_t)id <= nr_functions ?
		       address_in(firsts[id - 1], &firsts[id - 1]->function) :
		       0;
}

/* Other threads may be running it, and see either all of the change or none. */
static void set_head(uint8_t *bytes, uint16_t head)
{
	__atomic_store_n((uint16_t *)bytes, head, __ATOMIC_RELEASE);
}

static bool turn_on(uint8_t *bytes, enum xray_kind kind, int32_t id)
{
	static void (*const trampolines[])(void) = {
		[XRAY_SLED_ENTRY] = fbtrace_xray_entry,
		[XRAY_SLED_EXIT] = fbtrace_xray_exit,
		[XRAY_SLED_TAIL] = fbtrace_xray_tail,
		[XRAY_SLED_ARGUMENT] = fbtrace_xray_argument,
	};

	if (kind >= XRAY_SLED_CUSTOM) {
		set_head(bytes, TWO_BYTE_NOP);
		return true;
	}
	if (!fbtrace_text_aim(bytes + XRAY_SLED_SIZE, trampolines[kind]))
		return false;
	memcpy(bytes + sizeof(uint16_t), &id, sizeof(id));
	bytes[sizeof(uint16_t) + sizeof(id)] = kind == XRAY_SLED_EXIT ? JUMP : CALL;
	set_head(bytes, MOVE_TO_R10D);
	return true;
}

static bool patch_sled(const struct xray_sled *sled, int32_t id, bool on)
{
	uint8_t *bytes = sled->kind <= XRAY_SLED_TYPED ?
				 fbtrace_text_follow((uint8_t *)address_in(sled, &sled->address)) :
				 NULL;

	if (!bytes || !fbtrace_text_open(bytes, XRAY_SLED_SIZE))
		return false;
	if (on)
		return turn_on(bytes, sled->kind, id);
	if (sled->kind == XRAY_SLED_EXIT)
		__atomic_store_n(bytes, RETURN, __ATOMIC_RELEASE);
	else
		set_head(bytes, (xray_sled_size(sled->kind) - sizeof(uint16_t)) << 8 | SHORT_JUMP);
	return true;
}

bool fbtrace_sleds_patch(int32_t id, bool on)
{
	size_t last = id ? (size_t)id : nr_functions;
	bool is_done = last <= nr_functions;

	for (size_t each = id ?: 1; is_done && each <= last; each++) {
		for (const struct xray_sled *sled = firsts[each - 1]; sled < firsts[each]; sled++)
			is_done &= patch_sled(sled, (int32_t)each, on);
	}
	return is_done;
}
