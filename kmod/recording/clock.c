// SPDX-License-Identifier: GPL-2.0
/*
 * The TSC is fast, but only a trace's reader can turn it into CLOCK_MONOTONIC, and
 * a suspend resets it or lets it run on while that stands still. So ticks follow
 * CLOCK_MONOTONIC itself for a script that shows times, and around a suspend.
 */
#include <linux/device.h>
#include <linux/math64.h>
#include <linux/pm_domain.h>
#include <linux/slab.h>
#include <linux/stop_machine.h>
#include <linux/time_namespace.h>
#include <asm/tsc.h>

#include "recording/clock.h"
#include "base/lock.h"

#define SAMPLE_TRIES 3

static bool suspending;

static bool tsc_is_trusted(void)
{
	return boot_cpu_has(X86_FEATURE_TSC) && tsc_khz && !check_tsc_unstable();
}

bool fbt_clock_has_failed(const struct fbt_clock *clock)
{
	return READ_ONCE(clock->by_tsc) && !tsc_is_trusted();
}

static bool should_use_tsc(const struct fbt_recording *recording)
{
	return tsc_is_trusted() && !suspending && !recording->needs_exact_time;
}

/* The TSC and the kernel's CLOCK_MONOTONIC, from the try that was least disturbed. */
static struct fbtrace_time read_both(void)
{
	struct fbtrace_time best = {};
	u64 narrowest = U64_MAX;
	int i;

	for (i = 0; i < SAMPLE_TRIES; i++) {
		u64 before = rdtsc_ordered(), ns = ktime_get_mono_fast_ns();
		u64 width = rdtsc_ordered() - before;

		if (width < narrowest) {
			narrowest = width;
			best = (struct fbtrace_time){ before + width / 2, ns };
		}
	}
	return best;
}

static struct fbtrace_time time_of(const struct fbt_clock *clock, struct fbtrace_time both)
{
	return (struct fbtrace_time){ (clock->by_tsc ? both.ticks : both.ns) +
					      clock->offsets[clock->by_tsc],
				      both.ns + clock->namespace_offset };
}

struct fbtrace_time fbt_clock_sample(const struct fbt_clock *clock)
{
	struct fbtrace_time time;

	preempt_disable();
	time = time_of(clock, read_both());
	preempt_enable();
	return time;
}

static u64 slope_of(bool by_tsc)
{
	return by_tsc ? div_u64((u64)NSEC_PER_MSEC << FBT_SLOPE_SHIFT, tsc_khz) :
			BIT_ULL(FBT_SLOPE_SHIFT);
}

/* So many ticks are less than @ns, whichever source they follow meanwhile. */
u64 fbt_clock_surely_within(u64 ns)
{
	/* A quotient that overflows would trap. */
	ns = min(ns, BIT_ULL(56));
	return min(ns, mul_u64_u32_div(ns, tsc_khz, NSEC_PER_MSEC)) / 8 * 7;
}

void fbt_clock_free(struct fbt_clock *clock)
{
	struct fbt_span *span;

	while ((span = clock->span.earlier)) {
		clock->span.earlier = span->earlier;
		kfree(span);
	}
}

void fbt_clock_move(struct fbt_clock *to, struct fbt_clock *from)
{
	fbt_clock_free(to);
	*to = *from;
	from->span.start = 0;
	from->span.earlier = NULL;
}

void fbt_clock_start(struct fbt_recording *recording)
{
	struct fbt_clock *clock = &recording->sink.clock;
	struct timespec64 offset = {};

	fbt_clock_free(clock);
	timens_add_monotonic(&offset);
	*clock = (struct fbt_clock){ .by_tsc = should_use_tsc(recording),
				     .namespace_offset = timespec64_to_ns(&offset) };
	clock->offsets[false] = clock->namespace_offset;
	clock->span.slope = slope_of(clock->by_tsc);
}

static struct fbtrace_clock_note *add_note(struct fbt_recording *recording)
{
	struct fbtrace_clock_note *note = fbt_buffer_add_item(&recording->notes, sizeof(*note));

	if (note)
		note->note = FBTRACE_NOTE_CLOCK;
	return note;
}

int fbt_clock_note(struct fbt_recording *recording)
{
	struct fbtrace_clock_note *note = add_note(recording);

	if (!note)
		return -ENOMEM;
	note->time = fbt_clock_sample(&recording->sink.clock);
	return 0;
}

struct change {
	struct fbt_sink *sink;
	struct fbtrace_clock_note *note;
	struct fbt_span *ended;
};

static int change_source(void *data)
{
	const struct change *change = data;
	struct fbt_clock *clock = &change->sink->clock;
	struct fbtrace_time both = read_both(), now = time_of(clock, both);
	bool by_tsc = !clock->by_tsc;
	int cpu;

	*change->ended = clock->span;
	smp_store_release(&clock->span.earlier, change->ended);
	smp_store_release(&clock->span.start, now.ticks);
	smp_store_release(&clock->span.slope, slope_of(by_tsc));
	clock->offsets[by_tsc] = now.ticks - (by_tsc ? both.ticks : both.ns);
	smp_store_release(&clock->by_tsc, by_tsc);
	change->note->time = now;

	for_each_possible_cpu(cpu) {
		struct fbt_cpu *state = per_cpu_ptr(change->sink->cpus, cpu);

		fbt_drop_verdict(state);
		fbt_lane_set_bias(&state->streams[FBTRACE_LANE_MAIN].lane, clock->offsets[by_tsc]);
	}
	return 0;
}

/* The note comes first, so that a recorder that samples the new source also finds that. */
int fbt_clock_review(struct fbt_recording *recording)
{
	struct change change = { &recording->sink };

	if (!recording->running || recording->sink.clock.by_tsc == should_use_tsc(recording))
		return 0;
	change.ended = kmalloc(sizeof(*change.ended), GFP_KERNEL);
	change.note = change.ended ? add_note(recording) : NULL;
	if (!change.note) {
		kfree(change.ended);
		return -ENOMEM;
	}
	recording->tsc_failed |= !suspending && fbt_clock_has_failed(&recording->sink.clock);
	stop_machine(change_source, &change, NULL);
	return 0;
}

static void set_suspending(bool value)
{
	struct fbt_recording *recording;

	mutex_lock(&fbt_lock);
	suspending = value;
	list_for_each_entry(recording, &fbt_recordings, link)
		recording->tsc_failed |= fbt_clock_review(recording) != 0;
	mutex_unlock(&fbt_lock);
}

static int before_suspend(struct device *unused)
{
	set_suspending(true);
	return 0;
}

static void after_resume(struct device *unused)
{
	set_suspending(false);
}

/*
 * A PM notifier could not take our lock: ftrace registers one of its own while it holds
 * ftrace_lock, which we wait for with ours held. A device's callbacks run outside that chain.
 */
static struct dev_pm_domain domain = { .ops = { .prepare = before_suspend,
						.complete = after_resume } };
static struct device *sleeper;

int __init fbt_clocks_init(void)
{
	sleeper = root_device_register(KBUILD_MODNAME);
	if (IS_ERR(sleeper))
		return PTR_ERR(sleeper);
	dev_pm_domain_set(sleeper, &domain);
	return 0;
}

void fbt_clocks_exit(void)
{
	dev_pm_domain_set(sleeper, NULL);
	root_device_unregister(sleeper);
}
