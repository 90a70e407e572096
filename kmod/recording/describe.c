// SPDX-License-Identifier: GPL-2.0
#include "recording/describe.h"

/* NULL unless its probe counts for itself. */
static struct fbtrace_count __percpu *counts_of(const struct fbt_request *request)
{
	const struct fbt_provider *provider = fbt_provider_of(request);

	if (!request->linked || !provider->counts)
		return NULL;
	return provider->counts(request->probes[FBTRACE_ONLY_POINT]);
}

static struct fbtrace_count sum_cpus(struct fbtrace_count __percpu *counts)
{
	struct fbtrace_count sum = {};
	int cpu;

	for_each_possible_cpu(cpu) {
		sum.taken += READ_ONCE(per_cpu_ptr(counts, cpu)->taken);
		sum.not_taken += READ_ONCE(per_cpu_ptr(counts, cpu)->not_taken);
	}
	return sum;
}

static u64 count_hits(const struct fbt_request *request, enum fbtrace_point point,
		      unsigned int nr_sites)
{
	struct fbtrace_count __percpu *counts = counts_of(request);
	u64 hits = 0;
	int cpu;

	if (!counts) {
		for_each_possible_cpu(cpu)
			hits += READ_ONCE(*per_cpu_ptr(request->enablings[point].hits, cpu));
	}
	while (counts && nr_sites--) {
		struct fbtrace_count count = sum_cpus(counts + nr_sites);

		hits += count.taken + count.not_taken;
	}
	return hits;
}

static int describe_enabling(const struct fbt_request *request, enum fbtrace_point point,
			     struct fbt_buffer *buffer)
{
	const struct fbt_probe *probe = request->bound ? request->probes[point] : NULL;
	const struct fbt_enabling *enabling = &request->enablings[point];
	const struct fbt_provider *provider = fbt_provider_of(request);
	unsigned int nr_sites = fbt_request_count_sites(request, point);
	size_t names_size = fbt_request_names_size(request);
	size_t details_size = probe && provider->details_size ? provider->details_size(probe) : 0;
	struct fbtrace_probe_info *info;
	size_t size = ALIGN(struct_size(info, sites, nr_sites) + names_size, sizeof(u64));

	info = fbt_buffer_add_item(buffer, size + details_size);
	if (!info)
		return -ENOMEM;
	info->id = request->ids[point];
	info->addr = probe ? request->addr : 0;
	info->hits = request->recording->standing ? count_hits(request, point, nr_sites) : 0;
	info->first_site = probe ? FBTRACE_TAG_ID(enabling->tag) : request->offset;
	info->nr_sites = nr_sites;
	info->nth = request->nth;
	info->kind = provider->kinds[point];
	info->provider = request->provider;
	info->engine = request->engine;
	info->flags = request->flags;
	info->registers = enabling->nr_values;
	info->refusal = request->refusal;
	info->conditional = !fbt_always_records(enabling);
	memcpy(&info->sites[nr_sites], request->names, names_size);
	if (probe && provider->describe)
		provider->describe(probe, info, (void *)info + size);
	return 0;
}

int fbt_request_describe(const struct fbt_request *request, struct fbt_buffer *buffer)
{
	int point, err = 0;

	fbt_for_each_point(point, request->points)
		err = err ?: describe_enabling(request, point, buffer);
	return err;
}

int fbt_requests_describe(const struct fbt_recording *recording, struct fbt_buffer *buffer)
{
	const struct fbt_request *request;
	int err = 0;

	fbt_for_each_request(request, recording)
		err = err ?: fbt_request_describe(request, buffer);
	return err;
}

void fbt_counts_reset(struct fbt_recording *recording)
{
	const struct fbt_request *request;
	int cpu;

	fbt_buffer_free(&recording->retired_counts);
	fbt_for_each_request(request, recording) {
		struct fbtrace_count __percpu *counts = counts_of(request);

		if (!counts)
			continue;
		for_each_possible_cpu(cpu)
			memset(per_cpu_ptr(counts, cpu), 0,
			       fbt_request_count_sites(request, FBTRACE_ONLY_POINT) *
				       sizeof(*counts));
		cond_resched();
	}
}

static int add_counts(const struct fbt_request *request, struct fbt_buffer *buffer)
{
	struct fbtrace_count __percpu *counts = counts_of(request);
	struct fbtrace_counts *item;
	unsigned int site;

	if (!counts)
		return 0;
	site = fbt_request_count_sites(request, FBTRACE_ONLY_POINT);
	item = fbt_buffer_add_item(buffer, struct_size(item, counts, site));
	if (!item)
		return -ENOMEM;
	item->first_site = FBTRACE_TAG_ID(request->enablings[FBTRACE_ONLY_POINT].tag);
	while (site--)
		item->counts[site] = sum_cpus(counts + site);
	cond_resched();
	return 0;
}

/* If memory is short, the trace says that it has no counts for this probe. */
void fbt_counts_retire(const struct fbt_request *request)
{
	if (request->recording->running)
		add_counts(request, &request->recording->retired_counts);
}

int fbt_counts_gather(const struct fbt_recording *recording, struct fbt_buffer *buffer)
{
	int err = fbt_buffer_copy(buffer, &recording->retired_counts);
	const struct fbt_request *request;

	fbt_for_each_request(request, recording)
		err = err ?: add_counts(request, buffer);
	return err;
}
