# SPDX-License-Identifier: GPL-2.0
"""From selectors to tests."""
import importlib
import sys


def find_tests(selectors):
    """AREA is every test in test_AREA.py, and AREA:WORD those with the word in their name.

    With a minus before it, a selector takes its tests out again.
    """
    if not __debug__:
        sys.exit("Python's optimiser would remove the tests' assertions")
    tests = {}
    for selector in selectors:
        area, _, word = selector.removeprefix("-").partition(":")
        found = {f"{area}/{name[5:]}": test
                 for name, test in vars(importlib.import_module(f"test_{area}")).items()
                 if name.startswith("test_") and word in name}
        if not found:
            sys.exit(f"no test matches {selector}")
        if selector.startswith("-"):
            tests = {name: test for name, test in tests.items() if name not in found}
        else:
            tests |= found
    return list(tests.items())
