/* SPDX-License-Identifier: GPL-2.0 */
/* Calling other modules from probe context. */
#ifndef FBT_FIRE_HANDLER_H
#define FBT_FIRE_HANDLER_H

#include "fire/probe.h"
#include "fire/sink.h"

/*
 * While a function's handler runs, the context of its event, which a trap would
 * otherwise hide from the events that the handler emits. Else FBT_NO_CONTEXT.
 */
DECLARE_PER_CPU(u32, fbt_handler_context);

void fbt_handler_call(const struct fbt_handler *handler, const struct fbt_event *event);

#endif
