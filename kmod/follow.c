// SPDX-License-Identifier: GPL-2.0
/* Binding a recording's probes by name when a module arrives, and unbinding them as it goes. */
#include <linux/hashtable.h>
#include <linux/stringhash.h>

#include "follow.h"
#include "modules.h"
#include "symbols.h"

/* The probes that name a module, bound or not, of every recording. */
static DEFINE_HASHTABLE(followers, 12);

static u32 hash_name(const char *symbol)
{
	return full_name_hash(NULL, symbol, strlen(symbol));
}

#define for_each_follower(probe, owner, module, symbol)                                 \
	hash_for_each_possible(followers, probe, by_name, hash_name(symbol))            \
		if (probe->recording != (owner) || strcmp(probe->names, module) != 0 || \
		    strcmp(fbt_probe_symbol(probe), symbol) != 0) {                     \
		} else

void fbt_follow_probe(struct fbt_probe *probe)
{
	hash_add(followers, &probe->by_name, hash_name(fbt_probe_symbol(probe)));
}

/* The recording's probe that has this point of a function of the same name, or NULL. */
struct fbt_probe *fbt_follow_twin(const struct fbt_probe *probe, enum fbtrace_point point)
{
	struct fbt_probe *other;

	for_each_follower(other, probe->recording, probe->names, fbt_probe_symbol(probe)) {
		if (other->nth == probe->nth && other->place == probe->place &&
		    other->offset == probe->offset && other->points & FBTRACE_POINT_BIT(point))
			return other;
	}
	return NULL;
}

struct search {
	struct fbt_recording *recording;
	struct fbt_object *object;
};

/* Nobody waits for an answer, so a refusal is left where the recorder will find it. */
static void note_refusal(struct fbt_probe *probe)
{
	if (probe->recording->sink.handler)
		pr_warn("no handler on %s:%s: refusal %u\n", probe->names, fbt_probe_symbol(probe),
			probe->refusal);
	if (probe->recording->running && fbt_probe_describe(probe, &probe->recording->notes))
		pr_warn("out of memory: %s is not probed\n", fbt_probe_symbol(probe));
}

static int bind_followers(void *data, const char *symbol, unsigned long addr, size_t length)
{
	const struct search *search = data;
	struct fbt_probe *probe;

	for_each_follower(probe, search->recording, fbt_object_name(search->object), symbol) {
		if (++probe->seen != (probe->nth ?: 1) || probe->func || probe->refusal)
			continue;
		/* Under an alias, the function may be probed already. */
		if (!(probe->points & fbt_probe_points_taken(probe, addr)) &&
		    fbt_probe_bind(probe, search->object, addr))
			note_refusal(probe);
	}
	return 0;
}

static bool waits_for(const struct fbt_probe *probe, const struct fbt_object *object)
{
	return !probe->func && !hlist_unhashed(&probe->by_name) &&
	       !strcmp(probe->names, fbt_object_name(object));
}

void fbt_follow_arrival(struct fbt_recording *recording, struct fbt_object *object)
{
	struct search search = { recording, object };
	struct fbt_probe *probe;
	bool waiting = false;
	int err;

	list_for_each_entry(probe, &recording->probes, link) {
		probe->seen = 0;
		waiting |= waits_for(probe, object);
	}
	if (!waiting)
		return;

	fbt_text_begin();
	fbt_symbols_walk(object, bind_followers, &search);
	fbt_text_end();

	err = fbt_probes_arm(recording);
	if (!err)
		return;
	pr_warn("cannot arm all the probes in %s: error %d\n", fbt_object_name(object), err);
	list_for_each_entry(probe, &recording->probes, link) {
		if (waits_for(probe, object) && !probe->refusal) {
			probe->refusal = FBTRACE_REFUSE_NO_MEMORY;
			note_refusal(probe);
		}
	}
	fbt_probes_sweep(recording);
}

/* For probes that were added to wait for a module that had just arrived. */
void fbt_follow_catch_up(struct fbt_recording *recording)
{
	const struct fbt_object *last = NULL;
	struct fbt_probe *probe;

	list_for_each_entry(probe, &recording->probes, link) {
		struct fbt_object *object;

		if (probe->func || probe->refusal || (last && waits_for(probe, last)))
			continue;
		object = fbt_object_find(probe->names);
		if (object)
			fbt_follow_arrival(recording, object);
		last = object;
	}
}

void fbt_follow_departure(struct fbt_recording *recording, struct fbt_object *object,
			  bool init_only)
{
	struct fbt_probe *probe;
	bool changed = false;

	list_for_each_entry(probe, &recording->probes, link) {
		const struct fbt_func *func = probe->func;

		if (!init_only && waits_for(probe, object))
			probe->refusal = FBTRACE_OK;
		if (!func || func->object != object ||
		    (init_only && !within_module_init(func->addr, object->module)))
			continue;
		fbt_probe_unbind(probe, FBTRACE_BOTH_POINTS);
		changed = true;
	}
	if (changed)
		fbt_probes_sweep(recording);
}
