// SPDX-License-Identifier: GPL-2.0
#include "export/stacks.h"
#include "base/bits.h"
#include "export/export.h"

struct level {
	struct node *node;
	enum fbtrace_context context;
	struct node_time before; /* what the thread had been charged when the call began */
};

struct path {
	VEC(struct level) levels;
	struct node_time charged;
};

struct gathering {
	struct stacks *stacks;
	size_t max_nodes;
	struct text unfinished; /* a bit for each call number */
	struct map children; /* by the parent's id, the kind, and a number for the name */
	struct map marked_names; /* by the kind and the number alone */
	struct map tasks; /* by name */
	struct text name;
};

static char *keep_name(struct stacks *stacks, char *name)
{
	return *vec_add(&stacks->names) = name;
}

static struct node *new_node(struct stacks *stacks, struct node *parent, enum node_kind kind,
			     const char *name)
{
	struct node *node = xzalloc(sizeof(*node));

	*node = (struct node){
		.name = name, .kind = kind, .id = stacks->nodes.count, .parent = parent
	};
	*vec_add(&stacks->nodes) = node;
	return node;
}

static bool is_full(const struct gathering *gathering)
{
	return gathering->stacks->nodes.count >= gathering->max_nodes;
}

static struct node *overflow(struct stacks *stacks)
{
	if (!stacks->overflow)
		stacks->overflow = new_node(stacks, stacks->root, NODE_MARK, "[other stacks]");
	return stacks->overflow;
}

static const char *marked_name(struct gathering *gathering, enum node_kind kind, u32 number,
			       const char *plain)
{
	char *name = map_get(&gathering->marked_names, number << 2 | kind);

	if (name)
		return name;
	name = kind == NODE_MARK ? xasprintf("[%s]", plain) :
				   xasprintf(UNFINISHED_PREFIX "%s", plain);
	map_set(&gathering->marked_names, number << 2 | kind, name);
	return keep_name(gathering->stacks, name);
}

static struct node *child(struct gathering *gathering, struct node *parent, enum node_kind kind,
			  u32 number, const char *name)
{
	u64 key = (u64)parent->id << 32 | number << 2 | kind;
	struct node *node = map_get(&gathering->children, key);

	if (node)
		return node;
	if (is_full(gathering) && parent != overflow(gathering->stacks))
		return child(gathering, gathering->stacks->overflow, kind, number, name);
	if (kind != NODE_CALL)
		name = marked_name(gathering, kind, number, name);
	node = new_node(gathering->stacks, parent, kind, name);
	map_set(&gathering->children, key, node);
	return node;
}

static struct node *task_node(struct gathering *gathering, const struct fbtrace_task *task)
{
	struct stacks *stacks = gathering->stacks;
	struct text *name = &gathering->name;
	struct node *node;

	name->length = 0;
	text_add_printable(name, task->comm, strnlen(task->comm, sizeof(task->comm)));
	if (!name->length)
		text_add(name, "[no name]");
	node = map_get_name(&gathering->tasks, name->data, name->length);
	if (node)
		return node;
	if (is_full(gathering))
		return overflow(stacks);
	node = new_node(stacks, stacks->root, NODE_TASK,
			keep_name(stacks, xstrdup(text_string(name))));
	map_set_name(&gathering->tasks, node->name, name->length, node);
	return node;
}

static struct node *call_node(struct gathering *gathering, const struct path *path,
			      const struct step *step, enum node_kind kind)
{
	const struct level *caller =
		path->levels.count ? &path->levels.items[path->levels.count - 1] : NULL;
	struct node *parent = caller ? caller->node : task_node(gathering, &step->thread->task);

	if (step->context != (caller ? caller->context : FBTRACE_CONTEXT_TASK))
		parent = child(gathering, parent, NODE_MARK, step->context,
			       context_name(step->context));
	return child(gathering, parent, kind, step->function->index, step->function->label);
}

static void add_time(struct node_time *sum, const struct node_time *more)
{
	sum->time += more->time;
	sum->asleep += more->asleep;
	sum->waiting += more->waiting;
}

/* What is left of @whole after @part, but at most @limit. */
static u64 rest(u64 whole, u64 part, u64 limit)
{
	return whole < part ? 0 : whole - part < limit ? whole - part : limit;
}

/* As with its time, a call keeps the sleep of those callees that the filter left out. */
static void charge(struct path *path, const struct level *level, const struct costs *costs)
{
	struct node_time self = { .time = costs->shown_self };

	self.asleep = rest(costs->asleep, path->charged.asleep - level->before.asleep, self.time);
	self.waiting = rest(costs->waiting, path->charged.waiting - level->before.waiting,
			    self.time - self.asleep);
	add_time(&level->node->self, &self);
	add_time(&path->charged, &self);
	level->node->calls++;
}

/* Its callees came with no sign of being inside it, so only the walk knows their share. */
static void charge_lone_return(struct gathering *gathering, struct path *path,
			       const struct step *step)
{
	struct level level = { .node = call_node(gathering, path, step, NODE_CALL),
			       .before = path->charged };
	struct costs costs = *step->costs;

	costs.asleep = costs.self.asleep;
	costs.waiting = costs.self.waiting;
	charge(path, &level, &costs);
}

static void enter(struct gathering *gathering, struct path *path, const struct step *step)
{
	bool unfinished = bits_test(&gathering->unfinished, step->call);
	struct node *node =
		call_node(gathering, path, step, unfinished ? NODE_UNFINISHED : NODE_CALL);

	*vec_add(&path->levels) = (struct level){ node, step->context, path->charged };
}

static bool visit(void *data, const struct step *step)
{
	struct gathering *gathering = data;
	struct path *path;

	if (step->kind == STEP_LOST) {
		gathering->stacks->lost += step->event->lost;
		return true;
	}
	if (!step->thread->view)
		step->thread->view = xzalloc(sizeof(*path));
	path = step->thread->view;

	if (step->kind == STEP_ENTER) {
		enter(gathering, path, step);
	} else if (step->kind == STEP_RETURN) {
		charge(path, &path->levels.items[--path->levels.count], step->costs);
	} else if (step->kind == STEP_ABANDON) {
		path->levels.items[--path->levels.count].node->calls++;
		gathering->stacks->unfinished++;
	} else if (step->kind == STEP_LONE_RETURN && step->timed) {
		charge_lone_return(gathering, path, step);
	} else if (step->kind == STEP_THREAD_END) {
		free(path->levels.items);
		free(path);
	}
	return true;
}

/* The reverse of the order in which they are wanted, and children before their parents. */
static int by_parent_and_name(const void *a, const void *b)
{
	const struct node *x = *(struct node *const *)a, *y = *(struct node *const *)b;

	if (x->parent != y->parent)
		return x->parent->id < y->parent->id ? 1 : -1;
	return strcmp(y->name, x->name) ?: x->id < y->id ? 1 : -1;
}

static void link_nodes(struct stacks *stacks)
{
	struct node **nodes = stacks->nodes.items;

	qsort(nodes + 1, stacks->nodes.count - 1, sizeof(struct node *), by_parent_and_name);
	for (size_t i = 1; i < stacks->nodes.count; i++) {
		struct node *node = nodes[i];

		add_time(&node->total, &node->self);
		add_time(&node->parent->total, &node->total);
		node->next = node->parent->children;
		node->parent->children = node;
	}
}

void stacks_gather(struct stacks *stacks, struct trace *trace, size_t max_nodes)
{
	struct gathering gathering = { .stacks = stacks, .max_nodes = max_nodes };

	*stacks = (struct stacks){};
	stacks->root = new_node(stacks, NULL, NODE_MARK, "all");
	/* What a call calls is filed under its name before it is known to deserve that name. */
	gathering.unfinished = export_find_unfinished(trace);
	calls_walk(trace, visit, &gathering);
	text_free(&gathering.unfinished);
	text_free(&gathering.name);
	map_free(&gathering.children);
	map_free(&gathering.marked_names);
	map_free(&gathering.tasks);
	link_nodes(stacks);

	export_warn_of_losses(trace, stacks->lost);
	if (stacks->overflow)
		warning("there are more than %zu distinct stacks; the rest are under %s, with no callers; a filter such as --depth would make them fewer",
			max_nodes, stacks->overflow->name);
	if (!stacks->root->total.time)
		warning("no call has a duration, so there are no stacks; that takes both an entry and a return");
}

void stacks_free(struct stacks *stacks)
{
	vec_free_all(&stacks->names);
	vec_free_all(&stacks->nodes);
}
