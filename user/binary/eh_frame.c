// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>

#include "binary/eh_frame.h"

#define RSP 7
#define RIP 16
#define FORMAT_MASK 0x0f
#define BASE_MASK 0x70

/* libdw finds the entries, but leaves their addresses encoded. */
struct reader {
	const u8 *at, *end;
	u64 addr; /* of @at */
	bool failed;
};

static u64 read_fixed(struct reader *in, size_t size)
{
	u64 value = 0;

	in->failed |= size > (size_t)(in->end - in->at);
	if (in->failed)
		return 0;
	memcpy(&value, in->at, size);
	in->at += size;
	in->addr += size;
	return value;
}

static u64 read_leb128(struct reader *in, bool is_signed)
{
	unsigned int shift = 0;
	u64 value = 0, byte;

	do {
		byte = read_fixed(in, 1);
		value |= shift < 64 ? (byte & 0x7f) << shift : 0;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && byte & 0x40 && shift < 64 ? value | ~0ULL << shift : value;
}

static u64 read_encoded(struct reader *in, u8 encoding)
{
	u8 format = encoding & FORMAT_MASK & ~DW_EH_PE_signed;
	unsigned int size = format == DW_EH_PE_udata2 ? 2 : format == DW_EH_PE_udata4 ? 4 : 8;
	bool is_signed = encoding & DW_EH_PE_signed;
	u64 place = in->addr, value;

	in->failed |= format > DW_EH_PE_udata8 || (encoding & BASE_MASK) > DW_EH_PE_pcrel;
	value = format == DW_EH_PE_uleb128 ? read_leb128(in, is_signed) : read_fixed(in, size);
	if (is_signed)
		value = (u64)((s64)(value << (64 - 8 * size)) >> (64 - 8 * size));
	return value && encoding & DW_EH_PE_pcrel ? value + place : value;
}

struct common {
	u8 addresses, handlers; /* their encodings */
	bool has_data, is_signal;
};

static struct common read_common(const Dwarf_CIE *cie)
{
	struct reader in = { cie->augmentation_data,
			     cie->augmentation_data + cie->augmentation_data_size };
	struct common common = { DW_EH_PE_absptr, DW_EH_PE_omit };

	for (const char *letter = cie->augmentation; *letter; letter++) {
		common.has_data |= *letter == 'z';
		common.is_signal |= *letter == 'S';
		if (*letter == 'R')
			common.addresses = read_fixed(&in, 1);
		else if (*letter == 'L')
			common.handlers = read_fixed(&in, 1);
		else if (*letter == 'P')
			read_encoded(&in, read_fixed(&in, 1));
	}
	return common;
}

static bool read_entry(struct reader in, const struct common *common, struct frame_entry *entry)
{
	*entry = (struct frame_entry){ read_encoded(&in, common->addresses),
				       .is_signal = common->is_signal };
	entry->end = entry->start + read_encoded(&in, common->addresses & FORMAT_MASK);
	if (common->has_data && read_leb128(&in, false) && common->handlers != DW_EH_PE_omit)
		entry->handlers = read_encoded(&in, common->handlers);
	return !in.failed && entry->start < entry->end;
}

void eh_frame_read(const struct binary *binary,
		   void (*take)(void *data, const struct frame_entry *entry), void *data)
{
	const u8 *ident = (const u8 *)elf_getident(binary->elf, NULL);
	Dwarf_Off known = ~0UL, next;
	struct common common = {};
	Dwarf_CFI_Entry item, cie;
	u64 addr;
	Elf_Data *table = binary_section_data(binary, ".eh_frame", &addr);

	for (Dwarf_Off at = 0; table && !dwarf_next_cfi(ident, table, true, at, &next, &item);
	     at = next) {
		struct frame_entry entry;

		if (dwarf_cfi_cie_p(&item))
			continue;
		if (item.fde.CIE_pointer != known) {
			if (dwarf_next_cfi(ident, table, true, item.fde.CIE_pointer,
					   &(Dwarf_Off){ 0 }, &cie) ||
			    !dwarf_cfi_cie_p(&cie))
				continue;
			known = item.fde.CIE_pointer;
			common = read_common(&cie.cie);
		}
		if (read_entry(
			    (struct reader){ item.fde.start, item.fde.end,
					     addr + (item.fde.start - (const u8 *)table->d_buf) },
			    &common, &entry))
			take(data, &entry);
	}
}

bool eh_frame_landing_pads(const struct binary *binary, const struct frame_entry *entry,
			   void (*take)(void *data, u64 addr), void *data)
{
	size_t size;
	struct reader in = { binary_bytes(binary, entry->handlers, &size),
			     .addr = entry->handlers };
	u64 base = entry->start, pad;
	u8 encoding;

	if (!in.at)
		return false;
	in.end = in.at + size;
	encoding = read_fixed(&in, 1);
	if (encoding != DW_EH_PE_omit)
		base = read_encoded(&in, encoding);
	if (read_fixed(&in, 1) != DW_EH_PE_omit)
		read_leb128(&in, false);
	encoding = read_fixed(&in, 1);
	size = read_leb128(&in, false);
	if (in.failed || size > (size_t)(in.end - in.at))
		return false;
	for (in.end = in.at + size; in.at < in.end && !in.failed; read_leb128(&in, false)) {
		read_encoded(&in, encoding);
		read_encoded(&in, encoding);
		pad = read_encoded(&in, encoding);
		if (pad)
			take(data, base + pad);
	}
	return !in.failed;
}

enum stack_state eh_frame_stack_at(const struct binary *binary, u64 addr)
{
	Dwarf_Op room[3], *ops;
	Dwarf_Frame *frame;
	size_t count;
	bool is_empty;

	if (!binary->cfi || dwarf_cfi_addrframe(binary->cfi, addr, &frame))
		return STACK_UNKNOWN;
	is_empty = !dwarf_frame_cfa(frame, &ops, &count) && count == 1 &&
		   ops->atom == DW_OP_bregx && ops->number == RSP && ops->number2 == sizeof(u64) &&
		   !dwarf_frame_register(frame, RIP, room, &ops, &count) && count;
	free(frame);
	return is_empty ? STACK_EMPTY : STACK_OTHER;
}
