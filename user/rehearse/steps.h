/* SPDX-License-Identifier: GPL-2.0 */
/* What the module is put through. This loads it, so it is only for the guest's first process. */
#ifndef REHEARSE_STEPS_H
#define REHEARSE_STEPS_H

void steps_take(void);

#endif
