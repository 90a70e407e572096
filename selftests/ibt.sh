#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: ibt.sh [SERIES]
# Runs the tests of ibt/init.sh on Linux 6.12, or SERIES, on an emulated CPU that enforces IBT.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=selftests/judge.sh
. selftests/judge.sh

SERIES=${1:-6.12}
OUT=build/ibt/$SERIES

# The guest pays for each byte, so it gets neither bundle.sh's Python nor debug info.
make_initramfs() {
	local tree=$OUT/tree programs=(fbtrace build/helpers/workload) module

	mkdir -p "$tree"/{bin,modules}
	install selftests/ibt/init.sh "$tree/init"
	cp /bin/busybox "$tree/bin"
	install -s "${programs[@]}" "$tree/bin"
	ldd "${programs[@]}" | awk '/^\t/' | grep -o '/[^ ]*' | sort -u | cpio --quiet -p -d -L "$tree"
	for module in fbtrace examples/failures fixtures/{fixture,sleds,no_endbr}; do
		strip --strip-debug -o "$tree/modules/${module#*/}.ko" "build/$SERIES/$module.ko"
	done
	(cd "$tree" && find . | cpio --quiet -o -H newc) >"$OUT/initramfs"
	rm -r "$tree"
}

# Prints the guest's verdicts, of which the control's is the last.
boot() {
	local status=0

	touch "$OUT"/{console,verdicts}
	selftests/vm/bochs.sh "$SERIES" "$OUT/initramfs" "$OUT" || status=$?
	cat "$OUT/verdicts"
	grep -qE '^(PASS|FAIL) ibt/control' "$OUT/verdicts" ||
		echo "FAIL ibt/control: the guest did not get that far"
	return $status
}

count() {
	grep -c "^$1" "$OUT/judged" || true
}

unset MAKEFLAGS
selftests/packages.sh build guest ibt
make -s -j"$(nproc)" tool
make -s -f selftests/helpers/Makefile
selftests/vm/prepare.sh "$SERIES" fixtures
rm -rf "$OUT"
make_initramfs

echo "Booting Linux $SERIES under Bochs, which takes minutes; $OUT/console shows how far it is." >&2
judge ibt boot | tee "$OUT/judged" || tail -n 100 "$OUT/console" >&2
echo "$(count PASS) passed, $(count FAIL) failed"
(($(count PASS) && !$(count FAIL)))
