# SPDX-License-Identifier: GPL-2.0
"""Children, threads, signals and sudden ends."""
import os
import pty
import select
import shutil
import signal

from harness import contains, of, read, same, wait_until
from tracing import (AS_USER, BOTH_GLOBS, TOOL, arguments, background, build, check_tallies,
                     check_unchanged, events, fbtrace, info, outline, own_directory, record, run,
                     unchanged)

COUNTING = "user:* { self->calls++; trace(self->calls); }"


def test_fork_vfork_spawn_and_exec():
    for _ in unchanged(build("processes.c"), "family", globs=[*BOTH_GLOBS, COUNTING]):
        same(len({event["pid"] for event in events("step")}), 6)


def test_a_script_starts_the_program():
    with open("start", "w") as script:
        script.write(f"#!/bin/sh\nenv -i {build('processes.c')} child | cat\n")
    os.chmod("start", 0o755)
    check_unchanged("./start", globs=[*BOTH_GLOBS, "user:step"])


def test_a_daemon_closes_every_descriptor():
    check_unchanged(build("processes.c"), "daemonic")


def test_descriptors_and_environment_are_its_own():
    check_unchanged(build("processes.c"), "descriptors")


def test_a_setuid_child_keeps_its_rights():
    shutil.copy(build("processes.c"), "privileged")
    os.chmod("privileged", 0o4755)
    for traced in unchanged("sh", "-c", "./privileged whoami; true", globs=["user:*:*"]):
        same(traced.stdout, f"{os.geteuid()}\n")
        contains(traced.stderr, "./privileged is setuid", "not traced")


def test_threads_in_turn():
    for _ in unchanged(build("processes.c"), "threads_in_turn"):
        same(len({event["tid"] for event in events("step")}), 10000)


def test_threads_at_once():
    check_unchanged(build("processes.c"), "threads_at_once")


def test_a_timer_signal_on_any_stack():
    for _ in unchanged(build("signals.c"), "timer", globs=[*BOTH_GLOBS, COUNTING]):
        assert "!" not in outline("on_tick", "step", "spin", "timer")


def test_its_own_trap_and_fault_handlers():
    for _ in unchanged(build("signals.c"), "faults"):
        same(outline("trap", "peek", "on_fault"), "trap(on_fault())peek(on_fault())")


def test_ctrl_z_and_ctrl_c():
    own_directory()
    program = build("signals.c")
    shell, terminal = pty.fork()
    if not shell:
        if AS_USER:
            os.setuid(AS_USER["user"])
        os.execlp("sh", "sh", "-i")
    seen = ""
    for keys, answer in ((f"{TOOL} record -p 'user:*' -- {program} terminal\n",
                          "ready"), ("\x1a", "Stopped"), ("fg\n", f"got {signal.SIGCONT:d}"),
                         ("\x03", " lost"), ("echo status $?; exit\n", "status 3")):
        os.write(terminal, keys.encode())
        while answer not in seen:
            assert select.select([terminal], [], [], 60)[0], seen
            seen += os.read(terminal, 4096).decode()
    os.waitpid(shell, 0)
    os.close(terminal)
    same(seen.count("got 2\r"), 1)
    check_tallies(seen)


def test_a_seccomp_filter():
    for _ in unchanged(build("processes.c"), "filtered", globs=[*BOTH_GLOBS, COUNTING]):
        same(arguments("measure"), [{"text": "filtered"}])


def test_the_last_call_before_a_crash():
    for number, status in (0, 128 + signal.SIGSEGV), (signal.SIGKILL, 128 + signal.SIGKILL):
        for probes in BOTH_GLOBS:
            record(probes, build("processes.c"), "dies", int(number), status=status)
            same(outline("step", "last_words"), "step()" * 1000 + "last_words(")


def test_the_program_outlives_the_tool():
    for probes in BOTH_GLOBS:
        with background(TOOL, "record", "-b", "1M", "-p", probes, "--", build("processes.c"),
                        "outlives") as tool:
            same(tool.stdout.readline(), "ready\n")
            tool.kill()
            tool.wait()
            contains(tool.communicate("x")[0], "done\n", "tally step 3000001")


def test_a_stopped_tool_holds_nothing_up_and_counts_what_it_lost():
    with background(TOOL, "record", "-b", "1M", "-p", "user:step", "--", build("processes.c"),
                    "outlives") as tool:
        same(tool.stdout.readline(), "ready\n")
        tool.send_signal(signal.SIGSTOP)
        wait_until(lambda: "State:\tT" in read(f"/proc/{tool.pid}/status"), "the tool to stop")
        tool.stdin.write("x")
        tool.stdin.flush()
        same(tool.stdout.readline(), "done\n")
        tool.send_signal(signal.SIGCONT)
        tool.communicate()
    summary = info()
    assert summary["lost"] > 1000000
    same(summary["entries"] + summary["returns"] + summary["lost"], 2 * 3000001)


def test_garbage_over_the_ring():
    # A number spares that many words at the start.
    for what in 0, 2000, "records", "times":
        contains(record("user:step", build("processes.c"), "scribbles", what).stderr, "garbage")
        same(info()["complete"], True)
        assert len(of(events(), "entry")) <= 101020 and info()["lost"] <= 2 * 101020
        fbtrace("report", "--tree")


def test_garbage_over_the_aggregations():
    traced = record("user:main:entry { @ = count(); }", build("processes.c"), "scribbles", 6)
    contains(traced.stderr, "garbage over the aggregations")
    assert " times, " not in traced.stderr, traced.stderr


def test_exit_status_and_missing_programs():
    record("user:*", "sh", "-c", "exit 7", status=7)
    contains(record("user:*", "./none", status=None).stderr, "./none", "No such file")
    contains(run(TOOL, "record", "-p", "user:*", status=2).stderr, "need a command")
