# SPDX-License-Identifier: GPL-2.0
"""Processes that are running already."""
import contextlib
import os
import random
import shutil
import signal
import time

import harness
from harness import contains, read, same, wait_until
from tracing import TOOL, arguments, background, build, fbtrace, info

SCRIPTS = "user:*", "user:*:*", "user:fibonacci:return { @[n] = max(duration); }"


@contextlib.contextmanager
def serving(*command):
    with background(*command) as server:
        same(server.stdout.readline(), "ready\n")
        yield server
        errors = server.communicate("\0")[1]
        same(server.returncode, 0, errors)


def text_of(pid):
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        return {span: os.pread(memory.fileno(), int(end, 16) - int(start, 16), int(start, 16))
                for span, modes, *_, path in map(str.split, read(f"/proc/{pid}/maps").splitlines())
                if modes == "r-xp" and path.startswith("/")
                for start, end in [span.split("-")]}


def changed(before, pid):
    now = text_of(pid)
    return [span for span in before if now[span] != before[span]]


def attach(pid, probes="user:*", **options):
    return fbtrace("record", "-p", probes, "--pid", pid, "-d", "5ms", **options)


def check_steps(server, pid):
    before = text_of(pid)
    with background(TOOL, "record", "-p", "user:step", "--pid", pid) as tool:
        wait_until(lambda: changed(before, pid) or tool.poll() is not None, "the patches")
        server.stdin.write("\3")
        server.stdin.flush()
        same(server.stdout.readline(), "ready\n")
        tool.send_signal(signal.SIGINT)
        errors = tool.communicate()[1]
        same(tool.returncode, 0, errors)
    same((arguments("step"), changed(before, pid)), ([{"number": i} for i in (2, 1, 0)], []))


def test_two_hundred_times():
    with serving(build("server.c"), "busy") as server:
        before, events, sizes = text_of(server.pid), 0, []
        for turn in range(200):
            attach(server.pid, SCRIPTS[turn % 40] if turn % 40 < len(SCRIPTS) else "user:*")
            same(changed(before, server.pid), [])
            events += info()["events"]
            sizes.append(len(read(f"/proc/{server.pid}/maps").splitlines()))
        assert events > 10000 and sizes[-1] < sizes[10] + 30, (events, sizes)


def test_the_tool_is_killed_at_any_moment():
    chance = random.Random(1)
    with serving(build("server.c"), "busy") as server:
        before, start = text_of(server.pid), time.monotonic()
        attach(server.pid)
        whole = time.monotonic() - start
        for _ in range(40):
            with background(TOOL, "record", "-p", "user:*", "--pid", server.pid, "-d",
                            "5ms") as tool:
                time.sleep(chance.uniform(0, whole))
                tool.kill()
                tool.communicate()
        fbtrace("record", "-p", "user:*", "--pid", server.pid, "-d", "200ms")
        assert info()["events"]
        same(changed(before, server.pid), [])


def test_a_handler_is_about_to_throw_from_a_stub():
    for linking in "-shared-libgcc", "-static":
        with serving(build("unwinds.cc", "-fnon-call-exceptions", linking),
                     "faults_go_on") as server:
            before = text_of(server.pid)
            for _ in range(20):
                attach(server.pid, "user:load")
                same(changed(before, server.pid), [])


def test_a_loop_in_the_file_that_has_the_unwinder():
    with serving(build("unwinds.cc", "-fnon-call-exceptions", "-static"), "loop_goes_on") as server:
        before = text_of(server.pid)
        for _ in range(5):
            attach(server.pid, "user:keep_spinning:branch")
            same(changed(before, server.pid), [])
            assert "memfd:" not in read(f"/proc/{server.pid}/maps"), "the agent has stayed"


def test_calls_are_exact():
    with serving(build("server.c"), "obedient") as server:
        check_steps(server, server.pid)
        assert int(info()["stopped_ns"]) > 0


def test_other_namespaces():
    os.mkdir("inside", 0o777)
    with serving(
            "unshare", "-rmpf", "--kill-child", "sh", "-ec",
            f"mount -t tmpfs none inside; cp {build('server.c')} inside; "
            "exec inside/server obedient"
    ) as server:
        check_steps(server, int(read(f"/proc/{server.pid}/task/{server.pid}/children")))


def test_its_file_was_replaced():
    shutil.copy(build("server.c"), "server")
    with serving("./server", "obedient") as server:
        os.unlink("server")
        shutil.copy(build("whole.c"), "server")
        check_steps(server, server.pid)


def test_refusals_name_their_cause():
    with serving(build("server.c"), "obedient", "undumpable") as server:
        contains(attach(server.pid, status=1).stderr, "dumpable")
    with serving(build("server.c"), "obedient") as server:
        with background("gdb", "-q", "-p", server.pid) as debugger:
            wait_until(lambda: "TracerPid:\t0" not in read(f"/proc/{server.pid}/status"), "gdb")
            contains(attach(server.pid, status=1).stderr, "gdb", str(debugger.pid))
            debugger.communicate("detach\n")
    contains(attach(server.pid, status=None).stderr, f"no process {server.pid}")
    with harness.background("sleep", 60) as stranger:
        if os.geteuid() == 0:
            contains(attach(stranger.pid, status=1).stderr, "another user")
