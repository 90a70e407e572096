// SPDX-License-Identifier: GPL-2.0
#include <linux/moduleparam.h>

#include "base/grace.h"
#include "fire/hook.h"
#include "text/hooks.h"

#define MAX_HOOKS (1U << 20)
#define NMI_HOOKS_PER_CPU 16

static unsigned int hooks = 16384;
module_param(hooks, uint, 0444);
MODULE_PARM_DESC(hooks, "How many traced tail calls may be in progress at once");

int fbt_hooks_prepare(void)
{
	const unsigned int counts[FBTRACE_LANES] = {
		[FBTRACE_LANE_MAIN] = clamp(hooks, 1U, MAX_HOOKS),
		[FBTRACE_LANE_NMI] = NMI_HOOKS_PER_CPU * num_present_cpus(),
	};
	int lane;

	for (lane = 0; IS_ENABLED(CONFIG_RETHOOK) && lane < FBTRACE_LANES; lane++) {
		if (!fbt_hook_pools[lane])
			fbt_hook_pools[lane] = fbt_alloc_rethooks(
				fbt_on_hooked_return, sizeof(struct fbt_hook), counts[lane]);
		if (!fbt_hook_pools[lane])
			return -ENOMEM;
	}
	return 0;
}

/*
 * No site fires any more and the last has been drained, so the hooks that
 * remain are sleepers'. They free themselves without calling us.
 */
void fbt_hooks_exit(void)
{
	int lane;

	for (lane = 0; lane < FBTRACE_LANES; lane++) {
		if (fbt_hook_pools[lane])
			fbt_stop_rethooks(fbt_hook_pools[lane]);
	}
	fbt_fire_drain();
	for (lane = 0; lane < FBTRACE_LANES; lane++) {
		if (fbt_hook_pools[lane])
			fbt_free_rethooks(fbt_hook_pools[lane]);
	}
}
