# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # test.sh uses the lists
# Which guests run which tests. A guest's name is its kernel series and what is special about it.

guest_options() {
	case $1 in
	debug*) echo --timeout 5400 ;;
	*-soak) echo --timeout $((SOAK_SECONDS + 1200)) ;;
	*) echo --timeout 1200 ;;
	esac
	case $1 in
	*-thunks) echo --cpu EPYC ;;
	*-depth) echo --cpu Skylake-Server --append retbleed=stuff ;;
	*-hpet) echo --hpet --smp 3,maxcpus=4 ;;
	*-four) echo --smp 4 ;;
	debug-all | debug-traps) echo --paced ;;
	debug-suspend) echo --can-suspend --paced ;;
	*-suspend) echo --can-suspend ;;
	*-soak) echo --can-suspend --paced --smp 3 ;;
	esac
}

PROBES="entries returns paths sharing names modules boundaries"
INSIDE="flight failures branches instructions lifetimes"
RECORDINGS="recording graph values clauses stacks live sleeps typed counters errors doctor"
ANSWERS="meanings scope totals"

MITIGATED="returns:auto returns:int3 returns:lock returns:mitigation returns:backtraces stacks:kernel"
MITIGATED+=" branches:flow branches:tails branches:path instructions:each_kind"
CONCURRENT="entries:contexts entries:arming returns:spinlocks recording:losses recording:time_order"
CONCURRENT+=" recording:come_and_go branches:every_cpu clauses:every_aggregation"

# Lockdown and a stranded module cannot be undone, so each comes last in its guest.
GUESTS=(
	"6.12 $RECORDINGS lockdown"
	"6.12-answers $ANSWERS"
	"6.12-probes $PROBES stranded:busy"
	"6.12-inside $INSIDE cookbook stranded:waits"
)

# The longest come first, so that the cores finish together.
WIDE_GUESTS=(
	"7.3 $RECORDINGS $INSIDE lockdown"
	"6.1 $RECORDINGS $INSIDE lockdown"
	"6.12-all everything subsystems"
	"7.3-probes $PROBES everything:auto stranded:busy"
	"6.1-probes $PROBES everything:auto stranded:busy"
	"7.3-answers $ANSWERS"
	"6.1-answers $ANSWERS"
	"6.12-outputs outputs"
	"7.3-soak soak"
	"6.12rt $CONCURRENT entries:nmis returns:auto returns:int3 sleeps:count typed:handlers"
	"6.12-four $CONCURRENT"
	"6.12-suspend suspend:times suspend:auto"
	"6.12-depth $MITIGATED"
	"7.3-thunks $MITIGATED"
	"6.1-hpet recording:losses recording:order recording:come_and_go entries:contexts clauses:slower"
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
	"debug-answers $ANSWERS $LEAKS"
	"debug-lockdown lockdown"
)

SOAK_GUESTS=({6.1,6.12,7.3}"-soak soak")
