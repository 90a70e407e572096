// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/patience.h"
#include "kernel/device.h"
#include "kernel/modules.h"
#include "kernel/setting.h"

#define DEVICE_PATH "/dev/" FBTRACE_DEVICE

/* Enough for every function of a large kernel. Pages that are not written cost nothing. */
#define FIRST_REPLY_CAPACITY (32U << 20)

static int explain_open(int error)
{
	if (error == EPERM && setting_has(LOCKDOWN_SETTING, "[confidentiality]"))
		return fail("the kernel is in confidentiality lockdown, which forbids tracing");
	if (error == EACCES || error == EPERM)
		return fail(
			"no permission to open %s: tracing needs CAP_SYS_ADMIN; run fbtrace as root",
			DEVICE_PATH);
	if (error == ENOENT)
		return fail("the module is loaded but %s is missing; is devtmpfs mounted on /dev?",
			    DEVICE_PATH);
	return fail("cannot open %s: %s", DEVICE_PATH, strerror(error));
}

static int check_version(const struct device *device)
{
	struct fbtrace_version version;

	if (ioctl(device->fd, FBTRACE_IOC_VERSION, &version))
		return fail("%s does not answer as the fbtrace module does: %s", DEVICE_PATH,
			    strerror(errno));
	if (version.abi != FBTRACE_ABI)
		return fail(
			"the loaded module has interface version %u and this tool has version %u; run 'rmmod fbtrace' and load the module that was built with the tool",
			version.abi, FBTRACE_ABI);
	return 0;
}

int device_open(struct device *device, bool standing)
{
	*device = (struct device){ .fd = -1, .recording = standing ? FBTRACE_STANDING : 0 };
	if (access(DEVICE_PATH, F_OK) && access("/sys/module/" FBTRACE_DEVICE, F_OK) &&
	    module_load_self())
		return -1;
	device->fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	if (device->fd < 0)
		return explain_open(errno);
	if (check_version(device)) {
		device_close(device);
		return -1;
	}
	return 0;
}

/* Takes as long as it takes to remove the private recording's probes. */
void device_close(struct device *device)
{
	if (device->fd >= 0)
		close(device->fd);
	free(device->reply);
	*device = (struct device){ .fd = -1 };
}

/* Returns 0 or an error number. Our own timer interrupts a wait for a lock, as a stop signal does. */
static int command(const struct device *device, unsigned long code, const void *argument)
{
	while (ioctl(device->fd, code, argument)) {
		if (errno != EINTR)
			return errno;
	}
	return 0;
}

/* The same, for a command whose argument starts with a reply. */
static int ask(struct device *device, unsigned long code, struct fbtrace_reply *reply)
{
	for (size_t wanted = FIRST_REPLY_CAPACITY;; wanted = (size_t)reply->size * 2) {
		int error;

		if (device->reply_capacity < wanted) {
			device->reply = xrealloc(device->reply, wanted, 1);
			device->reply_capacity = wanted;
		}
		*reply = (struct fbtrace_reply){ (size_t)device->reply, device->reply_capacity, 0 };
		error = command(device, code, reply);
		if (error != EMSGSIZE)
			return error;
	}
}

static int check(int error, const char *action)
{
	return error ? fail("cannot %s: %s", action, strerror(error)) : 0;
}

#define for_each_item(item, device, answer)                       \
	for (item = (const void *)(device)->reply;                \
	     (const u8 *)item < (device)->reply + (answer)->size; \
	     item = (const void *)((const u8 *)item + item->size))

int device_symbols(const struct device *device, struct symbols *symbols, u64 load)
{
	struct device own = { .fd = device->fd };
	struct fbtrace_symbols query = { .load = load, .provider = symbols->provider };
	int error = ask(&own, FBTRACE_IOC_SYMBOLS, &query.reply);
	const struct fbtrace_symbol *item;
	struct object *object = NULL;

	query.reply.size = error ? 0 : query.reply.size;
	for_each_item(item, &own, &query.reply) {
		if (item->length == FBTRACE_OBJECT) {
			object = symbols_add_object(symbols, item->name, true);
			*(strcmp(item->name, KERNEL_NAME) ? &object->load : &object->text_end) =
				item->addr;
		} else if (object) {
			symbols_add(symbols, object, item->name, item->addr, false)->length =
				item->length;
		}
	}
	free(own.reply);
	return check(error, "read the kernel's symbols");
}

bool device_look_up(const struct device *device, struct fbtrace_lookup *lookup)
{
	return !command(device, FBTRACE_IOC_LOOKUP, lookup);
}

bool device_signature(const struct device *device, struct fbtrace_signature *signature)
{
	return !command(device, FBTRACE_IOC_SIGNATURE, signature);
}

u64 device_tail_caller(const struct device *device, u64 return_address, u64 callee)
{
	struct fbtrace_tail_caller request = { return_address, callee };

	return command(device, FBTRACE_IOC_TAIL_CALLER, &request) ? 0 : request.caller;
}

static void parse_probes(const struct device *device, const struct fbtrace_reply *reply,
			 struct probes *probes)
{
	const struct fbtrace_probe_info *info;

	probes->list.count = probes->others.count = 0;
	for_each_item(info, device, reply) {
		const char *module, *symbol;

		if ((s32)info->id < 0) {
			*vec_add(&probes->others) = (const void *)info;
			continue;
		}
		module = (const char *)&info->sites[info->nr_sites];
		symbol = module + strlen(module) + 1;
		*vec_add(&probes->list) = (struct probe){
			.id = info->id,
			.module = module,
			.symbol = symbol,
			.addr = info->addr,
			.hits = info->hits,
			.first_site = info->first_site,
			.nth = info->nth,
			.kind = info->kind,
			.provider = info->provider,
			.engine = info->engine,
			.refusal = info->refusal,
			.flags = info->flags,
			.conditional = info->conditional,
			.nr_sites = info->nr_sites,
			.sites = info->sites,
			.offset = info->nr_sites ? info->sites[0].offset : (s32)info->first_site,
			.targets = (const u64 *)(((size_t)symbol + strlen(symbol) + sizeof(u64)) &
						 -sizeof(u64)),
			.nr_parts = info->nr_parts,
		};
	}
}

static int query_probes(struct device *device, unsigned long code, u32 flags, struct probes *probes)
{
	struct fbtrace_query query = { .flags = flags };

	if (check(ask(device, code, &query.reply), "list the probes"))
		return -1;
	parse_probes(device, &query.reply, probes);
	return 0;
}

int device_probes(struct device *device, struct probes *probes)
{
	return query_probes(device, FBTRACE_IOC_PROBES, device->recording, probes);
}

int device_notes(struct device *device, struct probes *probes)
{
	return query_probes(device, FBTRACE_IOC_NOTES, 0, probes);
}

void probes_free(struct probes *probes)
{
	free(probes->list.items);
	free(probes->others.items);
}

static int read_parts(struct device *device, unsigned long code, u32 flags, const char *action,
		      device_part_fn *take, void *data)
{
	struct fbtrace_query query = { .flags = flags };

	do {
		if (check(ask(device, code, &query.reply), action))
			return -1;
		take(data, device->reply, query.reply.size);
	} while (query.position);
	return 0;
}

int device_rows(struct device *device, bool takes, device_part_fn *take, void *data)
{
	return read_parts(device, FBTRACE_IOC_ROWS, takes ? FBTRACE_ROWS_TAKE : 0,
			  "read the aggregations", take, data);
}

int device_counts(struct device *device, device_part_fn *take, void *data)
{
	return read_parts(device, FBTRACE_IOC_COUNTS, 0, "read the branch counts", take, data);
}

int device_open_calls(struct device *device, device_part_fn *take, void *data)
{
	return read_parts(device, FBTRACE_IOC_OPEN_CALLS, 0, "read the open calls", take, data);
}

static u32 add_name(struct batch *batch, const char *name)
{
	size_t offset = batch->names.length;

	text_add_bytes(&batch->names, name, strlen(name) + 1);
	return offset;
}

void batch_add(struct batch *batch, const struct symbol *symbol, struct fbtrace_request request)
{
	request.addr = symbol->waiting ? 0 : symbol->addr;
	request.module = add_name(batch, symbol->object->name);
	request.symbol = add_name(batch, symbol->name);
	request.nth = symbol->nth;
	*vec_add(&batch->requests) = request;
}

void batch_free(struct batch *batch)
{
	free(batch->requests.items);
	text_free(&batch->names);
}

static const char *add_advice(int error)
{
	switch (error) {
	case EBUSY:
		return "another tracer took one of the functions meanwhile; try again";
	case ENOSPC:
	case E2BIG:
		return "a recording holds at most 524,288 functions, and arms 16 million sites in its life";
	case ENOMEM:
	case ENOBUFS:
		return "the kernel has too little memory; probe less, or use a smaller --aggsize";
	case ENOEXEC:
		return "the module found the compiled clauses unsafe, which is a bug in this tool";
	case ENODEV:
		return "ftrace has shut itself down; see dmesg, and use --engine int3";
	default:
		return strerror(error);
	}
}

int device_add(struct device *device, struct batch *batch, struct probes *dry_run)
{
	struct fbtrace_add add = {
		.requests = (size_t)batch->requests.items,
		.names = (size_t)batch->names.data,
		.nr_requests = batch->requests.count,
		.names_size = batch->names.length,
		.string_size = batch->string_size,
		.script = batch->script,
		.mounts = batch->mounts,
		.flags = device->recording | (dry_run ? FBTRACE_ADD_DRY_RUN : 0),
	};
	int error;

	/* Any signal has the module start afresh, so with a timer a large batch would never end. */
	patience_rest(true);
	error = ask(device, FBTRACE_IOC_ADD, &add.reply);
	patience_rest(false);
	if (error == ECANCELED)
		return 1;
	if (error)
		return fail("no probe was added: %s", add_advice(error));
	if (dry_run)
		parse_probes(device, &add.reply, dry_run);
	return 0;
}

static int remove_probes(struct device *device, struct fbtrace_del del)
{
	int error;

	del.flags |= device->recording;
	error = command(device, FBTRACE_IOC_DEL, &del);
	if (!error)
		return 0;
	return fail("no probe was removed: %s",
		    error == ENOENT ? "somebody else changed them meanwhile; try again" :
				      strerror(error));
}

int device_delete(struct device *device, const u32 *ids, size_t count)
{
	return remove_probes(device, (struct fbtrace_del){ .ids = (size_t)ids, .nr_ids = count });
}

int device_clear(struct device *device)
{
	return remove_probes(device, (struct fbtrace_del){ .flags = FBTRACE_DEL_ALL });
}

int device_start(struct device *device, struct fbtrace_start *start)
{
	int error;

	start->flags |= device->recording;
	error = command(device, FBTRACE_IOC_START, start);
	if (error == EBUSY)
		return fail(
			"another fbtrace is recording the standing probes; stop it, or name probes with -p");
	if (error == ESRCH)
		return fail("there is no process %u", start->missing_pid);
	if (error == ENOBUFS)
		return fail(
			"the kernel has too little memory for the clauses' aggregations and calls; use a smaller --aggsize");
	if (error == E2BIG || error == ENOMEM)
		return fail(
			"rings of %u KiB for each CPU would take over half the free memory; use a smaller -b",
			start->ring_size >> 10);
	return check(error, "start recording");
}

int device_status(struct device *device, struct fbtrace_status *status)
{
	return check(command(device, FBTRACE_IOC_STATUS, status), "ask how the recording goes");
}

int device_welcome(struct device *device, u64 load)
{
	return check(command(device, FBTRACE_IOC_WELCOME, &load), "let a module go on loading");
}

int device_stop(struct device *device, struct fbtrace_status *status)
{
	return check(command(device, FBTRACE_IOC_STOP, status), "stop recording");
}

int device_event_type(struct device *device, u16 id, struct fbtrace_event_type *type)
{
	*type = (struct fbtrace_event_type){ .id = id };
	return check(command(device, FBTRACE_IOC_TYPE, type), "read the type of an event");
}

bool device_wants_snapshot(const struct device *device)
{
	struct pollfd wanted = { .fd = device->fd, .events = POLLPRI };

	return poll(&wanted, 1, 0) > 0 && wanted.revents & POLLPRI;
}

int device_hold(struct device *device, struct fbtrace_hold *hold)
{
	return check(command(device, FBTRACE_IOC_HOLD, hold), "hold the rings");
}

int device_release(struct device *device)
{
	return check(command(device, FBTRACE_IOC_RELEASE, NULL), "release the rings");
}
