/* SPDX-License-Identifier: GPL-2.0 */
/* Lines that are only to be read. */
#ifndef BROWSE_TEXT_PANE_H
#define BROWSE_TEXT_PANE_H

#include "browse/pane.h"

struct pane *text_pane(const char *title, const char *text);

#endif
