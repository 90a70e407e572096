# SPDX-License-Identifier: GPL-2.0
"""Time asleep, and who ended it."""
import os
import re
import resource

from harness import (call, contains, ext4_mounted, fbtrace, info, objects, of, recording, report,
                     same)
from kernel import has_symbol


def pauses():
    return of(objects("report", "--sched"), "pause")


def test_sleeps_equal_the_kernels_count():
    lazy = ",enter_lazy_tlb" if has_symbol("enter_lazy_tlb") else ""
    # The second also has events between the scheduler's tracepoint and the switch itself.
    for probes in ("fx_sleeper", f"fx_sleeper,switch_mm_irqs_off,schedule{lazy}"):
        with recording("--pid", os.getpid(), "-p", probes):
            before = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
            call("sleeper", 20)
            slept = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw - before
        returns = of(report(), "return", "fx_sleeper")
        inside = [p for p in pauses()
                  if any(r["ts"] - r["duration"] < p["ts"] <= r["ts"] for r in returns)]
        sleeps = [p for p in inside if p["state"] != "preempted"]
        same((len(returns), len(sleeps)), (20, slept), probes)
        same({(p["state"], p["waker"]["context"]) for p in sleeps}, {("blocked", "softirq")})
        same(sum(r.get("asleep", 0) for r in returns), sum(p["asleep"] for p in inside))
        assert all(r.get("asleep", 0) + r.get("runnable", 0) < r["duration"] for r in returns)
        same(of(report(), "pause"), [], "without --sched")


def test_the_journal_thread_wakes_an_fsync():
    with ext4_mounted():
        for options in ([], ["--slower-than", "1us"]):
            # Several times, since a commit can be over before dd has gone to sleep.
            fbtrace("record", *options, "-p", "ext4_sync_file", "--", "chrt", "-f", 1,
                    "dd", "if=/dev/zero", "of=mnt/file", "count=8", "oflag=sync")
            assert any(p["waker"]["comm"].startswith("jbd2/") and p["asleep"]
                       for p in pauses() if "waker" in p), pauses()
            tree = fbtrace("report", "--tree").stdout
            assert re.search(r"\[blocked [\d.]+ .s, woken by jbd2/loop", tree), tree
            contains(tree, "/* ext4_sync_file */  (asleep ")


def test_switches_are_recorded_only_for_whole_calls():
    for options, wanted in ((["-p", "fx_sleeper", "--no-sched"], False),
                            (["-p", "fx_sleeper:entry"], False),
                            (["-p", "fx_sleeper { @ = max(duration); }"], False),
                            (["-p", "fx_sleeper"], True)):
        with recording(*options):
            call("sleeper", 2)
        same(("switches" in info(), bool(pauses())), (wanted, wanted), options)
