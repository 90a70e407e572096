# SPDX-License-Identifier: GPL-2.0
"""A clause runs once for each call that it names, in the tasks that were asked for."""
import ctypes
import os
import signal
import struct
import subprocess

from device import LIBC
from harness import (BUILD, WORKLOAD, arguments, background, call, contains, driven, fbtrace,
                     objects, of, printed, recording, report, rows, same, wait_for_recorder)
from kernel import split_function

CLONE3 = 435


def test_a_split_function_counts_once():
    name = split_function()

    def count(calls, *command):
        found = objects(*command, "--", WORKLOAD, "access", calls)
        return sum(e.get("value", e.get("calls", 1)) for e in found)

    for command in (("trace", f"{name} {{ @ = count(); }}"),
                    ("trace", f'{name}:return {{ printf("x"); }}'), ("top", name)):
        same(count(30, *command) - count(10, *command), 20, command)


def test_a_part_takes_no_level():
    events = objects("trace", "--graph", "do_faccessat", "--depth", 3,
                     "kmem_cache_alloc*, " + split_function(), "--", WORKLOAD, "access", 1)
    depths = {e["depth"] for e in of(events, "entry") if e["func"].startswith("kmem")}
    assert 2 in depths, depths


def test_nor_does_a_part_that_a_glob_has_found():
    name = split_function()
    events = objects("trace", "--graph", "do_faccessat", "--depth", 4, "*getname*", "--",
                     WORKLOAD, "access", 1)
    depths = {e["depth"] for e in of(events, "entry") if e["func"].startswith(name)}
    same(len(depths), 1, depths)


def test_arguments_are_the_entrys():
    found = rows(objects("trace", "fx_push { @[arg0, arg1] = count(); @d = max(duration > 0); }",
                         *driven("push 2")))
    same(found, {("", 0, 1000): 1, ("", 1, 1000): 1, ("d",): 1})


def test_every_system_call_has_regs():
    done = fbtrace("trace", '__x64_sys_get* /regs->orig_ax == 110/ { @ = count(); }', "--",
                   WORKLOAD, "getppid", 7)
    contains(done.stdout, " 7\n")
    assert "does not fit" not in done.stderr, done.stderr


def test_a_root_takes_a_predicate():
    for options in (("--graph", "fx_recursive /arg0 == 2/", "fx_*"),
                    ("--graph", "fx_recursive", "fx_recursive /arg0 == 2/")):
        events = objects("trace", *options, *driven("recursive 5"))
        same({arguments(e)[0] for e in of(events, "entry")}, {2}, options)
        same(len(of(events, "entry")), len(of(events, "return")), options)


def test_a_plain_probe_beside_a_conditional_one():
    fbtrace("probe", "add", "fx_push /pid == 1/")
    fbtrace("probe", "add", "fx_push:entry")
    with recording():
        call("push", 3)
    same(len(of(report(), "entry")), 3)


def test_every_clause_runs_in_a_module_that_loads_later():
    insmod = f"insmod {BUILD}/fixtures/shaped.ko; rmmod shaped; "
    same(printed("--graph", "__x64_sys_finit_module", 'fx_loo* /seen != 0/ { printf("one\\n"); }',
                 'fx_l*k:return { printf("two %d\\n", retval); }',
                 'fx_lo?k { printf("three\\n"); }', "--", "sh", "-c", insmod * 2),
         ["one", "three", "two 0"] * 2)


def test_a_tracepoints_iterator_is_explained():
    contains(fbtrace("record", "-p", "__traceiter_sched_switch", "--", "true").stderr,
             "may stay silent", "two or more listeners")


def test_every_pid_is_traced():
    script = "read go; echo push $0 >/sys/kernel/debug/fixture/call"
    shells = [subprocess.Popen(["sh", "-c", script, str(calls)], stdin=subprocess.PIPE)
              for calls in (1, 2, 4, 8)]
    pids = [shell.pid for shell in shells]
    with background("fbtrace", "record", "-p", "fx_push:entry", "--pid", pids[0], "--pid",
                    f"{pids[1]},{pids[2]}") as recorder:
        wait_for_recorder(recorder, "out.trace")
        for shell in reversed(shells):
            same(recorder.poll(), None, "the recorder, with processes left")
            shell.communicate(b"\n")
        same(recorder.wait(60), 0)
    same([sum(e["pid"] == pid for e in report()) for pid in pids], [1, 2, 4, 0])


def fork_as(pid):
    wanted = ctypes.c_int(pid)
    options = struct.pack("32xQ24x2Q", signal.SIGCHLD, ctypes.addressof(wanted), 1)
    child = LIBC.syscall(CLONE3, options, ctypes.c_size_t(len(options)))
    assert child >= 0, os.strerror(ctypes.get_errno())
    return child


def test_a_reused_pid_is_not_traced():
    with background("sleep", 1000) as first, background("sleep", 1000) as second, \
            recording("-p", "fx_push:entry", "--pid", f"{first.pid},{second.pid}"):
        first.kill()
        first.wait()
        if not fork_as(first.pid):
            try:
                call("push", 3)
                os._exit(0)
            finally:
                os._exit(1)
        same(os.waitpid(first.pid, 0)[1], 0, "the newcomer's status")
    same(report(), [])


def test_the_command_begins_at_its_execve():
    events = objects("trace", "__x64_sys_rt_sig*:entry, __x64_sys_execve:entry", "--", "true",
                     env={"PATH": "/no:/such:" + os.environ["PATH"]})
    same([e["func"] for e in events], ["__x64_sys_execve"])
