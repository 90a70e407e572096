# SPDX-License-Identifier: GPL-2.0
"""What a user stack costs, beside perf's. Needs a guest where an instruction takes 1 ns."""
import os
import signal
import subprocess
import time

from calls import CALLS, PLAIN, ROUNDS, Loop
from guest import progress, require, run, spawn
from table import print_note, print_table
from tracers import Fbtrace

ALL_CALLS = CALLS * ROUNDS


class Ours(Fbtrace):
    label = "fbtrace, ustack()"

    def __init__(self, pid):
        super().__init__("auto")
        self.record(["fbtrace", "record", "-o", self.TRACE, "-b", "256M", "--pid", str(pid),
                     "-p", "syscall:getppid:entry { ustack(); }"])

    def frames(self):
        self.stop()
        return run("fbtrace", "report", self.TRACE)


class Perf:
    label = "perf record --call-graph dwarf"
    TRACE = "perf.data"

    def __init__(self, pid):
        os.mkfifo("control")
        os.mkfifo("ack")
        self.recorder = spawn(["perf", "record", "-q", "-o", self.TRACE, "-m", "64M",
                               "-p", str(pid), "--call-graph", "dwarf",
                               "-e", "syscalls:sys_enter_getppid",
                               "--no-buildid", "--control", "fifo:control,ack", "-D", "-1"],
                              stderr=subprocess.DEVNULL)
        with open("control", "w") as control:
            control.write("enable\n")
        with open("ack") as ack:
            ack.readline()
        self.recorder.send_signal(signal.SIGSTOP)
        os.waitpid(self.recorder.pid, os.WUNTRACED)

    def frames(self):
        self.recorder.send_signal(signal.SIGCONT)
        self.recorder.send_signal(signal.SIGINT)
        self.recorder.wait()
        return run("perf", "script", "--no-inline", "-i", self.TRACE)


def measure(kind):
    progress(kind.label)
    with Loop(PLAIN) as loop:
        unprobed = loop.instructions_per_call()
        tracer = kind(loop.pid)
        added = loop.instructions_per_call() - unprobed
        start = time.monotonic_ns()
        frames = tracer.frames()
        later = (time.monotonic_ns() - start) / ALL_CALLS
    found = frames.count(" _start+")
    require(found == ALL_CALLS, f"{kind.label} unwound {found} stacks to the end:\n{frames[:900]}")
    return (f"  {kind.label}", f"{added:,.0f}", f"{later:,.0f}",
            f"{os.path.getsize(kind.TRACE) / ALL_CALLS:,.1f}")


def main():
    lines = [measure(Ours), measure(Perf)]
    print(f"One user stack (emulated, Linux {os.uname().release})\n")
    print_table("<>>>", [("", "In the call", "Afterwards", "Bytes on disk"), *lines])
    print_note(f"""Instructions. A loop makes {ALL_CALLS} calls of getppid with the recorder
        stopped. Afterwards is all that it takes to save the stacks and print them by name, waits
        included. Each stack was checked to reach _start.""")


if __name__ == "__main__":
    main()
