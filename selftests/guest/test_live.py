# SPDX-License-Identifier: GPL-2.0
"""trace and top print while the recording runs."""
import contextlib
import json
import os
import re
import signal
import subprocess

from harness import (WORKLOAD, background, contains, fbtrace, objects, on_cpu, run, same,
                     wait_until)


def call_from_a_child(words):
    """This process reads the output, and so is not traced."""
    run("sh", "-c", f"echo {words} >/sys/kernel/debug/fixture/call")


@contextlib.contextmanager
def tracing(*arguments):
    with background("fbtrace", "trace", "-o", "out.trace", *arguments, stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL, text=True) as process:
        wait_until(lambda: os.path.exists("out.trace"), "the start")
        yield process.stdout
        process.send_signal(signal.SIGINT)
        same(process.wait(), 0)


def test_events_come_in_order_before_the_end():
    with tracing("--json", "fx_push:entry") as output:
        for cpu in (0, 1, 0, 1):
            with on_cpu(cpu):
                call_from_a_child("push 50")
        events = [json.loads(output.readline()) for _ in range(200)]
    same([e["cpu"] for e in events], ([0] * 50 + [1] * 50) * 2)
    same([e["ts"] for e in events], sorted(e["ts"] for e in events))
    same(objects("report"), events, "the kept trace")


def test_the_tree_shows_a_call_that_still_sleeps():
    with tracing("--tree", "do_nanosleep") as output, background("sleep", "1000"):
        contains(output.readline(), "sleep-")
        contains(output.readline(), "do_nanosleep(", "{")


def test_intervals():
    with tracing("--json", "--interval", "0.2", "fx_push { @ = count(); }") as output:
        for total in (5, 10):
            call_from_a_child("push 5")
            wait_until(lambda: json.loads(output.readline())["value"] == total, "the count")


def test_it_does_not_feed_on_its_own_output():
    done = run("sh", "-c", "fbtrace trace -d 2 vfs_write:entry vfs_read:entry | cat | cat >copy & "
               "while kill -0 $! 2>/dev/null; do sleep 0.3; done; cat copy")
    contains(done.stdout, "sleep-")
    assert "cat-" not in done.stdout and "fbtrace-" not in done.stdout, done.stdout[-500:]


def test_top_without_a_terminal():
    lines = [json.loads(line) for line in
             fbtrace("top", "--json", "*sys_getppid", "--", WORKLOAD, "getppid", 3000)
             .stdout.splitlines()]
    same(sum(line["calls"] for line in lines), 3000)


def test_top_in_a_terminal():
    def tmux(*arguments):
        return run("tmux", "-S", "socket", *arguments, env={**os.environ, "LANG": "C.UTF-8"}).stdout

    def shows(pattern):
        wait_until(lambda: re.search(pattern, tmux("capture-pane", "-p")), pattern)

    tmux("new-session", "-d", "-x", 80, "-y", 12,
         "fbtrace top --interval 0.3 'fx_*'; echo left $?; sleep 1000")
    try:
        shows("CALLS/S .* FUNCTION")
        call_from_a_child("push 1234")
        shows(r" 1234  fixture:fx_push\n")
        tmux("send-keys", "c")
        shows("sorted by calls")
        tmux("send-keys", "q")
        shows("left 0")
    finally:
        tmux("kill-server")
