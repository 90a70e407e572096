// SPDX-License-Identifier: GPL-2.0
#include "kernel/pointees.h"

static bool mentions(const char *name, const char *const *words)
{
	while (*words && !strstr(name, *words))
		words++;
	return *words;
}

static bool has_length(const struct type *prototype, const struct member *parameter)
{
	static const char *const lengths[] = { "len", "count", "size", "bytes", NULL };
	const struct member *next = parameter + 1;

	return next < prototype->members.items + prototype->members.count &&
	       next->type->kind == TYPE_INTEGER && mentions(next->name, lengths);
}

/* A struct path that is not constant is mostly there to be filled. */
static enum fbtrace_pointee object_of(const char *type, bool is_const)
{
	static const char *const types[FBTRACE_POINTEES] = {
		[FBTRACE_POINTEE_FIRST_STRING] = "struct filename *",
		[FBTRACE_POINTEE_FILE] = "struct file *",
		[FBTRACE_POINTEE_PATH] = "struct path *",
		[FBTRACE_POINTEE_DENTRY] = "struct dentry *",
		[FBTRACE_POINTEE_TASK] = "struct task_struct *",
	};

	for (enum fbtrace_pointee kind = 0; kind < FBTRACE_POINTEES; kind++) {
		if (types[kind] && !strcmp(types[kind], type))
			return kind == FBTRACE_POINTEE_PATH && !is_const ? FBTRACE_POINTEE_NONE :
									   kind;
	}
	return FBTRACE_POINTEE_NONE;
}

enum fbtrace_pointee pointee_of(const struct type *prototype, const struct member *parameter,
				bool with_names)
{
	static const char *const buffers[] = { "buf", "data", "page", "optval", NULL };
	const char *type = parameter->type->name;
	bool is_const = !strncmp(type, "const ", strlen("const "));

	/* Types cannot tell a string from a buffer, so go by what the kernel calls them. */
	if (!strcmp(type, "const char *"))
		return mentions(parameter->name, buffers) || has_length(prototype, parameter) ?
			       FBTRACE_POINTEE_NONE :
			       FBTRACE_POINTEE_STRING;
	/* Once it is constant, it has its message. */
	if (!strcmp(type, "const struct netlink_ext_ack *"))
		return FBTRACE_POINTEE_FIRST_STRING;
	type += is_const ? strlen("const ") : 0;
	/* One that is yet to be filled has a pointer to its length, or none. */
	if (!strncmp(type, "struct sockaddr", strlen("struct sockaddr")) && !strstr(type, "**") &&
	    has_length(prototype, parameter))
		return FBTRACE_POINTEE_SOCKET_ADDRESS;
	return with_names ? object_of(type, is_const) : FBTRACE_POINTEE_NONE;
}

void choose_pointees(const struct type *prototype, bool with_names, u8 pointees[FBTRACE_MAX_ARGS])
{
	if (!prototype)
		return;
	vec_for_each(parameter, &prototype->members) {
		if (parameter->type->kind == TYPE_POINTER &&
		    parameter->bit_offset / 64 < FBTRACE_MAX_ARGS)
			pointees[parameter->bit_offset / 64] =
				pointee_of(prototype, parameter, with_names);
	}
}

/* In bytes, or 0. */
static u16 offset_of(const struct btf *btf, const struct btf_type *owner, const char *name)
{
	for (int i = 0; owner && btf_is_composite(owner) && i < btf_vlen(owner); i++) {
		if (!strcmp(btf__name_by_offset(btf, btf_members(owner)[i].name_off) ?: "", name))
			return btf_member_bit_offset(owner, i) / 8;
	}
	return 0;
}

struct fbtrace_mounts find_mount_offsets(const struct btf *btf)
{
	int id = btf ? btf__find_by_name_kind(btf, "mount", BTF_KIND_STRUCT) : -1;
	const struct btf_type *mount = id > 0 ? btf__type_by_id(btf, id) : NULL;
	/* The mounts of a superblock are in a list_head, or else point at each other. */
	u16 list = offset_of(btf, mount, "mnt_instance");
	struct fbtrace_mounts mounts = {
		offset_of(btf, mount, "mnt"),
		offset_of(btf, mount, "mnt_parent"),
		offset_of(btf, mount, "mnt_mountpoint"),
		offset_of(btf, mount, "mnt_ns"),
		list ?: offset_of(btf, mount, "mnt_next_for_sb"),
		list,
	};

	return mounts.parent && mounts.mountpoint && mounts.next ? mounts :
								   (struct fbtrace_mounts){};
}
