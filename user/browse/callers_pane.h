/* SPDX-License-Identifier: GPL-2.0 */
/* Who called one function, how often, and for how long. */
#ifndef BROWSE_CALLERS_PANE_H
#define BROWSE_CALLERS_PANE_H

#include "browse/callers.h"
#include "browse/pane.h"

struct pane *callers_pane(const struct callers *callers, const char *label);

#endif
