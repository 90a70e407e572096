# SPDX-License-Identifier: GPL-2.0
"""Every failure names its cause, and leaves things as they were."""
import errno
import os

from device import Device, error_of
from harness import (WORKLOAD, call, contains, fbtrace, fixture_module, info, objects, recording,
                     run, same, setting, read)
from kernel import address

NOT_FUNCTION = 1


def test_each_refusal_has_its_own_reason():
    listed = next(f["func"] for f in objects("list", "--refused", "*kprobe*")
                  if "blacklisted" in f.values())
    reasons = {"exc_int3": "noinstr", listed: "blacklist", "notify_die": "path from a trap",
               "__pfx_vfs_read": "padding", "get_current": "inlined", "fx_cold.cold": "cold part",
               "vfs_raed": "did you mean vfs_read", "load_current_idt": "no IDT",
               "fbt_jump_entry": "part of fbtrace", "nosuch:f": "no module named nosuch",
               "fixture:vfs_read": "is in vmlinux", "zzz*": "matches no function",
               "vfs_read:retrun": "is not a point", "kprobe:vfs_read": "write vfs_read:entry",
               "kr:vfs_read": "write vfs_read:return"}
    for spec, reason in reasons.items():
        contains(fbtrace("probe", "add", "vfs_write", spec, status=1).stderr, reason)
    same(objects("probe", "list"), [], "what a refused request added")


def test_a_glob_arms_what_it_can():
    contains(fbtrace("probe", "add", "notify_[cd]*:entry").stderr, "skipped", "1 trap-path")
    armed = {probe["func"] for probe in objects("probe", "list")}
    assert "notify_change" in armed and "notify_die" not in armed, armed
    contains(fbtrace("probe", "add", "exc_int[3]", status=1).stderr, "noinstr")


def test_the_module_is_loaded_on_demand():
    run("rmmod", "fbtrace")
    fbtrace("record", "-p", "fx_push", "--", "sh", "-c",
            "echo push 2 >/sys/kernel/debug/fixture/call")
    same(info()["events"], 4)


def test_no_module():
    run("rmmod", "fbtrace")
    done = run("unshare", "-m", "sh", "-c", "mount -t tmpfs none /lib/modules; fbtrace probe list",
               status=1)
    contains(done.stderr, "not loaded", "insmod fbtrace.ko")


def test_a_module_of_another_version():
    run("rmmod", "fbtrace")
    with fixture_module("impostor"):
        contains(fbtrace("list", status=1).stderr, "version 99", "rmmod fbtrace")


def test_no_permission():
    os.chmod("/dev/fbtrace", 0o666)
    # The checkout may be somewhere that only root can enter.
    run("sh", "-c", "cp $(command -v fbtrace) /run/tool")
    for prefix in (("setpriv", "--reuid=65534"), ("setpriv", "--bounding-set=-sys_admin"),
                   ("unshare", "-r")):
        contains(run(*prefix, "/run/tool", "probe", "list", status=1).stderr, "CAP_SYS_ADMIN")


def test_rmmod_says_busy_while_recording():
    with recording("-p", "fx_push:entry"):
        contains(run("rmmod", "fbtrace", status=1).stderr, "in use")
        call("push", 5)
    same(info()["events"], 5)


def test_a_full_disk():
    os.mkdir("small")
    run("mount", "-t", "tmpfs", "-o", "size=256K", "none", "small")
    try:
        done = fbtrace("record", "-o", "small/out.trace", "-b", "256K", "-p", "__task_pid_nr_ns",
                       "--", WORKLOAD, "getppid", 300000, status=1)
        contains(done.stderr, "No space left on device")
        counts = objects("info", "small/out.trace", status=1)[0]
        assert counts["events"] > 1000 and not counts["complete"] and not counts["damage"], counts
        contains(done.stderr, f"the {counts['events']} events before that can be read")
    finally:
        run("umount", "small")


def test_cut_and_corrupt_files():
    fbtrace("record", "-p", "__task_pid_nr_ns:entry", "--", WORKLOAD, "getppid", 400000)
    with open("out.trace", "rb") as file:
        whole = file.read()
    middle = len(whole) // 2
    for content, cause in ((whole[:middle], "cut short"),
                           (whole[:middle] + b"oops" + whole[middle + 4:], "corrupt")):
        with open("bad.trace", "wb") as file:
            file.write(content)
        contains(fbtrace("info", "bad.trace", status=1).stderr, cause)
        assert 10000 < objects("info", "bad.trace", status=1)[0]["events"] < 400000
    contains(fbtrace("report", "/etc/passwd", status=1).stderr, "not an fbtrace trace")


def test_a_failed_start_keeps_the_old_trace():
    fbtrace("record", "-p", "fx_push", "--", "true")
    size = os.path.getsize("out.trace")
    for options, status, cause in ((["--", "no-such-command"], 127, "cannot run"),
                                   (["--pid", 999999], 1, "no process 999999"),
                                   (["-b", "1G"], 1, "smaller -b"),
                                   (["-o", "no/dir"], 1, "cannot create no/dir"),
                                   (["-b", "lots"], 2, "-b takes a size"),
                                   (["--engine", "warp"], 2, "not an engine")):
        contains(fbtrace("record", "-p", "fx_push", *options, status=status).stderr, cause)
    contains(fbtrace("record", status=1).stderr, "no probes")
    same((os.listdir("."), os.path.getsize("out.trace")), (["out.trace"], size))


def test_hidden_kernel_addresses_are_no_obstacle():
    with setting("/proc/sys/kernel/kptr_restrict", 2):
        fbtrace("record", "-p", "__x64_sys_getppid", "--", WORKLOAD, "getppid", 9)
        same(read("/proc/sys/kernel/kptr_restrict"), "2\n")
    same(info()["events"], 18)


def test_no_request_can_choose_an_address():
    with Device() as device:
        for addr in (0, address("vfs_read") + 9, address("jiffies"), 2**64 - 1):
            same(device.add(addr, engine=1), NOT_FUNCTION, hex(addr))
        for wrong in ({"points": 0}, {"points": 4}, {"engine": 9}, {"registers": 17}):
            same(error_of(device.add, address("vfs_read"), **wrong), errno.EINVAL, wrong)


def test_an_unsafe_program_is_refused():
    end, jump, constant = (0, 0, 0, 0, 0), 2, 6
    with Device() as device:
        device.load((jump, 0, 0, 0, 0), end)
        for insns in ([(jump, 0, 0, 0, -1), end], [(jump, 0, 0, 0, 1), end],
                      [(constant, 32, 0, 0, 0), end], [(constant, 0, 0, 0, 0)],
                      [(255, 0, 0, 0, 0), end]):
            same(error_of(device.load, *insns), errno.ENOEXEC, insns)
