# SPDX-License-Identifier: GPL-2.0
"""Rings, clocks, CPUs, and the forms of the record command."""
import ctypes
import os
import pty
import select
import shutil
import signal
import subprocess
import threading
import time

from device import Device, buffer
from harness import (WORKLOAD, arguments, background, call, contains, fbtrace, info, objects, of,
                     on_cpu, read, recording, report, run, same, set_online, wait_until, write)
from kernel import fixture_text

GETPPID = "__x64_sys_getppid:entry"


def stop(process):
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: read(f"/proc/{process.pid}/stat").split()[2] == "T", "the stop")


def test_losses_are_exact_and_marked_where_they_fell():
    with recording("-b", "16K", "-p", "fx_push:entry") as recorder, on_cpu(1):
        stop(recorder)
        call("push", 5000)
        size = os.path.getsize("out.trace")
        recorder.send_signal(signal.SIGCONT)
        wait_until(lambda: os.path.getsize("out.trace") > size + 500, "the drain")
        time.sleep(0.3)
        stop(recorder)
        call("push", 3000)
    # Putting each gap's calls in its place must give back the whole sequence.
    sequence = []
    for event in report():
        sequence += [None] * event["count"] if event["kind"] == "lost" else [arguments(event)[0]]
    wanted = list(range(5000)) + list(range(3000))
    same(len(sequence), len(wanted), "recorded plus lost")
    assert all(got in (None, index) for got, index in zip(sequence, wanted))
    same((sequence[0], sequence[4999], sequence[5000], sequence[-1]), (0, None, 0, None))
    contains(recorder.log, f"{sequence.count(None)} lost")
    same(info()["lost"], sequence.count(None))
    contains(fbtrace("report", "--tree").stdout, "events lost on CPU 1")


def call_from_a_child(count):
    """A recorder's own calls are not recorded."""
    run("sh", "-c", f"echo push {count} >/sys/kernel/debug/fixture/call")


def test_a_filling_ring_wakes_a_poll():
    fbtrace("probe", "add", "fx_push:entry")
    with Device() as device, on_cpu(1):
        device.start(ring_size=65536)
        notes = buffer(bytes(4096))
        device.command("notes", ctypes.addressof(notes), len(notes))
        waiter = select.epoll()
        # Edge-triggered, so only the module's wake-up can make it ready.
        waiter.register(device.fd, select.EPOLLIN | select.EPOLLET)
        call_from_a_child(10)
        same(waiter.poll(0.1), [])
        call_from_a_child(400)
        same(waiter.poll(10), [(device.fd, select.EPOLLIN)])


def test_time_order_across_cpus():
    moments, cpus = [], sorted(os.sched_getaffinity(0))
    with recording("-p", "fx_push:entry"):
        for turn in range(100):
            with on_cpu(cpus[turn % len(cpus)]):
                before = time.monotonic_ns()
                call("push", 1)
                moments.append((before, time.monotonic_ns()))
    events = report()
    same([e["cpu"] for e in events], [cpus[turn % len(cpus)] for turn in range(100)])
    # The kernel's clock and the TSC are read microseconds apart under emulation.
    for event, (before, after) in zip(events, moments):
        assert before - 200_000 <= event["ts"] <= after + 200_000, (before, event["ts"], after)


def test_a_call_that_migrates_still_pairs():
    with recording("--pid", os.getpid(), "-p", "sched_setaffinity"):
        with on_cpu(0), on_cpu(1):
            pass
    entry, leave = report()[2:4]
    same((entry["cpu"], leave["cpu"], leave["call"]), (0, 1, entry["call"]))
    same(leave["duration"], leave["ts"] - entry["ts"])


def test_cpus_come_and_go():
    last = max(os.sched_getaffinity(0))
    everywhere = os.sched_getaffinity(0)
    set_online(1, False)
    try:
        with recording("-p", "fx_push:entry"):
            for cpu in (0, last) if last > 1 else (0, 0):
                with on_cpu(cpu):
                    call("push", 10)
            for _ in range(2):
                set_online(1, True)
                with on_cpu(1):
                    call("push", 10)
                set_online(1, False)
    finally:
        set_online(1, True)
        os.sched_setaffinity(0, everywhere)
    same([e["cpu"] for e in report()], [0] * 10 + [last if last > 1 else 0] * 10 + [1] * 20)


def test_a_command_and_its_descendants():
    script = f"{WORKLOAD} getppid 30; {WORKLOAD} getppid 12; exit 7"
    with background(WORKLOAD, "getppid", 10**12) as noise:
        fbtrace("record", "-p", GETPPID, "--", "sh", "-c", script, status=7)
        same(len([e for e in report() if e["comm"] == "workload"]), 42)
        fbtrace("record", "-a", "-b", "16K", "-p", GETPPID, "--", "sleep", "0.1")
        assert noise.pid in {e["pid"] for e in of(report(), "entry")}
    same(info("out.trace.old")["complete"], True)
    same(objects("probe", "list"), [])


def test_pid_covers_threads_and_follows_names():
    def named_thread():
        for name in ("first", "second"):
            write("/proc/thread-self/comm", name)
            os.getppid()

    with background(WORKLOAD, "getppid", 10**12), recording("--pid", os.getpid(), "-p", GETPPID):
        thread = threading.Thread(target=named_thread)
        thread.start()
        thread.join()
    same([(e["pid"], e["tid"], e["comm"]) for e in report()],
         [(os.getpid(), thread.native_id, name) for name in ("first", "second")])


def test_ways_to_end():
    fbtrace("probe", "add", GETPPID)
    fbtrace("record", "-d", "0.2")
    same(info()["complete"], True)
    fbtrace("record", "-d", "200ms", "--", "sleep", "1000")
    with background("sleep", "1000") as sleeper, recording("--pid", sleeper.pid) as recorder:
        sleeper.kill()
        same(recorder.wait(), 0)
    with recording() as recorder:
        recorder.terminate()
        same(recorder.wait(), 0)
    same(info()["complete"], True)
    fbtrace("record", "--", "sh", "-c", "kill -KILL $$", status=137)


def test_a_killed_recorder_leaves_no_probe_and_a_readable_file():
    before = fixture_text()
    with background("fbtrace", "record", "-p", "fx_push") as recorder:
        wait_until(lambda: os.path.exists("out.trace"), "the recorder")
        call("push", 100)
        wait_until(lambda: fbtrace("report", status=1).stdout.count("\n") == 200, "the events")
        recorder.kill()
    same(fixture_text(), before, "the text")
    contains(fbtrace("report", status=1).stderr, "incomplete")


def test_standard_output():
    done = run("sh", "-c", f"fbtrace record -o - -p {GETPPID} -- "
               f"sh -c 'echo hi; {WORKLOAD} getppid 5' | fbtrace report -")
    same(done.stdout.count("workload-"), 5)
    contains(done.stderr, "hi\n")


def test_progress_is_for_terminals_only():
    fbtrace("probe", "add", GETPPID)
    master, slave = pty.openpty()
    subprocess.run(["fbtrace", "record", "-d", "1"], stderr=slave, check=True,
                   env={**os.environ, "TERM": "xterm"})
    contains(os.read(master, 4096).decode(), "Ctrl-C stops", "bytes in out.trace")
    assert "\r" not in fbtrace("record", "-d", "0.6").stderr


def test_probes_added_and_removed_during_a_recording():
    fbtrace("probe", "add", "fx_push:entry")
    with recording():
        call("mov", 3)
        fbtrace("probe", "add", "fx_mov:entry", "fx_sub:entry")
        call("mov", 4)
        fbtrace("probe", "del", "fx_mov")
        for shape in ("mov", "sub", "push"):
            call(shape, 1)
    same([e["func"] for e in report()], ["fx_mov"] * 4 + ["fx_sub", "fx_push"])


def test_two_recordings_share_a_function():
    with recording("-p", "fx_tail", path="a.trace"):
        call("tail", 10)
        with recording("-p", "fx_tail,fx_leaf:entry", path="b.trace"):
            call("tail", 20)
        call("tail", 40)
    same((info("a.trace")["events"], info("b.trace")["events"]), (140, 60))


def test_a_trace_needs_nothing_of_this_machine():
    """The host reads it too, and must print the same."""
    fbtrace("record", "-p", "vfs_*,fx_*", "--", "sh", "-c",
            "echo tail 3 >/sys/kernel/debug/fixture/call")
    run("rmmod", "fbtrace")
    shutil.copy("out.trace", "/run/out/portable.trace")
    with open("/run/out/portable.txt", "w") as file:
        file.write(fbtrace("report", "--tree").stdout)
    contains(read("/run/out/portable.txt"), "vfs_write(file=", "fixture:fx_leaf(")
