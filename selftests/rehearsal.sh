#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: rehearsal.sh [CHECK]...
# Runs `fbtrace doctor --rehearse` as an ordinary user. $QEMU names another emulator.
# shellcheck disable=SC2317 # the checks are called by name
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=selftests/vm/guest.sh
. selftests/vm/guest.sh
# shellcheck source=selftests/vm/cache.sh
. selftests/vm/cache.sh

as_user=()
((EUID)) || as_user=("$(type -P setpriv)" --reuid=65534 --regid=65534 --clear-groups)

# The checkout and the cache may be where only their owner can go.
stage() {
	local kernel qemu=${QEMU:-$(qemu_path)}

	kernel=$(kernel_dir "$SERIES")
	mkdir "$stage"/{bin,empty}
	mkdir -m 777 "$stage/logs"
	cp fbtrace "build/$SERIES"/{fbtrace.ko,faulty/*.ko} "$kernel/vmlinuz" "$stage"
	cp "$kernel/build/.config" "$stage/config-$(<"$kernel/release")"
	if [[ $qemu == "$CACHE"/* ]]; then
		cp -a "${qemu%/*}" "$stage/qemu"
		qemu=$stage/qemu/qemu
	fi
	printf '#!/bin/sh\nexec %q "$@"\n' "$qemu" >"$stage/bin/qemu-system-x86_64"
	chmod +x "$stage/bin/qemu-system-x86_64"
	chmod -R a+rX "$stage"
}

start() {
	exec "${as_user[@]}" env --default-signal=INT PATH="${SEARCH:-$stage/bin:/usr/bin}" \
		TMPDIR="$stage/logs" "$stage/fbtrace" doctor --rehearse --kernel "${IMAGE:-vmlinuz}" \
		"$@" >said
}

# rehearse STATUS [OPTION]...
rehearse() {
	local status=0

	(start "${@:2}") || status=$?
	cat said
	((status == $1))
}

# has FILE PATTERN...
has() {
	local pattern

	for pattern in "${@:2}"; do
		grep -qE -- "$pattern" "$1" || { echo "$1 lacks $pattern" && return 1; }
	done
}

# fails_with PATTERN [OPTION]...: leaves the path of the log in $log.
fails_with() {
	rehearse 1 "${@:2}"
	log=$(sed -n 's/^failure  *rehearsal .*the log is //p' said)
	has said "$1"
	has "$log" "$1" '^fbtrace [0-9]'
}

left_no_log() {
	[[ -z $(ls logs) ]]
}

check_holds() {
	rehearse 0 --json
	python3 -c 'import json, sys; [json.loads(line) for line in sys.stdin]' <said
	has said '"check":"'{insmod,arm,hotplug,count,rmmod,trace,rehearsal}'","status":"ok"'
	left_no_log
}

check_warning() {
	fails_with '^failure +kernel +WARNING: .*warns' --module warns.ko
	has said 'do not load'
	has "$log" 'Call Trace' 'Linux version' '^vermagic: ' '^QEMU emulator version' \
		' -kernel vmlinuz ' '^CONFIG_KPROBES=y'
}

# Packed, as DKMS leaves a module.
check_oops() {
	xz -k --check=crc32 oopses.ko
	fails_with '^failure +kernel .*general protection' --module oopses.ko.xz
}

check_hang() {
	fails_with 'it hung while loading the module' --module hangs.ko --timeout 45
}

check_cut_image() {
	head -c 3000000 vmlinuz >short
	IMAGE=short fails_with 'short is cut short'
}

check_damaged_image() {
	cp vmlinuz damaged
	dd if=/dev/zero of=damaged bs=4K seek=100 count=1 conv=notrunc status=none
	IMAGE=damaged fails_with 'while booting' --timeout 10
	has said 'was not tried'
}

check_unreadable_image() {
	install -m 0 vmlinuz private
	IMAGE=private fails_with 'cannot read private: Permission denied'
	has said 'sudo cat'
}

check_other_release() {
	LC_ALL=C sed 's/vermagic=[0-9]/vermagic=0/' fbtrace.ko >other.ko
	fails_with 'other.ko was built for Linux 0\.' --module other.ko
}

check_no_qemu() {
	SEARCH=$stage/empty fails_with 'there is no program qemu-system-x86_64'
	has said Debian Ubuntu Fedora Arch SUSE
	SEARCH=$stage/empty rehearse 1 --json
	has said "\"log\":\"$stage/logs/"
}

# The signal goes to the tool alone, which is harder than a terminal's to the whole group.
check_interrupt() {
	local tool qemu status=0

	(start) &
	tool=$!
	until qemu=$(pgrep -P "$tool" -f -- -initrd); do
		kill -0 "$tool"
		sleep 0.2
	done
	sleep 1
	kill -INT "$tool"
	wait "$tool" || status=$?
	((status == 130))
	sleep 1
	[[ $(ps -o state= -p "$qemu") != [RSD] ]]
	left_no_log
}

set_up_guest
selftests/packages.sh test
build_module "$SERIES" selftests/fixtures/faulty "build/$SERIES/faulty" -s
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
stage
cd "$stage"
umask 022

failed=0
(($#)) || set -- no_qemu cut_image unreadable_image other_release interrupt damaged_image \
	warning oops hang holds
set +e
for check in "$@"; do
	rm -f logs/*
	# Not as the condition, which would switch set -e off inside.
	(
		set -e
		"check_$check"
	) >output 2>&1
	status=$?
	if ((status)); then
		cat output >&2
		sed '/^== Kernel configuration/,$d' logs/* 2>/dev/null | tail -n 60 >&2
		echo "FAIL rehearsal/$check"
		failed=1
	else
		echo "PASS rehearsal/$check"
	fi
done
exit $failed
