#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: readers.sh [--keep] [AREA[:TEST]]...
# Records a trace in a guest, and has each export of it opened by its real reader.
# --keep uses the last run's trace again, and needs no guest.
set -euo pipefail
cd "$(dirname "$0")/.."

OUT=build/readers
# shellcheck source=selftests/judge.sh
. selftests/judge.sh

record() {
	selftests/packages.sh guest
	selftests/vm/prepare.sh 6.12 fixtures
	rm -f $OUT/real.trace
	# shellcheck disable=SC2016 # the guest expands these
	selftests/vm/run.sh --timeout 240 6.12 $OUT \
		'PYTHONPATH=$TOP/selftests/guest python3 -B $TOP/selftests/readers/record.py' \
		</dev/null >$OUT/console 2>&1 && return
	tail -n 50 $OUT/console
	echo "FAIL readers/record"
	exit 1
}

install_node_packages() {
	cmp -s selftests/readers/package-lock.json $OUT/npm/installed && return
	mkdir -p $OUT/npm
	cp selftests/readers/package{,-lock}.json $OUT/npm
	npm ci --prefix $OUT/npm --ignore-scripts --no-audit --no-fund >&2
	cp selftests/readers/package-lock.json $OUT/npm/installed
}

unset MAKEFLAGS
selftests/packages.sh build readers
command -v npm >/dev/null || selftests/packages.sh node
install_node_packages
make -s -j"$(nproc)" tool
make -s -j"$(nproc)" -f selftests/readers/Makefile
if [[ ${1-} == --keep ]]; then
	shift
	[[ -e $OUT/real.trace ]] || { echo "There is no $OUT/real.trace to keep." >&2 && exit 1; }
else
	record
fi
TOP=$PWD BUILD=$PWD/$OUT PATH=$PWD:$PATH PYTHONPATH=$PWD/selftests/guest \
	judge readers python3 -B selftests/host/run.py selftests/readers "$@"
