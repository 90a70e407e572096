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

	if (event->kind == FBTRACE_KIND_ENTRY)
		handler->on_entry(handler->data, &call);
	else if (!event->fault)
		handler->on_return(handler->data, &call);
	else if (handler->on_missed)
		handler->on_missed(handler->data);
}

void fbt_handler_call(const struct fbt_handler *handler, const struct fbt_event *event)
{
	bool is_typed = event->kind == FBTRACE_KIND_TYPED;
	u32 outer = raw_cpu_read(fbt_handler_context);
	const struct fbt_typed *typed = event->typed;

	/* A callback for typed events that emitted would hear itself for ever. */
	raw_cpu_write(fbt_handler_context, is_typed ? FBT_NO_CONTEXT : event->context);
	if (!is_typed)
		tell_of_call(&handler->calls, event);
	else if (!event->fault && (!handler->type_id || handler->type_id == typed->type->id))
		handler->on_event(handler->calls.data, typed->type, typed->values);
	raw_cpu_write(fbt_handler_context, outer);
}
