/* SPDX-License-Identifier: GPL-2.0 */
/* The table of report --summary, with as many of its columns as fit. */
#ifndef BROWSE_SUMMARY_PANE_H
#define BROWSE_SUMMARY_PANE_H

#include "browse/pane.h"
#include "view/profile.h"

struct pane *summary_pane(struct profile *profile, enum measure sort);

#endif
