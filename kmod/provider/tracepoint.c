// SPDX-License-Identifier: GPL-2.0
/* The tracepoints that tracefs has events for. fire/point.c fires them. */
#include <linux/slab.h>
#include <linux/trace_events.h>

#include "base/lock.h"
#include "compat/compat.h"
#include "fire/point.h"
#include "provider/provider.h"

struct hook {
	struct fbt_probe probe;
	struct list_head link;
	struct tracepoint *tracepoint;
	struct module *module;
	unsigned int users;
	bool is_registered;
};

static LIST_HEAD(hooks);

static bool accepts(const struct fbtrace_request *request)
{
	return !request->offset;
}

static int visit_event(struct trace_event_call *event, fbt_symbol_fn *visit, void *data)
{
	char name[FBTRACE_MAX_NAME / 2];

	if (!(event->flags & TRACE_EVENT_FL_TRACEPOINT) || !event->tp)
		return 0;
	snprintf(name, sizeof(name), "%s:%s", event->class->system, event->tp->name);
	return visit(data, name, (unsigned long)event->tp, 0);
}

static int list(const struct fbt_object *object, fbt_symbol_fn *visit, void *data)
{
	struct trace_event_call *event;
	unsigned int i;
	int err = 0;

	if (object->module) {
		for (i = 0; !err && i < object->module->num_trace_events; i++)
			err = visit_event(object->module->trace_events[i], visit, data);
		return err;
	}
	down_read(fbt_kernel.trace_events_lock);
	list_for_each_entry(event, fbt_kernel.trace_events, list) {
		if (!err && fbt_is_in_kernel_image(event))
			err = visit_event(event, visit, data);
	}
	up_read(fbt_kernel.trace_events_lock);
	return err;
}

static void note_if_wanted(struct tracepoint *tracepoint, void *wanted)
{
	if (*(struct tracepoint **)wanted == tracepoint)
		*(struct tracepoint **)wanted = NULL;
}

/* Not by the list, whose lock must not be taken within that of the kprobes. */
static bool is_tracepoint(const struct fbt_object *object, unsigned long addr)
{
	struct tracepoint *wanted = (struct tracepoint *)addr;
	unsigned int i;

	if (!object->module)
		for_each_kernel_tracepoint(note_if_wanted, &wanted);
	for (i = 0; object->module && i < object->module->num_tracepoints; i++)
		note_if_wanted(tracepoint_ptr_deref(&object->module->tracepoints_ptrs[i]), &wanted);
	return addr && !wanted;
}

static bool has(const struct fbt_object *object, const char *name, unsigned long addr)
{
	const char *colon = strchr(name, ':');

	return colon && is_tracepoint(object, addr) &&
	       !strcmp(((struct tracepoint *)addr)->name, colon + 1);
}

static struct fbt_probe *find(const struct fbt_target *target, enum fbtrace_kind kind)
{
	struct hook *hook;

	list_for_each_entry(hook, &hooks, link) {
		if ((unsigned long)hook->tracepoint == target->addr)
			return &hook->probe;
	}
	return NULL;
}

static enum fbtrace_refusal claim(const struct fbt_target *target, enum fbtrace_kind kind,
				  struct fbt_probe **probe)
{
	struct hook *hook;

	if (!is_tracepoint(target->object, target->addr))
		return FBTRACE_REFUSE_NOT_FUNCTION;
	*probe = find(target, kind);
	if (!*probe) {
		hook = kzalloc(sizeof(*hook), GFP_KERNEL);
		if (!hook)
			return FBTRACE_REFUSE_NO_MEMORY;
		fbt_probe_init(&hook->probe, FBTRACE_KIND_POINT);
		hook->tracepoint = (struct tracepoint *)target->addr;
		hook->module = target->object->module;
		list_add(&hook->link, &hooks);
		*probe = &hook->probe;
	}
	container_of(*probe, struct hook, probe)->users++;
	return FBTRACE_OK;
}

static void release(struct fbt_probe *probe)
{
	container_of(probe, struct hook, probe)->users--;
}

static int commit(void)
{
	bool must_wait = false;
	struct hook *hook, *next;
	int err = 0;

	list_for_each_entry(hook, &hooks, link) {
		bool wanted = hook->users && (!hook->module || module_is_live(hook->module));

		if (wanted && !hook->is_registered && !err) {
			err = tracepoint_probe_register(hook->tracepoint, fbt_on_tracepoint,
							&hook->probe);
			hook->is_registered = !err;
		} else if (!wanted && hook->is_registered) {
			tracepoint_probe_unregister(hook->tracepoint, fbt_on_tracepoint,
						    &hook->probe);
			hook->is_registered = false;
			must_wait = true;
		}
		cond_resched();
	}
	if (must_wait)
		tracepoint_synchronize_unregister();
	list_for_each_entry_safe(hook, next, &hooks, link) {
		if (!hook->users) {
			list_del(&hook->link);
			kfree(hook);
		}
	}
	return err;
}

/* The kernel wants a module's tracepoints left alone by the time that its own notifier runs. */
static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	if (state == MODULE_STATE_GOING) {
		mutex_lock(&fbt_lock);
		commit();
		mutex_unlock(&fbt_lock);
	}
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = on_module, .priority = INT_MAX };

static int init(void)
{
	return register_module_notifier(&notifier);
}

static void stop(void)
{
	unregister_module_notifier(&notifier);
}

const struct fbt_provider fbt_tracepoint_provider = {
	.points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT),
	.kinds = { FBTRACE_KIND_POINT },
	.accepts = accepts,
	.list = list,
	.has = has,
	.find = find,
	.claim = claim,
	.release = release,
	.count_sites = fbt_count_one_site,
	.commit = commit,
	.init = init,
	.exit = stop,
};
