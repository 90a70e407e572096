# SPDX-License-Identifier: GPL-2.0
# The tests of the clause language, which need no kernel. From the top:
#
#	make -f selftests/language/Makefile

BUILD ?= build
OUT := $(BUILD)/language
HERE := selftests/language
TESTS := parse check generate arithmetic native verifier members programs scripts errors

FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -Iinclude -Iuser -I$(HERE) -g1 \
	-fsanitize=address,undefined -fno-sanitize-recover=all
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-unused-parameter \
	-Wno-missing-field-initializers
LIBS := $(shell pkg-config --libs libbpf)

SOURCES := $(filter-out %/select.c %/settle.c,$(wildcard user/lang/*.c)) $(HERE)/harness.c $(HERE)/fixture.c $(HERE)/native_host.c \
	$(filter-out core/cells.c core/lane.c core/table.c core/threads.c,$(wildcard core/*.c)) \
	$(addprefix user/,base/base.c base/map.c base/patience.c base/terminal.c base/text.c base/units.c \
		kernel/btf.c record/pool.c) \
	$(patsubst %,user/trace/%.c,constants conversion errnos outputs probe scale sorting types)
OBJECTS := $(SOURCES:%.c=$(OUT)/%.o)

MAKEFLAGS += --silent --keep-going
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(shell nproc)
endif

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all $(TESTS)

all: $(TESTS)

# A test prints why it failed. One that crashes leaves that to its log.
$(TESTS): %: $(OUT)/test_%
	if why=$$($< 2>$<.log); then echo "PASS language/$@"; \
	else echo "FAIL language/$@: $${why:-it crashed; see $<.log}"; exit 1; fi

$(OUT)/test_%: $(OUT)/$(HERE)/test_%.o $(OBJECTS)
	$(CC) $(FLAGS) -o $@ $^ $(LIBS)

$(OUT)/%.o: %.c
	mkdir -p $(@D)
	$(CC) $(FLAGS) $(WARNINGS) -MMD -c -o $@ $<

$(OUT)/test_arithmetic: $(OUT)/expressions.o

$(OUT)/expressions.c: $(HERE)/expressions.py
	mkdir -p $(@D)
	python3 $< >$@

$(OUT)/expressions.o: $(OUT)/expressions.c $(HERE)/expressions.h
	$(CC) -I$(HERE) -w -fwrapv -fsigned-char -c -o $@ $<

%.h: ;

-include $(wildcard $(OUT)/*/*.d $(OUT)/*/*/*.d)
