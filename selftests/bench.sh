#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Measures fbtrace beside the kernel's own tracers, in throwaway guests of series
# $KERNEL, and on the host what needs no kernel. A missed target is reported;
# only a wrong measurement fails the run.
#
# usage: bench.sh [PART]...
#        bench.sh here      times calls on this machine, with fbtrace.ko loaded; uses sudo
set -euo pipefail
cd "$(dirname "$0")/.."

series=${KERNEL:-6.12}
out=build/bench/$series
parts=("$@")
ALL=(calls clauses ustacks whole branches bytes times arming live native reading programs)
((${#parts[@]})) || parts=("${ALL[@]}")

# All force emulation, so that the tables' labels hold on a host with KVM too.
measure_in_guest() {
	local options=(--cpu qemu64)

	[[ ! $1 =~ calls|clauses|ustacks|whole|branches ]] || options=(--icount)
	selftests/packages.sh guest
	selftests/vm/prepare.sh "$series" fixtures
	selftests/vm/run.sh "${options[@]}" --timeout 2400 "$series" "$out" \
		"insmod \$BUILD/fbtrace.ko && python3 \$TOP/selftests/bench/$1.py >/run/out/$1.txt" \
		</dev/null | sed -u 's/\r//' >&2
}

# Only the measuring is done as root, so the checkout keeps its owner.
measure_here() {
	local as_root=()

	if [[ ! -e /dev/fbtrace ]]; then
		echo "${0##*/}: load fbtrace.ko first; this never loads the module itself" >&2
		exit 1
	fi
	((EUID == 0)) || as_root=(sudo)
	# Elsewhere, the build says what is missing.
	! command -v dpkg-query >/dev/null || selftests/packages.sh build bench
	make -s -j"$(nproc)" tool
	make -s -f selftests/bench/Makefile
	exec "${as_root[@]}" env TOP="$TOP" PATH="$TOP:$PATH" python3 -B selftests/bench/here.py
}

# A guest sets BUILD, which make would take for its own.
unset MAKEFLAGS BUILD
export TOP=$PWD
[[ $* != here ]] || measure_here

for part in "${parts[@]}"; do
	if [[ " ${ALL[*]} " != *" $part "* ]]; then
		echo "${0##*/}: give here alone, or any of ${ALL[*]}; not $part" >&2
		exit 2
	fi
done

selftests/packages.sh build bench
make -s -j"$(nproc)" tool
make -s -f selftests/bench/Makefile all build/bench/{native,replay}
mkdir -p "$out"
for part in "${parts[@]}"; do
	echo "Measuring $part..." >&2
	case $part in
	native) build/bench/native >"$out/native.txt" ;;
	reading) python3 -B selftests/bench/reading.py >"$out/reading.txt" ;;
	programs)
		selftests/packages.sh programs peers
		BUILD=build PYTHONPATH=$TOP/selftests/guest:$TOP/selftests/programs \
			python3 -B selftests/bench/programs.py >"$out/programs.txt"
		;;
	*) measure_in_guest "$part" ;;
	esac
done
for part in "${parts[@]}"; do
	echo
	cat "$out/$part.txt"
done
