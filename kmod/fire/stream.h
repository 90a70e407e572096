/* SPDX-License-Identifier: GPL-2.0 */
/* Writing records to a CPU's lanes, after whatever their reader must be told first. */
#ifndef FBT_FIRE_STREAM_H
#define FBT_FIRE_STREAM_H

#include "fire/sink.h"

u32 fbt_visible_id(const struct pid_namespace *ns, enum pid_type type);
void fbt_describe_current(const struct fbt_sink *sink, struct fbtrace_task *task, u32 context);

/* These run with interrupts off, inside the guard. The writers return false if there was no room. */
void fbt_alert_reader(struct fbt_cpu *cpu);
void fbt_count_fault(struct fbt_cpu *cpu, enum fbtrace_fault fault);
unsigned int fbt_read_counters(struct fbt_cpu *cpu, u64 *values);
/* An @urgent one may take the room that a flight recorder keeps back. */
bool fbt_stream_write(struct fbt_cpu *cpu, u64 ticks, const struct fbt_record *record, u32 context,
		      bool urgent);
bool fbt_stream_write_aside(struct fbt_cpu *cpu, enum fbtrace_record_id id, const void *data,
			    unsigned int words);
bool fbt_stream_write_update(struct fbt_cpu *cpu, const u64 *fields, unsigned int words,
			     const struct fbtrace_field *sample);

void fbt_stream_close(struct fbt_stream *stream);

#endif
