# SPDX-License-Identifier: GPL-2.0
"""Instructions that each tracer adds to a call. Needs a guest where one takes a nanosecond."""
import os
import signal
from collections import namedtuple

from guest import progress, read, require, run, start, write
from table import print_note, print_table, verdict
from tracers import Bpf, Fbtrace, FbtraceInFlight, Ftrace, Kprobe, sites

# A round is shorter than a timer tick, so the best has no interrupt in it.
CALLS = 500
ROUNDS = 6

Workload = namedtuple("Workload", "syscall function")
PLAIN = Workload("getppid", "__task_pid_nr_ns")
TAIL = Workload("read", "__x64_sys_read")

# returns:   returns are probed too
# events:    how many a call of a traced task must leave in the trace
# bystander: the tracer follows one loop, and another is timed
Group = namedtuple("Group", "title workload returns events rows bystander", defaults=[False])
Row = namedtuple("Row", "label tracer target", defaults=[None])

ROW_ABOVE = -1
HALF_OF_ABOVE = -2

GROUPS = [
    Group("Entry", PLAIN, returns=False, events=1, rows=[
        Row("fbtrace, jump", Fbtrace("jump"), target=60),
        Row("fbtrace, int3", Fbtrace("int3"), target=430),
        Row("fbtrace, lock", Fbtrace("lock"), target=430),
        Row("BPF fentry", Bpf("plain")),
        Row("ftrace function", Ftrace()),
        Row("kprobe event", Kprobe()),
        Row("kprobe event, as int3", Kprobe(trap=True)),
    ]),
    Group("Entry and return", PLAIN, returns=True, events=2, rows=[
        Row("fbtrace, jump", Fbtrace("jump"), target=95),
        Row("fbtrace, jump, --flight", Fbtrace("jump", options=["--flight"])),
        Row("fbtrace, jump, with a flight recorder too", FbtraceInFlight("jump"), target=250),
        Row("fbtrace, jump, --counter page-faults",
            Fbtrace("jump", options=["--counter", "page-faults"])),
        Row("fbtrace, int3", Fbtrace("int3")),
        Row("fbtrace, lock", Fbtrace("lock")),
        Row("BPF fentry and fexit", Bpf("plain")),
        Row("ftrace function_graph", Ftrace()),
        Row("kprobe and kretprobe events", Kprobe()),
    ]),
    Group("Entry and return by tail call", TAIL, returns=True, events=2, rows=[
        Row("BPF fentry and fexit", Bpf("tail")),
        Row("fbtrace, jump", Fbtrace("jump"), target=HALF_OF_ABOVE),
    ]),
    Group("Entry and return, task not traced", PLAIN, returns=True, events=2, bystander=True, rows=[
        Row("BPF fentry and fexit, pid test", Bpf("pid_test")),
        Row("fbtrace, jump, --pid", Fbtrace("jump"), target=HALF_OF_ABOVE),
    ]),
    Group("Entry, rejected by a predicate", PLAIN, returns=False, events=1, bystander=True, rows=[
        Row("BPF fentry", Bpf("pid_test")),
        Row("fbtrace, /pid == N/", Fbtrace("jump", clause="/pid == $pid/"), target=ROW_ABOVE),
    ]),
    Group("Entry, counted by pid", PLAIN, returns=False, events=1, rows=[
        Row("BPF fentry, per-CPU hash", Bpf("count")),
        Row("fbtrace, @[pid] = count()", Fbtrace("jump", clause="{ @[pid] = count(); }"),
            target=ROW_ABOVE),
    ]),
]


class Loop:
    def __init__(self, workload, rounds=ROUNDS, warm_ms=0):
        self.process = start("loop", workload.syscall, CALLS, rounds, warm_ms)
        self.rounds = rounds
        self.pid = self.process.pid

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.communicate()

    def instructions_per_call(self):
        self.process.send_signal(signal.SIGUSR1)
        return int(self.process.stdout.readline()) / CALLS


def require_events(pids, loop, per_call):
    found, expected = pids.count(str(loop.pid)), per_call * CALLS * loop.rounds
    require(found == expected, f"the trace has {found} of the loop's events, not {expected}")


def measure(group, tracer, traced, bystander):
    """Returns the instructions of one probed call."""
    tracer.start(group.workload.function, group.returns, traced.pid if group.bystander else None)
    # Even when it is not the one timed: its events prove that the probe was armed.
    cost = traced.instructions_per_call()
    if group.bystander:
        cost = bystander.instructions_per_call()
    pids = tracer.finish()
    require_events(pids, traced, group.events)
    require_events(pids, bystander, 0)
    return cost


def measure_group(group):
    """Yields the group's lines of the table."""
    with Loop(group.workload) as traced, Loop(group.workload) as bystander:
        unprobed = traced.instructions_per_call()
        yield group.title, "", ""
        added = None
        for row in group.rows:
            progress(f"{group.title}: {row.label}")
            # A tracer that left something armed would be charged to the next.
            require(abs(traced.instructions_per_call() - unprobed) < 1,
                    "the unprobed loop's count has changed")
            limit = added // -row.target if row.target and row.target < 0 else row.target
            added = round(measure(group, row.tracer, traced, bystander) - unprobed)
            target = verdict(f"<= {limit}", added <= limit) if limit else ""
            yield f"  {row.label}", f"{added:,}", target


def module_loop(what):
    """Instructions per call in the emitter fixture, whose loop runs with interrupts off."""
    counts = []
    for _ in range(ROUNDS):
        write("/sys/module/emitter/parameters/run", f"{what} {CALLS}")
        counts.append(int(read("/sys/module/emitter/parameters/nanoseconds")) / CALLS)
    return min(counts)


def measure_typed_events():
    progress("Typed events")
    run("insmod", os.environ["BUILD"] + "/fixtures/emitter.ko")
    recorder = Fbtrace("jump")
    with Loop(Workload("nothing", None)) as empty, Loop(Workload("emit", None)) as application:
        def added():
            return (module_loop("ticks") - module_loop("nothing"),
                    application.instructions_per_call() - empty.instructions_per_call())

        disabled = added()
        recorder.record(["fbtrace", "record", "-o", recorder.TRACE, "--events"])
        enabled = added()
        require(len(recorder.finish()) == 2 * CALLS * ROUNDS, "typed events are missing")
    yield "A typed event with one integer", "", ""
    for index, who in enumerate(("module", "application")):
        yield f"  {who}, disabled", f"{round(disabled[index]):,}", ""
        yield f"  {who}, enabled", f"{round(enabled[index]):,}", ""
    run("rmmod", "emitter")
    run("rmmod", "fbtrace")
    with Loop(Workload("nothing", None)) as empty, Loop(Workload("emit", None)) as application:
        absent = application.instructions_per_call() - empty.instructions_per_call()
    yield "  application, no module", f"{round(absent):,}", ""


def require_tail_call():
    exits = {site["kind"] for site in sites(f"{TAIL.function}:return")}
    require(exits == {"tail"}, f"{TAIL.function} does not end in a tail call on this kernel")


def main():
    require_tail_call()
    lines = [("", "Added", "Target")]
    for group in GROUPS:
        lines += [*measure_group(group), ()]
    lines += measure_typed_events()
    print(f"Instructions added to one call (emulated, Linux {os.uname().release})\n")
    print_table("<><", lines)
    print_note("""These are counts from QEMU, not times. They leave out what an exception, a TSC
        read or a mispredicted return costs on silicon.""")
    print_note(f"""A loop calls {PLAIN.syscall} with {PLAIN.function} probed, or for the tail call
        {TAIL.syscall} with {TAIL.function} probed. Each figure is the best of {ROUNDS} rounds of
        {CALLS} calls, less the unprobed loop, with no reader running. Every call of a traced task
        was found in the trace. All tracers record the time and the task; fbtrace and BPF also
        record arguments and return values.""")


if __name__ == "__main__":
    main()
