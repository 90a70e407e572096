// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "agent/write.h"

#define FAST_WORDS (AGENT_RECORD_WORDS + FBTRACE_MAX_ARGS + 1)
/* What may have to come before any record. */
#define PREAMBLE_WORDS (2 * AGENT_RECORD_WORDS + 1 + FBT_WORDS(struct fbtrace_gap))
/* Linux keeps the node above it. */
#define CPU_MASK 0xfff

_Static_assert(FBTRACE_MAX_SAMPLE / 8 + FBTRACE_MAX_OUTPUT_WORDS + 64 < AGENT_BLOCK_WORDS,
	       "any record fits a block");

static u64 read_cpu_and_node(void)
{
	u64 id;

	if (image.has_rdpid)
		asm volatile("rdpid %0" : "=r"(id));
	else
		asm volatile("rdtscp" : "=c"(id) : : "rax", "rdx");
	return id;
}

u32 read_cpu(void)
{
	return read_cpu_and_node() & CPU_MASK;
}

static bool next_block(struct thread *thread, struct level *level)
{
	int index = agent_claim(image.shared->free_blocks, image.nr_blocks);
	struct agent_block *block;

	if (level->limit)
		smp_store_release(&level->block->is_full, true);
	level->limit = NULL;
	if (index < 0)
		return false;
	level->block = block = &image.shared->blocks[index];
	level->head = block->head = image.blocks + (u64)index * AGENT_BLOCK_WORDS;
	/* At a read, the kernel maps all of it that the tool has had ready. */
	(void)READ_ONCE(*level->head);
	level->limit = level->head + AGENT_BLOCK_WORDS - FAST_WORDS;
	level->cpu = read_cpu_and_node();
	block->cpu = level->cpu & CPU_MASK;
	block->slot = thread->index;
	block->order = thread->nr_blocks++;
	smp_store_release(&block->serial, thread->serial);
	return true;
}

static u64 *start_record(const struct visit *visit, u32 tag)
{
	struct agent_record *record = (struct agent_record *)visit->level->head;
	u64 sp = site_sp(visit->regs);

	*record = (struct agent_record){ tag + AGENT_RECORD_WORDS - 1, visit->time, sp, sp >> 32,
					 visit->time >> 32 };
	return record->data;
}

static void finish_record(struct level *level, u64 *end)
{
	level->head = end;
	smp_store_release(&level->block->head, end);
}

static u64 *append(u64 *to, const void *from, u32 words)
{
	fbt_copy_words(to, from, words);
	return to + words;
}

static void write_plainly(const struct visit *visit, u32 tag, const void *data)
{
	finish_record(visit->level,
		      append(start_record(visit, tag), data, FBTRACE_TAG_WORDS(tag) - 1));
}

static bool prepare(const struct visit *visit, u32 words)
{
	struct level *level = visit->level;
	u64 cpu;

	if (unlikely((u64)level->head + (words + PREAMBLE_WORDS) * sizeof(u64) >=
		     (u64)level->limit) &&
	    !next_block(visit->thread, level))
		return false;
	cpu = read_cpu_and_node();
	if (unlikely(cpu != level->cpu)) {
		level->cpu = cpu;
		write_plainly(visit, FBTRACE_TAG(AGENT_REC_CPU, 2), &(u64){ cpu & CPU_MASK });
	}
	if (unlikely(level->has_gap)) {
		level->has_gap = false;
		write_plainly(visit, FBTRACE_TAG(AGENT_REC_LOST, 1 + FBT_WORDS(struct fbtrace_gap)),
			      &visit->thread->slot->lost);
	}
	return true;
}

void count_lost(struct thread *thread, u64 time)
{
	struct fbtrace_gap *lost = &thread->slot->lost;

	WRITE_ONCE(lost->last, time);
	fbt_fetch_add(&lost->count, 1);
}

bool write_record(const struct visit *visit, const struct fbt_record *record)
{
	u32 id = FBTRACE_TAG_ID(record->tag), words = fbt_record_words(record);
	u64 *data;

	if (!prepare(visit, words + AGENT_RECORD_WORDS)) {
		if (id == AGENT_REC_UPDATE)
			return false;
		if (!visit->level->has_gap)
			visit->thread->slot->lost.first = visit->time;
		visit->level->has_gap = true;
		count_lost(visit->thread, visit->time);
		return false;
	}
	if (record->field_words) {
		data = start_record(visit,
				    FBTRACE_TAG(id == AGENT_REC_UPDATE ? id : AGENT_REC_RICH, 2));
		*data++ = (u64)(words - 1) << 32 | record->tag;
	} else {
		data = start_record(visit, record->tag);
	}
	data = append(data, record->values, record->nr_values);
	if (record->has_call_site)
		*data++ = *record->call_site;
	if (record->field_words) {
		data = append(data, record->fields, record->field_words);
		data = append(data, record->sample, fbt_sample_words(record->sample));
	}
	finish_record(visit->level, data);
	return true;
}

bool write_remark(const struct visit *visit, u32 tag, const void *data)
{
	if (!prepare(visit, FBTRACE_TAG_WORDS(tag) + AGENT_RECORD_WORDS))
		return false;
	write_plainly(visit, tag, data);
	return true;
}
