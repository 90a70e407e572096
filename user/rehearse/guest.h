/* SPDX-License-Identifier: GPL-2.0 */
/* The guest's first process. */
#ifndef REHEARSE_GUEST_H
#define REHEARSE_GUEST_H

/* Returns, having done nothing, unless this process is that. */
void guest_take_over(int argc, char **argv);

#endif
