# SPDX-License-Identifier: GPL-2.0
"""How long after an event `fbtrace trace` prints it."""
import json
import os
import statistics
import subprocess
import time

from guest import require
from table import print_note, print_table, verdict

EVENTS = 50
TARGET_MS = 200

# A period that is no multiple of the tool's, so that events fall all over its rounds.
WORKLOAD = f"""
import os, time
for _ in range({EVENTS}):
    time.sleep(0.107)
    os.getppid()
time.sleep(1)
"""


def main():
    with subprocess.Popen(["fbtrace", "trace", "--json", "__x64_sys_getppid:entry", "--",
                           "python3", "-c", WORKLOAD], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL) as tracer:
        delays = [(time.monotonic_ns() - json.loads(line)["ts"]) / 1e6 for line in tracer.stdout]
    require(len(delays) == EVENTS, f"{len(delays)} events were printed, not {EVENTS}")

    print(f"From an event to its line (emulated time, Linux {os.uname().release})\n")
    print_table("<>><", [("", "Median", "Longest", "Target"),
                         ("fbtrace trace", f"{statistics.median(delays):.0f} ms",
                          f"{max(delays):.0f} ms",
                          verdict(f"<= {TARGET_MS}", max(delays) <= TARGET_MS))])
    print_note(f"Each of {EVENTS} events' own time, taken from the moment its line left a pipe.")


if __name__ == "__main__":
    main()
