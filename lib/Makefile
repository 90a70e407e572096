# SPDX-License-Identifier: GPL-2.0 OR MIT
# Included by the top Makefile. It takes no CFLAGS, which might instrument it.

LIB_CFLAGS = -std=gnu11 -O2 -g -D_GNU_SOURCE -I. -Iinclude -Wall -Wextra -Wshadow -Wmissing-prototypes \
	-Wno-unused-parameter -Wno-missing-field-initializers -fPIE $(WARNINGS)
LIB_OBJS := $(patsubst %,$(BUILD)/%.o,$(wildcard lib/*.c lib/*.S))

$(BUILD)/lib/%.o: lib/%
	@mkdir -p $(@D)
	$(CC) $(LIB_CFLAGS) -MMD -c -o $@ $<

$(BUILD)/lib/ring.c.o: LIB_CFLAGS += -mgeneral-regs-only -fno-stack-protector

.PHONY: lib-objects
lib-objects: $(LIB_OBJS)

libfbtrace.a: $(LIB_OBJS)
	rm -f $@
	$(AR) qcsD $@ $^

-include $(LIB_OBJS:.o=.d)
