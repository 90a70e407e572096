# SPDX-License-Identifier: GPL-2.0
"""Two CPUs at the same instant. QEMU can do that only while no code changes."""
import collections
import os
import subprocess

from harness import (ENGINES, WORKLOAD, fbtrace, info, objects, recording, report, rows, same,
                     set_online)

CALLS = 10000
FUNCTION = "__x64_sys_getppid"


def call_on_both_cpus(count):
    """The guest has booted with one, and patches only with one."""
    set_online(1, True)
    try:
        callers = [subprocess.Popen(["taskset", "-c", cpu, WORKLOAD, "getppid", str(count)])
                   for cpu in "01"]
        same([caller.wait() for caller in callers], [0, 0])
    finally:
        set_online(1, False)


def test_rings_lose_nothing():
    same(os.sched_getaffinity(0), {0})
    for engine in ENGINES:
        with recording("--engine", engine, "--no-sched", "-b", "16M", "-p", FUNCTION):
            call_on_both_cpus(CALLS)
        same(info()["lost"], 0, engine)
        same(collections.Counter((e["cpu"], e["kind"], "duration" in e) for e in report()),
             {(cpu, kind, kind == "return"): CALLS for cpu in (0, 1)
              for kind in ("entry", "return")}, engine)


def test_tables_and_frames_lose_nothing():
    """Each key is new, so that both CPUs take from the pool all the while."""
    clauses = (f"{FUNCTION}:return {{ @n[cpu] = count(); @q = quantize(duration); "
               "@each[timestamp] = count(); }")
    with recording("--no-sched", "-p", clauses):
        call_on_both_cpus(CALLS)
    events = report()
    found = rows(events)
    same((found["n", 0], found["n", 1]), (CALLS, CALLS))
    same(sum(bucket["count"] for e in events for bucket in e.get("buckets", [])), 2 * CALLS)
    same(sum(count for key, count in found.items() if key[0] == "each"), 2 * CALLS)


def test_a_flight_recorder_is_whole_while_both_overwrite():
    with recording("--flight", "--no-sched", "-b", "64K", "-p", FUNCTION):
        call_on_both_cpus(CALLS)
        fbtrace("snapshot", "-o", "snapshot.trace")
    events = [e for e in objects("report", "snapshot.trace") if e["kind"] in ("entry", "return")]
    for cpu in (0, 1):
        kinds = [e["kind"] for e in events if e["cpu"] == cpu]
        assert len(kinds) > 1000 and all(a != b for a, b in zip(kinds, kinds[1:])), cpu
