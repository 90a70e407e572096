// SPDX-License-Identifier: GPL-2.0
/* /dev/fbtrace: who may use it, and its file operations. */
#include <linux/miscdevice.h>
#include <linux/poll.h>
#include <linux/security.h>
#include <linux/slab.h>

#include "base/lock.h"
#include "commands.h"
#include "device.h"
#include "recording/clock.h"
#include "recording/perf.h"
#include "recording/stores.h"

static struct fbt_recording *standing;

static int run_command(const struct fbt_command *command, struct fbt_client *client, void *argument)
{
	int err;

	if (!command->locks_client)
		return command->run(client, argument);
	if (mutex_lock_interruptible(&client->lock))
		return -EINTR;
	err = command->run(client, argument);
	mutex_unlock(&client->lock);
	return err;
}

/* Not only at the open, since the file may be passed on or the kernel locked down. */
static int check_permission(bool defines)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EACCES;
	return defines ? security_locked_down(LOCKDOWN_KPROBES) : 0;
}

static void *copy_in(const void __user *user, unsigned int code)
{
	if (code & IOC_IN)
		return memdup_user(user, _IOC_SIZE(code));
	return kzalloc(_IOC_SIZE(code), GFP_KERNEL) ?: ERR_PTR(-ENOMEM);
}

static int copy_out(void __user *user, const void *argument, unsigned int code)
{
	return code & IOC_OUT && copy_to_user(user, argument, _IOC_SIZE(code)) ? -EFAULT : 0;
}

static long device_ioctl(struct file *file, unsigned int code, unsigned long address)
{
	const struct fbt_command *command = fbt_command_find(code);
	void __user *user = (void __user *)address;
	void *argument;
	int err;

	if (!command)
		return -ENOTTY;
	err = check_permission(command->defines);
	if (err)
		return err;

	argument = copy_in(user, code);
	if (IS_ERR(argument))
		return PTR_ERR(argument);
	/* Copying out first finds read-only memory while nothing has changed yet. */
	err = copy_out(user, argument, code) ?: run_command(command, file->private_data, argument);
	err = copy_out(user, argument, code) ?: err;
	kfree(argument);
	return err;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct fbt_client *client = file->private_data;
	const struct fbt_ring *rings = fbt_rings_of(client);

	if (!rings)
		return -EINVAL;
	return check_permission(false) ?: fbt_rings_mmap(rings, vma);
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	struct fbt_client *client = file->private_data;
	const struct fbt_ring *rings = fbt_rings_of(client);
	struct fbt_sink *sink;
	__poll_t events = 0;

	if (!rings)
		return EPOLLERR;
	sink = &client->started->sink;
	poll_wait(file, &sink->readers, wait);
	if (READ_ONCE(sink->exit_status) >= 0)
		events |= EPOLLHUP;
	if (test_bit(FBT_HELD_BY_PROGRAM, &sink->holds))
		events |= EPOLLPRI;
	if (READ_ONCE(sink->has_news) || READ_ONCE(client->started->notes.size) ||
	    fbt_rings_worth_reading(rings, READ_ONCE(sink->flight)))
		events |= EPOLLIN | EPOLLRDNORM;
	return events;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct fbt_client *client;
	int err = check_permission(true);

	if (err)
		return err;
	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;

	mutex_lock(&fbt_lock);
	client->private = fbt_recording_create(false);
	mutex_unlock(&fbt_lock);
	if (!client->private) {
		kfree(client);
		return -ENOMEM;
	}
	client->standing = standing;
	mutex_init(&client->lock);
	file->private_data = client;
	return nonseekable_open(inode, file);
}

/* Mappings hold the file, so none is left. */
static int device_release(struct inode *inode, struct file *file)
{
	struct fbt_client *client = file->private_data;
	struct fbtrace_status unread;

	fbt_client_stop(client, &unread);
	mutex_lock(&fbt_lock);
	fbt_recording_destroy(client->private);
	mutex_unlock(&fbt_lock);

	fbt_rings_free(client->outfit.rings);
	fbt_stores_free(&client->outfit.stores);
	fbt_counters_free(client->outfit.counters);
	fbt_buffer_free(&client->last_notes);
	fbt_buffer_free(&client->last_counts);
	fbt_clock_free(&client->last_clock);
	kfree(client);
	return 0;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = FBTRACE_DEVICE,
	.fops = &operations,
	.mode = 0600,
};

static void destroy_standing(void)
{
	mutex_lock(&fbt_lock);
	fbt_recording_destroy(standing);
	mutex_unlock(&fbt_lock);
}

int __init fbt_device_init(void)
{
	int err;

	mutex_lock(&fbt_lock);
	standing = fbt_recording_create(true);
	mutex_unlock(&fbt_lock);
	if (!standing)
		return -ENOMEM;

	err = misc_register(&device);
	if (err)
		destroy_standing();
	return err;
}

void fbt_device_exit(void)
{
	misc_deregister(&device);
	destroy_standing();
}
