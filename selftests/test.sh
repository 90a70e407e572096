#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: test.sh                       the host tests, and the guest tests on Linux 6.12
#        test.sh --smoke               a few tests on 6.1, 7.3 and a CPU with mitigations
#        test.sh --wide                the slow tests, the other kernels, CPUs and clocks, and a soak
#        test.sh --kernels             7.2, 5.10, and kernels configured as Ubuntu's and RHEL's are
#        test.sh --debug               every guest test on the debug kernel
#        test.sh --soak                $SOAK_SECONDS (1800) from $SOAK_SEED (1), on each kernel
#        test.sh GUEST AREA[:TEST]...  only these, in one guest, as in: test.sh 6.12 returns:sleds
set -euo pipefail
cd "$(dirname "$0")/.."

OUT=build/results
# shellcheck source=selftests/guests.sh
. selftests/guests.sh
# shellcheck source=selftests/judge.sh
. selftests/judge.sh

# Prints the guest's verdicts, and returns its status.
boot() {
	local guest=$1 out=$OUT/$1 options status=0

	read -ra options <<<"$(guest_options "$guest" | xargs)"
	touch "$out/verdicts"
	selftests/vm/run.sh "${options[@]}" "${guest%%-*}" "$out" \
		"SOAK_SECONDS=$SOAK_SECONDS SOAK_SEED=${SOAK_SEED:-1} python3 -B \$TOP/selftests/guest/run.py $*" \
		</dev/null >"$out/console" 2>&1 || status=$?

	((!status)) || tail -n 100 "$out/console" >&2
	cat "$out/verdicts"
	if grep -q '^PASS .*/a_trace_needs_nothing' "$out/verdicts" || [[ -e $out/portable.trace ]]; then
		if ./fbtrace report --tree "$out/portable.trace" | cmp -s - "$out/portable.txt"; then
			echo "PASS $guest/the_host_reads_the_same"
		else
			echo "FAIL $guest/the_host_reads_the_same"
		fi
	fi
	return $status
}

# suite NAME COMMAND...   Its verdicts are printed together, since others run beside it.
suite() {
	mkdir -p "$OUT/$1"
	judge "$@" >"$OUT/$1/judged" || true
	cat "$OUT/$1/judged"
}

run_host_tests() {
	local name

	for name in "${HOST_SUITES[@]}"; do
		suite "$name" make -s -j"$(nproc)" -f "selftests/$name/Makefile"
	done
}

count() {
	cat $OUT/*/judged | grep -c "^$1" || true
}

unset MAKEFLAGS
selftests/packages.sh build guest test programs
make -s -j"$(nproc)" tool
make -s -f selftests/helpers/Makefile
rm -rf $OUT

HOST_SUITES=()
case ${1-} in
--smoke) GUESTS=("${SMOKE_GUESTS[@]}") ;;
--wide) GUESTS=("${WIDE_GUESTS[@]}") ;;
--kernels) GUESTS=("${KERNEL_GUESTS[@]}") ;;
--soak) GUESTS=("${SOAK_GUESTS[@]}") SOAK_SECONDS=${SOAK_SECONDS:-1800} ;;
--debug) GUESTS=("${DEBUG_GUESTS[@]}") SOAK_SECONDS=${SOAK_SECONDS:-300} ;;
'') HOST_SUITES=(unit core language object host programs) ;;
*) GUESTS=("$*") ;;
esac
: "${SOAK_SECONDS:=60}"

for series in $(printf '%s\n' "${GUESTS[@]%%[- ]*}" | sort -u); do
	[[ $series == [0-9]* ]] || selftests/vm/build_kernel.sh "$series"
	selftests/vm/prepare.sh "$series" fixtures
done

run_host_tests &

# One more guest than there are cores, since a guest often waits.
for guest in "${GUESTS[@]}"; do
	while (($(jobs -pr | wc -l) > $(nproc))); do wait -n || true; done
	read -ra words <<<"$guest"
	suite "${words[0]}" boot "${words[@]}" &
done
wait

for name in "${HOST_SUITES[@]}" "${GUESTS[@]%% *}"; do
	[[ -s $OUT/$name/judged ]] || suite "$name" false
done
echo "$(count PASS) passed, $(count FAIL) failed, $(count SKIP) skipped"
(($(count PASS) && !$(count FAIL)))
