# SPDX-License-Identifier: GPL-2.0
"""Runs guest tests. usage: run.py LABEL AREA[:TEST]...

Each test starts with a freshly loaded fbtrace.ko and an empty directory. It
fails if it takes too long, if the kernel complains, or if the module cannot be
unloaded afterwards. Verdicts go to /run/out/verdicts, each with the
test's seconds.
"""
import gc
import os
import re
import signal
import sys
import tempfile
import time
import traceback

from finder import find_tests
from harness import BUILD, TIMEOUT, Skip, load_fbtrace, read, run

TAINT_WARN = 1 << 9

# Things that the tests do on purpose, and what a slow emulator causes.
HARMLESS = re.compile("taint|hrtimer: interrupt took|clocksource|NMI handler .* took too long|"
                      "callbacks suppressed|sched: .* throttling|sched: DL replenish|hogged CPU|"
                      "tmpfs: Bad value for .size.|Automounting of tracing|Scheduler tracepoints")
SEVERE = re.compile("BUG|WARNING|UBSAN|Oops|stall|blocked for more")


class KernelLog:
    def __init__(self):
        self.fd = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        os.lseek(self.fd, 0, os.SEEK_END)

    def complaints(self):
        """The new messages of level warning or worse."""
        found = []
        while True:
            try:
                head, text = os.read(self.fd, 8192).decode(errors="replace").split(";", 1)
            except BlockingIOError:
                return found
            if int(head.split(",")[0]) <= 4 and not HARMLESS.search(text):
                found.append(text.strip())


def on_alarm(*_):
    raise TimeoutError(f"no result in {TIMEOUT} seconds")


def run_test(test, log):
    """Returns why it skipped, if it did. The kernel must have no complaint either way."""
    skip = None
    with tempfile.TemporaryDirectory(dir="/run/work") as directory:
        os.chdir(directory)
        signal.alarm(TIMEOUT)
        load_fbtrace()
        try:
            assert test() is None, "a test with a yield in it never runs"
        except Skip as why:
            skip = why
        finally:
            if os.path.exists("/sys/module/fbtrace") and not hasattr(test, "final"):
                run("rmmod", "fbtrace")
            signal.alarm(0)
            os.chdir("/")
    complaints = log.complaints()
    if hasattr(test, "noisy"):
        complaints = list(filter(SEVERE.search, complaints))
    print(*complaints, sep="\n", end="\n" * bool(complaints), flush=True)
    assert not complaints, f"the kernel said: {complaints[:5]}"
    assert not int(read("/proc/sys/kernel/tainted")) & TAINT_WARN, "the kernel warned"
    return skip


def verdict(test, log):
    try:
        skip = run_test(test, log)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        log.complaints()
        return "FAIL", ": " + " ".join(repr(error).split())[:300]
    return ("SKIP", f": {skip}") if skip else ("PASS", "")


def main():
    label, log, failed = sys.argv[1], KernelLog(), False
    gc.disable()
    signal.signal(signal.SIGALRM, on_alarm)
    run("insmod", f"{BUILD}/fixtures/fixture.ko")
    with open("/run/out/verdicts", "w", buffering=1) as verdicts:
        for name, test in find_tests(sys.argv[2:]):
            start = time.monotonic()
            word, why = verdict(test, log)
            print(f"{word} {label}/{name}{why} ({time.monotonic() - start:.1f} s)", file=verdicts)
            failed |= word == "FAIL"
    return failed


sys.exit(main())
