/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Which call an event belongs to, and whether the graph and the limits admit it. */
#ifndef AGENT_EVENTS_H
#define AGENT_EVENTS_H

#include "agent/write.h"

void event_at_site(const struct visit *visit, const struct agent_site *site);
bool thread_is_in_graph(const struct thread *thread);

#endif
