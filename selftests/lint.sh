#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Style checks on all the code, and type checks on the product's. One verdict for each.
# shellcheck disable=SC2317 # the checks are called by name
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=selftests/vm/cache.sh
. selftests/vm/cache.sh

TOP=$PWD

# Fails if there are none, since a check of nothing would pass.
files() {
	git ls-files --cached --others --exclude-standard -- "$@" | grep .
}

check_format() {
	files '*.c' '*.cc' '*.h' | xargs clang-format --dry-run --Werror
}

check_layers() {
	files {agent,core,kmod,lib,user,include}/'*.[chS]' | xargs selftests/layers.sh
}

check_shell() {
	files '*.sh' .ci/run selftests/vm/init | xargs shellcheck -x
}

check_python() {
	files '*.py' | xargs flake8 --max-line-length 100
}

# tidy EXTRA_CHECKS FLAG... <FILES
tidy() {
	xargs -P "$(nproc)" -I{} clang-tidy --quiet --checks="$1" {} -- "${@:2}" \
		2> >(grep -v 'warnings\? generated' >&2)
}

# The path analyser's default of 225,000 steps for a function would take a fifth of CI's time.
check_tidy_host() {
	local flags

	read -ra flags <<<"$(make -s print-tool-flags)"
	files 'agent/*.c' 'core/*.c' 'lib/*.c' 'user/*.c' 'selftests/*.c' ':!selftests/fixtures' ':!*.bpf.c' |
		tidy '' "${flags[@]}" -Ikmod -Iselftests/unit \
			-Xclang -analyzer-config -Xclang max-nodes=50000
}

# lint_module SERIES [MAKE ARGUMENT]...
lint_module() {
	build_module "$1" . "build/lint/$1" -s -j"$(nproc)" W=1 KCFLAGS=-Werror "${@:2}"
}

# suspects FILE...   Checks them as one file, with $tidy_options, and prints those left in doubt.
# A failure may only mean that two of them share a name, so each half is then tried alone.
suspects() {
	local joined=$TOP/build/lint/joined-$BASHPID.c half=$(($# / 2)) status=0

	(($# > 1)) || { echo "$1" && return; }
	cat "$@" >"$joined" && tidy "${tidy_options[@]}" <<<"$joined" &>/dev/null || status=$?
	rm -f "$joined"
	((status)) || return 0
	suspects "${@:1:half}"
	suspects "${@:half+1}"
}

# The kernel's headers are nine tenths of the work, so read them once for eight files.
suspects_by_batch() {
	local batch

	while mapfile -t -n 8 batch && ((${#batch[@]})); do
		while (($(jobs -pr | wc -l) >= $(nproc))); do wait -n || true; done
		suspects "${batch[@]}" &
	done
	wait
}

# Parses kernel code with the flags of the real build, less those that only gcc knows.
# The path analyser is left out: it takes the outputs of inline assembly for garbage.
check_tidy_kernel() (
	local flags module others tidy_options

	lint_module 6.12 || return
	mapfile -t flags < <(head -n 1 build/lint/6.12/kmod/.main.o.cmd | tr -d "'" |
		sed 's/-include /-include/g' | tr ' ' '\n' | grep -E '^-(I|D|include|std|nostdinc|mcmodel|fno-PIE)')
	tidy_options=('-clang-analyzer-*' "${flags[@]}" -w -fshort-wchar)
	module=$(files 'kmod/*.c' | sed "s|^|$TOP/|") || return
	others=$(files 'examples/*.c' 'selftests/fixtures/*.c' | sed "s|^|$TOP/|") || return
	cd "$(kernel_dir 6.12)/build" || return
	{ suspects_by_batch <<<"$module" && echo "$others"; } | tidy "${tidy_options[@]}"
)

check_types_tool() {
	make -s -j"$(nproc)" BUILD=build/lint CFLAGS='-O2 -Werror' WARNINGS=-Werror tool-objects lib-objects
}

check_types_module() {
	local series output

	for series in 6.1 6.12; do
		output=$(lint_module "$series" C=2 2>&1) || { echo "$output" && return 1; }
		# What sparse says of the kernel's own headers is not ours to mend.
		if grep -E "/(core|kmod|include/fbtrace)/[^ ]*: (warning|error)" <<<"$output"; then
			return 1
		fi
	done
}

unset MAKEFLAGS
selftests/packages.sh build guest lint programs
mkdir -p build/lint
failed=0
(($#)) || set -- format layers shell python types_tool types_module tidy_host tidy_kernel
for check in "$@"; do
	SECONDS=0
	if "check_$check" >&2; then
		echo "PASS lint/$check ($SECONDS s)"
	else
		echo "FAIL lint/$check"
		failed=1
	fi
done
exit $failed
