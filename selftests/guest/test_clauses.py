# SPDX-License-Identifier: GPL-2.0
"""Predicates, actions and aggregations run in the kernel."""
import json
import os
import re
import threading

from harness import (ENGINES, WORKLOAD, call, contains, fbtrace, info, objects, of, recording,
                     report, rows, run, same, write)

DRIVE = "echo {} >/sys/kernel/debug/fixture/call"


def test_failed_opens():
    done = fbtrace("trace", 'do_sys_openat2:return /retval < 0/ '
                   '{ printf("%s %s\\n", execname, str(filename)); }', "--",
                   "cat", "/no/such", "/dev/null", status=1, env={"PATH": os.environ["PATH"]})
    same([line for line in done.stdout.splitlines() if "/no" in line or "null" in line],
         ["cat /no/such"])


def test_following_pointers():
    done = fbtrace("trace", "vfs_read:entry /count > 4096/ "
                   "{ trace(str(file->f_path.dentry->d_name.name)); }", "--",
                   "dd", "if=/dev/zero", "of=/dev/null", "bs=5000", "count=3")
    same(done.stdout.count('d_name.name) = "zero"'), 3)


def test_a_histogram_of_durations():
    clause = "vfs_read:return { @[execname] = quantize(duration); }"
    done = fbtrace("record", "-p", clause, "-p", "vfs_read", "--", WORKLOAD, "read", 200)
    contains(done.stdout, "workload", "|####")
    events = report()
    durations = [e["duration"] for e in of(events, "return") if e["comm"] == "workload"]
    row = [row for row in of(events, "aggregation") if row["keys"] == ["workload"]][0]
    same(sum(bucket["count"] for bucket in row["buckets"]), len(durations))
    assert len(durations) >= 200 and abs(row["value"] / sum(durations) - 1) < 0.02, row
    contains(fbtrace("report").stdout, "(quantize)")


def test_every_aggregation_on_every_engine():
    clause = """fx_push:entry { @n[arg0 % 2] = count(); @s = sum(arg0); @lo = min(arg0 - 5);
                                @hi = max(arg0); @mean = avg(arg0); @q = quantize(arg0 - 2); }
                fx_tail:return /retval >= 1090 && arg0 > 0/
                              { @r[probefunc, probemod] = count(); }"""
    for engine in ENGINES:
        with recording("--engine", engine, "-p", clause):
            call("push", 100)
            call("push", 1, "nmi")
            call("tail", 100)
        events = report()
        same(rows(events), {("n", 0): 51, ("n", 1): 50, ("s",): 4950, ("lo",): -5, ("hi",): 99,
                            ("mean",): 49, ("q",): 4748, ("r", "fx_tail", "fixture"): 10}, engine)
        same([(b["value"], b["count"]) for e in events for b in e.get("buckets", [])][:5],
             [(-2, 2), (-1, 1), (0, 1), (1, 1), (2, 2)])
        same(info()["events"], 0)


def test_counts_and_sums_are_bpftraces():
    command = f"{WORKLOAD} contend 500"
    ours = rows(objects("trace", 'vfs_write:entry /execname == "workload"/ '
                        "{ @n = count(); @s = sum(count); }", "--", *command.split()))
    done = run("bpftrace", "-c", command, "-e",
               'kprobe:vfs_write /comm == "workload"/ { @n = count(); @s = sum(arg2); }')
    same(ours, {(name,): int(value) for name, value in re.findall(r"@(\w): (\d+)", done.stdout)})
    same(ours["n", ], 2000)


def test_faults_drop_one_action_and_are_counted():
    with recording("-p", "fx_push:entry { trace(10 / (arg0 % 2)); trace(*(long *)arg1); trace(7); }"
                   ) as recorder:
        call("push", 4)
    same([e["trace"] for e in report()], [[7], [10, 7]] * 2)
    contains(recorder.log, "2 times, a division by zero", "4 times, an address could not be read")
    same(len(info()["warnings"]), 2)


def test_addresses_that_are_not_canonical_only_fault():
    reads = ("trace(*(long *)0xdead000000000100); trace(*(char *)0x8000000000000000);"
             "trace(*(int *)0x0100000000000000); trace(7);")
    with recording("-p", f"fx_push:entry {{ {reads} }}") as recorder:
        call("push", 1)
    same([e["trace"] for e in report()], [[7]])
    contains(recorder.log, "3 times, an address could not be read")


def test_a_full_table_counts_its_drops():
    with recording("--aggsize", "4K", "-p", "fx_push:entry { @[arg0] = count(); }") as recorder:
        call("push", 1000)
    dropped = int(re.search(r"(\d+) times, an aggregation dropped", recorder.log)[1])
    same(sum(rows(report()).values()) + dropped, 1000)


def test_clauses_on_standing_probes():
    fbtrace("probe", "add", 'fx_push /arg0 == 3/ { printf("got %d", arg0); @[arg1] = count(); }')
    fbtrace("probe", "add", 'fx_mov /arg0 < 2/ { printf("%5s|", "mov"); }')
    contains(fbtrace("probe", "add", "fx_mov /1/", status=1).stderr, "has a probe already")
    for _ in range(2):
        with recording():
            call("push", 10)
            call("mov", 10)
        events = report()
        same([e["printf"] for e in of(events, "entry")], ["got 3", "  mov|", "  mov|"])
        same(rows(events), {("", 1000): 1})
    same([probe["hits"] for probe in objects("probe", "list")], [20, 20])


def test_exit():
    done = fbtrace("trace", "fx_push:entry /arg0 == 2/ { exit(9); }", "--", "sh", "-c",
                   DRIVE.format("push 5") + "; exec sleep 1000", status=9)
    same(done.stdout.count("fx_push"), 1)


def test_slower_than():
    with recording("--slower-than", "15ms", "-p", "fx_*"):
        call("push", 1000)
        call("tail_to_sleeper", 2)
    assert all(e["duration"] >= 15e6 for e in of(report(), "return"))
    # A CPU that is held up makes a quick call slow indeed.
    events = [e for e in report() if e["func"] != "fx_push"]
    assert len(of(report(), "return", "fx_push")) < 10
    same([(e["kind"], e["func"][3:], e["depth"]) for e in events],
         [("entry", "tail_to_sleeper", 0), ("entry", "sleeper", 1),
          ("return", "sleeper", 1), ("return", "tail_to_sleeper", 0)] * 2)
    same(events[3]["duration"], events[3]["ts"] - events[0]["ts"])


def test_500_sleepers_keep_their_arguments():
    done = run("sh", "-c", "fbtrace trace --json 'vfs_read:return /count == 1 && duration > 0/ "
               f"{{ @ = count(); }}' -- {WORKLOAD} sleepers 500 </dev/null")
    same(json.loads(done.stdout.splitlines()[-1])["value"], 500)


def test_mistakes_are_pointed_at():
    for clause, status, parts in (
            ("vfs_read:entry /cuont > 1/", 1, ("1:17", "count")),
            ("vfs_read:entry { trace(file->f_pth); }", 1, ("1:30", "f_path")),
            ("vfs_read:entry { trace(self->t); }", 1, ("1:24", "self->t"))):
        contains(fbtrace("trace", clause, status=status).stderr, *parts)
    contains(fbtrace("trace", "vfs_*:entry /count > 1/", "-d", "0.1").stderr, "does not fit")


def test_pids_in_a_namespace():
    done = run("unshare", "-pf", "--mount-proc", "sh", "-c",
               f"{WORKLOAD} getppid 1000000000 & "
               "fbtrace trace --json --pid 2 '__x64_sys_getppid:entry /pid == 2/ "
               "{ trace(tid); exit(0); }'; kill $!")
    event = json.loads(done.stdout)
    same((event["pid"], event["tid"], event["trace"]), (2, 2, [2]))


def test_counts_by_task_follow_tasks_and_names():
    def work(name, count):
        write("/proc/thread-self/comm", name)
        call("push", count)
        call("mov", 1)

    with recording("-p", "fx_push, fx_mov { @[execname, probefunc] = count(); }"):
        threads = [threading.Thread(target=lambda n=n: (work(f"a{n}", 20000), work(f"b{n}", 7)))
                   for n in range(3)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    same(rows(report()), {("", f"{name}{n}", func): count for n in range(3) for name, func, count in
                          (("a", "fx_push", 20000), ("b", "fx_push", 7), ("a", "fx_mov", 1),
                           ("b", "fx_mov", 1))})
