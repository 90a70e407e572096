// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/netlink.h>
#include <linux/socket.h>

#include "core/strings.h"
#include "fire/capture.h"
#include "fire/path.h"
#include "fire/pointee.h"
#include "fire/process.h"

static_assert(!offsetof(struct filename, name) && !offsetof(struct netlink_ext_ack, _msg));

static bool put_string(struct fbt_machine *machine, enum fbtrace_pointee kind, unsigned int word,
		       u64 addr, u32 limit)
{
	bool is_direct = kind == FBTRACE_POINTEE_STRING;
	u32 length = machine->length;
	struct fbtrace_field *field =
		fbt_put_string(machine, is_direct ? FBTRACE_FIELD_ARGUMENT : FBTRACE_FIELD_POINTEE,
			       is_direct ? addr : fbt_peek(*(const u64 *)addr), U64_MAX, limit);

	if (!field || field->flags & FBTRACE_FIELD_UNREADABLE) {
		machine->length = length;
		return false;
	}
	field->index = is_direct ? word : FBTRACE_POINTEE_INDEX(word, kind);
	return true;
}

static int fill_task(const struct fbt_firing *firing, u64 *to, const struct task_struct *task)
{
	to[0] = fbt_peek_thread_id(task, firing->cpu->sink->pid_ns);
	if (!fbt_capture(to + 1, (u64)task->comm, TASK_COMM_LEN))
		return -1;
	return sizeof(*to) + fbt_string_length((char *)(to + 1), TASK_COMM_LEN);
}

static int fill_path(const struct fbt_firing *firing, struct fbtrace_field *field,
		     enum fbtrace_pointee kind, u64 addr)
{
	int limit = firing->enabling->clauses->string_size;
	int size = fbt_write_path(firing, kind, addr, (char *)field->data,
				  min_t(u32, fbt_field_room(firing->machine), FBTRACE_MAX_STRING));

	if (size > limit)
		field->flags = FBTRACE_FIELD_CUT;
	return min(size, limit);
}

static noinline bool put_other(struct fbt_firing *firing, enum fbtrace_pointee kind,
			       unsigned int word, const u64 *args, unsigned int nr_args)
{
	const int longest_address = sizeof(struct sockaddr_storage);
	struct fbtrace_field *field =
		fbt_field_start(firing->machine, FBTRACE_FIELD_POINTEE, longest_address);
	int size;

	if (!field || (kind != FBTRACE_POINTEE_SOCKET_ADDRESS && (s64)args[word] >= 0))
		return false;
	if (kind == FBTRACE_POINTEE_SOCKET_ADDRESS) {
		size = word + 1 < nr_args ? min_t(int, args[word + 1], longest_address) : 0;
		if (size <= 0 || !fbt_capture(field->data, args[word], size))
			return false;
	} else if (kind == FBTRACE_POINTEE_TASK) {
		size = fill_task(firing, field->data, (const void *)args[word]);
	} else {
		size = fill_path(firing, field, kind, args[word]);
	}
	if (size < 0)
		return false;
	field->index = FBTRACE_POINTEE_INDEX(word, kind);
	fbt_field_finish(firing->machine, field, size);
	return true;
}

u8 fbt_put_pointees(struct fbt_firing *firing, u8 wanted, const u64 *args, unsigned int nr_args)
{
	const struct fbt_clauses *clauses = firing->enabling->clauses;
	u32 limit = clauses->string_size, word;

	for (word = 0; limit && wanted >> word && word < nr_args; word++) {
		enum fbtrace_pointee kind = clauses->pointees[word];

		if (!(wanted & BIT(word)) || !args[word])
			continue;
		if (kind <= FBTRACE_POINTEE_FIRST_STRING ?
			    put_string(firing->machine, kind, word, args[word], limit) :
			    put_other(firing, kind, word, args, nr_args))
			wanted &= ~BIT(word);
	}
	return wanted;
}
