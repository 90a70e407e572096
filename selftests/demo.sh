#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Traces real activity in a throwaway guest, and leaves out.trace here.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=selftests/vm/guest.sh
. selftests/vm/guest.sh

set_up_guest
rm -rf build/demo
echo "Booting Linux $SERIES in QEMU..."
# shellcheck disable=SC2016 # the guest expands it
selftests/vm/run.sh "$SERIES" build/demo 'TERM=dumb bash $TOP/selftests/vm/demo.sh' </dev/null |
	tr -d '\r'

[[ ! -e out.trace ]] || mv out.trace out.trace.old
mv build/demo/out.trace out.trace
echo
echo "The last trace is in out.trace. Read it here with: ./fbtrace report --tree"
