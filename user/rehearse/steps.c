// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libkmod.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "kernel/device.h"
#include "rehearse/files.h"
#include "rehearse/guest_io.h"
#include "rehearse/load.h"
#include "rehearse/steps.h"

#define TOOL(...) WORDS(GUEST_TOOL, __VA_ARGS__)

#define POLL_US 100000
#define LEAST_PERCENT 99
#define RECORDING_TIME (10 * NSEC_PER_SEC)
/* Under KVM, that time would fill the memory. */
#define ENOUGH_TRACE (64 << 20)
#define HOTPLUGS 3
#define CALLS 1000
#define UNLOAD_TRIES 100

#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"

static void finish(pid_t tool, const char *verb)
{
	int status = child_wait(tool);

	if (status)
		give_up("'fbtrace %s' ended with status %d", verb, status);
}

static void run_tool(const char *const *words, int output)
{
	finish(child_start(words, output, STDERR_FILENO), words[1]);
}

/* The trace appears once the recording runs. */
static pid_t start_recorder(const char *const *words, const char *trace)
{
	pid_t pid = child_start(words, STDOUT_FILENO, STDERR_FILENO);

	while (access(trace, F_OK)) {
		if (waitpid(pid, NULL, WNOHANG))
			give_up("'fbtrace record' did not start");
		usleep(POLL_US);
	}
	return pid;
}

static void stop_recorder(pid_t pid)
{
	kill(pid, SIGINT);
	finish(pid, "record");
}

struct totals {
	u64 events, entries, returns;
};

static u64 number_after(const char *json, const char *key)
{
	const char *at = strstr(json, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

/* This also checks all of the trace. */
static struct totals read_totals(const char *trace)
{
	struct text output = {};
	int fd = memory_file(&output);
	struct totals totals;
	const char *json;

	run_tool(TOOL("info", "--json", trace), fd);
	read_more(fd, &output);
	close(fd);
	json = text_string(&output);
	totals = (struct totals){ number_after(json, "\"events\":"),
				  number_after(json, "\"entries\":"),
				  number_after(json, "\"returns\":") };
	text_free(&output);
	return totals;
}

/* 0 if it does not say. */
static u64 count_ftrace_functions(void)
{
	FILE *file = fopen("/sys/kernel/tracing/available_filter_functions", "re");
	char line[BUFSIZ];
	u64 count = 0;

	if (!file)
		return 0;
	while (fgets(line, sizeof(line), file))
		count += !strstr(line, "__ftrace_invalid_address");
	fclose(file);
	return count;
}

static u64 count_armed_functions(void)
{
	struct probes probes = {};
	struct device device;
	u64 count = 0;

	if (device_open(&device, true) || device_probes(&device, &probes))
		give_up("cannot list the probes");
	vec_for_each(probe, &probes.list)
		count += probe->kind == FBTRACE_KIND_RETURN && probe->addr;
	probes_free(&probes);
	device_close(&device);
	return count;
}

/* libkmod unpacks what the kernel cannot. */
static void insert(void)
{
	struct kmod_ctx *context = kmod_new(NULL, NULL);
	struct kmod_module *module;
	int error;

	report_step("insmod", "loading the module");
	error = context ? kmod_module_new_from_path(context, GUEST_MODULE, &module) : -ENOMEM;
	error = error ?: kmod_module_insert_module(module, 0, NULL);
	if (error)
		give_up("the module does not load: %s", strerror(-error));
	kmod_module_unref(module);
	kmod_unref(context);
	report("ok", "the module is loaded");
}

static void arm(u64 listed)
{
	u64 armed;

	report_step("arm", "arming every function under load");
	run_tool(TOOL("probe", "add", "*"), STDOUT_FILENO);
	armed = count_armed_functions();
	if (listed)
		report(armed * 100 >= listed * LEAST_PERCENT ? "ok" : "warning",
		       "%llu of ftrace's %llu functions are probed", armed, listed);
	else
		report("ok", "%llu functions are probed", armed);
}

static void replug_cpu(void)
{
	report_step("hotplug", "taking a CPU offline and back");
	if (access(CPU1_ONLINE, F_OK)) {
		report("warning", "not tried: this kernel has no second CPU to take offline");
		return;
	}
	for (int i = 0; i < 2 * HOTPLUGS; i++) {
		if (write_setting(CPU1_ONLINE, i % 2 ? "1" : "0"))
			give_up("CPU 1 does not go %s: %s", i % 2 ? "online" : "offline",
				strerror(errno));
		load_await();
	}
	report("ok", "a CPU went offline and came back %d times", HOTPLUGS);
}

static void record_everything(const char *trace)
{
	struct stat status;
	pid_t recorder;
	u64 end;

	report_step("record", "recording every function under load");
	recorder = start_recorder(TOOL("record", "-b", "4M", "-o", trace), trace);
	end = monotonic_ns() + RECORDING_TIME;
	replug_cpu();
	report_step("record", "recording every function under load");
	while (monotonic_ns() < end && !stat(trace, &status) && status.st_size < ENOUGH_TRACE)
		load_await();
	stop_recorder(recorder);
}

static void count_calls(void)
{
	const char *trace = "count.trace";
	struct totals totals;
	pid_t recorder;

	report_step("count", "counting known calls");
	recorder = start_recorder(
		TOOL("record", "-p", "__x64_sys_getppid", "--pid", "1", "-o", trace), trace);
	for (int i = 0; i < CALLS; i++)
		syscall(SYS_getppid);
	stop_recorder(recorder);
	totals = read_totals(trace);
	if (totals.entries != CALLS || totals.returns != CALLS)
		give_up("%d system calls gave %llu entries and %llu returns", CALLS, totals.entries,
			totals.returns);
	report("ok", "%d system calls gave as many entries and returns", CALLS);
}

static void remove_module(void)
{
	report_step("rmmod", "disarming and unloading under load");
	run_tool(TOOL("probe", "clear"), STDOUT_FILENO);
	for (int tries = 1; syscall(SYS_delete_module, FBTRACE_DEVICE, O_NONBLOCK); tries++) {
		if (errno != EWOULDBLOCK || tries == UNLOAD_TRIES)
			give_up("the module does not unload: %s", strerror(errno));
		usleep(POLL_US);
	}
	/* A patch that was left behind now leads nowhere. */
	load_stop();
	report("ok", "the module is unloaded, and the load went on");
}

static void check_trace(const char *trace)
{
	u64 events;

	report_step("trace", "reading the trace");
	events = read_totals(trace).events;
	if (!events)
		give_up("the trace of the load is empty");
	report("ok", "the trace of the load is sound, with %llu events", events);
}

void steps_take(void)
{
	const char *trace = "load.trace";
	u64 listed;

	report_step("load", "starting the load");
	listed = count_ftrace_functions();
	load_start();
	insert();
	arm(listed);
	record_everything(trace);
	count_calls();
	remove_module();
	check_trace(trace);
}
