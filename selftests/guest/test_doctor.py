# SPDX-License-Identifier: GPL-2.0
"""The doctor finds what is so, and leaves it so."""
import json
import os

from harness import contains, fbtrace, objects, read, run, same
from kernel import ftrace_switched_off

NOBODY = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")


def troubles(*prefix, status=0):
    """The findings that are not ok, but for the emulator's, by check."""
    done = run(*prefix, "fbtrace", "doctor", "--json", status=status)
    return {finding["check"]: " ".join(finding.values())
            for finding in map(json.loads, done.stdout.splitlines())
            if finding["status"] != "ok" and finding["check"] != "emulator"}


def test_with_the_module():
    version = read("/sys/module/fbtrace/version").strip()
    same(fbtrace("--version").stdout, f"fbtrace {version}\n")
    said = fbtrace("doctor").stdout
    contains(said, f"{version} is loaded", *(f"{e} is available" for e in ("int3", "lock", "jump")))
    same("thread=single" in said, "Hypervisor detected: KVM" not in run("dmesg").stdout)
    same(objects("probe", "list"), [])


def test_with_ftrace_switched_off():
    with ftrace_switched_off():
        found = troubles()
    same(list(found), ["engines"])
    contains(found["engines"], "warning jump", "ftrace_enabled")


def test_without_root_or_the_module():
    # The checkout may be where only its owner can go.
    run("install", "-D", f"{os.environ['TOP']}/fbtrace", "/run/bin/fbtrace")
    as_nobody = (*NOBODY, "env", "PATH=/run/bin")
    contains(troubles(*as_nobody)["permission"], "warning", "as root")
    contains(troubles("unshare", "-r", "env", "PATH=/run/bin", status=1)["permission"],
             "user namespace")

    run("rmmod", "fbtrace")
    found = troubles()
    assert "module" not in found, found
    contains(found["engines"], "unknown", "modprobe")
    assert not os.path.exists("/sys/module/fbtrace"), "the doctor loaded the module"
    hidden = ("unshare", "-m", "sh", "-c", 'mount -t tmpfs none /lib/modules && exec "$@"', "-")
    contains(troubles(*hidden, status=1)["module"], "failure", "make install")
