# SPDX-License-Identifier: GPL-2.0
# usage, from the top of the checkout: make -f selftests/core/Makefile
# Runs core/ on real threads, once under each sanitizer.

SANITIZERS := address thread
SOURCES := $(wildcard selftests/core/*.c) selftests/unit/lib/harness.c \
	$(addprefix core/,cells.c lane.c table.c threads.c variables.c) $(wildcard user/base/*.c)
FLAGS := -std=gnu11 -O1 -g1 -pthread -D_GNU_SOURCE -I. -Iinclude -Iuser -Iselftests/unit \
	-fno-sanitize-recover=all -Wall

.DELETE_ON_ERROR:
.SILENT:
.PHONY: all $(SANITIZERS)

all: $(SANITIZERS)

# ThreadSanitizer cannot place its shadow under a kernel that randomises widely.
$(SANITIZERS): %: build/core/%
	setarch -R $< >$<.log; status=$$?; sed 's| unit/| core/$@/|' $<.log; exit $$status

build/core/%: $(SOURCES) $(wildcard core/*.h selftests/core/*.h)
	mkdir -p $(@D)
	$(CC) $(FLAGS) -fsanitize=$*,undefined -o $@ $(SOURCES) $$(pkg-config --libs libzstd zlib libelf libdw) -liberty >&2
