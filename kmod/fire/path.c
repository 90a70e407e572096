// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/nsproxy.h>
#include <linux/proc_ns.h>

#include "core/strings.h"
#include "core/texts.h"
#include "fire/capture.h"
#include "fire/path.h"

#define MAX_STEPS 4096 /* from one dentry or mount to the next, in all */
#define MAX_TRIES 3
#define MAX_KIND 24
#define DELETED " (deleted)"
#define CUT "..."

#define follow(place) ((void *)fbt_peek(place))
#define prepend_literal(walk, literal) prepend(walk, literal, sizeof(literal) - 1)

/* A path is written from its end. */
struct walk {
	const struct fbtrace_mounts *mounts;
	struct path root; /* of the task; an interrupt has none */
	u64 namespace;
	char *start, *at;
	unsigned int steps;
};

static u64 in_mount(const struct walk *walk, const struct vfsmount *mnt, u16 offset)
{
	return fbt_peek(*(const u64 *)((const u8 *)mnt - walk->mounts->vfsmount + offset));
}

/* Leaves room to say that the rest had none. */
static bool prepend(struct walk *walk, const char *bytes, size_t length)
{
	if (length + strlen(CUT) > walk->at - walk->start ||
	    !fbt_capture(walk->at - length, (u64)bytes, length))
		return false;
	walk->at -= length;
	return true;
}

static bool prepend_name(struct walk *walk, const struct dentry *dentry)
{
	u32 length = fbt_peek(dentry->d_name.len);

	return length <= NAME_MAX * 4 && prepend(walk, follow(dentry->d_name.name), length);
}

static bool is_below(struct walk *walk, const struct dentry *dentry, const struct dentry *ancestor)
{
	const struct dentry *child = NULL;

	for (; dentry && dentry != child && dentry != ancestor && ++walk->steps < MAX_STEPS / 2;
	     dentry = follow(dentry->d_parent))
		child = dentry;
	return dentry == ancestor;
}

/* A dentry has no mount. Best is one in the task's namespace, and then one of the whole. */
static struct vfsmount *find_mount(struct walk *walk, const struct dentry *dentry)
{
	const struct super_block *sb = follow(dentry->d_sb);
	const u8 *head = (const u8 *)&sb->s_mounts, *link = follow(*(const u64 *)head);
	const struct dentry *whole = follow(sb->s_root);
	struct vfsmount *best = NULL;
	int best_score = -1;

	while (link && link != head && best_score < 3 && ++walk->steps < MAX_STEPS / 2) {
		struct vfsmount *mnt = (void *)link - walk->mounts->linked + walk->mounts->vfsmount;
		const struct dentry *root = follow(mnt->mnt_root);
		int score = 2 * (in_mount(walk, mnt, walk->mounts->namespace) == walk->namespace) +
			    (root == whole);

		if (score > best_score && is_below(walk, dentry, root)) {
			best = mnt;
			best_score = score;
		}
		link = (const u8 *)in_mount(walk, mnt, walk->mounts->next);
	}
	return best;
}

/* Returns false unless it got to a root. */
static bool prepend_ancestors(struct walk *walk, struct path path)
{
	const struct fbtrace_mounts *mounts = walk->mounts;

	while (path.dentry != walk->root.dentry || path.mnt != walk->root.mnt) {
		struct dentry *parent = follow(path.dentry->d_parent);

		if (!parent || ++walk->steps > MAX_STEPS)
			return false;
		if (path.mnt && path.dentry == follow(path.mnt->mnt_root)) {
			struct vfsmount *above = (void *)in_mount(walk, path.mnt, mounts->parent) +
						 mounts->vfsmount;

			if (!mounts->vfsmount || above == path.mnt)
				return mounts->vfsmount;
			path.dentry = (void *)in_mount(walk, path.mnt, mounts->mountpoint);
			path.mnt = above;
		} else if (parent == path.dentry) {
			return path.mnt; /* with none, there may be more above */
		} else if (prepend_name(walk, path.dentry) && prepend_literal(walk, "/")) {
			path.dentry = parent;
		} else {
			return false;
		}
	}
	return true;
}

/* Its file system would be asked for the name, which cannot be done from here. */
static bool is_made_up(struct path path)
{
	const struct dentry_operations *operations = follow(path.dentry->d_op);

	return operations && fbt_peek(operations->d_dname) &&
	       follow(path.dentry->d_parent) == path.dentry &&
	       (!path.mnt || follow(path.mnt->mnt_root) != path.dentry);
}

/* What comes before the number of its inode. */
static u64 kind_of(const struct super_block *sb, const struct inode *inode)
{
	const struct file_system_type *type = follow(sb->s_type);
	const struct proc_ns_operations *operations;
	const struct ns_common *namespace;

	switch (fbt_peek(sb->s_magic)) {
	case PIPEFS_MAGIC:
		return (u64) "pipe";
	case SOCKFS_MAGIC:
		return (u64) "socket";
	case NSFS_MAGIC:
		namespace
		= follow(inode->i_private);
		operations = follow(namespace->ops);
		return fbt_peek(operations->name);
	default:
		return fbt_peek(type->name);
	}
}

static bool prepend_made_up(struct walk *walk, const struct dentry *dentry)
{
	const struct super_block *sb = follow(dentry->d_sb);
	const struct inode *inode = follow(dentry->d_inode);
	const char *name = follow(dentry->d_name.name);
	u64 magic = fbt_peek(sb->s_magic), kind[] = { kind_of(sb, inode), MAX_KIND };
	char bytes[MAX_KIND + FBT_MAX_SPELLING + 3];
	struct fbt_text text = { bytes };

	if (magic == ANON_INODE_FS_MAGIC)
		return prepend_name(walk, dentry) && prepend_literal(walk, "anon_inode:");
#ifdef PID_FS_MAGIC
	if (magic == PID_FS_MAGIC)
		return prepend_literal(walk, "anon_inode:[pidfd]");
#endif
	/* The rest of those that have a name of their own are like memfd's. */
	if (magic != SOCKFS_MAGIC && fbt_peek(*name) && fbt_peek(*name) != '/')
		return prepend_literal(walk, DELETED) && prepend_name(walk, dentry) &&
		       prepend_literal(walk, "/");
	text.length = fbt_read_string(kind, bytes, MAX_KIND);
	if (text.length < 0)
		return false;
	bytes[text.length++] = ':';
	bytes[text.length++] = '[';
	fbt_text_add_number(&text, fbt_peek(inode->i_ino), 10);
	bytes[text.length++] = ']';
	return prepend(walk, bytes, text.length);
}

/* One that is no file's may be out of the table because it is still being looked up. */
static bool is_deleted(const struct dentry *dentry, bool is_open)
{
	const struct inode *inode = follow(dentry->d_inode);

	return !fbt_peek(dentry->d_hash.pprev) && follow(dentry->d_parent) != dentry &&
	       (is_open || (inode && !fbt_peek(inode->i_nlink)));
}

static void prepend_path(struct walk *walk, struct path path, bool is_open)
{
	const char *end;
	bool is_whole;

	if (is_made_up(path)) {
		is_whole = prepend_made_up(walk, path.dentry);
	} else {
		if (is_deleted(path.dentry, is_open))
			prepend_literal(walk, DELETED);
		end = walk->at;
		is_whole = prepend_ancestors(walk, path) &&
			   (walk->at != end || prepend_literal(walk, "/"));
	}
	if (!is_whole) {
		walk->at -= strlen(CUT);
		memcpy(walk->at, CUT, strlen(CUT));
	}
}

static void see_as_task(struct walk *walk)
{
	const struct fs_struct *fs = READ_ONCE(current->fs);
	const struct nsproxy *namespaces = READ_ONCE(current->nsproxy);

	if (fs)
		walk->root = (struct path){ .mnt = follow(fs->root.mnt),
					    .dentry = follow(fs->root.dentry) };
	if (namespaces)
		walk->namespace = fbt_peek(namespaces->mnt_ns);
}

/* On PREEMPT_RT, the outer count would wait for a writer by taking its lock. */
static unsigned int count_renames(void)
{
	return raw_read_seqcount(&rename_lock.seqcount.seqcount);
}

int fbt_write_path(const struct fbt_firing *firing, enum fbtrace_pointee kind, u64 addr, char *to,
		   u32 room)
{
	struct walk walk = { &firing->enabling->clauses->mounts, .start = to };
	struct path path = { .dentry = (void *)addr };
	unsigned int tries = 0, renames;

	if (kind == FBTRACE_POINTEE_FILE)
		addr += offsetof(struct file, f_path);
	if (room < strlen(CUT) ||
	    (kind != FBTRACE_POINTEE_DENTRY && !fbt_capture(&path, addr, sizeof(path))) ||
	    (long)path.dentry >= 0 || !follow(path.dentry->d_parent))
		return -1;
	if (firing->event->context == FBTRACE_CONTEXT_TASK)
		see_as_task(&walk);
	if (kind == FBTRACE_POINTEE_DENTRY && walk.mounts->vfsmount)
		path.mnt = find_mount(&walk, path.dentry);

	/* This may be inside a rename, so it must not wait for the end of one. */
	do {
		renames = count_renames();
		walk.at = to + room;
		prepend_path(&walk, path, kind == FBTRACE_POINTEE_FILE);
		smp_rmb(); /* pairs with write_seqlock */
	} while (renames != count_renames() && ++tries < MAX_TRIES);
	memmove(to, walk.at, to + room - walk.at);
	return to + room - walk.at;
}

int fbt_firing_path(struct fbt_firing *firing, enum fbtrace_pointee kind, u64 addr, char *to)
{
	return fbt_write_path(firing, kind, addr, to, FBTRACE_MAX_STRING);
}
