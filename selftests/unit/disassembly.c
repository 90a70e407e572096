// SPDX-License-Identifier: GPL-2.0
/* How instructions are spelled. */
#include "view/disassembly.h"
#include "lib/harness.h"

#define SPELLS(bytes, expected) \
	CHECK_TEXT(disassemble((const u8 *)(bytes), sizeof(bytes) - 1, 0x1000).text, expected)

TEST(sizes_and_operands)
{
	SPELLS("\xf3\x0f\x1e\xfa", "endbr64");
	SPELLS("\x0f\x1f\x44\x00\x00", "nopl (%rax, %rax)");
	SPELLS("\x48\x8b\x87\xf0\x00\x00\x00", "movq 0xf0(%rdi), %rax");
	SPELLS("\x48\x8b\x05\x10\x00\x00\x00", "movq 0x10(%rip), %rax");
	SPELLS("\xb8\xea\xff\xff\xff", "movl $0xffffffea, %eax");
	SPELLS("\xf0\xff\x07", "lock incl (%rdi)");
	SPELLS("\x53", "pushq %rbx");
	SPELLS("\x0f\x94\xc0", "sete %al");
	SPELLS("\x48\x8b", ".byte 0x48");
}

TEST(branches)
{
	SPELLS("\x77\x02", "ja 0x1004");
	SPELLS("\x0f\x8d\x00\x00\x00\x00", "jge 0x1006");
	SPELLS("\xe3\x00", "jrcxz 0x1002");
	SPELLS("\xeb\x00", "jmp 0x1002");
	SPELLS("\xe8\x00\x00\x00\x00", "callq 0x1005");
	SPELLS("\xff\xd0", "callq *%rax");
	SPELLS("\xff\x24\x25\x40\x00\x00\x00", "jmpq *0x40");
}
