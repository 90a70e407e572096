# SPDX-License-Identifier: GPL-2.0
"""Runs the commands of docs/cookbook.md, in order and in one directory.

A comment after an example lists what is essential in it. Each "expect" is a regular expression
that must match both the output on the page and the output here. "status" is the exit status of
the first command; every other must be 0. /run/out/cookbook.md is the page with today's output.
"""
import re

from harness import TOP, read, run, same

EXAMPLE = re.compile(r"^(    # .*\n(?:(?:    .*)?\n)*?)\n<!--\n((?:.+\n)+?)-->$", re.MULTILINE)
COMMAND = re.compile(r"^    # ((?:.*\\\n)*.*)\n?", re.MULTILINE)

# From util-linux 2.39 on, mount would use fsconfig() instead of the call that the examples trace.
OLD_MOUNT = "LIBMOUNT_FORCE_MOUNT2=always"


def check(example, refreshed):
    block, notes = example[1], [line.split(": ", 1) for line in example[2].splitlines()]
    status = next((int(value) for key, value in notes if key == "status"), 0)
    output = ""
    for command in COMMAND.finditer(block):
        printed = run("env", OLD_MOUNT, "bash", "-c", command[1], status=status).stdout
        refreshed.append(command[0] + re.sub(r"(?m)^(?=.)", "    ", printed))
        output += printed
        status = 0
    shown = re.sub(r"(?m)^    ", "", COMMAND.sub("", block))
    return [f"no {pattern!r} in the output {where} of {block.splitlines()[0].strip()}"
            for key, pattern in notes if key == "expect"
            for where, text in (("here", output), ("on the page", shown))
            if not re.search(pattern, text, re.MULTILINE)]


def test_every_example():
    page, refreshed, faults, end = read(f"{TOP}/docs/cookbook.md"), [], [], 0
    examples = list(EXAMPLE.finditer(page))
    assert examples
    same(sum(len(COMMAND.findall(example[1])) for example in examples),
         len(COMMAND.findall(page)), "commands that are checked")
    run("modprobe", "-a", "ext4", "loop")
    try:
        for example in examples:
            refreshed.append(page[end:example.start()])
            faults += check(example, refreshed)
            end = example.end(1)
    finally:
        run("umount", "mnt", status=None)
        run("rmmod", "dummy", status=None)
    with open("/run/out/cookbook.md", "w") as file:
        file.write("".join(refreshed) + page[end:])
    assert not faults, faults
