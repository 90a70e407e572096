# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What `make demo` and `make shell` share: everything that one guest needs, from nothing.

SERIES=${KERNEL:-6.12}

set_up_guest() {
	unset MAKEFLAGS
	selftests/packages.sh build guest
	make -s -j"$(nproc)" tool
	selftests/vm/prepare.sh "$SERIES"
}
