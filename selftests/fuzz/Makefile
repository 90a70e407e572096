# SPDX-License-Identifier: GPL-2.0
# Builds the fuzzers for selftests/fuzz.sh, which sets BUILD and TUNING.

override CC := clang
# Nothing that a fuzzer is guided by may depend on addresses, or a seed would not repeat its run.
override CFLAGS := -gline-tables-only -fno-pie -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all -fno-sanitize-coverage=stack-depth \
	-fsanitize-coverage-ignorelist=selftests/fuzz/unguided.txt $(TUNING)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all

# For the tool's own flags, libraries and rule.
include user/Makefile

objects = $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(1:=.c)))

FUZZERS := $(addprefix $(BUILD)/,clause verifier trace)
LIBRARY := $(call objects,core/* $(addprefix user/,base/* lang/* trace/* view/* export/* kernel/btf record/pool \
	cmd/cmd cmd/reading cmd/report cmd/info cmd/diff cmd/export))

all: $(FUZZERS)

# gcc's build is the one that warnings are judged by.
$(LIBRARY): TOOL_CFLAGS += -w

$(BUILD)/tool.a: $(LIBRARY)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/clause: $(call objects,selftests/language/harness selftests/language/native_host selftests/language/fixture)
$(BUILD)/verifier: $(call objects,selftests/language/harness selftests/language/native_host)
$(BUILD)/trace: $(call objects,selftests/fuzz/trace_mutator)

$(FUZZERS): $(BUILD)/%: $(BUILD)/selftests/fuzz/%.o $(BUILD)/tool.a
	$(CC) $(CFLAGS) -no-pie -o $@ $(filter %.o,$^) $(BUILD)/tool.a $(TOOL_LDLIBS) -ljansson

-include $(wildcard $(BUILD)/selftests/*/*.d)
