# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # test.sh uses the lists
# Which guests run which tests. A guest's name is its kernel series and what is special about it.
# The selectors are those of guest/finder.py.

guest_options() {
	case $1 in
	debug*) echo --timeout 5400 ;;
	*-soak) echo --timeout $((SOAK_SECONDS + 1200)) ;;
	*) echo --timeout 2400 ;;
	esac
	case $1 in
	*-thunks) echo --cpu EPYC ;;
	*-depth) echo --cpu Skylake-Server --append retbleed=stuff --append proc_mem.force_override=ptrace ;;
	*-eibrs) echo --cpu qemu64 --append spectre_v2=off ;;
	# X86_FEATURE_INDIRECT_THUNK_ITS, which only a CPU with eIBRS is given.
	*-its) echo --cpu qemu64 --append spectre_v2=off --append setcpuid=$((21 * 32 + 10)) ;;
	ubuntu* | rhel) echo --append spectre_v2=auto ;;
	*-hpet) echo --hpet --smp 3,maxcpus=4 ;;
	*-parallel) echo --parallel ;;
	*-four) echo --smp 4 ;;
	debug-all | debug-traps) echo --paced ;;
	debug-suspend) echo --can-suspend --paced ;;
	*-suspend) echo --can-suspend ;;
	*-soak) echo --can-suspend --paced --smp 3 ;;
	esac
}

PROBES="entries returns paths sharing names modules boundaries shortcuts kernels:derived"
INSIDE="flight failures branches instructions lifetimes"
RECORDINGS="recording graph values clauses stacks live sleeps typed counters errors doctor"
ANSWERS="meanings scope totals"
SCRIPTS="variables providers tools readable waits"

MITIGATED="returns:auto returns:int3 returns:lock model returns:backtraces stacks:kernel"
MITIGATED+=" branches:flow branches:tails branches:path instructions:each_kind"
CONCURRENT="entries:contexts entries:arming returns:spinlocks recording:losses recording:time_order"
CONCURRENT+=" recording:come_and_go branches:every_cpu clauses:every_aggregation"

# These cost most and seldom fail alone, so only the wide run has them.
SLOWEST=(errors:each_refusal errors:cut_and_corrupt clauses:bpftrace counters:sleeper
	recording:progress boundaries:limits_of_recordings modules:several_clauses names:share_a_name
	flight:nine_recordings failures:source_lines meanings:data_is_named meanings:packed
	meanings:another_kernel meanings:only_the_btf meanings:modules_arrays
	variables:scripts_of variables:a_million stacks:gdb)

# On 6.12 these wait for it too, which keeps `make test` short on a slow host.
SLOW=(branches:every_cpu branches:only_traced branches:tails_ clauses:500 clauses:mistakes
	clauses:on_standing entries:and_nmis flight:fast_wrap flight:full_load flight:newest_calls
	graph:depth instructions:at_once instructions:neighbour instructions:refusals_name
	instructions:two_recordings lifetimes:standing lifetimes:tails_with lifetimes:under_load
	live:top_in paths:every_way paths:idle_standing recording:descendants recording:two_recordings
	recording:ways_to_end returns:500 returns:backtraces returns:empty_pool returns:patched_bytes
	returns:spinlocks sharing:come_first sharing:livepatch sharing:on_our_byte sleeps:journal
	sleeps:whole_calls typed:every_context typed:example variables:go_with_it)
QUICK="${SLOWEST[*]/#/-} ${SLOW[*]/#/-}"

# Two of about the same length, which run at once. Lockdown and a stranded module cannot be undone,
# so each comes last in its guest.
GUESTS=(
	"6.12-probes $PROBES $INSIDE providers readable $QUICK stranded:busy"
	"6.12 $RECORDINGS scope totals variables waits $QUICK lockdown"
)

# What most depends on the kernel's version: patching, hooks, unwinding, tracepoints and BTF.
SMOKE="entries:int3 entries:jump entries:contexts returns:auto returns:lock returns:backtraces"
SMOKE+=" sharing:kretprobe sharing:left sharing:slipped modules:next_load recording:losses"
SMOKE+=" recording:come_and_go values:convention clauses:slower clauses:pointers stacks:as_keys"
SMOKE+=" sleeps:count typed:from_a_module branches:flow instructions:each_kind flight:fast_wrap"
SMOKE+=" shortcuts:renames paths:backtraces doctor:with_the_module providers:at_once variables:no_update"
SMOKE+=" readable:paths readable:constants -returns:spinlocks"
SMOKE_GUESTS=(
	"7.3-smoke $SMOKE"
	"6.1-smoke $SMOKE"
	"6.12-depth model returns:auto returns:int3 stacks:kernel branches:calls_alone timeline"
)

# The longest come first, so that the cores finish together.
WIDE_GUESTS=(
	"7.3 $RECORDINGS $INSIDE lockdown"
	"6.1 $RECORDINGS $INSIDE lockdown"
	"6.12-all everything subsystems"
	"7.3-probes $PROBES everything:auto stranded:busy"
	"6.1-probes $PROBES everything:auto stranded:busy"
	"6.12-slowest ${SLOWEST[*]} outputs cookbook"
	"6.12-slow ${SLOW[*]} tools meanings ${SLOWEST[*]/#/-} stranded:waits"
	"7.3-answers $ANSWERS $SCRIPTS"
	"6.1-answers $ANSWERS $SCRIPTS"
	"7.3-soak soak"
	"6.12rt $CONCURRENT entries:nmis returns:auto returns:int3 sleeps:count typed:handlers"
	"6.12-four $CONCURRENT"
	"6.12-suspend suspend:times suspend:auto"
	"6.12-depth $MITIGATED timeline"
	"7.3-thunks $MITIGATED timeline"
	"6.12-eibrs kernels:bare ${MITIGATED/ model/}"
	"7.3-its kernels:anonymous ${MITIGATED/ model/}"
	"6.12-parallel parallel"
	"6.1-hpet recording:losses recording:order recording:come_and_go entries:contexts clauses:slower"
)

# Other distributions' kernels, and one that is too old for rethook.
WITHOUT_RETHOOK="kernels:without_rethook kernels:derived entries -entries:interrupt_contexts"
WITHOUT_RETHOOK+=" -entries:arming returns:backtraces recording:losses sleeps:count stacks:prologue"
WITHOUT_RETHOOK+=" branches:flow instructions:each_kind everything:auto"
KERNEL_GUESTS=(
	"ubuntu $RECORDINGS $INSIDE ${SLOWEST[*]/#/-}"
	"ubuntu-probes $PROBES everything:auto everything:tree ${SLOWEST[*]/#/-}"
	"rhel $SMOKE stacks:kernel kernels:derived everything:auto"
	"7.2 $SMOKE stacks:kernel kernels:derived everything:auto"
	"5.10 $WITHOUT_RETHOOK"
)

LEAKS=debug:leaked
DEBUG_GUESTS=(
	"debug-all everything:tree everything:signal everything:reason everything:jump subsystems $LEAKS"
	"debug-traps everything:int3 everything:lock everything:auto $LEAKS"
	"debug-soak soak $LEAKS"
	"debug-suspend suspend $LEAKS"
	"debug-inside $INSIDE cookbook debug"
	"debug $RECORDINGS $LEAKS stranded:waits"
	"debug-probes $PROBES $LEAKS stranded:busy"
	"debug-answers $ANSWERS $SCRIPTS $LEAKS"
	"debug-lockdown lockdown"
)

SOAK_GUESTS=({6.1,6.12,7.3}"-soak soak")
