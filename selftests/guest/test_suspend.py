# SPDX-License-Identifier: GPL-2.0
"""Suspend to RAM, which restarts each CPU from real mode."""
import time

from harness import SPARED, call, fbtrace, of, recording, report, same, suspend
from kernel import check_text, kernel_text


def check_engine(engine):
    before = kernel_text()
    # Nothing drains a flight recorder, so every call takes the path that hooks its tail calls.
    with recording("--flight", "-b", "64K", "--engine", engine, "-p", "*", *SPARED):
        suspend()
    check_text(before)


def test_every_function_by_auto():
    check_engine("auto")


def test_every_function_by_int3():
    check_engine("int3")


def test_every_function_by_lock():
    check_engine("lock")


def timed_calls():
    before = time.monotonic_ns()
    call("tail", 10)
    return before, time.monotonic_ns()


def test_times_hold_on_both_sides():
    for options in ((), ("--flight",)):
        with recording(*options, "-p", "fx_tail") as recorder:
            spans = [timed_calls()]
            suspend()
            spans.append(timed_calls())
            if options:
                fbtrace("snapshot", "-o", "later.trace")
        for path in ("out.trace", "later.trace")[:1 + len(options)]:
            times = [e["ts"] for e in of(report(path), "return") if "duration" in e]
            same([sum(start < ts < end for ts in times) for start, end in spans], [10, 10], path)
        assert "warning" not in recorder.log, recorder.log
