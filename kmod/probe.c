// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "alloc.h"
#include "counts.h"
#include "scripts.h"

/* Only standing probes report hits. The others count here, to keep one fast path. */
static DEFINE_PER_CPU(u64, unread_hits);

static size_t names_size(const struct fbt_probe *probe)
{
	return probe->symbol_offset + strlen(fbt_probe_symbol(probe)) + 1;
}

static const struct fbtrace_program *program_of(const struct fbt_batch *batch, u32 number)
{
	return number ? &batch->script->programs[number - 1] : NULL;
}

static int set_extras(struct fbt_probe *probe, const struct fbtrace_request *request,
		      const struct fbt_batch *batch)
{
	bool is_split = probe->flags & (FBTRACE_PROBE_HEAD | FBTRACE_PROBE_PART);
	bool plain = probe->flags & FBTRACE_PROBE_PLAIN_NAME;
	const char *symbol = fbt_probe_symbol(probe);
	struct fbt_extras *extras;
	int point;

	if (!request->programs[FBTRACE_ENTRY] && !request->programs[FBTRACE_RETURN] &&
	    !request->root_program && !is_split && !request->strings &&
	    request->registers[FBTRACE_ENTRY] <= FBTRACE_MAX_ARGS)
		return 0;
	extras = kmalloc(sizeof(*extras), GFP_KERNEL);
	if (!extras)
		return -ENOMEM;
	*extras = (struct fbt_extras){
		.script = batch->script,
		.root_program = program_of(batch, request->root_program),
		.module = probe->names,
		.function = symbol,
		.family = request->family,
		.function_length = strchrnul(symbol, plain ? '.' : '\0') - symbol,
		.string_size = batch->string_size,
		.entry_words = request->registers[FBTRACE_ENTRY],
		.flags = probe->flags,
	};
	if (batch->script)
		batch->script->users++;

	for (point = 0; point < FBTRACE_POINTS; point++) {
		struct fbt_tap *tap = &probe->taps[point];

		extras->programs[point] = program_of(batch, request->programs[point]);
		tap->extras = extras;
		tap->strings = request->strings;
		tap->rich = extras->programs[point] || probe->flags & FBTRACE_PROBE_PART ||
			    probe->registers[point] > FBTRACE_MAX_ARGS ||
			    (point == FBTRACE_ENTRY && (tap->strings || is_split));
	}
	return 0;
}

static int set_taps(struct fbt_probe *probe)
{
	int point;

	fbt_for_each_point(point, probe->points) {
		struct fbt_tap *tap = &probe->taps[point];

		tap->cpus = probe->recording->sink.cpus;
		tap->call_site_at = probe->registers[point];
		tap->root = probe->flags & FBTRACE_PROBE_GRAPH;
		tap->at_return = point == FBTRACE_RETURN;
		tap->hits = probe->recording->standing ? alloc_percpu(u64) : &unread_hits;
		if (!tap->hits)
			return -ENOMEM;
	}
	return 0;
}

/* Returns a probe at the end of the recording's list, unbound, or an error. */
struct fbt_probe *fbt_probe_create(struct fbt_recording *recording,
				   const struct fbtrace_request *request,
				   const struct fbt_batch *batch, const char *module,
				   const char *symbol)
{
	size_t module_size = strlen(module) + 1, symbol_size = strlen(symbol) + 1;
	struct fbt_probe *probe;

	if (recording->nr_probes == FBTRACE_MAX_PROBES)
		return ERR_PTR(-ENOSPC);
	probe = fbt_alloc(struct_size(probe, names, module_size + symbol_size));
	if (!probe)
		return ERR_PTR(-ENOMEM);

	probe->recording = recording;
	probe->nth = request->nth;
	probe->place = request->place;
	probe->offset = request->offset;
	probe->points = request->points;
	probe->engine = request->engine;
	probe->flags = request->flags;
	probe->symbol_offset = module_size;
	memcpy(probe->registers, request->registers, sizeof(probe->registers));
	memcpy(probe->names, module, module_size);
	memcpy(probe->names + module_size, symbol, symbol_size);
	list_add_tail(&probe->link, &recording->probes);
	recording->nr_probes++;
	if (!set_extras(probe, request, batch) && !set_taps(probe))
		return probe;
	fbt_probe_free(probe);
	return ERR_PTR(-ENOMEM);
}

/* It is unbound, and if its taps were ever live, an fbt_fire_sync has passed. */
void fbt_probe_free(struct fbt_probe *probe)
{
	const struct fbt_extras *extras = probe->taps[FBTRACE_ENTRY].extras;
	int point;

	for (point = 0; probe->recording->standing && point < FBTRACE_POINTS; point++)
		free_percpu(probe->taps[point].hits);
	if (extras && extras->script)
		extras->script->users--;
	kfree(extras);
	hlist_del_init(&probe->by_name);
	list_del(&probe->link);
	probe->recording->nr_probes--;
	fbt_free(probe, struct_size(probe, names, names_size(probe)));
}

static struct fbt_wish wish_of(const struct fbt_probe *probe)
{
	return (struct fbt_wish){ probe->place, probe->engine, probe->offset,
				  probe->recording->sink.gate };
}

static struct fbt_probe *tapped_by(const struct fbt_recording *recording,
				   const struct fbt_taps *taps, enum fbtrace_point point)
{
	struct fbt_tap *tap;

	fbt_for_each_tap(tap, taps, point) {
		if (tap->cpus == recording->sink.cpus)
			return container_of(tap, struct fbt_probe, taps[point]);
	}
	return NULL;
}

/* The recording's live probe that is where this one would be in the function at @addr, or NULL. */
struct fbt_probe *fbt_probe_twin(const struct fbt_probe *probe, unsigned long addr,
				 enum fbtrace_point point)
{
	const struct fbt_func *func = fbt_text_find(addr);
	const struct fbt_wish wish = wish_of(probe);
	const struct fbt_inner *inner;

	if (!func)
		return NULL;
	if (!probe->place)
		return tapped_by(probe->recording, &func->taps, point);
	inner = fbt_inner_find(func, &wish);
	return inner && inner->place == probe->place ?
		       tapped_by(probe->recording, &inner->listeners, point) :
		       NULL;
}

/* The points of the function at @addr that the probe's recording has already. */
unsigned int fbt_probe_points_taken(const struct fbt_probe *probe, unsigned long addr)
{
	const struct fbt_func *func = fbt_text_find(addr);
	unsigned int points = func && !probe->place ? func->staged : 0;
	int point;

	for (point = 0; point < FBTRACE_POINTS; point++) {
		if (fbt_probe_twin(probe, addr, point))
			points |= FBTRACE_POINT_BIT(point);
	}
	return points;
}

static enum fbtrace_refusal bind_inner(struct fbt_probe *probe, struct fbt_object *object,
				       unsigned long addr)
{
	enum fbtrace_refusal refusal;
	struct fbt_func *func;
	struct fbt_wish wish;

	if (probe->place != FBTRACE_PLACE_INSTRUCTION && !fbt_gate_take(probe->recording))
		return FBTRACE_REFUSE_NO_GATE;
	wish = wish_of(probe);
	refusal = fbt_text_claim_inner(object, addr, &wish, &func, &probe->inner);
	if (!refusal)
		probe->func = func;
	return refusal;
}

static void unbind_inner(struct fbt_probe *probe)
{
	fbt_counts_retire(probe);
	if (probe->linked)
		fbt_tap_unlink(&probe->inner->listeners, FBTRACE_ENTRY,
			       &probe->taps[FBTRACE_ENTRY]);
	fbt_text_release_inner(probe->func, probe->inner);
	probe->inner = NULL;
}

/* Claims all of the probe's points or none. fbt_probes_arm then makes it live. */
enum fbtrace_refusal fbt_probe_bind(struct fbt_probe *probe, struct fbt_object *object,
				    unsigned long addr)
{
	unsigned int claimed = 0;
	struct fbt_func *func = NULL;
	int point;

	if (probe->place) {
		probe->refusal = bind_inner(probe, object, addr);
		return probe->refusal;
	}
	probe->refusal = FBTRACE_OK;
	fbt_for_each_point(point, probe->points) {
		probe->refusal = fbt_text_claim(object, addr, point, probe->engine, &func);
		if (probe->refusal) {
			probe->refused_point = point;
			break;
		}
		claimed |= FBTRACE_POINT_BIT(point);
	}
	if (probe->refusal) {
		fbt_for_each_point(point, claimed)
			fbt_text_release(func, point);
		return probe->refusal;
	}
	probe->func = func;
	func->staged |= probe->points;
	return FBTRACE_OK;
}

/* The caller commits. The probe is unbound once it has given up all its points. */
void fbt_probe_unbind(struct fbt_probe *probe, unsigned int points)
{
	struct fbt_func *func = probe->func;
	int point;

	if (!func)
		return;
	points &= probe->points;
	if (probe->inner && points)
		unbind_inner(probe);
	fbt_for_each_point(point, probe->place ? 0 : points) {
		if (probe->linked)
			fbt_tap_unlink(&func->taps, point, &probe->taps[point]);
		else
			func->staged &= ~FBTRACE_POINT_BIT(point);
		fbt_text_release(func, point);
	}
	if (points == probe->points) {
		probe->func = NULL;
		probe->linked = false;
	}
}

static u64 count_hits(const struct fbt_probe *probe, enum fbtrace_point point)
{
	u64 hits = 0;
	int cpu;

	if (probe->recording->standing && probe->inner && probe->inner->counts)
		return fbt_counts_total(probe->inner);
	if (probe->recording->standing) {
		for_each_possible_cpu(cpu)
			hits += READ_ONCE(*per_cpu_ptr(probe->taps[point].hits, cpu));
	}
	return hits;
}

unsigned int fbt_probe_count_sites(const struct fbt_probe *probe, enum fbtrace_point point)
{
	if (probe->inner)
		return probe->inner->nr_branches;
	return probe->func ? fbt_text_count_sites(probe->func, point) : 0;
}

int fbt_probe_describe(const struct fbt_probe *probe, struct fbt_buffer *buffer)
{
	struct fbt_func *func = probe->func;
	size_t details_size = probe->inner ? fbt_inner_details_size(func, probe->inner) : 0;
	int point;

	fbt_for_each_point(point, probe->points) {
		unsigned int i, nr_sites = fbt_probe_count_sites(probe, point);
		struct fbtrace_probe_info *info;
		size_t size =
			ALIGN(struct_size(info, sites, nr_sites) + names_size(probe), sizeof(u64));

		info = fbt_buffer_add_item(buffer, size + details_size);
		if (!info)
			return -ENOMEM;
		info->id = probe->ids[point];
		info->addr = func ? func->addr : 0;
		info->hits = count_hits(probe, point);
		info->first_site = func ? FBTRACE_TAG_ID(probe->taps[point].tag) : probe->offset;
		info->nr_sites = nr_sites;
		info->nth = probe->nth;
		info->point = point;
		info->engine = probe->engine;
		info->flags = probe->flags;
		info->registers = probe->registers[point];
		info->refusal = probe->refusal;
		info->conditional = !fbt_tap_always_records(&probe->taps[point]);
		info->place = probe->place;
		if (probe->inner)
			fbt_inner_describe(func, probe->inner, info, (void *)info + size);
		for (i = 0; !probe->inner && i < nr_sites; i++)
			fbt_text_describe_site(func, point, i, &info->sites[i]);
		memcpy(&info->sites[nr_sites], probe->names, names_size(probe));
	}
	return 0;
}
