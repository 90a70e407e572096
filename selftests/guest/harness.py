# SPDX-License-Identifier: GPL-2.0
"""Driving fbtrace as a user does."""
import contextlib
import json
import os
import signal
import subprocess
import time

BUILD = os.environ["BUILD"]
TOP = os.environ["TOP"]
WORKLOAD = f"{TOP}/build/helpers/workload"
OPTIMISED = f"{TOP}/build/helpers/optimised"
ENGINES = ("int3", "lock", "jump")

# The debug kernel is several times slower, and its returns have no room for a jump.
DEBUG_KERNEL = os.uname().release.endswith("-debug")
TIMEOUT = 1800 if DEBUG_KERNEL else 240
JUMP_WHERE_ROOM = "auto" if DEBUG_KERNEL else "jump"
RETURN_ENGINES = ("int3", "lock", JUMP_WHERE_ROOM)

# Its checkers unwind the stack at each allocation and question RCU at each dereference. Those
# calls outnumber all others, and with a trap in each a test takes hours.
SPARED = ("-x", "*unwind*,*orc_*,*_text_address,*stack_trace*,*_stack_info*,stack_access_ok,"
          "get_reg,__is_insn_slot_addr,__module_address,in_gate_area_no_mm,bpf_ksym_find,"
          "rcu_read_lock_*held,rcu_lockdep_current_cpu_online") * DEBUG_KERNEL


class Skip(Exception):
    """Fails the run unless selftests/skips.txt expects it."""


def noisy(test):
    """Marks a test that makes the kernel complain. It still fails on a bug or a warning."""
    test.noisy = True
    return test


def final(test):
    """Marks a test that does what cannot be undone. It must be its guest's last."""
    test.final = True
    return test


def same(got, wanted, what=""):
    assert got == wanted, f"{what}: got {str(got)[:400]}, wanted {str(wanted)[:400]}"


def contains(text, *parts):
    for part in parts:
        assert part in text, f"no {part!r} in {text[-600:]!r}"


def run(*command, status=0, **options):
    """Runs a command to its end, and checks its exit status unless that is None."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          errors="surrogateescape", **options)
    if status is not None:
        same(done.returncode, status, f"status of {command} ({done.stderr[-600:]})")
    return done


def fbtrace(*arguments, **options):
    return run("fbtrace", *arguments, **options)


def objects(*arguments, **options):
    end = arguments.index("--") if "--" in arguments else len(arguments)
    done = fbtrace(*arguments[:end], "--json", *arguments[end:], **options)
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def report(path="out.trace"):
    return objects("report", path)


def info(path="out.trace"):
    return objects("info", path)[0]


def of(events, kind, func=None):
    return [e for e in events if e["kind"] == kind and func in (None, e.get("func"))]


def rows(events):
    return {(row["name"], *row["keys"]): row["value"] for row in of(events, "aggregation")}


def printed(*arguments):
    """The lines that the actions of a live trace put out."""
    return fbtrace("trace", "-q", *arguments).stdout.removesuffix("\n").splitlines()


def number(value):
    """A register with no known type is a hex string."""
    return int(value, 16) if isinstance(value, str) else value


def arguments(event):
    return [number(value) for value in event["args"].values()]


def wait_until(condition, what, seconds=TIMEOUT // 4):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.02)


@contextlib.contextmanager
def background(*command, **options):
    process = subprocess.Popen([str(word) for word in command], **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_for_recorder(process, path):
    """A flight recorder has no file yet, but a socket."""
    wait_until(lambda: any(map(os.path.exists, (path, f"/run/fbtrace/{process.pid}"))) or
               process.poll() is not None, "the recorder", TIMEOUT)


@contextlib.contextmanager
def recording(*options, path="out.trace"):
    """Records around the block. The process that it yields then has .log, its messages."""
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
    with background("fbtrace", "record", "-o", path, *options, stderr=subprocess.PIPE,
                    text=True) as process:
        wait_for_recorder(process, path)
        assert process.poll() is None, process.stderr.read()
        yield process
        process.send_signal(signal.SIGCONT)
        process.send_signal(signal.SIGINT)
        process.log = process.communicate()[1]
        same(process.returncode, 0, process.log)


def read(path):
    with open(path) as file:
        return file.read()


def write(path, value, flags=os.O_WRONLY | os.O_TRUNC):
    fd = os.open(path, flags)
    try:
        os.write(fd, str(value).encode())
    finally:
        os.close(fd)


@contextlib.contextmanager
def setting(path, value):
    old = read(path)
    write(path, value)
    try:
        yield
    finally:
        write(path, old)


@contextlib.contextmanager
def on_cpu(cpu):
    old = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {cpu})
    try:
        yield
    finally:
        os.sched_setaffinity(0, old)


def set_online(cpu, online):
    write(f"/sys/devices/system/cpu/cpu{cpu}/online", int(online))


def suspend():
    """To RAM. The guest must have been started with --can-suspend, which wakes it at once."""
    before = int(read("/sys/power/suspend_stats/success"))
    write("/sys/power/mem_sleep", "deep")
    write("/sys/power/state", "mem")
    same(int(read("/sys/power/suspend_stats/success")), before + 1, "suspends")


def load_fbtrace(*parameters):
    run("insmod", f"{BUILD}/fbtrace.ko", *parameters)


@contextlib.contextmanager
def fixture_module(name):
    run("insmod", f"{BUILD}/fixtures/{name}.ko")
    try:
        yield
    finally:
        run("rmmod", name)


@contextlib.contextmanager
def ext4_mounted():
    """A fresh file system on ./mnt."""
    run("modprobe", "-a", "ext4", "loop")
    run("sh", "-ec", "truncate -s 32M disk; mkfs.ext4 -q disk; mkdir mnt; mount -o loop disk mnt")
    try:
        yield
    finally:
        run("umount", "mnt")


def call(shape, count, context=""):
    """Has the fixture call fx_SHAPE(i, 1000, 2, 3, 4, 5). Raises if a result is wrong."""
    write("/sys/kernel/debug/fixture/call", f"{shape} {count} {context}")


def calls_made():
    return int(read("/sys/kernel/debug/fixture/calls"))


def driven(calls):
    """The end of a command line, whose command has the fixture make these calls."""
    return "--", "sh", "-c", f"echo {calls} >/sys/kernel/debug/fixture/call"
