# SPDX-License-Identifier: GPL-2.0
"""The fast path's shortcuts end when they must, and fbtrace does not trace itself.

A verdict also ends at any event of another task, which would hide a fault. So these tests probe
what only they call, at its entry alone, and stay on one CPU.
"""
import contextlib
import ctypes
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from device import Device
from harness import (ENGINES, background, call, fbtrace, fixture_module, of, on_cpu, read,
                     recording, report, rows, same, write)

COUNT = "fx_push:entry { @[execname] = count(); }"


@contextlib.contextmanager
def other_thread():
    """Yields its tid, and a function that has it call fx_push."""
    with on_cpu(1), ThreadPoolExecutor(1) as pool:
        tid = pool.submit(os.readlink, "/proc/thread-self").result().split("/")[-1]
        yield int(tid), lambda count: pool.submit(call, "push", count).result()


@contextlib.contextmanager
def other_process():
    """Yields a shell, and a function that has it call fx_push."""
    script = "while read n; do echo push $n >/sys/kernel/debug/fixture/call; echo done; done"
    with on_cpu(1), background("sh", "-c", script, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                               text=True, bufsize=1) as shell:
        def push(count):
            shell.stdin.write(f"{count}\n")
            same(shell.stdout.readline(), "done\n")
        yield shell, push


def check_names(push, comm):
    """Each name makes as many calls as it has letters."""
    names = ["a" * length for length in range(2, 12)]

    def events_of(clause):
        with recording("-p", clause):
            for name in names:
                write(comm, name)
                push(len(name))
        return report()

    same([e["comm"] for e in events_of("fx_push:entry")], [name for name in names for _ in name])
    same(rows(events_of(COUNT)), {("", name): len(name) for name in names})


def test_a_switch_shows_a_name_that_another_thread_gave():
    with other_thread() as (tid, push):
        check_names(push, f"/proc/self/task/{tid}/comm")


def test_a_task_that_renames_itself_needs_no_switch():
    old = read("/proc/self/comm").strip()
    try:
        with on_cpu(1):
            check_names(lambda count: call("push", count), "/proc/self/comm")
    finally:
        write("/proc/self/comm", old)


def test_a_name_equals_just_itself_at_any_length():
    names = ["abcdefghijklmno"[:length] for length in (15, 9, 8, 7, 1)] + ["abcdefghijklmnX"]
    old = read("/proc/self/comm").strip()
    with recording("-p", "".join(f'fx_push:entry /execname == "{name}"/ {{ trace("{name}"); }}'
                                 for name in [*names, "", "abcdefghijklmnop"])):
        for name in names:
            write("/proc/self/comm", name)
            call("push", 1)
        write("/proc/self/comm", old)
    same([e["trace"] for e in report()], [[name] for name in names])


def test_a_stop_ends_the_writing():
    fbtrace("probe", "add", "fx_push:entry")
    with other_process() as (_, push):
        # A verdict also ends when the clock's high half moves on, so once is not enough.
        for _ in range(3):
            with Device() as device:
                device.start(65536)
                with device.map(1) as control:
                    push(5)
                    device.command("stop")
                    head = control[:8]
                    assert any(head), "nothing was written"
                    push(5)
                    same(control[:8], head, "the ring's head")


def test_exit_ends_the_writing_before_the_recorder_hears_of_it():
    with recording("-p", "fx_mov:entry", "-p", "fx_push:entry { exit(0); }") as recorder, on_cpu(1):
        recorder.send_signal(signal.SIGSTOP)
        os.waitpid(recorder.pid, os.WUNTRACED)
        for shape in ("mov", "push", "mov"):
            call(shape, 3)
    same([e["func"] for e in report()], ["fx_mov"] * 3 + ["fx_push"])


def test_an_event_from_an_interrupt_does_not_claim_the_tasks_calls():
    with fixture_module("emitter"), recording("--events", "-p", "fx_mov:entry"), on_cpu(1):
        write("/sys/module/emitter/parameters/run", "fx_push 0")
        for _ in range(5):
            call("mov", 2)
            call("push", 1, "irq")
    same([(e["kind"], e["context"]) for e in report()],
         [("entry", "task"), ("entry", "task"), ("event", "irq")] * 5)


def test_a_predicate_passes_just_its_range():
    for predicate, wanted in (("arg0 == 3", [3]), ("arg0 < 3", [0, 1, 2]), ("arg0 >= 6", [6, 7])):
        with recording("-p", f"fx_push:entry /{predicate}/ {{ @[arg0] = count(); }}"):
            call("push", 8)
        same(rows(report()), {("", value): 1 for value in wanted}, predicate)


def test_a_predicate_tells_a_process_from_its_threads():
    with other_thread() as (tid, push):
        for predicate, wanted in ((f"pid == {os.getpid()}", 5), (f"tid == {tid}", 3)):
            with recording("-p", f"fx_push:entry /{predicate}/"):
                call("push", 2)
                push(3)
            same(len(report()), wanted, predicate)


def test_what_a_clause_has_the_kernel_do_is_no_event():
    """The handler of a clause's fault calls this function, and so does that of a system call's."""
    handler = "fixup_exception"
    clause = "fx_push:entry { trace(arg0); } fx_push:entry { trace(*(int *)0xffffe00000000000); }"
    for engine in ENGINES:
        with recording("--engine", engine, "--pid", os.getpid(), "-p", clause,
                       "-p", f"{handler}:entry"), on_cpu(1):
            call("push", 10)
            same(ctypes.CDLL(None).uname(ctypes.c_void_p(8)), -1)
        events = report()
        same([(e["func"], e.get("trace")) for e in events[:10]],
             [("fx_push", [number]) for number in range(10)], engine)
        assert of(events[10:], "entry", handler), f"{engine} does not see {handler}"
