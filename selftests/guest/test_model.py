# SPDX-License-Identifier: GPL-2.0
"""What needs a known model of CPU: an emulated one, whose returns the kernel mitigates."""
import os

from harness import BUILD, contains, fbtrace, objects, run, same
from kernel import peek


def test_the_return_mitigation_still_applies():
    site = objects("list", "--sites", "fx_push:return")[0]
    same(site["before"][:2], "e9", "the first byte of a return")
    thunk = int(site["before_code"].split()[-1], 16)
    symbols = run("grep", r" fbt_[a-z_]*_trampoline\s\| fbt_plain_return\s", "/proc/kallsyms")
    starts = {line.split()[2]: int(line[:16], 16) for line in symbols.stdout.splitlines()}
    same(len(starts), 5, "trampolines")
    sizes = {line.split()[3]: int(line.split()[1], 16)
             for line in run("nm", "-S", f"{BUILD}/fbtrace.ko").stdout.splitlines()
             if len(line.split()) == 4}
    for name, start in starts.items():
        code = peek(start, sizes.get(f"{name}_function") or sizes[name])
        targets = [start + at + 5 + int.from_bytes(code[at + 1:at + 5], "little", signed=True)
                   for at in range(len(code) - 4) if code[at] == 0xe9]
        # Those with a fast path have three ways out: that, the sole way in C, and several.
        same(targets.count(thunk), 3 if "entry" in name or "return_" in name else 1, name)


def test_a_missing_counter():
    contains(fbtrace("record", "-p", "fx_leaf", "--counter", "page-faults,cycles", status=1).stderr,
             "no counter for cycles")
    same(os.listdir(), [])
