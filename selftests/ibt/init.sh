#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # the tests are called by name
# The first process of the IBT guest, and its tests. Verdicts go to the second serial port.
# Under Bochs a recording takes seconds, so each test makes as few as it can.
/bin/busybox --install -s /bin
export PATH=/bin PAGER=
mkdir -p /proc /sys /dev /run /tmp
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
mount -t debugfs debug /sys/kernel/debug
mount -t tracefs trace /sys/kernel/tracing
stty -F /dev/ttyS1 -opost 115200

CALL=/sys/kernel/debug/fixture/call
TRACING=/sys/kernel/tracing
TAINT_WARN=512
HARMLESS='taint|hrtimer: interrupt took|clocksource|hogged CPU|sched: DL replenish'

buffer=256K

fail() {
	echo "$*" >/tmp/why
	exit 1
}

# same GOT WANTED WHAT
same() {
	[ "$1" = "$2" ] || fail "$3: got '$1', wanted '$2'"
}

# has COUNT PATTERN [FILE]   So many lines match, by default of the last report.
has() {
	same "$(grep -cE "$2" "${3:-events}")" "$1" "lines with $2"
}

# field NAME PATTERN   Its value in each event that matches, on one line.
field() {
	grep -E "$2" events | sed -nE "s/.*\"$1\":\"?([^,\"}]*).*/\1/p" | xargs
}

# calls COUNT SHAPE...   Prints commands for the fixture, which fails one if a result is wrong.
calls() {
	local count=$1 shape

	shift
	for shape; do echo "echo $shape $count >$CALL"; done
}

# record SCRIPT OPTION...   Records a shell script, and leaves the report in the file events.
record() {
	local script=$1

	shift
	fbtrace record -b "$buffer" "$@" -- sh -ec "$script" 2>log || fail "record: $(tail -n 1 log)"
	fbtrace report --json >events
}

# returned FUNCTION [PATTERN]   The fixture's ten calls were seen, each with its own sum.
returned() {
	has 10 "\"entry\".*\"func\":\"$1\""
	same "$(field retval "\"func\":\"$1\".*\"duration\".*${2-}" | xargs printf '%d\n' | xargs)" \
		"$(seq 1000 1009 | xargs)" "the returns of $1"
}

test_enabled() {
	grep -q 'Indirect Branch Tracking enabled' /tmp/boot || fail "the kernel does not enforce IBT"
	same $(($(cat /proc/sys/kernel/tainted) & TAINT_WARN)) 0 "warnings at boot"
}

test_load() {
	insmod /modules/fbtrace.ko
	insmod /modules/fixture.ko
}

# test_engine ENGINE [THE ONE THAT IT CHOOSES]
# The kernel calls read_zero through a pointer, and ksys_read only directly.
test_engine() {
	local plain='push call two_returns' tails='tail tail_indirect' shape

	fbtrace probe add --json --engine "$1" fx_push fx_call fx_two_returns fx_tail \
		fx_tail_indirect fx_static_tail fx_mov read_zero ksys_read >probes
	has 2 "\"fx_push\".*\"engine\":\"${2:-$1}\"" probes
	# shellcheck disable=SC2086 # lists of words
	record "$(calls 10 $plain $tails static_tail; calls '5 irq' mov); workload read 30"
	fbtrace probe clear

	for shape in $plain static_tail; do returned "fx_$shape"; done
	for shape in $tails; do returned "fx_$shape" '"tail":true'; done
	has 5 '"fx_static_tail".*"tail":true'
	has 10 '"func":"fx_mov".*"context":"irq"'
	has 30 '"func":"read_zero".*"count":77,'
	has 30 '"func":"read_zero","retval":77,'
	has 30 '"func":"ksys_read","retval":77,'
}

test_clauses() {
	record "$(calls 10 push tail)" \
		-p 'fx_push:entry /arg0 > 6/ { printf("%d of %d", arg0, arg1); }' \
		-p 'fx_tail:return { @n = count(); @s = sum(retval); @q = quantize(duration); }'
	same "$(field printf fx_push)" "7 of 1000 8 of 1000 9 of 1000" printf
	same "$(field value '"name":"[ns]"')" "10 10045" "the count and the sum"
	has 1 '"name":"q".*"count":10[,}]'
}

# Native code is called through a pointer, and its loads may fault.
test_native_code() {
	record "$(calls 10 push)" -p 'fx_push:entry { self->n += arg0; @n = max(self->n); }' \
		-p 'fx_push:entry { trace(*(long *)0xffffe00000000000); } ERROR { @faults = count(); }'
	same "$(field value '"name":"(n|faults)"')" "45 10" "the sum and the faults"
}

# The kernel calls each of these through a pointer.
test_points() {
	record 'workload getppid 20; sleep 0.1' -p 'syscall:getppid { @calls = count(); }' \
		-p 'tracepoint:sched:sched_process_exec /execname == "workload"/ { @execs = count(); }' \
		-p 'tick-10ms, profile-97 { @timers = max(1); }'
	same "$(field value '"name":"(execs|timers)"')" "1 1" "the tracepoint and the timers"
	[ "$(field value '"name":"calls"')" -ge 20 ] || fail "too few system calls"
}

test_stack() {
	record 'workload read 5' -p 'read_zero:entry, read_zero:return { stack(); }'
	has 10 '"stack":\["read_zero[^"]*","vfs_read[^"]*","ksys_read.*"do_syscall_64'
}

test_graph() {
	record "$(calls 10 leaf tail_chain push)" --graph fx_tail -p 'fixture:fx_*'
	returned fx_tail '"depth":0'
	returned fx_leaf '"depth":1'
	has 40 '"func"'
}

# test_branches ENGINE   Leaves the specs of the indirect call and jump in /tmp/indirect.
test_branches() {
	record "$(calls 11 calls_clone tail_indirect loop)" --engine "$1" \
		-p fx_cloned:branch,fx_tail_indirect:branch,fx_loop:branch
	fbtrace report --edges --json >events
	has 1 "\"indirect-call\".*\"taken\":11,\"not_taken\":0,\"engine\":\"$1\""
	has 1 "\"indirect-jump\".*\"taken\":11,\"not_taken\":0,\"engine\":\"$1\""
	has 1 "\"conditional\".*\"taken\":$((11 * 999)),\"not_taken\":11,"
	echo "fx_cloned+$(field offset indirect-call),fx_tail_indirect+$(field offset indirect-jump)" \
		>/tmp/indirect
}

test_path() {
	record "$(calls 10 calls_clone tail_indirect)" --path \
		-p fx_cloned:branch,fx_tail_indirect:branch
	has 10 '"branch".*"func":"fx_cloned".*"to":"fx_leaf'
	has 10 '"branch".*"func":"fx_tail_indirect".*"taken":true'
}

# The move in fx_push follows an endbr64, ftrace's nop and a push.
test_instructions() {
	record "$(calls 10 push calls_clone tail_indirect)" -p "fx_push+10,$(cat /tmp/indirect)"
	same "$(field rdi fx_push)" "$(seq 0 9 | xargs printf '0x%x\n' | xargs)" "%rdi"
	has 10 '"instruction".*"func":"fx_cloned"'
	has 10 '"instruction".*"func":"fx_tail_indirect"'
}

# fbtrace calls the example's three handlers through pointers.
test_typed_events() {
	insmod /modules/failures.ko symbol=__x64_sys_rmdir
	record '! rmdir 1 2 3 4 5 6 7 2>/dev/null || exit 1' --events
	same "$(cat /sys/module/failures/parameters/calls)" 7 "calls of the handler"
	same "$(cat /sys/module/failures/parameters/heard)" 7 "events heard"
	rmmod failures
	has 7 '"type":"failure".*"error":-2'
}

# The ring wraps many times before the clause takes its snapshot.
test_flight() {
	buffer=16K
	record "$(calls 5000 push; calls 1 leaf); until [ -e out.trace.1 ]; do sleep 0.1; done" \
		--flight -p fx_push -p 'fx_leaf:entry { snapshot(); }'
	fbtrace report --json out.trace.1 >events
	same "$(field retval fx_push | xargs printf '%d\n' | tail -n 50 | xargs)" \
		"$(seq 5950 5999 | xargs)" "the last returns"
}

# The kernel is the first to touch the hundred pages of dd's buffer.
test_counter() {
	record 'dd if=/dev/zero of=/dev/null bs=400k count=1' --counter page-faults -p read_zero
	fbtrace report --summary --json >events
	has 1 '"read_zero".*"page-faults":\{"total":100,'
}

test_a_module_that_comes_and_goes() {
	insmod /modules/sleds.ko
	record 'rmmod sleds; insmod /modules/sleds.ko
		echo 10 >/sys/module/sleds/parameters/calls; rmmod sleds' -p 'sleds:fx_*'
	for shape in bare thunk tail; do returned "fx_sled_$shape"; done
}

# test_sharing ENGINE   With a kprobe, a kretprobe and function_graph, on the same tail call.
test_sharing() {
	printf '%s\n' 'p:in fx_tail_indirect' 'r:out fx_tail_indirect' >$TRACING/kprobe_events
	echo 1 >$TRACING/events/kprobes/enable
	echo fx_tail_indirect >$TRACING/set_ftrace_filter
	echo function_graph >$TRACING/current_tracer
	record "$(calls 10 tail_indirect)" --engine "$1" -p fx_tail_indirect
	cat $TRACING/trace $TRACING/kprobe_profile >peers
	echo nop >$TRACING/current_tracer
	echo 0 >$TRACING/events/kprobes/enable
	: >$TRACING/kprobe_events

	returned fx_tail_indirect
	has 10 '\| +fx_tail_indirect( \[fixture\])?\(\)' peers
	has 2 '^ +(in|out) +10 +0$' peers
}

test_everything() {
	local probes

	fbtrace probe add '*' 2>log || fail "probe add: $(tail -n 1 log)"
	probes=$(sed -nE 's/.*added ([0-9]+) probes.*/\1/p' log)
	[ "$probes" -gt 60000 ] || fail "only $probes probes"
	fbtrace record -b 8M -- sh -ec "workload getppid 20; workload read 30; $(calls 10 tail)"
	fbtrace probe clear
	fbtrace report --json -f __x64_sys_getppid,read_zero,fx_tail >events
	has 20 '"return".*"comm":"workload".*"func":"__x64_sys_getppid"'
	has 30 '"func":"read_zero","retval":77,'
	returned fx_tail
}

test_unload() {
	rmmod fbtrace
	sh -ec "$(calls 10 push tail tail_indirect calls_clone); workload read 1"
	rmmod fixture
}

test_no_endbr() {
	insmod /modules/no_endbr.ko
}

# attempt TEST [ARGUMENT]...   Leaves /tmp/why empty if it passes and the kernel has no complaint.
attempt() {
	local status

	: >/tmp/why
	cd "$(mktemp -d)" || return
	(
		set -e
		"test_$1" "$2" "$3"
	)
	status=$?
	[ $status = 0 ] || [ -s /tmp/why ] || echo "a command ended with status $status" >/tmp/why
	[ $status = 0 ] || tail -n 20 ./events ./log 2>/dev/null
	dmesg -r -c | grep -E '^<[0-4]>|Missing ENDBR' | grep -vE "$HARMLESS" >complaints &&
		echo "the kernel said: $(head -n 1 complaints)" >/tmp/why
}

verdict() {
	if [ -s /tmp/why ]; then
		echo "FAIL ibt/$1: $(tr '\n' ' ' </tmp/why | cut -c -300)"
	else
		echo "PASS ibt/$1"
	fi | tee /dev/ttyS1
}

check() {
	attempt "$@"
	verdict "$1${2:+_$2}"
}

dmesg -c >/tmp/boot
check enabled
check load
check engine jump
check engine int3
check engine lock
check engine auto jump
check clauses
check native_code
check points
check stack
check graph
check branches jump
check branches int3
check path
check instructions
check typed_events
check flight
check counter
check a_module_that_comes_and_goes
check sharing jump
check sharing int3
check everything
check unload

# The control passes only by failing, in the way that any test above would have.
attempt no_endbr
if grep -q 'Missing ENDBR: landing+.*\[no_endbr\]' /tmp/why; then
	: >/tmp/why
else
	echo "a missing endbr64 went unseen" >>/tmp/why
fi
verdict control
poweroff -f
