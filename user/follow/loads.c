// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <unistd.h>

#include "binary/hooks.h"
#include "follow/loads.h"
#include "inject/areas.h"
#include "inject/changes.h"
#include "inject/force.h"
#include "inject/install.h"
#include "inject/proc.h"

#define PAGE_BYTES 4096ULL
#define IN_PROCESS(loading, member) \
	(arena_process(&(loading)->shop->arena) + offsetof(struct agent_process, member))

/* A file that is to be patched, and where it is. */
struct arrival {
	const struct patching *patching;
	u64 bias;
};

struct arrivals {
	VEC(struct arrival) list;
};

static const struct patching *patching_of(struct loading *loading, const struct region *region,
					  const struct patching *executable)
{
	int fd = open_mapped_file(loading->tid, &region->code);
	const struct patching *patching;
	char root[32], *path;

	if (fd < 0) {
		newsdesk_warn(&loading->shop->desk,
			      "%s is not traced, as that file can no longer be opened",
			      region->code.path);
		return NULL;
	}
	snprintf(root, sizeof(root), "/proc/%d/root", loading->tid);
	path = region_path(region);
	patching = patchings_get(&loading->shop->patchings, fd, path, root, executable);
	loading->is_incomplete |= !patching;
	free(path);
	return patching;
}

const struct patching *loading_begin(struct loading *loading)
{
	loading->maps = maps_read(loading->tid);
	vec_for_each(region, &loading->maps.list) {
		if (region_is_executable(region, loading->tid))
			return patching_of(loading, region, NULL);
	}
	return NULL;
}

static bool is_mapped_at(const struct maps *maps, const struct region *file, u64 addr)
{
	const struct region *region = maps_find(maps, addr);

	return region && region->code.inode == file->code.inode;
}

/* Returns false unless it is mapped as a loader maps it, and not just as a file. */
static bool find_bias(const struct loading *loading, const struct region *region,
		      struct arrival *arrival)
{
	const struct patching *patching = arrival->patching;
	bool found = false;

	vec_for_each(segment, &patching->segments) {
		if (!found && segment->p_flags & PF_X &&
		    region->code.offset >= (segment->p_offset & -PAGE_BYTES) &&
		    region->code.offset < segment->p_offset + segment->p_filesz) {
			arrival->bias = region->code.start - region->code.offset +
					segment->p_offset - segment->p_vaddr;
			found = true;
		}
	}
	vec_for_each(segment, &patching->segments)
		found &= !segment->p_filesz ||
			 is_mapped_at(&loading->maps, region, arrival->bias + segment->p_vaddr);
	return found;
}

static bool is_loaded(const struct loading *loading, const struct arrivals *arrivals,
		      const struct region *region)
{
	for (u32 i = 0; loading->process && i < loading->process->nr_loads; i++) {
		const struct agent_load *load = &loading->process->loads[i];

		if (load->is_mapped && region->code.start < load->code.end &&
		    load->code.start < region->code.end)
			return true;
	}
	vec_for_each(arrival, &arrivals->list) {
		if (region->code.start < arrival->bias + arrival->patching->code.end &&
		    arrival->bias + arrival->patching->code.start < region->code.end)
			return true;
	}
	return false;
}

static void note_blindness(struct loading *loading, const struct patching *patching,
			   unsigned int blindness)
{
	struct newsdesk *desk = &loading->shop->desk;

	if (blindness & BLIND_TO_THREADS || patching->uses_gs) {
		newsdesk_warn(desk, "a process with %s is not traced from there on: %s",
			      patching->path,
			      patching->uses_gs ? "it uses the GS register, as the agent does" :
						  "the agent would not see its new threads");
		loading->is_unsafe = true;
	}
	if (blindness & BLIND_TO_EXEC)
		newsdesk_warn(
			desk,
			"programs that %s runs are not traced, as there is no room for a hook",
			patching->path);
	if (blindness & BLIND_TO_LOADS)
		newsdesk_warn(
			desk,
			"libraries that %s loads are not traced, as there is no room for a hook",
			patching->path);
	if (blindness & BLIND_TO_FILTERS && loading->process)
		install_silence(&loading->shop->arena, loading->memory);
}

static struct arrivals find_arrivals(struct loading *loading, const struct patching *executable)
{
	struct arrivals arrivals = {};

	vec_for_each(region, &loading->maps.list) {
		struct arrival arrival = {};

		if (!region_may_be_library(region) || is_loaded(loading, &arrivals, region))
			continue;
		arrival.patching = region_is_executable(region, loading->tid) ?
					   executable :
					   patching_of(loading, region, executable);
		if (!arrival.patching)
			continue;
		note_blindness(loading, arrival.patching,
			       arrival.patching->blindness |
				       (arrival.patching->why_not ?
						arrival.patching->blindness_without :
						0));
		if (!arrival.patching->why_not && arrival.patching->stubs.patches.count &&
		    find_bias(loading, region, &arrival))
			*vec_add(&arrivals.list) = arrival;
	}
	return arrivals;
}

void loading_plan(struct loading *loading, const struct patching *executable)
{
	free(find_arrivals(loading, executable).list.items);
}

static bool read_process(struct loading *loading)
{
	struct agent_process *process = loading->process = xzalloc(sizeof(*process));

	if (!memory_read(loading->memory, IN_PROCESS(loading, entry), process,
			 offsetof(struct agent_process, loads)) ||
	    process->nr_areas > AGENT_MAX_AREAS || process->nr_loads > AGENT_MAX_LOADS ||
	    !memory_read(loading->memory, IN_PROCESS(loading, loads), process->loads,
			 process->nr_loads * sizeof(*process->loads)))
		return false;
	for (struct agent_load *load = process->loads; load < process->loads + process->nr_loads;
	     load++) {
		const struct region *region = maps_find(&loading->maps, load->code.start);

		if (load->plan >= loading->shop->patchings.all.count)
			return false;
		load->is_mapped &= region && region_may_be_library(region);
	}
	return true;
}

/* Other threads may be looking through the loads, so the count comes last. */
static bool write_process(const struct loading *loading)
{
	const struct agent_process *process = loading->process;

	return memory_write(loading->memory, IN_PROCESS(loading, areas), process->areas,
			    sizeof(process->areas) + process->nr_loads * sizeof(*process->loads)) &&
	       memory_write(loading->memory, IN_PROCESS(loading, nr_areas), &process->nr_areas,
			    2 * sizeof(u32));
}

static const char *add_area(struct loading *loading, struct agent_span near, u64 size)
{
	static const char no_room[] = "there is no room for its stubs within 2 GiB";
	struct tracee tracee = { loading->tid };
	const char *why;

	if (loading->caller)
		return areas_add(loading->process, loading->caller, near, size, false) ? NULL :
											 no_room;
	if (tracee_seize(tracee.tid))
		return "it needs memory for its stubs, and the process cannot be held to map that";
	tracee_interrupt(tracee.tid);
	if (tracee_await(&tracee) != STOP_HELD)
		return "the process did not stop";
	why = tracee_begin_calls(&tracee, loading->memory, &loading->maps) ?:
		      areas_add(loading->process, &tracee, near, size,
				!loading->process->nr_loads) ?
		      NULL :
		      no_room;
	tracee_release(&tracee);
	return why;
}

/* A library that comes and goes gets the same place for its stubs each time. */
static const char *place_stubs(struct loading *loading, const struct arrival *arrival,
			       struct agent_load **found)
{
	const struct patching *patching = arrival->patching;
	const GElf_Phdr *last = &patching->segments.items[patching->segments.count - 1];
	struct agent_span near = { arrival->bias + patching->segments.items->p_vaddr,
				   arrival->bias + last->p_vaddr + last->p_memsz };
	struct agent_process *process = loading->process;
	u64 size = patching->stubs.code.length, stubs;
	const char *why;

	for (*found = process->loads; *found < process->loads + process->nr_loads; ++*found) {
		if (!(*found)->is_mapped && (*found)->plan == patching->number &&
		    area_is_in_reach(near, (*found)->stubs, size))
			return NULL;
	}
	if (process->nr_loads == AGENT_MAX_LOADS)
		return "the process has over 2,048 files with probes";
	stubs = areas_take(process, near, size);
	why = stubs ? NULL : add_area(loading, near, size);
	if (!why)
		process->loads[process->nr_loads++] =
			(struct agent_load){ .plan = patching->number,
					     .stubs = stubs ?: areas_take(process, near, size) };
	return why;
}

static const struct patching *patching_numbered(const struct loading *loading,
						const struct agent_load *load)
{
	return loading->shop->patchings.all.items[load->plan];
}

/* A tail call through the PLT chains once a file that has its target has come, with probes on that. */
static void link_imports(const struct loading *loading, const struct agent_load *caller,
			 const struct agent_load *callee)
{
	const struct map *exports = &patching_numbered(loading, callee)->exports;
	const struct stubs *stubs = &patching_numbered(loading, caller)->stubs;

	for (size_t i = 0; exports->count && i < stubs->imports.count; i++) {
		const struct import *import = &stubs->imports.items[i];
		u32 last = import->tag_at + sizeof(u32) - 1;

		if (map_get_name(exports, import->name, strlen(import->name)))
			memory_write(loading->memory, caller->stubs + last,
				     &(u8){ stubs->code.data[last] | AGENT_CHAINS >> 24 }, 1);
	}
}

struct fitted_stubs {
	const struct loading *loading;
	const struct agent_load *load;
	u8 *code;
};

static int write_and_link(void *data)
{
	const struct fitted_stubs *fitted = data;
	const struct loading *loading = fitted->loading;
	const struct agent_process *process = loading->process;
	const struct agent_load *load = fitted->load;

	if (!memory_write(loading->memory, load->stubs, fitted->code, load->stubs_size))
		return EIO;
	for (const struct agent_load *other = process->loads;
	     other < process->loads + process->nr_loads; other++) {
		if (other->is_mapped)
			link_imports(loading, load, other);
		if (other->is_mapped && other != load)
			link_imports(loading, other, load);
	}
	return 0;
}

static pid_t thread_to_force(const struct loading *loading)
{
	return loading->caller ? 0 : loading->tid;
}

/* Returns why not, or NULL. */
static const char *write_stubs(const struct loading *loading, const struct agent_load *load)
{
	struct fitted_stubs fitted = { loading, load, xrealloc(NULL, load->stubs_size, 1) };
	int error;

	stubs_fit(&patching_numbered(loading, load)->stubs, fitted.code,
		  (s64)(load->bias - load->stubs));
	error = force_writes(thread_to_force(loading), write_and_link, &fitted);
	free(fitted.code);
	if (error == EPERM)
		return "this kernel lets only its tracer write code, and it has another or forbids ptrace";
	return error ? "its stubs cannot be written" : NULL;
}

static const char *prepare_patches(struct code_changes *changes, const struct patching *patching,
				   const struct agent_load *load)
{
	vec_for_each(patch, &patching->stubs.patches) {
		u8 *bytes = code_changes_at(changes, load->bias + patch->addr, patch->size);

		if (!bytes || memcmp(bytes, patch->before, patch->size) != 0)
			return "its code in memory is not that of its file: a debugger or another tracer may have changed it";
		patch_fit(patch, bytes, (s64)(load->bias - load->stubs));
	}
	return NULL;
}

static void raise_semaphores(const struct loading *loading, const struct patching *patching,
			     u64 bias)
{
	u16 count;

	vec_for_each(semaphore, &patching->semaphores) {
		if (memory_read(loading->memory, bias + *semaphore, &count, sizeof(count)))
			memory_write(loading->memory, bias + *semaphore, &(u16){ count + 1 },
				     sizeof(count));
	}
}

static const char *patch(struct loading *loading, const struct arrival *arrival)
{
	const struct patching *patching = arrival->patching;
	struct code_changes changes = { loading->memory, thread_to_force(loading) };
	struct agent_load *load;
	const char *why = place_stubs(loading, arrival, &load);

	if (why)
		return why;
	*load = (struct agent_load){
		arrival->bias,
		{ arrival->bias + patching->code.start, arrival->bias + patching->code.end },
		patching->probed,
		patching->nr_probed,
		patching->number,
		patching->undos,
		patching->nr_undos,
		patching->stubs.patches.count,
		.stubs = load->stubs,
		.stubs_size = patching->stubs.code.length,
		.origins = patching->origins,
	};
	why = prepare_patches(&changes, patching, load);
	load->is_mapped = !why;
	why = why ?: write_stubs(loading, load);
	if (why || !write_process(loading)) {
		code_changes_drop(&changes);
		load->is_mapped = false;
		return why ?: "its memory cannot be written";
	}
	if (loading->on_load)
		loading->on_load(loading->data, patching, load);
	raise_semaphores(loading, patching, load->bias);
	return code_changes_write(&changes) ? NULL : "its code cannot be written";
}

/* Those with the hooks come first, as no probe is safe without them. */
static int hooks_first(const void *a, const void *b)
{
	return (int)(((const struct arrival *)b)->patching->blindness_without & BLIND_TO_THREADS) -
	       (int)(((const struct arrival *)a)->patching->blindness_without & BLIND_TO_THREADS);
}

bool loading_patch(struct loading *loading, const struct patching *executable)
{
	struct arrivals arrivals;

	if (!read_process(loading))
		return false;
	arrivals = find_arrivals(loading, executable);
	if (!loading->shop->patchings.is_closed)
		workshop_publish(loading->shop);
	vec_sort(&arrivals.list, hooks_first);
	vec_for_each(arrival, &arrivals.list) {
		const char *why = loading->is_unsafe || loading->is_incomplete ?
					  NULL :
					  patch(loading, arrival);

		if (!why)
			continue;
		newsdesk_warn(&loading->shop->desk, "%s is not traced: %s", arrival->patching->path,
			      why);
		note_blindness(loading, arrival->patching, arrival->patching->blindness_without);
		loading->has_failed = true;
	}
	free(arrivals.list.items);
	return write_process(loading);
}

void loading_end(struct loading *loading)
{
	maps_free(&loading->maps);
	free(loading->process);
}
