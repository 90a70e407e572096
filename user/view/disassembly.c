// SPDX-License-Identifier: GPL-2.0
/* Zydis's AT&T syntax has Intel's mnemonics and omits most stars, so its tokens are amended. */
#include <Zydis/Zydis.h>

#include "base/text.h"
#include "view/disassembly.h"

static void set_style(ZydisFormatter *style)
{
	ZydisFormatterInit(style, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(style, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
	ZydisFormatterSetProperty(style, ZYDIS_FORMATTER_PROP_FORCE_SCALE_ONE, false);
	ZydisFormatterSetProperty(style, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true);
	ZydisFormatterSetProperty(style, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, 0);
	ZydisFormatterSetProperty(style, ZYDIS_FORMATTER_PROP_DISP_PADDING, 0);
	ZydisFormatterSetProperty(style, ZYDIS_FORMATTER_PROP_IMM_PADDING, 0);
	ZydisFormatterSetProperty(style, ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS,
				  ZYDIS_SIGNEDNESS_UNSIGNED);
}

static enum code_class class_of(const ZydisDecodedInstruction *insn)
{
	if (insn->mnemonic == ZYDIS_MNEMONIC_NOP || insn->mnemonic == ZYDIS_MNEMONIC_INT3)
		return CODE_FILLER;
	if (insn->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
		return CODE_PLAIN;
	if (insn->mnemonic == ZYDIS_MNEMONIC_RET || insn->mnemonic == ZYDIS_MNEMONIC_IRETQ)
		return CODE_RETURN;
	return insn->mnemonic == ZYDIS_MNEMONIC_JMP ? CODE_JUMP : CODE_PLAIN;
}

/* In vector instructions, and those that extend, a letter for the size would mean another thing. */
static bool shows_size(const ZydisDecodedInstruction *insn, bool is_indirect)
{
	if (insn->meta.branch_type)
		return insn->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR &&
		       (is_indirect || insn->mnemonic == ZYDIS_MNEMONIC_CALL ||
			insn->mnemonic == ZYDIS_MNEMONIC_RET);
	return insn->meta.isa_ext == ZYDIS_ISA_EXT_BASE && insn->operand_count_visible &&
	       insn->meta.category != ZYDIS_CATEGORY_INTERRUPT &&
	       insn->meta.category != ZYDIS_CATEGORY_SYSTEM &&
	       insn->mnemonic != ZYDIS_MNEMONIC_UD1 && insn->mnemonic != ZYDIS_MNEMONIC_MOVZX &&
	       insn->mnemonic != ZYDIS_MNEMONIC_MOVSX;
}

static void add_mnemonic(struct text *text, const ZydisDecodedInstruction *insn, const char *word)
{
	static const char *const conditions[] = { "o", "no", "b", "ae", "e", "ne", "be", "a",
						  "s", "ns", "p", "np", "l", "ge", "le", "g" };
	bool is_indirect = insn->meta.branch_type && insn->attributes & ZYDIS_ATTRIB_HAS_MODRM;
	ZydisInstructionCategory category = insn->meta.category;
	const char *condition = conditions[insn->opcode % 16];

	if (category == ZYDIS_CATEGORY_COND_BR && insn->opcode < 0x90)
		text_addf(text, "j%s", condition);
	else if (category == ZYDIS_CATEGORY_SETCC || category == ZYDIS_CATEGORY_CMOV)
		text_addf(text, "%s%s", category == ZYDIS_CATEGORY_CMOV ? "cmov" : "set",
			  condition);
	else if (shows_size(insn, is_indirect))
		text_addf(text, "%s%c", ZydisMnemonicGetString(insn->mnemonic),
			  "bwlq"[__builtin_ctz(insn->operand_width / 8 | 8)]);
	else
		text_add(text, word);
	text_add(text, is_indirect ? " *" : insn->operand_count_visible ? " " : "");
}

struct code disassemble(const u8 *bytes, size_t size, u64 addr)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct code code = { .class = CODE_UNDECODABLE, .length = 1 };
	ZydisFormatterTokenConst *token;
	ZydisDecodedInstruction insn;
	char buffer[2 * MAX_CODE_TEXT];
	struct text text = {};
	ZydisDecoder decoder;
	ZydisFormatter style;

	snprintf(code.text, sizeof(code.text), ".byte 0x%02x", *bytes);
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &insn, operands)))
		return code;
	/* A long nop names a register that means nothing. */
	if (insn.mnemonic == ZYDIS_MNEMONIC_NOP && insn.operand_count_visible)
		insn.operand_count_visible = 1;
	set_style(&style);
	if (ZYAN_FAILED(ZydisFormatterTokenizeInstruction(&style, &insn, operands,
							  insn.operand_count_visible, buffer,
							  sizeof(buffer), addr, &token, NULL)))
		return code;
	do {
		const char *word;
		ZydisTokenType type;

		ZydisFormatterTokenGetValue(token, &type, &word);
		if (type == ZYDIS_TOKEN_MNEMONIC)
			add_mnemonic(&text, &insn, word);
		else if (type != ZYDIS_TOKEN_WHITESPACE && *word != '*')
			text_addf(&text, "%s%s", word,
				  type == ZYDIS_TOKEN_PREFIX || *word == ',' ? " " : "");
	} while (ZYAN_SUCCESS(ZydisFormatterTokenNext(&token)));
	code = (struct code){ class_of(&insn), insn.length };
	snprintf(code.text, sizeof(code.text), "%s", text_string(&text));
	text_free(&text);
	return code;
}
