# SPDX-License-Identifier: GPL-2.0
"""stack() and ustack()."""
import contextlib
import os
import re
import signal
import subprocess
import sys

from harness import (ENGINES, TOP, WORKLOAD, background, contains, fbtrace, objects, of, read,
                     recording, report, run, same, wait_until)
from inside import code_up_to, start_of
from kernel import dispatcher, makes_tail_calls

SCRIPT = ("\ufeff#!/usr/sbin/dtrace -s\r\nfbt::vfs_read:entry\r\n/1/\r\n{\r\n"
          "    stack();\r\n    ustack();\r\n}")


def names(frames):
    return [frame.split("+")[0] for frame in frames]


def test_a_dtrace_script():
    with open("reads.d", "w") as file:
        file.write(SCRIPT)
    contains(fbtrace("trace", "-s", "reads.d", "--", WORKLOAD, "read", 1).stdout,
             "vfs_read+0x0\n", "ksys_read+0x", " read+0x", " main+0x")


def test_kernel_stacks_hold_no_frame_of_ours():
    """ksys_read is reached by a tail call, so its return address has been replaced."""
    clause = "vfs_read:entry, vfs_read:return, __x64_sys_read:return { stack(); trace(caller); }"
    for engine in ENGINES:
        fbtrace("record", "--engine", engine, "-p", clause, "--", WORKLOAD, "read", 1)
        entry, leave, hooked = report()[-3:]
        callers = dispatcher() + ["entry_SYSCALL_64_after_hwframe"]
        handler = [] if makes_tail_calls() else ["__x64_sys_read"]
        same(names(entry["stack"]), ["vfs_read", "ksys_read"] + handler + callers, engine)
        same(leave["stack"], [f"vfs_read+{leave['offset']:#x}"] + entry["stack"][1:], engine)
        same(names(hooked["stack"]), ["__x64_sys_read"] + callers, engine)
        same(entry["trace"], entry["stack"][1:2], "caller")
        assert "stack_truncated" not in entry


def test_kernel_stacks_leave_the_interrupt_stack():
    for engine in ENGINES:
        fbtrace("record", "--engine", engine, "-a", "-p", "__sysvec_apic_timer_interrupt "
                "{ stack(); }", "--", "sleep", 0.2)
        stacks = [e for e in report() if "stack" in e]
        same({tuple(names(e["stack"][:3])) for e in stacks},
             {("__sysvec_apic_timer_interrupt", "sysvec_apic_timer_interrupt",
               "asm_sysvec_apic_timer_interrupt")}, engine)
        # A few of the kernel's instructions have no unwind data, and a tick may land on one.
        assert sum("stack_truncated" in e for e in stacks) < len(stacks) / 4, stacks


def test_kernel_stacks_from_a_prologue_and_an_epilogue():
    entry, leave = objects("list", "--sites", "ksys_read")[:2]
    offsets = [i.offset for i in code_up_to(start_of(entry), leave["offset"])
               if i.offset > entry["offset"]]
    probes = ",".join(f"ksys_read+{offset}" for offset in offsets[:6] + offsets[-10:])
    fbtrace("record", "-p", f"ksys_read:entry,{probes} {{ stack(); }}", "--", WORKLOAD, "read", 1)
    events = report()
    assert {e["offset"] for e in of(events, "instruction")} >= {offsets[0], offsets[-1]}
    same({tuple(e["stack"][1:]) for e in events}, {tuple(events[0]["stack"][1:])})


def test_user_stacks_are_named_after_the_process_has_gone():
    fbtrace("record", "-p", "__x64_sys_getppid:entry { ustack(); }", "--", WORKLOAD, "nested", 1)
    event = report()[0]
    same(names(event["ustack"])[-7:-3], ["innermost", "middle", "do_nested", "main"])
    assert "ustack_truncated" not in event


def test_stacks_as_keys():
    found = of(objects("trace", "__x64_sys_getppid:entry { @[stack(2), ustack(2)] = count(); }",
                       "--", WORKLOAD, "nested", 50), "aggregation")
    same([([names(key) for key in row["keys"]], row["value"]) for row in found],
         [([["__x64_sys_getppid", dispatcher()[0]], ["innermost", "middle"]], 50)])


@contextlib.contextmanager
def without_debug_files():
    """A guest has whichever the host has installed."""
    with contextlib.ExitStack() as mounts:
        if os.path.isdir("/usr/lib/debug"):
            run("mount", "-t", "tmpfs", "none", "/usr/lib/debug")
            mounts.callback(run, "umount", "/usr/lib/debug")
        yield


def gdb_frames(pid):
    """The address of each frame, and its offset in the function that gdb takes it to be in."""
    text = run("gdb", "-nx", "-batch", "-iex", "set auto-load off", "-p", pid,
               "-ex", "set backtrace past-main", "-ex", "frame apply all -q print $pc").stdout
    return [(int(address, 16), int(offset or -1)) for address, offset in
            re.findall(r"^\$\d+ = .*? (0x[0-9a-f]+)(?: <\w+\+(\d+)>)?$", text, re.M)]


@without_debug_files()
def test_user_stacks_of_debians_programs_are_gdbs():
    handler = ("import os, signal; signal.signal(10, lambda *_: os.read(0, 77)); "
               "os.kill(os.getpid(), 10)")
    programs = {"bash": ["bash", "-c", "f() { read -N 77; }; trap f USR1; kill -USR1 $$"],
                "dd": ["dd", "bs=77", "count=1", "status=none"],
                "python": [sys.executable, "-c", handler]}
    for name, command in programs.items():
        with recording("-p", "syscall:read:entry /fd == 0/ { ustack(128); }"):
            with background(*command, stdin=subprocess.PIPE) as program:
                wait_until(lambda: read(f"/proc/{program.pid}/syscall").startswith("0 0x0 "),
                           f"{name} to read")
                theirs = gdb_frames(program.pid)
        ours = next(e["ustack"] for e in report() if e["pid"] == program.pid)
        same(len(ours), len(theirs), f"{name}: {ours} {theirs}")
        assert len(ours) >= 5, ours
        for frame, (address, in_function) in zip(ours, theirs):
            offset = int(frame.split("+")[1], 16)
            assert offset == in_function or (offset - address) % 4096 == 0, (name, frame, ours)


def test_a_process_that_has_left_its_container():
    """The program is in no other namespace, and another has its path outside."""
    os.mkdir("box")
    run("cp", WORKLOAD, "box/program")
    inside = (f"mount -t tmpfs none box; cp {TOP}/build/helpers/optimised box/program; "
              "box/program save; echo done; exec cat")
    with contextlib.ExitStack() as containers:
        with recording("-p", "syscall:fsync:entry { ustack(); }") as recorder:
            recorder.send_signal(signal.SIGSTOP)
            box = containers.enter_context(
                background("unshare", "-mpf", "--kill-child", "sh", "-c", inside,
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            box.stdout.readline()
            recorder.send_signal(signal.SIGCONT)
    event, = (e for e in report() if e["comm"] == "program")
    same([name for name in names(event["ustack"]) if name in ("save", "main", "_start")],
         ["save", "main", "_start"])
