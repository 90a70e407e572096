// SPDX-License-Identifier: GPL-2.0
/* The PMUs of CPUs that no guest has. */
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/counters.h"
#include "lib/harness.h"

struct pmu {
	const char *name;
	int type;
};

/* Finds them in a directory that is laid out as sysfs is. */
static int find_pmus(struct counters *counters, const struct pmu *pmus, size_t count)
{
	char top[] = "/tmp/fbtrace-pmus.XXXXXX", path[128];
	int result;

	CHECK(mkdtemp(top) && !chdir(top));
	for (size_t i = 0; i < count; i++) {
		FILE *file;

		snprintf(path, sizeof(path), "%s/type", pmus[i].name);
		CHECK(!mkdir(pmus[i].name, 0700));
		file = fopen(path, "we");
		CHECK(file && fprintf(file, "%d\n", pmus[i].type) > 0 && !fclose(file));
	}
	result = counters_find_pmus(counters, top);
	for (size_t i = 0; i < count; i++) {
		snprintf(path, sizeof(path), "%s/type", pmus[i].name);
		CHECK(!unlink(path) && !rmdir(pmus[i].name));
	}
	CHECK(!rmdir(top));
	return result;
}

TEST(a_cpu_with_one_kind_of_core_needs_no_pmu_named)
{
	const struct pmu pmus[] = { { "cpu", 4 }, { "cpumask", 9 } };
	struct counters counters = {};

	CHECK(!counters_parse(&counters, "cycles,r1c4"));
	CHECK(!find_pmus(&counters, pmus, ARRAY_SIZE(pmus)));
	CHECK_EQUAL(counters.request.pmus[0], 0);
}

TEST(a_hybrid_cpu_has_a_pmu_for_each_kind_and_no_raw_events)
{
	const struct pmu pmus[] = { { "cpu_atom", 10 }, { "cpu_core", 4 }, { "software", 1 } };
	struct counters counters = {};

	CHECK(!counters_parse(&counters, "cycles,page-faults"));
	CHECK(!find_pmus(&counters, pmus, ARRAY_SIZE(pmus)));
	CHECK_EQUAL(counters.request.pmus[0], 10);
	CHECK_EQUAL(counters.request.pmus[1], 4);

	CHECK(!counters_parse(&counters, "r1c4"));
	CHECK(find_pmus(&counters, pmus, ARRAY_SIZE(pmus)));
	CHECK_CONTAINS(take_stderr(), "r1c4 means different things");
}
