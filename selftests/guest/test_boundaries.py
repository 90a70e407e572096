# SPDX-License-Identifier: GPL-2.0
"""Who may use the devices, what wrong use of them can spoil, and the limits."""
import collections
import contextlib
import errno
import json
import os
import random
import re
import select
import struct

from device import COMMANDS, EVENT_COMMANDS, LIBC, STANDING, Device, error_of
from harness import (TOP, WORKLOAD, arguments, call, contains, fbtrace, info, of, on_cpu, read,
                     recording, report, same, setting, write)
from kernel import address, fixture_text
from misuse import Misuse

EVENTS = "/dev/fbtrace_events"
SEED = int(os.environ.get("SEED", 1))
NOBODY = 65534
CLONE_NEWUSER = 0x10000000
FLIGHT = 8
BRANCHES = 1


def as_nobody():
    os.setresuid(NOBODY, NOBODY, NOBODY)


def as_root_of_a_namespace():
    same(LIBC.unshare(CLONE_NEWUSER), 0, "unshare")
    write("/proc/self/uid_map", "0 0 1")
    same(os.getuid(), 0)


def in_child(become, attempts):
    """The error number of each attempt, as made by a child that has become somebody else."""
    if not os.fork():
        try:
            with open("errors", "w") as file:
                become()
                json.dump({name: error_of(*attempt) for name, attempt in attempts.items()}, file)
        finally:
            os._exit(0)
    os.wait()
    return json.loads(read("errors"))


def test_a_passed_descriptor_gives_nothing():
    same(in_child(as_nobody, {"open": (Device, EVENTS)}), {"open": errno.EACCES}, EVENTS)
    os.chmod("/dev/fbtrace", 0o666)
    with Device() as device:
        device.start(16384)
        attempts = {name: (device.command, name) for name in COMMANDS}
        attempts |= {"open": (Device,), "mmap": (device.map, 0)}
        for become in (as_nobody, as_root_of_a_namespace):
            errors = in_child(become, attempts)
            same({name: errors[name] for name in attempts if errors[name] != errno.EACCES}, {},
                 become.__name__)
        device.map(0).close()
        device.command("stop")


def test_hidden_addresses_leave_names_and_stacks_right():
    with setting("/proc/sys/kernel/kptr_restrict", 2):
        with open("/proc/kallsyms") as file:
            same(int(file.readlines(1 << 16)[-1][:16], 16), 0, "an address")
        fbtrace("record", "-p", "vfs_read:entry { stack(); }", "--", WORKLOAD, "read", 1)
    same([frame.split("+")[0] for frame in report()[-1]["stack"][:2]], ["vfs_read", "ksys_read"])


@contextlib.contextmanager
def bystander():
    """A recording that must come out exact. Yields a way to make calls that any recording sees."""
    counts = []

    def make_calls(count):
        call("push", count, "irq")
        counts.append(count)

    with recording("-p", "fx_push:entry"):
        yield make_calls
    same([arguments(event)[:2] for event in of(report(), "entry")],
         [[i, 1000] for count in counts for i in range(count)], "the bystander's events")


# An order in which each can succeed.
LIFE = ("version", "register", "type", "counters", "add", "probes", "start", "welcome", "emit",
        "status", "hold", "open_calls", "release", "notes", "rows", "counts", "lookup",
        "tail_caller", "signature", "del", "stop")
REFUSALS = {0, errno.EINVAL, errno.EFAULT, errno.E2BIG, errno.EMSGSIZE, errno.ENOEXEC, errno.ENOENT,
            errno.ECANCELED, errno.EALREADY, errno.EEXIST, errno.ESRCH, errno.EOPNOTSUPP}


def test_random_wrong_arguments():
    headers = "".join(read(f"{TOP}/include/fbtrace/{name}.h") for name in ("ioctl", "event"))
    same({name.lower() for name in re.findall(r"FBTRACE_IOC_(\w+) _IO", headers)},
         {*LIFE, "symbols"}, "the commands")
    misuse, results = Misuse(random.Random(SEED)), collections.defaultdict(set)
    text = fixture_text()

    with bystander() as make_calls, Device(EVENTS) as events:
        def send(name, chance):
            error = misuse.send(events if name in EVENT_COMMANDS else device, name, chance)
            assert error in REFUSALS, f"seed {SEED}: {name}: {os.strerror(error)}"
            results[name].add(error)
            return error

        with Device() as device:
            same([name for name in LIFE if send(name, 0)], [], "refused with nothing wrong")
            for _ in range(6):
                send("symbols", 0.9)
        for _ in range(40):
            with Device() as device:
                for name in [*LIFE, *misuse.random.sample(LIFE, 8)]:
                    for _ in range(5):
                        send(name, 0.5)
                    if name in ("add", "start", "hold", "del"):
                        make_calls(2)
        fbtrace("probe", "clear")
    same([name for name, errors in results.items() if errors == {0}], [], "never refused")
    assert fixture_text() == text, "the text was not restored"


def test_a_wrong_script_is_refused():
    end, literal, stack = (0, 0, 0, 0, 0), 38, 40
    with Device() as device:
        device.load((literal, 0, 0, 0, 1), (stack, 0, 0, 0, 128), end, literals=b"a\0")
        for insn, literals in (((literal, 0, 0, 0, 2), b"a\0"), ((literal, 0, 0, 0, 0), b"ab"),
                               ((stack, 0, 0, 0, 0), b""), ((stack, 0, 0, 0, 129), b"")):
            same(error_of(device.load, insn, end, literals=literals), errno.ENOEXEC, insn)
        same(error_of(device.load, *[(4, 0, 0, 0, 0)] * 32769, end), errno.ENOEXEC, "a long run")
        # Its start, flags, saved words and reserved bytes.
        for program in ((1,), (0, 32), (0, 0, 17), (0, 0, 0, 1)):
            same(error_of(device.load, end, program=program), errno.EINVAL, program)
        same(error_of(device.add, address("vfs_read"), program=1), errno.EINVAL, "no script")


def scribble_while_calling(device, ring, make_calls, flight):
    """Returns how often the module wrote, which it shows by putting the true head back."""
    generator, head, writes = random.Random(SEED), 0, 0
    for _ in range(30):
        ring[:] = generator.randbytes(len(ring))
        # Half of the time, a tail near enough to the head to be believed.
        if generator.getrandbits(1):
            ring[8:4096] = struct.pack("Q", (head + generator.randrange(-2100, 100)) % 2**64) * 511
        rubbish = ring[:8]
        make_calls(40)
        if ring[:8] != rubbish:
            head, writes = struct.unpack_from("Q", ring)[0], writes + 1
        select.select([device.fd], [], [], 0)
        if flight:
            device.command("hold")
            device.command("release")
    return writes


def test_a_scribbled_ring_spoils_only_its_reader():
    fbtrace("probe", "add", "fx_push")
    with bystander() as make_calls, on_cpu(0):
        for flight in (0, FLIGHT):
            with Device() as device:
                device.start(16384, STANDING | flight)
                with device.map(0, 4096 + 2 * 16384) as ring:
                    assert scribble_while_calling(device, ring, make_calls, flight) > 5
                device.command("stop")


def test_limits_of_size():
    for option, value, limit in (("-b", "1025M", "from 16K to 1024M"),
                                 ("--aggsize", "257M", "from 4K to 256M"),
                                 ("--depth", 1025, "1024")):
        contains(fbtrace("record", "-p", "fx_push", option, value, status=2).stderr, option, limit)
    with Device() as device:
        for size in (8192, 16384 + 4096, 2**31):
            same(error_of(device.start, size), errno.EINVAL, f"a ring of {size}")
        for size in (2048, 2**29):
            same(error_of(device.load, (0,) * 5, table_size=size), errno.EINVAL, f"table of {size}")
        # At the limit, it goes on to find that the requests are not there.
        for count, error in ((524288, errno.EFAULT), (524289, errno.E2BIG)):
            same(error_of(device.command, "add", 0, 0, 0, 0, 0, count), error, f"{count} probes")


def test_limits_of_recordings():
    fbtrace("probe", "add", "fx_push:entry")
    with recording():
        contains(fbtrace("record", "-o", "second", status=1).stderr, "another fbtrace")
        call("push", 3)
    same(info()["events"], 3)

    calls = "getpid getppid gettid getuid geteuid getgid getegid getpgrp getsid getpgid getgroups "
    calls += "getresuid getresgid getcpu getpriority getrlimit"
    with contextlib.ExitStack() as stack:
        for name in calls.split():
            device = stack.enter_context(Device())
            same(device.add(address(f"__x64_sys_{name}"), registers=1, provider=BRANCHES), 0, name)
        contains(fbtrace("record", "-p", "fx_push:branch", "--", "true", status=1).stderr,
                 "16 recordings")
    fbtrace("record", "-p", "fx_push:branch", "--", "true")
