# SPDX-License-Identifier: GPL-2.0
# usage, from the top of the checkout, after `make tool`: make -f selftests/host/Makefile

override BUILD := build

.DEFAULT_GOAL := run
.DELETE_ON_ERROR:

include user/Makefile

OBJECTS := $(patsubst %.c,$(BUILD)/%.o,selftests/host/viewed.c \
	$(addprefix selftests/unit/lib/,harness.c synth.c) $(wildcard user/base/*.c user/trace/*.c))

$(BUILD)/selftests/%.o: TOOL_CFLAGS += -Ikmod -Iselftests/unit

.PHONY: run
run: $(BUILD)/host/viewed.log
	@TOP="$(CURDIR)" BUILD="$(CURDIR)/build" PYTHONPATH="$(CURDIR)/selftests/guest" \
		python3 -B selftests/host/run.py selftests/host $(TESTS)

$(BUILD)/host/viewed: $(OBJECTS)
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LDLIBS)

# The traces are written beside it.
$(BUILD)/host/viewed.log: $(BUILD)/host/viewed
	cd $(@D) && ./viewed >viewed.log || { cat viewed.log; exit 1; }

-include $(OBJECTS:.o=.d)
