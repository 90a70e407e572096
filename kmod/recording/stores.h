/* SPDX-License-Identifier: GPL-2.0 */
/* Making a recording's stores, and reading them out. They belong to the file that records. */
#ifndef FBT_RECORDING_STORES_H
#define FBT_RECORDING_STORES_H

#include "base/buffer.h"
#include "fire/sink.h"

/* For what all recordings share: the pools' worker, the machines, and an idle sink's state. */
int fbt_stores_init(void);
void fbt_stores_exit(void);

/* Each does nothing if the part is there. Callers serialise. A @table_size of 0 lets rows grow. */
int fbt_stores_add_tables(struct fbt_stores *stores, u64 table_size);
int fbt_stores_add_threads(struct fbt_stores *stores);
int fbt_stores_add_samples(struct fbt_stores *stores);
int fbt_stores_add_scratch(struct fbt_stores *stores);
int fbt_stores_add_variables(struct fbt_stores *stores, size_t size);
void fbt_stores_free(struct fbt_stores *stores);

/* Sets the rows aside, unless some are already. It needs fbt_lock; @sink is NULL after the stop. */
int fbt_stores_take_rows(struct fbt_stores *stores, struct fbt_sink *sink);
void fbt_stores_drop_taken(struct fbt_stores *stores);

/* These add the next part, and move @position on: to 0 after the last. They need no lock. */
int fbt_tables_read(const struct fbt_tables *tables, u32 *position, struct fbt_buffer *buffer);
int fbt_stores_read_open_calls(const struct fbt_stores *stores, const struct fbt_clock *clock,
			       u64 now, u32 *position, struct fbt_buffer *buffer);

#endif
