# SPDX-License-Identifier: GPL-2.0
"""Runs the Python tests of a directory, with no guest. usage: run.py DIRECTORY [AREA[:TEST]]...

Each test starts in an empty directory.
"""
import os
import pathlib
import signal
import sys
import tempfile
import time
import traceback

from finder import find_tests

TIMEOUT = int(os.environ.get("TEST_TIMEOUT", 300))


def give_up(*_):
    raise TimeoutError(f"no result in {TIMEOUT} seconds")


def passes(name, test):
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        signal.alarm(TIMEOUT)
        try:
            assert test() is None, "a test with a yield in it never runs"
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            print(f"FAIL {name}: {error!r:.900}", flush=True)
            return False
        finally:
            signal.alarm(0)
    print(f"PASS {name} ({time.monotonic() - start:.1f} s)", flush=True)
    return True


def main():
    suite = pathlib.Path(sys.argv[1]).resolve()
    sys.path.insert(0, str(suite))
    areas = sorted(path.stem[5:] for path in suite.glob("test_*.py"))
    signal.signal(signal.SIGALRM, give_up)
    return not all([passes(f"{suite.name}/{name}", test)
                    for name, test in find_tests(sys.argv[2:] or areas)])


sys.exit(main())
