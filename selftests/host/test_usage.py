# SPDX-License-Identifier: GPL-2.0
"""What the tool says of a command line before it looks at the kernel."""
from harness import contains
from unprivileged import fbtrace


def test_help_and_usage():
    for verb in ("list", "probe", "record", "trace", "top", "report", "view", "info"):
        contains(fbtrace(verb, "--help").stdout, f"usage: fbtrace {verb}", "Example")
        contains(fbtrace(verb, "--bogus", status=2).stderr, "--bogus")
    contains(fbtrace("reprot", status=2).stderr, "did you mean report")


def test_an_option_with_one_value_takes_no_second():
    for words in (("record", "-d", 1, "-d", 2), ("report", "--time", "1,2", "--time", "3,4"),
                  ("trace", "--depth", 1, "--depth", 2), ("snapshot", "--pid", 1, "--pid", 2)):
        contains(fbtrace(*words, status=2).stderr, " one ")


def test_mistakes_in_counters():
    for options, message in ((["cycels"], "'cycels' is not a counter"),
                             (["r1,r2,r3,r4,r5"], "at most 4"),
                             (["cycles", "--no-sched"], "needs the context switches")):
        contains(fbtrace("record", "-p", "fx_leaf", "--counter", *options, status=2).stderr,
                 message)
