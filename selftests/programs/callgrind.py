# SPDX-License-Identifier: GPL-2.0
"""Counts from valgrind, which knows nothing of fbtrace."""
import collections
import glob
import os

from tracing import objects, run

COMMAND = ("valgrind", "-q", "--tool=callgrind", "--dump-instr=yes", "--dump-line=no",
           "--compress-pos=no", "--compress-strings=no", "--skip-plt=no", "--collect-jumps=yes")


Profile = collections.namedtuple("Profile", "runs jumps")


def read_profile(path):
    """How often each instruction of that file ran, and jumped, by the profiles that are here."""
    found, is_inside, before = Profile(collections.Counter(), collections.Counter()), False, ""
    for name in glob.glob("callgrind.out.*"):
        with open(name) as lines:
            for line in lines:
                words = line.split()
                if line.startswith("ob="):
                    is_inside = os.path.realpath(line[3:-1]) == os.path.realpath(path)
                elif line.startswith("0x") and is_inside and before.startswith("jcnd="):
                    found.jumps[int(words[0], 16)] += int(before[5:].partition("/")[0])
                elif line.startswith("0x") and is_inside and not before.startswith("calls="):
                    found.runs[int(words[0], 16)] += sum(map(int, words[1:]))
                before = line
        os.unlink(name)
    return found


def profile(path, *command, **options):
    run(*COMMAND, *command, **options)
    return read_profile(path)


def odd_branches(sites, counted):
    """Those whose counts are not valgrind's. It takes a jump to another function for a call."""
    assert any(site["taken"] for site in sites)
    return [site for site in sites for address in [int(site["addr"], 16)]
            if site["taken"] + site["not_taken"] != counted.runs[address] or
            (site["kind"] == "conditional" and "target" in site and not site["cold"] and
             site["taken"] != counted.jumps[address])]


def entries(path, counts):
    """By the name of each function that can be probed, clones together."""
    names = {row["addr"]: row["func"] for row in reversed(objects("list", f"user:{path}:*"))}
    calls = collections.Counter()
    for address, name in names.items():
        calls[name.partition(".")[0]] += counts.runs[int(address, 16)]
    return +calls
