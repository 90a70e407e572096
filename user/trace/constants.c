// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "trace/constants.h"

#define OPENS                                                                                       \
	"@(open|openat|mq_open|open_by_handle_at|do_sys_open|filp_open|dentry_open|file_open_name|" \
	"file_open_root|build_open_how|alloc_empty_file|alloc_file_pseudo|open_how)"
#define MAPS                                                                                 \
	"@(mmap|mmap2|mmap_pgoff|?(pkey_)mprotect|ksys_mmap_pgoff|vm_mmap?(_pgoff)|do_mmap|" \
	"do_mprotect_pkey|security_mmap_file|security_file_mprotect)"
#define SOCKETS \
	"@(?(__sys_)socket?(pair|_file)|?(__)sock_create?(_kern|_lite)|security_socket_*create|sk_alloc)"
#define MESSAGES \
	"@(?(__sys_|___sys_)@(sendto|recvfrom|@(send|recv)?(m)msg)|@(sock|inet|tcp|udp)_recvmsg)"
#define AT_CALLS \
	"@(newfstatat|statx|linkat|execveat|fchownat|fchmodat2|utimensat|vfs_statx|vfs_fstatat|do_linkat)"

/*
 * A wrong name is worse than a number, so a word that means other things elsewhere has its
 * owners listed. The rules for one word are in a row.
 */
static const struct rule {
	const char *word; /* the name of a type, or else of a parameter or member */
	const char *set;
	const char *owners; /* a glob; or NULL for any */
	const char *type_name; /* or NULL for any integer */
} rules[] = {
	{ "gfp_t", "gfp" },
	{ "umode_t", "mode" },
	{ "fmode_t", "fmode" },
	{ "vm_flags_t", "vm" },
	{ "sa_family_t", "family" },
	{ "__kernel_sa_family_t", "family" },

	{ "flags", "open", OPENS },
	{ "flags", "fd", "@(pipe2|dup3|do_pipe2|do_pipe_flags|ksys_dup3|create_pipe_files)" },
	{ "flags", "map", MAPS },
	{ "flags", "msg", MESSAGES },
	{ "flags", "at", AT_CALLS },
	{ "flags", "socket", "?(__sys_)accept4" },
	{ "flags", "clone", "kernel_clone_args" },
	{ "flags", "lookup",
	  "@(filename_lookup|path_lookupat|path_init|path_openat|user_path_at|kern_path)" },
	{ "flag", "map", MAPS },
	{ "flag", "at", AT_CALLS },
	{ "flag", "unlink", "unlinkat" },
	{ "open_flag", "open" },
	{ "f_flags", "open", "file" },
	{ "msg_flags", "msg", "?(user_)msghdr" },
	{ "lookup_flags", "lookup" },
	{ "mask", "may", "?(security_)@(inode|generic|file)_permission" },
	{ "whence", "seek" },
	{ "dfd", "at_fd" },
	{ "olddfd", "at_fd" },
	{ "newdfd", "at_fd" },
	{ "from_dfd", "at_fd" },
	{ "to_dfd", "at_fd" },
	{ "fd", "at_fd", "@(execveat|do_execveat_common|do_open_execat)" },
	{ "prot", "prot", MAPS },
	{ "reqprot", "prot", MAPS },
	{ "behavior", "advice", "?(do_|process_)madvise" },
	{ "vm_flags", "vm", "@(vm_area_struct|mmap_region|vma_*)" },
	{ "clone_flags", "clone", "!(*mnt*|*mount*)" },
	{ "unshare_flags", "clone" },
	{ "sig", "signal", "*@(sig|kill|ptrace|notify_parent)*", "int" },
	{ "signr", "signal", NULL, "int" },
	{ "si_signo", "signal" },
	{ "exit_signal", "signal" },
	{ "family", "family", SOCKETS },
	{ "skc_family", "family" },
	{ "sin6_family", "family" },
	{ "type", "socket", SOCKETS },
	{ "sk_type", "socket" },
};

void constants_begin(struct constants *constants, struct text *bytes)
{
	*constants = (struct constants){ *bytes };
	*bytes = (struct text){};
	for (const struct rule *rule = rules;
	     constants->all.length && rule < rules + ARRAY_SIZE(rules); rule++)
		map_add_name(&constants->rules, rule->word, strlen(rule->word), (void *)rule);
}

void constants_free(struct constants *constants)
{
	text_free(&constants->all);
	map_free(&constants->rules);
}

#define for_each_constant(each, constants)                                                        \
	for (const struct fbtrace_constant *each = (const void *)(constants)->all.data;           \
	     each && (const char *)(each + 1) <= (constants)->all.data + (constants)->all.length; \
	     each++)

const struct fbtrace_constant *constants_find(const struct constants *constants, const char *name)
{
	for_each_constant(constant, constants)
	{
		if (!strcmp(constant->name, name))
			return constant;
	}
	return NULL;
}

static const char *set_by_word(const struct constants *constants, const char *word,
			       struct role role, bool *by_owner)
{
	const struct rule *rule = word ? map_get_name(&constants->rules, word, strlen(word)) : NULL;

	for (; rule && rule < rules + ARRAY_SIZE(rules) && !strcmp(rule->word, word); rule++) {
		*by_owner |= rule->owners != NULL;
		if ((!rule->type_name || !strcmp(rule->type_name, role.type_name ?: "")) &&
		    (!rule->owners || !fnmatch(rule->owners, role.owner ?: "", FNM_EXTMATCH)))
			return rule->set;
	}
	return NULL;
}

const char *constants_set_for(const struct constants *constants, struct role role, bool *by_owner)
{
	return set_by_word(constants, role.type_name, role, by_owner) ?:
		       set_by_word(constants, role.name, role, by_owner);
}

static u32 radix_of(const char *set)
{
	if (!fnmatch("@(at_fd|seek|advice|signal|family)", set, FNM_EXTMATCH))
		return 10;
	return strcmp(set, "mode") ? 16 : 8;
}

struct type *constants_type(const struct constants *constants, const char *set)
{
	struct type *type = type_new(TYPE_NAMES, set, radix_of(set));

	for_each_constant(constant, constants)
	{
		/* In decimal, a name is for the whole value. A flag may be 0 in this configuration. */
		u64 mask = type->size == 10 ? ~0ULL : constant->mask;

		if (mask && !strcmp(constant->set, set))
			type_add_member(type, constant->name,
					(struct member){ .value = constant->value, .mask = mask });
	}
	return type;
}
