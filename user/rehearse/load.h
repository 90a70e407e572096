/* SPDX-License-Identifier: GPL-2.0 */
/* Processes that keep the guest's kernel busy, and check the results that it gives them. */
#ifndef REHEARSE_LOAD_H
#define REHEARSE_LOAD_H

/* These give the rehearsal up if one of the processes has failed. */
void load_start(void);
/* Returns when each has done some more work. */
void load_await(void);
void load_stop(void);

#endif
