// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "base/alloc.h"
#include "recording/request.h"

/* Only standing probes report hits. The others count here, to keep one fast path. */
static DEFINE_PER_CPU(u64, unread_hits);

static bool is_plain(const struct fbtrace_request *wanted, enum fbtrace_point point)
{
	if (wanted->programs[point] || wanted->registers[point] > FBTRACE_MAX_ARGS ||
	    wanted->flags & (FBTRACE_PROBE_GRAPH | FBTRACE_PROBE_PART))
		return false;
	return point == FBTRACE_RETURN ||
	       !(fbt_has_pointees(wanted) || wanted->flags & FBTRACE_PROBE_HEAD);
}

static void set_pointees(struct fbt_clauses *clauses, const u8 *pointees)
{
	int word;

	for (word = 0; word < FBTRACE_MAX_ARGS; word++) {
		clauses->pointees[word] = pointees[word];
		if (pointees[word])
			clauses->pointers |= BIT(word);
		if (pointees[word] == FBTRACE_POINTEE_STRING ||
		    pointees[word] == FBTRACE_POINTEE_SOCKET_ADDRESS)
			clauses->lasting_pointers |= BIT(word);
	}
}

static struct fbt_clauses *create_clauses(const struct fbt_request *request,
					  const struct fbtrace_request *wanted,
					  const struct fbt_batch *batch, enum fbtrace_point point)
{
	struct fbt_clauses *clauses = fbt_alloc(sizeof(*clauses));
	const char *symbol = fbt_request_symbol(request);
	bool plain_name = wanted->flags & FBTRACE_PROBE_PLAIN_NAME;

	if (!clauses)
		return NULL;
	/* Past any system or ABI. */
	if (strchr(symbol, ':'))
		symbol = strchr(symbol, ':') + 1;
	*clauses = (struct fbt_clauses){
		.script = batch->script,
		.program = fbt_batch_program(batch, wanted->programs[point]),
		.root_program =
			fbt_batch_program(batch, point == FBTRACE_ENTRY ? wanted->root_program : 0),
		.module = request->names,
		.function = symbol,
		.family = wanted->family,
		.function_length = strchrnul(symbol, plain_name ? '.' : '\0') - symbol,
		.string_size = batch->string_size,
		.mounts = batch->mounts,
		.arg_words = wanted->registers[FBTRACE_ENTRY],
		.flags = wanted->flags,
	};
	set_pointees(clauses, wanted->pointees);
	clauses->saved_words =
		max_t(u8, clauses->arg_words, clauses->program ? clauses->program->saved_words : 0);
	if (batch->script)
		batch->script->users++;
	return clauses;
}

static bool set_enabling(struct fbt_request *request, const struct fbtrace_request *wanted,
			 const struct fbt_batch *batch, enum fbtrace_point point)
{
	struct fbt_enabling *enabling = &request->enablings[point];
	const struct fbt_program *program;

	enabling->cpus = request->recording->sink.cpus;
	enabling->nr_values = wanted->registers[point];
	enabling->hits = request->recording->standing ? alloc_percpu(u64) : &unread_hits;
	enabling->records_all = true;
	if (is_plain(wanted, point))
		return enabling->hits;
	enabling->clauses = create_clauses(request, wanted, batch, point);
	program = fbt_program_of(enabling);
	enabling->records_all = !program || program->flags & FBTRACE_PROGRAM_ALWAYS;
	return enabling->hits && enabling->clauses;
}

struct fbt_request *fbt_request_create(struct fbt_recording *recording,
				       const struct fbtrace_request *wanted,
				       const struct fbt_batch *batch)
{
	const char *module = batch->names + wanted->module, *symbol = batch->names + wanted->symbol;
	size_t module_size = strlen(module) + 1, symbol_size = strlen(symbol) + 1;
	struct fbt_request *request;
	int point;

	request = fbt_alloc(offsetof(struct fbt_request, names) + module_size + symbol_size);
	if (!request)
		return NULL;
	INIT_LIST_HEAD(&request->link);
	request->recording = recording;
	request->nth = wanted->nth;
	request->provider = wanted->provider;
	request->offset = wanted->offset;
	request->points = wanted->points;
	request->engine = wanted->engine;
	request->flags = wanted->flags;
	request->symbol_offset = module_size;
	memcpy(request->names, module, module_size);
	memcpy(request->names + module_size, symbol, symbol_size);
	recording->nr_requests++;

	fbt_for_each_point(point, wanted->points) {
		if (!set_enabling(request, wanted, batch, point)) {
			fbt_request_free(request);
			return NULL;
		}
	}
	return request;
}

void fbt_request_free(struct fbt_request *request)
{
	int point;

	for (point = 0; point < FBTRACE_POINTS; point++) {
		struct fbt_clauses *clauses = request->enablings[point].clauses;

		if (request->recording->standing)
			free_percpu(request->enablings[point].hits);
		if (clauses && clauses->script)
			clauses->script->users--;
		if (clauses)
			fbt_free(clauses, sizeof(*clauses));
	}
	hlist_del_init(&request->by_name);
	list_del(&request->link);
	request->recording->nr_requests--;
	fbt_free(request, offsetof(struct fbt_request, names) + fbt_request_names_size(request));
}

static struct fbt_target target_of(const struct fbt_request *request, struct fbt_object *object,
				   unsigned long addr)
{
	return (struct fbt_target){ object, addr, request->offset, request->engine,
				    &request->recording->sink };
}

static const struct fbt_probe *find(const struct fbt_request *request,
				    const struct fbt_target *target, enum fbtrace_point point)
{
	return fbt_provider_of(request)->find(target, fbt_provider_of(request)->kinds[point]);
}

static struct fbt_request *enabler_of(const struct fbt_probe *probe,
				      const struct fbt_recording *recording,
				      enum fbtrace_point point)
{
	struct fbt_enabling *enabling;

	fbt_for_each_enabling(enabling, probe) {
		if (enabling->cpus == recording->sink.cpus)
			return container_of(enabling - point, struct fbt_request, enablings[0]);
	}
	return NULL;
}

struct fbt_request *fbt_request_twin(const struct fbt_request *request, struct fbt_object *object,
				     unsigned long addr, enum fbtrace_point point)
{
	const struct fbt_target target = target_of(request, object, addr);
	const struct fbt_probe *probe = find(request, &target, point);

	return probe ? enabler_of(probe, request->recording, point) : NULL;
}

unsigned int fbt_request_points_taken(const struct fbt_request *request, struct fbt_object *object,
				      unsigned long addr)
{
	const struct fbt_target target = target_of(request, object, addr);
	unsigned int points = 0;
	int point;

	fbt_for_each_point(point, request->points) {
		const struct fbt_probe *probe = find(request, &target, point);

		if (probe && (probe->is_staged || enabler_of(probe, request->recording, point)))
			points |= FBTRACE_POINT_BIT(point);
	}
	return points;
}

static void release(struct fbt_request *request, unsigned int points)
{
	int point;

	fbt_for_each_point(point, points) {
		struct fbt_probe *probe = request->probes[point];

		if (request->linked)
			fbt_probe_unlink(probe, &request->enablings[point]);
		else
			probe->is_staged = false;
		fbt_provider_of(request)->release(probe);
	}
}

enum fbtrace_refusal fbt_request_bind(struct fbt_request *request, struct fbt_object *object,
				      unsigned long addr)
{
	const struct fbt_target target = target_of(request, object, addr);
	int point;

	fbt_for_each_point(point, request->points) {
		request->refusal = fbt_provider_of(request)->claim(
			&target, fbt_provider_of(request)->kinds[point], &request->probes[point]);
		if (request->refusal) {
			request->refused_point = point;
			release(request, request->points & (FBTRACE_POINT_BIT(point) - 1));
			return request->refusal;
		}
		request->probes[point]->is_staged = true;
	}
	request->addr = addr;
	request->bound = true;
	return FBTRACE_OK;
}

void fbt_request_link(struct fbt_request *request)
{
	/* What a handler emits belongs inside the recorded call. */
	bool innermost = request->recording->sink.handler;
	int point;

	/* The return first, so that no recorded entry goes without one. */
	for (point = FBTRACE_POINTS - 1; point >= 0; point--) {
		if (!(request->points & FBTRACE_POINT_BIT(point)))
			continue;
		if (request->enablings[point].clauses)
			request->enablings[point].clauses->addr = request->addr;
		fbt_probe_link(request->probes[point], &request->enablings[point], innermost);
		request->probes[point]->is_staged = false;
	}
	request->linked = true;
}

void fbt_request_unbind(struct fbt_request *request, unsigned int points)
{
	if (!request->bound)
		return;
	release(request, points & request->points);
	if (!(request->points & ~points))
		request->bound = request->linked = false;
}
