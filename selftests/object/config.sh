#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The build stops, and says why, in one sentence on each kernel that it does not support.
# It finds what a kernel has by trying, whatever that says of its version.
set -euo pipefail

compat=$(realpath "$(dirname "$0")/../../kmod/compat")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

NEEDED=(DYNAMIC_FTRACE_WITH_DIRECT_CALLS KPROBES KALLSYMS_ALL UNWINDER_ORC JUMP_LABEL TRACEPOINTS
	HAVE_STATIC_CALL_INLINE)
failed=0

cat >"$scratch/trials.h" <<-'EOT'
	#define TRY(name, ...) void try_##name(void) { __VA_ARGS__; }
	#define BROKEN nowhere
	struct ops { int (*func)(long); };
	int present(int);
	TRY(HEADERS, (void)0)
	TRY(FUNCTION, absent())
	TRY(MEMBER, (void)((struct ops *)0)->absent)
	TRY(SIGNATURE, ((struct ops *)0)->func = present)
	TRY(ARGUMENTS, present(1, 2))
	TRY(MACRO, (void)BROKEN)
	TRY(PRESENT, present(1))
EOT

# verdict NAME MESSAGE [FLAG]...   An empty MESSAGE means that the build must go on.
verdict() {
	local name=$1 message=$2 output status=0

	output=$("$compat/features.sh" "$scratch/trials.h" cc -DFBT_TRYING -DCONFIG_X86_64 \
		"${NEEDED[@]/#/-DCONFIG_}" "${@:3}" -include "$compat/config.h" 2>&1) || status=$?
	if [[ -z $message && $status$output == $'0#define FBT_HAVE_HEADERS\n#define FBT_HAVE_PRESENT' ||
		-n $message && $status$output == "1fbtrace "*"$message"*. && $output != *$'\n'* ]]; then
		echo "PASS config/$name"
	else
		echo "FAIL config/$name: status $status: ${output//$'\n'/; }"
		failed=1
	fi
}

verdict each_kind_of_trial ''
verdict frame_pointers '' -UCONFIG_UNWINDER_ORC -DCONFIG_UNWINDER_FRAME_POINTER
verdict kcfi kCFI -DCONFIG_CFI_CLANG
verdict kcfi_by_its_later_name kCFI -DCONFIG_CFI
verdict debug_notifiers CONFIG_DEBUG_NOTIFIERS -DCONFIG_DEBUG_NOTIFIERS
verdict another_architecture 'x86-64 only' -UCONFIG_X86_64 -UCONFIG_KPROBES
for option in "${NEEDED[@]}"; do
	verdict "no_${option,,}" "CONFIG_$option" "-UCONFIG_$option"
done
exit $failed
