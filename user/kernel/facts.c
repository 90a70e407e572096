// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <libkmod.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "kernel/device.h"
#include "kernel/facts.h"
#include "kernel/setting.h"

#define CPUID_HYPERVISOR 0x40000000
#define XEN_TYPE "/sys/hypervisor/guest_type"
#define MAX_CONFIG_SIZE (4 << 20)

static void set_fact(char *fact, const char *value, const char *stops)
{
	snprintf(fact, FACT_SIZE, "%.*s", (int)strcspn(value, stops), value);
}

/* zlib passes a file that is not compressed straight through. */
static bool read_config(struct text *config, const char *before, const char *release,
			const char *after)
{
	char *path = xasprintf("%s%s%s", before, release, after), bytes[BUFSIZ];
	gzFile file = gzopen(path, "re");
	int length;

	free(path);
	if (!file)
		return false;
	while ((length = gzread(file, bytes, sizeof(bytes))) > 0 &&
	       config->length < MAX_CONFIG_SIZE)
		text_add_bytes(config, bytes, length);
	/* Part of one would seem to lack options. */
	if (gzclose(file) != Z_OK || length)
		config->length = 0;
	return config->length;
}

static void find_config(struct text *config, const char *release)
{
	if (!read_config(config, "/proc/config.gz", "", "") &&
	    !read_config(config, "/boot/config-", release, "") &&
	    !read_config(config, "/lib/modules/", release, "/config"))
		read_config(config, "/lib/modules/", release, "/build/.config");
}

static bool is_emulated(void)
{
	u32 leaves, signature[3];

	__cpuid(CPUID_HYPERVISOR, leaves, signature[0], signature[1], signature[2]);
	return !memcmp(signature, "TCGTCGTCGTCG", sizeof(signature));
}

static bool has_sys_admin(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return !syscall(SYS_capget, &header, sets) && sets->effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

/* The first one maps every uid. */
static bool is_in_user_namespace(void)
{
	return !access("/proc/self/uid_map", F_OK) &&
	       !setting_has("/proc/self/uid_map", " 4294967295");
}

static void read_modinfo(struct facts *facts, struct kmod_module *module)
{
	struct kmod_list *list = NULL, *item;

	if (kmod_module_get_info(module, &list) < 0)
		return;
	set_fact(facts->installed.path, kmod_module_get_path(module), "");
	kmod_list_foreach(item, list) {
		const char *key = kmod_module_info_get_key(item);
		const char *value = kmod_module_info_get_value(item) ?: "";

		if (!strcmp(key, "version"))
			set_fact(facts->installed.version, value, "");
		else if (!strcmp(key, "vermagic"))
			set_fact(facts->installed.release, value, " ");
		else if (!strcmp(key, "signer"))
			set_fact(facts->installed.signer, *value ? value : "an unknown key", "");
	}
	kmod_module_info_free_list(list);
}

static void find_installed(struct facts *facts)
{
	struct kmod_ctx *context = kmod_new(NULL, NULL);
	struct kmod_module *module;

	if (!context)
		return;
	kmod_set_log_priority(context, 0);
	if (!kmod_module_new_from_name(context, FBTRACE_DEVICE, &module)) {
		read_modinfo(facts, module);
		kmod_module_unref(module);
	}
	kmod_unref(context);
}

/* A dry run on several functions, since another tracer may hold any one of them. */
static int try_engine(struct device *device, const struct symbols *symbols,
		      enum fbtrace_engine engine, enum fbtrace_refusal *refusal)
{
	static const char *const names[] = { "vfs_read", "vfs_statfs", "kernel_wait4",
					     "do_sysinfo" };
	struct probes unread = {};
	struct batch batch = {};
	int result;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct symbol *symbol = symbols_named(symbols, names[i]);

		if (symbol)
			batch_add(&batch, symbol,
				  (struct fbtrace_request){ .points = FBTRACE_BOTH_POINTS,
							    .engine = engine,
							    .flags = FBTRACE_PROBE_OPTIONAL });
	}
	result = device_add(device, &batch, &unread);
	*refusal = FBTRACE_REFUSE_NOT_FUNCTION;
	vec_for_each(answer, &batch.requests) {
		if (!answer->refusal || answer == batch.requests.items)
			*refusal = answer->refusal;
	}
	probes_free(&unread);
	batch_free(&batch);
	return result;
}

static enum trial try_engines(enum fbtrace_refusal *refusals)
{
	struct symbols symbols = {};
	struct device device;
	int result = device_open(&device, false) ?: device_symbols(&device, &symbols, 0);

	for (int engine = FBTRACE_ENGINE_INT3; !result && engine < FBTRACE_ENGINES; engine++)
		result = try_engine(&device, &symbols, engine, &refusals[engine]);
	device_close(&device);
	symbols_free(&symbols);
	return result ? TRIAL_NO_ANSWER : TRIAL_MADE;
}

void facts_gather(struct facts *facts)
{
	struct utsname system;

	uname(&system);
	*facts = (struct facts){
		.has_btf = !access("/sys/kernel/btf/vmlinux", F_OK),
		.xen_pv = setting_has(XEN_TYPE, "PV") && !setting_has(XEN_TYPE, "PVH"),
		.emulated_smp = is_emulated() && sysconf(_SC_NPROCESSORS_CONF) > 1,
		.privileged = has_sys_admin(),
		.user_namespace = is_in_user_namespace(),
		.modules_disabled = setting_has(MODULES_DISABLED_SETTING, "1"),
		.signatures_enforced =
			setting_has("/sys/module/module/parameters/sig_enforce", "Y"),
		.loaded = !access("/sys/module/" FBTRACE_DEVICE, F_OK),
	};
	set_fact(facts->release, system.release, "");
	find_config(&facts->config, facts->release);
	setting_read(LOCKDOWN_SETTING, facts->lockdown, FACT_SIZE);
	setting_read("/sys/module/" FBTRACE_DEVICE "/version", facts->loaded_version, FACT_SIZE);
	find_installed(facts);
	if (facts->loaded && facts->privileged && !facts->user_namespace)
		facts->trial = try_engines(facts->refusals);
}
