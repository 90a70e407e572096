/* SPDX-License-Identifier: GPL-2.0 */
/* Turning the module's notes into descriptions: of probes, scripts, the clock and modules. */
#ifndef SOURCE_NOTES_H
#define SOURCE_NOTES_H

#include "arm/probing.h"
#include "kernel/interference.h"
#include "source/build_ids.h"
#include "source/namer.h"

/* Set the first three and zero the rest. */
struct notes {
	struct probing *probing;
	struct writer *writer;
	struct namer *namer;

	bool aggregates; /* some script does */
	struct probes probes;
	struct interference interference;
	struct build_ids build_ids;
};

/* If it @greets, modules that have arrived are given their probes, and may then go on loading. */
int notes_take(struct notes *notes, bool greets);
void notes_free(struct notes *notes);

#endif
