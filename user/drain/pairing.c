// SPDX-License-Identifier: GPL-2.0
#include "drain/pairing.h"
#include "trace/step.h"

void strand_renew(struct pairing *pairing, struct strand *strand)
{
	strand->speaker.task.key = strand->context->key;
	strand->speaker.id = ++pairing->nr_speakers;
}

static struct context *new_context(u32 key)
{
	struct context *context = xzalloc(sizeof(*context));

	context->key = key;
	return context;
}

void strand_begin(struct pairing *pairing, struct strand *strand, struct fbtrace_task task,
		  struct map *parked)
{
	strand->speaker.task = task;
	strand->context = new_context(task.tid);
	strand->parked = parked;
	strand_renew(pairing, strand);
}

static void add_remark(struct pairing *pairing, struct strand *strand,
		       const struct raw_event *event, enum fbtrace_record_id id, u64 value)
{
	*lanes_add(&pairing->lanes, &strand->speaker, event->cpu, event->time, FBTRACE_TAG(id, 2),
		   0) = value;
}

static ALWAYS_INLINE u64 *add_event(struct pairing *pairing, struct strand *strand,
				    const struct raw_event *event)
{
	u32 tag = FBTRACE_TAG(pairing->site_base + event->id, 1 + event->nr_values);
	u32 more = event->field_words ? event->nr_values + event->field_words : 0;
	u64 *data = lanes_add(&pairing->lanes, &strand->speaker, event->cpu, event->time,
			      more ? FBTRACE_TAG(FBTRACE_REC_RICH, 2) : tag, more);

	if (more) {
		*data++ = (u64)more << 32 | tag;
		memcpy(data + event->nr_values, event->fields, event->field_words * sizeof(u64));
	}
	for (u32 i = 0; i < event->nr_values; i++)
		data[i] = event->values[i];
	return data;
}

static struct open_call *top_call(const struct strand *strand)
{
	const struct context *context = strand->context;

	return context->calls.count ? &context->calls.items[context->calls.count - 1] : NULL;
}

static bool is_shown(const struct agent_function *function, enum fbtrace_point point)
{
	return !(function->silent_points & FBTRACE_POINT_BIT(point));
}

/* Does the other's result begin with all that this one's has, from the same registers? */
static bool passes_result(const struct agent_values *to, const struct agent_values *from)
{
	for (u32 i = 0; i < to->shown; i++) {
		if (i >= from->shown || to->sources[i].kind != from->sources[i].kind ||
		    to->sources[i].base != from->sources[i].base)
			return false;
	}
	return true;
}

/* The innermost call has left by a jump. @result is the return that ends it, if it has values. */
static void end_by_tail(struct pairing *pairing, struct strand *strand,
			const struct raw_event *result)
{
	const struct open_call *call =
		&strand->context->calls.items[--strand->context->calls.count];
	const struct agent_values *values = pairing->image->sites[call->tail_site].values;
	struct raw_event event = *result;

	event.id = call->tail_site;
	event.nr_values =
		result->nr_values >= values->shown &&
				passes_result(values, pairing->image->sites[result->id].values) ?
			values->shown :
			0;
	event.field_words = event.nr_values && values->strings ? event.field_words : 0;
	if (!call->is_folded && is_shown(call->function, FBTRACE_RETURN))
		add_event(pairing, strand, &event);
}

/* A call whose target was to be probed, and was not, has ended at its jump. */
static NOINLINE void unwind(struct pairing *pairing, struct strand *strand,
			    const struct raw_event *event, u64 position)
{
	const struct open_call *call;

	while ((call = top_call(strand)) && call->position < position) {
		if (call->tail_site && call->awaits_target) {
			end_by_tail(pairing, strand,
				    &(struct raw_event){ event->time, .cpu = event->cpu,
							 .id = call->tail_site });
			continue;
		}
		if (call->entry_site)
			add_remark(pairing, strand, event, FBTRACE_REC_UNWOUND,
				   pairing->site_base + call->entry_site);
		strand->context->calls.count--;
	}
}

static ALWAYS_INLINE struct open_call *unwind_to(struct pairing *pairing, struct strand *strand,
						 const struct raw_event *event, u64 position)
{
	struct open_call *call = top_call(strand);

	if (!call || call->position >= position)
		return call;
	unwind(pairing, strand, event, position);
	return top_call(strand);
}

static ALWAYS_INLINE struct open_call *push_call(struct strand *strand,
						 const struct agent_function *function,
						 u64 position)
{
	const struct open_call *outer = top_call(strand);
	u16 chain = outer && outer->position == position ? outer->chain + 1 : 0;
	struct open_call *call;

	if (strand->context->calls.count == CALLS_MAX_DEPTH)
		strand->context->calls.count = 0;
	call = vec_add(&strand->context->calls);
	*call = (struct open_call){ position, function, .chain = chain };
	return call;
}

/* With programs, the agent has done this. */
static bool folds(const struct pairing *pairing, const struct agent_function *function,
		  struct open_call *caller)
{
	if (!(function->flags & FBTRACE_PROBE_FOLDS) || pairing->image->has_programs || !caller ||
	    caller->has_called_part || !(caller->function->flags & FBTRACE_PROBE_HEAD) ||
	    caller->function->family != function->family)
		return false;
	return caller->has_called_part = true;
}

static ALWAYS_INLINE void enter(struct pairing *pairing, struct strand *strand,
				const struct raw_event *event,
				const struct agent_function *function, u64 position)
{
	struct open_call *caller = unwind_to(pairing, strand, event, position), *call;
	u32 pid = strand->speaker.task.pid, tail_site = 0;
	bool is_folded;
	u64 *values;

	if (caller && caller->position == position && caller->awaits_target) {
		caller->awaits_target = false;
		tail_site = caller->tail_site;
	} else {
		caller = unwind_to(pairing, strand, event, position + 1);
	}
	is_folded = folds(pairing, function, caller);
	if (function->is_paired || (function->has_frame && !pairing->image->has_programs)) {
		call = push_call(strand, function, position);
		call->entry_site = function->is_paired && !is_folded ? event->id : 0;
		call->is_folded = is_folded;
	}
	if (is_folded || !is_shown(function, FBTRACE_ENTRY))
		return;
	values = add_event(pairing, strand, event);
	if (!(function->flags & FBTRACE_PROBE_CALL_SITE) || !event->nr_values)
		return;
	if (tail_site)
		values[event->nr_values - 1] = places_tail_site(
			&pairing->places, pid, pairing->site_base + tail_site, event->time);
	else
		places_take_call_site(&pairing->places, pid, values[event->nr_values - 1],
				      event->time);
}

static ALWAYS_INLINE void leave(struct pairing *pairing, struct strand *strand,
				const struct raw_event *event,
				const struct agent_function *function, u64 position)
{
	const struct open_call *call = unwind_to(pairing, strand, event, position);
	bool has_programs = pairing->image->has_programs,
	     is_hidden = !is_shown(function, FBTRACE_RETURN);

	if (call && call->position == position && call->function == function &&
	    (has_programs || !call->tail_site)) {
		is_hidden |= call->is_folded;
		strand->context->calls.count--;
	} else {
		is_hidden |= function->is_shared && !has_programs;
	}
	if (!is_hidden)
		add_event(pairing, strand, event);
	while (!has_programs && (call = top_call(strand)) && call->position == position &&
	       call->tail_site)
		end_by_tail(pairing, strand, event);
}

void pairing_take_event(struct pairing *pairing, struct strand *strand,
			const struct raw_event *event)
{
	const struct agent_site *site = &pairing->image->sites[event->id];
	u64 position = agent_position(strand->signal_stack, event->sp);

	if (site->kind == AGENT_ENTRY) {
		enter(pairing, strand, event, site->function, position);
	} else if (site->kind != AGENT_POINT) {
		leave(pairing, strand, event, site->function, position);
	} else {
		unwind_to(pairing, strand, event, position);
		add_event(pairing, strand, event);
	}
}

void pairing_take_chain(struct pairing *pairing, struct strand *strand,
			const struct raw_event *event)
{
	const struct agent_function *function = pairing->image->sites[event->id].function;
	u64 position = agent_position(strand->signal_stack, event->sp);
	struct open_call *call = unwind_to(pairing, strand, event, position);

	if (!call || call->position != position || call->function != function || call->tail_site) {
		if (function->is_shared || pairing->image->has_programs)
			return;
		call = push_call(strand, function, position);
	}
	call->tail_site = event->id;
	call->awaits_target = true;
	if (call->chain >= AGENT_MAX_CHAIN && !pairing->image->has_programs) {
		end_by_tail(pairing, strand, event);
		top_call(strand)->awaits_target = true;
	}
}

void pairing_take_landing(struct pairing *pairing, struct strand *strand,
			  const struct raw_event *event)
{
	unwind_to(pairing, strand, event, agent_position(strand->signal_stack, event->sp));
}

/* The kernel tells of the end of a thread, but not of a context. */
static void end_context(struct pairing *pairing, struct strand *strand, struct context *context)
{
	if (strand->speaker.time &&
	    (context->key & TASK_KEY_CONTEXT || !pairing->kernel_tells_exits))
		add_remark(pairing, strand,
			   &(struct raw_event){ strand->speaker.time, .cpu = strand->speaker.cpu },
			   FBTRACE_REC_EXIT, context->key);
	free(context->calls.items);
	free(context);
}

/* A setcontext() to where nothing was put by is a longjmp. */
void pairing_take_switch(struct pairing *pairing, struct strand *strand,
			 const struct raw_event *event, bool comes_back)
{
	u64 target = event->values[0], own = event->values[1];
	struct context *next, *stale = comes_back ? map_get(strand->parked, own) : NULL;

	unwind_to(pairing, strand, event, agent_position(strand->signal_stack, own - sizeof(u64)));
	if (comes_back)
		map_set(strand->parked, own, strand->context);
	if (stale)
		end_context(pairing, strand, stale);
	next = map_get(strand->parked, target);
	if (!comes_back && !next) {
		unwind_to(pairing, strand, event, agent_position(strand->signal_stack, target));
		return;
	}
	if (!comes_back) {
		unwind_to(pairing, strand, event, ~0ULL);
		end_context(pairing, strand, strand->context);
	}
	if (next)
		map_remove(strand->parked, target);
	strand->context = next ?: new_context(TASK_KEY_CONTEXT | ++pairing->nr_contexts);
	strand_renew(pairing, strand);
}

/* A reader takes the task record that follows as its cue to distrust the open calls. */
void pairing_take_loss(struct pairing *pairing, struct strand *strand, u32 cpu,
		       struct fbtrace_gap gap)
{
	u32 tag = FBTRACE_TAG(FBTRACE_REC_LOST, 1 + WORDS_OF(gap));
	u64 *data = lanes_add(&pairing->lanes, &strand->speaker, cpu,
			      pairing_time(pairing, gap.first), tag, 0);

	gap.last = pairing_time(pairing, gap.last);
	gap.first = strand->speaker.time;
	gap.last = gap.last > gap.first ? gap.last : gap.first;
	memcpy(data, &gap, sizeof(gap));
	strand->context->calls.count = 0;
	strand_renew(pairing, strand);
}

void strand_end(struct pairing *pairing, struct strand *strand, bool by_exec)
{
	/* The thread lives on in the kernel's events. */
	if (by_exec && pairing->kernel_tells_exits)
		unwind_to(pairing, strand,
			  &(struct raw_event){ strand->speaker.time, .cpu = strand->speaker.cpu },
			  ~0ULL);
	end_context(pairing, strand, strand->context);
}

void contexts_end(struct pairing *pairing, struct strand *last, struct map *parked)
{
	map_for_each(entry, parked)
		end_context(pairing, last, entry->value);
	map_free(parked);
}
