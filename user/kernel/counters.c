// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "kernel/counters.h"
#include "kernel/setting.h"

#define HARDWARE(name)                                                     \
	{                                                                  \
		.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##name \
	}
#define SOFTWARE(name)                                                     \
	{                                                                  \
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##name \
	}
#define READ_MISSES(cache)                                                                    \
	{                                                                                     \
		.type = PERF_TYPE_HW_CACHE,                                                   \
		.config = PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_MISS << 16 \
	}

static const struct {
	const char *name;
	struct fbtrace_counter counter;
} known[] = {
	{ "cycles", HARDWARE(CPU_CYCLES) },
	{ "cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES) },
	{ "instructions", HARDWARE(INSTRUCTIONS) },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", HARDWARE(BRANCH_MISSES) },
	{ "cache-references", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", HARDWARE(CACHE_MISSES) },
	{ "L1-dcache-load-misses", READ_MISSES(L1D) },
	{ "L1-icache-load-misses", READ_MISSES(L1I) },
	{ "LLC-load-misses", READ_MISSES(LL) },
	{ "dTLB-load-misses", READ_MISSES(DTLB) },
	{ "iTLB-load-misses", READ_MISSES(ITLB) },
	{ "page-faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK) },
};

static bool look_up(const char *name, struct fbtrace_counter *counter)
{
	size_t digits = strspn(name + !!*name, "0123456789abcdefABCDEF");

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		*counter = known[i].counter;
		if (!strcmp(name, known[i].name))
			return true;
	}
	if (*name != 'r' || !digits || digits > 16 || name[1 + digits])
		return false;
	*counter = (struct fbtrace_counter){ PERF_TYPE_RAW, 0, strtoull(name + 1, NULL, 16) };
	return true;
}

static int explain_unknown(const char *name)
{
	struct text names = {};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		text_addf(&names, "%s, ", known[i].name);
	fail("'%s' is not a counter; use %sor a raw event such as r01c2", name,
	     text_string(&names));
	text_free(&names);
	return -1;
}

static int add_counter(struct counters *counters, const char *name)
{
	struct fbtrace_counters *request = &counters->request;

	for (u32 i = 0; i < request->count; i++) {
		if (!strcmp(counters->names[i], name))
			return 0;
	}
	if (request->count == FBTRACE_MAX_COUNTERS)
		return fail("a recording reads at most %d counters", FBTRACE_MAX_COUNTERS);
	if (!look_up(name, &request->counters[request->count]))
		return explain_unknown(name);
	snprintf(counters->names[request->count++], MAX_COUNTER_NAME, "%s", name);
	return 0;
}

int counters_parse(struct counters *counters, const char *text)
{
	char *copy = xstrdup(text);
	int result = 0;

	for (char *rest = copy; rest && !result;)
		result = add_counter(counters, strsep(&rest, ","));
	free(copy);
	return result;
}

int counters_find_pmus(struct counters *counters, const char *directory)
{
	struct fbtrace_counters *request = &counters->request;
	char *pattern = xasprintf("%s/cpu_*/type", directory), type[32];
	glob_t found = {};

	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && i < FBTRACE_MAX_PMUS; i++) {
		setting_read(found.gl_pathv[i], type, sizeof(type));
		request->pmus[i] = strtoul(type, NULL, 10);
	}
	globfree(&found);
	free(pattern);

	for (u32 i = 0; request->pmus[0] && i < request->count; i++) {
		if (request->counters[i].type == PERF_TYPE_RAW)
			return fail(
				"this CPU has several kinds of core, on which %s means different things; use an event that has a name, such as cycles",
				counters->names[i]);
	}
	return 0;
}

int counters_open(struct counters *counters, const struct device *device)
{
	const char *name;

	if (counters->request.count &&
	    counters_find_pmus(counters, "/sys/bus/event_source/devices"))
		return -1;
	if (!counters->request.count ||
	    !ioctl(device->fd, FBTRACE_IOC_COUNTERS, &counters->request))
		return 0;
	name = counters->names[counters->request.failed % FBTRACE_MAX_COUNTERS];
	if (errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV || errno == EINVAL)
		return fail(
			"this machine has no counter for %s; a virtual machine often has only software events, such as page-faults",
			name);
	if (errno == EPERM)
		return fail(
			"%s cannot be read safely in an SEV-ES or SNP guest; use a software event, such as cpu-clock",
			name);
	if (errno == EBUSY || errno == ENOSPC)
		return fail("no hardware counter is free for %s; ask for fewer, or stop perf",
			    name);
	return fail("cannot count %s: %s", name, strerror(errno));
}
