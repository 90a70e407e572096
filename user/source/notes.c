// SPDX-License-Identifier: GPL-2.0
#include "kernel/refusal.h"
#include "record/faults.h"
#include "source/notes.h"

/* A refused function is described once for each of its points. */
static bool repeats_previous(const struct notes *notes, const struct probe *probe)
{
	return probe != notes->probes.list.items && !strcmp(probe[-1].symbol, probe->symbol);
}

static void take_probe(struct notes *notes, const struct probe *probe)
{
	if (probe->addr) {
		writer_probe(notes->writer, probe,
			     prototype_of_probe(&notes->probing->requests.prototypes, probe));
		if (provider_has_code(probe->provider))
			interference_watch(&notes->interference, probe);
		if (kind_has_branches(probe->kind))
			namer_take_targets(notes->namer, probe);
	} else if (probe->refusal && !repeats_previous(notes, probe)) {
		char *message = xasprintf("%s:%s was not probed: %s", probe->module, probe->symbol,
					  refusal_text(probe->refusal));

		faults_warn(notes->writer, message);
		free(message);
	}
}

static void take_script(struct notes *notes, const struct fbtrace_script_note *script)
{
	notes->aggregates |= script->flags & FBTRACE_SCRIPT_AGGREGATES;
	if (script->flags & FBTRACE_SCRIPT_USER_STACKS && !notes->namer->users->symbols)
		notes->namer->users->symbols = user_symbols_start(true);
	writer_outputs(notes->writer, script->first_output,
		       (struct cursor){ script->description,
					script->description + script->description_size, false });
}

/* Returns the module if it has arrived, and is still there. */
static struct object *take_module(struct notes *notes, const struct fbtrace_module_note *note)
{
	struct symbols *symbols = &notes->probing->symbols;
	struct object *object;

	namer_note_module(notes->namer);
	if (note->note == FBTRACE_NOTE_ARRIVAL)
		device_symbols(&notes->probing->device, symbols, note->load);
	object = symbols_object(symbols, note->name);
	if (!object || object->load != note->load)
		return NULL;
	*(note->note == FBTRACE_NOTE_ARRIVAL ? &object->since : &object->until) = note->ticks;
	return object->until ? NULL : object;
}

int notes_take(struct notes *notes, bool greets)
{
	VEC(const struct object *) arrivals = {};
	u64 last_load = 0;

	if (device_notes(&notes->probing->device, &notes->probes))
		return -1;
	vec_for_each(item, &notes->probes.others) {
		const union note *note = *item;

		if (note->script.note == FBTRACE_NOTE_SCRIPT) {
			take_script(notes, &note->script);
		} else if (note->clock.note == FBTRACE_NOTE_CLOCK) {
			writer_clock(notes->writer, note->clock.time);
		} else {
			*vec_add(&arrivals) = take_module(notes, &note->module);
			last_load = note->module.load > last_load ? note->module.load : last_load;
		}
	}
	vec_for_each(probe, &notes->probes.list)
		take_probe(notes, probe);
	build_ids_write(&notes->build_ids, &notes->probes, notes->writer);
	writer_flush(notes->writer);

	if (!greets)
		arrivals.count = last_load = 0;
	vec_for_each(module, &arrivals) {
		if (*module && !(*module)->until)
			probing_extend(notes->probing, *module);
	}
	free(arrivals.items);
	return last_load ? device_welcome(&notes->probing->device, last_load) : 0;
}

void notes_free(struct notes *notes)
{
	interference_free(&notes->interference);
	build_ids_free(&notes->build_ids);
	probes_free(&notes->probes);
}
