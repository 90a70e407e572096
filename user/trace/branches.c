// SPDX-License-Identifier: GPL-2.0
#include "trace/branches.h"

void branch_probe_encode(const struct probe *probe, struct text *out)
{
	const struct fbtrace_code *part = (const void *)(probe->targets + probe->nr_sites);

	for (unsigned int i = 0; i < probe->nr_sites; i++) {
		put_number(out, probe->sites[i].length, sizeof(u8));
		put_number(out, probe->sites[i].skip, sizeof(u8));
		put_number(out, probe->targets[i], sizeof(u64));
	}
	put_number(out, probe->nr_parts, sizeof(u8));
	for (unsigned int i = 0; i < probe->nr_parts; i++) {
		text_add_bytes(out, part, sizeof(*part) + part->size);
		part = (const void *)(part->bytes + (part->size + 7) / 8 * sizeof(u64));
	}
	for (unsigned int i = 0; probe->destinations && i < probe->nr_sites; i++)
		put_string(out, probe->destinations[i]);
}

bool branch_probe_decode(struct branch_probe *probe, struct cursor *item)
{
	vec_for_each(branch, &probe->branches) {
		branch->length = get_number(item, sizeof(u8));
		branch->skip = get_number(item, sizeof(u8));
		branch->target = get_number(item, sizeof(u64));
	}
	for (size_t count = get_number(item, sizeof(u8)); count; count--) {
		struct code_part part = { .offset = (s32)get_number(item, sizeof(s32)) };

		part.size = get_number(item, sizeof(u32));
		if (!cursor_has(item, part.size))
			return false;
		part.bytes = memcpy(xzalloc(part.size + 1), item->at, part.size);
		item->at += part.size;
		*vec_add(&probe->parts) = part;
	}
	vec_for_each(branch, &probe->branches) {
		const char *name = cursor_more(item) ? get_string(item) : "";

		branch->destination = *name ? xstrndup(name, FBTRACE_MAX_NAME) : NULL;
	}
	return !item->overrun;
}

void branch_target_encode(const struct branch_target *target, struct text *out)
{
	put_number(out, target->index, sizeof(u16));
	put_number(out, target->offset, sizeof(s32));
	put_number(out, target->count, sizeof(u64));
	put_string(out, target->name);
}

static void forget_targets(struct branch *branch)
{
	vec_for_each(target, &branch->targets.list)
		free(target->name);
	free(branch->targets.list.items);
	branch->targets = (struct branch_targets){};
}

/* Fewer bytes than a word are padding. */
static bool decode_targets(struct branch_probe *probe, struct cursor *item)
{
	while (item->end - item->at >= (ptrdiff_t)sizeof(u64)) {
		struct branch_target target = { .index = get_number(item, sizeof(u16)) };
		const char *name;

		target.offset = (s32)get_number(item, sizeof(s32));
		target.count = get_number(item, sizeof(u64));
		name = get_string(item);
		if (item->overrun || target.index >= probe->branches.count)
			return false;
		target.name = xstrndup(name, FBTRACE_MAX_NAME);
		*vec_add(&probe->branches.items[target.index].targets.list) = target;
	}
	return true;
}

bool branch_probe_decode_counts(struct branch_probe *probe, struct cursor *item)
{
	if (!cursor_has(item, probe->branches.count * sizeof(struct fbtrace_count)))
		return false;
	vec_for_each(branch, &probe->branches) {
		branch->count.taken = get_number(item, sizeof(u64));
		branch->count.not_taken = get_number(item, sizeof(u64));
		forget_targets(branch);
	}
	probe->has_counts = true;
	return decode_targets(probe, item);
}

u64 branch_count_elsewhere(const struct branch *branch)
{
	u64 left = branch->count.taken;

	vec_for_each(target, &branch->targets.list)
		left -= target->count < left ? target->count : left;
	return left;
}

void branch_probe_free(struct branch_probe *probe)
{
	vec_for_each(part, &probe->parts)
		free(part->bytes);
	vec_for_each(branch, &probe->branches) {
		forget_targets(branch);
		free(branch->destination);
	}
	free(probe->parts.items);
	free(probe->branches.items);
	free(probe);
}
