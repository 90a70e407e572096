// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/string.h>

#include "scripts.h"
#include "validate.h"

#define PROBE_FLAGS (2 * FBTRACE_PROBE_FOLDS - 1)
#define BOUNDARY_FLAGS (FBTRACE_PROBE_CALL_SITE | FBTRACE_PROBE_HEAD | FBTRACE_PROBE_PART)

static bool valid_choices(unsigned int points, unsigned int engine, const u8 *registers)
{
	return points && !(points & ~FBTRACE_BOTH_POINTS) && engine < FBTRACE_ENGINES &&
	       registers[FBTRACE_ENTRY] <= FBTRACE_MAX_ARG_WORDS &&
	       registers[FBTRACE_RETURN] <= FBTRACE_MAX_RESULTS;
}

static bool valid_name(const char *names, u32 size, u32 offset, size_t limit)
{
	return offset < size && names[offset] &&
	       memchr(names + offset, '\0', min_t(size_t, size - offset, limit));
}

static bool valid_place(const struct fbtrace_request *request)
{
	if (request->place != FBTRACE_PLACE_INSTRUCTION && request->offset)
		return false;
	if (!request->place)
		return true;
	if (request->place >= FBTRACE_PLACES ||
	    request->points != FBTRACE_POINT_BIT(FBTRACE_ENTRY) || request->strings ||
	    request->flags & BOUNDARY_FLAGS)
		return false;
	return request->place == FBTRACE_PLACE_INSTRUCTION ||
	       (!request->programs[FBTRACE_ENTRY] && request->registers[FBTRACE_ENTRY] == 1);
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
	       (root || !request->root_program) && request->strings < BIT(FBTRACE_MAX_ARGS) &&
	       (!root ||
		(request->points == FBTRACE_BOTH_POINTS && !(add->flags & FBTRACE_STANDING))) &&
	       valid_place(request);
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
