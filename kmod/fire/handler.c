// SPDX-License-Identifier: GPL-2.0
#include "fire/handler.h"

DEFINE_PER_CPU(u32, fbt_handler_context) = FBT_NO_CONTEXT;

static void tell_of_call(const struct fbtrace_handler *handler, const struct fbt_event *event)
{
	const struct fbtrace_call call = {
		.function = event->function,
		.frame = (unsigned long)event->sp,
		.registers = event->values,
		.offset = event->ip - event->function,
		.context = fbt_context_kind(event->context),
	};
	u32 outer = raw_cpu_read(fbt_handler_context);

	raw_cpu_write(fbt_handler_context, event->context);
	if (event->kind == FBTRACE_KIND_ENTRY)
		handler->on_entry(handler->data, &call);
	else if (!event->fault)
		handler->on_return(handler->data, &call);
	else if (handler->on_missed)
		handler->on_missed(handler->data);
	raw_cpu_write(fbt_handler_context, outer);
}

void fbt_handler_call(const struct fbt_handler *handler, const struct fbt_event *event)
{
	if (event->kind != FBTRACE_KIND_TYPED)
		tell_of_call(&handler->calls, event);
	else if (!event->fault && (!handler->type_id || handler->type_id == event->typed->type->id))
		handler->on_event(handler->calls.data, event->typed->type, event->typed->values);
}
