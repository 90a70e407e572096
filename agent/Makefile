# SPDX-License-Identifier: GPL-2.0 OR MIT
# Included by the tool's Makefile. It takes no CFLAGS: the agent has no library, no TLS and no vectors.

AGENT_CFLAGS = -std=gnu11 -O2 -g -I. -Iinclude -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers -ffreestanding -fPIE \
	-include agent/hidden.h -mgeneral-regs-only -mno-red-zone \
	-fno-stack-protector -fcf-protection=none -fasynchronous-unwind-tables -fno-jump-tables \
	-fno-strict-aliasing -ffunction-sections -U_FORTIFY_SOURCE $(WARNINGS)
AGENT_BUILD := $(BUILD)/agent
AGENT_OBJS := $(patsubst %,$(AGENT_BUILD)/%.o,agent/trampolines.S $(wildcard agent/*.c core/*.c))

$(AGENT_BUILD)/%.o: %
	@mkdir -p $(@D)
	$(CC) $(AGENT_CFLAGS) -MMD -c -o $@ $<

$(AGENT_BUILD)/agent.lds: agent/agent.lds.S agent/layout.h
	@mkdir -p $(@D)
	$(CC) -I. -E -P -o $@ $<

$(AGENT_BUILD)/agent.elf: $(AGENT_BUILD)/agent.lds $(AGENT_OBJS)
	$(LD) -static --gc-sections -e image -T $^ -o $@

$(AGENT_BUILD)/agent.bin: $(AGENT_BUILD)/agent.elf
	objcopy -O binary -j .image -j .eh_frame $< $@

-include $(AGENT_OBJS:.o=.d)
