// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/string.h>

#include "recording/scripts.h"
#include "recording/validate.h"

#define PROBE_FLAGS (2 * FBTRACE_PROBE_FOLDS - 1)
#define CALL_FLAGS (FBTRACE_PROBE_CALL_SITE | FBTRACE_PROBE_HEAD | FBTRACE_PROBE_PART)

static bool valid_choices(unsigned int points, unsigned int engine, const u8 *registers)
{
	return points && engine < FBTRACE_ENGINES &&
	       registers[FBTRACE_ENTRY] <= FBTRACE_MAX_ARG_WORDS &&
	       registers[FBTRACE_RETURN] <= FBTRACE_MAX_RESULTS;
}

static bool valid_name(const char *names, u32 size, u32 offset, size_t limit)
{
	return offset < size && names[offset] &&
	       memchr(names + offset, '\0', min_t(size_t, size - offset, limit));
}

static bool valid_pointees(const struct fbtrace_request *request)
{
	int word;

	for (word = 0; word < ARRAY_SIZE(request->pointees); word++) {
		if (request->pointees[word] >= (word < FBTRACE_MAX_ARGS ? FBTRACE_POINTEES : 1))
			return false;
	}
	return true;
}

static bool suits_provider(const struct fbtrace_request *request)
{
	const struct fbt_provider *provider;

	if (request->provider >= FBTRACE_PROVIDERS)
		return false;
	provider = fbt_providers[request->provider];
	return provider->accepts && !(request->points & ~provider->points) &&
	       (provider->points == FBTRACE_BOTH_POINTS || !(request->flags & CALL_FLAGS)) &&
	       provider->accepts(request);
}

static bool valid_request(const struct fbtrace_request *request, const struct fbtrace_add *add,
			  const struct fbt_batch *batch)
{
	const char *names = batch->names;
	bool root = request->flags & FBTRACE_PROBE_GRAPH;

	return valid_name(names, add->names_size, request->module, MODULE_NAME_LEN) &&
	       valid_name(names, add->names_size, request->symbol, FBTRACE_MAX_NAME) &&
	       valid_choices(request->points, request->engine, request->registers) &&
	       !(request->flags & ~PROBE_FLAGS) && fbt_script_can_run(batch->script, request) &&
	       (root || !request->root_program) && !request->reserved && valid_pointees(request) &&
	       (!root ||
		(request->points == FBTRACE_BOTH_POINTS && !(add->flags & FBTRACE_STANDING))) &&
	       suits_provider(request);
}

/* Also clears their answers. */
int fbt_validate_requests(const struct fbtrace_add *add, const struct fbt_batch *batch)
{
	struct fbtrace_request *request;

	for (request = batch->requests; request < batch->requests + batch->count; request++) {
		if (!valid_request(request, add, batch))
			return -EINVAL;
		request->refusal = request->refused_point = request->added = 0;
	}
	return 0;
}
