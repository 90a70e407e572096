// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/module.h>

#include <fbtrace/version.h>

#include "base/alloc.h"
#include "base/lock.h"
#include "compat/compat.h"
#include "device.h"
#include "fire/fire.h"
#include "modules.h"
#include "provider/table.h"
#include "recording/clock.h"
#include "recording/stores.h"
#include "text/arena.h"
#include "text/text.h"

DEFINE_MUTEX(fbt_lock);

static int get_slow_events(char *text, const struct kernel_param *parameter)
{
	unsigned long total = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		total += READ_ONCE(per_cpu(fbt_slow_events, cpu));
	return sysfs_emit(text, "%lu\n", total);
}

static int refuse_to_set(const char *text, const struct kernel_param *parameter)
{
	return -EPERM;
}

static int get_native_bytes(char *text, const struct kernel_param *parameter)
{
	return sysfs_emit(text, "%zu\n", fbt_arena_used());
}

module_param_call(native_bytes, refuse_to_set, get_native_bytes, NULL, 0400);
MODULE_PARM_DESC(native_bytes, "How much of the room for compiled clauses is in use");
module_param_call(slow_events, refuse_to_set, get_slow_events, NULL, 0400);
MODULE_PARM_DESC(slow_events, "How many events of traced tasks have taken the slow path");

static int __init fbtrace_init(void)
{
	int err;

	if (cpu_feature_enabled(X86_FEATURE_XENPV)) {
		pr_err("Xen PV is not supported: its kernel cannot turn interrupts off directly\n");
		return -ENODEV;
	}
	if (fbt_prints_without_exceptions()) {
		pr_err("this kernel is not supported with FRED; boot it with fred=off\n");
		return -ENODEV;
	}
	err = fbt_unexported_init();
	if (err)
		return err;
	err = fbt_stores_init();
	if (err)
		return err;
	err = fbt_clocks_init();
	if (err)
		goto undo_stores;
	err = fbt_text_init();
	if (err)
		goto undo_clocks;
	err = fbt_modules_init();
	if (err)
		goto undo_text;
	err = fbt_providers_init();
	if (err)
		goto undo_modules;
	err = fbt_device_init();
	if (err)
		goto undo_providers;
	return 0;

undo_providers:
	fbt_providers_exit();
undo_modules:
	fbt_modules_exit();
undo_text:
	fbt_text_exit();
undo_clocks:
	fbt_clocks_exit();
undo_stores:
	fbt_stores_exit();
	return err;
}

/* It is too late to say "busy", and leaving with a patch in place would be an oops. */
static void __exit wait_for_text(void)
{
	mutex_lock(&fbt_lock);
	while (!fbt_text_is_restored()) {
		mutex_unlock(&fbt_lock);
		pr_warn_once(
			"cannot unload while a kprobe or ftrace holds on to a patch of ours\n");
		msleep(MSEC_PER_SEC);
		mutex_lock(&fbt_lock);
	}
	mutex_unlock(&fbt_lock);
}

static void __exit fbtrace_exit(void)
{
	fbt_device_exit();
	fbt_providers_exit();
	wait_for_text();
	fbt_modules_exit();
	fbt_text_exit();
	fbt_clocks_exit();
	fbt_stores_exit();
	fbt_alloc_exit();
}

module_init(fbtrace_init);
module_exit(fbtrace_exit);

MODULE_DESCRIPTION("Function boundary tracing");
MODULE_LICENSE("GPL");
MODULE_VERSION(FBTRACE_VERSION);
