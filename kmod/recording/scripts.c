// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "core/verify.h"
#include "fire/verdict.h"
#include "recording/scripts.h"
#include "text/arena.h"

#define PROGRAM_FLAGS (2 * FBTRACE_PROGRAM_ALWAYS - 1)
#define SCRIPT_FLAGS (2 * FBTRACE_SCRIPT_TASK_TIME - 1)

void fbt_scripts_drop(struct fbt_script *script)
{
	if (!script)
		return;
	list_del(&script->link);
	fbt_arena_remove(script);
	kvfree(script->code);
	kvfree(script->programs);
	kvfree(script->literals);
	kvfree(script->description);
	put_pid_ns(script->pid_ns);
	kfree(script);
}

static void *copy_in(u64 address, size_t size, int *err)
{
	void *copy = vmemdup_user(u64_to_user_ptr(address), size);

	if (!IS_ERR(copy))
		return copy;
	*err = PTR_ERR(copy);
	return NULL;
}

static int take_programs(struct fbt_script *script, const struct fbtrace_script *source)
{
	int err = 0;
	struct fbtrace_program *given =
		copy_in(source->programs, source->nr_programs * sizeof(*given), &err);
	u32 i;

	script->programs = kvcalloc(source->nr_programs, sizeof(*script->programs), GFP_KERNEL);
	if (!script->programs)
		err = -ENOMEM;
	for (i = 0; !err && i < source->nr_programs; i++) {
		if (given[i].start >= source->nr_insns || given[i].flags & ~PROGRAM_FLAGS ||
		    given[i].saved_words > FBTRACE_MAX_ARG_WORDS || given[i].reserved)
			err = -EINVAL;
		script->programs[i] = (struct fbt_program){ .start = script->code + given[i].start,
							    .flags = given[i].flags,
							    .saved_words = given[i].saved_words };
	}
	script->nr_programs = i;
	kvfree(given);
	return err;
}

static bool is_table_size(u32 size)
{
	return !size || (size >= FBTRACE_MIN_TABLE && size <= FBTRACE_MAX_TABLE);
}

struct fbt_script *fbt_script_load(const struct fbtrace_script *source)
{
	struct fbt_script *script;
	int err = 0;

	if (!source->nr_programs && !source->nr_outputs)
		return NULL;
	if (source->flags & ~SCRIPT_FLAGS || !is_table_size(source->table_size))
		return ERR_PTR(-EINVAL);
	if (source->nr_insns > FBTRACE_MAX_CODE || source->nr_programs > FBTRACE_MAX_CODE ||
	    source->literals_size > FBTRACE_MAX_TEXT ||
	    source->description_size > FBTRACE_MAX_TEXT || source->nr_outputs > FBTRACE_MAX_OUTPUTS)
		return ERR_PTR(-E2BIG);
	script = kzalloc(sizeof(*script), GFP_KERNEL);
	if (!script)
		return ERR_PTR(-ENOMEM);

	INIT_LIST_HEAD(&script->link);
	script->pid_ns = get_pid_ns(task_active_pid_ns(current));
	script->flags = source->flags;
	script->table_size = source->table_size;
	script->variables_size = source->variables_size;
	script->nr_outputs = source->nr_outputs;
	script->description_size = source->description_size;
	script->code = copy_in(source->code, source->nr_insns * sizeof(*script->code), &err);
	script->literals = copy_in(source->literals, source->literals_size, &err);
	script->description = copy_in(source->description, source->description_size, &err);

	if (!err &&
	    !fbt_verify(script->code, source->nr_insns, script->literals, source->literals_size))
		err = -ENOEXEC;
	err = err ?: take_programs(script, source);
	if (!err)
		return script;
	fbt_scripts_drop(script);
	return ERR_PTR(err);
}

/* Are the request's programs the script's? */
bool fbt_script_can_run(const struct fbt_script *script, const struct fbtrace_request *request)
{
	u32 count = script ? script->nr_programs : 0;

	return request->programs[FBTRACE_ENTRY] <= count &&
	       request->programs[FBTRACE_RETURN] <= count && request->root_program <= count;
}

static bool is_sequel(const struct fbt_script *script)
{
	return script->flags & FBTRACE_SCRIPT_SEQUEL;
}

static int describe(const struct fbt_script *script, struct fbt_buffer *buffer)
{
	struct fbtrace_script_note *note;

	if (is_sequel(script))
		return 0;
	note = fbt_buffer_add_item(buffer,
				   struct_size(note, description, script->description_size));
	if (!note)
		return -ENOMEM;
	note->note = FBTRACE_NOTE_SCRIPT;
	note->flags = script->flags;
	note->first_output = script->first_output;
	note->description_size = script->description_size;
	memcpy(note->description, script->description, script->description_size);
	return 0;
}

int fbt_scripts_describe(struct fbt_recording *recording)
{
	const struct fbt_script *script;
	int err = 0;

	list_for_each_entry(script, &recording->scripts, link)
		err = err ?: describe(script, &recording->notes);
	return err;
}

int fbt_scripts_add(struct fbt_recording *recording, struct fbt_script *script)
{
	if (!script)
		return 0;
	if (list_empty(&recording->scripts) && !recording->running)
		recording->next_output = 0;
	if (!is_sequel(script)) {
		if (recording->next_output + script->nr_outputs > FBTRACE_MAX_OUTPUTS)
			return -ENOSPC;
		script->first_output = recording->next_output;
		recording->next_output += script->nr_outputs;
	}
	list_add(&script->link, &recording->scripts);
	if (fbt_fast)
		fbt_arena_add(script);
	return recording->running ? describe(script, &recording->notes) : 0;
}

/* Undoes the last add. Output numbers that a reader may have been told of stay spent. */
void fbt_scripts_take_back(struct fbt_recording *recording, struct fbt_script *script)
{
	if (script && list_is_first(&script->link, &recording->scripts) && !is_sequel(script) &&
	    !recording->running)
		recording->next_output = script->first_output;
	fbt_scripts_drop(script);
}

struct fbt_needs fbt_scripts_needs(const struct fbt_recording *recording)
{
	const struct fbt_script *script;
	struct fbt_needs needs = {};
	bool grows = false;

	list_for_each_entry(script, &recording->scripts, link) {
		needs.flags |= script->flags;
		needs.table_size += script->table_size;
		needs.variables_size = needs.variables_size ?: script->variables_size;
		grows |= script->flags & FBTRACE_SCRIPT_AGGREGATES && !script->table_size;
	}
	needs.table_size = grows ? 0 : needs.table_size;
	return needs;
}

/* A private recording's own script stays even with no probe, since sequels may come. */
void fbt_scripts_sweep(struct fbt_recording *recording)
{
	struct fbt_script *script, *next;

	list_for_each_entry_safe(script, next, &recording->scripts, link) {
		if (!script->users && (recording->standing || is_sequel(script)))
			fbt_scripts_drop(script);
	}
}

void fbt_scripts_clear(struct fbt_recording *recording)
{
	struct fbt_script *script, *next;

	list_for_each_entry_safe(script, next, &recording->scripts, link)
		fbt_scripts_drop(script);
}
