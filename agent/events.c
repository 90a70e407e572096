// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "agent/events.h"
#include "agent/firing.h"

static bool within_limit(u32 depth)
{
	return !image.max_depth || depth <= image.max_depth;
}

/* A signal handler's calls go on from those that it has interrupted. */
static u32 depth_at(const struct thread *thread, const struct level *level)
{
	while (!level->calls && level > thread->seat.levels)
		level--;
	return level->calls ? level->calls->depth : 0;
}

static u32 depth_now(const struct visit *visit)
{
	return depth_at(visit->thread, visit->level);
}

bool thread_is_in_graph(const struct thread *thread)
{
	return depth_at(thread, &thread->seat.levels[AGENT_LEVELS - 1]);
}

static bool admits_within(u32 depth)
{
	return (depth || !image.has_roots) && within_limit(depth + 1);
}

/* It sets only what is read before it is written, as clearing the values would cost the most. */
static void begin_firing(struct fbt_firing *firing, const struct visit *visit,
			 const struct agent_site *site, bool has_values)
{
	firing->visit = visit;
	firing->site = site;
	firing->call = NULL;
	firing->is_new_call = true;
	firing->has_values = has_values;
}

static void deliver(struct fbt_firing *firing)
{
	firing_gather(firing);
	firing_deliver(firing);
}

/* Of the calls at this position, only one that has just jumped here is still on. */
static void make_way(struct level *level, u64 position)
{
	calls_drop_below(level, position);
	if (level->calls && level->calls->frame.call == position && !level->calls->awaits_target)
		calls_drop_below(level, position + 1);
	else if (level->calls)
		level->calls->awaits_target = false;
}

/* A head calls its part once. Any further call of that is a new one, with the head inlined. */
static bool comes_from_head(struct call *caller, const struct agent_function *function)
{
	if (!(function->flags & FBTRACE_PROBE_PART) || !caller || caller->has_called_part ||
	    !(caller->function->flags & FBTRACE_PROBE_HEAD) ||
	    caller->function->family != function->family)
		return false;
	caller->has_called_part = true;
	return true;
}

static void enter(const struct visit *visit, const struct agent_site *site, u64 position)
{
	const struct agent_function *function = site->function;
	bool is_root = function->flags & FBTRACE_PROBE_GRAPH, folds, is_inside, is_admitted;
	struct fbt_firing firing;
	u32 depth;

	make_way(visit->level, position);
	depth = depth_now(visit);
	is_inside = depth || !image.has_roots;
	if (!is_inside && !is_root)
		return;
	begin_firing(&firing, visit, site, true);
	firing.is_new_call = !comes_from_head(visit->level->calls, function);
	folds = !firing.is_new_call && function->flags & FBTRACE_PROBE_FOLDS;
	firing_gather(&firing);
	if (!is_inside && function->root_program && !firing_passes_root(&firing))
		return;

	is_admitted = !folds && within_limit(depth + 1);
	firing.call = function->has_frame ? call_push(visit->level, function, position) : NULL;
	if (firing.call) {
		firing.call->has_entry = true;
		firing.call->is_admitted = is_admitted;
		firing.call->frame.facts.is_new_call = firing.is_new_call;
		firing.call->depth = depth + !folds;
	}
	if (is_admitted)
		firing_deliver(&firing);
}

static struct call *call_at(const struct level *level, u64 position)
{
	return level->calls && level->calls->frame.call == position ? level->calls : NULL;
}

static void end_call(const struct visit *visit, const struct agent_site *site, struct call *call,
		     bool has_values)
{
	struct fbt_firing firing;

	begin_firing(&firing, visit, site, has_values);
	firing.call = call;
	firing.is_new_call = !call || call->frame.facts.is_new_call;
	if (call ? call->is_admitted : admits_within(depth_now(visit)))
		deliver(&firing);
	if (call)
		call_pop(visit->level);
}

static struct call *own_call(struct level *level, const struct agent_site *site, u64 position)
{
	struct call *call;

	calls_drop_below(level, position);
	call = call_at(level, position);
	return call && call->function == site->function && !call->tail_site ? call : NULL;
}

static void leave(const struct visit *visit, const struct agent_site *site, u64 position)
{
	struct call *call = own_call(visit->level, site, position);
	bool has_values = site->kind == AGENT_RETURN;

	/* A jump into the middle of a function is no call of it. */
	if (call || !site->function->is_shared)
		end_call(visit, site, call, has_values);
	while ((call = call_at(visit->level, position)) && call->tail_site)
		end_call(visit, &image.sites[call->tail_site], call, has_values);
}

static u32 chain_tag(const struct agent_site *site)
{
	return FBTRACE_TAG(site - image.sites, 1) | AGENT_CHAINS;
}

static void chain(const struct visit *visit, const struct agent_site *site, u64 position)
{
	struct call *call = own_call(visit->level, site, position);
	u32 depth = depth_now(visit);

	if (!call && site->function->is_shared)
		return;
	if (!call) {
		call = call_push(visit->level, site->function, position);
		if (!call)
			return;
		call->depth = depth;
		call->is_admitted = admits_within(depth);
	}
	if (call->chain >= AGENT_MAX_CHAIN) {
		end_call(visit, site, call, false);
		visit->level->calls->awaits_target = true;
		return;
	}
	call->tail_site = site - image.sites;
	call->awaits_target = true;
	if (call->is_admitted && site->function->is_paired)
		write_remark(visit, chain_tag(site), NULL);
}

static bool has_probed_returns(u64 addr)
{
	for (u32 i = smp_load_acquire(&process.nr_loads); i--;) {
		const struct agent_load *load = &process.loads[i];
		u32 low = 0, high = load->nr_probed;

		if (addr < load->code.start || addr >= load->code.end || !load->is_mapped)
			continue;
		while (low < high) {
			u32 middle = low + (high - low) / 2;

			if (load->probed[middle].end <= addr - load->bias)
				low = middle + 1;
			else
				high = middle;
		}
		return low < load->nr_probed && load->probed[low].start <= addr - load->bias;
	}
	return false;
}

/* A jump through a register may well stay in its function, though never at the entry. */
static bool stays_inside(const struct regs *regs, const struct agent_site *site)
{
	u64 offset = regs->target - (site_address(regs) - site->offset);

	for (u32 i = 0; offset && i < site->function->nr_parts; i++) {
		const struct agent_span *part = &site->function->parts[i];

		if (offset - part->start < part->end - part->start)
			return true;
	}
	return false;
}

void event_at_site(const struct visit *visit, const struct agent_site *site)
{
	u64 position = position_of(visit->thread, site_sp(visit->regs));
	bool chains = visit->regs->tag & AGENT_CHAINS;
	struct fbt_firing firing;

	if (site->kind == AGENT_INDIRECT_TAIL) {
		if (stays_inside(visit->regs, site))
			return;
		chains = has_probed_returns(visit->regs->target);
	}
	if (image.has_programs && site->kind != AGENT_POINT) {
		(site->kind == AGENT_ENTRY ? enter : chains ? chain : leave)(visit, site, position);
	} else if (chains) {
		write_record(visit, &(struct fbt_record){ .tag = chain_tag(site) });
	} else {
		calls_drop_below(visit->level, position);
		begin_firing(&firing, visit, site,
			     site->kind != AGENT_TAIL && site->kind != AGENT_INDIRECT_TAIL);
		if (admits_within(depth_now(visit)))
			deliver(&firing);
	}
}
