# SPDX-License-Identifier: GPL-2.0
# The benchmark's programs. Run from the top of the checkout.
SRC := selftests/bench
OUT := build/bench
FLAGS := -std=gnu11 -O2 -g -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers -Iinclude

.DELETE_ON_ERROR:
.PHONY: all
all: $(OUT)/busy $(OUT)/loop $(OUT)/bpf_loader $(OUT)/probes.bpf.o

$(OUT)/busy $(OUT)/loop: $(OUT)/%: $(SRC)/%.c | $(OUT)
	$(CC) $(FLAGS) -D_GNU_SOURCE -o $@ $<

$(OUT)/bpf_loader: $(SRC)/bpf_loader.c $(SRC)/bpf_record.h | $(OUT)
	$(CC) $(FLAGS) -D_GNU_SOURCE -o $@ $< $$(pkg-config --cflags --libs libbpf)

# The fast path reaches its table by a 32-bit address, as in the kernel.
$(OUT)/native: $(SRC)/native.c $(SRC)/native.S core/lane.c $(wildcard core/*.h kmod/fire/*.h) | $(OUT)
	$(CC) $(FLAGS) -D_GNU_SOURCE -I. -Ikmod -fno-pie -no-pie -pthread -o $@ $(filter-out %.h,$^)

# It links the objects that `make tool` left.
$(OUT)/replay: $(SRC)/replay.c $(patsubst %.c,build/%.o,$(wildcard user/base/*.c user/trace/*.c)) | $(OUT)
	$(CC) $(FLAGS) -fno-strict-aliasing -D_GNU_SOURCE -Iinclude -Iuser -o $@ $^ \
		$$(pkg-config --cflags --libs libzstd zlib libelf libdw) -liberty -pthread

# The BPF target has no <asm/types.h> of its own.
$(OUT)/probes.bpf.o: $(SRC)/probes.bpf.c $(SRC)/bpf_record.h | $(OUT)
	clang -target bpf -mcpu=v3 $(FLAGS) -idirafter /usr/include/x86_64-linux-gnu -c -o $@ $<

$(OUT):
	mkdir -p $@
