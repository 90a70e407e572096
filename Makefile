# SPDX-License-Identifier: GPL-2.0
KDIR ?= /lib/modules/$(shell uname -r)/build
BUILD ?= build
MODULE_BUILD ?= $(BUILD)/module

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.PHONY: all module tool clean demo shell bench lint fuzz soak
.PHONY: test test-smoke test-wide test-kernels test-debug test-readers test-install test-rehearsal
.PHONY: test-ibt test-programs

# Programs are traced with no module, so a machine with no kernel headers still gets the rest.
HAS_HEADERS := $(or $(filter-out file,$(origin KDIR)),$(wildcard $(KDIR)/Makefile))

all: $(if $(HAS_HEADERS),module) tool
	@$(if $(HAS_HEADERS),,echo "There are no kernel headers in $(KDIR), so the module is left out." \
		"Tracing the kernel needs linux-headers-$$(uname -r)." >&2)

include user/Makefile
include lib/Makefile
include packaging/Makefile

module:
	+@kmod/build.sh "$(KDIR)" . $(MODULE_BUILD)
	@cp $(MODULE_BUILD)/fbtrace.ko fbtrace.ko

tool: fbtrace libfbtrace.a

# These install what they need first, and so build the tool themselves.
demo shell test bench lint fuzz:
	+@selftests/$@.sh

test-smoke test-wide test-kernels test-debug:
	+@selftests/test.sh --$(@:test-%=%)

soak:
	+@selftests/test.sh --soak

test-programs:
	+@selftests/packages.sh build programs
	+@$(MAKE) -s tool
	+@$(MAKE) -s -f selftests/programs/Makefile TESTS="processes demands edges library attach real"

test-readers:
	+@selftests/readers.sh

test-install:
	+@selftests/install.sh

test-rehearsal:
	+@selftests/rehearsal.sh

test-ibt:
	+@selftests/ibt.sh $(KERNEL)

clean:
	rm -rf $(BUILD) fbtrace fbtrace.ko libfbtrace.a
