// SPDX-License-Identifier: GPL-2.0
#include "drain/places.h"

/* No address in a process has it. */
#define TAIL_SITE_BIT (1ULL << 62)

static void give_name(struct places *places, const struct place *place, u64 ticks)
{
	struct writer *writer = places->stacks.writer;
	const struct name *known = names_find(&writer->live->names, place);

	if (places->name.length && (!known || strcmp(known->text, text_string(&places->name)) != 0))
		writer_name(writer, place, known ? ticks : 0, text_string(&places->name));
}

static void find_name(struct places *places, const struct place *place, u64 ticks)
{
	places->name.length = 0;
	user_stacks_name(&places->stacks, place, ticks, &places->name);
}

void places_name(struct places *places, struct place place, u64 ticks)
{
	find_name(places, &place, ticks);
	give_name(places, &place, ticks);
}

u64 places_tail_site(struct places *places, u32 pid, u32 id, u64 ticks)
{
	const struct place place = { TAIL_SITE_BIT | id, pid, true, true };
	u64 *memo = &places->named[(id ^ pid) % PLACES_REMEMBERED];
	const struct site *site;

	if (*memo == (place.addr ^ (u64)pid << 32))
		return place.addr;
	*memo = place.addr ^ (u64)pid << 32;
	site = catalog_site(&places->stacks.writer->live->catalog, id);
	places->name.length = 0;
	if (site)
		text_addf(&places->name, "%s%c%#x", site->function->name,
			  site->offset < 0 ? '-' : '+', abs(site->offset));
	give_name(places, &place, ticks);
	return place.addr;
}

void places_forget(struct places *places)
{
	memset(places->named, 0, sizeof(places->named));
}

static bool is_sound_sample(const struct fbtrace_field *field)
{
	const struct fbtrace_sample *sample = (const void *)field->data;

	return field->size >= sizeof(*sample) && sample->size == field->size - sizeof(*sample);
}

/* An address in a value has no process to it, so its name is that of the latest to put it out. */
static bool check_field(struct places *places, u32 pid, u64 ticks, struct fbtrace_field *field,
			bool is_last)
{
	if (field->kind == FBTRACE_FIELD_SAMPLE)
		return is_last && is_sound_sample(field);
	if (field->kind == FBTRACE_FIELD_UPDATE)
		return field->size == sizeof(struct fbtrace_update) &&
		       field->data[1] <= FBTRACE_AGGREGATE_STDDEV;
	if (field->kind == FBTRACE_FIELD_USER_STACK && field->size == sizeof(u64))
		field->data[0] = pid;
	if (field->kind == FBTRACE_FIELD_INTEGER && field_count_places(field)) {
		find_name(places, &(struct place){ field->data[0], pid, true }, ticks);
		give_name(places, &(struct place){ field->data[0] }, ticks);
	}
	return field->kind != FBTRACE_FIELD_USER_STACK || field->size == sizeof(u64);
}

static bool check_fields(struct places *places, u32 pid, u64 ticks, struct fields fields)
{
	const u64 *start = fields.at;
	const struct fbtrace_field *field;

	while ((field = fields_next(&fields))) {
		if (!check_field(places, pid, ticks, (struct fbtrace_field *)field,
				 fields.at == fields.end) ||
		    (field->kind != FBTRACE_FIELD_SAMPLE &&
		     fields.at - start > FBTRACE_MAX_OUTPUT_WORDS) ||
		    (field->kind == FBTRACE_FIELD_FRAME &&
		     field->index > (const u64 *)field - start))
			return false;
	}
	return fields.at == fields.end;
}

long places_take_fields(struct places *places, u32 pid, u64 ticks, u64 *words, size_t count,
			u64 *to)
{
	struct fields fields = { words, words + count };
	const struct fbtrace_field *field;

	if (!check_fields(places, pid, ticks, fields))
		return -1;
	count = user_stacks_unwind(&places->stacks, fields, to);
	for (fields = (struct fields){ to, to + count }; (field = fields_next(&fields));) {
		for (size_t i = 0;
		     field->kind == FBTRACE_FIELD_USER_STACK && i < field_count_places(field); i++)
			places_name(places, field_place(field, i), ticks);
	}
	return (long)count;
}

bool places_take_update(struct places *places, u32 pid, u64 ticks, u64 *words, size_t count)
{
	const struct fields fields = { words, words + count };
	const struct fbtrace_field *update = fields_find(fields, FBTRACE_FIELD_UPDATE);

	if (!check_fields(places, pid, ticks, fields) || !update || (const u64 *)update == words)
		return false;
	user_stacks_update(&places->stacks, fields);
	return true;
}

void places_free(struct places *places)
{
	user_stacks_free(&places->stacks);
	text_free(&places->name);
}
