# SPDX-License-Identifier: GPL-2.0
# Programs that the guest tests run. From the top: make -f selftests/helpers/Makefile

all: $(addprefix build/helpers/,workload fentry_counter optimised first.so second.so application \
	application++ saver)

build/helpers/fentry_counter: LDLIBS := -lbpf

# Unoptimised, so that every function in the source has a frame to find.
build/helpers/%: selftests/helpers/%.c
	@mkdir -p $(@D)
	$(CC) -O0 -g -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE -pthread -o $@ $< $(LDLIBS)

build/helpers/optimised: selftests/helpers/optimised.c
	@mkdir -p $(@D)
	$(CC) -O2 -fomit-frame-pointer -Wall -pthread -o $@ $<

build/helpers/%.so: selftests/helpers/plugin.c
	@mkdir -p $(@D)
	$(CC) -O2 -shared -fPIC -DNAME=$* -o $@ $<

# <fbtrace/emit.h> must suit the strictest of its users.
STRICT := -O2 -static -Wall -Wextra -Wpedantic -Werror -Iinclude

build/helpers/application: selftests/helpers/application.c $(wildcard include/fbtrace/*.h)
	@mkdir -p $(@D)
	$(CC) -std=c99 $(STRICT) -o $@ $<

build/helpers/application++: selftests/helpers/application.c $(wildcard include/fbtrace/*.h)
	@mkdir -p $(@D)
	$(CXX) -x c++ -std=c++11 $(STRICT) -o $@ $<
