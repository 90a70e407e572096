// SPDX-License-Identifier: GPL-2.0
#include "fire/typed.h"
#include "fire/fire.h"
#include "fire/handler.h"

struct fbt_typed_room __percpu *fbt_typed_room __ro_after_init;
struct fbt_probe fbt_typed_probe;

static bool is_integer(const struct fbtrace_event_field *field)
{
	return field->type == FBTRACE_SIGNED || field->type == FBTRACE_UNSIGNED;
}

int fbt_typed_check(const struct fbt_typed *typed)
{
	const struct fbtrace_event_field *fields = typed->type->fields;
	u64 payload = 0;
	unsigned int i;

	if (!typed->type->id || typed->count > FBTRACE_MAX_FIELDS ||
	    (typed->count < FBTRACE_MAX_FIELDS && fields[typed->count].name[0]))
		return -EINVAL;
	for (i = 0; i < typed->count; i++) {
		u64 size = typed->values[i].size;

		if (!fields[i].name[0] || is_integer(&fields[i]) != (size == FBTRACE_NO_SIZE))
			return -EINVAL;
		payload += size == FBTRACE_NO_SIZE ? sizeof(u64) : min_t(u64, size, U16_MAX);
	}
	return payload <= FBTRACE_MAX_PAYLOAD ? 0 : -EMSGSIZE;
}

/* Returns the number of words. */
static unsigned int encode(const struct fbt_typed *typed, u64 *words)
{
	u64 *data = words;
	unsigned int i;

	*data++ = typed->type->id;
	for (i = 0; i < typed->count; i++) {
		const struct fbtrace_value *value = &typed->values[i];
		enum fbtrace_value_type type = typed->type->fields[i].type;
		struct fbtrace_field field = { .size = value->size };

		if (value->size == FBTRACE_NO_SIZE) {
			field.kind = FBTRACE_FIELD_INTEGER;
			field.flags = type == FBTRACE_SIGNED ? FBTRACE_FIELD_SIGNED : 0;
			field.index = field.size = sizeof(u64);
			data[1] = value->word;
		} else {
			field.kind = type == FBTRACE_STRING ? FBTRACE_FIELD_STRING :
							      FBTRACE_FIELD_BYTES;
			data[FBTRACE_FIELD_WORDS(field.size) - 1] = 0;
			__builtin_memcpy(data + 1, (const void *)value->word, field.size);
		}
		*(struct fbtrace_field *)data = field;
		data += FBTRACE_FIELD_WORDS(field.size);
	}
	return data - words;
}

static void fire(const struct fbt_typed *typed, enum fbtrace_fault fault, u32 context,
		 bool from_handler, bool ignores_scope)
{
	unsigned int depth = (fbt_context() & NMI_MASK) >> NMI_SHIFT;
	u64 *words = depth < FBT_TYPED_DEPTHS ? raw_cpu_ptr(fbt_typed_room)->words[depth] : NULL;
	unsigned int count = words && !fault ? encode(typed, words) : 0;
	const struct fbt_event event = {
		.kind = FBTRACE_KIND_TYPED,
		.values = words,
		.nr_values = count,
		.fault = words ? fault : FBTRACE_FAULT_NOT_RUN,
		.typed = typed,
		.tag_step = FBTRACE_TAG(FBTRACE_REC_TYPED, 1 + count),
		.context = context,
		.from_handler = from_handler,
		.ignores_scope = ignores_scope,
	};

	fbt_fire(&fbt_typed_probe, &event);
}

void fbt_typed_fire(const struct fbt_typed *typed, int checked, bool ignores_scope)
{
	unsigned long flags = fbt_interrupts_off();
	bool is_own_call = fbt_is_own_call(fbt_context());
	u32 handlers = raw_cpu_read(fbt_handler_context);
	u32 context = is_own_call ? handlers : fbt_context();

	/* Of fbtrace's own calls only a function's handler may emit, and nothing that that leads to. */
	raw_cpu_write(fbt_handler_context, FBT_NO_CONTEXT);
	if (context != FBT_NO_CONTEXT && READ_ONCE(fbt_typed_probe.first))
		fire(typed, checked ? FBTRACE_FAULT_PAYLOAD : FBTRACE_FAULT_NONE, context,
		     is_own_call, ignores_scope);
	raw_cpu_write(fbt_handler_context, handlers);
	fbt_interrupts_restore(flags);
}

int fbtrace_emit_values(const struct fbtrace_event_type *type, const struct fbtrace_value *values,
			unsigned int count)
{
	const struct fbt_typed typed = { type, values, count };
	int err = fbt_typed_check(&typed);

	if (err != -EINVAL)
		fbt_typed_fire(&typed, err, false);
	return err;
}
EXPORT_SYMBOL_GPL(fbtrace_emit_values);
