// SPDX-License-Identifier: GPL-2.0
#include "record/user_stacks.h"
#include "process/unwind.h"

/*
 * A key outlasts execs and dlcloses, and has no time. So it has a number for each
 * place in a file, which is the same in every process, in a process that is none.
 */
#define KEYS_PID (~0U)

struct key_frame {
	/* With no padding, since its bytes are the key. */
	struct frame_key {
		u64 file, offset, is_return;
	} key;
	u64 number;
};

static u64 kernel_time(const struct user_stacks *stacks, u64 ticks)
{
	return clock_to_ns(&stacks->writer->live->clock, ticks) - stacks->time_offset;
}

u64 user_stacks_name(struct user_stacks *stacks, const struct place *place, u64 ticks,
		     struct text *name)
{
	u64 mapped;

	if (!stacks->symbols || place->pid == KEYS_PID)
		return 0;
	mapped = user_symbols_name(stacks->symbols, place->pid, kernel_time(stacks, ticks),
				   place->addr, place->is_return, name);
	return mapped ? mapped + stacks->time_offset : 0;
}

static u64 number_frame(struct user_stacks *stacks, const struct unwinding *unwinding,
			struct place place)
{
	struct user_code code = user_symbols_code(stacks->symbols, place.pid, unwinding->time,
						  place.addr - place.is_return);
	const struct frame_key key = { code.file, code.offset, place.is_return };
	struct key_frame *frame = map_get_name(&stacks->frames, (const char *)&key, sizeof(key));

	if (frame)
		return frame->number;
	frame = xzalloc(sizeof(*frame));
	*frame = (struct key_frame){ key, stacks->frames.count + 1 };
	map_set_name(&stacks->frames, (const char *)&frame->key, sizeof(key), frame);

	stacks->name.length = 0;
	user_symbols_name(stacks->symbols, place.pid, unwinding->time, place.addr, place.is_return,
			  &stacks->name);
	place.addr = frame->number;
	place.pid = KEYS_PID;
	writer_name(stacks->writer, &place, 0, text_string(&stacks->name));
	return frame->number;
}

static void fill_stack(struct user_stacks *stacks, struct fbtrace_field *stack,
		       const struct fbtrace_field *sample, size_t room, bool is_key)
{
	const struct unwinding unwinding = {
		stacks->symbols, stack->data[0],
		kernel_time(stacks, ((const struct fbtrace_sample *)sample->data)->time), sample
	};
	bool is_cut;
	size_t count = unwind_sample(&unwinding, stack->data + 1,
				     stack->index < room ? stack->index : room, &is_cut);

	stack->flags = is_cut ? FBTRACE_FIELD_CUT : 0;
	stack->size += count * sizeof(u64);
	for (size_t i = 0; is_key && i < count; i++)
		stack->data[1 + i] = number_frame(stacks, &unwinding, field_place(stack, i));
	if (is_key)
		stack->data[0] = KEYS_PID;
}

static size_t copy_unwound(struct user_stacks *stacks, struct fields fields,
			   const struct fbtrace_field *sample, u64 *to, bool is_key)
{
	const u64 *start = fields.at, *end = sample && (const u64 *)sample < fields.end ?
						     (const u64 *)sample :
						     fields.end;
	size_t room = end - start < FBTRACE_MAX_OUTPUT_WORDS ?
			      FBTRACE_MAX_OUTPUT_WORDS - (end - start) :
			      0;
	const struct fbtrace_field *field;
	size_t length = 0;

	while ((field = fields_next(&fields)) && field != sample) {
		struct fbtrace_field *copy =
			memcpy(to + length, field, FBTRACE_FIELD_WORDS(field->size) * sizeof(u64));

		if (field->kind == FBTRACE_FIELD_USER_STACK &&
		    field->flags & FBTRACE_FIELD_UNWIND) {
			copy->flags = FBTRACE_FIELD_CUT;
			if (sample)
				fill_stack(stacks, copy, sample, room, is_key);
			copy->index = 0;
			room -= (copy->size - field->size) / sizeof(u64);
		} else if (field->kind == FBTRACE_FIELD_FRAME) {
			struct fields entry = { start, start + field->index },
				      copied = { to, to + length };

			while (fields_next(&entry))
				fields_next(&copied);
			copy->index = copied.at - to;
		}
		length += FBTRACE_FIELD_WORDS(copy->size);
	}
	return length;
}

size_t user_stacks_unwind(struct user_stacks *stacks, struct fields fields, u64 *to)
{
	return copy_unwound(stacks, fields, fields_find(fields, FBTRACE_FIELD_SAMPLE), to, false);
}

void user_stacks_update(struct user_stacks *stacks, struct fields fields)
{
	const struct fbtrace_field *field = fields_find(fields, FBTRACE_FIELD_UPDATE);
	const struct fbtrace_update *update;
	u64 key[MAX_RICH_WORDS];
	size_t words;

	if (!field || !stacks->symbols)
		return;
	words = copy_unwound(stacks, (struct fields){ fields.at, (const u64 *)field },
			     fields_find(fields, FBTRACE_FIELD_SAMPLE), key, true);
	update = (const void *)field->data;
	stacks->dropped += !row_table_update(&stacks->rows, key, words, update->function,
					     fbtrace_widen(update->value,
							   field->flags & FBTRACE_FIELD_SIGNED));
}

void user_stacks_free(struct user_stacks *stacks)
{
	map_for_each(entry, &stacks->frames)
		free(entry->value);
	map_free(&stacks->frames);
	row_table_free(&stacks->rows);
	user_symbols_free(stacks->symbols);
	text_free(&stacks->name);
}
