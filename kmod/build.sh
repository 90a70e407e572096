#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: build.sh KDIR SOURCE OUTPUT [MAKE ARGUMENT]...
#
# Runs Kbuild on links to SOURCE, so that each kernel has its own OUTPUT and the
# sources stay clean. An objtool warning means wrong unwind data or a missing
# mitigation, so it fails the build, unless it matches the pattern EXPECTED_OUTPUT.
# So does a finding of check.sh, unless SKIP_CHECK is set.
set -euo pipefail

kdir=$1 source=$(realpath "$2") output=$3
shift 3

if [[ ! -f $kdir/Makefile ]]; then
	echo "No kernel headers in $kdir." >&2
	echo "Install linux-headers-$(uname -r), or name others with KDIR=DIR." >&2
	echo "'make tool' and 'make demo' need none." >&2
	exit 1
fi

kdir=$(realpath "$kdir")
if [[ $(cat "$output/.kdir" 2>/dev/null) != "$kdir" ]]; then
	rm -rf "$output"
	mkdir -p "$output"
	echo "$kdir" >"$output/.kdir"
fi
output=$(realpath "$output")

find "$output" -xtype l -delete
for part in "$source"/{Kbuild,core,kmod,include,*.[chS]}; do
	[[ ! -e $part ]] || cp -rsf "$part" "$output"
done

make --no-print-directory -C "$kdir" M="$output" "$@" modules 2>&1 |
	sed -u -E "/${EXPECTED_OUTPUT:-^Skipping BTF generation}/d" | tee "$output/.log"
if grep -q 'warning: objtool' "$output/.log"; then
	echo "objtool found fault with the module; see above." >&2
	rm -f "$output/.kdir"
	exit 1
fi

if [[ -f $output/fbtrace.mod && -z ${SKIP_CHECK-} ]]; then
	cd "$output"
	mapfile -t objects < <(tr " " "\n" <fbtrace.mod | grep "\.o$")
	if ! "$source/kmod/check.sh" "$kdir/include/config/auto.conf" "${objects[@]}"; then
		echo "The module's code breaks a rule; see above. SKIP_CHECK=1 builds it anyway." >&2
		exit 1
	fi
fi
