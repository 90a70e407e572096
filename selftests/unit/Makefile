# SPDX-License-Identifier: GPL-2.0
# usage, from the top of the checkout: make -f selftests/unit/Makefile [TESTS='calls lane.wrap*']
# Standard output carries one PASS or FAIL line for each test, and nothing else.

override BUILD := build/unit
override CFLAGS := -Og -g1 -pthread -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-omit-frame-pointer

.DEFAULT_GOAL := run
.DELETE_ON_ERROR:
.SILENT:
.PHONY: run

# For the tool's own flags, libraries and rule.
include user/Makefile

SOURCES := $(wildcard selftests/unit/*.c selftests/unit/lib/*.c) \
	$(wildcard $(patsubst %,user/%/*.c,base trace view export lang record)) \
	$(wildcard user/process/*.c) user/kernel/btf.c \
	$(patsubst %,user/kernel/%.c,checkup counters refusal setting) \
	$(patsubst %,user/rehearse/%.c,cpio image verdict) \
	$(patsubst %,user/cmd/%.c,cmd reading report diff export)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
JOBS = $(if $(findstring jobserver,$(MAKEFLAGS)),,-j$(shell nproc))

run:
	{ $(MAKE) -s $(JOBS) tool && \
		$(MAKE) --no-print-directory -f selftests/unit/Makefile $(JOBS) $(BUILD)/unit; } >&2 || \
		{ echo "FAIL unit/build: the tests do not compile"; exit 1; }
	set -f; $(BUILD)/unit $(TESTS)

$(BUILD)/selftests/%.o: TOOL_CFLAGS += -Ikmod -Iselftests/unit

$(BUILD)/unit: $(OBJECTS) $(BUILD)/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LDLIBS)

-include $(OBJECTS:.o=.d)
