/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The aggregations of a script that gives orders about them: printa(), clear(), trunc() and
 * the like. The recorder takes the rows away from its sources, so no update is lost to a
 * clear(). It carries out a round's orders in order of time, on the rows as they are by then.
 */
#ifndef RECORD_LEDGER_H
#define RECORD_LEDGER_H

#include "trace/rows.h"
#include "trace/writer.h"

struct order {
	u64 ticks;
	size_t index; /* among the round's */
	u16 number;
	s64 operand;
	char *option, *value;
};

/* All zeroes is one that is not kept. */
struct ledger {
	struct writer *writer; /* NULL until it is */
	size_t outputs_seen;
	struct rows rows;
	struct sorting sorting;
	VEC(struct order) orders;
	u32 prints;
};

/* Starts to keep it, if the outputs that have been described call for that. */
void ledger_consider(struct ledger *ledger, struct writer *writer);
/* Takes a run of struct fbtrace_row. */
void ledger_add_rows(void *ledger, const u8 *rows, size_t size);
void ledger_carry_out(struct ledger *ledger);
void ledger_write_rows(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

#endif
