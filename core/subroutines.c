// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "core/subroutines.h"
#include "core/buckets.h"
#include "core/memory.h"
#include "core/strings.h"
#include "core/texts.h"

/* What following up to a few thousand pointers counts as. */
#define PATH_WORK (8 * FBTRACE_MAX_STRING)

/* Those that are read go into the scratch, and what is made may take their place. */
struct call {
	struct fbt_machine *machine;
	const u64 *operands;
	u64 *result;
	u32 limit; /* of a string that is made */
	struct fbt_text first, second;
};

/* Reads one string or two, end to end. There is room to keep two, each with its NUL. */
static enum fbtrace_fault read_operands(struct call *call, bool has_two)
{
	char *room =
		fbt_scratch_room(&call->machine->memory, 2 * (FBTRACE_MAX_STRING + sizeof(u64)));
	struct fbt_text *text = &call->first;
	const u64 *string = call->operands;

	if (!room)
		return FBTRACE_FAULT_NO_SCRATCH;
	for (;; string += 2, room += text->length, text = &call->second) {
		*text = (struct fbt_text){ room,
					   fbt_read_string(string, room, FBTRACE_MAX_STRING) };
		call->machine->fault_address = string[0];
		if (text->length < 0)
			return FBTRACE_FAULT_ADDRESS;
		if (!has_two || text == &call->second)
			return FBTRACE_FAULT_NONE;
	}
}

/* The text is in the room. With no bytes it is D's NULL, which reads as an empty string. */
static void give_text(struct call *call, struct fbt_text text, u32 limit)
{
	struct fbt_memory *memory = &call->machine->memory;
	char *room = fbt_scratch_room(memory, 0);
	u32 length = (u32)text.length < limit ? (u32)text.length : limit;

	call->result[0] = call->result[1] = 0;
	if (!text.bytes)
		return;
	__builtin_memmove(room, text.bytes, length);
	room[length] = '\0';
	fbt_scratch_keep(memory, length + 1);
	call->result[0] = (unsigned long)room;
	call->result[1] = length;
}

static struct fbt_text from_index(struct fbt_text text, s64 index)
{
	return index < 0 ? (struct fbt_text){} :
			   (struct fbt_text){ text.bytes + index, text.length - (int)index };
}

static struct fbt_text from_character(struct fbt_text text, char character, bool is_last)
{
	const struct fbt_text wanted = { &character, 1 };

	if (!character)
		return from_index(text, text.length);
	return from_index(text, is_last ? fbt_text_rindex(text, wanted, text.length) :
					  fbt_text_index(text, wanted, 0));
}

/* The string stays in the scratch, for the calls that name none. */
static enum fbtrace_fault next_token(struct call *call)
{
	struct fbt_memory *memory = &call->machine->memory;
	const char *end = (char *)memory->areas[FBTRACE_AREA_SCRATCH].base + memory->scratch_used;
	struct fbt_text rest = call->first, token;

	if (!call->operands[0] && !memory->rest_of_tokens)
		return FBTRACE_FAULT_OPERAND;
	if (!call->operands[0]) {
		/* A pointer may have overwritten its NUL. */
		for (rest.bytes = memory->rest_of_tokens; rest.bytes + rest.length < end &&
							  rest.bytes[rest.length] &&
							  rest.length < FBTRACE_MAX_STRING;)
			rest.length++;
	}
	token = fbt_text_token(rest, call->second);
	memory->rest_of_tokens = token.bytes ? token.bytes + token.length :
					       rest.bytes + rest.length;
	if (call->operands[0]) {
		rest.bytes[rest.length] = '\0';
		fbt_scratch_keep(memory, rest.length + 1);
	}
	give_text(call, token, call->limit);
	return FBTRACE_FAULT_NONE;
}

/* At worst. A search compares at each place where its string could start. */
static u64 work_of(const struct call *call, enum fbtrace_subroutine subroutine)
{
	u64 first = call->first.length, second = call->second.length;

	if (subroutine == FBTRACE_CALL_STRTOK)
		return (call->operands[0] ? first : FBTRACE_MAX_STRING) * (second + 1);
	if (subroutine == FBTRACE_CALL_STRJOIN || second > first)
		return first + second;
	return first + (first - second + 1) * second;
}

static enum fbtrace_fault call_on_strings(struct call *call, enum fbtrace_subroutine subroutine)
{
	bool has_two = subroutine == FBTRACE_CALL_STRJOIN || subroutine == FBTRACE_CALL_INDEX ||
		       subroutine == FBTRACE_CALL_RINDEX || subroutine == FBTRACE_CALL_STRSTR ||
		       subroutine == FBTRACE_CALL_STRTOK;
	enum fbtrace_fault fault = read_operands(call, has_two);
	struct fbt_text text = call->first;
	const u64 *numbers = call->operands + (has_two ? 4 : 2);

	if (fault)
		return fault;
	if (!fbt_afford(&call->machine->memory, work_of(call, subroutine)))
		return FBTRACE_FAULT_TOO_MUCH_WORK;
	switch (subroutine) {
	case FBTRACE_CALL_STRLEN:
		*call->result = text.length;
		return FBTRACE_FAULT_NONE;
	case FBTRACE_CALL_INDEX:
		*call->result = fbt_text_index(text, call->second, numbers[0]);
		return FBTRACE_FAULT_NONE;
	case FBTRACE_CALL_RINDEX:
		*call->result = fbt_text_rindex(text, call->second, numbers[0]);
		return FBTRACE_FAULT_NONE;
	case FBTRACE_CALL_STRTOK:
		return next_token(call);
	case FBTRACE_CALL_STRJOIN:
		text.length += call->second.length;
		break;
	case FBTRACE_CALL_SUBSTR:
		text = fbt_text_part(text, (s32)numbers[0], (s32)numbers[1]);
		break;
	case FBTRACE_CALL_STRCHR:
	case FBTRACE_CALL_STRRCHR:
		text = from_character(text, (char)numbers[0], subroutine == FBTRACE_CALL_STRRCHR);
		break;
	case FBTRACE_CALL_STRSTR:
		text = from_index(text, fbt_text_index(text, call->second, 0));
		break;
	case FBTRACE_CALL_BASENAME:
		text = fbt_text_basename(text);
		break;
	case FBTRACE_CALL_DIRNAME:
		text = fbt_text_dirname(text);
		break;
	case FBTRACE_CALL_CLEANPATH:
		text = fbt_text_clean_path(text);
		break;
	case FBTRACE_CALL_TOUPPER:
	case FBTRACE_CALL_TOLOWER:
		fbt_text_set_case(text, subroutine == FBTRACE_CALL_TOUPPER);
		break;
	default:
		break;
	}
	give_text(call, text, call->limit);
	return FBTRACE_FAULT_NONE;
}

/* As Linux numbers them. */
#define FAMILY_IPV4 2
#define FAMILY_IPV6 10

static enum fbtrace_fault spell(struct call *call, enum fbtrace_subroutine subroutine)
{
	struct fbt_text text = { fbt_scratch_room(&call->machine->memory, FBT_MAX_SPELLING + 1) };
	u64 first = call->operands[0], second = call->operands[1];
	u8 address[16];

	if (!text.bytes)
		return FBTRACE_FAULT_NO_SCRATCH;
	if (subroutine == FBTRACE_CALL_LLTOSTR) {
		if (second < 2 || second > 36)
			return FBTRACE_FAULT_OPERAND;
		fbt_text_add_number(&text, first, second);
	} else {
		call->machine->fault_address = second;
		if (first != FAMILY_IPV4 && first != FAMILY_IPV6)
			return FBTRACE_FAULT_OPERAND;
		if (!fbt_firing_read(address, second, first == FAMILY_IPV4 ? 4 : sizeof(address)))
			return FBTRACE_FAULT_ADDRESS;
		if (first == FAMILY_IPV4)
			fbt_text_add_ipv4(&text, address);
		else
			fbt_text_add_ipv6(&text, address);
	}
	give_text(call, text, call->limit);
	return FBTRACE_FAULT_NONE;
}

static enum fbtrace_fault find_path(struct fbt_firing *firing, struct call *call)
{
	struct fbt_memory *memory = &call->machine->memory;
	struct fbt_text text = { fbt_scratch_room(memory, FBTRACE_MAX_STRING + 1) };

	if (!text.bytes)
		return FBTRACE_FAULT_NO_SCRATCH;
	if (!fbt_afford(memory, PATH_WORK))
		return FBTRACE_FAULT_TOO_MUCH_WORK;
	call->machine->fault_address = call->operands[0];
	text.length = fbt_firing_path(firing, call->operands[1], call->operands[0], text.bytes);
	if (text.length < 0)
		return FBTRACE_FAULT_ADDRESS;
	give_text(call, text, FBTRACE_MAX_STRING);
	return FBTRACE_FAULT_NONE;
}

/* A word that is not in memory shows as "?". */
static void add_word(struct fbt_text *text, u64 addr, u64 bound)
{
	const u64 string[] = { addr, bound };
	int length = fbt_read_string(string, text->bytes + text->length,
				     FBTRACE_MAX_STRING - text->length);

	if (length >= 0)
		text->length += length;
	else if (text->length < FBTRACE_MAX_STRING)
		text->bytes[text->length++] = '?';
}

static enum fbtrace_fault join(struct call *call)
{
	struct fbt_memory *memory = &call->machine->memory;
	struct fbt_text text = { fbt_scratch_room(memory, FBTRACE_MAX_STRING + 1) };
	u64 list = call->operands[2], size = call->operands[3] == 4 ? 4 : 8, word;
	u32 count;

	if (!text.bytes)
		return FBTRACE_FAULT_NO_SCRATCH;
	if (!fbt_afford(memory, PATH_WORK))
		return FBTRACE_FAULT_TOO_MUCH_WORK;
	for (count = 0; list && count < FBTRACE_MAX_STRING && text.length < FBTRACE_MAX_STRING;
	     count++) {
		word = 0;
		call->machine->fault_address = list + count * size;
		if (!fbt_firing_read(&word, list + count * size, size))
			return FBTRACE_FAULT_ADDRESS;
		if (!word)
			break;
		if (count)
			add_word(&text, call->operands[0], call->operands[1]);
		add_word(&text, word, FBTRACE_MAX_STRING);
	}
	give_text(call, text, FBTRACE_MAX_STRING);
	return FBTRACE_FAULT_NONE;
}

/* A NUL follows, so that the bytes can be taken for a string. */
static enum fbtrace_fault allocate(struct call *call, u64 size, const u64 *source)
{
	struct fbt_memory *memory = &call->machine->memory;
	char *room = size < FBTRACE_SCRATCH_SIZE ? fbt_scratch_room(memory, size + 1) : NULL;

	if (!room)
		return FBTRACE_FAULT_NO_SCRATCH;
	if (!fbt_afford(memory, size))
		return FBTRACE_FAULT_TOO_MUCH_WORK;
	__builtin_memset(room, 0, size + 1);
	if (source && size && !fbt_firing_read(room, *source, size)) {
		call->machine->fault_address = *source;
		return FBTRACE_FAULT_ADDRESS;
	}
	fbt_scratch_keep(memory, size + 1);
	*call->result = (unsigned long)room;
	return FBTRACE_FAULT_NONE;
}

/* Good enough to sample by, and no secret. The time keeps runs and CPUs apart. */
static u64 next_random(struct fbt_firing *firing, struct fbt_machine *machine)
{
	u64 time = 0, mixed;

	fbt_firing_variable(firing, FBTRACE_VARIABLE_TIMESTAMP, &time);
	mixed = machine->random += FBT_HASH_FACTOR + time;
	mixed = (mixed ^ mixed >> 32) * FBT_HASH_FACTOR;
	return (mixed ^ mixed >> 32) * FBT_HASH_FACTOR >> 33;
}

enum fbtrace_fault fbt_subroutine_call(struct fbt_firing *firing, struct fbt_machine *machine,
				       const struct fbtrace_insn *insn)
{
	u64 operands[FBTRACE_CALL_REGISTERS], *result = &machine->registers[insn->dst];
	struct call call = { machine, operands, result, insn->imm };
	__int128 value;

	fbt_copy_words(operands, &machine->registers[insn->a], FBTRACE_CALL_REGISTERS);
	value = fbtrace_widen(operands[0], operands[1] != 0);
	fbt_memory_of(firing, machine);

	switch (insn->b) {
	case FBTRACE_CALL_COMPARE:
		machine->fault_address = 0;
		return fbt_compare_strings(operands, operands + 2, result);
	case FBTRACE_CALL_LLTOSTR:
	case FBTRACE_CALL_INET_NTOP:
		return spell(&call, insn->b);
	case FBTRACE_CALL_PATH:
		return find_path(firing, &call);
	case FBTRACE_CALL_JOIN:
		return join(&call);
	case FBTRACE_CALL_ALLOCA:
		return allocate(&call, operands[0], NULL);
	case FBTRACE_CALL_COPYIN:
		return allocate(&call, operands[1], operands);
	case FBTRACE_CALL_RAND:
		*result = next_random(firing, machine);
		break;
	case FBTRACE_CALL_PROGENYOF:
		*result = fbt_firing_descends_from(firing, operands[0]);
		break;
	case FBTRACE_CALL_SWAP:
		*result = __builtin_bswap64(operands[0]) >> (-operands[1] * 8 % 64);
		break;
	case FBTRACE_CALL_POWER_BUCKET:
		/* In one signed word, the highest has to share the bucket below. */
		*result = fbt_power_bucket(value >> 63 > 0 ? value / 2 : value);
		break;
	case FBTRACE_CALL_LINEAR_BUCKET:
		*result = fbt_linear_bucket(value, operands[2], operands[3], operands[4]);
		break;
	case FBTRACE_CALL_LOG_BUCKET:
		*result = fbt_log_bucket(value, operands[2], operands[3], operands[4], operands[5]);
		break;
	default:
		return call_on_strings(&call, insn->b);
	}
	return FBTRACE_FAULT_NONE;
}
