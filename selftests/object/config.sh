#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The build stops, and says why, on each kernel that kmod/compat/config.h does not support.
set -euo pipefail

header=$(realpath "$(dirname "$0")/../../kmod/compat/config.h")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/linux"

NEEDED=(DYNAMIC_FTRACE_WITH_DIRECT_CALLS KPROBES KALLSYMS_ALL RETHOOK UNWINDER_ORC JUMP_LABEL
	TRACEPOINTS)
failed=0

# verdict NAME MESSAGE VERSION [FLAG]...   An empty MESSAGE means that the build must go on.
verdict() {
	local name=$1 message=$2 major minor patch output status=0

	IFS=. read -r major minor patch <<<"$3"
	cat >"$scratch/linux/version.h" <<-EOT
		#define KERNEL_VERSION(a, b, c) ((a) << 16 | (b) << 8 | (c))
		#define LINUX_VERSION_CODE KERNEL_VERSION($major, $minor, $patch)
		#define LINUX_VERSION_MAJOR $major
		#define LINUX_VERSION_PATCHLEVEL $minor
	EOT
	output=$(cpp -I"$scratch" -DCONFIG_X86_64 "${NEEDED[@]/#/-DCONFIG_}" "${@:4}" "$header" \
		-o /dev/null 2>&1) || status=$?
	if [[ -z $message && $status$output == 0 || -n $message && $status$output == 1*"$message"* ]]; then
		echo "PASS config/$name"
	else
		echo "FAIL config/$name: status $status: ${output//$'\n'/; }"
		failed=1
	fi
}

verdict oldest '' 6.1.100
verdict too_old 'needs Linux 6.1.100' 6.1.99
verdict untested 'set FBTRACE_UNTESTED=1' 6.13.0
verdict untested_on_request '' 6.13.0 -DFBT_UNTESTED
verdict unsafe_on_request 'or else 6.5' 6.4.0 -DFBT_UNTESTED
verdict kcfi kCFI 6.12.0 -DCONFIG_CFI_CLANG
verdict kcfi_by_its_later_name kCFI 7.3.0 -DCONFIG_CFI
verdict debug_notifiers CONFIG_DEBUG_NOTIFIERS 6.12.0 -DCONFIG_DEBUG_NOTIFIERS
verdict another_architecture 'x86-64 only' 6.12.0 -UCONFIG_X86_64
for option in "${NEEDED[@]}"; do
	verdict "no_${option,,}" "CONFIG_$option" 6.12.0 "-UCONFIG_$option"
done
exit $failed
