# SPDX-License-Identifier: GPL-2.0
"""The scripts of selftests/scripts, which the tool runs on the host and the kernel in a guest.

A case is "== TITLE[: ARGUMENT...]", the script, "--" and what it prints before the empty line
that ends a quiet run. After "=-" in place of that comes all that it prints.
"""
import os
import re
import shlex
import tempfile

from harness import TOP

AREAS = ("variables", "types", "strings", "output", "aggregations")
CASE = re.compile(r"^== ([^:\n]*)(?:: (.*))?\n((?:.*\n)*?)(--|=-)\n((?:(?!== ).*\n)*)",
                  re.MULTILINE)


def text_of(name):
    with open(f"{TOP}/selftests/scripts/{name}.txt", encoding="utf-8") as file:
        return file.read()


def trace(fbtrace, script, *options):
    with tempfile.NamedTemporaryFile("w", suffix=".d") as file:
        file.write(script)
        file.flush()
        os.chmod(file.name, 0o644)
        return fbtrace("trace", "-q", "-s", file.name, *options, status=None,
                       env={**os.environ, "TZ": "UTC"})


def check(fbtrace, name, *options, only=bool):
    cases = CASE.findall(text_of(name))
    assert len(cases) == len(re.findall("^== ", text_of(name), re.MULTILINE)) > 0
    wrong = []
    for title, arguments, script, mark, wanted in cases:
        if not only(script):
            continue
        done = trace(fbtrace, script, *options, *shlex.split(arguments))
        if (done.returncode, done.stdout) != (0, wanted + "\n" * (mark == "--")):
            wrong.append(f"{title}: status {done.returncode}, {done.stdout!r} {done.stderr}")
    assert not wrong, "\n".join(wrong)


def check_refusals(fbtrace):
    wrong = []
    for line in text_of("refused").splitlines()[1:]:
        script, message = line.split(" => ")
        done = trace(fbtrace, script, "-d", "1")
        if not done.returncode or done.stdout or message not in done.stderr or \
                not re.search(r"\.d:1:\d+: ", done.stderr):
            wrong.append(f"{script}: status {done.returncode}, {done.stdout!r} {done.stderr}")
    assert not wrong, "\n".join(wrong)
