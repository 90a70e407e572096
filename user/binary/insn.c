// SPDX-License-Identifier: GPL-2.0
#include <Zydis/Zydis.h>

#include "binary/insn.h"
#include "lib/sled_bytes.h"

#define RSP 4
#define RBP 5
#define WITH_REGISTER 3 /* the mod of a ModRM byte */
#define GS_PREFIX 0x65

static ZydisDecoder new_decoder(bool is_minimal)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, is_minimal);
	return decoder;
}

static bool is_conditional(const ZydisDecodedInstruction *in)
{
	return in->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT ? in->opcode >> 4 == 0x7 :
							    in->opcode >> 4 == 0x8;
}

static enum insn_kind kind_of(const ZydisDecodedInstruction *in)
{
	bool is_direct = in->raw.imm[0].is_relative, is_far = in->raw.modrm.reg & 1;

	switch (in->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return INSN_NOP;
	case ZYDIS_MNEMONIC_ENDBR64:
		return INSN_ENDBR;
	case ZYDIS_MNEMONIC_CALL:
		return is_direct ? INSN_CALL : is_far ? INSN_FIXED : INSN_CALL_INDIRECT;
	case ZYDIS_MNEMONIC_JMP:
		return is_direct ? INSN_JUMP : is_far ? INSN_STOP : INSN_JUMP_INDIRECT;
	case ZYDIS_MNEMONIC_RET:
		return in->opcode <= 0xc3 ? INSN_RETURN : INSN_STOP;
	case ZYDIS_MNEMONIC_SYSCALL:
		return INSN_SYSCALL;
	case ZYDIS_MNEMONIC_INT3:
		return INSN_TRAP;
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_IRETQ:
		return INSN_STOP;
	/* A handler may look at where these have trapped, or set the trap flag by them. */
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_POPFQ:
	case ZYDIS_MNEMONIC_CPUID:
		return INSN_FIXED;
	default:
		return !is_direct ? INSN_PLAIN : is_conditional(in) ? INSN_CONDITIONAL : INSN_FIXED;
	}
}

static bool loads_sp(const ZydisDecodedInstruction *in)
{
	int reg = in->raw.modrm.reg | in->raw.rex.R << 3,
	    rm = in->raw.modrm.rm | in->raw.rex.B << 3;

	if (in->mnemonic != ZYDIS_MNEMONIC_MOV || !in->raw.rex.W)
		return false;
	if (in->opcode == 0x89)
		return in->raw.modrm.mod == WITH_REGISTER && rm == RSP && reg != RBP;
	return in->opcode == 0x8b && reg == RSP && rm != RBP;
}

static bool saves_sp(const ZydisDecodedInstruction *in)
{
	return in->mnemonic == ZYDIS_MNEMONIC_MOV && in->opcode == 0x89 && in->raw.rex.W &&
	       in->raw.modrm.reg == RSP && !in->raw.rex.R &&
	       (in->raw.modrm.mod != WITH_REGISTER || in->raw.modrm.rm != RBP || in->raw.rex.B);
}

static bool uses_gs(const ZydisDecodedInstruction *in)
{
	for (int i = 0; i < in->raw.prefix_count; i++) {
		if (in->raw.prefixes[i].value == GS_PREFIX)
			return in->mnemonic != ZYDIS_MNEMONIC_NOP;
	}
	return in->mnemonic == ZYDIS_MNEMONIC_WRGSBASE;
}

static struct insn insn_of_sled(const struct sled *sled)
{
	return (struct insn){ sled->addr,
			      sled->target,
			      .kind = sled->kind == XRAY_SLED_EXIT ? INSN_RETURN : INSN_PLAIN,
			      .length = xray_sled_size(sled->kind),
			      .relative_at = sled->call_at,
			      .is_opaque = true,
			      .is_sled = true };
}

bool insn_decode(const struct binary *binary, u64 addr, u64 end, struct insn *insn)
{
	static __thread ZydisDecoder decoder;
	static __thread bool is_ready;
	const struct sled *sled = binary->sleds.count ? map_get(&binary->sleds_by_address, addr) :
							NULL;
	ZydisDecodedInstruction in;

	if (sled) {
		*insn = insn_of_sled(sled);
		return insn_end(insn) <= end;
	}
	if (!is_ready)
		decoder = new_decoder(is_ready = true);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, binary_code(binary, addr),
						      end - addr, &in)))
		return false;
	*insn = (struct insn){
		.addr = addr,
		.number = in.raw.imm[0].size >= 32 ? (u32)in.raw.imm[0].value.u :
						     (u32)in.raw.disp.value,
		.kind = kind_of(&in),
		.length = in.length,
		.modrm_at = in.raw.modrm.offset,
		.condition = in.opcode & 0xf,
		.is_lea = in.mnemonic == ZYDIS_MNEMONIC_LEA,
		.loads_sp = loads_sp(&in),
		.saves_sp = saves_sp(&in),
		.uses_sp = in.raw.modrm.rm == RSP && !in.raw.rex.B &&
			   (in.raw.modrm.mod == WITH_REGISTER || in.raw.sib.base == RSP),
		.uses_gs = uses_gs(&in),
	};
	if (in.raw.imm[0].is_relative) {
		insn->target = insn_end(insn) + in.raw.imm[0].value.s;
		insn->number = 0;
	} else if (in.raw.modrm.offset && !in.raw.modrm.mod && in.raw.modrm.rm == RBP &&
		   insn->kind != INSN_NOP) {
		insn->target = insn_end(insn) + in.raw.disp.value;
		insn->relative_at = in.raw.disp.offset;
		insn->kind = in.address_width == 64 && insn->relative_at ? insn->kind : INSN_FIXED;
	}
	if (insn->kind == INSN_CALL && binary->return_hook && insn->target == binary->return_hook) {
		insn->kind = INSN_PLAIN;
		insn->relative_at = in.raw.imm[0].offset;
		insn->is_opaque = true;
	}
	return true;
}

static u32 bit_of(ZydisRegister reg)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ?
		       1U << ZydisRegisterGetId(whole) :
		       0;
}

/* Returns -1 unless it is a general register. */
static int number_of(const ZydisDecodedOperand *operand)
{
	return __builtin_ffs(operand->type == ZYDIS_OPERAND_TYPE_REGISTER ?
				     (int)bit_of(operand->reg.value) :
				     0) -
	       1;
}

struct whole_insn {
	ZydisDecodedInstruction in;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static void decode_whole(const struct binary *binary, const struct insn *insn,
			 struct whole_insn *whole)
{
	ZydisDecoder decoder = new_decoder(false);

	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, binary_code(binary, insn->addr),
					       insn->length, &whole->in, whole->operands)))
		*whole = (struct whole_insn){};
}

static struct assignment describe(const struct whole_insn *whole, int reg)
{
	const ZydisDecodedOperand *from = &whole->operands[1];
	ZydisMnemonic mnemonic = whole->in.mnemonic;
	bool moves = mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVSXD;

	if (moves && from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return (struct assignment){ ASSIGNS_CONSTANT, whole->in.operand_width == 8 ?
								      (u8)from->imm.value.u :
								      from->imm.value.u };
	if (moves && number_of(from) >= 0)
		return (struct assignment){ ASSIGNS_REGISTER, number_of(from) };
	if (mnemonic == ZYDIS_MNEMONIC_XOR && number_of(from) == reg)
		return (struct assignment){ ASSIGNS_CONSTANT, 0 };
	if (mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB ||
	    (mnemonic == ZYDIS_MNEMONIC_LEA && from->mem.base != ZYDIS_REGISTER_RIP))
		return (struct assignment){ ASSIGNS_SUM };
	return (struct assignment){ ASSIGNS_OTHER };
}

struct assignment insn_assignment(const struct binary *binary, const struct insn *insn, int reg)
{
	struct whole_insn whole;

	decode_whole(binary, insn, &whole);
	for (int i = 0; i < whole.in.operand_count; i++) {
		if (whole.operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    number_of(&whole.operands[i]) == reg)
			return i ? (struct assignment){ ASSIGNS_OTHER } : describe(&whole, reg);
	}
	return (struct assignment){ ASSIGNS_NOTHING };
}

int insn_operand_register(const struct binary *binary, const struct insn *insn)
{
	struct whole_insn whole;

	decode_whole(binary, insn, &whole);
	return number_of(&whole.operands[0]);
}

static struct usage usage_of_flags(const ZydisDecodedInstruction *in)
{
	const u32 all = ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_AF |
			ZYDIS_CPUFLAG_PF;
	const ZydisAccessedFlags *flags = in->cpu_flags;

	if (!flags || flags->tested & all)
		return (struct usage){ USAGE_FLAGS };

	/* With a count of zero, these leave the flags as they were. */
	if (in->meta.category == ZYDIS_CATEGORY_SHIFT ||
	    in->meta.category == ZYDIS_CATEGORY_STRINGOP ||
	    all & ~(flags->modified | flags->set_0 | flags->set_1 | flags->undefined))
		return (struct usage){};
	return (struct usage){ .sets = USAGE_FLAGS };
}

static bool is_plain_load(ZydisMnemonic mnemonic)
{
	return mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_MOVZX ||
	       mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
	       mnemonic == ZYDIS_MNEMONIC_LEA || mnemonic == ZYDIS_MNEMONIC_POP;
}

struct usage insn_usage(const struct binary *binary, const struct insn *insn)
{
	struct whole_insn whole;
	const ZydisDecodedOperand *to = whole.operands;
	struct usage usage;

	decode_whole(binary, insn, &whole);
	usage = usage_of_flags(&whole.in);
	for (const ZydisDecodedOperand *operand = to; operand < to + whole.in.operand_count;
	     operand++) {
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			usage.reads |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
		else if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		else if (operand == to && operand->actions == ZYDIS_OPERAND_ACTION_WRITE &&
			 operand->size >= 32 && is_plain_load(whole.in.mnemonic))
			usage.sets |= bit_of(operand->reg.value);
		else
			usage.reads |= bit_of(operand->reg.value);
	}
	return usage;
}

bool insn_trace_sum(const struct binary *binary, const struct insn *insn, u32 *registers)
{
	struct whole_insn whole;
	const ZydisDecodedOperand *to = &whole.operands[0], *from = &whole.operands[1];
	bool is_lea;

	decode_whole(binary, insn, &whole);
	if (whole.in.operand_count < 2 || number_of(to) < 0 || !(*registers >> number_of(to) & 1) ||
	    !(to->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
		return true;
	is_lea = whole.in.mnemonic == ZYDIS_MNEMONIC_LEA;
	if (is_plain_load(whole.in.mnemonic))
		*registers &= ~bit_of(to->reg.value);
	if (from->type == ZYDIS_OPERAND_TYPE_REGISTER)
		*registers |= bit_of(from->reg.value);
	else if (is_lea)
		*registers |= bit_of(from->mem.base) | bit_of(from->mem.index);
	if (is_lea || from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE || from->size == 32)
		return true;
	return from->size == 64 && (from->type == ZYDIS_OPERAND_TYPE_REGISTER || !from->mem.index);
}
