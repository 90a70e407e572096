# SPDX-License-Identifier: GPL-2.0
"""guests.sh and skips.txt name real tests, and leave none out."""
import pathlib

from finder import find_tests
from harness import TOP, read, run, same


def guests(*lists):
    """The name and the tests of each guest in these lists."""
    words = " ".join(f'"${{{name}[@]}}"' for name in lists)
    lines = run("bash", "-euc", f'. selftests/guests.sh; printf "%s\\n" {words}', cwd=TOP).stdout
    return [(name, dict(find_tests(selectors)))
            for name, *selectors in map(str.split, lines.splitlines())]


def every_guest():
    return guests("GUESTS", "SMOKE_GUESTS", "WIDE_GUESTS", "KERNEL_GUESTS", "DEBUG_GUESTS",
                  "SOAK_GUESTS")


def places(*lists):
    return {(name.split("-")[0], test) for name, tests in guests(*lists) for test in tests}


def test_no_test_is_left_out():
    areas = [path.stem[5:] for path in pathlib.Path(TOP, "selftests/guest").glob("test_*.py")]
    missing = {name for name, _ in find_tests(areas)}
    missing -= {test for _, test in places("GUESTS", "WIDE_GUESTS", "KERNEL_GUESTS")}
    missing -= {test for _, test in places("DEBUG_GUESTS") if test.startswith(("debug", "suspend"))}
    same(missing, set())


def test_the_wide_run_covers_the_smoke():
    same(places("SMOKE_GUESTS") - places("GUESTS", "WIDE_GUESTS"), set())


def test_nothing_follows_what_cannot_be_undone():
    same([(guest, name) for guest, tests in every_guest() for name in list(tests)[:-1]
          if hasattr(tests[name], "final")], [])


def test_each_expected_skip_has_a_guest():
    known = {(where, test) for name, tests in every_guest() for test in tests
             for where in (name, name.split("-")[0])}
    listed = [tuple(line.split()[:2]) for line in read(f"{TOP}/selftests/skips.txt").splitlines()
              if line and line[0] != "#"]
    same([skip for skip in listed if skip not in known], [])
