// SPDX-License-Identifier: GPL-2.0
/* Binding a recording's requests by name when a module arrives, and unbinding them as it goes. */
#include <linux/hashtable.h>
#include <linux/stringhash.h>

#include "recording/commit.h"
#include "recording/describe.h"
#include "recording/follow.h"
#include "text/text.h"

/* The requests that name a module, bound or not, of every recording. */
static DEFINE_HASHTABLE(followers, 12);

static u32 hash_name(const char *symbol)
{
	return full_name_hash(NULL, symbol, strlen(symbol));
}

#define for_each_follower(request, owner, module, symbol)                                   \
	hash_for_each_possible(followers, request, by_name, hash_name(symbol))              \
		if (request->recording != (owner) || strcmp(request->names, module) != 0 || \
		    strcmp(fbt_request_symbol(request), symbol) != 0) {                     \
		} else

void fbt_follow(struct fbt_request *request)
{
	hash_add(followers, &request->by_name, hash_name(fbt_request_symbol(request)));
}

/* The recording's request that has this point of a function of the same name, or NULL. */
struct fbt_request *fbt_follow_twin(const struct fbt_request *request, enum fbtrace_point point)
{
	struct fbt_request *other;

	for_each_follower(other, request->recording, request->names, fbt_request_symbol(request)) {
		if (other->nth == request->nth && other->provider == request->provider &&
		    other->offset == request->offset && other->points & FBTRACE_POINT_BIT(point))
			return other;
	}
	return NULL;
}

struct search {
	struct fbt_recording *recording;
	struct fbt_object *object;
	enum fbtrace_provider provider;
};

/* Nobody waits for an answer, so a refusal is left where the recorder will find it. */
static void note_refusal(struct fbt_request *request)
{
	if (request->recording->sink.handler)
		pr_warn("no handler on %s:%s: refusal %u\n", request->names,
			fbt_request_symbol(request), request->refusal);
	if (request->recording->running &&
	    fbt_request_describe(request, &request->recording->notes))
		pr_warn("out of memory: %s is not probed\n", fbt_request_symbol(request));
}

static int bind_followers(void *data, const char *symbol, unsigned long addr, size_t length)
{
	const struct search *search = data;
	struct fbt_request *request;

	for_each_follower(request, search->recording, fbt_object_name(search->object), symbol) {
		if (request->provider != search->provider ||
		    ++request->seen != (request->nth ?: 1) || request->bound || request->refusal)
			continue;
		/* Under an alias, the function may be probed already. */
		if (!fbt_request_points_taken(request, search->object, addr) &&
		    fbt_request_bind(request, search->object, addr))
			note_refusal(request);
	}
	return 0;
}

static bool waits_for(const struct fbt_request *request, const struct fbt_object *object)
{
	return !request->bound && !hlist_unhashed(&request->by_name) &&
	       !strcmp(request->names, fbt_object_name(object));
}

void fbt_follow_arrival(struct fbt_recording *recording, struct fbt_object *object)
{
	struct search search = { recording, object };
	struct fbt_request *request;
	unsigned int providers = 0;
	int err;

	fbt_for_each_request(request, recording) {
		request->seen = 0;
		providers |= waits_for(request, object) << request->provider;
	}
	if (!providers)
		return;

	fbt_text_begin();
	for (; search.provider < FBTRACE_PROVIDERS; search.provider++) {
		if (providers & BIT(search.provider) && fbt_providers[search.provider]->list)
			fbt_providers[search.provider]->list(object, bind_followers, &search);
	}
	fbt_text_end();

	err = fbt_requests_arm(recording);
	if (!err)
		return;
	pr_warn("cannot arm all the probes in %s: error %d\n", fbt_object_name(object), err);
	fbt_for_each_request(request, recording) {
		if (waits_for(request, object) && !request->refusal) {
			request->refusal = FBTRACE_REFUSE_NO_MEMORY;
			note_refusal(request);
		}
	}
	fbt_requests_sweep(recording);
}

/* For requests that were added to wait for a module that had just arrived. */
void fbt_follow_catch_up(struct fbt_recording *recording)
{
	const struct fbt_object *last = NULL;
	struct fbt_request *request;

	fbt_for_each_request(request, recording) {
		struct fbt_object *object;

		if (request->bound || request->refusal || (last && waits_for(request, last)))
			continue;
		object = fbt_object_find(request->names);
		if (object)
			fbt_follow_arrival(recording, object);
		last = object;
	}
}

void fbt_follow_departure(struct fbt_recording *recording, struct fbt_object *object,
			  bool init_only)
{
	struct fbt_request *request;
	bool changed = false;

	fbt_for_each_request(request, recording) {
		if (!init_only && waits_for(request, object))
			request->refusal = FBTRACE_OK;
		if (!request->bound || strcmp(request->names, fbt_object_name(object)) != 0 ||
		    (init_only && !within_module_init(request->addr, object->module)))
			continue;
		fbt_counts_retire(request);
		fbt_request_unbind(request, FBTRACE_BOTH_POINTS);
		changed = true;
	}
	if (changed)
		fbt_requests_sweep(recording);
}
