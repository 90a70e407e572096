# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What decides whether a suite has passed. A verdict is a line of PASS, FAIL or SKIP, a test's name
# and perhaps a reason.

SKIPS=selftests/skips.txt

# judge_verdict LINE WORD TEST REASON
judge_verdict() {
	local test=$3 reason=${4% ([0-9]* s)} guest=${3%%/*} wanted

	wanted=${expected[$test]-${expected[${guest%%-*}/${test#*/}]-}}
	if [[ $2 == PASS && $wanted ]]; then
		echo "FAIL $test: it passed, so take it out of $SKIPS"
	elif [[ $2 == SKIP && (-z $wanted || $reason != "$wanted") ]]; then
		echo "FAIL $test: a skip that $SKIPS does not expect: $reason"
	else
		echo "$1"
		[[ $2 == FAIL ]] || return 0
	fi
	return 1
}

# judge NAME COMMAND...
# Passes on the command's output. A skip that is not listed becomes a failure, as does a pass that
# is. NAME itself fails if the command gives no verdict, or fails without blaming a test.
judge() (
	local pattern='^(PASS|FAIL|SKIP) ([^ :]+):? ?(.*)' verdicts=0 failed=0
	local where test reason line status
	local -A expected

	set +e
	shopt -s lastpipe
	while read -r where test reason; do
		[[ -z $where || $where == '#'* ]] || expected[$where/$test]=$reason
	done <"$SKIPS"

	"${@:2}" | while IFS= read -r line || [[ $line ]]; do
		if [[ $line =~ $pattern ]]; then
			verdicts=1
			judge_verdict "$line" "${BASH_REMATCH[@]:1}" || failed=1
		else
			printf '%s\n' "$line"
		fi
	done
	status=${PIPESTATUS[0]}

	((!failed)) || return 1
	((status || !verdicts)) || return 0
	if ((status)); then
		echo "FAIL $1: it ended with status $status"
	else
		echo "FAIL $1: it gave no verdict"
	fi
	return 1
)
