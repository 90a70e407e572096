// SPDX-License-Identifier: GPL-2.0
#include "binary/insn.h"
#include "binary/sleds.h"

#define SHORT_JUMP 0xeb
#define RETURN 0xc3
#define RDI 7
#define RSI 6
#define RDX 2

/* An event's sled moves its operands to where a call takes them, and calls. */
static bool read_event(const struct binary *binary, struct sled *sled)
{
	static const u8 registers[] = { RDI, RSI, RDX };
	u64 end = sled->addr + xray_sled_size(sled->kind);
	struct insn insn;

	memcpy(sled->operands, registers, sizeof(registers));
	for (u64 at = sled->addr + SHORT_JUMP_SIZE; insn_decode(binary, at, end, &insn);
	     at += insn.length) {
		if (insn.kind == INSN_CALL) {
			sled->call_at = insn_end(&insn) - sizeof(s32) - sled->addr;
			sled->target = insn.target + (end - insn_end(&insn));
			return true;
		}
		for (size_t i = 0; i < sizeof(registers); i++) {
			struct assignment assignment = insn_assignment(binary, &insn, registers[i]);

			if (assignment.kind == ASSIGNS_REGISTER)
				sled->operands[i] = assignment.value;
		}
	}
	return false;
}

static bool is_sound(const struct binary *binary, struct sled *sled)
{
	size_t size;
	const u8 *bytes = binary_has_code_at(binary, sled->addr) ?
				  binary_bytes(binary, sled->addr, &size) :
				  NULL;

	if (sled->kind > XRAY_SLED_TYPED || !bytes || size < xray_sled_size(sled->kind) ||
	    !binary_has_code_at(binary, sled->addr + xray_sled_size(sled->kind) - 1))
		return false;
	if (sled->kind == XRAY_SLED_EXIT)
		return bytes[0] == RETURN;
	return bytes[0] == SHORT_JUMP && bytes[1] == xray_sled_size(sled->kind) - SHORT_JUMP_SIZE &&
	       (sled->kind < XRAY_SLED_CUSTOM || read_event(binary, sled));
}

static void read_nops(struct binary *binary, const char *section)
{
	const Elf_Data *data = binary_section_data(binary, section, &(u64){ 0 });
	u64 addr;

	for (size_t at = 0; data && at + sizeof(addr) <= data->d_size; at += sizeof(addr)) {
		memcpy(&addr, (const u8 *)data->d_buf + at, sizeof(addr));
		if (binary_has_code_at(binary, addr) &&
		    binary_has_code_at(binary, addr + GCC_NOP_SIZE) &&
		    !memcmp(binary_code(binary, addr), GCC_NOP, GCC_NOP_SIZE))
			*vec_add(&binary->sleds) = (struct sled){ addr, .kind = XRAY_SLED_NOP };
	}
}

void sleds_read(struct binary *binary)
{
	u64 addr, last = 0;
	const Elf_Data *data = binary_section_data(binary, "xray_instr_map", &addr);
	const struct label *hook = binary_label(binary, "__return__");
	struct xray_sled item;
	u32 id = 0;

	for (size_t at = 0; data && at + sizeof(item) <= data->d_size; at += sizeof(item)) {
		struct sled sled;

		memcpy(&item, (const u8 *)data->d_buf + at, sizeof(item));
		sled = (struct sled){ addr + at + item.address,
				      addr + at + sizeof(item.address) + item.function,
				      .kind = item.kind };
		sled.id = id += sled.function != last;
		last = sled.function;
		if (item.version >= XRAY_RELATIVE_VERSION && is_sound(binary, &sled))
			*vec_add(&binary->sleds) = sled;
	}
	read_nops(binary, "__mcount_loc");
	read_nops(binary, "__return_loc");
	binary->nr_xray_ids = id;
	binary->return_hook = hook ? hook->addr : 0;
	vec_for_each(sled, &binary->sleds) {
		map_set(&binary->sleds_by_address, sled->addr, sled);
		if (sled->id)
			map_set(&binary->sleds_by_function, sled->function, sled);
	}
}
