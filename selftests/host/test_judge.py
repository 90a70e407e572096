# SPDX-License-Identifier: GPL-2.0
"""A suite that tested nothing does not pass."""
import pathlib
import sys

from harness import TOP, contains, run, same

SKIPS = "# note\n\n7.3\ta/b\tno such thing\n6.1-hpet a/c too slow\n"


def judge(output, ending=0, status=1):
    pathlib.Path("skips").write_text(SKIPS)
    return run("bash", "-euc", '. "$0"; SKIPS=skips; judge suite "$@"', f"{TOP}/selftests/judge.sh",
               "sh", "-c", f'printf %s "$0"; exit {ending}', output, status=status).stdout


def test_what_is_expected_goes_through():
    output = ("SKIP 7.3/a/b: no such thing (0.1 s)\nSKIP 7.3-probes/a/b: no such thing\n"
              "SKIP 6.1-hpet/a/c: too slow (12.0 s)\n  a remark\nPASS 6.1/a/c (1.0 s)\n"
              "PASS 6.12/a/b\n")
    same(judge(output, status=0), output)


def test_any_other_skip_fails():
    for skip in ("6.12/a/b: no such thing", "7.3rt/a/b: no such thing", "7.3/a/bb: no such thing",
                 "7.3/a/b: another reason", "7.3/a/b", "6.1/a/c: too slow", "unit/x"):
        contains(judge(f"PASS x/y\nSKIP {skip}"), f"FAIL {skip.split(':')[0]}: a skip")


def test_a_listed_skip_must_happen():
    contains(judge("PASS 7.3-answers/a/b (0.3 s)\n"), "FAIL 7.3-answers/a/b: it passed")


def test_a_failure_stands_whatever_the_status():
    for ending in (0, 1):
        same(judge("FAIL 7.3/a/b: why\n", ending), "FAIL 7.3/a/b: why\n")


def test_a_suite_that_dies_or_is_silent_fails():
    same(judge("PASS x/y\n", 3), "PASS x/y\nFAIL suite: it ended with status 3\n")
    same(judge("all is well\n"), "all is well\nFAIL suite: it gave no verdict\n")


def test_a_test_cannot_leave_by_a_side_door():
    def runner(*options, selectors=()):
        return run(sys.executable, "-B", *options, f"{TOP}/selftests/host/run.py", ".", *selectors,
                   status=1)

    pathlib.Path("test_doors.py").write_text(
        "import harness, sys\ndef test_exits(): sys.exit(0)\ndef test_yields(): yield\n"
        "def test_skips(): raise harness.Skip()\ndef test_good(): pass\n")
    same([line[:4] for line in runner().stdout.splitlines()], ["FAIL"] * 3 + ["PASS"])
    contains(runner(selectors=("doors:good", "doors:gone")).stderr, "no test matches doors:gone")
    contains(runner("-O", selectors=("doors:good",)).stderr, "assertions")
