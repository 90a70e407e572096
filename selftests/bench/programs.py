# SPDX-License-Identifier: GPL-2.0
"""What tracing a user program costs, beside uftrace and XRay. It runs on the host."""
import json
import os
import shutil
import statistics
import tempfile
import time

from guest import progress, require
from table import print_note, print_table, verdict
from tracing import TOOL, background, fbtrace, info, objects, record, run

SOURCES = [f"{os.environ['TOP']}/selftests/bench/{name}"
           for name in ("caller.c", "work.lua", "work.py")]
WORK, PAIRS = 10, 11
CALLS, ROUNDS, TRIES = 10000, 100, 3
RATE, RATE_SECONDS = 5_000_000, 10
XRAY = "clang", "-fxray-instrument", "-fxray-instruction-threshold=1"
BINARIES = ("/usr/lib/x86_64-linux-gnu/libsqlite3.so.0", "/usr/bin/lua5.4", "/usr/bin/python3",
            "/usr/bin/git", "/usr/bin/redis-server")


def build(name, compiler, *flags):
    run(compiler, "-O2", "-g", "-pthread", *flags, "caller.c", "-o", name)


def time_call(*command, threads=1, callee="work", rate=RATE, **options):
    return min(
        float(run(*command, callee, threads, ROUNDS, rate // threads, **options).stdout.split()[0])
        for _ in range(TRIES))


def time_fbtrace(script, events_a_call, threads=1, rate=RATE):
    taken = time_call(TOOL, "record", "-p", script, "--", "./plain", threads=threads, rate=rate)
    calls, summary = threads * ROUNDS * CALLS, info()
    require((summary["events"], summary["lost"]) == (events_a_call * calls, 0),
            f"{script}: {summary}")
    require(events_a_call or [row["value"] for row in objects("report")] == [calls],
            f"{script} miscounts")
    return taken


def time_uftrace():
    taken = time_call("uftrace", "record", "--no-libcall", "-A", "work@arg1,arg2", "-R",
                      "work@retval", "./profiled")
    require(f" {ROUNDS * CALLS}  work" in run("uftrace", "report").stdout, "uftrace lost calls")
    return taken


def call_rows():
    build("plain", "gcc")
    build("profiled", "gcc", "-pg")
    build("basic", *XRAY)
    build("flight", *XRAY, "-DXRAY_FDR")
    bare = time_call("./plain")
    floor = time_call("./plain", callee="tsc") - bare
    ours, uftrace = time_fbtrace("user:work", 2) - bare, time_uftrace() - bare
    pair = time_fbtrace("user:work", 2, threads=2) - time_call("./plain", threads=2)
    basic = {
        "XRAY_OPTIONS": "patch_premain=true xray_mode=xray-basic",
        "XRAY_BASIC_OPTIONS": "func_duration_threshold_us=0"}
    rows = [("Two reads of the TSC", floor, ""),
            ("fbtrace", ours, verdict("1.3 times that", ours <= 1.3 * floor)),
            ("fbtrace, each of two busy threads", pair,
             verdict("within a tenth of one", pair <= 1.1 * ours)),
            ("fbtrace, with no pause, into fresh memory",
             time_fbtrace("user:work", 2, rate=0) - bare, ""),
            ("fbtrace, @ = count() at the entry",
             time_fbtrace("user:work:entry { @ = count(); }", 0) - bare, ""),
            ("uftrace, built with -pg", uftrace, verdict("3 times fbtrace's", uftrace >= 3 * ours)),
            ("XRay, flight-recorder mode", time_call("./flight") - bare, ""),
            ("XRay, basic mode", time_call("./basic", env=basic) - bare, "")]
    return [(name, f"{value:.1f} ns", remark) for name, value, remark in rows]


def loss_row():
    rounds = RATE * RATE_SECONDS // CALLS
    record("user:work", "./plain", "work", 1, rounds, RATE)
    summary = info()
    require(summary["events"] + summary["lost"] == 2 * rounds * CALLS,
            f"events are unaccounted for: {summary}")
    return (f"Events lost in {RATE_SECONDS} s at {RATE:,} calls a second", str(summary["lost"]),
            verdict("none", not summary["lost"]))


def seconds(*command):
    start = time.monotonic()
    run(*command)
    return time.monotonic() - start


def start_row():
    python = "/usr/bin/python3", "-c", "pass"
    added = (min(seconds(TOOL, "record", "-p", "user:*", "--", *python) for _ in range(TRIES)) -
             min(seconds(*python) for _ in range(TRIES)))
    return "Added to python3 -c pass by user:*", f"{added:.2f} s", verdict("under 1 s", added < 1)


def branch_row(name, *command):
    """The start is left out, by a run that does no work. The two take turns, as hosts vary."""
    def working(*prefix):
        start = seconds(*prefix, *command, 0)
        return seconds(*prefix, *command, WORK) - start

    ratio = statistics.median(working(TOOL, "record", "-p", "user:*:branch", "--") / working()
                              for _ in range(PAIRS))
    sites = [row for row in objects("report", "--edges") if row["taken"] is not None]
    require(sum(row["taken"] for row in sites) > WORK * 1e6, f"{name} has too few counts")
    return (f"Every branch counted, {name}", f"{ratio:.2f} times",
            verdict("2.5 times", ratio <= 2.5))


def attach_row():
    with background("redis-server", "--port", 0, "--unixsocket", "socket", "--save", "") as server:
        while "ready to accept" not in server.stdout.readline().lower():
            require(server.poll() is None, "redis-server did not start")
        stops = []
        for _ in range(TRIES):
            fbtrace("record", "-p", "user:*", "--pid", server.pid, "-d", "10ms")
            stops.append(int(info()["stopped_ns"]) / 1e6)
        count = len(objects("list", "user:*", "--pid", server.pid))
    return f"redis-server stopped, to patch {count:,} functions", f"{max(stops):.1f} ms", verdict(
        "under 50 ms",
        max(stops) < 50)


def coverage_row(path):
    def addresses(*options):
        lines = fbtrace("list", "--json", *options, f"user:{path}:*").stdout.splitlines()
        return {json.loads(line).get("addr") for line in lines}
    refused = addresses("--refused")
    share = 1 - len(refused) / len(addresses() | refused)
    return f"Entry and all returns probed, {os.path.basename(path)}", f"{share:.1%}", verdict(
        "95%", share >= 0.95)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for source in SOURCES:
            shutil.copy(source, ".")
        rows = call_rows()
        progress("measured the calls")
        rows += [(), loss_row(), start_row(), attach_row(), (),
                 branch_row("lua5.4", "lua5.4", "work.lua"),
                 branch_row("python3", "/usr/bin/python3", "-S", "work.py"), (),
                 *map(coverage_row, BINARIES)]
    print_table("<><", [("User programs, native: added to one call", "", ""), *rows])
    print_note(
        f"""A call has two arguments and a result, which fbtrace and uftrace record and XRay does
        not. A figure is the median of {ROUNDS} rounds of {CALLS:,} calls, in the best of
        {TRIES} runs, less the untraced loop. Rounds are spaced to make {RATE:,} calls a second at
        most, and the recorder runs meanwhile. The interpreters recurse, sort, and fill a table;
        theirs is the median of {PAIRS} pairs of runs.""")


main()
