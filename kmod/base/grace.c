// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/rcupdate.h>
#include <linux/smp.h>

#include "base/grace.h"

void fbt_fire_sync(void)
{
	/* A CPU on its way up or down runs probed code but takes no IPI. */
	cpus_read_lock();
	kick_all_cpus_sync();
	cpus_read_unlock();
}

void fbt_fire_drain(void)
{
	fbt_fire_sync();
	/* Tasks RCU covers preempted tasks but overlooks the idle ones. */
	synchronize_rcu_tasks_rude();
	synchronize_rcu_tasks();
}
