/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A CPU grants the fast path a permit, such as a verdict or an open gate, and
 * exit() on any CPU takes all permits away:
 *
 *	grant				exit
 *
 *	store the permit		store the status
 *	barrier				barrier
 *	load the status			clear every permit
 *
 * Either the exit clears the new permit, or its granter sees the status.
 *
 * This also compiles on the host, given READ_ONCE, WRITE_ONCE and smp_mb.
 */
#ifndef FBT_FIRE_PERMIT_H
#define FBT_FIRE_PERMIT_H

#define fbt_grant(permit, value, exit_status)                  \
	do {                                                   \
		if (READ_ONCE(permit) == (value))              \
			break;                                 \
		WRITE_ONCE(permit, value);                     \
		smp_mb();                                      \
		if (READ_ONCE(exit_status) >= 0)               \
			WRITE_ONCE(permit, (typeof(permit))0); \
	} while (0)

#endif
