// SPDX-License-Identifier: GPL-2.0
/* BEGIN, END, ticks and profiles. Each is one recording's, and keeps to its time. */
#include <linux/cpuhotplug.h>
#include <linux/hrtimer.h>
#include <linux/slab.h>
#include <asm/irq_regs.h>

#include "compat/compat.h"
#include "fire/point.h"
#include "fire/stream.h"
#include "provider/provider.h"

/* A tick that is no faster wakes the recorder, which may have something to print on time. */
#define SLOW_TICK (10 * NSEC_PER_MSEC)

struct bell {
	struct hrtimer hrtimer;
	struct timer *timer;
};

struct timer {
	struct fbt_probe probe;
	struct fbt_sink *sink;
	u64 when; /* an enum fbtrace_timer, or a period */
	bool is_running;
	struct bell tick;
	struct bell __percpu *profiles; /* NULL unless it is one */
	struct hlist_node on_each_cpu;
};

static enum cpuhp_state hotplug_state;

static enum hrtimer_restart on_bell(struct hrtimer *hrtimer)
{
	struct timer *timer = container_of(hrtimer, struct bell, hrtimer)->timer;
	unsigned long flags = fbt_interrupts_off();
	u32 guard;

	fbt_fire_timer(&timer->probe, hardirq_count() ? get_irq_regs() : NULL, timer->profiles);
	if (!timer->profiles && timer->when >= SLOW_TICK && !timer->sink->flight) {
		guard = fbt_guard_enter();
		WRITE_ONCE(timer->sink->has_news, true);
		fbt_alert_reader(raw_cpu_ptr(timer->sink->cpus));
		fbt_guard_exit(guard);
	}
	fbt_interrupts_restore(flags);
	hrtimer_forward_now(hrtimer, timer->when);
	return HRTIMER_RESTART;
}

static void set_bell(struct bell *bell, struct timer *timer, enum hrtimer_mode mode)
{
	bell->timer = timer;
	hrtimer_setup(&bell->hrtimer, on_bell, CLOCK_MONOTONIC, mode);
	hrtimer_start(&bell->hrtimer, timer->when, mode);
}

/* These two run on the CPU itself. */
static int start_profile(unsigned int cpu, struct hlist_node *node)
{
	struct timer *timer = hlist_entry(node, struct timer, on_each_cpu);

	set_bell(per_cpu_ptr(timer->profiles, cpu), timer, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static int stop_profile(unsigned int cpu, struct hlist_node *node)
{
	struct timer *timer = hlist_entry(node, struct timer, on_each_cpu);

	hrtimer_cancel(&per_cpu_ptr(timer->profiles, cpu)->hrtimer);
	return 0;
}

static void set_running(struct timer *timer, bool runs)
{
	if (timer->when < FBTRACE_MIN_PERIOD || timer->is_running == runs)
		return;
	timer->is_running = runs;
	if (runs && timer->profiles)
		cpuhp_state_add_instance(hotplug_state, &timer->on_each_cpu);
	else if (timer->profiles)
		cpuhp_state_remove_instance(hotplug_state, &timer->on_each_cpu);
	else if (runs)
		set_bell(&timer->tick, timer, HRTIMER_MODE_REL_HARD);
	else
		hrtimer_cancel(&timer->tick.hrtimer);
}

static void follow(struct fbt_probe *probe, enum fbt_stage stage)
{
	struct timer *timer = container_of(probe, struct timer, probe);

	set_running(timer, stage == FBT_STAGE_RUNS);
	if ((stage == FBT_STAGE_BEGINS && timer->when == FBTRACE_TIMER_BEGIN) ||
	    (stage == FBT_STAGE_ENDS && timer->when == FBTRACE_TIMER_END))
		fbt_fire_bookend(probe);
}

static bool accepts(const struct fbtrace_request *request)
{
	u64 period = request->addr & ~FBTRACE_TIMER_PROFILE;

	return !request->offset &&
	       (request->addr == FBTRACE_TIMER_BEGIN || request->addr == FBTRACE_TIMER_END ||
		(period >= FBTRACE_MIN_PERIOD && period <= FBTRACE_MAX_PERIOD));
}

static struct fbt_probe *find(const struct fbt_target *target, enum fbtrace_kind kind)
{
	return NULL;
}

static enum fbtrace_refusal claim(const struct fbt_target *target, enum fbtrace_kind kind,
				  struct fbt_probe **probe)
{
	struct timer *timer = kzalloc(sizeof(*timer), GFP_KERNEL);

	if (!timer)
		return FBTRACE_REFUSE_NO_MEMORY;
	if (target->addr & FBTRACE_TIMER_PROFILE) {
		timer->profiles = alloc_percpu(struct bell);
		if (!timer->profiles) {
			kfree(timer);
			return FBTRACE_REFUSE_NO_MEMORY;
		}
	}
	fbt_probe_init(&timer->probe, FBTRACE_KIND_POINT);
	timer->sink = target->sink;
	timer->when = target->addr & ~FBTRACE_TIMER_PROFILE;
	*probe = &timer->probe;
	return FBTRACE_OK;
}

/* Once its bells have stopped, nothing else can be firing it. */
static void release(struct fbt_probe *probe)
{
	struct timer *timer = container_of(probe, struct timer, probe);

	set_running(timer, false);
	free_percpu(timer->profiles);
	kfree(timer);
}

static int init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "fbtrace/profile:online",
					    start_profile, stop_profile);

	hotplug_state = state;
	return min(state, 0);
}

static void stop(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}

const struct fbt_provider fbt_timer_provider = {
	.points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT),
	.kinds = { FBTRACE_KIND_POINT },
	.accepts = accepts,
	.find = find,
	.claim = claim,
	.release = release,
	.count_sites = fbt_count_one_site,
	.follow = follow,
	.init = init,
	.exit = stop,
};
