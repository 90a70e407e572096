# SPDX-License-Identifier: GPL-2.0
# Included by the top Makefile.

include agent/Makefile

TOOL_LIBS := libbpf libkmod libzstd libelf libdw zlib ncursesw

CFLAGS ?= -O2 -g
TOOL_CFLAGS = -std=gnu11 -D_GNU_SOURCE -I. -Iinclude -Iuser -Wall -Wextra -Wshadow \
	-Wmissing-prototypes -Wno-unused-parameter -Wno-missing-field-initializers \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(TOOL_LIBS)))
# Debian's Zydis and libiberty have no file for pkg-config.
TOOL_LDLIBS = -pthread $(shell pkg-config --libs $(TOOL_LIBS)) -lZydis -liberty -lm

TOOL_OBJS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard user/*.c user/*/*.c))
CORE_OBJS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard core/*.c))

.PHONY: tool-libs tool-objects print-tool-flags
tool-objects: $(TOOL_OBJS) $(CORE_OBJS)

print-tool-flags:
	@echo $(TOOL_CFLAGS)

tool-libs:
	@pkg-config --exists --print-errors $(TOOL_LIBS) || \
		{ echo "On Debian, 'selftests/packages.sh build' installs these." >&2; exit 1; }

$(BUILD)/%.o: %.c | tool-libs
	@mkdir -p $(@D)
	$(CC) $(TOOL_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -c -o $@ $<

# A header that has moved since the last build is no error.
%.h: ;

# The assembler includes these, unknown to -MMD.
$(BUILD)/user/inject/arena.o: $(AGENT_BUILD)/agent.bin
$(BUILD)/user/inject/arena.o: TOOL_CFLAGS += -Wa,-I$(AGENT_BUILD)
$(BUILD)/user/export/flamegraph.o: user/export/flamegraph.xml

$(CORE_OBJS): TOOL_CFLAGS += -ffreestanding

# An archive, so that a program supplies a host only for the parts that it uses.
$(BUILD)/core.a: $(CORE_OBJS)
	rm -f $@
	$(AR) qcs $@ $^

fbtrace: $(TOOL_OBJS) $(BUILD)/core.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LDLIBS)

-include $(TOOL_OBJS:.o=.d) $(CORE_OBJS:.o=.d)
