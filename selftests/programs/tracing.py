# SPDX-License-Identifier: GPL-2.0
"""Building programs, and tracing them as an ordinary user."""
import atexit
import collections
import contextlib
import json
import os
import shutil
import subprocess
import tempfile

import harness
from harness import TOP, same

SOURCES = f"{TOP}/selftests/programs/sources"
NOBODY = 65534
# Never as root: a mistake that went unnoticed would load the module on this machine.
AS_USER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
BOTH_GLOBS = ("user:*", "user:*:*")

# The checkout may be closed to that user.
OPEN = tempfile.mkdtemp()
atexit.register(shutil.rmtree, OPEN)
os.chmod(OPEN, 0o755)
TOOL = shutil.copy(f"{TOP}/fbtrace", OPEN)
os.environ |= {"HOME": OPEN, "LC_ALL": "C.UTF-8"}
built = {}


def own_directory():
    os.chown(".", AS_USER.get("user", -1), -1)


def run(*command, **options):
    own_directory()
    return harness.run(*command, **{"input": "", **AS_USER, **options})


@contextlib.contextmanager
def background(*command, **options):
    own_directory()
    with harness.background(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                            stderr=subprocess.PIPE, text=True, **AS_USER, **options) as process:
        yield process


def fbtrace(*arguments, **options):
    return run(TOOL, *arguments, **options)


def objects(*arguments):
    return [json.loads(line) for line in fbtrace(*arguments, "--json").stdout.splitlines()]


def info():
    return objects("info")[0]


def events(*functions):
    return objects("report", *(word for name in functions for word in ("-f", name)))


def build(source, *flags, compiler=None):
    """Returns the path of the program, whose name is that of its source."""
    key = (source, flags, compiler)
    if key not in built:
        os.makedirs(f"{OPEN}/{len(built)}", exist_ok=True)
        program = f"{OPEN}/{len(built)}/{source.partition('.')[0]}"
        harness.run(compiler or ("g++" if source.endswith(".cc") else "gcc"), "-O2", "-g",
                    "-pthread", "-o", program, source, *flags, cwd=SOURCES)
        built[key] = program
    return built[key]


def record(probes, *command, options=(), **more):
    return fbtrace("record", "-p", probes, *options, "--", *command, **more)


def printed(script, *command, options=()):
    """The lines that a script puts out, where the command's own are none."""
    quiet = ("sh", "-c", 'exec "$@" >/dev/null', "sh")
    return fbtrace("trace", "-q", *options, script, "--", *quiet,
                   *command).stdout.strip().splitlines()


def split_tallies(output):
    tallies, lines = collections.Counter(), []
    for line in output.splitlines():
        if line.startswith("tally "):
            tallies[line.split()[1]] += int(line.split()[2])
        else:
            lines.append(line)
    return tallies, lines


def calls_recorded(*functions):
    """By name, of clones and overloads together. Every one has its entry."""
    calls = collections.Counter()
    for row in objects("report", "--summary", *(w for name in functions for w in ("-f", name))):
        same((row.get("missed", 0), row.get("unmatched", 0)), (0, 0), str(row))
        calls[row["func"].partition(".")[0]] += sum(
            row.get(key, 0) for key in ("calls", "open", "unwound"))
    return calls


def check_tallies(output):
    tallies = split_tallies(output)[0]
    summary = info()
    same((summary["lost"], summary["damage"], summary["complete"]), (0, 0, True), "the trace")
    if tallies:
        same(calls_recorded(*(f"user:a.out:{name}" for name in tallies)), tallies, "calls")


def unchanged(*command, globs=BOTH_GLOBS, tallies=True, **more):
    """Yields after each recording, in which the command has done what it does untraced."""
    alone = run(*command, status=None, **more)
    assert alone.returncode not in (98, 99), alone.stderr
    status = alone.returncode if alone.returncode >= 0 else 128 - alone.returncode
    for glob in globs:
        traced = record(glob, *command, status=status, **more)
        same(split_tallies(traced.stdout)[1], split_tallies(alone.stdout)[1], f"under {glob}")
        check_tallies(traced.stdout if tallies else "")
        yield traced


def check_unchanged(*command, **more):
    list(unchanged(*command, **more))


def outline(*functions):
    """A word for each of their events: f( at an entry, ) at a return, and ! if unwound."""
    marks = {"entry": "{func}(", "return": ")", "unwound": "!"}
    return "".join(marks[event["kind"]].format(**event) for event in events(*functions))


def results(function):
    return [event.get("retval") for event in harness.of(events(function), "return")]


def arguments(function):
    return [event["args"] for event in harness.of(events(function), "entry")]
