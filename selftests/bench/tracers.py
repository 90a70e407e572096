# SPDX-License-Identifier: GPL-2.0
"""
The tracers whose cost per call is measured. Each has two methods:

start(function, returns, only_pid)
    Arms it, with no reader running and a buffer that holds the whole run.
    `only_pid` is None to trace every task.
finish()
    Disarms it, and returns the pid of every event that it recorded.
"""
import json
import os
import re
import signal
import subprocess
import time
from collections import Counter

from guest import PROGRAMS, read, require, run, spawn, start, write

FTRACE_BUFFER_KB = 4096


def sites(spec, engine="auto"):
    lines = run("fbtrace", "list", "--sites", "--json", "--engine", engine, spec).splitlines()
    return [json.loads(line) for line in lines]


class Fbtrace:
    """`clause` follows the probe's name: a predicate, actions or both. $pid is `only_pid`."""

    TRACE = "bench.trace"

    def __init__(self, engine, clause="", options=()):
        self.options = options
        self.engine = engine
        self.clause = clause

    def start(self, function, returns, only_pid):
        spec = function if returns else f"{function}:entry"
        # An engine may give way to int3 at a site, and the row would then be mislabelled.
        require({site["engine"] for site in sites(spec, self.engine)} == {self.engine},
                f"not every site of {spec} takes the {self.engine} engine")

        command = ["fbtrace", "record", "-o", self.TRACE, "-b", "16M", "--engine", self.engine,
                   "-p", f"{spec} {self.clause}".replace("$pid", str(only_pid)).strip()]
        if only_pid and "$pid" not in self.clause:
            command += ["--pid", str(only_pid)]
        self.record(command)

    def record(self, command):
        self.recorder = spawn([*command, *self.options], stdout=subprocess.DEVNULL,
                              stderr=subprocess.PIPE)
        # The file, or a flight recorder's socket, appears once recording has begun.
        while not any(map(os.path.exists, (self.TRACE, f"/run/fbtrace/{self.recorder.pid}"))):
            if self.recorder.poll() is not None:
                require(False, f"fbtrace record did not start:\n{self.recorder.stderr.read()}")
            time.sleep(0.05)
        self.recorder.send_signal(signal.SIGSTOP)
        os.waitpid(self.recorder.pid, os.WUNTRACED)

    def stop(self):
        self.recorder.send_signal(signal.SIGCONT)
        self.recorder.terminate()
        messages = self.recorder.communicate()[1]
        require(self.recorder.returncode == 0, f"fbtrace record failed:\n{messages}")
        return messages

    def report(self):
        messages = self.stop()
        report = run("fbtrace", "report", "--json", self.TRACE)
        os.remove(self.TRACE)
        require('"kind":"lost"' not in report, f"fbtrace lost events:\n{messages}")
        return report

    def finish(self):
        report = self.report()
        counted = re.findall(r'"keys":\[(\d+)\],"value":\d+,"count":(\d+)', report)
        return (re.findall(r'"kind":"(?:entry|return|event)".*?"pid":(\d+)', report) +
                [pid for pid, count in counted for _ in range(int(count))])


class FbtraceInFlight(Fbtrace):
    """Two recordings of the same probes, of which one is a flight recorder."""

    def start(self, function, returns, only_pid):
        self.flight = Fbtrace(self.engine, options=["--flight"])
        self.flight.TRACE = "flight.trace"
        self.flight.start(function, returns, only_pid)
        super().start(function, returns, only_pid)

    def finish(self):
        kept, pids = self.flight.finish(), super().finish()
        return list((Counter(kept) & Counter(pids)).elements())


class Bpf:
    """`programs` names a pair in probes.bpf.c, which fixes the function."""

    def __init__(self, programs):
        self.programs = programs

    def start(self, function, returns, only_pid):
        points = ["entry", "return"] if returns else ["entry"]
        self.loader = start("bpf_loader", f"{PROGRAMS}/probes.bpf.o", only_pid or 0,
                            *(f"{self.programs}_{point}" for point in points))

    def finish(self):
        pids = self.loader.communicate()[0].split()
        require(self.loader.returncode == 0, "bpf_loader failed")
        return pids


def start_tracefs():
    write("buffer_size_kb", FTRACE_BUFFER_KB)
    write("trace", "")
    write("tracing_on", 1)


def stop_tracefs():
    """Returns the trace as text."""
    write("tracing_on", 0)
    stats = read("per_cpu/cpu0/stats")
    require(not re.search(r"(overrun|dropped events): [1-9]", stats),
            f"ftrace lost events:\n{stats}")
    return read("trace")


def event_pids(trace):
    return re.findall(r"-(\d+) +\[\d+\] ", trace)


class Ftrace:
    """The function tracer, or function_graph for returns too."""

    def start(self, function, returns, only_pid):
        self.graph = returns
        start_tracefs()
        write("set_ftrace_filter", function)
        write("current_tracer", "function_graph" if returns else "function")
        if returns:
            write("options/funcgraph-proc", 1)

    def finish(self):
        trace = stop_tracefs()
        write("current_tracer", "nop")
        write("set_ftrace_filter", "")
        if not self.graph:
            return event_pids(trace)
        # A line that ends in "();" stands for an entry and its return.
        return re.findall(r"-(\d+) +\|", trace) + re.findall(r"-(\d+) +\|.*\(\);", trace)


class Kprobe:
    """A kprobe event. On a function's ftrace site it is a call; `trap` forces an int3."""

    OPTIMISATION = "/proc/sys/debug/kprobes-optimization"

    def __init__(self, trap=False):
        self.trap = trap

    def start(self, function, returns, only_pid):
        offset = sites(f"{function}:entry", "int3")[0]["offset"] if self.trap else 0
        events = [f"p:bench/entry {function}+{offset}"]
        if returns:
            events.append(f"r:bench/return {function}")
        start_tracefs()
        write(self.OPTIMISATION, int(not self.trap))
        write("kprobe_events", "\n".join(events))
        write("events/bench/enable", 1)

    def finish(self):
        trace = stop_tracefs()
        kprobes = read("/sys/kernel/debug/kprobes/list")
        require(self.trap != bool(re.search("FTRACE|OPTIMIZED", kprobes)),
                f"the kprobe is not of the kind that its row names:\n{kprobes}")
        write("events/bench/enable", 0)
        write("kprobe_events", "")
        write(self.OPTIMISATION, 1)
        return event_pids(trace)
