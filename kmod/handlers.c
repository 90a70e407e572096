// SPDX-License-Identifier: GPL-2.0
/*
 * Other modules' callbacks. A handler is a recording that is never started, so it
 * shares probes and follows modules as any other does.
 */
#include <linux/slab.h>

#include "base/lock.h"
#include "handlers.h"
#include "recording/batch.h"
#include "recording/control.h"

struct fbtrace_attachment {
	struct list_head link;
	const struct module *owner;
	struct fbt_recording *recording;
	struct fbt_handler handler;
};

static LIST_HEAD(attachments);

struct search {
	const struct fbtrace_handler *handler;
	unsigned int seen;
	unsigned long addr;
};

static int match_symbol(void *data, const char *symbol, unsigned long addr, size_t length)
{
	struct search *search = data;

	if (!strcmp(symbol, search->handler->symbol) &&
	    ++search->seen == (search->handler->nth ?: 1))
		search->addr = addr;
	return 0;
}

static int find_function(const struct fbtrace_handler *handler, const char *module, u64 *addr)
{
	const struct fbt_object *object = fbt_object_find(module);
	struct search search = { .handler = handler };

	if (!object)
		return 0;
	fbt_symbols_walk(object, match_symbol, &search);
	*addr = search.addr;
	if (!search.addr)
		return -ENOENT;
	return search.seen > 1 && !handler->nth ? -ENOTUNIQ : 0;
}

static int add_probe(struct fbt_recording *recording, struct fbtrace_handler *handler)
{
	const char *module = handler->module ?: FBT_KERNEL_NAME;
	struct fbtrace_request request = {
		.symbol = strlen(module) + 1,
		.nth = handler->nth,
		.points = (handler->on_entry ? FBTRACE_POINT_BIT(FBTRACE_ENTRY) : 0) |
			  (handler->on_return ? FBTRACE_POINT_BIT(FBTRACE_RETURN) : 0),
		.engine = handler->engine,
	};
	struct fbt_batch batch = { .requests = &request, .count = 1 };
	int err;

	if (!request.points || handler->engine >= FBTRACE_ENGINES || handler->nth > U16_MAX ||
	    !handler->symbol || strlen(module) >= MODULE_NAME_LEN ||
	    strlen(handler->symbol) >= FBTRACE_MAX_NAME)
		return -EINVAL;
	batch.names = kasprintf(GFP_KERNEL, "%s%c%s", module, '\0', handler->symbol);
	if (!batch.names)
		return -ENOMEM;
	err = find_function(handler, module, &request.addr);
	err = err ?: fbt_batch_add(recording, &batch, NULL);
	kfree(batch.names);
	handler->refusal = request.refusal;
	return err == -ECANCELED ? -EPERM : err;
}

static void detach(struct fbtrace_attachment *attachment)
{
	if (attachment->recording)
		fbt_recording_destroy(attachment->recording);
	list_del(&attachment->link);
	kfree(attachment);
}

/* To typed events, unless there is a @function. */
static struct fbtrace_attachment *attach(const struct fbt_handler *handler,
					 struct fbtrace_handler *function, struct module *owner)
{
	struct fbtrace_attachment *attachment = kzalloc(sizeof(*attachment), GFP_KERNEL);
	struct fbt_recording *recording;
	int err = -ENOMEM;

	if (!attachment)
		return ERR_PTR(err);
	attachment->owner = owner;
	attachment->handler = *handler;

	mutex_lock(&fbt_lock);
	list_add(&attachment->link, &attachments);
	recording = attachment->recording = fbt_recording_create(false);
	if (recording) {
		recording->sink.handler = &attachment->handler;
		err = function ? add_probe(recording, function) :
				 fbt_recording_hear_typed(recording);
	}
	if (err)
		detach(attachment);
	mutex_unlock(&fbt_lock);
	return err ? ERR_PTR(err) : attachment;
}

struct fbtrace_attachment *__fbtrace_attach_function(struct fbtrace_handler *handler,
						     struct module *owner)
{
	return attach(&(struct fbt_handler){ *handler }, handler, owner);
}
EXPORT_SYMBOL_GPL(__fbtrace_attach_function);

struct fbtrace_attachment *__fbtrace_attach_events(unsigned int id, fbtrace_event_fn *on_event,
						   void *data, struct module *owner)
{
	if (!on_event || id > FBTRACE_LAST_TYPE)
		return ERR_PTR(-EINVAL);
	return attach(&(struct fbt_handler){ { .data = data }, on_event, id }, NULL, owner);
}
EXPORT_SYMBOL_GPL(__fbtrace_attach_events);

void fbtrace_detach(struct fbtrace_attachment *attachment)
{
	if (IS_ERR_OR_NULL(attachment))
		return;
	mutex_lock(&fbt_lock);
	detach(attachment);
	mutex_unlock(&fbt_lock);
}
EXPORT_SYMBOL_GPL(fbtrace_detach);

void fbt_handlers_drop(const struct module *owner)
{
	struct fbtrace_attachment *attachment, *next;

	list_for_each_entry_safe(attachment, next, &attachments, link) {
		if (attachment->owner == owner)
			detach(attachment);
	}
}
