// SPDX-License-Identifier: GPL-2.0
#include "browse/node.h"
#include "view/value.h"

/* The data of a step that is not plain. Its event's arrays follow, in the order of their counts. */
struct details {
	const struct function *function;
	const struct fbtrace_event_type *type;
	u64 duration, so_far, asleep, waiting, entry_time;
	u16 nr_values, nr_entry_values, nr_field_words, nr_payload_words;
	u8 step_kind, event_kind, reason;
	bool has_event, timed, entry_filtered;
};

static void add_padded(struct text *out, const void *data, size_t size)
{
	size_t padding = -size % sizeof(u64);

	if (size)
		text_add_bytes(out, data, size);
	memset(text_extend(out, padding), 0, padding);
}

void node_save(struct text *out, struct node head, const void *data, size_t size)
{
	head.words = (size + sizeof(u64) - 1) / sizeof(u64);
	text_add_bytes(out, &head, sizeof(head));
	add_padded(out, data, size);
}

static void describe_event(struct details *details, const struct event *event)
{
	details->has_event = true;
	details->event_kind = event->kind;
	details->type = event->type;
	details->entry_time = event->entry_time;
	details->nr_values = event->nr_values;
	details->nr_entry_values = event->nr_entry_values;
	details->nr_field_words = event->fields.end - event->fields.at;
	if (event->kind == EVENT_TYPED)
		details->nr_payload_words = event->payload.end - event->payload.at;
}

static NOINLINE void add_details(struct text *out, const struct step *step)
{
	const struct event *event = step->event;
	struct details details;

	memset(&details, 0, sizeof(details));
	details.function = step->function;
	details.step_kind = step->kind;
	details.reason = step->reason;
	details.entry_filtered = step->entry_filtered;
	details.so_far = step->so_far;
	details.timed = step->timed;
	if (step->timed) {
		details.duration = step->duration;
		details.asleep = step->costs->asleep;
		details.waiting = step->costs->waiting;
	}
	if (event)
		describe_event(&details, event);

	text_add_bytes(out, &details, sizeof(details));
	if (!event)
		return;
	add_padded(out, event->values, details.nr_values * sizeof(u64));
	add_padded(out, event->entry_values, details.nr_entry_values * sizeof(u64));
	add_padded(out, event->fields.at, details.nr_field_words * sizeof(u64));
	add_padded(out, event->payload.at, details.nr_payload_words * sizeof(u64));
}

static bool is_plain(const struct step *step)
{
	if (step->kind != STEP_ENTER &&
	    (step->kind != STEP_RETURN || step->costs->asleep || step->costs->waiting))
		return false;
	return step->event->fields.at == step->event->fields.end;
}

const struct node *node_save_step(struct text *out, const struct step *step, unsigned int depth,
				  bool failed)
{
	const struct event *event = step->event;
	bool plain = is_plain(step);
	size_t start = out->length, words = plain ? event->nr_values : 0;
	struct node *node = (struct node *)text_extend(out, sizeof(*node) + words * sizeof(u64));

	*node = (struct node){
		.site = event ? event->site : NULL,
		.time = plain && step->timed ? step->duration : step->thread->last_time,
		.depth = depth,
		.cpu = step->thread->cpu,
		.words = words,
		.kind = node_kind_of(step),
		.is_plain = plain,
		.failed = failed,
	};
	for (size_t i = 0; i < words; i++)
		((u64 *)(node + 1))[i] = event->values[i];
	if (plain)
		return node;

	add_details(out, step);
	node = (struct node *)(out->data + start);
	node->words = (out->length - start - sizeof(*node)) / sizeof(u64);
	return node;
}

static void load_details(const struct details *details, struct saved_step *saved)
{
	const u64 *words = (const u64 *)(details + 1);
	struct event *event = &saved->event;

	saved->step.kind = details->step_kind;
	saved->step.reason = details->reason;
	saved->step.event = details->has_event ? event : NULL;
	saved->step.function = details->function;
	saved->step.timed = details->timed;
	saved->step.entry_filtered = details->entry_filtered;
	saved->step.duration = details->duration;
	saved->step.so_far = details->so_far;
	saved->costs.asleep = details->asleep;
	saved->costs.waiting = details->waiting;

	event->kind = details->event_kind;
	event->type = details->type;
	event->entry_time = details->entry_time;
	event->values = words;
	event->nr_values = details->nr_values;
	words += details->nr_values;
	event->entry_values = words;
	event->nr_entry_values = details->nr_entry_values;
	words += details->nr_entry_values;
	event->fields = (struct fields){ words, words + details->nr_field_words };
	words += details->nr_field_words;
	event->payload = (struct fields){ words, words + details->nr_payload_words };
}

void node_load_step(const struct node *node, const struct trace *trace, struct saved_step *saved)
{
	bool returns = node->kind == NODE_CLOSING;

	*saved = (struct saved_step){
		.step = { .event = &saved->event, .costs = &saved->costs },
		.event = { .site = node->site, .cpu = node->cpu, .names = &trace->names },
	};
	if (!node->is_plain || !returns)
		saved->event.time = node->time;
	if (!node->is_plain) {
		load_details(node_data(node), saved);
		return;
	}
	saved->step.kind = returns ? STEP_RETURN : STEP_ENTER;
	saved->step.function = node->site->function;
	saved->step.timed = returns;
	saved->step.duration = returns ? node->time : 0;
	saved->event.kind = returns ? EVENT_RETURN : EVENT_ENTRY;
	saved->event.values = node_data(node);
	saved->event.nr_values = node->words;
}

int step_error(const struct step *step)
{
	bool returns = step->kind == STEP_RETURN || step->kind == STEP_LONE_RETURN;

	return returns && step->event->kind == EVENT_RETURN ? result_error(step->event) : 0;
}
