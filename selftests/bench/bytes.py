# SPDX-License-Identifier: GPL-2.0
"""Bytes for each call. Counted instructions would make the times too regular, and too small."""
import json
import struct

from guest import BUSY, prepare_busy, require, run
from table import print_note, print_table, verdict

TRACE = "bytes.trace"
BROAD = "tcp_*,ip_*,sk*,vfs_*,shmem_*,d_*,security_*,__*"
VOID = "dput"
VOID_MIXED = "kmem_cache_free"
CHUNK_EVENTS = 5


def bytes_per_call(probes, *options):
    """In the ring and on disk, with all that lies between the events."""
    run("fbtrace", "record", "-o", TRACE, "-b", "64M", "-p", probes, *options, "--", *BUSY)
    info = json.loads(run("fbtrace", "info", "--json", TRACE))
    require(not info["lost"], "fbtrace lost events")
    require(info["entries"] > 1000, f"only {info['entries']} calls of {probes}")
    with open(TRACE, "rb") as file:
        data = file.read()
    at, ring, disk = 16, 0, 0
    while at < len(data):
        kind, summary, stored, raw = struct.unpack_from("<HHII", data, at + 8)
        if kind == CHUNK_EVENTS:
            records = struct.unpack_from("<I", data, at + 24 + 64)[0]
            ring += raw - (2 * records + 7) // 8 * 8
            disk += 24 + summary + stored
        at += 24 + summary + stored
    return ring / info["entries"], disk / info["entries"]


def main():
    prepare_busy()
    void = bytes_per_call(VOID, "--no-args")
    bare = bytes_per_call(BROAD, "--no-args")
    full = bytes_per_call(BROAD)
    rows = [("No arguments, no return value", void, verdict("ring 16", round(void[0]) <= 16)),
            ("The same, in tasks and softirqs", bytes_per_call(VOID_MIXED, "--no-args"), ""),
            ("No arguments", bare, verdict("disk <= 6", bare[1] <= 6)),
            ("Default", full, verdict("disk < 7.1", full[1] < 7.1)),
            ("--no-compress", bytes_per_call(BROAD, "--no-compress"), "")]
    print("Bytes for each call (emulated times)\n")
    print_table("<>><", [("", "Ring", "Disk", "Target"),
                         *[(label, f"{ring:.1f}", f"{disk:.1f}", target)
                           for label, (ring, disk), target in rows]])
    print_note(f"""A file and network workload, with {VOID} probed for the first row, {VOID_MIXED}
        for the second and {BROAD} for the others. The records of time, and of each change of task
        or context, count; the descriptions of the functions, which do not grow with the trace, do
        not.""")


if __name__ == "__main__":
    main()
