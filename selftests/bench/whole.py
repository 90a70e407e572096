# SPDX-License-Identifier: GPL-2.0
"""Instructions with every function traced. Needs a guest where one takes a nanosecond."""
import json
import os
import re

from calls import CALLS, PLAIN, ROUNDS, TAIL, Loop
from guest import BUSY, BUSY_GROUP, prepare_busy, progress, require, run
from table import print_note, print_table, verdict
from tracers import Fbtrace, sites

TRACE = "whole.trace"
# The last leaves the recorder idle, and so shows the kernel's part.
OPTIONS = ("", "--no-compress", "--flight")
TARGET_SHARE = 25
TARGET_EVENT = 70
TARGET_GROWTH = 10


def instructions(*tracer):
    """Of the workload and its tracer together. A microsecond is a thousand."""
    output = run("sh", "-c", f'echo $$ >{BUSY_GROUP}/cgroup.procs; exec "$@" 2>&1', "sh", *tracer,
                 *BUSY)
    require(not re.search("overrun: [1-9]|dropped events: [1-9]", output), f"losses:\n{output}")
    return int(re.search(r"^\d+$", output, re.M)[0]) * 1000


def recorded(*options):
    progress(" ".join(["fbtrace record", *options]))
    count = instructions("fbtrace", "record", "-o", TRACE, "-b", "64M", *options, "--")
    info = json.loads(run("fbtrace", "info", "--json", TRACE))
    require(not info["lost"], "fbtrace lost events")
    os.remove(TRACE)
    return count, info["events"]


def time_loops(loops):
    """Returns the instructions of a turn of each loop, and the probed calls that they made."""
    cost, calls = 0, {}
    for loop in loops:
        recorder = Fbtrace("jump")
        recorder.record(["fbtrace", "record", "-o", recorder.TRACE, "--pid", str(loop.pid)])
        cost += loop.instructions_per_call()
        require(", 0 lost" in recorder.stop(), "fbtrace lost events")
        for line in run("fbtrace", "report", "--summary", "--json", recorder.TRACE).splitlines():
            row = json.loads(line)
            if row["calls"] >= CALLS * ROUNDS:
                calls[row["func"]] = calls.get(row["func"], 0) + row["calls"] // (CALLS * ROUNDS)
        os.remove(recorder.TRACE)
    return cost, calls


def cost_per_event(loops, unprobed):
    cost, calls = time_loops(loops)
    return (cost - unprobed) / (2 * sum(calls.values())), list(calls)


def with_tail_calls(functions):
    found = sites(",".join(functions))
    return {site["func"] for site in found if "tail" in site["kind"]}


def main():
    prepare_busy()
    plain = instructions()
    progress("trace-cmd record")
    peer = instructions("trace-cmd", "record", "-p", "function_graph", "-b", "65536", "-F") - plain
    with Loop(PLAIN) as first, Loop(TAIL) as second:
        loops = first, second
        unprobed = sum(loop.instructions_per_call() for loop in loops)
        progress("Arming")
        run("fbtrace", "probe", "add", "*")
        runs = {label: recorded(*label.split()) for label in OPTIONS}
        ours = {label: count - plain for label, (count, _) in runs.items()}
        in_kernel = ours["--flight"] / runs["--flight"][1]

        progress("All armed, against a few")
        run("fbtrace", "probe", "del", *with_tail_calls(time_loops(loops)[1]))
        crowded, functions = cost_per_event(loops, unprobed)
        run("fbtrace", "probe", "clear")
        run("fbtrace", "probe", "add", *functions)
        alone = cost_per_event(loops, unprobed)[0]

    growth = 100 * (crowded / alone - 1)
    print(f"With every function traced (emulated, Linux {os.uname().release})\n")
    print_table("<>><", [
        ("A file and network workload", "Added", "Share", "Target"),
        ("  trace-cmd record -p function_graph", f"{peer / 1e6:,.0f} M", "100%", ""),
        *[(f"  fbtrace record {label}", f"{added / 1e6:,.0f} M", f"{100 * added / peer:.0f}%",
           "" if label else verdict(f"<= {TARGET_SHARE}%", 100 * added <= TARGET_SHARE * peer))
          for label, added in ours.items()],
        (),
        ("One event", "Added", "", ""),
        ("  In that workload, in the kernel", f"{in_kernel:.1f}", "",
         verdict(f"<= {TARGET_EVENT}", in_kernel <= TARGET_EVENT)),
        (f"  {len(functions)} functions armed", f"{alone:.1f}", "", ""),
        ("  All armed", f"{crowded:.1f}", f"{growth:+.0f}%",
         verdict(f"<= +{TARGET_GROWTH}%", growth <= TARGET_GROWTH)),
    ])
    print_note(f"""Instructions in QEMU. The workload takes {plain / 1e6:.0f} M untraced. The
        figures cover it and the recorder, from its start until the recorder has caught up; they
        leave out arming, and trace-cmd's joining of its files. No event was lost. The events of
        the last two rows are those of two system call loops, less the functions that have tail
        calls.""")


if __name__ == "__main__":
    main()
