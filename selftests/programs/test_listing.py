# SPDX-License-Identifier: GPL-2.0
"""What a file offers, and files that offer nothing."""
import random
import struct

from harness import contains, same
from tracing import build, fbtrace, objects, record


def test_prototypes_sites_and_markers():
    program = build("clauses.c")
    same(fbtrace("list", "-v", f"user:{program}:price").stdout,
         "int user:clauses:price(const struct order *order)\n")
    contains(fbtrace("list", "--sites", f"user:{program}:price").stdout, "entry", "return", "jmp")
    same([row["func"] for row in objects("list", f"usdt:{program}:*:*")], ["shop:sold_out"])
    contains(fbtrace("list", "user:libc:puts", "--", program).stdout, "libc.so.6:puts")


def test_a_misspelt_name_runs_nothing():
    done = record("user:a.out:prise", build("whole.c", "-static", "-Dstep=price"), "all", status=1)
    contains(done.stderr, "'user:a.out:prise' match")


def test_foreign_files():
    with open(build("clauses.c"), "rb") as file:
        whole = file.read()
    for content, cause in ((b"", "ELF"), (b"plain text\n" * 99, "ELF"), (whole[:3000], "cut short"),
                           (whole[:18] + struct.pack("H", 183) + whole[20:], "x86-64"),
                           (whole[:4] + b"\1" + whole[5:], "x86-64")):
        with open("odd", "wb") as file:
            file.write(content)
        contains(fbtrace("list", "user:./odd:*", status=1).stderr, "odd", cause)


def test_damaged_files():
    chance = random.Random(1)
    with open(build("exceptions.cc"), "rb") as file:
        whole = file.read()
    for _ in range(150):
        content = bytearray(whole)
        for _ in range(20):
            content[chance.choice((chance.randrange(12000), -chance.randrange(1, 2600),
                                   chance.randrange(len(whole))))] = chance.randrange(256)
        with open("odd", "wb") as file:
            file.write(content)
        done = fbtrace("list", "-v", "--sites", "user:./odd:*", status=None)
        assert done.returncode == 0 or (done.returncode == 1 and "error: " in done.stderr), done
