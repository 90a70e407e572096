# SPDX-License-Identifier: GPL-2.0
"""Tracepoints, system calls and timers, and the tasks that a recording takes."""
import collections
import contextlib
import csv
import itertools
import json
import os
import subprocess
import sys

from harness import (WORKLOAD, background, contains, ext4_mounted, fbtrace, objects, of, printed,
                     read, recording, report, rows, run, same, set_online, write)
from kernel import TRACING, check_text, kernel_text, require

SYNC = ("dd", "if=/dev/zero", "of=mnt/synced", "count=1", "conv=fsync")

# close(-1) and then getppid(), by the numbers and the gate of a 32-bit task.
IA32 = """import ctypes, mmap
code = mmap.mmap(-1, 4096, prot=7)
code.write(bytes.fromhex("53 b806000000 bbffffffff cd80 b840000000 cd80 5b c3"))
print(ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(code)))())"""


@contextlib.contextmanager
def tracefs_event(name):
    """Yields a list, which afterwards has the event's lines."""
    lines = []
    write(f"{TRACING}/trace", "")
    write(f"{TRACING}/events/{name}/enable", 1)
    try:
        yield lines
    finally:
        write(f"{TRACING}/events/{name}/enable", 0)
    lines += [line for line in read(f"{TRACING}/trace").splitlines() if line[0] != "#"]


def test_tracepoints_are_those_of_tracefs():
    listed = set(fbtrace("list", "tracepoint:*").stdout.split())
    same(listed, {f"tracepoint:{name}" for name in read(f"{TRACING}/available_events").split()
                  if not name.startswith("syscalls:")})
    contains(fbtrace("list", "-v", "tracepoint:sched_switch").stdout,
             "tracepoint:sched:sched_switch(bool preempt, struct task_struct *prev, ")
    contains(
        fbtrace("list", "tracepoint:sched_swich", status=1).stderr, "did you mean sched_switch")


def test_a_tracepoint_fires_as_for_tracefs():
    with recording("-p", "tracepoint:sched_process_fork { trace(child->pid); }"):
        with tracefs_event("sched/sched_process_fork") as lines:
            run("sh", "-c", "for i in 1 2 3 4 5; do (:); done")
    wanted = [int(line.split("child_pid=")[1]) for line in lines]
    events = [e for e in report() if e["trace"][0] >= wanted[0]][:len(wanted)]
    same([e["trace"][0] for e in events], wanted)
    same({(e["kind"], e["provider"], e["system"], e["func"], *e["args"]) for e in events},
         {("point", "tracepoint", "sched", "sched_process_fork", "parent", "child")})
    assert len(wanted) >= 6


def test_a_tracepoints_arguments_on_the_stack():
    """The sixth is the first that a callback gets there."""
    events = objects("trace", "tracepoint:kmem:kmalloc /node == -1/ { trace(node); }",
                     "-n", "tracepoint:kmem:kmalloc", "--", "test", "-e", "/")
    assert any(e.get("trace") for e in events)
    for event in events:
        same(event.get("trace"), [-1] if event["args"]["node"] == -1 else None, event)
        assert event["args"]["bytes_req"] <= event["args"]["bytes_alloc"], event


def test_a_tracepoint_in_a_module():
    clause = "tracepoint:ext4_sync_file_enter { trace(str(file->f_path.dentry->d_name.name)); }"
    with ext4_mounted():
        same(printed(clause, "--", *SYNC), ["synced"])


def test_a_tracepoint_follows_its_module():
    run("rmmod", "ext4", status=None)
    run("modprobe", "ext4")
    with recording("-p", "tracepoint:ext4:ext4_sync_file_enter"):
        run("rmmod", "ext4")
        with ext4_mounted():
            run(*SYNC)
    same([e["func"] for e in report() if e["comm"] == "dd"], ["ext4_sync_file_enter"])


def test_every_tracepoint_and_system_call_at_once():
    before = kernel_text()
    found = rows(
        objects("trace", "tracepoint:*, syscall:::entry { @[probeprov, probefunc] = count(); }",
                "--", WORKLOAD, "getppid", 300))
    same(found["", "syscall", "getppid"], 300)
    same(found["", "tracepoint", "sys_enter"],
         sum(n for key, n in found.items() if key[1] == "syscall"))
    check_text(before)


def test_system_calls_have_names_and_errors():
    events = objects("trace", "syscall:openat",
                     "syscall::openat:return { trace(errno); trace(arg0); }", "--", "cat",
                     "/nonesuch", status=1)
    entry, = [e for e in of(events, "entry") if e["args"]["filename"] == "/nonesuch"]
    leave, = [e for e in of(events, "return") if e["call"] == entry["call"]]
    same((entry["provider"], entry["func"], entry["args"]["dfd"], entry["args"]["flags"]),
         ("syscall", "openat", -100, 0))
    same((leave["retval"], leave["errno"], leave["trace"]), (-2, "ENOENT", [2, -2]))
    same(fbtrace("list", "-v", "syscall:vmlinux:read").stdout,
         "long int syscall:read(unsigned int fd, char *buf, size_t count)\n")


def test_system_calls_are_counted_as_tracefs_does():
    with recording("-p", "syscall:*:entry /execname == \"find\"/"):
        with tracefs_event("raw_syscalls/sys_enter") as lines:
            run("find", "/etc", "-maxdepth", 1, "-empty", "-false")
    events = report()
    theirs = [line for line in lines if f"-{events[0]['pid']} " in line]
    since_exec = list(itertools.takewhile(lambda line: " NR 59 " not in line, reversed(theirs)))
    same((len(events), events[-1]["func"]), (len(since_exec), "exit_group"))


def test_a_32_bit_call_is_told_apart():
    require("32-bit system calls")
    events = objects("trace", "syscall:close:return /errno == EBADF/ { trace(probemod); }",
                     "syscall:ia32:getppid:return", "syscall:vmlinux:semget", "-o", "out.trace",
                     "--", "sh", "-c", f"exec {sys.executable} -c '{IA32}' >parent")
    same([(e["func"], e["abi"], e["retval"], e.get("trace")) for e in events],
         [("close", "ia32", -9, ["ia32"]), ("getppid", "ia32", int(read("parent")), None)])


def test_one_order_of_time_in_every_view():
    fbtrace("record", "-p", "syscall:read, vfs_read, BEGIN, END", "-p",
            "tracepoint:sched_process_exit", "--", WORKLOAD, "read", 1)
    events = report()
    same([(e["kind"], e["func"], e["depth"]) for e in events[:1] + events[-6:]],
         [("point", "BEGIN", 0), ("entry", "read", 0), ("entry", "vfs_read", 1),
          ("return", "vfs_read", 1), ("return", "read", 0), ("point", "sched_process_exit", 0),
          ("point", "END", 0)])
    contains(fbtrace("report", "--tree").stdout, "syscall:read(fd=", "sched:sched_process_exit(")
    fbtrace("export", "--format", "csv", "-o", "out.csv")
    with open("out.csv", encoding="utf-8") as file:
        same([row["kind"] for row in csv.DictReader(file)], [e["kind"] for e in events])
    fbtrace("export", "--format", "chrome", "-o", "out.json")
    names = {event["name"] for event in json.loads(read("out.json"))["traceEvents"]}
    assert {"syscall:read", "sched:sched_process_exit", "BEGIN"} <= names, names


def test_a_graph_under_a_system_call():
    fbtrace("record", "--graph", "syscall:getppid", "-p", "__task_pid_nr_ns, tick-1h", "--",
            "sh", "-c", f"exec {WORKLOAD} getppid 3")
    same([(e["func"], e["depth"]) for e in of(report(), "entry")],
         [("getppid", 0), ("__task_pid_nr_ns", 1)] * 4)


def test_in_flight_and_standing():
    fbtrace("probe", "add", "syscall:vmlinux:getppid", "tracepoint:sched_process_exit")
    fbtrace("record", "--flight", "--", WORKLOAD, "getppid", 2)
    same([e["func"] for e in report()], ["getppid"] * 4 + ["sched_process_exit"])
    fbtrace("probe", "del", "syscall:getppid")
    contains(fbtrace("probe", "list").stdout, "tracepoint:sched:sched_process_exit")
    same(len(objects("probe", "list")), 1)


def test_ticks_and_profiles():
    with background("taskset", "-c", "1", WORKLOAD, "getppid", 10**9) as busy:
        events = objects("trace", "--events", "tick-50ms",
                         "profile-50ms { trace(!arg0 != !arg1); }", "tick-1010ms { exit(0); }")
    counts = collections.Counter((e["func"], e["cpu"]) for e in events)
    periods = (events[-1]["ts"] - events[0]["ts"]) / 50e6
    assert len(of(events, "point", "tick-50ms")) <= periods + 2, counts
    assert all(0 < counts["profile-50ms", cpu] <= periods + 2 for cpu in (0, 1)), counts
    assert any(e["pid"] == busy.pid for e in of(events, "point", "profile-50ms"))
    same({e["trace"][0] for e in of(events, "point", "profile-50ms")}, {1})
    same(events[-1]["func"], "tick-1010ms")


def test_a_profile_follows_cpus_that_come_and_go():
    set_online(1, False)
    with recording("-p", "profile-100"):
        set_online(1, True)
        run("sleep", 0.3)
        set_online(1, False)
        set_online(1, True)
    same({e["cpu"] for e in report()}, {0, 1})


@contextlib.contextmanager
def waiting_shell(command):
    with background("sh", "-c", command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        same(shell.stdout.readline(), b"ready\n")
        yield shell


def test_children_of_a_process():
    command = (
        f"mkfifo go; (read x <go; exec {WORKLOAD} getppid 5) & echo ready; read x; echo >go; wait;"
        f"{WORKLOAD} getppid 7; rm go; exec {WORKLOAD} getppid 3")
    for options, wanted in (((), [3]), (("--children",), [3, 5, 7])):
        with waiting_shell(command) as shell:
            with recording("-p", "syscall:getppid:entry { @[pid] = count(); }", "--pid", shell.pid,
                           *options):
                run(WORKLOAD, "getppid", 11)
                shell.communicate(b"\n")
        same(list(rows(report()).values()), wanted)


def test_a_cgroup_and_those_below_it():
    require("cgroups")
    os.mkdir("root")
    run("mount", "-t", "cgroup2", "none", "root")
    try:
        os.makedirs("root/chosen/below")
        os.mkdir("root/other")
        with recording(
                "-p", "__x64_sys_getppid:entry /execname == \"workload\"/ { @[cgroup] = count(); }",
                "--cgroup", "root/chosen"):
            for count, group in enumerate(("chosen", "chosen/below", "other", "."), 1):
                run("sh", "-c",
                    f"echo $$ >root/{group}/cgroup.procs; exec {WORKLOAD} getppid {count}")
        same(rows(report()), {
            ("", os.stat("root/chosen").st_ino): 1,
            ("", os.stat("root/chosen/below").st_ino): 2
        })
        contains(
            fbtrace("trace", "vfs_read", "--cgroup", "/tmp", status=2).stderr, "no such cgroup")
    finally:
        run("rmdir", "root/chosen/below", "root/chosen", "root/other", status=None)
        run("umount", "root")
