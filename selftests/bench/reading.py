# SPDX-License-Identifier: GPL-2.0
"""How fast long traces are read, and in how much memory. It runs on the host."""
import collections
import json
import os
import pty
import re
import subprocess
import tempfile
import time

from guest import PROGRAMS, progress, require, run
from table import print_note, print_table, verdict

FBTRACE = os.environ["TOP"] + "/fbtrace"
SAMPLE = os.environ["TOP"] + "/selftests/samples/busy.trace"
SIZES = (5_000_000, 50_000_000)
ROUNDS = 3

TARGET_RATE = 20
TARGET_SPEEDUP = 5
TARGET_GROWTH = 1.25
TARGET_MB = 200
TARGET_VIEWER_MB = 300

SUMMARY, TEXT, RIVAL = "report --summary", "report", "trace-cmd report"
VIEWER = "view, until its first screen"

Usage = collections.namedtuple("Usage", "seconds cpu_seconds megabytes")


def measure(*command, terminal=subprocess.DEVNULL):
    with tempfile.TemporaryFile("w+") as errors:
        start = time.monotonic()
        process = subprocess.Popen(command, stdin=terminal, stdout=terminal, stderr=errors,
                                   env={**os.environ, "TERM": "xterm"})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - start
        process.returncode = status
        errors.seek(0)
        require(status == 0, f"{' '.join(command)} failed:\n{errors.read()}")
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def measure_viewer(trace):
    """The key that quits is typed beforehand, and read once the summary has been drawn."""
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, b"Q")
        return measure(FBTRACE, "view", trace, terminal=terminal)
    finally:
        os.close(keyboard)
        os.close(terminal)


def listed_in_help(verb, heading):
    """So that a new view or format is measured without a word here."""
    section = run(FBTRACE, verb, "--help").split(f"{heading}:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\S+)", section, re.MULTILINE)


def commands(trace):
    """The arguments of each thing to measure, by its name."""
    views = ["", "--json", "--tree --slower-than 100us", *listed_in_help("report", "Other views")]
    found = {f"report {view}".strip(): ["report", *view.split(), trace] for view in views}
    found["diff"] = ["diff", trace, trace]
    found["info"] = ["info", trace]
    for name in listed_in_help("export", "Formats"):
        if name == "llvm-sample":  # it reads counts, and no events
            continue
        # This one is two files, so it needs a name.
        out = f"{trace}.xray" if name == "xray" else os.devnull
        found[f"export {name}"] = ["export", "--format", name, "-o", out, trace]
    return found


def make_trace(trace, size):
    """Returns its number of events, on which the writer and the summary must agree."""
    with open(trace, "wb") as file:
        replay = subprocess.run([f"{PROGRAMS}/replay", SAMPLE, str(size)], stdout=file,
                                stderr=subprocess.PIPE, text=True)
    require(replay.returncode == 0, replay.stderr)
    events = int(replay.stderr)
    rows = map(json.loads, run(FBTRACE, "report", "--summary", "--json", trace).splitlines())
    paired = 2 * sum(row["timed"] for row in rows)
    # The rest are calls that never return, and parts of functions, which fold into them.
    require(0.98 * events <= paired <= events, f"the summary has {paired} of {events} events")
    return events


def count_lines(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        return sum(block.count(b"\n") for block in iter(lambda: process.stdout.read(1 << 20), b""))


def measure_size(size):
    with tempfile.TemporaryDirectory(dir=PROGRAMS) as directory:
        trace, exported = f"{directory}/long.trace", f"{directory}/trace.dat"
        events = make_trace(trace, size)
        usages = {}
        for name, arguments in commands(trace).items():
            progress(f"{name}, {events:,} events")
            rounds = ROUNDS if name in (SUMMARY, TEXT) else 1
            usages[name] = min(measure(FBTRACE, *arguments) for _ in range(rounds))

        progress(f"{VIEWER}, {events:,} events")
        usages[VIEWER] = min(measure_viewer(trace) for _ in range(ROUNDS))

        progress(f"{RIVAL}, {events:,} events")
        run(FBTRACE, "export", "--format", "trace.dat", "-o", exported, trace)
        rival = ("trace-cmd", "report", "-i", exported)
        usages[RIVAL] = min(measure(*rival) for _ in range(ROUNDS if size == SIZES[0] else 1))
        if size == SIZES[0]:
            # It gives a call with no callees one line, not two.
            require(count_lines(*rival) >= events / 2, "trace-cmd did not print every call")
        return events, os.path.getsize(trace), usages


def main():
    events, sizes, usages = zip(*map(measure_size, SIZES))
    ours = [name for name in usages[0] if name not in (RIVAL, VIEWER)]
    headings = [f"{count / 1e6:.0f}M events" for count in events]

    def growth(name):
        return usages[1][name].cpu_seconds / events[1] / (usages[0][name].cpu_seconds / events[0])

    print("Reading a trace (native)\n")
    print_table("<>>>>>", [("", *headings, "Growth", *headings)] + [
        (name, *(f"{each[name].seconds:.2f} s" for each in usages), f"{growth(name):.2f}",
         *(f"{each[name].megabytes:.0f} MB" for each in usages)) for name in usages[0]])

    rates = [count / each[SUMMARY].seconds / 1e6 for count, each in zip(events, usages)]
    cpu_rates = [count / each[SUMMARY].cpu_seconds / 1e6 for count, each in zip(events, usages)]
    cpu_speedups = [each[RIVAL].cpu_seconds / each[TEXT].cpu_seconds for each in usages]
    speedups = [each[RIVAL].seconds / each[TEXT].seconds for each in usages]
    peaks = [max(each[name].megabytes for name in ours) for each in usages]
    steepest = max(map(growth, ours))
    print()
    print_table("<>><", [
        ("", *headings, "Target"),
        ("--summary, million events a second", *(f"{rate:.1f}" for rate in rates),
         verdict(f">= {TARGET_RATE}", min(rates) >= TARGET_RATE)),
        ("  by CPU time", *(f"{rate:.1f}" for rate in cpu_rates), ""),
        ("report, times as fast as trace-cmd", *(f"{speedup:.1f}" for speedup in speedups),
         verdict(f">= {TARGET_SPEEDUP}", min(speedups) >= TARGET_SPEEDUP)),
        ("  by CPU time", *(f"{speedup:.1f}" for speedup in cpu_speedups), ""),
        ("Steepest growth", "", f"{steepest:.2f}",
         verdict(f"<= {TARGET_GROWTH}", steepest <= TARGET_GROWTH)),
        ("Most memory, MB", *(f"{peak:.0f}" for peak in peaks),
         verdict(f"< {TARGET_MB}", max(peaks) < TARGET_MB)),
        ("  of the viewer", *(f"{each[VIEWER].megabytes:.0f}" for each in usages),
         verdict(f"< {TARGET_VIEWER_MB}", usages[1][VIEWER].megabytes < TARGET_VIEWER_MB))])
    print_note(f"""The traces repeat a real recording, at {sizes[1] / events[1]:.1f} bytes an event.
        Times are wall time with the output discarded; those with targets are the best of
        {ROUNDS}, but trace-cmd reads the long trace once. fbtrace decompresses in a second
        thread, which CPU time includes. Growth is the CPU time of an event in the long trace
        over that in the short one, so 1 is linear. Memory is the peak resident size.""")


if __name__ == "__main__":
    main()
