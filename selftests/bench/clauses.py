# SPDX-License-Identifier: GPL-2.0
"""Instructions that everyday clauses add, beside bpftrace. Needs a guest where one takes 1 ns."""
import json
import os
import signal
import subprocess
from collections import namedtuple

from calls import CALLS, PLAIN, ROUNDS, Loop, Workload
from guest import progress, require, spawn
from table import print_note, print_table, verdict
from tracers import Fbtrace

ALL_CALLS = CALLS * ROUNDS
PATH = "usr/share/doc/fbtrace/examples"
ACCESS = Workload("access", "do_faccessat")
PUT = Workload("access", "path_put")
NORMAL_PRIORITY = 120
# The harness calls the same functions now and then.
SLACK = 1.05

# What a tracer has given: the text of each event, and each row's keys, value and count.
Result = namedtuple("Result", "lines rows")
Row = namedtuple("Row", "keys value count")


def nothing(result, pid):
    return not result.lines and not any(row.count for row in result.rows)


def counted_under(key):
    """`key` is a format for the pid."""
    def check(result, pid):
        return sum(row.count for row in result.rows if key.format(pid) in row.keys) == ALL_CALLS
    return check


def printed(text):
    def check(result, pid):
        return sum(text.format(pid) in line for line in result.lines) == ALL_CALLS
    return check


def recorded(text):
    """For a function that the harness calls too."""
    def check(result, pid):
        return ALL_CALLS <= sum(text in line and f'"pid":{pid},' in line
                                for line in result.lines) <= ALL_CALLS * SLACK
    return check


def priorities(result, pid):
    return ALL_CALLS <= result.rows[0].value / NORMAL_PRIORITY <= ALL_CALLS * SLACK


# `limit` is a number of instructions, or a share of bpftrace's. F is the workload's function.
Case = namedtuple("Case", "label ours theirs check limit workload options", defaults=[PLAIN, ()])

CASES = [
    Case("/task->pid < 0/, which rejects",
         "F:entry /task->pid < 0/ { @ = count(); }",
         "kfunc:F /args->task->pid < 0/ { @ = count(); }", nothing, 150),
    Case("/retval < 0/, which rejects",
         "F:return /retval < 0/ { @ = count(); }",
         "kretfunc:F /(int32)retval < 0/ { @ = count(); }", nothing, 150),
    Case('/execname == "init"/, which rejects',
         'F:entry /execname == "init"/ { @ = count(); }',
         'kfunc:F /comm == "init"/ { @ = count(); }', nothing, 1.0),
    Case("@[type, pid] = count()",
         "F:entry { @[type, pid] = count(); }",
         "kfunc:F { @[args->type, pid] = count(); }", counted_under("{}"), 300),
    Case("/task->pid > 0/ { @ = sum(task->prio); }",
         "F:entry /task->pid > 0/ { @ = sum(task->prio); }",
         "kfunc:F /args->task->pid > 0/ { @ = sum(args->task->prio); }", priorities, 375),
    Case("@[execname] = quantize(duration)",
         "F:return { @[execname] = quantize(duration); }",
         "kfunc:F { @t[tid] = nsecs; } "
         "kretfunc:F /@t[tid]/ { @[comm] = hist(nsecs - @t[tid]); delete(@t[tid]); }",
         counted_under("loop"), 550),
    Case("--slower-than, a call that is not kept",
         "F", None, nothing, 200, options=("--slower-than", "10ms")),
    Case("A printf of two integers",
         'F:entry { printf("<%d> %d\\n", pid, type); }',
         'kfunc:F { printf("<%d> %d\\n", pid, args->type); }', printed("<{}> "), 0.5),
    Case("A latency by self->",
         "F:entry { self->t = timestamp; } "
         "F:return /self->t/ { @[pid] = avg(timestamp - self->t); self->t = 0; }",
         "kfunc:F { @t[tid] = nsecs; } "
         "kretfunc:F /@t[tid]/ { @[pid] = stats(nsecs - @t[tid]); delete(@t[tid]); }",
         counted_under("{}"), 0.5),
    Case("A tracepoint, counted by pid",
         "tracepoint:kmem:kmem_cache_free { @[pid] = count(); }",
         "tracepoint:kmem:kmem_cache_free { @[pid] = count(); }",
         lambda result, pid: ALL_CALLS <= sum(row.count for row in result.rows
                                              if str(pid) in row.keys) <= ALL_CALLS * SLACK,
         0.5, ACCESS),
    Case("A system call, counted by pid",
         "syscall:getppid:entry { @[pid] = count(); }",
         "tracepoint:syscalls:sys_enter_getppid { @[pid] = count(); }", counted_under("{}"), 0.5),
    Case("An entry with a string argument",
         "F:entry",
         'kfunc:F { printf("%d %s %d %d\\n", args->dfd, str(uptr(args->filename)), args->mode, '
         "args->flags); }", printed(PATH), 0.5, ACCESS),
    Case("An entry with a struct path", "F:entry", None, recorded("path_put"), None, PUT),
    Case("The same with --names", "F:entry", None, recorded(PATH), None, PUT, ("--names",)),
    Case("@[stack()] = count()",
         "F:entry { @[stack()] = count(); }", "kfunc:F { @[kstack] = count(); }",
         lambda result, pid: sum(row.count for row in result.rows
                                 if any("sys_getppid" in key for key in row.keys)) == ALL_CALLS,
         1.0),
]


class Ours(Fbtrace):
    def __init__(self, script, options):
        super().__init__("auto", options=options)
        self.record(["fbtrace", "record", "-o", self.TRACE, "-b", "16M", "-p", script])

    def result(self):
        lines = self.report().splitlines()
        rows = [json.loads(line) for line in lines if '"kind":"aggregation"' in line]
        return Result([line for line in lines if '"kind":"aggregation"' not in line],
                      [Row([str(key) for key in row["keys"]], row["value"], row["count"])
                       for row in rows])


class Theirs:
    # It can miss a SIGINT, so it is told to end by a call that nothing else makes.
    CONTROL = """ interval:s:1 /!@ready/ { @ready = 1; printf("ready\\n"); }
                  kfunc:ksys_sync { exit(); }"""

    def __init__(self, script):
        self.tracer = spawn(["bpftrace", "-B", "none", "-f", "json", "-e", script + self.CONTROL],
                            stdout=subprocess.PIPE,
                            env={**os.environ, "BPFTRACE_PERF_RB_PAGES": "256"})
        require(any('"ready' in line for line in iter(self.tracer.stdout.readline, "")),
                f"bpftrace did not start {script}")
        self.tracer.send_signal(signal.SIGSTOP)
        os.waitpid(self.tracer.pid, os.WUNTRACED)

    @staticmethod
    def row(key, value):
        keys = key.split(",")
        if isinstance(value, list):
            return Row(keys, None, sum(bucket["count"] for bucket in value))
        return Row(keys, value, value["count"] if isinstance(value, dict) else value)

    def result(self):
        self.tracer.send_signal(signal.SIGCONT)
        os.sync()
        items = [json.loads(line, strict=False) for line in self.tracer.stdout if line.strip()]
        self.tracer.wait()
        rows = []
        for item in items:
            if item["type"] in ("map", "hist", "stats") and "@" in item["data"]:
                found = item["data"]["@"]
                rows += [self.row(*pair)
                         for pair in (found if isinstance(found, dict) else {"": found}).items()]
        return Result([item["data"] for item in items if item["type"] == "printf"], rows)


def added_by(start, case, loop, unprobed):
    # A tracer that left something armed would be charged to the next.
    require(abs(loop.instructions_per_call() - unprobed) < 1,
            "the unprobed loop's count has changed")
    tracer = start()
    added = round(loop.instructions_per_call() - unprobed)
    result = tracer.result()
    require(added > 0 and case.check(result, loop.pid),
            f"a wrong result for {case.label}: {result.rows[:9]} {result.lines[:2]}")
    return added


def measure(case):
    progress(case.label)
    ours, theirs = (script and script.replace("F", case.workload.function)
                    for script in (case.ours, case.theirs))
    with Loop(case.workload) as loop:
        unprobed = loop.instructions_per_call()
        added = added_by(lambda: Ours(ours, case.options), case, loop, unprobed)
        peer = theirs and added_by(lambda: Theirs(theirs), case, loop, unprobed)
    if not case.limit:
        return (f"  {case.label}", f"{added:,}", "", "")
    limit = case.limit if isinstance(case.limit, int) else int(case.limit * peer)
    return (f"  {case.label}", f"{added:,}", f"{peer:,}" if peer else "",
            verdict(f"<= {limit:,}", added <= limit))


def main():
    os.makedirs(PATH)
    lines = [measure(case) for case in CASES]
    print(f"Instructions that a clause adds to one call (emulated, Linux {os.uname().release})\n")
    print_table("<>><", [("", "fbtrace", "bpftrace", "Target"), *lines])
    print_note(f"""A loop calls {PLAIN.syscall} with {PLAIN.function} probed, or for the tracepoint
        and the string {ACCESS.syscall}, with a path of {len(PATH)} bytes. Each figure is the best
        of {ROUNDS} rounds of {CALLS} calls, less the unprobed loop, with no reader running. Each
        tracer's output was checked against the number of calls.""")


if __name__ == "__main__":
    main()
