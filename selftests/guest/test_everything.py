# SPDX-License-Identifier: GPL-2.0
"""Every function of the kernel at once."""
import collections
import difflib
import functools
import os
import re
import signal
import time

from harness import (DEBUG_KERNEL, SPARED, TIMEOUT, WORKLOAD, background, contains, fbtrace, info,
                     objects, read, recording, run, same, set_online, wait_until, write)
from kernel import TRACING, check_text, ftrace, kallsyms, kernel_text, peek, trace_lines

STRESSORS = ("fork", "pipe", "open", "mmap", "udp", "timer", "switch")


@functools.cache
def ftrace_functions():
    """How many functions of each name ftrace lists."""
    names = [line.split()[0] for line in
             read(f"{TRACING}/available_filter_functions").splitlines()]
    # It also lists each weak function that was overridden, under a false name.
    return collections.Counter(names) & collections.Counter(re.findall(r" [tTW] (\S+)", kallsyms()))


def check_coverage(engine, share):
    listed = ftrace_functions()
    armed = collections.Counter(re.findall(r"(?m)^ *\d+  (?:\w+:)?([^\s#:]+)\S*:return",
                                           fbtrace("probe", "list").stdout))
    # ftrace and fbtrace may choose different names of one function, so count and do not match.
    covered, total = sum(armed.values()), sum(listed.values())
    with open("/run/out/coverage", "a") as file:
        print(f"{engine}: {covered} of {total} ({covered / total:.2%})", file=file)
    assert (share - 0.005 * DEBUG_KERNEL) * total <= covered <= total, f"{covered} of {total}"


def check_engine(engine, share):
    before, everywhere = kernel_text(), os.sched_getaffinity(0)
    done = fbtrace("probe", "add", "--engine", engine, "*", *SPARED)
    contains(done.stderr, "trap-path", "blacklisted", "no-idt")
    check_coverage(engine, share)
    with recording("-b", "4M") as recorder:
        time.sleep(0.5)
        set_online(1, False)
        set_online(1, True)
        os.sched_setaffinity(0, everywhere)
        run("stress-ng", "--verify", "-t", "3",
            *[w for name in STRESSORS for w in (f"--{name}", 1)])
    assert int(re.search(r"(\d+) events", recorder.log)[1]) > 100000, recorder.log
    fbtrace("probe", "clear")
    check_text(before)


def test_auto():
    check_engine("auto", 0.995)


def test_int3():
    check_engine("int3", 0.98)


def test_lock():
    check_engine("lock", 0.98)


def test_jump():
    check_engine("jump", 0.4 if DEBUG_KERNEL else 0.98)


def test_every_function_has_a_probe_or_a_reason():
    listing = fbtrace("list").stdout + fbtrace("list", "--refused").stdout
    known = set(re.findall(r"[\w.]+", listing))
    assert "vfs_read" in ftrace_functions()
    same(set(ftrace_functions()) - known, set())


def test_a_signal_while_arming_leaves_nothing_half_applied():
    before = kernel_text()
    site = int(objects("list", "--sites", "--engine", "int3", "vfs_read:entry")[0]["addr"], 16)

    def in_the_module(process):
        return "fbt_batch_add" in read(f"/proc/{process.pid}/stack") or \
            int(read(f"/proc/{process.pid}/stat").split()[14]) > 100

    with background("fbtrace", "probe", "add", "--engine", "int3", "*", *SPARED) as adder:
        wait_until(lambda: in_the_module(adder), "the arming", TIMEOUT)
        adder.send_signal(signal.SIGINT)
        adder.wait()
    # All or none, by whether the signal came before the first byte was written.
    count = fbtrace("probe", "list").stdout.count("\n")
    assert count == 0 or count > 1.9 * ftrace_functions().total(), count
    fbtrace("probe", "clear")

    with background("fbtrace", "record", "--engine", "int3", "-p", "*", *SPARED) as recorder:
        wait_until(lambda: peek(site, 1) == b"\xcc", "the first patch", TIMEOUT)
        recorder.kill()
    check_text(before)


def graph_calls(lines):
    """(name, depth) of each call in function_graph's output."""
    calls = [re.search(r"\|( +)([\w.]+)(?: \[\w+\])?\(\)", line) for line in lines]
    return [(call[2], len(call[1]) // 2 - 1) for call in calls if call]


def commonest_tree(calls):
    starts = [index for index, (_, depth) in enumerate(calls) if not depth]
    trees = collections.Counter(tuple(calls[a:b]) for a, b in zip(starts, starts[1:]))
    return trees.most_common(1)[0][0]


def test_the_tree_is_function_graphs():
    """Interrupts disturb some calls, so compare the commonest tree of each tracer."""
    root, command = "do_sys_openat2", (WORKLOAD, "open", 60)
    fbtrace("record", "--graph", root, *SPARED, "--", *command)
    same(info()["lost"], 0)
    pattern = r'"kind":"entry".*?"func":"([^"]+)".*?"depth":(\d+).*?"context":"task"'
    ours = [(name, int(depth)) for name, depth in
            re.findall(pattern, fbtrace("report", "--json").stdout)]

    write(f"{TRACING}/options/function-fork", 1)
    with ftrace("function_graph", set_graph_function=root, set_ftrace_pid=os.getpid(),
                set_ftrace_notrace="".join(SPARED[1:]).replace(",", " ")):
        run(*command)
        write(f"{TRACING}/tracing_on", 0)
        theirs = graph_calls(trace_lines())
        write(f"{TRACING}/tracing_on", 1)
    write(f"{TRACING}/options/function-fork", 0)

    # What a probe itself calls cannot be probed, and a debug kernel has more of that.
    unsafe = {row["func"] for row in objects("list", "--refused")
              if row["reason"] in ("trap-path", "fire-path")}
    theirs = [call for call in theirs if call[0] not in unsafe]
    assert len(commonest_tree(ours)) > 30
    trees = [[" " * depth + name for name, depth in commonest_tree(calls)]
             for calls in (ours, theirs)]
    same(list(difflib.unified_diff(*trees, lineterm="")), [])
