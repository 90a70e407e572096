# SPDX-License-Identifier: GPL-2.0
"""Lockdown and module signing. Neither can be undone, so this is one test, and a guest's last."""
import ctypes
import errno
import os
import struct

from device import LIBC, Device, buffer, error_of
from harness import contains, fbtrace, final, info, read, recording, run, same, write
from kernel import address

LOCKDOWN = "/sys/kernel/security/lockdown"
PERF_EVENT_OPEN = 298


def count_by_kprobe(function):
    """By way of perf, since tracefs has a lockdown of its own that would hide the kprobes'."""
    kind, name = int(read("/sys/bus/event_source/devices/kprobe/type")), buffer(function)
    attributes = struct.pack("2I48xQ64x", kind, 128, ctypes.addressof(name))
    fd = LIBC.syscall(PERF_EVENT_OPEN, attributes, 0, -1, -1, ctypes.c_long(0))
    if fd < 0:
        raise OSError(ctypes.get_errno(), "perf_event_open")
    return fd


def lock_down(mode):
    write(LOCKDOWN, mode)
    contains(read(LOCKDOWN), f"[{mode}]")


def cannot_load(cause):
    contains(fbtrace("list", status=1).stderr, "cannot load the fbtrace module", cause)
    assert not os.path.exists("/sys/module/fbtrace")


@final
def test_it_is_honoured_as_kprobes_honour_it():
    # Lockdown closes debugfs too.
    driver = os.open("/sys/kernel/debug/fixture/call", os.O_WRONLY)
    vfs_read = address("vfs_read")

    with Device() as device:
        lock_down("integrity")
        kprobe = count_by_kprobe(b"fx_push")
        with recording("-p", "fx_push:entry"):
            os.write(driver, b"push 3 ")
            lock_down("confidentiality")
            os.write(driver, b"push 4 ")
        same(struct.unpack("Q", os.read(kprobe, 8)), (7,), "hits of a kprobe that was there")
        os.close(kprobe)
        same(info()["events"], 7, "events of a recording that was there")

        same(error_of(count_by_kprobe, b"vfs_read"), errno.EPERM, "a new kprobe")
        same(error_of(device.add, vfs_read), errno.EPERM, "a new probe")
        same(error_of(device.start, 16384), errno.EPERM, "a new recording")
        for command in (("record", "-p", "vfs_read", "--", "true"), ("probe", "add", "vfs_read")):
            contains(fbtrace(*command, status=1).stderr, "confidentiality lockdown")

    run("rmmod", "fbtrace")
    cannot_load("in lockdown")
    write("/sys/module/module/parameters/sig_enforce", "Y")
    cannot_load("only signed modules")
    write("/proc/sys/kernel/modules_disabled", 1)
    cannot_load("modules_disabled")
    contains(read(LOCKDOWN), "[confidentiality]")
