// SPDX-License-Identifier: GPL-2.0
/*
 * Typed events, which modules and applications emit. fire/typed.c fires them.
 *
 * The mode of the applications' device alone decides who may emit, so it offers
 * nothing else: it cannot be read, and its types are not those of modules.
 */
#include <linux/miscdevice.h>
#include <linux/slab.h>

#include "compat/compat.h"
#include "fire/typed.h"
#include "provider/event_types.h"
#include "provider/provider.h"

DEFINE_STATIC_KEY_FALSE(fbtrace_events_wanted);
EXPORT_SYMBOL_GPL(fbtrace_events_wanted);

static struct fbtrace_events_page *shared;
static unsigned int users;

static enum fbtrace_refusal claim(const struct fbt_target *target, enum fbtrace_kind kind,
				  struct fbt_probe **probe)
{
	if (!users++)
		static_branch_enable(&fbtrace_events_wanted);
	WRITE_ONCE(shared->wanted, true);
	*probe = &fbt_typed_probe;
	return FBTRACE_OK;
}

static void release(struct fbt_probe *probe)
{
	if (!--users)
		static_branch_disable(&fbtrace_events_wanted);
	WRITE_ONCE(shared->wanted, users != 0);
}

static int do_register(void __user *user)
{
	struct fbtrace_event_type *type = memdup_user(user, sizeof(*type));
	int err;

	if (IS_ERR(type))
		return PTR_ERR(type);
	err = fbt_type_register(type, true);
	if (copy_to_user(user, type, sizeof(*type)))
		err = -EFAULT;
	kfree(type);
	return err;
}

struct copied {
	struct fbtrace_value values[FBTRACE_MAX_FIELDS];
	u8 bytes[FBTRACE_MAX_PAYLOAD];
};

static int copy_values(struct fbt_typed *typed, struct copied *copy, const void __user *values)
{
	struct fbtrace_value *value;
	u8 *bytes = copy->bytes;
	int err;

	if (copy_from_user(copy->values, values, typed->count * sizeof(*value)))
		return -EFAULT;
	typed->values = copy->values;
	err = fbt_typed_check(typed);
	for (value = copy->values; !err && value < copy->values + typed->count; value++) {
		if (value->size == FBTRACE_NO_SIZE)
			continue;
		if (copy_from_user(bytes, u64_to_user_ptr(value->word), value->size))
			return -EFAULT;
		value->word = (unsigned long)bytes;
		bytes += value->size;
	}
	return err;
}

static int do_emit(const void __user *user)
{
	struct fbtrace_emit emit;
	struct fbt_typed typed;
	struct copied *copy;
	int err;

	if (copy_from_user(&emit, user, sizeof(emit)))
		return -EFAULT;
	typed = (struct fbt_typed){
		.type = emit.id >= FBTRACE_FIRST_USER_TYPE ? fbt_type_find(emit.id) : NULL,
		.count = emit.nr_values,
	};
	if (!typed.type || typed.count > FBTRACE_MAX_FIELDS || emit.reserved ||
	    emit.flags & ~FBTRACE_EMIT_EVERYWHERE)
		return -EINVAL;

	copy = kmalloc(sizeof(*copy), GFP_KERNEL);
	if (!copy)
		return -ENOMEM;
	err = copy_values(&typed, copy, u64_to_user_ptr(emit.values));
	if (!err || err == -EMSGSIZE)
		fbt_typed_fire(&typed, err,
			       emit.flags & FBTRACE_EMIT_EVERYWHERE && capable(CAP_SYS_ADMIN));
	kfree(copy);
	return err;
}

static long events_ioctl(struct file *file, unsigned int code, unsigned long address)
{
	if (!(file->f_mode & FMODE_WRITE))
		return -EBADF;
	if (code == FBTRACE_IOC_EMIT)
		return do_emit((const void __user *)address);
	return code == FBTRACE_IOC_REGISTER ? do_register((void __user *)address) : -ENOTTY;
}

static int events_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff || vma_pages(vma) != 1 || vma->vm_flags & VM_WRITE)
		return -EINVAL;
	vm_flags_clear(vma, VM_MAYWRITE);
	vm_flags_set(vma, VM_DONTEXPAND);
	return vm_insert_page(vma, vma->vm_start, virt_to_page(shared));
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = nonseekable_open,
	.unlocked_ioctl = events_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = events_mmap,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = FBTRACE_EVENTS_DEVICE,
	.fops = &operations,
	.mode = 0600,
};

static void free_memory(void)
{
	free_page((unsigned long)shared);
	free_percpu(fbt_typed_room);
	fbt_types_exit();
}

static int start(void)
{
	int err;

	fbt_probe_init(&fbt_typed_probe, FBTRACE_KIND_TYPED);
	fbt_typed_room = alloc_percpu(struct fbt_typed_room);
	shared = (void *)get_zeroed_page(GFP_KERNEL);
	err = fbt_typed_room && shared ? misc_register(&device) : -ENOMEM;
	if (err)
		free_memory();
	return err;
}

static void stop(void)
{
	misc_deregister(&device);
	free_memory();
}

/* Its probe has no name, and no sites: a recording enables it as it starts. */
const struct fbt_provider fbt_typed_provider = {
	.points = FBTRACE_POINT_BIT(FBTRACE_ONLY_POINT),
	.kinds = { FBTRACE_KIND_TYPED },
	.claim = claim,
	.release = release,
	.init = start,
	.exit = stop,
};
